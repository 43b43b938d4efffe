"""The figures by which the standard tasks are known. Importing this loads matplotlib."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ctaskfw import Label, Results, plots

_MOST_TASKS = 4


def bars(results: Results, metrics: Mapping[str, str], meaning: str) -> Figure | None:
    """A panel for each task, and a group of bars for each metric, under its name."""
    if not (cells := plots.cells_with(results, next(iter(metrics.values())))):
        return None
    whole, panels = plots.panels(list(cells), 2, (5, 3.2), sharey=True)
    for axes, (task, learners) in zip(panels, cells.items(), strict=True):
        _bars(axes, results, task, learners, metrics)
        axes.set(ylabel=meaning, ylim=(0, 1.03))
    plots.legend(whole)
    return whole


def decks(results: Results) -> Figure | None:
    if not (cells := dict(list(plots.cells_with(results, "share").items())[:_MOST_TASKS])):
        return None
    whole, panels = plots.panels([task for task in cells for _ in range(2)], 2, (4, 3))
    for n, (task, learners) in enumerate(cells.items()):
        shares, course = panels[2 * n : 2 * n + 2]
        _bars(shares, results, task, learners, {deck: f"share[{deck}]" for deck in "ABCD"})
        shares.set(xlabel="deck", ylabel="share of choices")
        for learner, colour in learners.items():
            fifths = list(results.family("good_decks", learner, task).values())
            plots.line(course, range(1, len(fifths) + 1), fifths, learner, colour)
        _people(course, results, task, range(1, 6), [f"good_decks[{n}]" for n in range(1, 6)])
        plots.chance(course, 0.5)
        course.set(xlabel="fifth of the trials", ylabel="share of C and D", xticks=range(1, 6))
    plots.legend(whole)
    return whole


def set_sizes(results: Results) -> Figure | None:
    cells = plots.cells_with(results, "set_size_effect")
    pairs = [(task, learner) for task in cells for learner in cells[task]][: plots.MOST_PANELS]
    if not pairs:
        return None
    titles = [f"{learner} on {task}" if len(cells) > 1 else learner for task, learner in pairs]
    whole, panels = plots.panels(titles, sharey=True)
    for axes, (task, learner) in zip(panels, pairs, strict=True):
        family = results.family("accuracy", learner, task)
        points = {tuple(map(int, index.split(":"))): each for (_, index), each in family.items()}
        for colour, size in enumerate(list(dict.fromkeys(size for size, _ in points))[:8]):
            own = {n: each for (other, n), each in points.items() if other == size}
            plots.line(axes, list(own), list(own.values()), f"{size} stimuli", colour)
            people = [results.facts[task].human.get(f"accuracy[{size}:{n}]", np.nan) for n in own]
            axes.plot(
                list(own),
                people,
                "*",
                color=plots.COLOURS[colour],
                markersize=9,
                markeredgecolor="k",
                markeredgewidth=0.5,
            )
        axes.plot([], [], "*", color="white", markersize=9, markeredgecolor="k", label="people")
        axes.set(xlabel="showing", ylabel="accuracy")
        axes.locator_params("x", integer=True)
    plots.legend(whole)
    return whole


def episode_curves(results: Results) -> Figure | None:
    if not (cells := plots.cells_with(results, "block_episode_error")):
        return None
    whole, panels = plots.panels(list(cells), size=(4, 3), sharey=True)
    for axes, (task, learners) in zip(panels, cells.items(), strict=True):
        for learner, colour in learners.items():
            points = list(results.family("block_episode_error", learner, task).values())
            ends = np.arange(1, len(points) + 1) * results.facts[task].trials / len(points)
            plots.line(axes, ends.tolist(), points, learner, colour)
        axes.set(xlabel="episodes", ylabel="share with a wrong response")
    plots.legend(whole)
    return whole


def _bars(
    axes: Axes,
    results: Results,
    task: Label,
    learners: dict[Label, int],
    metrics: Mapping[str, str],
) -> None:
    series = {
        learner: [
            results.mean(metric, learner, task) if results.has(metric, learner, task) else None
            for metric in metrics.values()
        ]
        for learner in learners
    }
    plots.bars(axes, list(metrics), series, learners)
    _people(axes, results, task, range(len(metrics)), list(metrics.values()))


def _people(axes: Axes, results: Results, task: Label, x: range, metrics: Sequence[str]) -> None:
    human = results.facts[task].human
    if human.keys() & set(metrics):
        known = [human.get(metric, np.nan) for metric in metrics]
        axes.plot(
            x,
            known,
            "k*",
            markersize=9,
            markeredgecolor="white",
            markeredgewidth=0.5,
            label="people",
            zorder=4,
        )
