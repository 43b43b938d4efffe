"""The restricted Boltzmann machine and the deep belief network."""

from itertools import accumulate
from typing import ClassVar

import attrs
import numpy as np

from ctaskfw import Array, Rng, Skip, Space, Trials, param
from ctaskfw_learners.boltzmann import likelihood
from ctaskfw_learners.boltzmann.chains import Chains, imagine, independent_states, moments
from ctaskfw_learners.boltzmann.restricted import Layer, random_stack, train_stack
from ctaskfw_learners.boltzmann.settings import UNLABELLED_BELOW, Data, LayerSettings, in_range
from ctaskfw_learners.numerics import log_sum_exp, logistic, softmax, softplus
from ctaskfw_papers import RAUDIES

_ENUMERATED_UNITS = 10
_IMPORTANCE_SAMPLES = 200


@attrs.frozen(eq=False)
class Stack:
    """`data` are the last trials, which sampling with adaptation compares itself with."""

    layers: tuple[Layer, ...]
    data: Data | None = None

    def upward(self, inputs: Array) -> list[Array]:
        """The inputs, and each layer's hidden probabilities with the labels off."""
        return list(
            accumulate(self.layers, lambda below, layer: layer.up(below), initial=in_range(inputs))
        )

    def top_inputs(self, inputs: Array) -> Array:
        return Stack(self.layers[:-1]).upward(inputs)[-1]


@attrs.frozen(kw_only=True)
class Rbm(LayerSettings):
    """A restricted Boltzmann machine, with visible label units (Raudies et al. 2014).

    Contrastive divergence (Eqs. 11-13) gives the gradient; velocity ← momentum · velocity +
    rate · (gradient − decay · θ), and θ ← θ + velocity. The prediction is the softmax of each
    label's negative free energy. Inputs must lie in 0 to 1.
    """

    cite: ClassVar[str] = RAUDIES

    def init(self, space: Space, rng: Rng) -> Stack:
        return Stack(random_stack(self, space, rng))

    def learn(self, state: Stack, trials: Trials, rng: Rng) -> Stack:
        return Stack(train_stack(self, state.layers, trials, rng), Data.of(trials))

    def predict(self, state: Stack, inputs: Array) -> Array:
        return softmax(state.layers[-1].scores(state.top_inputs(inputs)))

    def activity(self, state: Stack, inputs: Array) -> list[Array]:
        return state.upward(inputs)[1:]

    def receptive_fields(self, state: Stack) -> Array:
        return state.layers[0].parts[0][: state.layers[0].inputs].T

    def reconstruct(self, state: Stack, inputs: Array) -> Array:
        activity = state.upward(inputs)[-1]
        for layer in reversed(state.layers):
            activity = logistic(layer.visible_fields(activity))
        return activity

    def sample(
        self, state: Stack, known: Array, rng: Rng, steps: int, adaptation: float = 0.0
    ) -> Array:
        """The top layer runs as a Gibbs chain, and each of its states is sampled downwards."""
        *lower, top = state.layers
        network, habits = top.network(), None
        if adaptation and state.data:
            means = network.mean_field(
                network.clamped(state.top_inputs(state.data.inputs), state.data.labels)
            )
            habits = moments(means, state.data.shares)
        if not lower:
            return imagine(network, known, rng, steps, adaptation, habits)
        if not np.isnan(known).all():
            if adaptation:
                raise Skip("a belief network cannot complete an input with adaptation")
            return _complete(state, known, rng, steps)
        dreams = imagine(
            network, np.full((len(known), top.inputs), np.nan), rng, steps, adaptation, habits
        )
        return np.array([_downward(lower, step, rng) for step in dreams])

    def log_likelihood(self, state: Stack, inputs: Array, rng: Rng) -> tuple[Array, bool]:
        *lower, top = state.layers
        if not lower:
            return likelihood.log_likelihood(top.network(), in_range(inputs), rng)
        if top.inputs <= _ENUMERATED_UNITS:
            return _enumerated_likelihood(state, in_range(inputs), rng)
        return _sampled_likelihood(state, in_range(inputs), rng), False


@attrs.frozen(kw_only=True)
class Dbn(Rbm):
    """A deep belief network: a stack of `rbm`s (Raudies et al. 2014).

    The layers train in turn, each on the hidden probabilities of the one below. Only the top one
    sees the labels.
    """

    inapplicable: ClassVar = UNLABELLED_BELOW
    layers: int = param(3, 1, 100, doc="hidden layers")

    @property
    def depth(self) -> int:
        return self.layers


def _draw(fields: Array, rng: Rng) -> Array:
    return np.asarray(rng.random(fields.shape) < logistic(fields), np.uint8)


def _downward(lower: list[Layer], states: Array, rng: Rng) -> Array:
    for layer in reversed(lower):
        states = _draw(layer.visible_fields(states), rng)
    return states


def _complete(state: Stack, known: Array, rng: Rng, steps: int) -> Array:
    """A belief network has no exact way to clamp its inputs. Each step goes up from the present
    guess, takes one Gibbs step at the top, comes down, and puts the known inputs back."""
    *lower, top = state.layers
    network, unknown = top.network(), np.isnan(known)
    states = independent_states(network, len(known), rng)
    guess = np.where(unknown, 0, known)
    imagined = []
    chains = Chains(network, states, rng)
    for _ in range(steps):
        below = state.top_inputs(guess)
        states[:, : top.inputs] = rng.random(below.shape) < below
        states[:, network.hidden] = _draw(
            (states @ network.weights + network.bias)[:, network.hidden], rng
        )
        chains.restart(states)
        states = chains.step()
        guess = np.where(
            unknown, _downward(lower, states[:, : top.inputs], rng), rng.random(known.shape) < known
        )
        imagined.append(guess)
    return np.array(imagined, np.uint8)


def _log_chance(states: Array, fields: Array) -> Array:
    return np.asarray((states * fields - softplus(fields)).sum(axis=-1))


def _enumerated_likelihood(state: Stack, inputs: Array, rng: Rng) -> tuple[Array, bool]:
    """Carry the top layer's distribution down, through every state of each layer."""
    *lower, top = state.layers
    states = likelihood.all_states(top.inputs).astype(float)
    log_p, exact = likelihood.log_likelihood(top.network(), states, rng)
    for layer in reversed(lower):
        fields = layer.visible_fields(states)
        below = inputs if layer is lower[0] else states
        log_p = log_sum_exp(below @ fields.T - softplus(fields).sum(axis=1) + log_p)
    return log_p, exact


def _sampled_likelihood(state: Stack, inputs: Array, rng: Rng) -> Array:
    """Importance sampling from the upward pass. It is noisy, and on average errs low."""
    *lower, top = state.layers
    network, ratios = top.network(), []
    for _ in range(_IMPORTANCE_SAMPLES):
        below, ratio = inputs, np.zeros(len(inputs))
        for layer in lower:
            fields = layer.hidden_fields(below)
            above = _draw(fields, rng)
            ratio += _log_chance(below, layer.visible_fields(above)) - _log_chance(above, fields)
            below = above
        ratios.append(ratio + log_sum_exp(likelihood.log_weights(network, below)[0]))
    log_z, _ = likelihood.log_partition(network, state.top_inputs(inputs), rng)
    return np.asarray(log_sum_exp(np.array(ratios), 0) - np.log(_IMPORTANCE_SAMPLES) - log_z)
