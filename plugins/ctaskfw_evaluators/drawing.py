"""The evaluators' figures. Importing this loads matplotlib."""

from itertools import count, takewhile

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ctaskfw import Label, Results, plots

_MOST_ITEMS = 48
_MOST_ROWS = 6


def bars_by_learner(results: Results, **meanings: str) -> Figure | None:
    """A panel for each metric, with its meaning."""
    cells = plots.cells_with(results, next(iter(meanings)))
    if not cells:
        return None
    colours = {
        learner: colour for learners in cells.values() for learner, colour in learners.items()
    }
    names = 0.045 * min(60, max(len(str(task)) for task in cells)) if len(cells) > 1 else 0
    size = 1.5 + len(cells) * (0.3 + 0.16 * len(colours)), 3.3 + names
    whole, panels = plots.panels(list(meanings), size=size)
    for axes, (metric, meaning) in zip(panels, meanings.items(), strict=True):
        series = {
            learner: [
                results.mean(metric, learner, task) if results.has(metric, learner, task) else None
                for task in cells
            ]
            for learner in colours
        }
        plots.bars(axes, list(cells), series, colours)
        axes.set_ylabel(meaning)
    plots.legend(whole)
    return whole


def curves(results: Results) -> Figure | None:
    """Error by block or, on a task with no best response, reward."""
    errors = plots.cells_with(results, "block_error")
    if not (cells := plots.cells_with(results, "block_reward") | errors):
        return None
    cells = {task: cells[task] for task in results.tasks if task in cells}
    whole, panels = plots.panels(list(cells), sharey=cells.keys() == errors.keys())
    for axes, (task, learners) in zip(panels, cells.items(), strict=True):
        metric = "block_error" if task in errors else "block_reward"
        for learner, colour in learners.items():
            points = results.family(metric, learner, task)
            phases = [phase for phase, _ in points]
            blocks = (
                np.arange(1, len(points) + 1)
                if len(set(phases)) > 1
                else [int(n) for _, n in points]
            )
            plots.line(axes, list(blocks), list(points.values()), learner, colour)
        for block in np.flatnonzero(np.array(phases[1:]) != np.array(phases[:-1])):
            axes.axvline(block + 1.5, color="grey", linewidth=0.7)
        _people(axes, results, task, len(phases))
        plots.chance(axes, results.facts[task].chance)
        axes.set(xlabel="block")
        axes.locator_params("x", integer=True)
        axes.set_ylabel("expected error" if task in errors else "reward")
    for axes, task in zip(panels, cells, strict=True):
        axes.set_ylim(bottom=-0.02 if task in errors else None)
    plots.legend(whole)
    return whole


def _people(axes: Axes, results: Results, task: Label, blocks: int) -> None:
    human = results.facts[task].human
    known = {n: human[name] for n in range(1, blocks + 1) if (name := f"block_error[{n}]") in human}
    if "expected_error" in human:
        known[blocks] = human["expected_error"]
    if known:
        axes.plot(list(known), list(known.values()), "k*", markersize=8, label="people")
    if "mean_error" in human:
        plots.mark(axes, human["mean_error"], "people, mean over all blocks")


def item_profiles(results: Results) -> Figure | None:
    if not (cells := plots.cells_with(results, "p")):
        return None
    whole, panels = plots.panels(list(cells), 2, (5.5, 2.9), sharey=True)
    for axes, (task, learners) in zip(panels, cells.items(), strict=True):
        for learner, colour in learners.items():
            last = {
                index: estimate
                for (_, index), estimate in results.family("p", learner, task).items()
            }
            response = next(iter(last)).rpartition(":")[2]
            shown = [index for index in last if index.endswith(f":{response}")][:_MOST_ITEMS]
            plots.line(axes, range(len(shown)), [last[index] for index in shown], learner, colour)
        if results.facts[task].human.keys() & {f"p[{index}]" for index in shown}:
            people = [results.facts[task].human.get(f"p[{index}]", np.nan) for index in shown]
            axes.plot(people, "k*", markersize=8, label="people")
        plots.ticks(axes, [index.rpartition(":")[0] for index in shown])
        axes.set(ylabel=f"P({response})", ylim=(-0.03, 1.03))
    plots.legend(whole)
    return whole


def representations(results: Results) -> Figure | None:
    cells = [
        (t, learner)
        for t, learners in plots.cells_with(results, "decoding").items()
        for learner in learners
    ]
    if not cells:
        return None
    layers = {
        (task, learner): list(
            takewhile(len, (results.arrays(f"similarities {n}", learner, task) for n in count(1)))
        )
        for task, learner in cells[:_MOST_ROWS]
    }
    columns = 1 + max(map(len, layers.values()))
    whole = plots.figure(2.2 * columns + 1.6, 2.4 * len(layers))
    for part, (task, learner) in zip(
        whole.subfigures(len(layers), squeeze=False).flat, layers, strict=True
    ):
        part.suptitle(f"{learner} on {task}", size=10)
        first, *others = part.subplots(1, columns, width_ratios=[1.5] + [1] * (columns - 1))
        decoding = {
            tuple(index.split(":", 1)): e
            for (_, index), e in results.family("decoding", learner, task).items()
        }
        numbers, names = (list(dict.fromkeys(each)) for each in zip(*decoding, strict=True))
        series = {
            f"layer {n}": [decoding[n, name] for name in names]
            for n in numbers[: len(plots.COLOURS)]
        }
        plots.bars(first, names, series)
        first.set(ylabel="decoding accuracy", ylim=(0, 1.02))
        for number, (axes, runs) in enumerate(zip(others, layers[task, learner], strict=False), 1):
            picture = axes.imshow(np.mean(runs, axis=0), "RdBu_r", vmin=-1, vmax=1)
            axes.set(title=f"layer {number}", xlabel="items, in order", xticks=[], yticks=[])
        part.colorbar(picture, ax=others[-1], label="similarity", shrink=0.8)
        for spare in others[len(layers[task, learner]) :]:
            spare.set_axis_off()
    plots.legend(whole)
    return whole


def pictures(results: Results, name: str, signed: bool) -> Figure | None:
    found = {
        f"{learner} on {task}": runs[0]
        for task, learner in results.cells
        if (runs := results.arrays(name, learner, task))
    }
    if not found:
        return None
    whole, panels = plots.panels(list(found)[: plots.MOST_PANELS], 2, (4.2, 3))
    for axes, each in zip(panels, found.values(), strict=False):
        _, height, width = each.shape
        plots.images(
            axes, each, max(1, round((1.5 * len(each) * (height + 1) / (width + 1)) ** 0.5)), signed
        )
    return whole
