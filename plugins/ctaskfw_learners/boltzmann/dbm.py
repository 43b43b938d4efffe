"""The deep Boltzmann machine."""

from collections.abc import Sequence
from math import isqrt
from typing import ClassVar

import attrs
import numpy as np

from ctaskfw import Array, Rng, Skip, Space, Trials, UsageError, param
from ctaskfw_learners import sizes
from ctaskfw_learners.boltzmann import hebbian
from ctaskfw_learners.boltzmann.hebbian import Fantasies, Machine, WholeNetwork
from ctaskfw_learners.boltzmann.network import Network
from ctaskfw_learners.boltzmann.restricted import Layer, random_stack, train_stack
from ctaskfw_learners.boltzmann.settings import UNLABELLED_BELOW, Data, LayerSettings
from ctaskfw_papers import REICHERT

_RATE_HALVED_AFTER = 2000  # Updates.


@attrs.frozen(eq=False)
class DeepMachine(Machine):
    """`stack` has the pre-trained layers from which the network was composed."""

    stack: tuple[Layer, ...] = ()


@attrs.frozen(kw_only=True)
class Dbm(LayerSettings, WholeNetwork):
    """A deep Boltzmann machine (Salakhutdinov & Hinton 2009).

    The layers are pre-trained in turn as `rbm`s: the bottom one with its upward input doubled,
    the top one with its downward input doubled, and the middle ones halved on composing. Then
    the whole is trained with mean field for the data and persistent chains for the model. A later
    phase goes on with that joint training. Labels are weighed exactly where a side is small,
    and otherwise by the mean-field bound.
    """

    inapplicable: ClassVar = UNLABELLED_BELOW | {
        "learns-a-reversal": "with its defaults, it keeps the answers that it learned first"
    }
    cite: ClassVar[str] = (
        f"Salakhutdinov & Hinton (2009). Deep Boltzmann machines. AISTATS 5: 448.\n{REICHERT}"
    )
    layers: int = param(2, 1, 20, doc="hidden layers")
    field: int = param(
        0,
        0,
        10_000,
        doc="the side of a local receptive field, doubled in each layer; 0 connects all",
    )
    joint_epochs: int = param(10, 0, sizes.PASSES, doc="epochs of joint training")
    joint_rate: float = param(
        0.005, 0, doc="its first learning rate, which is halved after 2,000 updates"
    )
    joint_steps: int = param(5, 1, sizes.STEPS, doc="its Gibbs steps for each update")
    chains: int = param(100, 1, sizes.CHAINS, doc="its persistent chains")

    def __attrs_post_init__(self) -> None:
        hidden, steps = self.layers * self.hidden, self.joint_epochs * self.joint_steps
        sizes.require(hidden, sizes.JOINED_UNITS, "units (layers × hidden)")
        sizes.require(self.chains * hidden, sizes.NUMBERS, "chains × hidden units")
        sizes.require(steps, sizes.TOTAL_STEPS, "Gibbs steps (joint_epochs × joint_steps)")
        super().__attrs_post_init__()
        if self.field and isqrt(self.hidden) ** 2 != self.hidden:
            side = round(self.hidden**0.5)
            raise UsageError(
                "With 'field', a layer is a square, so 'hidden' must be a square number, "
                f"such as {side**2}."
            )

    @property
    def depth(self) -> int:
        return self.layers

    def init(self, space: Space, rng: Rng) -> DeepMachine:
        units = space.n_inputs + self.layers * self.hidden + space.n_responses
        sizes.skip_past(units, sizes.JOINED_UNITS, "units")
        hebbian.require_room(space, units, self.chains)
        stack = list(random_stack(self, space, rng))
        if self.field:
            if not space.image:
                raise Skip("local receptive fields need a task whose inputs are pictures")
            side = isqrt(self.hidden)
            below = [space.image] + [(side, side)] * (self.layers - 1)
            stack = [
                _local(layer, _windows(shape, side, self.field << n))
                for n, (layer, shape) in enumerate(zip(stack, below, strict=True))
            ]
        if self.layers > 1:
            stack[0], stack[-1] = _doubled(stack[0], (2.0, 1.0)), _doubled(stack[-1], (1.0, 2.0))
        return DeepMachine(_compose(stack), stack=tuple(stack))

    def learn(self, state: DeepMachine, trials: Trials, rng: Rng) -> DeepMachine:
        if not state.updates:
            stack = train_stack(self, state.stack, trials, rng)
            state = DeepMachine(_compose(stack), stack=stack)
        state = attrs.evolve(state, data=Data.of(trials))
        if not self.joint_epochs:
            return state
        fantasies = Fantasies.after(state, self.chains, self.joint_steps, rng)
        learned = hebbian.learn(
            self,
            state,
            hebbian.batches(trials, self.batch, self.joint_epochs, rng),
            hebbian.mean_field_moments,
            fantasies,
            lambda updates: self.joint_rate / (1 + updates / _RATE_HALVED_AFTER),
            _connections(state.network, state.stack),
            "joint_rate",
        )
        return attrs.evolve(learned, chains=fantasies.states)


def _doubled(layer: Layer, gains: tuple[float, float]) -> Layer:
    """A gain applies to the biases too, so those start at half."""
    weights, b, c = layer.parts
    b = np.r_[b[: layer.inputs] / gains[1], b[layer.inputs :]]
    return attrs.evolve(
        Layer.of(weights, b, c / gains[0], layer.labels), gains=gains, connected=layer.connected
    )


def _compose(stack: Sequence[Layer]) -> Network:
    """A hidden layer's input is then the mean of what the machines below and above gave it."""
    parts = [layer.parts for layer in stack]
    parts[1:-1] = [(w / 2, b / 2, c / 2) for w, b, c in parts[1:-1]]
    return Network.layered(parts, stack[-1].labels)


def _windows(below: tuple[int, int], side: int, field: int) -> Array:
    """Units below × units above: square windows, spread evenly."""

    def along(length: int) -> Array:
        starts = np.linspace(0, max(0, length - field), side).round()
        offsets = np.arange(length)[:, None] - starts
        return np.asarray((offsets >= 0) & (offsets < field))

    return np.kron(along(below[0]), along(below[1]))


def _local(layer: Layer, connected: Array) -> Layer:
    weights, b, c = layer.parts
    weights = np.vstack([weights[: layer.inputs] * connected, weights[layer.inputs :]])
    return attrs.evolve(Layer.of(weights, b, c, layer.labels), connected=connected)


def _connections(network: Network, stack: Sequence[Layer]) -> Array:
    connected = network.connections()
    for layer, below, above in zip(stack, network.layers, network.layers[1:], strict=False):
        if layer.connected is not None:
            connected[below, above], connected[above, below] = layer.connected, layer.connected.T
    return connected
