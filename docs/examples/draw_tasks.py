"""Draws the pictures of the tasks page: python docs/examples/draw_tasks.py FOLDER"""

import sys
from pathlib import Path

import numpy as np

from ctaskfw import plots
from ctaskfw_tasks import ctaskfw_tasks


def table(experiment):
    rows = [
        f"{factor.name} = {level}".removesuffix(" = ")
        for factor in experiment.factors
        for level in factor.levels or [""]
    ]
    gap = np.full((1, len(experiment.items)), np.nan)
    answers = np.where(experiment.probabilities.any(axis=1), experiment.probabilities.T, np.nan)
    grid = np.ma.masked_invalid(np.vstack([experiment.inputs.T, gap, answers]))
    figure = plots.figure(1.8 + 0.24 * grid.shape[1], 0.9 + 0.2 * grid.shape[0])
    axes = figure.subplots()
    edges = (np.arange(size + 1) - 0.5 for size in grid.shape[::-1])
    axes.pcolor(*edges, grid, cmap="Greys", edgecolors="#9db4c8", linewidth=0.6, vmin=0, vmax=1)
    names = [item.name + "*" * (not item.count) for item in experiment.items]
    axes.set_xticks(range(len(names)), names, rotation=90 * (max(map(len, names)) > 3), size=8)
    plots.ticks(axes, [*rows, "", *(f"→ {label}" for label in experiment.responses)], "y")
    axes.set(frame_on=False, ylim=(len(grid) - 0.5, -0.5))
    axes.tick_params(length=0)
    return figure


def pictures(experiment):
    shown = experiment.inputs[:: 1 + len(experiment.items) // 15].reshape(-1, *experiment.image)
    figure = plots.figure(7, 0.7 if experiment.image[0] > 1 else 0.3)
    plots.images(figure.subplots(), shown, len(shown))
    return figure


for name, task in ctaskfw_tasks().items():
    built = (task(type=2) if name == "six-types" else task()).build(np.random.default_rng(0))
    with plots.style():
        drawn = pictures(built) if built.image else table(built)
        drawn.savefig(Path(sys.argv[1]) / f"task-{name}.png", dpi=100)
