"""The log: a column for each thing that happens on a trial. People's data are logs too."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import attrs
import numpy as np

from ctaskfw.contracts import limits
from ctaskfw.contracts.experiment import TIE
from ctaskfw.contracts.trials import Array, Space, Trials, read_only

NONE = -1


class Columns(NamedTuple):
    """A log as the loops read and write it. Trial t shows `table[shown[t]]`."""

    table: Array  # Its last row is blank.
    known: int  # How many of its rows are those of the space.
    options: Array  # With one more row, in which all responses are on offer.
    shown: Array
    following: Array
    responses: Array
    rewards: Array  # NaN where there is no feedback.
    answers: Array
    best: Array
    done: Array
    truncated: Array
    probabilities: Array
    latents: Array


_BY_TRIAL = Columns._fields[3:]


@attrs.frozen(eq=False, slots=False)
class Log:
    """A row per trial. `responses`, `answers` (those that were told) and `best` are numbers of
    responses, or −1 for none. `rewards` is NaN on a trial without feedback. `probabilities` are
    from before the feedback, and `latents` are by name."""

    space: Space
    columns: Columns
    latent_names: tuple[str, ...] = ()

    @classmethod
    def blank(cls, space: Space, table: Array, shown: Array, latents: Sequence[str] = ()) -> "Log":
        """Trials of one step each, with every response on offer and no feedback."""
        n, k = len(shown), space.n_responses
        limits.require(n * k, limits.LOGGED_VALUES, "probabilities to log (trials × responses)")
        following, responses, answers, best = np.full((4, n), NONE)
        columns = Columns(
            table,
            len(space.inputs),
            np.ones((n + 1, k), bool),
            np.array(shown, int),
            following,
            responses,
            np.full(n, np.nan),
            answers,
            best,
            np.ones(n, bool),
            np.zeros(n, bool),
            np.zeros((n, k)),
            np.full((n, len(latents)), np.nan),
        )
        return cls(space, columns, tuple(latents))

    @classmethod
    def of(cls, trials: Trials, latents: Sequence[str] = ()) -> "Log":
        """Where the answer was told, nothing is known of the response."""
        log = cls.blank(trials.space, with_blank(trials.space.inputs), trials.rows, latents)
        columns = log.columns
        (columns.answers if trials.right is None else columns.responses)[:] = trials.responses
        columns.rewards[:] = 0 if trials.right is None else trials.right
        return log

    @classmethod
    def joined(cls, logs: Sequence["Log"]) -> "Log":
        """The phases of one run, one after another."""
        first, columns = logs[0], [log.columns for log in logs]
        if len(logs) == 1:
            return first
        parts: Any = {
            name: np.concatenate([getattr(c, name) for c in columns]) for name in _BY_TRIAL
        }
        parts["options"] = np.concatenate([*(log.options for log in logs), columns[0].options[-1:]])
        if not len(first.space.inputs):  # Then each has a table of its own.
            sizes = [len(each.table) for each in columns]
            offsets = (np.cumsum(sizes) - sizes).repeat(list(map(len, logs)))
            parts["table"] = read_only(np.concatenate([each.table for each in columns]))
            parts["shown"] += offsets
            parts["following"] += offsets * (parts["following"] != NONE)
        return attrs.evolve(first, columns=first.columns._replace(**parts))

    def for_learner(self, latents: Sequence[str]) -> "Log":
        """The same trials, with room of its own for a learner's probabilities and latents."""
        columns = self.columns._replace(
            probabilities=np.empty_like(self.columns.probabilities),
            latents=np.full((len(self), len(latents)), np.nan),
        )
        return Log(self.space, columns, tuple(latents))

    def __len__(self) -> int:
        return len(self.columns.shown)

    def __getitem__(self, which: slice | Array) -> "Log":
        """A slice shares its probabilities with the whole."""
        columns = self.columns
        options = np.concatenate([columns.options[:-1][which], columns.options[-1:]])
        parts = {name: getattr(columns, name)[which] for name in _BY_TRIAL}
        return attrs.evolve(self, columns=columns._replace(options=options, **parts))

    @cached_property
    def inputs(self) -> Array:
        return read_only(self.columns.table[self.columns.shown])

    @property
    def rows(self) -> Array:
        """Each input's row of `space.inputs`, or the number of those if it is not among them."""
        return np.minimum(self.columns.shown, self.columns.known)

    @property
    def options(self) -> Array:
        return read_only(self.columns.options[:-1])

    @property
    def responses(self) -> Array:
        return read_only(self.columns.responses)

    @property
    def rewards(self) -> Array:
        return read_only(self.columns.rewards)

    @property
    def answers(self) -> Array:
        return read_only(self.columns.answers)

    @property
    def best(self) -> Array:
        return read_only(self.columns.best)

    @cached_property
    def episodes(self) -> Array:
        """The episode of each trial, from 0."""
        return read_only(np.cumsum(self.columns.done) - self.columns.done)

    @property
    def probabilities(self) -> Array:
        return read_only(self.columns.probabilities)

    @property
    def latents(self) -> dict[str, Array]:
        return dict(zip(self.latent_names, read_only(self.columns.latents).T, strict=True))

    @cached_property
    def errors(self) -> Array:
        """Each trial's error if the most probable response is made; NaN where none is best."""
        return miss(likeliest(self.probabilities), self.best)

    @cached_property
    def expected_errors(self) -> Array:
        """1 − P(best response) on each trial; NaN where none is best."""
        return miss(self.probabilities, self.best)

    @property
    def taught(self) -> Array:
        """Which trials had feedback."""
        return np.asarray(~np.isnan(self.columns.rewards))

    @property
    def feedback(self) -> set[str]:
        told = self.answers >= 0
        kinds = {"label": told, "reward": self.taught & ~told}
        return {kind for kind, trials in kinds.items() if trials.any()}


def with_blank(inputs: Array) -> Array:
    return read_only(np.concatenate([inputs, np.zeros((1, inputs.shape[1]))]))


def likeliest(probabilities: Array) -> Array:
    """The probabilities of someone who makes the most probable response, sharing a tie."""
    # Responses are few and rows many, so NumPy is far faster down the columns.
    columns = np.ascontiguousarray(probabilities.T)
    best = columns >= columns.max(axis=0, initial=0) - TIE
    return np.asarray((best / best.sum(axis=0)).T)


def miss(probabilities: Array, answers: Array) -> Array:
    if not probabilities.shape[1]:
        return read_only(np.full(len(answers), np.nan))
    right = probabilities[np.arange(len(answers)), answers]
    return read_only(np.where(answers >= 0, 1 - right, np.nan))
