"""Finding an experiment's symmetries, and the group that they generate."""

from collections.abc import Iterator, Sequence
from itertools import permutations, product
from math import factorial, prod

import attrs
import numpy as np

from ctaskfw.contracts.experiment import Experiment, Symmetry
from ctaskfw.contracts.trials import Array

_SEARCH_LIMIT = 1_000_000  # Relabellings × items.


def with_symmetries(experiment: Experiment, swap_factors: bool = False) -> Experiment:
    """Declare every relabelling of levels that keeps the task, up to relabelling its responses.

    With `swap_factors`, factors with as many levels may also trade places. Where the search
    would be long (relabellings × items over a million), no symmetry is declared.
    """
    inputs, k = experiment.inputs, len(experiment.responses)
    blocks = _interchangeable_columns(experiment)
    candidates = prod(factorial(min(len(block), 20)) for block in blocks) * factorial(min(k, 20))
    if swap_factors:
        candidates *= factorial(min(len(experiment.factors), 20))
    if candidates * len(inputs) > _SEARCH_LIMIT:
        return experiment

    within = np.tile(np.arange(inputs.shape[1]), (prod(factorial(len(b)) for b in blocks), 1))
    within[:, np.concatenate(blocks)] = [sum(c, ()) for c in product(*map(permutations, blocks))]
    columns = np.concatenate(
        [within[:, order] for order in _factor_orders(experiment, swap_factors)]
    )
    items = _images(inputs, columns)
    items = items[(experiment.counts[:, items] == experiment.counts[:, None]).all(axis=(0, 2))]
    found = []
    for responses in permutations(range(k)):
        moved = experiment.probabilities[:, list(responses)][items]
        holds = (moved == experiment.probabilities).all(axis=(1, 2))
        found += [Symmetry(each, responses) for each in items[holds].tolist()]
    return attrs.evolve(experiment, symmetries=tuple(dict.fromkeys(found)))


def _interchangeable_columns(experiment: Experiment) -> list[list[int]]:
    """Levels of one factor can trade places only if each phase shows them as often."""
    shown = (experiment.counts @ experiment.inputs).round(9)
    blocks: dict[tuple[object, ...], list[int]] = {}
    for factor in experiment.factors:
        for column in factor.columns:
            blocks.setdefault((factor.name, *shown[:, column]), []).append(column)
    return list(blocks.values())


def _factor_orders(experiment: Experiment, swap: bool) -> Iterator[list[int]]:
    columns = [factor.columns for factor in experiment.factors]
    for order in permutations(columns) if swap else [tuple(columns)]:
        if list(map(len, order)) == list(map(len, columns)):
            yield [column for factor in order for column in factor]


def _images(inputs: Array, columns: Array) -> Array:
    """For each reordering of the columns that maps the items onto themselves, that map."""
    # Rows are matched by a 40-bit fingerprint.
    marks = np.random.default_rng(0).integers(1, 2**40, inputs.shape[1])
    codes = np.unique(inputs, return_inverse=True)[1].reshape(inputs.shape)
    own, moved = codes @ marks, marks[np.argsort(columns, axis=1)] @ codes.T
    order = np.argsort(own)
    items = order[np.searchsorted(own[order], moved).clip(max=len(own) - 1)]
    return np.asarray(items[(own[items] == moved).all(axis=1) & (len(set(own)) == len(own))])


def group(experiment: Experiment) -> set[Symmetry]:
    """The declared symmetries and all their compositions."""
    n, k = experiment.probabilities.shape
    members = {Symmetry(range(n), range(k))}
    generators: list[Symmetry] = []
    for symmetry in experiment.symmetries:
        if symmetry in members:
            continue
        generators.append(symmetry)
        new: Sequence[Symmetry] = list(members)
        while new:
            new = list({old.then(step) for old in new for step in generators} - members)
            members.update(new)
    return members
