"""Fitting learners to people: to each subject's choices, or to a group's learning curves."""
