"""The scorecard: which human effects does a learner show?"""
