"""The rules that make an experiment mean something. Each raises UsageError when broken."""

from collections import Counter
from weakref import WeakSet

import numpy as np

from ctaskfw.contracts import limits
from ctaskfw.contracts.errors import UsageError, listing, unknown
from ctaskfw.contracts.experiment import Experiment, Item, factors_of, responses_of
from ctaskfw.contracts.trials import distinct_rows

# A task may return one experiment again and again.
_found_runnable: WeakSet[Experiment] = WeakSet()


def well_formed(experiment: Experiment) -> None:
    if not isinstance(experiment, Experiment):
        raise UsageError(f"build must return an Experiment, not {type(experiment).__name__}.")
    if not (experiment.items or experiment.worlds) or not experiment.phases:
        raise UsageError("An experiment needs at least one phase, and an item or a world.")
    limits.require(len(experiment.items), limits.ITEMS, "items")
    limits.require(len(experiment.phases), limits.PHASES, "phases")
    limits.require(len(experiment.responses), limits.RESPONSES, "distinct responses")
    pairs = len(experiment.items) * len(experiment.responses)
    limits.require(pairs, limits.ITEM_RESPONSES, "pairs of an item and a response")
    _items_alike(experiment)
    _worlds_alike(experiment)
    if not experiment.training.any() and not experiment.worlds:
        raise UsageError(
            "No phase trains any item. For unlabelled data, give the items no response, and "
            "leave the phase's feedback as it is."
        )
    if not experiment.inputs.shape[1] or not np.isfinite(experiment.inputs).all():
        raise UsageError(
            "Each item needs levels, cues or an input vector, and its numbers must be finite."
        )


def _items_alike(experiment: Experiment) -> None:
    for item in experiment.items:
        first = experiment.items[0]
        if item.levels.keys() != first.levels.keys() or _width(item) != _width(first):
            raise UsageError(
                f"Items '{first.name}' and '{item.name}' have different factors or inputs."
            )
        if item.count < 0 or item.count % 1:
            raise UsageError(f"The count of item '{item.name}' must be a whole number, 0 or more.")
        if shared := item.levels.keys() & item.cues:
            raise UsageError(f"'{shared.pop()}' is both a cue and a factor of item '{item.name}'.")


def _worlds_alike(experiment: Experiment) -> None:
    for world in experiment.worlds:
        if len(set(responses_of(world))) < max(2, len(responses_of(world))):
            raise UsageError(
                f"{type(world).__name__} needs `responses`: two or more different labels."
            )
        if (responses_of(world), factors_of(world)) != (experiment.responses, experiment.factors):
            raise UsageError("All phases need the same responses and factors.")
    names = {factor.name for factor in experiment.factors}
    if experiment.worlds and any(experiment.levels_of(x).keys() != names for x in experiment.items):
        raise UsageError(
            f"Each item needs a level of the world's factors: {listing(sorted(names))}."
        )


def _width(item: Item) -> int:
    return -1 if item.input is None else len(item.input)


def unique_names(experiment: Experiment) -> None:
    for what, names in ("item", experiment.names), ("phase", [p.name for p in experiment.phases]):
        for name, count in Counter(names).most_common(1):
            if count > 1:
                raise UsageError(f"{count} {what}s are named '{name}'. Each needs its own name.")


def valid_probabilities(experiment: Experiment) -> None:
    if len(experiment.responses) == 1:
        (only,) = experiment.responses
        raise UsageError(
            f"Every trained item has the response '{only}', so no learner could be wrong. Name the "
            f"other outcome too: Experiment(..., responses=['{only}', 'other']) or, for a file, "
            f"FILE:responses={only}+other."
        )
    known = set(experiment.responses)
    for item, trained in zip(experiment.items, experiment.training.sum(axis=0), strict=True):
        for label in item.outcomes.keys() - known:
            raise UsageError(f"Item '{item.name}': {unknown('response', label, known)}")
        chances = list(item.outcomes.values())
        if chances and not (min(chances) >= 0 and abs(sum(chances) - 1) < 1e-6):
            raise UsageError(
                f"The response probabilities of item '{item.name}' are {chances}. "
                "They must be 0 or more, and sum to 1."
            )
        if trained and experiment.responses and not chances:
            raise UsageError(
                f"Item '{item.name}' is trained but has no response. Give it one, or count=0."
            )


def consistent_answers(experiment: Experiment) -> None:
    """Within a phase, equal inputs never demand different deterministic answers."""
    _, rows = distinct_rows(experiment.inputs)
    certain = (experiment.probabilities == 1).any(axis=1)
    for counts in experiment.training:
        seen: dict[int, int] = {}
        for item in np.flatnonzero(certain & (counts > 0)).tolist():
            twin = seen.setdefault(rows[item], item)
            if experiment.answers[twin] != experiment.answers[item]:
                raise UsageError(
                    f"Items '{experiment.names[twin]}' and '{experiment.names[item]}' have the "
                    "same input and different answers."
                )


def symmetries_hold(experiment: Experiment) -> None:
    n, k = experiment.probabilities.shape
    columns = sorted(map(tuple, experiment.inputs.T))
    for number, symmetry in enumerate(experiment.symmetries, 1):
        items, responses = list(symmetry.items), list(symmetry.responses)
        if sorted(items) != list(range(n)) or sorted(responses) != list(range(k)):
            raise UsageError(
                f"Symmetry {number} is not a permutation of {n} items and {k} responses."
            )
        moved = experiment.probabilities[items][:, responses]
        wrong = ~np.isclose(moved, experiment.probabilities).all(axis=1)
        wrong |= (experiment.counts[:, items] != experiment.counts).any(axis=0)
        if wrong.any():
            item = int(wrong.argmax())
            raise UsageError(
                f"Symmetry {number} takes '{experiment.names[item]}' to "
                f"'{experiment.names[items[item]]}', whose response or count does not match."
            )
        if sorted(map(tuple, experiment.inputs[items].T)) != columns:
            raise UsageError(
                f"No relabelling of the inputs moves the items as symmetry {number} does."
            )


def runnable(experiment: Experiment) -> None:
    if not isinstance(experiment, Experiment) or experiment not in _found_runnable:
        for rule in well_formed, unique_names, valid_probabilities, consistent_answers:
            rule(experiment)
        _found_runnable.add(experiment)
