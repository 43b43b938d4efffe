"""How well a generative learner models its inputs, and what it imagines."""

from typing import TYPE_CHECKING, Any, ClassVar

import attrs
import numpy as np

from ctaskfw import Array, Record, Results, Skip, UsageError, offers, param

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_STEPS = 100_000_000  # Over all the chains.
_MOST_SAMPLED = 1_000_000_000  # A learner returns every input's state after every step.


def _generative(record: Record, method: str) -> Any:
    if not offers(record.learner, method):
        raise Skip("the learner is not generative")
    return record.learner


def _as_pictures(record: Record, rows: Array) -> Array:
    return rows.reshape(len(rows), *(record.experiment.image or (1, -1)))


@attrs.frozen
class LogLikelihood:
    """The log probability of the inputs, in nats, summed over the rows of one pass.

    `log_likelihood` is exact, which needs one side of the network to have at most 20 units. Beyond
    that it is named `log_likelihood_estimate`, and comes from annealed importance sampling. Items
    that are never trained get `probe_log_likelihood`. Any labels are summed out.
    """

    def evaluate(self, record: Record) -> dict[str, float]:
        learner, experiment = _generative(record, "log_likelihood"), record.experiment
        binary = np.asarray(np.isin(experiment.inputs, (0, 1)).all(axis=1))
        if not binary[record.trained].all():
            raise Skip("a likelihood needs inputs that are 0 or 1")
        each, exact = learner.log_likelihood(record.state, experiment.inputs[binary], record.rng())
        rows = np.array([max(1, item.count) for item in experiment.items])[binary] * each
        parts = {
            "log_likelihood": record.trained[binary],
            "probe_log_likelihood": record.probes[binary],
        }
        return {
            name + ("" if exact else "_estimate"): rows[items].sum()
            for name, items in parts.items()
            if items.any()
        }

    @staticmethod
    def plot(results: Results) -> "Figure | None":
        from ctaskfw_evaluators.drawing import bars_by_learner

        return bars_by_learner(results, log_likelihood="nats; estimates are in scores.csv")


@attrs.frozen
class Reconstruction:
    """The mean squared difference between inputs and their reconstruction from the hidden units.

    `reconstruction_error` is for trained items, and `probe_reconstruction_error` for the others.
    """

    def evaluate(self, record: Record) -> dict[str, float]:
        inputs = record.experiment.inputs
        rebuilt = _generative(record, "reconstruct").reconstruct(record.state, inputs)
        errors = (rebuilt - inputs) ** 2
        parts = {
            "reconstruction_error": record.trained,
            "probe_reconstruction_error": record.probes,
        }
        return {name: errors[items].mean() for name, items in parts.items() if items.any()}

    @staticmethod
    def plot(results: Results) -> "Figure | None":
        from ctaskfw_evaluators.drawing import bars_by_learner

        return bars_by_learner(results, reconstruction_error="mean squared difference")


@attrs.frozen
class Fantasies:
    """Samples from the trained model, pictured for the first run.

    `fantasies_in_data` is the share of the chains that end on a trained input. With `known`, that
    share of each input, from its start, is clamped to a trained one and the rest is completed.
    """

    proportions: ClassVar = ("fantasies_in_data",)
    chains: int = param(24, 1, 10_000, doc="independent samples")
    steps: int = param(500, 1, 100_000, doc="Gibbs steps before each")
    adaptation: float = param(0.0, 0, doc="the rate of neuronal adaptation")
    known: float = param(0.0, 0, 1, doc="the share of the input that is clamped")

    def __attrs_post_init__(self) -> None:
        if self.chains * self.steps > _MOST_STEPS:
            raise UsageError(
                f"Too many Gibbs steps (chains × steps): {self.chains * self.steps:,}. "
                f"The limit is {_MOST_STEPS:,}."
            )

    def evaluate(self, record: Record) -> dict[str, float | Array]:
        learner = _generative(record, "sample")
        rng = record.rng()
        data = record.experiment.inputs[record.trained]
        if (sampled := self.chains * self.steps * data.shape[1]) > _MOST_SAMPLED:
            raise Skip(
                f"too many samples (chains × steps × inputs) on this task: {sampled:,}; "
                f"the limit is {_MOST_SAMPLED:,}"
            )
        known = rng.choice(data, self.chains)
        known[:, round(self.known * data.shape[1]) :] = np.nan
        samples = learner.sample(record.state, known, rng, self.steps, self.adaptation)
        last = samples[-1].astype(float)
        trained = {row.tobytes() for row in data}
        found: dict[str, float | Array] = {
            "fantasies_in_data": float(np.mean([row.tobytes() in trained for row in last]))
        }
        return found | ({"fantasies": _as_pictures(record, last[:48])} if record.run == 0 else {})

    @staticmethod
    def plot(results: Results) -> "Figure | None":
        from ctaskfw_evaluators.drawing import pictures

        return pictures(results, "fantasies", signed=False)


@attrs.frozen
class ReceptiveFields:
    """The weights of the first hidden layer, pictured for the first run.

    `field_radius` is how far, in pixels, a unit's squared weights lie from their centre (root mean
    square). It is the mean over units, each counting by its total squared weight.
    """

    def evaluate(self, record: Record) -> dict[str, float | Array]:
        fields = _as_pictures(
            record, _generative(record, "receptive_fields").receptive_fields(record.state)
        )
        energy = (fields**2).reshape(len(fields), -1) + 1e-30
        places, totals = np.indices(fields.shape[1:]).reshape(2, -1).T, energy.sum(axis=1)
        centres = energy @ places / totals[:, None]
        radii = np.sqrt(
            (energy @ (places**2).sum(axis=1) / totals - (centres**2).sum(axis=1)).clip(0)
        )
        found: dict[str, float | Array] = {"field_radius": float(np.average(radii, weights=totals))}
        return found | (
            {"receptive fields": fields[np.argsort(-totals)[:48]]} if record.run == 0 else {}
        )

    @staticmethod
    def plot(results: Results) -> "Figure | None":
        from ctaskfw_evaluators.drawing import pictures

        return pictures(results, "receptive fields", signed=True)
