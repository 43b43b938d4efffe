"""Uncertainty of responding."""

import attrs
import numpy as np

from ctaskfw import Skip


@attrs.frozen(kw_only=True)
class ChoiceEntropy:
    """The mean entropy of the responses to the items, in bits and as a share of the most possible."""

    proportions = ("relative_entropy",)

    def evaluate(self, record):
        p = record.probabilities
        if p.shape[1] < 2:
            raise Skip("needs at least two responses")
        logs = np.log2(np.where(p > 0, p, 1.0))
        bits = float(-(p * logs).sum(axis=1).mean())
        return {"entropy": bits, "relative_entropy": round(bits / float(np.log2(p.shape[1])), 10)}
