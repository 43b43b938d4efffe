"""What the members of the family have in common."""

from typing import ClassVar

import attrs
import numpy as np

from ctaskfw import Array, Skip, Trials, param
from ctaskfw_learners import sizes

# For a stack, whose check of quantities has only two.
UNLABELLED_BELOW = {
    "learns-quantities": "its lower layers learn without labels, and keep little of two quantities"
}


@attrs.frozen(kw_only=True)
class Settings:
    feedback: ClassVar[tuple[str, ...]] = "label", "none"
    stepwise: ClassVar = False
    invariants: ClassVar = ("rate-0",)
    hidden: int = param(40, 1, 10_000, doc="units in each hidden layer")
    epochs: int = param(50, 1, sizes.PASSES, doc="passes through each phase's trials")
    batch: int = param(100, 1, sizes.BATCH, doc="the most trials in one update")
    momentum: float = param(
        0.5, 0, 0.999, fit=False, doc="the share of the last change that is kept"
    )
    decay: float = param(0.0002, 0, doc="weight decay; biases have none")
    init_sd: float = param(0.01, 0, doc="spread of the first weights")
    steps: int = param(1, 1, sizes.STEPS, doc="Gibbs steps in the negative phase")

    def __attrs_post_init__(self) -> None:
        sizes.require(self.epochs * self.steps, sizes.TOTAL_STEPS, "Gibbs steps (epochs × steps)")


@attrs.frozen(kw_only=True)
class LayerSettings(Settings):
    rate: float | None = param(
        None, 0, doc="learning rate; none means 0.2, less for long inputs, and falling with pcd"
    )
    average: int = param(
        5, 0, sizes.PASSES, doc="keep the mean parameters of this many last epochs"
    )
    visible_bias: float | None = param(
        None,
        -100,
        100,
        fit=False,
        doc="the first visible biases; none means -1.0986, or log odds for many active units",
    )
    hidden_bias: float = param(0.0, -100, 100, fit=False, doc="the first hidden biases")
    sampler: str = param(
        "cd", choices=("cd", "pcd"), doc="chains restart from the data, or persist"
    )
    sparsity: float | None = param(None, 0, 1, fit=False, doc="a target for mean hidden activity")
    sparsity_cost: float = param(1.0, 0, doc="how hard the hidden biases are pulled towards it")

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        sizes.require(self.inner_weights, sizes.WEIGHTS, "weights ((layers − 1) × hidden²)")

    @property
    def depth(self) -> int:
        return 1

    @property
    def inner_weights(self) -> int:
        """Those between hidden layers."""
        return (self.depth - 1) * self.hidden**2


@attrs.frozen(eq=False)
class Data:
    """Distinct trials as rows of inputs and of one-hot labels, with the share that each is."""

    inputs: Array
    labels: Array
    shares: Array

    @classmethod
    def of(cls, trials: Trials) -> "Data":
        kinds, numbers = trials.distinct()
        return cls(kinds.inputs, kinds.targets, np.bincount(numbers) / len(numbers))


def in_range(inputs: Array) -> Array:
    if inputs.size and not 0 <= inputs.min() <= inputs.max() <= 1:
        raise Skip(
            f"a Boltzmann machine needs inputs from 0 to 1, but these run from {inputs.min():g} "
            f"to {inputs.max():g}; rescale them"
        )
    return np.asarray(inputs, float)
