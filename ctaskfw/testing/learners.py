"""The checks of a learner."""

from copy import deepcopy
from functools import cached_property, partial
from typing import Any

import attrs
import cloudpickle
import numpy as np
from hypothesis import strategies as st

from ctaskfw.contracts.abilities import feedback_of
from ctaskfw.contracts.errors import Skip
from ctaskfw.contracts.trials import Array, Rng, Trials
from ctaskfw.simulation import prediction
from ctaskfw.simulation.plan import Planner
from ctaskfw.simulation.randomness import Streams
from ctaskfw.simulation.runs import returned, simulate
from ctaskfw.testing import strategies
from ctaskfw.testing.rules import (
    Rule,
    global_seed,
    on_worker,
    require,
    require_close,
    rule_maker,
    snapshot,
)
from ctaskfw.testing.strategies import FactorialTask

ROUNDING = 1e-5
RULES: list[Rule] = []


@attrs.frozen(eq=False, slots=False)
class Case:
    """A learner, some trials and a seed. `inputs` are all the task's items, held-out ones too."""

    learner: Any
    task: FactorialTask
    trials: Trials
    seed: int

    @cached_property
    def inputs(self) -> Array:
        return self.task.build(self.rng()).inputs

    def rng(self, role: int = 0) -> Rng:
        return np.random.default_rng([self.seed, role])

    def start(self) -> Any:
        return self.learner.init(self.trials.space, self.rng(1))

    def learned(self) -> Any:
        start = self.start()
        return returned(start, self.learner.learn(start, self.trials, self.rng()))

    def output(self, state: Any, inputs: Array | None = None) -> Array:
        """Its predictions or, with unlabelled data, its reconstructions."""
        inputs, space = self.inputs if inputs is None else inputs, self.trials.space
        if space.n_responses:
            return prediction.predict(self.learner, state, inputs, space)
        return np.array(getattr(self.learner, "reconstruct", lambda *_: inputs)(state, inputs))

    def result(self) -> Array:
        return self.output(self.learned())

    def __str__(self) -> str:
        trials = self.trials
        marks = (
            [""] * len(trials)
            if trials.right is None
            else [" right" if each else " wrong" for each in trials.right]
        )
        lines = [
            f"  {row.astype(int)}"
            + (f" response {response}{mark}" if trials.space.n_responses else "")
            for row, response, mark in zip(trials.inputs, trials.responses, marks, strict=True)
        ]
        held = f", held out {'+'.join(self.task.holdout)}" if self.task.holdout else ""
        head = (
            f"factors with {list(self.task.levels)} levels, "
            f"{trials.space.n_responses} responses{held}, seed {self.seed}"
        )
        return "\n".join(
            [repr(self.learner), head, f"trials ({trials.feedback} feedback):", *lines]
        )


@st.composite
def cases(draw: st.DrawFn, learner: Any, min_trials: int = 1, max_trials: int = 24) -> Case:
    task = draw(strategies.factorial_tasks())
    task = attrs.evolve(task, holdout=draw(strategies.holdouts(task, 2)))
    space, feedback = strategies.space_of(task), draw(st.sampled_from(feedback_of(learner)))
    if feedback == "none":
        space = attrs.evolve(space, n_responses=0)
    trials = draw(strategies.trial_sequences(space, feedback, min_trials, max_trials))
    return Case(draw(strategies.hyperparameters(learner)), task, trials, draw(strategies.seeds()))


rule = rule_maker(RULES, cases)


@rule(
    "predict returns scores or labels, normalises the wrong axis, assumes two responses, "
    "or divides by zero on an untrained item.",
    count=60,
)
def probabilities(case: Case) -> None:
    """predict gives a row of finite probabilities for each input, before and after learning."""
    case.output(case.start())
    case.result()
    case.output(case.learned(), case.inputs[:1])


@rule("Randomness that is not from the rng argument, or something kept from an earlier run.")
def same_seed(case: Case) -> None:
    """One seed gives the same result."""
    for _ in range(2):
        require_close(case.result(), case.result(), "two runs differ")


@rule("It calls np.random.* or random.* functions. Use the rng argument.")
def global_random(case: Case) -> None:
    """Global random state is neither used nor changed."""
    with global_seed(1):
        first = case.result()
    with global_seed(2):
        require_close(first, case.result(), "results follow the global seed")


@rule("An in-place operation such as x -= mean or rng.shuffle(x). Work on a copy.")
def keeps_inputs(case: Case) -> None:
    """The trials and inputs that it is given are not altered."""
    given: list[Any] = [
        case.trials.space,
        case.trials,
        case.trials.inputs,
        case.trials.targets,
        case.inputs.copy(),
    ]
    before = snapshot(given)
    case.output(case.learned(), given[-1])
    require(snapshot(given) == before, "an array that was passed in has changed")


@rule("learn updates the state in place, as in weights += change. Copy it first.")
def keeps_state(case: Case) -> None:
    """learn returns a new state, and leaves earlier ones as they were."""
    state = case.start()
    for _ in range(2):
        output, before = case.output(state), snapshot(state)
        following = case.learner.learn(state, case.trials, case.rng())
        require(snapshot(state) == before, "the state that was passed to learn has changed")
        require_close(output, case.output(state), "the earlier state now predicts otherwise")
        state = following


@rule("predict updates the state, or draws random numbers. Return probabilities; the core samples.")
def predict_learns_nothing(case: Case) -> None:
    """predict changes nothing, and gives the same answer every time."""
    state = case.learned()
    before, first = snapshot(state), case.output(state)
    require(snapshot(state) == before, "predict changed the state")
    require_close(first, case.output(state), "two calls of predict differ")
    untested = case.learner.learn(case.learned(), case.trials, case.rng())
    tested = case.learner.learn(state, case.trials, case.rng())
    require_close(case.output(untested), case.output(tested), "being tested changed later learning")


@rule(
    "predict normalises over the rows (a wrong axis, or a batch mean), or goes by a row's position."
)
def batch_independent(case: Case) -> None:
    """An item's prediction does not depend on the other items in its batch."""
    state = case.learned()
    together = case.output(state)
    alone = np.concatenate([case.output(state, row[None]) for row in case.inputs])
    require_close(together, alone, "in a batch and alone", ROUNDING)
    order = case.rng().integers(len(together), size=len(together) + 1)
    require_close(
        together[order], case.output(state, case.inputs[order]), "in another order", ROUNDING
    )


@rule(
    "Something is kept on the class, in a module, in a default argument or on self. "
    "Keep it in the state."
)
def fresh_start(case: Case) -> None:
    """A run owes nothing to an earlier one, or to one that goes on beside it."""
    parameters, first, state = snapshot(case.learner), case.result(), case.learned()
    trials = case.trials
    contrary = attrs.evolve(
        trials[::-1], responses=(trials.responses + 1) % max(1, trials.space.n_responses)
    )
    attrs.evolve(case, trials=contrary, seed=case.seed + 1).result()
    require_close(
        first, case.output(state), "after another run, a trained state predicts otherwise"
    )
    require_close(first, case.result(), "the same run differs after another")
    require(snapshot(case.learner) == parameters, "the learner itself has changed")


def _on_worker(case: Case, state: bytes) -> tuple[Array, Array]:
    return case.result(), case.output(
        case.learner.learn(cloudpickle.loads(state), case.trials, case.rng())
    )


@rule(
    "It holds something that cannot be pickled (a file, lock or generator), "
    "or depends on this process's history.",
    count=6,
)
def reaches_a_worker(case: Case) -> None:
    """Its parameters and state survive the trip to another process."""
    state = case.learned()
    here = case.result(), case.output(case.learner.learn(deepcopy(state), case.trials, case.rng()))
    there = on_worker(partial(_on_worker, case, cloudpickle.dumps(state)), case.learner)
    for mine, theirs in zip(here, there, strict=True):
        require_close(mine, theirs, "here and on a worker", ROUNDING)


@attrs.frozen
class EasyProblem:
    learner: Any
    task: FactorialTask

    def __str__(self) -> str:
        return f"{self.learner!r}\n{self.task!r}"


def _easy_problems(learner: Any) -> st.SearchStrategy[EasyProblem]:
    """Both ways round, so that a fixed answer cannot pass."""
    answers = st.sampled_from([(0, 0, 1, 1), (1, 1, 0, 0), (0, 1, 0, 1), (1, 0, 1, 0)])
    return answers.map(
        lambda each: EasyProblem(
            learner, FactorialTask(levels=(2, 2), answers=each, repetitions=1000)
        )
    )


@rule(
    "The update has the wrong sign, is never returned, or its default rate is far too small.",
    _easy_problems,
    count=4,
)
def learns(problem: EasyProblem) -> None:
    """With its own parameters it learns four items whose answer follows one factor."""
    learner, planner = problem.learner, Planner(problem.task)
    if "label" not in feedback_of(learner) and "reward" not in feedback_of(learner):
        raise Skip("it takes no feedback")
    plans = [planner.plan(Streams(0, run)) for run in range(3)]
    if "label" not in feedback_of(learner):
        plans = [_rewarded(plan) for plan in plans]
    error = np.mean([history[-1].errors.mean() for history in simulate(learner, plans)])
    require(error <= 0.1, f"its error is {error:.2f} after 1,000 passes")


def _rewarded(plan: Any) -> Any:
    (lesson,) = plan.lessons
    return attrs.evolve(
        plan, lessons=(attrs.evolve(lesson, phase=attrs.evolve(lesson.phase, feedback="reward")),)
    )


@rule("trace records a prediction after the update, or a shortcut does not do what learn does.")
def shortcuts_agree(case: Case) -> None:
    """trace, learn_many and learn_on agree with learn and predict."""
    learner, trials = case.learner, case.trials
    if not any(hasattr(learner, method) for method in ("trace", "learn_many", "learn_on")):
        raise Skip("it has none of them")
    if hasattr(learner, "trace") and trials.space.n_responses:
        traced = prediction.trace(learner, case.start(), trials, case.rng())
        require_close(
            traced[:1],
            case.output(case.start(), trials.inputs[:1]),
            "trace and predict on trial 1",
            ROUNDING,
        )
        if "chunks" in getattr(learner, "invariants", ()):
            _, stepped = prediction.step_through(learner, case.start(), trials, case.rng())
            require_close(traced, stepped, "trace and single trials", ROUNDING)
        # Whatever replays follow, a prediction cannot know its own trial's answer.
        other = attrs.evolve(
            trials,
            responses=np.r_[
                trials.responses[:-1], (trials.responses[-1] + 1) % trials.space.n_responses
            ],
        )
        require_close(
            traced,
            prediction.trace(learner, case.start(), other, case.rng()),
            "trace with another last answer",
            ROUNDING,
        )
    if hasattr(learner, "learn_many"):
        _, state = learner.learn_many(
            [case.start(), case.start()], [trials[::-1], trials], [case.rng(2), case.rng()]
        )
        require_close(case.result(), case.output(state), "learn and learn_many")
    if hasattr(learner, "learn_on"):
        base = attrs.evolve(case, learner=learner.base).learned()
        require_close(
            case.result(),
            case.output(learner.learn_on(case.start(), base, trials)),
            "learn and learn_on",
        )
