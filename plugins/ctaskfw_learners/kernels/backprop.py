"""Trial-by-trial backpropagation (Raudies et al., Eqs. 16-24), for several networks at once.

One network's trials form a chain, each waiting for the last. The networks take turns at each
stage, which fills those waits; no number passes from one network to another.
"""

from collections.abc import Sized
from typing import NamedTuple

import numpy as np

from ctaskfw import Array
from ctaskfw_learners import aligned
from ctaskfw_learners.aligned import LANES, padded
from ctaskfw_learners.kernels.generator import shuffle
from ctaskfw_learners.kernels.jit import inlined, kernel
from ctaskfw_learners.kernels.logistic import logistic
from ctaskfw_learners.kernels.products import row_sums
from ctaskfw_learners.kernels.simd import Vector, dot, fma, in_strips, load, narrow, store, width

_at = np.uint64  # An index that cannot be negative needs no test for that.


class Networks(NamedTuple):
    """`weights` is flat. Each network has `size` of them, in rows as long as `present`: the hidden
    biases, a row for each response, and a row for each input. `biases` has the outputs'."""

    weights: Array
    biases: Array
    present: Array
    hidden: int
    size: int


class Lessons(NamedTuple):
    """The distinct trials, each with as many active inputs, and flat.

    `offsets` locates each active input's weights. `values` is None if they are all 1. Where a row
    of weights holds a trial's whole input to the hidden units, `summed` locates that row.
    `rates` is 0 for an output without feedback.
    `active` and `responses` count by their lengths: as tuples, they are known when compiling.
    """

    offsets: Array
    values: Array | None
    summed: Array | None
    targets: Array
    rates: Array
    active: Sized
    responses: Sized


class Activity(NamedTuple):
    """What each network carries from one trial to the next."""

    last: Array
    now: Array
    hidden: Array
    sums: Array
    errors: Array
    targets: Array
    rates: Array
    random: Array

    @classmethod
    def of(cls, networks: int, hidden: int, responses: int, trials: int) -> "Activity":
        outputs = padded(networks * responses)
        return cls(
            np.zeros(networks, np.uint32),
            np.zeros(networks, np.uint32),
            aligned.zeros(networks, padded(hidden)),
            aligned.zeros(outputs, LANES),
            aligned.zeros(outputs),
            aligned.zeros(outputs),
            aligned.zeros(outputs),
            np.zeros(padded(trials), np.uint32),
        )


@inlined
def _add(values: Array | None, entry: np.uint64, x: Vector, to: Vector) -> Vector:
    if values is None:
        return x + to
    return fma(values[entry], x, to)


@inlined
def _update(
    y: Vector, zero: Vector, first: int, net: int, nets: Networks, lessons: Lessons, a: Activity
) -> None:
    """Eqs. 21-24 for the last trial, whose hidden activity was y."""
    w, blame, responses = nets.weights, zero, len(lessons.responses)
    for k in range(responses):
        at = first + (1 + k) * len(nets.present)
        error, weights = a.errors[_at(net * responses + k)], load(zero, w, at)
        blame = fma(error, weights, blame)
        store(w, at, fma(error, y, weights))
    blame = blame * fma(-y, y, y)
    store(w, first, load(zero, w, first) + blame)
    for i in range(len(lessons.active)):
        entry = _at(a.last[net] * len(lessons.active) + i)
        at = first + lessons.offsets[entry]
        store(w, at, _add(lessons.values, entry, blame, load(zero, w, at)))


@inlined
def _field(
    zero: Vector, first: int, lesson: int, w: Array, lessons: Lessons, summed: Array | None
) -> Vector:
    """Eq. 16."""
    field = load(zero, w, first)
    if summed is not None:
        return field + load(zero, w, first + summed[_at(lesson)])
    for i in range(len(lessons.active)):
        entry = _at(lesson * len(lessons.active) + i)
        field = _add(lessons.values, entry, load(zero, w, first + lessons.offsets[entry]), field)
    return field


@in_strips
def _advance(zero: Vector, column: int, nets: Networks, lessons: Lessons, a: Activity) -> None:
    """Learn from the last trial and take in the next, while the weights are at hand."""
    responses = len(lessons.responses)
    for net in range(len(a.now)):
        first = net * nets.size + column
        _update(load(zero, a.hidden, (net, column)), zero, first, net, nets, lessons, a)
        store(
            a.hidden,
            (net, column),
            _field(zero, first, a.now[net], nets.weights, lessons, lessons.summed),
        )
    for net in range(len(a.now)):
        first = net * nets.size + column
        y = logistic(load(zero, a.hidden, (net, column)))
        if column + width(zero) > nets.hidden:
            y = y * load(zero, nets.present, column)
        store(a.hidden, (net, column), y)
        for k in range(responses):
            weights = load(zero, nets.weights, first + (1 + k) * len(nets.present))
            at = net * responses + k, 0
            store(a.sums, at, dot(y, weights, load(narrow(), a.sums, at) if column else narrow()))


@inlined
def _outputs(nets: Networks, a: Activity, trace: Array, t: int) -> None:
    """Eqs. 18-19, and each output's error times the learning rate."""
    like = narrow()
    for i in range(0, len(a.errors), LANES):
        field = row_sums(a.sums, i) + load(like, nets.biases, i)
        if len(trace):
            store(trace, (t, i), field)
        y = logistic(field)
        error = (load(like, a.targets, i) - y) * (fma(-y, y, y) * load(like, a.rates, i))
        store(a.errors, i, error)
        store(nets.biases, i, load(like, nets.biases, i) + error)


@kernel
def train(
    nets: Networks,
    lessons: Lessons,
    a: Activity,
    orders: Array,
    epochs: Array,
    seeds: Array,
    trace: Array,
) -> None:
    """Run the numbered epochs; 0 takes `orders` as they are. Unless it is empty, `trace` gets the
    outputs' summed inputs on each trial."""
    count, trials = orders.shape
    responses = len(lessons.responses)
    for epoch in epochs:
        for net in range(count if epoch else 0):
            shuffle(orders[net], seeds[net], a.random)
        # One more turn learns from the last trial, and then leaves nothing to learn.
        for t in range(trials + 1):
            for net in range(count):
                a.last[net], a.now[net] = a.now[net], orders[net, _at(min(t, trials - 1))]
                for k in range(responses):
                    output, entry = _at(net * responses + k), _at(a.now[net] * responses + k)
                    a.targets[output] = lessons.targets[entry]
                    a.rates[output] = lessons.rates[entry] if t < trials else np.float32(0)
            _advance(0, nets.hidden, nets, lessons, a)
            _outputs(nets, a, trace, t)
