"""The input units of a linear model: single cues, or every conjunction of them."""

from functools import lru_cache
from math import prod
from typing import NamedTuple

import numpy as np

from ctaskfw import Array, Skip, Space
from ctaskfw_learners.numerics import constant, sparse

_MOST_ACTIVE = 20_000_000  # Conjunctions, summed over the items.


class Units(NamedTuple):
    """A unit's activity is the product of its `members` among the inputs (−1 is none).

    For each trained input, the few units that it `excites` and their `activity` are worked out
    beforehand. `energy` is the largest sum of squared activities.
    """

    members: Array
    excites: Array
    activity: Array
    energy: float


def active(units: Units, x: Array, row: int) -> tuple[Array, Array]:
    """The units that an input excites, and their activity."""
    if row < len(units.excites):
        return units.excites[row], units.activity[row]
    activity = np.ones(len(units.members))
    for unit in range(len(activity)):
        for column in units.members[unit]:
            activity[unit] *= x[column] if column >= 0 else 1.0
    return np.arange(len(activity)), activity


@lru_cache(maxsize=16)
def single_cues(space: Space) -> Units:
    members = np.arange(space.n_inputs)[:, None]
    if not len(space.inputs):
        return _units(members, np.zeros((0, 1), int), np.zeros((0, 1)), len(space.factors))
    return _units(members, *sparse(space.inputs))


@lru_cache(maxsize=16)
def conjunctions(space: Space) -> Units:
    """Only those that some trained input excites, as no other could learn."""
    space.require_inputs()
    inputs = space.inputs
    factors = [sparse(inputs[:, columns]) for columns in space.factors]
    bases = [1 + len(columns) for columns in space.factors]
    excited = len(inputs) * prod(1 + levels.shape[1] for levels, _ in factors)
    if excited > _MOST_ACTIVE or prod(bases) >= 2**63:
        raise Skip(f"{len(factors)} factors have too many conjunctions")
    # A code has a digit for each factor: 0 if the unit leaves it out, or else 1 + its level.
    codes, values = np.zeros((len(inputs), 1), np.int64), np.ones((len(inputs), 1))
    for base, (levels, strengths) in zip(bases, factors, strict=True):
        digits, strengths = np.insert(levels + 1, 0, 0, axis=1), np.insert(strengths, 0, 1, axis=1)
        codes = (codes[:, :, None] * base + digits[:, None]).reshape(len(inputs), -1)
        values = (values[:, :, None] * strengths[:, None]).reshape(len(inputs), -1)
    known, excites = np.unique(codes[:, 1:], return_inverse=True)
    members = [
        np.array([-1, *columns], np.int32)[digit]
        for columns, digit in zip(space.factors, np.unravel_index(known, bases), strict=True)
    ]
    return _units(np.transpose(members), excites.reshape(len(inputs), -1), values[:, 1:])


def _units(members: Array, excites: Array, activity: Array, usual_energy: float = 0) -> Units:
    energy = float((activity**2).sum(axis=1).max(initial=usual_energy))
    return Units(constant(members, np.int32), constant(excites, int), constant(activity), energy)
