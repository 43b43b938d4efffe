"""The ways in which parameters are estimated. Workers run these."""
