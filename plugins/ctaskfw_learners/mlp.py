"""The multi-layer perceptron."""

from collections.abc import Sequence
from itertools import groupby
from typing import ClassVar

import attrs
import numpy as np

from ctaskfw import Array, Rng, Space, Trials, param
from ctaskfw_learners import aligned, dense, sizes
from ctaskfw_learners.numerics import (
    logistic,
    precision_for,
    require_bounded,
    softmax,
    softplus,
    sparse,
    stints,
)
from ctaskfw_papers import RAUDIES

_RATE, _LONGEST = 0.1, 500
_CACHED_WEIGHTS = 64_000  # Networks take turns only while they fit in the second-level cache.


@attrs.frozen(eq=False)
class Weights:
    """Biases are the paper's thresholds with the sign changed."""

    to_hidden: Array
    hidden_bias: Array
    to_output: Array
    output_bias: Array

    def hidden(self, inputs: Array) -> Array:
        inputs = np.asarray(inputs, precision_for(self.to_hidden))
        return logistic(inputs @ self.to_hidden + self.hidden_bias)

    def output_fields(self, inputs: Array) -> Array:
        return np.asarray(self.hidden(inputs) @ self.to_output + self.output_bias)


@attrs.frozen
class Mlp:
    """A multi-layer perceptron trained by backpropagation (Raudies et al. 2014, Eqs. 16-24).

    Logistic units in both layers, squared error, and an update after every trial. The first
    epoch takes the trials as presented, and later ones replay them reshuffled. Probabilities are
    the outputs divided by their sum. With right/wrong feedback there is no replay, and only the
    chosen response's output learns.
    """

    cite: ClassVar[str] = RAUDIES
    feedback: ClassVar = "label", "reward"
    invariants: ClassVar = "rate-0", "gradient"
    hidden: int = param(40, 1, 100_000, doc="hidden units")
    epochs: int = param(50, 1, sizes.PASSES, doc="passes through each phase's trials")
    rate: float | None = param(
        None,
        0,
        fit=(0, 10),
        doc="learning rate; none means 0.1, or less if an input's x·x is past 500",
    )

    def init(self, space: Space, rng: Rng) -> Weights:
        weights = (space.n_inputs + space.n_responses) * self.hidden
        sizes.skip_past(weights, sizes.WEIGHTS, "weights ((inputs + responses) × hidden)")
        sizes.skip_past(len(space.inputs) * self.hidden, sizes.NUMBERS, "items × hidden units")

        def uniform(*shape: int) -> Array:
            return rng.random(shape, np.float32) - np.float32(0.5)

        hidden_bias = np.zeros(self.hidden, np.float32)
        output_bias = np.zeros(space.n_responses, np.float32)
        return Weights(
            uniform(space.n_inputs, self.hidden),
            hidden_bias,
            uniform(self.hidden, space.n_responses),
            output_bias,
        )

    def learn(self, state: Weights, trials: Trials, rng: Rng) -> Weights:
        return self.learn_many([state], [trials], [rng])[0]

    def learn_many(
        self, states: Sequence[Weights], trials: Sequence[Trials], rngs: Sequence[Rng]
    ) -> list[Weights]:
        def shape(run: tuple[Weights, Trials, Rng]) -> object:
            return len(run[1]), run[1].feedback, run[1].space.n_inputs, run[1].space.n_responses

        learned: list[Weights] = []
        for _, group in groupby(zip(states, trials, rngs, strict=True), shape):
            alike = list(group)
            epochs = self.epochs if alike[0][1].feedback == "label" else 1
            if dense.pays(alike[0][1], self.hidden):
                learned += (self._train_densely(*run, epochs) for run in alike)
                continue
            together = max(1, _CACHED_WEIGHTS // alike[0][0].to_hidden.size)
            for start in range(0, len(alike), together):
                learned += self._train(alike[start : start + together], epochs, traced=False)[0]
        return learned

    def predict(self, state: Weights, inputs: Array) -> Array:
        return _normalised(state.output_fields(inputs))

    def trace(self, state: Weights, trials: Trials, rng: Rng) -> Array:
        _, fields = self._train([(state, trials, rng)], 1, traced=True)
        return _normalised(fields[:-1, : trials.space.n_responses].astype(float))

    def activity(self, state: Weights, inputs: Array) -> list[Array]:
        return [state.hidden(inputs)]

    def loss(self, state: Weights, trials: Trials) -> float:
        errors = trials.targets - logistic(state.output_fields(trials.inputs))
        return float((trials.told * errors**2).sum() / 2)

    def _rate(self, space: Space) -> float:
        """A step moves a hidden unit's input by x·x times as much, and can saturate it for good."""
        if self.rate is not None:
            return self.rate
        return _RATE / max(1, sizes.squared_length(space) / _LONGEST)

    def _train_densely(self, state: Weights, trials: Trials, rng: Rng, epochs: int) -> Weights:
        k = trials.space.n_responses
        upper = np.concatenate([state.hidden_bias[None], state.to_output.T])
        rates = self._rate(trials.space) * trials.told
        lower, upper, bias = dense.train(
            state.to_hidden, upper, state.output_bias, trials, rates, epochs, rng
        )
        return Weights(lower, upper[0], upper[1 : 1 + k].T.copy(), bias)

    def _train(
        self, runs: Sequence[tuple[Weights, Trials, Rng]], epochs: int, traced: bool
    ) -> tuple[list[Weights], Array]:
        from ctaskfw_learners.kernels import backprop, generator

        states, trials, rngs = zip(*runs, strict=True)
        count, length, k = len(runs), len(trials[0]), trials[0].space.n_responses
        stacked = [np.vstack([s.hidden_bias, s.to_output.T, s.to_hidden]) for s in states]
        rows = aligned.copy(np.array(stacked))
        biases = aligned.copy(np.concatenate([state.output_bias for state in states]))
        networks = backprop.Networks(
            rows.reshape(-1), biases, aligned.ones(self.hidden), self.hidden, rows[0].size
        )

        kinds, numbers = zip(*(each.distinct() for each in trials), strict=True)
        firsts = np.cumsum([0, *map(len, kinds[:-1])])
        orders = (np.array(numbers) + firsts[:, None]).astype(np.uint32)
        columns, values = sparse(np.concatenate([each.inputs for each in kinds]))
        lengths = columns.shape[1], k
        # Two categories and two responses is the commonest shape, and worth compiling apart.
        usual = lengths == (2, 2) and (values == 1).all()
        rates = [self._rate(each.space) * each.told for each in kinds]
        lessons = backprop.Lessons(
            ((columns + 1 + k) * rows.shape[2]).astype(np.int64).ravel(),
            None if usual else values.astype(np.float32).ravel(),
            None,
            np.concatenate([each.targets for each in kinds], dtype=np.float32).ravel(),
            np.concatenate(rates, dtype=np.float32).ravel(),
            *((0, 0) if usual else np.empty(n) for n in lengths),
        )

        activity = backprop.Activity.of(count, self.hidden, k, length)
        seeds = (
            np.array([generator.seeds(rng) for rng in rngs])
            if epochs > 1
            else np.empty((0, 0, 0), np.uint32)
        )
        trace = np.empty((length + 1 if traced else 0, len(biases)), np.float32)
        for stint in stints(epochs, orders.size * rows.shape[2] * sum(lengths)):
            backprop.train(networks, lessons, activity, orders, np.array(stint), seeds, trace)
        require_bounded(rows)
        learned = [
            Weights(w[1 + k :].copy(), w[0].copy(), w[1 : 1 + k].T.copy(), bias.copy())
            for w, bias in zip(
                rows[..., : self.hidden], biases[: count * k].reshape(count, k), strict=True
            )
        ]
        return learned, trace


def _normalised(fields: Array) -> Array:
    """σ(fields) over its sum, by logarithms so that tiny outputs still have a ratio."""
    return softmax(-softplus(-fields))
