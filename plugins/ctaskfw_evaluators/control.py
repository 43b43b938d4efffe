"""The measures by which the standard tasks of rule and memory are known. Their tasks ask for
them."""

from typing import TYPE_CHECKING, Any, ClassVar

import attrs
import numpy as np

from ctaskfw import Array, Record, Results, Skip, param
from ctaskfw_evaluators.learning import by_block, end_of_streak

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TELLING_SHOWING = 3  # Where people's set sizes differ most.


@attrs.frozen
class BySetSize:
    """In `set-size`: `accuracy[SIZE:SHOWING]`, over all the blocks of each size.

    `set_size_effect` is that of the smallest set less that of the largest, on the third showing.
    """

    proportions: ClassVar = ("accuracy",)

    def evaluate(self, record: Record) -> dict[str, float]:
        phases = record.experiment.phases
        if not all(phase.reset for phase in phases) or record.experiment.worlds:
            raise Skip("it needs blocks of items in which learning starts afresh")
        if len(record.earlier) + 1 < len(phases):
            return {}
        cells: dict[tuple[int, int], list[float]] = {}
        for block in *record.earlier, record:
            size, showings = int(block.shown.sum()), dict[int, int]()
            for item, error in zip(block.items.tolist(), block.trial_errors.tolist(), strict=True):
                showings[item] = showings.get(item, 0) + 1
                cells.setdefault((size, showings[item]), []).append(1 - error)
        means = {cell: sum(cells[cell]) / len(cells[cell]) for cell in sorted(cells)}
        telling = [mean for (_, showing), mean in means.items() if showing == _TELLING_SHOWING]
        effect = {"set_size_effect": telling[0] - telling[-1]} if len(telling) > 1 else {}
        return effect | {f"accuracy[{size}:{n}]": mean for (size, n), mean in means.items()}

    @staticmethod
    def plot(results: Results) -> "Figure | None":
        from ctaskfw_evaluators.signatures import set_sizes

        return set_sizes(results)


@attrs.frozen
class Perseveration:
    """In `card-sorting`: the `rules_completed`, the `sorting_errors`, and among those the
    `perseverative_errors`, which follow the rule before."""

    def evaluate(self, record: Record) -> dict[str, float]:
        world: Any = record.experiment.phases[len(record.earlier)].world
        if not hasattr(world, "streak") or not hasattr(world, "rules"):
            raise Skip("it is a measure of the task `card-sorting`")
        log, factors = record.log, len(record.experiment.factors)
        cards = log.inputs.reshape(len(log), factors, -1).argmax(axis=2).tolist()
        rules = streak = perseverative = 0
        for card, pile, best in zip(cards, log.responses.tolist(), log.best.tolist(), strict=True):
            streak = streak + 1 if pile == best else 0
            perseverative += bool(rules) and best != pile == card[(rules - 1) % factors]
            if streak == world.streak:
                rules, streak = rules + 1, 0
        return {
            "rules_completed": rules,
            "sorting_errors": (log.responses != log.best).sum(),
            "perseverative_errors": perseverative,
        }

    @staticmethod
    def plot(results: Results) -> "Figure | None":
        from ctaskfw_evaluators.drawing import bars_by_learner

        return bars_by_learner(results, rules_completed="rules", perseverative_errors="errors")


@attrs.frozen
class Pairs:
    """In `ax-cpt`: `accuracy[PAIR]`, the probability of the right response to the probe, in the
    later half of the episodes."""

    proportions: ClassVar = ("accuracy",)

    def evaluate(self, record: Record) -> dict[str, float]:
        factors = record.experiment.factors
        if not record.is_world or len(factors) > 1 or (np.bincount(record.log.episodes) != 2).any():
            raise Skip("it needs one factor, and episodes of a cue and a probe")
        log, half, levels = record.log, len(record.log) // 4, factors[0].levels
        pairs, accuracy = log.rows.reshape(-1, 2)[half:], 1 - log.expected_errors[1::2][half:]
        scores = {}
        for cue, probe in np.unique(pairs[np.isfinite(accuracy)], axis=0):
            own = (pairs == (cue, probe)).all(axis=1)
            scores[f"accuracy[{levels[cue]}{levels[probe]}]"] = accuracy[own].mean()
        return scores

    @staticmethod
    def plot(results: Results) -> "Figure | None":
        from ctaskfw_evaluators.signatures import bars

        pairs = {pair: f"accuracy[{pair}]" for pair in ("AX", "AY", "BX", "BY")}
        return bars(results, pairs, "accuracy on the probe")


@attrs.frozen
class Episodes:
    """Whole episodes, in a world where most steps are easy.

    Over the last fifth, `episode_error` is the share in which the likeliest response was ever
    wrong, and `target_error` the error on the steps whose best response is not the commonest.
    `episodes_to_solve` counts up to the end of the first `streak` with no error.
    """

    proportions: ClassVar = "episode_error", "target_error", "block_episode_error", "solved"
    absent: ClassVar = {"episodes_to_solve": "not solved"}
    streak: int = param(100, 1, doc="right episodes in a row that count as solving the task")

    def evaluate(self, record: Record) -> dict[str, float]:
        if not record.is_world or (record.log.best < 0).any():
            raise Skip("it needs a world with a best response on every step")
        log = record.log
        starts = np.flatnonzero(np.diff(log.episodes, prepend=-1))
        wrong = 1 - np.multiply.reduceat(1 - log.errors, starts)
        late = len(wrong) - max(1, len(wrong) // 5)
        scores = {"episode_error": wrong[late:].mean()}
        targets = (log.best != np.bincount(log.best).argmax()) & (log.episodes >= late)
        if targets.any():
            scores["target_error"] = log.errors[targets].mean()
        return (
            scores | self._solving(wrong) | by_block("episode_error", record.blocks[starts], wrong)
        )

    def _solving(self, wrong: Array) -> dict[str, float]:
        if (end := end_of_streak(wrong == 0, self.streak)) is None:
            return {"solved": 0.0}
        return {"solved": 1.0, "episodes_to_solve": end + 1.0}

    @staticmethod
    def plot(results: Results) -> "Figure | None":
        from ctaskfw_evaluators.signatures import episode_curves

        return episode_curves(results)
