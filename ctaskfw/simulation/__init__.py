"""One learner meets one task."""
