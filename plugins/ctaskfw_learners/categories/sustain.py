"""SUSTAIN."""

import math
from typing import ClassVar, NamedTuple

import attrs
import numpy as np

from ctaskfw import Array, Outcome, Rng, Skip, Space, param, softmax
from ctaskfw_learners.categories.exemplars import exemplars_of
from ctaskfw_learners.vectors import add

_SPARE_CLUSTERS = 200  # Beyond two for each item. Probabilistic answers recruit without end.


class Clusters(NamedTuple):
    positions: Array  # Clusters × inputs.
    weights: Array  # Clusters × responses.
    tunings: Array  # λ, for each dimension.
    recruited: Array
    dimension: Array  # Of each input.


@attrs.frozen
class Sustain:
    """Clusters that are recruited by surprise (Love, Medin & Gureckis 2004).

    μ_ij = ½ Σ |x − position_j| within dimension i;  H_j = Σ_i λ_i^r exp(−λ_i μ_ij) / Σ_i λ_i^r.
    Only the most active cluster speaks: out = H · H^beta / Σ_j H_j^beta;  C = w · out;  P =
    softmax(d · C). If the largest C is wrong or tied, a cluster is added on the item. The winner
    then moves towards the item, and the tunings λ and its weights learn.
    """

    cite: ClassVar[str] = "Love, Medin & Gureckis (2004). Psychological Review 111: 309."
    passive: ClassVar = True
    latents: ClassVar = ("clusters",)
    invariants: ClassVar = "chunks", "rate-0", "relabel-responses"
    r: float = param(9.01245, 0, 20, doc="attentional focus")
    beta: float = param(1.252233, 0, 20, doc="competition between clusters")
    d: float = param(16.924073, 0, 50, doc="decisiveness")
    rate: float = param(0.092327, 0, 1, doc="η, the learning rate")

    def init(self, space: Space, rng: Rng) -> Clusters:
        exemplars, most = exemplars_of(space), 2 * len(space.inputs) + _SPARE_CLUSTERS
        quantities = space.inputs[:, ~exemplars.is_category[exemplars.dimension]]
        if not np.isin(quantities, (0, 1)).all():
            raise Skip("it needs categories or cues, and this task has a quantity")
        return Clusters(
            np.zeros((most, space.n_inputs)),
            np.zeros((most, space.n_responses)),
            np.ones(len(space.factors)),
            np.zeros(1, int),
            exemplars.dimension,
        )

    def act(self, net: Clusters, x: Array) -> Array:
        winner, output = self.compete(net, x)
        return softmax(net.weights[winner], self.d * output)

    def update(self, net: Clusters, x: Array, outcome: Outcome) -> tuple[float]:
        winner, output = self.compete(net, x)
        errors, strongest_wrong = np.empty(net.weights.shape[1]), -math.inf
        for k in range(len(errors)):
            own = net.weights[winner, k] * output
            errors[k] = (max(own, 1.0) if k == outcome.answer else min(own, 0.0)) - own
            strongest_wrong = strongest_wrong if k == outcome.answer else max(strongest_wrong, own)
        if strongest_wrong >= net.weights[winner, outcome.answer] * output:
            winner = _recruit(net, x, winner)
            output = self.compete(net, x)[1]
        distances, position = _distances(net, x, winner), net.positions[winner]
        for i in range(len(distances)):
            spread = net.tunings[i] * distances[i]
            net.tunings[i] += self.rate * math.exp(-spread) * (1 - spread)
        for column in range(len(x)):
            position[column] += self.rate * (x[column] - position[column])
        add(net.weights[winner], self.rate * output, errors)
        return (net.recruited[0] * 1.0,)

    def compete(self, net: Clusters, x: Array) -> tuple[int, float]:
        """The most active cluster, the first of any tie, and its output."""
        focus, top = np.empty(len(net.tunings)), net.tunings.max()
        for i in range(len(focus)):
            focus[i] = (max(net.tunings[i], 0.0) / top) ** self.r
        winner, best, rivals = 0, 0.0, 0.0
        for cluster in range(net.recruited[0]):
            distances, activation = _distances(net, x, cluster), 0.0
            for i in range(len(focus)):
                activation += focus[i] * math.exp(-net.tunings[i] * distances[i])
            activation /= focus.sum()
            rivals += activation**self.beta
            if activation > best + 1e-12:
                winner, best = cluster, activation
        return winner, best ** (1 + self.beta) / rivals if rivals else 0.0


def _distances(net: Clusters, x: Array, cluster: int) -> Array:
    """μ. A cue that is present or absent has one input, which stands for both."""
    found, inputs = np.zeros(len(net.tunings)), np.zeros(len(net.tunings))
    for column in range(len(x)):
        found[net.dimension[column]] += abs(x[column] - net.positions[cluster, column])
        inputs[net.dimension[column]] += 1
    for i in range(len(found)):
        found[i] /= min(2, inputs[i])
    return found


def _recruit(net: Clusters, x: Array, winner: int) -> int:
    """The cluster that sits on the item: an old one, or else a new one if there is room."""
    count = int(net.recruited[0])
    for cluster in range(count):
        if not _distances(net, x, cluster).any():
            return cluster
    if count == len(net.positions):
        return winner
    add(net.positions[count], 1.0, x)
    net.recruited[0] += 1
    return count
