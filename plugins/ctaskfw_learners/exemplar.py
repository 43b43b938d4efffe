"""Exemplar models. A dimension is a factor: two levels are 1 apart, and quantities as they are."""

from functools import lru_cache
from typing import ClassVar

import attrs
import numpy as np

from ctaskfw import Array, Rng, Skip, Space, Trials, param
from ctaskfw_learners.numerics import feedback, require_bounded, softmax, stints

_NONE = np.zeros(0, np.int64)


@attrs.frozen(eq=False)
class _Nodes:
    """The training inputs with each factor's columns together, as rows and as columns."""

    order: Array
    spans: Array
    rows: Array
    columns: Array

    def arrange(self, inputs: Array) -> Array:
        return np.array(inputs[:, self.order], float, order="C")


@lru_cache(maxsize=16)
def _nodes(space: Space) -> _Nodes:
    order, stops = np.concatenate(space.factors), np.cumsum([len(each) for each in space.factors])
    rows = np.array(space.inputs[:, order], float, order="C")
    return _Nodes(
        order, np.stack([np.r_[0, stops[:-1]], stops], axis=1), rows, np.array(rows.T, order="C")
    )


@attrs.frozen(eq=False)
class Exemplars:
    """`counts` is training inputs × responses."""

    counts: Array
    space: Space


@attrs.frozen
class Gcm:
    """The generalised context model (Nosofsky 1986), which stores every trial.

    d_j = (Σ_i w_i |x_i − e_ji|^r)^(1/r);  s_j = m_j exp(−c d_j^p), where m_j counts the trials
    with exemplar j;  P(K) ∝ b_K (background + Σ_{j∈K} s_j)^gamma.
    """

    cite: ClassVar[str] = "Nosofsky (1986). Journal of Experimental Psychology: General 115: 39."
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

    def init(self, space: Space, rng: Rng) -> Exemplars:
        for name, numbers, needed in (
            ("attention", self.attention, len(space.factors)),
            ("bias", self.bias, space.n_responses),
        ):
            if numbers and len(numbers) != needed:
                raise Skip(f"'{name}' has {len(numbers)} numbers, and this task needs {needed}")
        return Exemplars(np.zeros((len(space.inputs), space.n_responses)), space)

    def learn(self, state: Exemplars, trials: Trials, rng: Rng) -> Exemplars:
        return Exemplars(state.counts + trials.counts(), state.space)

    def predict(self, state: Exemplars, inputs: Array) -> Array:
        return self._respond(
            state, _nodes(state.space).arrange(inputs), np.arange(len(inputs)), _NONE
        )

    def trace(self, state: Exemplars, trials: Trials, rng: Rng) -> Array:
        return self._respond(state, _nodes(state.space).rows, *feedback(trials)[:2])

    def _respond(self, state: Exemplars, inputs: Array, rows: Array, responses: Array) -> Array:
        from ctaskfw_learners.kernels.exemplars import gcm

        nodes, counts = _nodes(state.space), state.counts.copy()
        weights = np.array(self.attention or [1 / len(nodes.spans)] * len(nodes.spans), float)
        evidence = np.empty((len(rows), counts.shape[1]))
        shape = float(self.c), float(self.r), float(self.p)
        gcm(inputs, rows, responses, nodes.columns, nodes.spans, counts, weights, *shape, evidence)
        if self.background:
            evidence = np.logaddexp(evidence, np.log(self.background))
        evidence[np.isinf(evidence).all(axis=1)] = 0
        if not self.bias:
            return softmax(self.gamma * evidence)
        return softmax(self.gamma * evidence + np.log(np.array(self.bias, float).clip(1e-300)))


@attrs.frozen(eq=False)
class AlcoveState:
    """`weights` is responses × training inputs, and `attention` has a number for each factor."""

    weights: Array
    attention: Array
    space: Space


@attrs.frozen
class Alcove:
    """An exemplar network that learns what to attend to (Kruschke 1992).

    a_j = exp(−c Σ_i α_i |e_ji − x_i|), with a node for each training item;  o_k = Σ_j w_kj a_j.
    Weights and attention descend the squared error from a humble teacher t. In Kruschke's form
    t is max(1, o) or min(−1, o), and P = softmax(phi · o). In that of Nosofsky et al. 1994, a wrong
    category's t is min(0, o), P(k) ∝ max(o_k, 0) + b, and attention always sums to 1. The defaults
    are their fit to the six types.
    """

    cite: ClassVar[str] = (
        "Kruschke (1992). Psychological Review 99: 22.\n"
        "Nosofsky, Gluck, Palmeri, McKinley & Glauthier (1994). Memory & Cognition 22: 352."
    )
    feedback: ClassVar = "label", "reward"
    invariants: ClassVar = "chunks", "rate-0", "relabel-inputs", "relabel-responses"
    form: str = param("nosofsky", choices=("nosofsky", "kruschke"), doc="the version of the model")
    c: float = param(6.33, 0, fit=(0, 20), doc="specificity")
    rate: float = param(0.179, 0, fit=(0, 1), doc="learning rate of the weights")
    attention_rate: float = param(0.409, 0, fit=(0, 1), doc="learning rate of attention")
    b: float = param(0.011, 1e-6, fit=(1e-6, 2), doc="background noise, in Nosofsky's form")
    phi: float = param(2.0, 0, fit=(0, 20), doc="decisiveness, in Kruschke's form")

    @property
    def unused(self) -> tuple[str, ...]:
        return ("phi",) if self.form == "nosofsky" else ("b",)

    def init(self, space: Space, rng: Rng) -> AlcoveState:
        attention = np.full(len(space.factors), 1 / len(space.factors))
        return AlcoveState(np.zeros((space.n_responses, len(space.inputs))), attention, space)

    def learn(self, state: AlcoveState, trials: Trials, rng: Rng) -> AlcoveState:
        return self._present(state, _nodes(state.space).rows, *feedback(trials))[0]

    def predict(self, state: AlcoveState, inputs: Array) -> Array:
        arranged = _nodes(state.space).arrange(inputs)
        return self._choose(
            self._present(state, arranged, np.arange(len(inputs)), _NONE, np.zeros(0, bool))[1]
        )

    def trace(self, state: AlcoveState, trials: Trials, rng: Rng) -> Array:
        return self._choose(self._present(state, _nodes(state.space).rows, *feedback(trials))[1])

    def _present(
        self, state: AlcoveState, inputs: Array, rows: Array, responses: Array, right: Array
    ) -> tuple[AlcoveState, Array]:
        from ctaskfw_learners.kernels.exemplars import alcove

        nodes, weights, attention = (
            _nodes(state.space),
            state.weights.copy(),
            state.attention.copy(),
        )
        outputs = np.empty((len(rows), len(weights)))
        settings = (
            float(self.c),
            float(self.rate),
            float(self.attention_rate),
            self.form == "nosofsky",
        )
        for stint in stints(len(rows), 10 * weights.size):
            now = slice(stint.start, stint.stop)
            alcove(
                inputs,
                rows[now],
                responses[now],
                right[now],
                nodes.columns,
                nodes.spans,
                weights,
                attention,
                *settings,
                outputs[now],
            )
        require_bounded(weights)
        require_bounded(attention, "attention_rate")
        return AlcoveState(weights, attention, state.space), outputs

    def _choose(self, outputs: Array) -> Array:
        if self.form == "kruschke":
            return softmax(self.phi * outputs)
        strengths = np.maximum(outputs, 0) + self.b
        return np.asarray(strengths / (strengths @ np.ones((outputs.shape[1], 1))))
