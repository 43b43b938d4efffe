"""Sums over a network's states: exact where they can be enumerated, and estimated beyond."""

from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np

from ctaskfw import Array, Rng
from ctaskfw_learners.boltzmann.chains import Chains, independent_states
from ctaskfw_learners.boltzmann.network import Network
from ctaskfw_learners.numerics import log_sum_exp, softplus
from ctaskfw_learners.sizes import NUMBERS, skip_past

EXACT_UNITS = 20  # The most units that are enumerated once.
EXACT_UNITS_PER_ROW = 12  # And the most that are enumerated for each row of data.
_NUMBERS_AT_ONCE = 2**15  # What stays in the cache.
_UNITS_AT_ONCE = 10
_DEEPEST = 700  # e to the minus this is nearly the smallest float.
AIS_CHAINS, AIS_TEMPERATURES = 100, 2000


@lru_cache(maxsize=8)
def all_states(units: int) -> Array:
    numbers, places = np.arange(2**units, dtype=np.uint32), np.arange(units, dtype=np.uint32)
    return (numbers[:, None] >> places & 1).astype(np.uint8)


def _split(network: Network, free_inputs: bool) -> tuple[Array, Array]:
    """The free logistic units as those to enumerate, and the larger, independent rest."""
    units = np.arange(0 if free_inputs else network.inputs, network.hidden.stop)
    if network.lateral:
        return units[1:], units[:1]
    odd = np.repeat(np.arange(len(network.sizes)) % 2 == 1, network.sizes)[units]
    listed, summed = sorted([units[odd], units[~odd]], key=len)
    return listed, summed


def _slices(count: int, size: int) -> Iterator[slice]:
    return (slice(start, start + max(1, size)) for start in range(0, count, max(1, size)))


def _enumerate(network: Network, clamped: Array, listed: Array, summed: Array) -> Array:
    """For each row, log Σ exp(goodness) over the listed and the summed units."""
    if len(listed) > EXACT_UNITS_PER_ROW:  # Each state of the later ones is one more row.
        listed, later = np.split(listed, [_UNITS_AT_ONCE])
        more = np.zeros((2 ** len(later), network.units))
        more[:, later] = all_states(len(later))
        return np.array(
            [log_sum_exp(_enumerate(network, row + more, listed, summed)) for row in clamped]
        )
    fields, w = clamped @ network.weights + network.bias, network.weights[listed]
    states, totals = all_states(len(listed)).astype(float), np.empty(len(clamped))
    own, onward = 0.5 * ((states @ w[:, listed]) * states).sum(axis=1), w[:, summed].T @ states.T
    softplus_sums = _softplus_sums(onward)
    for rows in _slices(len(clamped), _NUMBERS_AT_ONCE // len(states)):
        rest = softplus_sums(fields[rows][:, summed])
        totals[rows] = log_sum_exp(fields[rows][:, listed] @ states.T + own + rest)
    return np.asarray(network.goodness(clamped) + totals)


def _softplus_sums(second: Array) -> Callable[[Array], Array]:
    """A function of `first`, which gives Σ_j softplus(first[r, j] + second[j, s]).

    softplus(a + b) = a⁺ + b⁺ + ln(e^−a⁺ e^−b⁺ + e^−a⁻ e^−b⁻), and that factor is at least e^−|b|.
    """
    from ctaskfw_learners.kernels.softplus import add_log_products

    def factors(fields: Array) -> Array:
        return np.asarray(np.exp(-np.array([fields.clip(0), (-fields).clip(0)], order="C")))

    together = int(_DEEPEST / max(1, abs(second).max(initial=0)))
    if not together:
        return lambda first: np.array(
            [softplus(row[:, None] + second).sum(axis=0) for row in first]
        )
    others, positive = factors(second), second.clip(0).sum(axis=0)

    def sums(first: Array) -> Array:
        found = np.asarray(first.clip(0).sum(axis=1)[:, None] + positive)
        add_log_products(factors(first), others, together, found)
        return found

    return sums


def _with_each_label(network: Network, inputs: Array) -> Array:
    """Labels × rows × units, flat in the first two."""
    rows = len(inputs) * max(1, network.labels)
    skip_past(rows * network.units, NUMBERS, "items × responses × units")
    labels = np.eye(network.labels) if network.labels else [None]
    return np.concatenate([network.clamped(inputs, label) for label in labels])


def log_weights(network: Network, inputs: Array) -> tuple[Array, bool]:
    """Rows × labels (or one column): log Σ_h exp(goodness), and whether that is exact. If it is
    not, it is the mean-field bound."""
    clamped = _with_each_label(network, inputs)
    listed, summed = _split(network, free_inputs=False)
    exact = len(listed) <= EXACT_UNITS_PER_ROW
    sums = (
        _enumerate(network, clamped, listed, summed)
        if exact
        else network.bound(network.mean_field(clamped))
    )
    return sums.reshape(-1, len(inputs)).T, exact


def log_partition(network: Network, inputs: Array, rng: Rng) -> tuple[float, bool]:
    """log Z, and whether it is exact. An estimate starts from the statistics of `inputs`."""
    listed, summed = _split(network, free_inputs=True)
    if len(listed) > EXACT_UNITS:
        return annealed(network, inputs, rng), False
    off = _with_each_label(network, np.zeros((1, network.inputs)))
    return float(log_sum_exp(_enumerate(network, off, listed, summed))), True


def annealed(
    network: Network, inputs: Array, rng: Rng, temperatures: int = AIS_TEMPERATURES
) -> float:
    """Annealed importance sampling (Neal 2001), from independent units that are as active as the
    network's are on the data."""
    means = network.mean_field(_with_each_label(network, inputs[:: 1 + len(inputs) // 500]), 1e-3)
    active = means.mean(axis=0).clip(0.02, 0.98)
    base, first = np.log(active / (1 - active)), network.hidden.stop
    states = independent_states(network, AIS_CHAINS, rng, base)
    chains, log_ratios = Chains(network, states, rng), np.zeros(AIS_CHAINS)
    weights, towards = network.weights.astype(np.float32), network.bias - base
    # Each pair of units counts once, from the block that comes later.
    pairs = [(slice(heard.start, block.start), block) for block, heard in network.blocks]
    pairs = [(slice(None), slice(None))] if network.lateral else pairs
    counted = np.triu(weights)
    for beta in np.arange(1, temperatures + 1) / temperatures:
        x = states.astype(np.float32)
        coupled = sum(
            ((x[:, a] @ counted[a, b]) * x[:, b]).sum(axis=1, dtype=float) for a, b in pairs
        )
        log_ratios += (coupled + x @ towards) / temperatures
        np.multiply(weights, np.float32(beta), out=chains.weights)
        chains.bias[:] = base + beta * towards
        states = chains.step()
    log_base = softplus(base[:first]).sum() + (log_sum_exp(base[first:]) if network.labels else 0)
    return float(log_base + log_sum_exp(log_ratios) - np.log(AIS_CHAINS))


def log_likelihood(network: Network, inputs: Array, rng: Rng) -> tuple[Array, bool]:
    """log P(inputs), with any labels summed out, and whether it is exact."""
    weights, exact = log_weights(network, inputs)
    log_z, exact_z = log_partition(network, inputs, rng)
    return log_sum_exp(weights) - log_z, exact and exact_z
