"""What a trial's feedback says about each response, for models with an output for each."""

import numpy as np

from ctaskfw import Array, Outcome, Skip, Space


def is_about(outcome: Outcome, response: int) -> bool:
    """Being told the answer says something of every response; a reward, only of the one made."""
    return outcome.answer >= 0 or response == outcome.response


def target(outcome: Outcome, response: int) -> float:
    """1 for the answer and 0 for the others, or else the reward."""
    if outcome.answer >= 0:
        return 1.0 if response == outcome.answer else 0.0
    return outcome.reward


def named(outcome: Outcome) -> int:
    """The answer if it was told, and otherwise the response that was made."""
    return outcome.answer if outcome.answer >= 0 else outcome.response


def errors_of(outcome: Outcome, outputs: Array) -> Array:
    """δ = t − o for each response that the feedback is about, and 0 for the others."""
    errors = np.zeros(len(outputs))
    for k in range(len(outputs)):
        if is_about(outcome, k):
            errors[k] = target(outcome, k) - outputs[k]
    return errors


def require_right_or_wrong(outcome: Outcome) -> None:
    if outcome.reward != 0 and outcome.reward != 1:
        raise Skip("the learner takes only right or wrong, and these rewards are graded")


def require_strengths(space: Space) -> None:
    """For a model whose cues are present or absent, or somewhere between."""
    space.require_inputs()
    if not 0 <= space.inputs.min() <= space.inputs.max() <= 1:
        raise Skip("its cues need strengths from 0 to 1")
