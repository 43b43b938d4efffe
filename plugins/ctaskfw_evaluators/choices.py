"""The measures by which the standard tasks of reward are known. Their tasks ask for them."""

from typing import TYPE_CHECKING, ClassVar

import attrs
import numpy as np

from ctaskfw import Record, Results, Skip

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@attrs.frozen
class ChooseAvoid:
    """In the test of `selection`: accuracy on A, and on B, against C to F."""

    proportions: ClassVar = "choose_a", "avoid_b"

    def evaluate(self, record: Record) -> dict[str, float]:
        if record.experiment.responses != tuple("ABCDEF") or not record.is_world:
            raise Skip("it is a measure of the task `selection`")
        if record.feedback != "none":
            return {}
        has_a, has_b = record.log.options[:, :2].T
        accuracy = 1 - record.log.expected_errors
        return {
            "choose_a": accuracy[has_a & ~has_b].mean(),
            "avoid_b": accuracy[has_b & ~has_a].mean(),
        }

    @staticmethod
    def plot(results: Results) -> "Figure | None":
        from ctaskfw_evaluators.signatures import bars

        return bars(results, {"choose A": "choose_a", "avoid B": "avoid_b"}, "accuracy in the test")


@attrs.frozen
class Decks:
    """In `iowa`: `share[DECK]`, and the share of C and D, `good_decks`, in all and by fifths."""

    proportions: ClassVar = "share", "good_decks"

    def evaluate(self, record: Record) -> dict[str, float]:
        if record.experiment.responses != tuple("ABCD") or not record.is_world:
            raise Skip("it is a measure of the task `iowa`")
        chosen = record.log.responses
        fifths = enumerate(np.array_split(chosen >= 2, 5), 1)
        return {
            "good_decks": (chosen >= 2).mean(),
            **{f"share[{deck}]": (chosen == k).mean() for k, deck in enumerate("ABCD")},
            **{f"good_decks[{n}]": fifth.mean() for n, fifth in fifths if len(fifth)},
        }

    @staticmethod
    def plot(results: Results) -> "Figure | None":
        from ctaskfw_evaluators.signatures import decks

        return decks(results)


@attrs.frozen
class Stay:
    """In `two-step`: the chance of repeating the first choice, by what followed it last time.

    Model-free learning shows as `reward_effect`: half the rewarded stays less the unrewarded.
    Planning shows as `interaction`: half those after a common reward or a rare loss, less the
    others.
    """

    proportions: ClassVar = ("stay",)

    def evaluate(self, record: Record) -> dict[str, float]:
        if not record.is_world or record.log.space.inputs.shape != (3, 3):
            raise Skip("it is a measure of the task `two-step`")
        log = record.log
        if log.options.shape[1] != 2 or (np.bincount(log.episodes) != 2).any():
            raise Skip("it needs episodes of two steps, with two responses")
        first, paid = log.responses[:-2:2], log.rewards[1:-2:2] > 0
        is_common = log.rows[1:-2:2] == first + 1
        stays = log.probabilities[2::2][np.arange(len(first)), first]
        means = {
            f"stay[{reward}:{transition}]": stays[cell].mean()
            for reward, won in (("rewarded", paid), ("unrewarded", ~paid))
            for transition, usual in (("common", is_common), ("rare", ~is_common))
            if (cell := won & usual).any()
        }
        if len(means) < 4:
            return means
        common, rare, lost_common, lost_rare = means.values()
        return {
            "reward_effect": (common + rare - lost_common - lost_rare) / 2,
            "interaction": (common - rare - lost_common + lost_rare) / 2,
            **means,
        }

    @staticmethod
    def plot(results: Results) -> "Figure | None":
        from ctaskfw_evaluators.signatures import bars

        cells = [(r, t) for r in ("rewarded", "unrewarded") for t in ("common", "rare")]
        metrics = {f"{reward}, {kind}": f"stay[{reward}:{kind}]" for reward, kind in cells}
        return bars(results, metrics, "chance of repeating the first choice")
