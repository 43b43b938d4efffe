"""The checks of a task's stimuli, where they are quantities."""

import numpy as np
from hypothesis import strategies as st

from ctaskfw.contracts.trials import Array
from ctaskfw.testing.rules import Rule, require, rule_maker
from ctaskfw.testing.tasks import Case, cases, has_items

RULES: list[Rule] = []
rule = rule_maker(RULES, lambda task: st.just(Case(task, 0)), count=1, applies=has_items)
_MOST_COMPARED = 500  # Items.
_RUNS = 20


@rule("Noise is added to the prototype in place, as in pattern += noise. Work on a copy.")
def distortions_are_apart(case: Case) -> None:
    """The random stimuli of a category are not a random walk, each one a step from the last."""
    if not _are_quantities(case.experiment.inputs):
        return
    squares = np.zeros((_RUNS, 2))
    for run in range(_RUNS):
        experiment = Case(case.task, run).experiment
        kinds = np.array([str(x.outcomes) for x in experiment.items])
        for own in (experiment.inputs[kinds == kind] for kind in set(kinds)):
            if len(own) > 3:
                squares[run] += [((own[n:] - own[:-n]) ** 2).mean() for n in (1, 3)]
    near, far = squares.sum(axis=0)
    # A walk goes √3 as far in three steps, a planned series 3 times as far, and others no further.
    is_walk = squares.std(axis=0).all() and np.ptp(squares[:, 1] / squares[:, 0]) > 0.1
    seen = "stimuli that are three apart in the list differ more than neighbours do"
    require(not (is_walk and 2.4 * near < far < 3.8 * near), seen)


def _are_quantities(inputs: Array) -> bool:
    return len(np.unique(inputs)) >= len(inputs) <= _MOST_COMPARED and inputs.shape[1] > 1


@rule(
    "A probe is made from another category's prototype: an index is off by one, or left over.",
    cases,
    count=4,
)
def probes_fit_their_category(case: Case) -> None:
    """Where categories are clusters of quantities, most probes are not inside another's cluster."""
    experiment = case.experiment
    inputs, answers = experiment.inputs, experiment.answers
    trained = np.asarray(experiment.training.any(axis=0))
    if not _are_quantities(inputs):
        return
    distances = np.array([np.linalg.norm(inputs[trained] - x, axis=1) for x in inputs])
    distances[trained, np.arange(trained.sum())] = np.inf
    is_own = answers[:, None] == answers[trained]
    own, other = (np.where(kept, distances, np.inf).min(axis=1) for kept in (is_own, ~is_own))
    if not (own < other)[trained].all():
        return
    for answer, label in enumerate(experiment.responses):
        for group in dict.fromkeys(item.group for item in experiment.items):
            in_group = [item.group == group for item in experiment.items]
            probes = np.flatnonzero(~trained & (answers == answer) & in_group)
            if len(probes) and (own[probes] > 2 * other[probes]).all():
                name = experiment.names[probes[0]]
                require(False, f"'{name}' is far nearer another category than its own, '{label}'")


@rule("It is coded from the wrong value, which lies far outside the range of the tuning curves.")
def stimuli_are_there(case: Case) -> None:
    """No input is all but 0, without being 0."""
    sizes = abs(case.experiment.inputs).max(axis=1, initial=0)
    for name, size in zip(case.experiment.names, sizes, strict=True):
        require(not 0 < size < 1e-12 * sizes.max(), f"the input of '{name}' is at most {size:.1g}")
