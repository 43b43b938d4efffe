"""What `play` plays against: a list of trials, or a world."""

import math
from typing import Any

import attrs

from ctaskfw.contracts.trials import Array, Rng
from ctaskfw.simulation.compiled.calling import Plugged
from ctaskfw.simulation.compiled.twins import as_numbers, as_options, fault, require_form
from ctaskfw.simulation.log import Columns


@attrs.frozen(eq=False)
class Rules:
    """A phase's feedback, and its criterion: so many `right` among the `last` scored trials.

    `tally` has the number of scored trials, and then the running count of right responses.
    """

    teaches: bool
    tells: bool
    right: int
    last: int
    tally: Array

    def pay(self, log: Columns, t: int, reward: float, answer: int) -> None:
        if self.teaches:
            log.rewards[t] = reward
            log.answers[t] = answer if self.tells else -1

    def is_met(self, log: Columns, t: int) -> bool:
        if not self.last:
            return False
        if log.best[t] >= 0:
            self.tally[0] += 1
            now = self.tally[0] + 1
            self.tally[now] = self.tally[now - 1] + (log.responses[t] == log.best[t])
        now = self.tally[0] + 1
        return bool(now > self.last and self.tally[now] - self.tally[now - self.last] >= self.right)


@attrs.frozen(eq=False)
class ListStage(Plugged):
    """Its inputs are in the log already."""

    answers: Array
    episodes: int
    rules: Rules

    def put_on(self, place: None, log: Columns, t: int, rng: Rng) -> int:
        return t

    def settle(self, place: None, shown: int, log: Columns, t: int, rng: Rng) -> bool:
        answer = self.answers[t]
        if answer >= 0:
            self.rules.pay(log, t, 1.0 if log.responses[t] == answer else 0.0, answer)
        return self.rules.is_met(log, t)


@attrs.frozen(eq=False)
class WorldStage(Plugged):
    """`sizes` has each factor's number of levels, or 0 for a quantity. Where the log's table does
    not list all inputs, they are written to `drawn`, which is the same memory; `used` counts them.
    """

    world: Any
    episodes: int
    rules: Rules
    sizes: Array
    drawn: Array
    used: Array

    def put_on(self, place: Any, log: Columns, t: int, rng: Rng) -> Any:
        shown = self.world.show(place, rng)
        require_form(shown, 3, "show must return ctaskfw.present(...)")
        responses, offered = log.options.shape[1], as_options(shown.options)
        log.shown[t] = self.number(as_numbers(shown.levels), log.known > 0)
        for k in range(responses):
            log.options[t, k] = len(offered) == 0
        for n in range(len(offered)):
            if not 0 <= offered[n] < responses or offered[n] % 1:
                fault("the options {} must be numbers of its {} responses", offered, responses)
            log.options[t, int(offered[n])] = True
        if len(offered) == responses > 2 and not log.options[t, 2:].any():
            fault("the options {} look like a mask, which must be of True and False", offered, None)
        best = int(shown.best)
        if best != -1 and not (0 <= best < responses and log.options[t, best]):
            fault("the best response, {}, is not on offer: mask {}", shown.best, log.options[t])
        log.best[t] = best
        return shown

    def number(self, levels: Any, listed: bool) -> int:
        """The row of the log's table that has this input."""
        if len(levels) != len(self.sizes):
            fault("show must give a level of each of {} factors, not {}", len(self.sizes), levels)
        row = column = 0
        for factor in range(len(levels)):
            level, size = levels[factor], self.sizes[factor]
            if not math.isfinite(level) or (size and (not 0 <= level < size or level % 1)):
                fault("the levels {} do not fit factors with {} levels", levels, self.sizes)
            if listed:
                row = row * size + int(level)
            elif size:
                self.drawn[self.used[0], column + int(level)] = 1.0
            else:
                self.drawn[self.used[0], column] = level
            column += max(size, 1)
        if listed:
            return row
        self.used[0] += 1
        return int(self.used[0] - 1)

    def settle(self, place: Any, shown: Any, log: Columns, t: int, rng: Rng) -> bool:
        earned = self.world.respond(place, shown, log.responses[t], rng)
        require_form(earned, 4, "respond must return ctaskfw.earn(reward)")
        reward, log.done[t], over, log.truncated[t] = earned
        if not math.isfinite(reward):
            fault("a reward must be a finite number, not {}", reward, None)
        answer = log.best[t]
        if self.rules.tells and answer < 0:
            if log.options[t].sum() > 1:
                fault("feedback=label needs a best response wherever there is a choice", None, None)
            answer = log.responses[t]
        self.rules.pay(log, t, reward, answer)
        return self.rules.is_met(log, t) or bool(over)
