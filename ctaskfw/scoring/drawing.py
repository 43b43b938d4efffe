"""The figures of a scorecard."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ctaskfw.reporting import plots
from ctaskfw.results.statistics import Estimate
from ctaskfw.scoring.card import Scorecard
from ctaskfw.scoring.display import MARKS

_COLOURS = {
    "present": plots.COLOURS[0],
    "absent": "#d9d9d9",
    "reversed": plots.COLOURS[1],
    "skipped": "white",
    "failed": "#333333",
}
_MEANINGS = {
    "present": "shows it",
    "absent": "does not",
    "reversed": "shows the reverse",
    "skipped": "cannot take the task",
    "failed": "failed",
}
_MOST_WITH_SIZES = 12


def figures(card: Scorecard) -> dict[str, Figure]:
    with plots.style():
        return {"scorecard": _verdicts(card)} | ({"shares": _shares(card)} if card.explored else {})


def _verdicts(card: Scorecard) -> Figure:
    findings = [[card.cells[x, each].finding for each in card.learners] for x in card.effects]
    kinds = [[list(_COLOURS).index(each.verdict) for each in row] for row in findings]
    with_sizes = len(card.learners) <= _MOST_WITH_SIZES
    whole, axes = _grid(
        card, np.array(kinds), ListedColormap(list(_COLOURS.values())), 4, with_sizes
    )
    for y, row in enumerate(findings):
        for x, each in enumerate(row):
            has_size = with_sizes and each.differences
            text = f"{round(each.size, 2) + 0:.2f}" if has_size else MARKS[each.verdict].strip("·")
            text = f"({text})" if has_size and each.reason else text
            _write(axes, x, y, text, each.verdict in ("present", "failed"))
    counts = [
        card.count(each).replace(" of ", " of " if with_sizes else "\nof\n")
        for each in card.learners
    ]
    below = axes.secondary_xaxis("bottom")
    below.set_xticks(range(len(counts)), counts, size=8)
    below.tick_params(length=0)
    below.spines["bottom"].set_visible(False)
    seen = {each.verdict for row in findings for each in row}
    handles = [
        Patch(facecolor=_COLOURS[v], edgecolor="#999", label=text)
        for v, text in _MEANINGS.items()
        if v in seen
    ]
    whole.legend(
        handles=handles,
        loc="outside lower center",
        ncols=5 if whole.get_figwidth() > 6 else 2,
        title="The size, in brackets if a second condition fails" if with_sizes else None,
    )
    return whole


def _shares(card: Scorecard) -> Figure:
    shares = np.array(
        [[card.cells[x, each].share for each in card.learners] for x in card.effects], float
    )
    whole, axes = _grid(
        card, np.ma.masked_invalid(shares), "Blues", 1, len(card.learners) <= _MOST_WITH_SIZES
    )
    for (y, x), share in np.ndenumerate(shares):
        _write(axes, x, y, "" if np.isnan(share) else f"{100 * share:.0f}", share > 0.55)
    whole.supxlabel("Percent of the parameter space that shows the effect", size=9)
    return whole


def _grid(
    card: Scorecard, values: np.ndarray, colours: object, top: int, is_wide: bool
) -> tuple[Figure, Axes]:
    rows, columns = values.shape
    names = [plots.wrapped(each, 30) for each in card.learners]
    across = 1.6 if columns == 1 else 0.62 if is_wide else 0.27
    whole = plots.figure(max(4.2, 2.7 + across * columns), 1.5 + 0.22 * rows + 0.9 * (columns > 1))
    axes = whole.subplots()
    edges = (np.arange(size + 1) - 0.5 for size in (columns, rows))
    axes.pcolormesh(*edges, values, cmap=colours, vmin=0, vmax=top, edgecolors="white", linewidth=1)  # type: ignore[arg-type]
    axes.xaxis.tick_top()
    turned = {"rotation": 45, "ha": "left", "rotation_mode": "anchor"} if columns > 1 else {}
    axes.set_xticks(range(columns), names, **turned)  # type: ignore[arg-type]
    axes.set_yticks(range(rows), [plots.wrapped(each, 40) for each in card.effects])
    axes.set(ylim=(rows - 0.5, -0.5), frame_on=False)
    axes.tick_params(length=0)
    return whole, axes


def _write(axes: Axes, x: int, y: int, text: str, on_dark: object) -> None:
    if text:
        colour = "white" if on_dark else "black"
        axes.text(x, y, text, ha="center", va="center", size=8, color=colour, in_layout=False)


def bars(card: Scorecard, effect: str) -> Figure:
    lines = [card.cells[effect, each] for each in card.learners]
    firsts = {x.learner: x.finding.differences[0] for x in lines if x.finding.differences}
    series: dict[str, list[Estimate]] = {}
    for each in firsts.values():
        for name, mean, sem in each.first, each.second:
            series.setdefault(name, []).append(
                Estimate(mean, sem, card.results.runs, np.nan, np.nan)
            )
    with plots.style():
        whole, (axes,) = plots.panels([effect], size=(2 + 0.45 * len(firsts), 3))
        if series:
            plots.bars(axes, list(firsts), series)
        plots.legend(whole)
    return whole
