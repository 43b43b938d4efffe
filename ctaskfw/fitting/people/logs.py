"""A subject's rows as logs, like those of a simulation."""

from typing import Any

import attrs
import numpy as np

from ctaskfw.contracts.experiment import Experiment
from ctaskfw.contracts.trials import Array
from ctaskfw.fitting.people.cues import Cues
from ctaskfw.fitting.people.responses import Responses
from ctaskfw.fitting.people.subject import Name, Subject
from ctaskfw.simulation.layout import numbered
from ctaskfw.simulation.log import NONE, Log


@attrs.frozen(eq=False)
class Reader:
    """`design` is the `task`'s experiment, if a task was given."""

    made: Responses
    cues: Cues
    is_told: bool
    task: Any
    design: Experiment | None

    def subject(self, name: Name, blocks: list[list[int]]) -> tuple[Subject, Array]:
        """Also returns the row behind each trial."""
        steps = self.made.choices.shape[1]
        parts = [np.array(rows) for rows in blocks]
        if steps > 1:
            parts = [rows[(self.made.choices[rows] != NONE).all(axis=1)] for rows in parts]
        parts = [rows for rows in parts if len(rows)]
        if not parts:
            return Subject(name, ()), np.empty(0, int)
        everything = np.concatenate(parts)
        best, outcomes = self._answers(everything)
        cuts = np.cumsum([len(rows) for rows in parts[:-1]], dtype=int)
        logs = tuple(map(self._log, parts, np.split(best, cuts)))
        known = None if outcomes is None else tuple(np.split(outcomes, cuts))
        is_world = self.design is not None and self.design.worlds
        return Subject(name, logs, known, self.task if is_world else None), everything.repeat(steps)

    def _answers(self, rows: Array) -> tuple[Array, Array | None]:
        """The best response on each row, and its right answer, as far as the data or the task say.

        The task counts only where it agrees with the data: people may have had other mappings.
        """
        made, design = self.made, self.design
        outcomes = None if made.outcomes is None else made.outcomes[rows]
        best = np.full(len(rows), NONE) if outcomes is None else outcomes
        if design is None or design.worlds or made.labels != list(design.responses):
            return best, outcomes
        items, taught = self.cues.items[rows, 0], ~np.isnan(made.rewards[rows])
        answers, is_certain = design.answers[items], (design.probabilities[items] == 1).any(axis=1)
        if outcomes is None:
            agrees = (made.choices[rows, 0] == answers) == (made.rewards[rows] > 0)
        else:
            agrees = outcomes == answers
        if not agrees[is_certain & taught].all():
            return best, outcomes
        says_all = is_certain[taught].all() and np.isin(made.rewards[rows][taught], (0, 1)).all()
        return answers, answers if outcomes is None and says_all else outcomes

    def _log(self, rows: Array, best: Array) -> Log:
        made, steps = self.made, self.made.choices.shape[1]
        rewards = made.rewards[rows]
        if not self.is_told:
            rewards = np.where(made.choices[rows, 0] == NONE, np.nan, rewards)
        used, items = np.unique(self.cues.items[rows].ravel(), return_inverse=True)
        taught = np.isin(np.arange(len(used)), items[~np.isnan(rewards).repeat(steps)])
        experiment = self.cues.experiment
        space, table, places = numbered(
            experiment, experiment.inputs[used], taught | ~taught.any(), len(made.labels)
        )
        log = Log.blank(space, table, places[items])
        columns, last = log.columns, slice(steps - 1, None, steps)
        columns.responses[:], columns.best[last] = made.choices[rows].ravel(), best
        columns.rewards[:], columns.done[:] = 0, False  # Steps inside an episode earn nothing.
        columns.rewards[last], columns.done[last] = rewards, True
        columns.following[:] = np.where(columns.done, NONE, np.roll(columns.shown, -1))
        if self.is_told and made.outcomes is not None:
            columns.answers[:] = made.outcomes[rows]
        if made.options is not None:
            columns.options[:-1] = made.options[rows]
        return log
