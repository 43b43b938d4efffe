"""A deep belief network with a perceptron to read it out."""

from typing import ClassVar

import attrs

from ctaskfw import Array, Rng, Space, Trials, param
from ctaskfw_learners import sizes
from ctaskfw_learners.boltzmann.dbn import Dbn, Stack
from ctaskfw_learners.boltzmann.settings import UNLABELLED_BELOW, LayerSettings
from ctaskfw_learners.perceptron import Perceptron
from ctaskfw_papers import RAUDIES


@attrs.frozen(eq=False)
class ReadOut:
    stack: Stack
    perceptron: Perceptron


@attrs.frozen(kw_only=True)
class DbnLp(LayerSettings):
    """A `dbn`, read out by a perceptron (Raudies et al. 2014).

    The perceptron gets one number for each item, s = Σ_j U[X, j] · σ(xW + c)_j, from the top layer
    with the label units off. With more than two responses it gets one such sum for each. The
    defaults follow the authors' program; their paper prints readout_rate=0.01 and fires_for=first.
    """

    inapplicable: ClassVar = UNLABELLED_BELOW | dict.fromkeys(
        ("learns-from-every-input", "learns-again"), UNLABELLED_BELOW["learns-quantities"]
    )
    cite: ClassVar[str] = RAUDIES
    feedback: ClassVar = ("label",)
    layers: int = param(3, 1, 100, doc="hidden layers")
    readout_rate: float = param(0.001, 0, doc="the perceptron's learning rate")
    sweeps: int = param(1000, 1, sizes.PASSES, doc="its most passes through the distinct items")
    fires_for: str = param(
        "second", choices=("first", "second"), doc="the response that its output 1 means"
    )

    @property
    def depth(self) -> int:
        return self.layers

    @property
    def base(self) -> Dbn:
        return Dbn(**{field.name: getattr(self, field.name) for field in attrs.fields(Dbn)})

    def init(self, space: Space, rng: Rng) -> ReadOut:
        stack, k = self.base.init(space, rng), space.n_responses
        return ReadOut(stack, Perceptron.random(1 if k == 2 else k, k, rng))

    def learn(self, state: ReadOut, trials: Trials, rng: Rng) -> ReadOut:
        return self.learn_on(state, self.base.learn(state.stack, trials, rng), trials)

    def learn_on(self, state: ReadOut, learned: Stack, trials: Trials) -> ReadOut:
        sums, counts = self.sums(learned, trials.space.inputs), self._coded(trials.counts())
        # In the authors' program a sweep's outputs all use the weight from its start.
        return ReadOut(
            learned,
            state.perceptron.trained(sums, counts, self.readout_rate, self.sweeps, lagging=True),
        )

    def predict(self, state: ReadOut, inputs: Array) -> Array:
        return self._coded(state.perceptron.classify(self.sums(state.stack, inputs)))

    def activity(self, state: ReadOut, inputs: Array) -> list[Array]:
        return state.stack.upward(inputs)[1:]

    def sums(self, stack: Stack, inputs: Array) -> Array:
        top = stack.layers[-1]
        label_weights = top.parts[0][top.inputs :][: 1 if top.labels == 2 else None]
        return stack.upward(inputs)[-1] @ label_weights.T

    def _coded(self, by_response: Array) -> Array:
        return by_response[:, ::-1] if self.fires_for == "first" else by_response
