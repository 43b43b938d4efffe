"""Sizes past which learners refuse at once, and the length of input that some defaults follow."""

from functools import lru_cache

import numpy as np

from ctaskfw import Skip, Space, UsageError

PASSES = 10_000_000  # Epochs, or a perceptron's sweeps.
BATCH = 50_000_000
CHAINS = 1_000_000
STEPS = 100_000  # Gibbs steps in one update.
TOTAL_STEPS = 100_000_000  # Epochs × steps.
WEIGHTS = 50_000_000  # Training keeps several copies of each.
JOINED_UNITS = 7000  # In one units × units matrix, which is then about as large.
NUMBERS = 200_000_000  # In one table of activity.
SAMPLED = 1_000_000_000  # States of units that sampling keeps, a byte each.


def require(count: int, limit: int, what: str) -> None:
    """For a size that the parameters alone decide."""
    if count > limit:
        raise UsageError(f"Too many {what}: {count:,}. The limit is {limit:,}.")


def skip_past(count: int, limit: int, what: str) -> None:
    """For a size in which the task takes part."""
    if count > limit:
        raise Skip(f"too many {what} on this task: {count:,}; the limit is {limit:,}")


@lru_cache(maxsize=4)
def squared_length(space: Space) -> float:
    """The largest x·x among the training inputs. Each categorical factor adds 1."""
    return float(np.einsum("ij,ij->i", space.inputs, space.inputs).max(initial=0))
