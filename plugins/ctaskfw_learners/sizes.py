"""The size of a task's inputs, which some defaults follow."""

from functools import lru_cache

import numpy as np

from ctaskfw import Space


@lru_cache(maxsize=4)
def squared_length(space: Space) -> float:
    """The largest x·x among the training inputs. Each categorical factor adds 1."""
    return float(np.einsum("ij,ij->i", space.inputs, space.inputs).max(initial=0))
