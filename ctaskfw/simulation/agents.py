"""A learner at work on a log: asked for probabilities, and told what followed."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import attrs
import numpy as np

from ctaskfw.contracts.abilities import takes_trial
from ctaskfw.contracts.errors import NotFinite, Skip
from ctaskfw.contracts.onetrial import Outcome, Trial
from ctaskfw.contracts.trials import Array, Rng, Space, Trials
from ctaskfw.simulation.compiled.calling import Plugged, bound, is_interpreting, notice
from ctaskfw.simulation.compiled.linking import Linked
from ctaskfw.simulation.compiled.packing import NotCompiled
from ctaskfw.simulation.compiled.reach import names_used
from ctaskfw.simulation.compiled.states import fresh
from ctaskfw.simulation.compiled.twins import as_numbers, fault
from ctaskfw.simulation.log import Columns

Stream = Callable[[], Rng]  # Gives a generator at its start, however often it is asked.
LOOPS = "the loops"
ONLY_RIGHT_OR_WRONG = "the learner takes only right or wrong, and these rewards are graded"
_LATENTS = (
    "update must change the state in place, and return only the {} values that `latents` names; "
    "it returned {}"
)


def step(mind: Any, state: Any, log: Columns, rng: Rng, start: int, stop: int) -> None:
    """Take the learner through some moments. At 2t it is asked about trial t, and at 2t + 1 it is
    told the outcome, if there was any feedback. The log gets its probabilities and latents."""
    for moment in range(start, stop):
        t = max(moment >> 1, 0)  # Known not to be negative, an index needs no test for that.
        x, row = log.table[log.shown[t]], min(log.shown[t], log.known)
        if not moment & 1:
            trial = Trial(row, log.options[t], t == 0 or log.done[t - 1], rng)
            _share_out(as_numbers(mind.ask(state, x, trial)), log.options[t], log.probabilities[t])
        elif not math.isnan(log.rewards[t]):
            following = log.following[t]
            outcome = Outcome(
                log.responses[t],
                log.rewards[t],
                log.answers[t],
                log.table[following],
                log.done[t],
                log.truncated[t],
                row,
                min(following, log.known) if following >= 0 else log.known,
                log.options[t],
                log.options[-1 if log.done[t] else t + 1],
                rng,
            )
            latents = as_numbers(mind.learner.update(state, x, outcome))
            if len(latents) and len(latents) != log.latents.shape[1]:
                fault(_LATENTS, log.latents.shape[1], len(latents))
            for n in range(len(latents)):
                log.latents[t, n] = latents[n]


def _share_out(given: Any, options: Array, shares: Array) -> None:
    """The learner's probabilities, over the responses on offer."""
    if len(given) != len(options) or len(given) != len(shares):
        fault("act must return a probability for each of {} responses, not {}", len(options), given)
    least = total = offered = 0.0
    for k in range(len(given)):
        least, total = min(least, given[k]), total + given[k]
        offered += given[k] * options[k]
    if not math.isfinite(total):
        raise NotFinite
    if least < 0 or abs(total - 1) > 1e-4:
        fault("probabilities must be 0 or more and sum to 1, but act returned {}", given, None)
    for k in range(len(given)):
        # A learner that rules out all that is on offer can only guess.
        shares[k] = (given[k] / offered if offered else 1 / options.sum()) if options[k] else 0.0


@attrs.define(eq=False)
class Agent:
    """What the loops drive, as Python. `Linked` is the same as machine code."""

    mind: Any
    _start: Any
    log: Columns
    rng: Rng
    state: Any = attrs.field(init=False)

    def __attrs_post_init__(self) -> None:
        self.rewind()

    def step(self, start: int, stop: int) -> None:
        step(self.mind, self.state, self.log, self.rng, start, stop)

    def rewind(self) -> None:
        self.state = fresh(self._start)


def agent_of(learner: Any, state: Any, log: Columns, stream: Stream) -> Agent | Linked:
    """For a one-trial learner. It works on a copy of the state."""
    if not is_interpreting():
        try:
            return linked(learner, state, log, stream)
        except NotCompiled as refusal:
            notice(learner, refusal)
    return Agent(Mind.of(learner), state, log, stream())


def driving(loop: Callable[..., Any], agent: Agent | Linked) -> Callable[..., Any]:
    """The loop with this as its first argument: compiled, if the agent is."""
    return (
        bound(loop, [agent.compiled], LOOPS) if isinstance(agent, Linked) else partial(loop, agent)
    )


def linked(learner: Any, state: Any, log: Columns, stream: Stream) -> Linked:
    rng = stream() if is_noisy(learner) else None
    return Linked.of(step, Mind.of(learner), state, (log, rng), type(learner).__name__)


def is_noisy(learner: Any) -> bool:
    """Might it use its generator? Making one, and handing it to compiled code, takes as long as
    hundreds of trials."""
    return "rng" in names_used(type(learner))


@attrs.frozen
class Mind(Plugged):
    """A one-trial learner, whether or not its `act` takes the Trial."""

    learner: Any

    @staticmethod
    def of(learner: Any) -> "Mind":
        return (_Attentive if takes_trial(type(learner)) else Mind)(learner)

    def ask(self, state: Any, x: Array, trial: Trial) -> Any:
        return self.learner.act(state, x)


@attrs.frozen
class _Attentive(Mind):
    def ask(self, state: Any, x: Array, trial: Trial) -> Any:
        return self.learner.act(state, x, trial)


@attrs.frozen
class Stepper:
    """A learner of whole phases, fed one trial at a time. Its state is in a list of one."""

    learner: Any
    space: Space

    def at_work(self, state: Any, log: Columns, rng: Rng) -> Agent:
        return Agent(Mind.of(self), [state], log, rng)

    def act(self, box: list[Any], x: Array, trial: Trial) -> Array:
        output = np.asarray(self.learner.predict(box[0], x[None]), float)
        require_shape(output, 1, self.space)
        return np.asarray(output[0])

    def update(self, box: list[Any], x: Array, outcome: Outcome) -> None:
        rows = np.array([outcome.row])
        if outcome.answer >= 0:
            trial = Trials(self.space, rows, np.array([outcome.answer]))
        elif outcome.reward in (0, 1):
            right = np.array([outcome.reward == 1])
            trial = Trials(self.space, rows, np.array([outcome.response]), right)
        else:
            raise Skip(ONLY_RIGHT_OR_WRONG)
        box[0] = returned(box[0], self.learner.learn(box[0], trial, outcome.rng))


def returned(before: Any, after: Any) -> Any:
    if after is None and before is not None:
        raise ValueError("learn returned None; it must return the new state")
    return after


def require_shape(output: Array, rows: int, space: Space) -> None:
    if output.shape != (rows, space.n_responses):
        raise ValueError(
            f"the learner must return a row per input and a column per response, "
            f"{(rows, space.n_responses)}, but returned {output.shape}"
        )
