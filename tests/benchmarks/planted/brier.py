"""A proper score for probabilities."""

import attrs
import numpy as np

from ctaskfw import Skip


@attrs.frozen(kw_only=True)
class Brier:
    """Half the squared distance from the right answer, over the scored items: 0 is perfect, 1 worst."""

    proportions = ("brier",)

    def evaluate(self, record):
        p = record.probabilities
        if p.shape[1] < 2:
            raise Skip("needs at least two responses")
        keep = record.scored
        if not keep.any():
            return {}
        truth = np.eye(p.shape[1])[np.asarray(record.experiment.answers)[keep]]
        return {"brier": float(((p[keep] - truth) ** 2).sum(axis=1).mean() / 2)}
