"""The generalised context model."""

import math
from typing import ClassVar, NamedTuple

import attrs
import numpy as np

from ctaskfw import Array, OneTrial, Outcome, Rng, Skip, Space, param, softmax
from ctaskfw_learners.categories.exemplars import Exemplars, exemplars_of, measure
from ctaskfw_learners.numerics import constant
from ctaskfw_learners.vectors import add


class Stored(NamedTuple):
    counts: Array  # Responses × exemplars.
    exemplars: Exemplars
    weights: Array
    log_bias: Array
    distances: Array  # Room for one trial's.
    space: Space


@attrs.frozen
class Gcm(OneTrial):
    """The generalised context model (Nosofsky 1986), which stores every trial.

    d_j = (Σ_i w_i |x_i − e_ji|^r)^(1/r);  s_j = m_j exp(−c d_j^p), where m_j counts the trials
    with exemplar j;  P(K) ∝ b_K (background + Σ_{j∈K} s_j)^gamma.
    """

    cite: ClassVar[str] = "Nosofsky (1986). Journal of Experimental Psychology: General 115: 39."
    passive: ClassVar = True
    invariants: ClassVar = "chunks", "relabel-inputs", "relabel-responses"
    c: float = param(8.0, 0, fit=(0, 40), doc="specificity")
    gamma: float = param(1.0, 0.01, fit=(0.01, 20), doc="how decisively similarity becomes choice")
    background: float = param(
        0.0, 0, fit=(0, 20), doc="evidence for each response before any trial"
    )
    r: float = param(1.0, 0.5, 10, fit=False, doc="the metric: 1 is city-block, 2 Euclidean")
    p: float = param(1.0, 0.5, 10, fit=False, doc="the gradient: 1 is exponential, 2 Gaussian")
    attention: tuple[float, ...] = param(
        (), 0, doc="w, one for each factor; none means 1 / factors"
    )
    bias: tuple[float, ...] = param((), 0, doc="b, one for each response; none means equal")

    def __attrs_post_init__(self) -> None:
        for name, numbers in ("attention", self.attention), ("bias", self.bias):
            if numbers and not any(numbers):
                raise ValueError(f"'{name}' must not be all 0.")

    def init(self, space: Space, rng: Rng) -> Stored:
        dimensions, responses, n = len(space.factors), space.n_responses, len(space.inputs)
        for name, numbers, needed in (
            ("attention", self.attention, dimensions),
            ("bias", self.bias, responses),
        ):
            if numbers and len(numbers) != needed:
                raise Skip(f"'{name}' has {len(numbers)} numbers, and this task needs {needed}")
        return Stored(
            np.zeros((responses, n)),
            exemplars_of(space),
            constant(self.attention or [1 / dimensions] * dimensions),
            constant([math.log(max(each, 1e-300)) for each in self.bias or [1] * responses]),
            np.zeros((dimensions, n)),
            space,
        )

    def act(self, state: Stored, x: Array) -> Array:
        costs, scores, known = self.costs(state, x), np.empty(len(state.counts)), False
        for k in range(len(scores)):
            evidence = _log_similarity(state.counts[k], costs)
            if self.background:
                evidence = np.logaddexp(evidence, math.log(self.background))
            scores[k] = self.gamma * evidence + state.log_bias[k]
            known = known or evidence > -math.inf
        return softmax(scores) if known else softmax(state.log_bias)

    def update(self, state: Stored, x: Array, outcome: Outcome) -> None:
        state.counts[outcome.answer, outcome.row] += 1

    def costs(self, state: Stored, x: Array) -> Array:
        """c d^p for each exemplar."""
        distances, sums = state.distances, np.zeros(state.counts.shape[1])
        measure(x, state.exemplars, distances)
        for i in range(len(distances)):
            _raise_to(distances[i], self.r)
            add(sums, state.weights[i], distances[i])
        _raise_to(sums, self.p / self.r)
        for j in range(len(sums)):
            sums[j] *= self.c
        return sums


def _raise_to(values: Array, exponent: float) -> None:
    if exponent != 1:
        for j in range(len(values)):
            values[j] = max(values[j], 0.0) ** exponent


def _log_similarity(counts: Array, costs: Array) -> float:
    """ln Σ m_j exp(−cost_j), measured from the nearest exemplar so that no sum underflows."""
    least, total = math.inf, 0.0
    for j in range(len(counts)):
        if counts[j]:
            least = min(least, costs[j])
    for j in range(len(counts)):
        if counts[j]:
            total += counts[j] * math.exp(least - costs[j])
    return math.log(total) - least if total else -math.inf
