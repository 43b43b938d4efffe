"""Sequential effects of reward."""

import attrs

from ctaskfw import Skip


@attrs.frozen(kw_only=True)
class OutcomeSwitching:
    """How often a response is repeated after a gain, and changed after no gain."""

    proportions = ("win_stay", "lose_shift")
    absent = {"win_stay": "no wins", "lose_shift": "no losses"}

    def evaluate(self, record):
        log = record.log
        if len(log.responses) == 0:
            raise Skip("needs responses")
        stayed = log.responses[1:] == log.responses[:-1]
        rewards = log.rewards[:-1]
        won, lost = rewards > 0, rewards <= 0  # Without feedback, neither.
        scores = {}
        if won.any():
            scores["win_stay"] = float((stayed & won).sum() / won.sum())
        if lost.any():
            scores["lose_shift"] = float((~stayed & lost).sum() / lost.sum())
        return scores
