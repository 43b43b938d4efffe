"""Exemplars and their distances. A dimension is a factor: two levels are 1 apart, and quantities
as far as they are."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ctaskfw import Array, Space
from ctaskfw_learners.numerics import constant


class Exemplars(NamedTuple):
    """The trained inputs."""

    values: Array  # Inputs × exemplars.
    dimension: Array  # Of each input.
    is_category: Array  # Of each dimension.


@lru_cache(maxsize=16)
def exemplars_of(space: Space) -> Exemplars:
    space.require_inputs()
    dimension = np.empty(space.n_inputs, int)
    for number, columns in enumerate(space.factors):
        dimension[list(columns)] = number
    is_category = constant([len(columns) > 1 for columns in space.factors], bool)
    return Exemplars(constant(space.inputs.T), constant(dimension, int), is_category)


def measure(x: Array, exemplars: Exemplars, distances: Array) -> None:
    """Fill in dimensions × exemplars with |x_i − e_ji|."""
    for i in range(len(distances)):
        if exemplars.is_category[i]:
            distances[i].fill(1.0)
    for column in range(len(x)):
        i, value = exemplars.dimension[column], x[column]
        own, stored = distances[i], exemplars.values[column]
        if not exemplars.is_category[i]:
            for j in range(min(len(own), len(stored))):
                own[j] = abs(value - stored[j])
        elif value:
            for j in range(min(len(own), len(stored))):
                own[j] -= min(value, stored[j])
