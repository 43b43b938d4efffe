"""Running every task with every learner."""
