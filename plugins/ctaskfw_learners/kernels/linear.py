"""The perceptron's rule. Inputs are sparse: see `numerics.sparse`."""

from ctaskfw import Array
from ctaskfw_learners.kernels.jit import kernel


@kernel
def perceptron(
    weights: Array,
    thresholds: Array,
    seen: Array,
    columns: Array,
    values: Array,
    answers: Array,
    rate: float,
    sweeps: int,
    lagging: bool,
) -> int:
    """Raudies et al., Eqs. 25-26: one unit for two classes, and otherwise one for each class.

    Outputs use the weights in `seen`. That is `weights` itself unless `lagging`; then it is
    brought up to date only between sweeps. Returns the number of mistakes.
    """
    units, mistakes = len(thresholds), 0
    for _ in range(sweeps):
        before = mistakes
        for i in range(len(weights) if lagging else 0):
            for k in range(units):
                seen[i, k] = weights[i, k]
        for row in range(len(answers)):
            made, best = 0, 0.0
            for k in range(units):
                score = -thresholds[k]
                for i in range(columns.shape[1]):
                    score += values[row, i] * seen[columns[row, i], k]
                if k == 0 or score > best:
                    made, best = k, score
            if units == 1:
                made = int(best >= 0)
            if made == answers[row]:
                continue
            mistakes += 1
            for k in range(units):
                unit_for = 1 if units == 1 else k
                change = rate * (int(answers[row] == unit_for) - int(made == unit_for))
                thresholds[k] -= change
                for i in range(columns.shape[1]):
                    weights[columns[row, i], k] += change * values[row, i]
        if mistakes == before:
            break
    return mistakes
