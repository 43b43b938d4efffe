"""Gibbs chains on a network, and the fantasies that they give."""

from collections.abc import Iterator

import numpy as np

from ctaskfw import Array, Rng
from ctaskfw_learners import aligned, sizes
from ctaskfw_learners.aligned import padded
from ctaskfw_learners.boltzmann.network import Network
from ctaskfw_learners.numerics import logistic

# How much of the adaptation is left after one step.
RECOVERY = 0.95
_MOST_SINGLY = 64  # Past this many units that hear each other, a product for each is too dear.
Moments = tuple["Array | Pairs", Array]


class Chains:
    """`free` says which units are redrawn. `weights[i, j]` is the effect of unit i on unit j; it
    and `bias` are copies that may be changed between steps."""

    def __init__(
        self, network: Network, states: Array, rng: Rng, free: Array | None = None
    ) -> None:
        from ctaskfw_learners.kernels import generator, gibbs

        self._gibbs, self._units = gibbs, network.units
        free = np.ones(network.units, bool) if free is None else free
        blocks, together = network.blocks, slice(0, network.hidden.stop)
        if network.lateral and together.stop > _MOST_SINGLY:
            blocks = [(together, slice(0, network.units)), *blocks[together.stop :]]
        blocks = [(block, heard) for block, heard in blocks if free[block].any()]
        spans, self._free = [], aligned.zeros(len(blocks), padded(network.units))
        for row, (block, heard) in zip(self._free, blocks, strict=True):
            logistic_stop = min(block.stop, network.hidden.stop)
            spans.append(
                (block.start, logistic_stop, block.stop, heard.start, heard.stop, block is together)
            )
            row[block.start : logistic_stop] = free[block.start : logistic_stop]
        self._spans = np.array(spans, np.int64).reshape(-1, 6)
        self._weights = aligned.zeros(*[padded(network.units)] * 2)
        self._bias = aligned.copy(network.bias)
        self.weights, self.bias = (
            self._weights[: network.units, : network.units],
            self._bias[: network.units],
        )
        self.weights[:] = network.weights
        self._fields = aligned.zeros(padded(len(states)), padded(network.units))
        self._scratch = generator.seeds(rng), gibbs.scratch(network.labels)
        self.restart(states)

    def restart(self, states: Array) -> None:
        """Go on from these states, no more of them than at first."""
        self._bits, self._rows = self._gibbs.pack(states), np.arange(len(states), dtype=np.uint32)

    def step(self, steps: int = 1) -> Array:
        """Sweep the free units, and return each chain's state."""
        where = self._spans, self._free, self._rows, self._fields
        self._gibbs.sweep(self._bits, self._weights, self._bias, *where, *self._scratch, int(steps))
        return self._gibbs.unpack(self._bits, len(self._rows), self._units)


def independent_states(network: Network, chains: int, rng: Rng, bias: Array | None = None) -> Array:
    """Exact samples from the network as it would be with no weights."""
    bias, first = network.bias if bias is None else bias, network.hidden.stop
    states = rng.random((chains, network.units)) < logistic(bias)
    if network.labels:
        noisy = bias[first:] + rng.gumbel(size=(chains, network.labels))
        states[:, first:] = noisy == noisy.max(axis=1, keepdims=True)
    return np.asarray(states)


def imagine(
    network: Network,
    known: Array,
    rng: Rng,
    steps: int,
    adaptation: float,
    habits: Moments | None,
) -> Array:
    """Steps × chains × inputs. Adaptation needs `habits`: the data's ⟨x_i x_j⟩ and ⟨x_i⟩."""
    sizes.skip_past(steps * known.size, sizes.SAMPLED, "samples (chains × steps × units)")
    start = independent_states(network, len(known), rng)
    unknown = np.isnan(known)
    start[:, : network.inputs] = np.where(
        unknown, start[:, : network.inputs], rng.random(known.shape) < known
    )
    imagined = np.empty((steps, *known.shape), np.uint8)
    # Chains run together if they clamp the same units, and each adapts by itself.
    groups = (
        np.arange(len(known)) if adaptation else np.unique(unknown, axis=0, return_inverse=True)[1]
    )
    for group in np.unique(groups):
        rows = np.flatnonzero(groups == group)
        free = np.r_[unknown[rows[0]], np.ones(network.units - network.inputs, bool)]
        chains = Chains(network, start[rows], rng, free)
        visits = _adapting(chains, network, adaptation, habits) if adaptation and habits else None
        for step in range(steps):
            states = next(visits) if visits else chains.step()
            imagined[step, rows] = states[:, : network.inputs]
    return imagined


def _adapting(chains: Chains, network: Network, rate: float, habits: Moments) -> Iterator[Array]:
    """θ_fast ← ρ θ_fast + ε (mean statistic over the data − present statistic): a state that
    lasts tires its own connections."""
    connected, usual = rate * network.connections(), habits[0][:, :]
    fast_weights, fast_bias = np.zeros_like(connected), np.zeros(network.units)
    while True:
        states = chains.step()
        yield states
        x = states[0].astype(np.float32)
        fast_weights = RECOVERY * fast_weights + connected * (usual - np.outer(x, x))
        fast_bias = RECOVERY * fast_bias + rate * (habits[1] - x)
        chains.weights[:], chains.bias[:] = network.weights + fast_weights, network.bias + fast_bias


class Pairs:
    """The weighted sums of x_i x_j, each block worked out when it is asked for: pairs[a, b]."""

    def __init__(self, states: Array, shares: Array) -> None:
        self._states, self._shares = states, shares

    def __getitem__(self, block: tuple[slice, slice]) -> Array:
        first, second = (self._states[:, units] for units in block)
        return np.asarray((first.T * self._shares) @ second)


def moments(states: Array, shares: Array) -> Moments:
    """The weighted sums of x_i x_j and of x_i: what Hebbian learning counts."""
    states, shares = states.astype(np.float32), shares.astype(np.float32)
    return Pairs(states, shares), shares @ states
