"""The checks that an evaluator's metrics mean what they are called."""

import re
from contextlib import suppress
from typing import Any

import attrs
import numpy as np
from hypothesis import strategies as st

from ctaskfw.contracts.abilities import declared_names
from ctaskfw.contracts.errors import Skip
from ctaskfw.contracts.experiment import Experiment, Phase
from ctaskfw.contracts.onetrial import Outcome, Trial
from ctaskfw.contracts.trials import Array, Rng, Space
from ctaskfw.registry.discovery import Registry
from ctaskfw.testing.evaluators import Case, Tested
from ctaskfw.testing.rules import Rule, require, rule_maker
from ctaskfw.testing.strategies import FactorialTask

RULES: list[Rule] = []
rule = rule_maker(RULES, st.just, count=1)
_QUALIFIER = r"((mean|final|late|test|train(ed)?|transfer|half|relative|normali[sz]ed)_)?"
_GOOD = re.compile(_QUALIFIER + r"(accuracy|(p_)?correct)")
_BAD = re.compile(_QUALIFIER + r"(error(_rate)?|brier(_score)?|(log_?)?loss|nll|r?mse)")
_OF_PROBES = re.compile(rf"(probe|untrained)_({_GOOD.pattern}|{_BAD.pattern})")
_MEAN = re.compile(
    _QUALIFIER + r"(entropy|accuracy|error_rate|brier(_score)?|mse)|mean_.*|\w+_entropy"
)
_INFORMATION = _QUALIFIER + r"(entropy|log_?loss|surprisal)(_nats)?(\[.*)?"
_DETECTIONS = re.compile(r"(hit|miss|false_alarm|fa|correct_rejection)_rate")
_WIN, _LOSS = "(wins?|won|reward(ed)?)", "(lose|loss|lost|unrewarded)"
_STAY, _SHIFT = "(stay|repeat)", "(shift|switch)"
_HABITS = re.compile(
    rf"(p_)?({_WIN}.?{_STAY}|{_STAY}_after_{_WIN}|{_LOSS}.?{_SHIFT}|{_SHIFT}_after_{_LOSS})(_rate)?"
)


@attrs.frozen
class _Hedger:
    """Once told an input's answer, it gives that the probability `right`."""

    right: float

    def init(self, space: Space, rng: Rng) -> Array:
        return np.full((space.n_rows, space.n_responses), 1 / space.n_responses)

    def act(self, chances: Array, x: Array, trial: Trial) -> Array:
        return np.asarray(chances[trial.row])

    def update(self, chances: Array, x: Array, outcome: Outcome) -> None:
        chances[outcome.row] = (1 - self.right) / (chances.shape[1] - 1)
        chances[outcome.row, outcome.answer] = self.right


def _scores(evaluator: Any, task: Any, learner: Any) -> dict[str, Any]:
    with suppress(Skip):
        return Case(evaluator, task, learner, 0).scores()[0]
    return {}


@rule(
    "Two arrays are out of step: one is sorted or shifted by a trial, and the other is not. Or a "
    "sign is flipped, or a learner is compared with its own answers."
)
def known_answers(evaluator: Any) -> None:
    """Errors fall and accuracy rises from a learner that is wrong to one that is right, and a
    learner that always stays after a win, and shifts after a loss, is found to."""
    task = FactorialTask(levels=(3, 2), answers=(1, 0, 2, 0, 2, 1), repetitions=20)
    if not _scores(evaluator, task, _Hedger(0.5)):  # It may need a probe.
        task = attrs.evolve(task, holdout=("a0b0",))
    right, guessing, wrong = (_scores(evaluator, task, _Hedger(p)) for p in (0.98, 1 / 3, 0.01))
    for name in right.keys() & guessing.keys() & wrong.keys():
        sign = bool(_GOOD.fullmatch(name)) - bool(_BAD.fullmatch(name))
        values = right[name], guessing[name], wrong[name]
        seen = "'{}' is {} when right, {} when guessing and {} when wrong".format(name, *values)
        require(not sign or np.all(sign * np.diff(values, axis=0) <= 0), seen)
        require(name != "overconfidence" or np.all(right[name] <= wrong[name]), seen)
    registry = Registry()
    bandit, habit = registry.find("task", "bandit").cls, registry.find("learner", "win-stay").cls
    for name, value in _scores(evaluator, bandit(), habit(lapse=0.0)).items():
        require(not _HABITS.fullmatch(name) or np.all(value > 0.95), f"'{name}' is {value}, not 1")


@rule("It is divided by all the trials, and not by those with a signal, or those without.")
def detection_rates(evaluator: Any) -> None:
    """A rate of hits or of false alarms is near 1 for a learner that is right, or for one that is
    wrong."""
    task = FactorialTask(levels=(2, 2), answers=(1, 0, 0, 1), repetitions=100)
    right, wrong = (_scores(evaluator, task, _Hedger(p)) for p in (0.99, 0.01))
    for name in filter(_DETECTIONS.fullmatch, sorted(right.keys() & wrong.keys())):
        low, high = sorted([np.mean(right[name]), np.mean(wrong[name])])
        require(high > 0.75 or high - low < 0.1, f"'{name}' only goes from {low:.2f} to {high:.2f}")


@rule("It sums over the items, where it should sum over the responses or take a mean.")
def means_are_means(evaluator: Any) -> None:
    """A proportion, a mean or an entropy does not double with the number of items."""
    few, many = (
        _scores(evaluator, FactorialTask(levels=(n, 2), answers=(0, 1) * n), _Hedger(0.99))
        for n in (2, 4)
    )
    for name in few.keys() & many.keys():
        if _MEAN.fullmatch(name) or name in declared_names(evaluator, "proportions"):
            doubles = not np.ndim(few[name]) and few[name] and np.isclose(many[name] / few[name], 2)
            require(not doubles, f"'{name}' is {few[name]} with 4 items, and {many[name]} with 8")


@rule("It takes np.log for np.log2, or the other way round.")
def bits_and_nats(evaluator: Any) -> None:
    """If its docstring or a metric's name speaks only of bits, or only of nats, a guess between two
    responses is not found to be worth one of the other."""
    scores = _scores(evaluator, FactorialTask(levels=(2, 2), answers=(1, 0, 0, 1)), _Hedger(0.5))
    words = set(re.findall("[a-z]+", f"{type(evaluator).__doc__} {list(scores)}".lower()))
    for name, value in scores.items() if len(words & {"bits", "nats"}) == 1 else ():
        is_nats = np.allclose(value, np.log(2))
        is_bits = np.allclose(value, 1) and re.fullmatch(_INFORMATION, name)
        require(not (is_nats if "bits" in words else is_bits), f"'{name}' is {value}")


@rule("It is in other units than its greatest value, such as bits and nats, and a clip hides that.")
def proportions_use_their_range(evaluator: Any) -> None:
    """A proportion that changes smoothly as a learner grows unsure does not stick at 1 before the
    learner is guessing."""
    task = FactorialTask(levels=(2, 2), answers=(1, 0, 0, 1))
    found = [_scores(evaluator, task, _Hedger(p)) for p in (0.99, 0.97, 0.94, 0.9, 0.6, 0.55, 0.5)]
    for name in set(declared_names(evaluator, "proportions")).intersection(*found):
        if not np.ndim(found[0][name]):
            values = np.array([each[name] for each in found])
            is_stuck = (np.diff(values[:4]) > 0).all() and (values[4:] == 1).all()
            require(not is_stuck, f"'{name}' is 1 for probabilities of 0.6, 0.55 and 0.5 alike")


@rule("A probability of exactly 1 falls past the last bin, or is compared with < for <=.")
def certainty_counts(evaluator: Any) -> None:
    """A proportion is much the same for a learner that is certain as for one that nearly is."""
    task = FactorialTask(levels=(2, 2), answers=(1, 0, 0, 1))
    for certain, nearly in (0.0, 1e-9), (1.0, 1 - 1e-9):
        first, second = (_scores(evaluator, task, _Hedger(p)) for p in (certain, nearly))
        for name in set(declared_names(evaluator, "proportions")).intersection(first, second):
            seen = f"'{name}' is {first[name]} at a probability of {certain}, but {second[name]}"
            require(np.allclose(first[name], second[name], atol=0.01), f"{seen} at {nearly}")


@attrs.frozen(kw_only=True)
class _InTwoParts(FactorialTask):
    def build(self, rng: Rng) -> Experiment:
        items = super().build(rng).items
        names = [item.name for item in items]
        return Experiment(items, [Phase("first", names[:2]), Phase("second", names[2:])])


@rule("Probes are taken for the items that this phase did not show. Use record.probes.")
def probes_are_untrained(evaluator: Any) -> None:
    """Where every item is trained in some phase, it finds no error or accuracy on probes."""
    task = _InTwoParts(levels=(2, 2), answers=(0, 1, 1, 0))
    right, wrong = (Case(evaluator, task, _Hedger(p), 0).scores()[1] for p in (0.9, 0.2))
    for name in filter(_OF_PROBES.fullmatch, sorted(right.keys() & wrong.keys())):
        seen = f"'{name}' follows what the first phase taught"
        require(np.array_equal(right[name], wrong[name]), seen)


@rule("The reward is NaN there, and NaN > 0 is false. Leave such trials out, with np.isnan.")
def trials_without_feedback(evaluator: Any) -> None:
    """In a test without feedback, it finds no shifts after a loss, nor stays after a win."""
    task = Tested(levels=(2,), answers=(0, 1))
    runs = [Case(evaluator, task, _Hedger(0.7), run).scores()[1] for run in range(3)]
    for name in filter(_HABITS.fullmatch, sorted(set(runs[0]).intersection(*runs))):
        is_constant = not np.ptp([each[name] for each in runs])  # It may stand for "none".
        require(is_constant, f"'{name}' is {runs[0][name]}")
