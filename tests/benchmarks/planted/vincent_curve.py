"""Learning curves of a common length."""

import attrs
import numpy as np

from ctaskfw import param


@attrs.frozen(kw_only=True)
class VincentCurve:
    """Accuracy in equal fractions of the trials that have a best response, and the overall gain."""

    proportions = ("vincent_accuracy",)
    bins: int = param(4, 2, 20)

    def evaluate(self, record):
        errors = record.log.expected_errors
        accuracy = 1 - errors[~np.isnan(errors)]
        if len(accuracy) < self.bins:
            return {}
        means = [float(part.mean()) for part in np.array_split(accuracy, self.bins)]
        scores = {f"vincent_accuracy[{i + 1}]": mean for i, mean in enumerate(means)}
        scores["vincent_gain"] = means[-1] - means[0]
        return scores
