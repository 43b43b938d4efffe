"""The paper's figures, redrawn from our results."""

from collections.abc import Sequence
from string import ascii_uppercase
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import ctaskfw
from ctaskfw import Experiment, Record, Results, plots
from ctaskfw_studies.raudies2014 import conditions
from ctaskfw_studies.raudies2014.conditions import FIGURE_4, NETWORKS, SWEEPS, Condition
from ctaskfw_tasks.double_context import DoubleContext

_AXIS_LABELS = {"repetitions": "repetitions", "hidden": "hidden units", "layers": "layers"}
_STRONGEST = 16
_X, _Y = plots.COLOURS[0], plots.COLOURS[1]


def all_figures(results: Results) -> dict[str, Figure]:
    return {
        "figure-1-task": task(DoubleContext().build(np.random.default_rng(0))),
        "figure-2-representations": representations(results.setting.seed),
        "figure-3-parameters": parameters(results),
        "figure-4-holdouts": holdouts(results),
        "incremental": incremental(results),
    }


def _title(axes: Axes, letter: str, text: str) -> None:
    axes.set_title("")
    axes.set_title(f"{letter}  {text}", loc="left", fontweight="bold")


def task(experiment: Experiment) -> Figure:
    whole = plots.figure(7.2, 3.6)
    table, coding = whole.subplots(1, 2, width_ratios=[1, 1.15])
    _title(table, "A", "Responses")
    for item in experiment.items:
        context = int(str(item.levels["context"])) - 1
        stimulus = "ABCD".index(str(item.levels["stimulus"]))
        x, y = 2.2 * (context % 2) + stimulus % 2, 2.5 * (context // 2) + stimulus // 2
        table.bar(x, 0.94, 0.94, y - 0.47, color=_X if item.response == "X" else _Y)
        table.text(
            x,
            y,
            f"{item.name}→{item.response}",
            ha="center",
            va="center",
            color="white" if item.response == "X" else "black",
        )
        if not stimulus:
            table.text(x + 0.5, y - 0.58, f"context {context + 1}", ha="center")
    table.set(aspect="equal", ylim=(4.1, -0.9), xticks=[], yticks=[], frame_on=False)
    _title(coding, "B", "Inputs and outputs (black is 1)")
    units = np.hstack([experiment.inputs, np.full((16, 1), np.nan), experiment.probabilities])
    coding.pcolor(
        np.arange(12) - 0.5,
        np.arange(17) - 0.5,
        np.ma.masked_invalid(units),
        cmap="Greys",
        edgecolors="#bbbbbb",
        linewidth=0.5,
    )
    coding.set(frame_on=False, ylim=(15.5, -0.5), xlabel="stimulus, context and response")
    plots.ticks(coding, [*"ABCD1234", "", *"XY"])
    plots.ticks(coding, experiment.names, "y")
    coding.tick_params(length=0)
    return whole


def representations(seed: int) -> Figure:
    """The first run, at 800 repetitions as in the paper."""
    held, full = (
        ctaskfw.train(Condition("dbn-lp", each, 800).task, "dbn-lp", seed=seed)
        for each in ("A1+B1", "none")
    )
    whole = plots.figure(9.5, 8.4)
    rows: Any = whole.subfigures(3, height_ratios=[1, 1, 1.05])
    layers, names = held.state.stack.upward(held.experiment.inputs)[1:], held.experiment.names
    panels = rows[0].subplots(1, len(layers), sharey=True)
    for number, (axes, activity) in enumerate(zip(panels, layers, strict=True), 1):
        picture = axes.imshow(activity, aspect="auto", vmin=0, vmax=1, interpolation="nearest")
        _title(
            axes,
            "B" if number == 1 else "",
            f"Layer {number}" + (", trained without A1 and B1" if number == 1 else ""),
        )
        axes.set_xlabel("hidden unit")
    plots.ticks(panels[0], names, "y")
    rows[0].colorbar(picture, ax=panels, label="activity", pad=0.01)

    axes = rows[1].subplots()
    top = held.state.stack.layers[-1]
    weights = top.parts[0][top.inputs]
    strongest = np.argsort(-abs(weights))[:_STRONGEST]
    sums = np.cumsum(layers[-1][:, strongest] * weights[strongest], axis=1)
    # Each tile is stimuli × contexts, with a gap before the next.
    tiles = np.pad(sums.T.reshape(-1, 4, 4), ((0, 0), (0, 1), (0, 1)), constant_values=np.nan)
    sheet = tiles.reshape(2, -1, 5, 5).swapaxes(1, 2).reshape(10, -1)[:-1, :-1]
    picture = axes.imshow(sheet, interpolation="nearest")
    for tile in range(_STRONGEST):
        axes.text(5 * (tile % 8) + 1.5, 5 * (tile // 8) - 0.65, str(tile + 1), ha="center", size=8)
    axes.set(frame_on=False, ylim=(8.5, -1.5), xlabel="context, in each tile", ylabel="stimulus")
    axes.set_xticks(range(4), list("1234"))
    axes.set_yticks([*range(4), *range(5, 9)], list("ABCD" * 2))
    axes.tick_params(length=0)
    _title(axes, "C", "Cumulative sums over the 16 top-layer units with the strongest weights to X")
    rows[1].colorbar(picture, ax=axes, label="weighted sum", pad=0.01, shrink=0.75)

    first, second, third, fourth = rows[2].subplots(1, 4, width_ratios=[1, 1.6, 1, 1.6])
    _read_out(first, second, held, "DE", "Without A1 and B1")
    _read_out(third, fourth, full, "FG", "With all items")
    plots.legend(whole)
    return whole


def _read_out(tile: Axes, axes: Axes, record: Record, letters: str, title: str) -> None:
    learner: Any = record.learner
    experiment, perceptron = record.experiment, record.state.perceptron
    sums = learner.sums(record.state.stack, experiment.inputs)[:, 0]
    tile.imshow(sums.reshape(4, 4), interpolation="nearest")
    for (row, column), answer in np.ndenumerate(experiment.answers.reshape(4, 4)):
        bright = sums[4 * row + column] > (sums.max() + sums.min()) / 2
        tile.text(
            column,
            row,
            "XY"[answer],
            ha="center",
            va="center",
            color="black" if bright else "white",
        )
    plots.ticks(tile, list("1234"))
    plots.ticks(tile, list("ABCD"), "y")
    _title(tile, letters[0], "Whole sum")
    for answer, colour, marker in (0, _X, "o"), (1, _Y, "s"):
        for probes, fill, kind in (False, colour, "trained"), (True, "white", "held out"):
            items = np.flatnonzero((experiment.answers == answer) & (record.probes == probes))
            if len(items):
                axes.plot(
                    sums[items],
                    items,
                    marker,
                    color=colour,
                    markerfacecolor=fill,
                    label=f"{'XY'[answer]}, {kind}",
                )
    axes.axvline(
        perceptron.thresholds[0] / perceptron.weights[0, 0],
        color="black",
        linewidth=2,
        label="the perceptron's threshold",
    )
    plots.ticks(axes, experiment.names, "y")
    axes.set(ylim=(15.8, -0.8), xlabel="input to the perceptron")
    _title(axes, letters[1], title)


def _bars(
    axes: Axes, results: Results, names: Sequence[object], cells: Sequence[Condition]
) -> None:
    """Our bars, with the reference values and the score of `lookup` for the same hold-outs."""
    network, known = cells[0].network, conditions.references()
    plots.bars(
        axes,
        names,
        {NETWORKS[network]: [cell.mean(results) for cell in cells]},
        {NETWORKS[network]: list(NETWORKS).index(network)},
    )
    places = np.arange(len(cells))
    theirs = [known[cell].mean if cell in known else np.nan for cell in cells]
    axes.plot(
        places + 0.22,
        theirs,
        "D",
        color="black",
        markerfacecolor="white",
        markersize=3.5,
        label="reference value",
        zorder=4,
        clip_on=False,
    )
    guessing = [Condition("lookup", cell.holdout).mean(results).mean for cell in cells]
    axes.hlines(
        guessing,
        places - 0.5,
        places + 0.5,
        color="#D55E00",
        linewidth=1.4,
        label="lookup (chance on every probe)",
        zorder=3,
    )
    wrong = [len(cell.holdout.split("+")) / 16 for cell in cells]
    axes.hlines(
        wrong,
        places - 0.5,
        places + 0.5,
        color="black",
        linewidth=0.8,
        linestyle=":",
        label="every probe wrong",
        zorder=3,
    )


def parameters(results: Results) -> Figure:
    whole = plots.figure(9, 7.4)
    grid, letters = whole.subplots(3, 3, sharey="row"), iter(ascii_uppercase)
    for row, parameter in zip(grid, SWEEPS, strict=True):
        row[0].set_ylabel("error on all 16 items")
        for axes, (network, name) in zip(row, NETWORKS.items(), strict=True):
            if not (cells := dict(conditions.sweep(network, parameter))):
                axes.set_axis_off()
                continue
            _bars(axes, results, list(cells), list(cells.values()))
            _title(axes, next(letters), name)
            axes.set_xlabel(_AXIS_LABELS[parameter])
    note = f"A1 and B1 are held out.\nBars: mean ± standard error\nover {results.runs} runs."
    grid[2, 1].text(0.5, 0.5, note, ha="center", va="center", transform=grid[2, 1].transAxes)
    plots.legend(whole)
    return whole


def holdouts(results: Results) -> Figure:
    whole = plots.figure(9.5, 7.4)
    grid = whole.subplots(3, 2, sharex=True, sharey="col")
    names = [holdout.replace("+", " ") for holdout in FIGURE_4]
    for (axes, probes), letter, (network, name) in zip(grid, "BCD", NETWORKS.items(), strict=True):
        cells = [Condition(network, holdout) for holdout in FIGURE_4]
        _bars(axes, results, names, cells)
        _title(axes, letter, name)
        axes.set_ylabel("error on all 16 items")
        found = [ctaskfw.estimate(cell.values(results, "probe_error")) for cell in cells]
        plots.bars(probes, names, {name: found}, {name: list(NETWORKS).index(network)})
        probes.axhline(0.5, color="#D55E00", linewidth=1.4, zorder=3)
        probes.set(ylabel="error on the probes alone", ylim=(0, 1.03))
    for axes in grid[-1]:
        axes.set_xlabel("items held out")
    plots.legend(whole)
    return whole


def incremental(results: Results) -> Figure:
    metrics = {
        "error": "All 32 items",
        "error[set 1]": "First set (A-D)",
        "error[set 2]": "Second set (E-H)",
    }
    whole, panels = plots.panels(list(metrics.values()), size=(3, 2.6), sharey=True)
    counts = conditions.INCREMENTAL_REPETITIONS
    for axes, metric in zip(panels, metrics, strict=True):
        series = {
            f"DBN+LP, {schedule}": [
                results.mean(metric, "dbn-lp", conditions.thirty_two(schedule, count))
                for count in counts
            ]
            for schedule in ("incremental", "joint")
        }
        plots.bars(axes, counts, series)
        plots.chance(axes, 0.5)
        task = conditions.thirty_two("incremental", counts[0])
        remembered = results.mean(metric, "lookup", task).mean
        axes.axhline(remembered, color="#D55E00", linewidth=1.4, label="lookup", zorder=3)
        axes.set(xlabel="repetitions", ylim=(-0.015, 0.65))
    panels[0].set_ylabel("error after training")
    plots.legend(whole)
    return whole
