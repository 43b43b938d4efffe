"""A network in which inputs gate each other."""

from typing import ClassVar

import attrs
import numpy as np

from ctaskfw import Array, Rng, Space, Trials, param
from ctaskfw_learners import aligned, sizes
from ctaskfw_learners.numerics import log_sum_exp, require_bounded, softmax, sparse, stints

_RATE, _DECAY = 0.4, 0.005
_USUAL_LENGTHS = 1, 4  # Squared. These defaults suit one to four categorical factors.
_SHORTEST = 0.01  # Shorter inputs would need weights that count as divergence.


@attrs.frozen
class Gated:
    """A multiplicative network, which infers held-out combinations of factors.

    logit_k = Σ_f (x·V_kf)(x·U_kf), trained by full-batch descent on the mean cross-entropy, with
    weight decay. The decay favours a solution of low rank, and that is what generalises. Being of
    second order, it cannot learn three-way parity.
    """

    stepwise: ClassVar = False
    invariants: ClassVar = "rate-0", "gradient"
    factors: int = param(8, 1, 1000, doc="products for each response")
    epochs: int = param(3000, 1, sizes.PASSES, doc="steps of descent, each on all the trials")
    rate: float | None = param(
        None, 0, doc="learning rate; none means 0.4, adjusted for long or short inputs"
    )
    decay: float | None = param(
        None, 0, doc="weight decay; none means 0.005, and less for short inputs"
    )
    init_sd: float = param(0.01, 0, doc="spread of the first weights")

    def init(self, space: Space, rng: Rng) -> Array:
        """The state is inputs × (V, U) × responses × factors."""
        units = 2 * space.n_responses * self.factors
        sizes.skip_past(
            space.n_inputs * units, sizes.WEIGHTS, "weights (2 × inputs × responses × factors)"
        )
        sizes.skip_past(len(space.inputs) * units, sizes.NUMBERS, "items × hidden units")
        shape = space.n_inputs, 2, space.n_responses, self.factors
        return rng.normal(0, self.init_sd, shape).astype(np.float32)

    def learn(self, state: Array, trials: Trials, rng: Rng) -> Array:
        from ctaskfw_learners.kernels.gating import descend

        counts, weights = trials.counts(), aligned.copy(state)
        shown, rows = counts.any(axis=1), weights.reshape(len(weights), -1)
        columns, values = sparse(trials.space.inputs[shown].astype(np.float32))
        shares, gradient = counts[shown] / len(trials), aligned.zeros(*rows.shape)
        rate, decay = self._rate(trials.space), self._decay(trials.space)
        for stint in stints(self.epochs, columns.size * rows.shape[1]):
            descend(rows, gradient, columns, values, shares, rate, decay, len(stint))
        require_bounded(weights)
        return weights[..., : self.factors].copy()

    def predict(self, state: Array, inputs: Array) -> Array:
        return softmax(_products(state, inputs).sum(axis=2))

    def activity(self, state: Array, inputs: Array) -> list[Array]:
        return [_products(state, inputs).reshape(len(inputs), -1)]

    def loss(self, state: Array, trials: Trials) -> float:
        logits = _products(state, trials.inputs).sum(axis=2)
        surprise = log_sum_exp(logits) - (logits * trials.targets).sum(axis=1)
        penalty = self._decay(trials.space) / 2 * (state.astype(float) ** 2).sum()
        return float(surprise.mean() + penalty)

    def _rate(self, space: Space) -> float:
        return _RATE / _scale(space) if self.rate is None else float(self.rate)

    def _decay(self, space: Space) -> float:
        return _DECAY * min(1, _scale(space)) if self.decay is None else float(self.decay)


def _scale(space: Space) -> float:
    """How many times the inputs' squared length is above or below the usual, or else 1.

    The gradient grows with it: on long inputs a fixed rate runs away, and on short ones a fixed
    decay outweighs the data.
    """
    length = max(sizes.squared_length(space), _SHORTEST)
    return length / float(np.clip(length, *_USUAL_LENGTHS))


def _products(weights: Array, inputs: Array) -> Array:
    projected = np.tensordot(np.asarray(inputs, float), weights, 1)
    return np.asarray(projected[:, 0] * projected[:, 1])
