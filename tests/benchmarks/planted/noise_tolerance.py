"""Perception of degraded stimuli."""

import attrs
import numpy as np

from ctaskfw import param


@attrs.frozen(kw_only=True)
class NoiseTolerance:
    """Accuracy on the scored items when each input is attenuated at random, and its drop from clean."""

    proportions = ("degraded_accuracy",)
    fade: float = param(0.5, 0, 1, doc="The largest share of an input that is lost")
    samples: int = param(5, 1, 50)

    def evaluate(self, record):
        keep = record.scored
        if not keep.any():
            return {}
        rng = record.rng()
        inputs = np.asarray(record.experiment.inputs, float)[keep]
        answers = np.asarray(record.experiment.answers)[keep]
        rows = np.arange(len(answers))
        clean = record.predict(inputs)[rows, answers].mean()
        accuracies = []
        for _ in range(self.samples):
            faded = inputs * (1 - self.fade * rng.random(inputs.shape))
            accuracies.append(record.predict(faded)[rows, answers].mean())
        degraded = float(np.mean(accuracies))
        return {"degraded_accuracy": degraded, "accuracy_drop": float(clean - degraded)}
