"""The checks of what a learner offers beyond its contract."""

from typing import Any

import attrs
import numpy as np

from ctaskfw.contracts.abilities import offers
from ctaskfw.contracts.errors import Skip
from ctaskfw.contracts.trials import Array
from ctaskfw.simulation import wholephase
from ctaskfw.simulation.wholephase import TRACE_ROUNDING
from ctaskfw.testing import problems
from ctaskfw.testing.cases import ROUNDING, Case, cases, writes_whole_phases
from ctaskfw.testing.rules import Rule, require, require_close, rule_maker, snapshot

RULES: list[Rule] = []
rule = rule_maker(RULES, cases)
_SHORTCUTS = "trace", "learn_many", "learn_on"
_OUTPUTS = "activity", "sample", "log_likelihood", "reconstruct", "receptive_fields"


@rule(
    "trace records a prediction after the update or never updates, or a shortcut does not do what "
    "learn does.",
    applies=writes_whole_phases,
)
def shortcuts_agree(case: Case) -> None:
    """trace, learn_many and learn_on agree with learn and predict, on every trial."""
    learner, trials = case.learner, case.trials
    if not any(offers(learner, name) for name in _SHORTCUTS):
        raise Skip("it has none of them")
    if offers(learner, "trace") and trials.space.n_responses:
        _require_own_trace(case)
    if trials.right is not None:  # The others are only ever told the answers.
        return
    if offers(learner, "learn_many"):
        other = attrs.evolve(case, trials=trials[::-1], seed=case.seed + 1)
        runs = [other, case]
        states = learner.learn_many(
            [each.start() for each in runs], [x.trials for x in runs], [x.rng() for x in runs]
        )
        for each, state in zip(runs, states, strict=True):
            require_close(each.result(), each.output(state), "learn and learn_many")
    if offers(learner, "learn_on"):
        base = attrs.evolve(case, learner=learner.base).learned()
        built = learner.learn_on(case.start(), base, trials)
        require_close(case.result(), case.output(built), "learn and learn_on")


def _require_own_trace(case: Case) -> None:
    trials = case.trials

    def trace(of: Case) -> Array:
        found = of.learner.trace(of.start(), of.trials, of.rng())
        return wholephase.checked(found, len(of.trials), trials.space)

    traced, once = trace(case), attrs.evolve(case, learner=wholephase.first_pass(case.learner))
    state, rng, stepped = case.start(), case.rng(), []
    for t in range(len(trials)):
        stepped.append(once.output(state, trials.inputs[t : t + 1])[0])
        state = once.after(state, trials[t : t + 1], rng)
    require_close(traced[:1], np.array(stepped[:1]), "trace and predict on trial 1", ROUNDING)
    if trials.right is not None or _is_stepwise(once.learner):
        require_close(traced, np.array(stepped), "trace and single trials", TRACE_ROUNDING)
    # Whatever replays follow, a prediction cannot know its own trial's answer, or a later one.
    later = np.arange(len(trials)) >= len(trials) // 2
    other = trace(case.with_answers((trials.responses + later) % trials.space.n_responses))
    known = len(trials) // 2 + 1
    require_close(traced[:known], other[:known], "trace with other later answers", ROUNDING)
    easy = problems.taught(case.learner, problems.categories(2), (0, 1), 100, trials.feedback)
    first = easy.output(easy.start())
    found = case.learner.trace(easy.start(), easy.trials, easy.rng())
    is_flat = np.allclose(found, first[easy.trials.rows], rtol=0, atol=1e-7)
    require(not is_flat or abs(easy.result() - first).max() < 0.1, "its trace never learns")


def _is_stepwise(learner: Any) -> bool:
    """On a sequence of its own, where no two rules agree by luck."""
    case = problems.taught(learner, problems.categories(2, 2), (0, 1, 1, 1), 9, "label")
    state, rng = case.start(), case.rng()
    for t in range(len(case.trials)):
        state = case.after(state, case.trials[t : t + 1], rng)
    moved = abs(case.result() - case.output(case.start())).max()
    return bool(abs(case.output(state) - case.result()).max() <= 1e-7 + 1e-5 * moved < moved)


@rule(
    "An array is transposed, a single array stands where a list of layers belongs, or a "
    "probability where its logarithm does. Or a helper of your own has one of these names.",
    count=12,
    applies=lambda learner: any(offers(learner, name) for name in _OUTPUTS),
)
def optional_outputs(case: Case) -> None:
    """activity and the generative methods give finite arrays of their stated shapes."""
    learner, state, width = case.learner, case.learned(), case.inputs.shape[1]
    before = snapshot(state)
    for inputs in case.inputs, case.inputs[:1]:
        rows = len(inputs)
        if offers(learner, "activity"):
            layers = learner.activity(state, inputs)
            require(isinstance(layers, list | tuple), "activity must return a list of layers")
            for layer in layers:
                _require_shape("a layer's activity", layer, (rows, None))
        if offers(learner, "reconstruct"):
            _require_shape("the reconstruction", learner.reconstruct(state, inputs), (rows, width))
    if offers(learner, "receptive_fields"):
        _require_shape("the receptive fields", learner.receptive_fields(state), (None, width))
    if offers(learner, "sample"):
        known = np.full((3, width), np.nan)
        known[:, 0] = 1
        samples = learner.sample(state, known, case.rng(), 4, 0.0)
        _require_shape("the samples", samples, (4, 3, width))
        require(
            (np.asarray(samples)[..., 0] == 1).all(), "a clamped input has changed in the samples"
        )
    if offers(learner, "log_likelihood") and case.seed % 4 == 0:  # An estimate may take long.
        logs, is_exact = learner.log_likelihood(state, case.inputs, case.rng())
        _require_shape("the log likelihood", logs, (len(case.inputs),))
        total = np.exp(logs).sum()
        require(
            not is_exact or total <= 1 + 1e-4, f"distinct inputs' probabilities sum to {total:.3g}"
        )
    require(snapshot(state) == before, "one of them changed the state")


def _require_shape(what: str, array: Any, shape: tuple[int | None, ...]) -> None:
    found, wanted = np.shape(array), tuple("any" if size is None else size for size in shape)
    fits = len(found) == len(shape) and all(
        b in (a, None) for a, b in zip(found, shape, strict=True)
    )
    require(fits, f"{what} has the shape {found}, and not {wanted}")
    require(np.isfinite(np.asarray(array, float)).all(), f"{what} is not finite")
