"""The figures that any matrix gets: a heat map, sweeps as lines, and hold-outs as bars."""

from collections.abc import Iterator, Sequence

import attrs
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ctaskfw.contracts.spelling import literal
from ctaskfw.contracts.trials import Array
from ctaskfw.registry.label import Label
from ctaskfw.reporting import plots
from ctaskfw.results import statistics
from ctaskfw.results.results import Results

Pair = tuple[Label, Label]
_MOST_WRITTEN = 160  # Cells of a heat map.
_MOST_SWEEPS = 6
_MOST_HOLDOUTS = 60


def headline(results: Results) -> dict[str, dict[Pair, Array]]:
    """`error` and `probe_error` by cell or, for tasks with no answers, the first metric."""
    found: dict[str, dict[Pair, Array]] = {}
    for entry in results.entries:
        if entry.scores:
            for (_, metric), values in zip(entry.columns, entry.scores.values.T, strict=True):
                if "[" not in metric:
                    found.setdefault(metric, {})[entry.task, entry.learner] = values
    names = [name for name in ("error", "probe_error") if name in found] or list(found)[:1]
    return {name: found[name] for name in names}


def heat_map(results: Results, metrics: dict[str, dict[Pair, Array]]) -> Figure:
    rows, columns = results.tasks, results.learners
    turned = len(columns) > max(12, len(rows))
    if turned:
        rows, columns = columns, rows
    written = len(rows) * len(columns) <= _MOST_WRITTEN and len(columns) <= 12
    width = min(8, len(columns) * (0.8 if written else 0.22)) + 0.3
    height = min(9, len(rows) * (0.48 if written else 0.2))
    margin = 0.07 * min(44, max(len(str(row)) for row in rows)) + 1.3
    below = 0.05 * min(44, max(len(str(column)) for column in columns)) + 0.8
    beside = width * len(metrics) < 8
    shape = (1, len(metrics)) if beside else (len(metrics), 1)
    whole = plots.figure(
        max(width, 1.3) * shape[1] + margin, max(height * shape[0], 1.2) + below + 0.3 * shape[0]
    )
    panels = whole.subplots(*shape, squeeze=False, sharex=True, sharey=True).ravel()
    is_error = "error" in metrics

    for axes, (metric, cells) in zip(panels, metrics.items(), strict=True):
        pairs = [[(column, row) if turned else (row, column) for column in columns] for row in rows]
        means = np.array(
            [[np.nanmean(cells[p]) if p in cells else np.nan for p in row] for row in pairs]
        )
        picture = axes.imshow(
            means,
            aspect="auto",
            interpolation="nearest",
            vmin=0 if is_error else None,
            vmax=1 if is_error else None,
        )
        axes.set(title=metric, facecolor="#f1f1f1")
        axes.spines[:].set_visible(False)
        if written:
            _write_in(
                axes,
                results,
                pairs,
                cells,
                np.ma.filled(picture.norm(np.ma.masked_invalid(means)), 1),
            )
    plots.ticks(panels[-1], columns, most=45)
    for axes in panels[:-1]:
        axes.tick_params(labelbottom=beside)
        if beside:
            plots.ticks(axes, columns, most=45)
    plots.ticks(panels[0], rows, "y", 50)
    bar = whole.colorbar(picture, ax=panels, aspect=max(6, 6 * height), pad=0.03)
    if is_error:
        levels = sorted({facts.chance for facts in results.facts.values() if facts.chance})
        bar.set_ticks(
            [0, *levels, 1], labels=["0", *(f"{level:.2g} chance" for level in levels), "1"]
        )
    return whole


def _write_in(
    axes: Axes, results: Results, pairs: list[list[Pair]], cells: dict[Pair, Array], shades: Array
) -> None:
    for (y, x), shade in np.ndenumerate(shades):
        pair = pairs[y][x]
        if pair in cells:
            text = statistics.brief(*statistics.mean_and_sem(cells[pair])).replace(" ±", "\n±")
        else:
            status = results.cells[pair][0].status if pair in results.cells else "done"
            text = "" if status == "done" else status
        axes.text(
            x, y, text, ha="center", va="center", size=8, color="white" if shade < 0.55 else "black"
        )


@attrs.frozen
class Sweep:
    """A numeric parameter of the tasks (`side` 0) or learners (1) that takes several values."""

    side: int
    parameter: str

    @property
    def name(self) -> str:
        return f"{('task', 'learner')[self.side]}.{self.parameter}"

    def lines(self, cells: dict[Pair, Array], pooled: bool) -> dict[Pair, dict[float, list[Array]]]:
        """Cells that differ only in this parameter form a line; if `pooled`, all of one name do."""
        lines: dict[Pair, dict[float, list[Array]]] = {}
        for pair, values in cells.items():
            x = literal(pair[self.side].get(self.parameter) or "")
            if type(x) in (int, float):
                task, learner = (self._rest(label, side, pooled) for side, label in enumerate(pair))
                lines.setdefault((task, learner), {}).setdefault(x, []).append(values)
        return {pair: points for pair, points in lines.items() if len(points) > 1}

    def _rest(self, label: Label, side: int, pooled: bool) -> Label:
        def kept(key: str) -> bool:
            return not pooled and (side, key) != (self.side, self.parameter)

        values = [pair for pair in label.values if kept(pair[0])]
        return attrs.evolve(label, values=values, given=filter(kept, label.given))


def sweeps(results: Results, metrics: dict[str, dict[Pair, Array]]) -> Iterator[Sweep]:
    given = [
        (side, key)
        for side, labels in enumerate((results.tasks, results.learners))
        for label in labels
        for key in label.given
    ]
    cells = next(iter(metrics.values()))
    found = (Sweep(*each) for each in dict.fromkeys(given))
    yield from [sweep for sweep in found if sweep.lines(cells, pooled=False)][:_MOST_SWEEPS]


def sweep_lines(results: Results, metrics: dict[str, dict[Pair, Array]], sweep: Sweep) -> Figure:
    first = next(iter(metrics.values()))
    pooled = len(sweep.lines(first, pooled=False)) > len(plots.COLOURS)
    pairs = list(sweep.lines(first, pooled))[: len(plots.COLOURS)]
    several_tasks = len({task for task, _ in pairs}) > 1
    whole, panels = plots.panels(list(metrics), size=(4, 3), sharey=True)
    for axes, (metric, cells) in zip(panels, metrics.items(), strict=True):
        lines = sweep.lines(cells, pooled)
        for colour, (task, learner) in enumerate(pairs):
            points = dict(sorted(lines.get((task, learner), {}).items()))
            estimates = [statistics.estimate(np.mean(values, axis=0)) for values in points.values()]
            plots.line(
                axes,
                list(points),
                estimates,
                f"{learner} on {task}" if several_tasks else learner,
                colour,
            )
        xs = sorted({x for points in lines.values() for x in points})
        if xs and xs[0] > 0 and xs[-1] / xs[0] >= 100 and np.median(xs) < xs[-1] / 5:
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:g}")
        elif len(xs) <= 8:
            axes.set_xticks(xs)
        axes.set(xlabel=sweep.name)
        _mark_chance(axes, results, metric, results.tasks)
    panels[0].set_ylabel("mean ± standard error")
    if "error" in metrics:
        panels[0].set_ylim(bottom=-0.02, top=1.08 * panels[0].get_ylim()[1])
    if pooled:
        whole.suptitle("Averaged within each run over the other parameters that vary", size=9)
    plots.legend(whole)
    return whole


def has_holdouts(results: Results, metrics: dict[str, dict[Pair, Array]]) -> bool:
    few = len(results.tasks) <= _MOST_HOLDOUTS and len(results.learners) <= len(plots.COLOURS)
    return (
        few
        and "probe_error" in metrics
        and any(task["holdout"] != "none" for task in results.tasks)
    )


def holdout_bars(results: Results, metrics: dict[str, dict[Pair, Array]]) -> Figure:
    tasks = [task for task in results.tasks if task["holdout"] != "none"]
    alike = len({task.with_value("holdout", "") for task in tasks}) == 1
    width = min(13, 1.5 + len(tasks) * (0.2 + 0.14 * len(results.learners)))
    whole, panels = plots.panels(
        list(metrics), 2 if width < 5 else 1, (max(width, 3.3), 2.6 if alike else 3.8), sharey=True
    )
    for axes, (metric, cells) in zip(panels, metrics.items(), strict=True):
        series = {
            learner: [
                statistics.estimate(cells[t, learner]) if (t, learner) in cells else None
                for t in tasks
            ]
            for learner in results.learners
        }
        plots.bars(axes, [task["holdout"] if alike else task for task in tasks], series)
        axes.set(xlabel="held out", ylim=(0, 1.03))
        _mark_chance(axes, results, metric, tasks)
    panels[0].set_ylabel("mean ± standard error")
    plots.legend(whole)
    return whole


def _mark_chance(axes: Axes, results: Results, metric: str, tasks: Sequence[Label]) -> None:
    if metric.endswith("error"):
        for level in {results.facts[task].chance for task in tasks}:
            plots.chance(axes, level)
