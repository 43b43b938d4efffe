"""The study's own evaluators."""

from itertools import islice
from typing import Any, ClassVar

import attrs
import numpy as np

from ctaskfw import Array, Record
from ctaskfw_learners.boltzmann.homeostasis import Perceiver, decode, quality
from ctaskfw_learners.boltzmann.likelihood import all_states

ADAPTATION = 0.2
SAMPLING_STEPS = 2000

TRIALS, STEPS, CHAINS = 160, 20, 24
HOMEOSTASIS = 0.3
RECOGNISABLE = 0.85  # The quality from which a picture counts as a shape.
ONSET = 0.25  # The share of chains with a shape at which the latent period ends.
PICTURED_TRIALS = 1, 10, 20, 30, 40, 50, 60, 80, 100, 120, 140, 160
# Each condition's rate of homeostasis, and its balance of bottom-up and top-down input.
CONDITIONS = {
    "homeostasis": (HOMEOSTASIS, 0.5),
    "homeostasis, top-down favoured": (HOMEOSTASIS, 0.4),
    "no homeostasis": (0.0, 0.5),
}


@attrs.frozen
class Support:
    """The exact probability of every picture, and the total for those that are not in the data."""

    proportions: ClassVar = ("unsupported",)

    def evaluate(self, record: Record) -> dict[str, float | Array]:
        learner: Any = record.learner
        data = record.experiment.inputs
        everything = all_states(data.shape[1]).astype(float)
        chances = np.exp(learner.log_likelihood(record.state, everything, record.rng())[0])
        in_data = (everything[:, None] == data).all(axis=2).any(axis=1)
        return {
            "unsupported": chances[~in_data].sum(),
            "in the data": np.sort(chances[in_data])[::-1],
            "not in the data": np.sort(chances[~in_data])[::-1],
        }


@attrs.frozen
class ModeVisits:
    """How many training pictures a chain has shown by each step, with and without adaptation."""

    def evaluate(self, record: Record) -> dict[str, float | Array]:
        learner: Any = record.learner
        data, found = record.experiment.inputs, dict[str, float | Array]()
        for name, rate in ("plain", 0.0), ("adapting", ADAPTATION):
            free = np.full((4, data.shape[1]), np.nan)
            pictures = learner.sample(record.state, free, record.rng(), SAMPLING_STEPS, rate)
            matches = (pictures[:, :, None] == data).all(axis=3)
            visited = np.logical_or.accumulate(matches).sum(axis=2).mean(axis=1)
            found |= {
                f"visits {name}": visited,
                f"modes[{name}]": visited.mean(),
                f"on_modes[{name}]": matches.any(axis=2).mean(),
            }
        return found


@attrs.frozen
class Hallucination:
    """Takes a trained DBM's input away, and decodes its top layer trial after trial."""

    proportions: ClassVar = "shapes", "perceived"

    def evaluate(self, record: Record) -> dict[str, float | Array]:
        network, data, rng = record.state.network, record.experiment.inputs, record.rng()
        shown = rng.choice(data, 200)
        normal, states = Perceiver(network, len(shown), rng).look(shown, STEPS)
        percepts = decode(network, states)
        found: dict[str, float | Array] = {
            "perceived": (quality(percepts, data) >= RECOGNISABLE).mean()
        }
        pictures = {"inputs": shown[:6], "percepts": percepts[:6]}
        for name, (rate, balance) in CONDITIONS.items():
            trials = Perceiver(network, CHAINS, rng, balance).adapt(
                np.zeros((CHAINS, data.shape[1])), normal, rate, STEPS
            )
            decoded = np.array([decode(network, states) for states in islice(trials, TRIALS)])
            # A faint trace can correlate with a shape too, so a shape must also be visible.
            is_like = np.array([quality(each, data) >= RECOGNISABLE for each in decoded])
            shapes = (is_like & (decoded.max(axis=2) > 0.5)).mean(axis=1)
            found[f"course {name}"] = shapes
            found[f"shapes[{name}]"] = shapes[-TRIALS // 4 :].mean()
            found[f"shapes[{name}, at first]"] = shapes[:5].mean()
            found[f"latency[{name}]"] = float(np.r_[shapes >= ONSET, True].argmax())
            pictures[name] = decoded[np.array(PICTURED_TRIALS) - 1, :6].swapaxes(0, 1)
        if record.run == 0:
            found |= {
                f"pictures {name}": each.reshape(-1, *(record.experiment.image or ()))
                for name, each in pictures.items()
            }
        return found
