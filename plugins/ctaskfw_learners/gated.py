"""A network in which inputs gate each other."""

from typing import ClassVar

import attrs
import numpy as np

from ctaskfw import Array, Rng, Space, Trials, param
from ctaskfw_learners import aligned
from ctaskfw_learners.numerics import log_sum_exp, require_bounded, softmax, sparse, stints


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
    epochs: int = param(3000, 1, doc="steps of descent, each on all the trials")
    rate: float = param(0.4, 0, doc="learning rate")
    decay: float = param(0.005, 0, doc="weight decay")
    init_sd: float = param(0.01, 0, doc="spread of the first weights")

    def init(self, space: Space, rng: Rng) -> Array:
        """The state is inputs × (V, U) × responses × factors."""
        return rng.normal(
            0, self.init_sd, (space.n_inputs, 2, space.n_responses, self.factors)
        ).astype(np.float32)

    def learn(self, state: Array, trials: Trials, rng: Rng) -> Array:
        from ctaskfw_learners.kernels.gating import descend

        counts, weights = trials.counts(), aligned.copy(state)
        shown, rows = counts.any(axis=1), weights.reshape(len(weights), -1)
        columns, values = sparse(trials.space.inputs[shown].astype(np.float32))
        shares, gradient = counts[shown] / len(trials), aligned.zeros(*rows.shape)
        for stint in stints(self.epochs, columns.size * rows.shape[1]):
            descend(
                rows,
                gradient,
                columns,
                values,
                shares,
                float(self.rate),
                float(self.decay),
                len(stint),
            )
        require_bounded(weights)
        return weights[..., : self.factors].copy()

    def predict(self, state: Array, inputs: Array) -> Array:
        return softmax(_products(state, inputs).sum(axis=2))

    def activity(self, state: Array, inputs: Array) -> list[Array]:
        return [_products(state, inputs).reshape(len(inputs), -1)]

    def loss(self, state: Array, trials: Trials) -> float:
        logits = _products(state, trials.inputs).sum(axis=2)
        surprise = log_sum_exp(logits) - (logits * trials.targets).sum(axis=1)
        return float(surprise.mean() + self.decay / 2 * (state.astype(float) ** 2).sum())


def _products(weights: Array, inputs: Array) -> Array:
    projected = np.tensordot(np.asarray(inputs, float), weights, 1)
    return np.asarray(projected[:, 0] * projected[:, 1])
