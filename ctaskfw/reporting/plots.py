"""Drawing in the house style."""

import io
import textwrap
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from math import ceil, isnan
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from ctaskfw.contracts.trials import Array
from ctaskfw.registry.label import Label
from ctaskfw.reporting.fonts import legible, make_legible
from ctaskfw.results.results import Results
from ctaskfw.results.statistics import Estimate

# Okabe and Ito's palette, which readers with any colour vision can tell apart.
COLOURS = "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#333333", "#B8AC1F"
_MARKERS = "osD^vP<X"
MOST_PANELS = 12
_LONGEST_LINE = 120
_STYLE: Any = {
    "text.parse_math": False,  # Users' names are text, even with $ in them.
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "savefig.dpi": 150,
    "pdf.fonttype": 42,  # Journals ask for text that can be edited.
    "image.cmap": "cividis",
}


def style() -> AbstractContextManager[None]:
    return matplotlib.rc_context(_STYLE)


class _Shown(Figure):
    """A figure that a notebook displays, though pyplot knows nothing of it."""

    def draw(self, renderer: Any) -> None:
        for text in self.findobj(Text):
            if len(max(text.get_text().split("\n"), key=len)) > _LONGEST_LINE:
                text.set_text(wrapped(text.get_text(), _LONGEST_LINE // 3))
            make_legible(text)
        super().draw(renderer)

    def _repr_png_(self) -> bytes:
        drawn = io.BytesIO()
        with style():
            self.savefig(drawn, format="png", dpi=100)
        return drawn.getvalue()


def figure(width: float, height: float) -> Figure:
    return _Shown((width, height), layout="constrained")


def panels(
    titles: Sequence[object],
    columns: int = 3,
    size: tuple[float, float] = (3.3, 2.7),
    **shared: Any,
) -> tuple[Figure, list[Axes]]:
    columns = min(columns, len(titles))
    rows = ceil(len(titles) / columns)
    width = max(size[0] * columns, 5.5)
    whole = figure(width, size[1] * rows + 0.5)
    axes = list(whole.subplots(rows, columns, squeeze=False, **shared).flat)
    for spare in axes[len(titles) :]:
        spare.remove()
    for each, title in zip(axes, titles, strict=False):
        each.set_title(wrapped(title, int(11 * width / columns)))
    return whole, axes[: len(titles)]


def wrapped(text: object, width: int) -> str:
    """A long SPEC broken after its colons."""
    lines = textwrap.wrap(
        legible(str(text)).replace(":", ":\t"),
        width,
        expand_tabs=False,
        replace_whitespace=False,
        break_on_hyphens=False,
        max_lines=4,
        placeholder="…",
    )
    return "\n".join(lines).replace("\t", "")


def cells_with(results: Results, metric: str) -> dict[Label, dict[Label, int]]:
    """For each task, the learners that have a metric, each with the number of its colour.

    Only as many as one figure can show; the rest are in the CSV files.
    """
    pairs = [
        (task, learner) for task, learner in results.cells if results.has(metric, learner, task)
    ]
    learners = list(dict.fromkeys(learner for _, learner in pairs))[: len(COLOURS)]
    coloured = results.learners if len(results.learners) <= len(COLOURS) else learners
    found: dict[Label, dict[Label, int]] = {}
    for task, learner in pairs:
        if learner in learners and (task in found or len(found) < MOST_PANELS):
            found.setdefault(task, {})[learner] = coloured.index(learner)
    return found


def line(
    axes: Axes, x: Sequence[float], estimates: Sequence[Estimate], label: object, colour: int
) -> None:
    """Means in a band of one standard error."""
    means, sems = _columns(estimates)
    marker = _MARKERS[colour % len(_MARKERS)] if len(x) <= 20 else None
    axes.plot(
        x,
        means,
        marker=marker,
        markersize=3.5,
        linewidth=1.3,
        color=COLOURS[colour],
        label=str(label),
    )
    axes.fill_between(x, means - sems, means + sems, color=COLOURS[colour], alpha=0.22, linewidth=0)


def bars(
    axes: Axes,
    groups: Sequence[object],
    series: Mapping[Any, Sequence[Estimate | None]],
    colours: Mapping[Any, int] | None = None,
) -> None:
    """A bar for each series in each group, with its standard error."""
    width = 0.8 / len(series)
    for number, (label, estimates) in enumerate(series.items()):
        means, sems = _columns(estimates)
        x = np.arange(len(groups)) - 0.4 + width * (number + 0.5)
        colour = COLOURS[colours[label] if colours else number]
        # The edge keeps a bar of height 0 visible, so that it is not taken for a missing one.
        axes.bar(
            x,
            means,
            width,
            color=colour,
            edgecolor=colour,
            linewidth=1,
            label=str(label),
            clip_on=False,
            zorder=2.6,
        )
        axes.vlines(x, means - sems, means + sems, color="black", linewidth=0.9, zorder=3)
    ticks(axes, groups)


def ticks(axes: Axes, names: Sequence[object], which: str = "x", most: int = 60) -> None:
    """Name the places 0, 1, …, leaving some out if there are too many."""
    step = ceil(len(names) / most)
    texts = [wrapped(name, 44) for name in names[::step]]
    if which == "y":
        axes.set_yticks(range(0, len(names), step), texts)
        return
    inches = axes.get_position().width * axes.figure.bbox.width / axes.figure.dpi
    crowded = max(map(len, texts)) * len(texts) > 13 * inches
    turned: Any = (
        {"rotation": 90}
        if len(texts) > 4 * inches
        else {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    )
    axes.set_xticks(range(0, len(names), step), texts, **(turned if crowded else {}))


def mark(axes: Axes, value: float, label: str, dashes: str = "--") -> None:
    """A level to compare with."""
    axes.axhline(value, color="black", linestyle=dashes, linewidth=1, label=label, zorder=3)


def chance(axes: Axes, value: float | None) -> None:
    if value is not None:
        mark(axes, value, "chance", ":")


def legend(whole: Figure) -> None:
    """One legend under the figure, for all its panels."""
    handles: dict[str, Any] = {}
    for axes in whole.axes:
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True):
            handles.setdefault(wrapped(label, 60), handle)
    if handles:
        columns = max(1, int(13 * whole.get_figwidth() / (max(map(len, handles)) + 8)))
        rows = ceil(len(handles) / columns)
        whole.set_figheight(whole.get_figheight() + 0.18 * (rows - 1))
        below: Any = "outside lower center"
        whole.legend(handles.values(), handles, loc=below, ncols=ceil(len(handles) / rows))


def images(axes: Axes, pictures: Array, columns: int, signed: bool = False) -> None:
    """Small pictures in a grid: from white (0) to black (1), or from blue to red if `signed`."""
    count, height, width = pictures.shape
    rows = ceil(count / columns)
    tiles = np.full((rows * columns, height + 1, width + 1), np.nan)
    tiles[:count, :height, :width] = pictures
    sheet = (
        tiles.reshape(rows, columns, height + 1, width + 1)
        .swapaxes(1, 2)
        .reshape(rows * (height + 1), -1)
    )
    top = float(abs(pictures).max()) or 1 if signed else 1
    colours = matplotlib.colormaps["RdBu_r" if signed else "Greys"].with_extremes(bad="#9db4c8")
    framed = np.pad(sheet, (1, 0), constant_values=np.nan)
    axes.imshow(framed, colours, vmin=-top if signed else 0, vmax=top, interpolation="nearest")
    axes.set(xticks=[], yticks=[], frame_on=False)


def _columns(estimates: Sequence[Estimate | None]) -> tuple[Array, Array]:
    means = [each.mean if each else np.nan for each in estimates]
    return np.array(means), np.array(
        [each.sem if each and not isnan(each.sem) else 0 for each in estimates]
    )
