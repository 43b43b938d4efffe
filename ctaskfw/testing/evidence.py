"""The checks that a learner weighs its trials consistently."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import attrs
import numpy as np
from hypothesis import strategies as st

from ctaskfw.contracts.errors import Skip
from ctaskfw.contracts.parameters import rates
from ctaskfw.contracts.trials import Array, Trials
from ctaskfw.simulation.compiled.calling import interpreting
from ctaskfw.testing import source
from ctaskfw.testing.cases import (
    Case,
    takes_labels,
    writes_one_trial,
    writes_whole_phases,
)
from ctaskfw.testing.problems import (
    categories,
    lower_rates,
    main_feedback,
    otherwise,
    quantities,
    require_not_random,
    showing,
    taught,
)
from ctaskfw.testing.rules import Rule, require, rule_maker

RULES: list[Rule] = []
rule = rule_maker(RULES, st.just, count=1, applies=takes_labels)
phase_rule = rule_maker(
    RULES, st.just, count=1, applies=lambda x: writes_whole_phases(x) and takes_labels(x)
)


def _told(learner: Any, answers: Sequence[int] | Array, seed: int = 0) -> Case:
    """Each answer follows both of two inputs, so that they say nothing."""
    space = categories(2)
    trials = Trials(space, np.tile([0, 1], len(answers)), np.repeat(answers, 2).astype(int))
    return Case(learner, trials, space.inputs, seed)


def _in_phases(case: Case, length: int) -> Array:
    """The mean probability of each response."""
    state = case.start()
    for start in range(0, len(case.trials), length):
        state = case.after(state, case.trials[start : start + length])
    return np.asarray(case.output(state).mean(axis=0))


@rule("A prior or a count has the wrong sign, or is inverted.")
def learns_the_commoner(learner: Any) -> None:
    """Where one answer follows four times in five, it does not prefer the other."""
    shares, rng = [], np.random.default_rng(0)
    for common, seed in np.ndindex(2, 2):
        answers = np.tile([common, common, 1 - common, common, common], 20)
        trials = Trials(categories(2), rng.permutation(20).repeat(5) % 2, answers)
        case = Case(learner, trials, trials.space.inputs, seed)
        with showing(case), interpreting(False):
            shares.append(case.result()[:, common].mean())
    seen = f"it gives the commoner a probability of {np.mean(shares):.2f}"
    require(np.mean(shares) > 0.45, seen, example=case)


@rule("A prior is added to log-likelihoods without its own logarithm.")
def weighs_base_rates(learner: Any) -> None:
    """If a cue makes it certain, and it heeds base rates, 49 to 1 moves its odds past e to 1."""
    case = _told(learner, np.arange(50) == 10)
    with showing(case), interpreting(False):
        share = case.result()[:, 0].mean()
        is_faint = 0.7 < share < 1 / (1 + np.exp(-1))
        cued = taught(learner, categories(2), (0, 1), 50, "label")
        seen = f"it gives an answer that follows 49 times in 50 a probability of {share:.2f}"
        require(not is_faint or cued.result()[0, 0] < 0.99, seen)


@rule("The logarithm of a variance has the wrong sign, or a distance is not divided by it.")
def learns_a_narrow_category(learner: Any) -> None:
    """Where one category lies inside another, it does not give the inner one's items to the
    outer."""
    space = quantities(*np.array([0.4, 0.45, 0.55, 0.6, 0, 0.1, 0.9, 1])[:, None])
    for seed in range(8):
        inner = seed % 2
        case = taught(learner, space, [inner] * 4 + [1 - inner] * 4, 6, "label", seed)
        with showing(case):
            # A line through the two categories must give one of them away, and may be certain.
            if not 0 < (share := case.result()[:4, inner].mean()) < 0.45:
                return
    require(False, f"it gives them a probability of {share:.2f} for their own", example=case)


@rule(
    "A loop over its memory stops one short, or act uses values from before the last update.",
    applies=lambda learner: writes_one_trial(learner) and main_feedback(learner) != "none",
)
def latest_trial_counts(learner: Any) -> None:
    """Feedback does not always wait one more trial before it has any effect."""
    case = taught(learner, categories(1), [0], 12, main_feedback(learner))

    def counts(t: int, length: int) -> bool:
        both = case.trials[:length], otherwise(case.trials[:length], t)
        first, second = (case.output(case.after(case.start(), each)) for each in both)
        return not np.array_equal(first, second)

    with showing(case):
        is_late = not any(counts(t, t + 1) for t in range(12)) and counts(0, 2)
        # One that needs the next input, or the next response, must keep the step until then.
        is_late = is_late and not source.uses(learner, "next_row", "next_input", "done")
    require(not is_late, "the latest trial never makes a difference", example=case)


@rule(
    "A value is assigned its step, with = for +=.",
    applies=lambda learner: writes_one_trial(learner) and main_feedback(learner) != "none",
)
def steps_add_up(learner: Any) -> None:
    """A response is not made less likely by having been right on the trial before last."""
    slower = lower_rates(learner, rates(type(learner)), by=10)  # A large step may overshoot.
    right = None if main_feedback(learner) == "label" else np.ones(2, bool)
    twice = Trials(categories(1), np.zeros(2, int), np.zeros(2, int), right)

    def gain(of: Any, trials: Trials) -> float:
        cases = (
            [Case(of, each, twice.space.inputs, seed) for seed in range(8)]
            for each in (trials, otherwise(trials, 0))
        )
        with_it, without = (np.mean([case.result()[0, 0] for case in each]) for each in cases)
        return float(with_it - without)

    learners, histories = (learner, attrs.evolve(learner, **slower)), (twice, otherwise(twice, 1))
    largest = max(gain(*pair) for pair in product(learners, histories))
    require(largest > -1e-9, "it is, whatever the last trial was, and with lower rates too")


@phase_rule("A tally is assigned where it should be added to.")
def earlier_answers_count(learner: Any) -> None:
    """If it generalises, it does not go by the last answer to each input alone."""
    space = quantities((0.2, 0.9), (0.8, 0.1))
    case = taught(learner, space, (0, 1), 10, "label")
    between = case.output(case.learned(), np.array([[0.35, 0.7]]))
    if between[0, 0] > 0.51 and between.max() < 1:
        contrary = case.output(case.after(case.start(), otherwise(case.trials, slice(18))))
        seen = "the first nine of each input's ten answers make no difference"
        require(not np.array_equal(case.result(), contrary), seen, example=case)


@phase_rule("Ages are counted from the wrong end, as np.arange(n) is for np.arange(n)[::-1].")
def forgets_the_oldest(learner: Any) -> None:
    """If later phases count for more than earlier ones, a phase's later trials do not count for
    less."""
    cases = [_told(learner, np.arange(50) == t) for t in range(0, 40, 10)]
    require_not_random(cases[0])
    within = np.diff([case.result()[:, 1].mean() for case in cases])
    if (within < -1e-6).all():
        between = np.diff([_in_phases(case, 20)[1] for case in cases])
        seen = (
            "an odd answer counts for less the later it is in a phase, but more the later its phase"
        )
        require(not (between > 1e-6).all(), seen, example=cases[0])


@phase_rule("One of two sums fades from phase to phase, and the other does not.")
def settles_over_phases(learner: Any) -> None:
    """If more trials in one phase make it no surer, nor do more phases, without end."""
    few, many = (_told(learner, np.tile([0, 1, 0, 0], n)) for n in (40, 160))
    require_not_random(_told(learner, [0, 1, 0]))

    def growth(length: int) -> float:
        odds = [np.log(np.divide(*_in_phases(case, length))) for case in (few, many)]
        if not (np.isfinite(odds).all() and odds[0] > 0.1):
            raise Skip("it is certain, or has no preference")
        return float(odds[1] / odds[0])

    seen = "four times as many phases make its log odds over three times as large"
    require(growth(160) < 3 or growth(len(many.trials)) > 1.3, seen, example=few)
