"""The figures of fits."""

import numpy as np
from matplotlib.figure import Figure

from ctaskfw.fitting import checkplots
from ctaskfw.fitting.display import rank_correlation
from ctaskfw.fitting.fits import Fits
from ctaskfw.fitting.kinds import CurveFits, Recovery, SubjectFits
from ctaskfw.reporting import plots
from ctaskfw.results import statistics

_MOST_PARAMETERS = 24


def figures(fits: Fits) -> dict[str, Figure]:
    if not fits.done:
        return {}
    with plots.style():
        if isinstance(fits, Recovery):
            scatter = {"parameter-recovery": _scatter(fits)} if fits.recovered() else {}
            return scatter | {"model-recovery": _confusion(fits)}
        if isinstance(fits, SubjectFits):
            return _of_subjects(fits)
        assert isinstance(fits, CurveFits)
        return {"curves": _group_curves(fits)}


def _of_subjects(fits: SubjectFits) -> dict[str, Figure]:
    found = {"curves": checkplots.by_trial(fits)}
    for column in fits.people[0].levels if fits.people else ():
        found[f"against-{column}"] = checkplots.by_column(fits, column)
    if fits.compared():
        found["comparison"] = _frequencies(fits)
    if fits.distributions:
        found["parameters"] = _parameters(fits)
    return found | (figures(fits.recovery) if fits.recovery else {})


def _frequencies(fits: SubjectFits) -> Figure:
    titles = {"frequency": "estimated frequency", "pxp": "protected exceedance probability"}
    whole, panels = plots.panels(list(titles.values()), size=(3.6, 3.2), sharey=True)
    groups = {group or "all subjects": own for group, own in fits.members.items()}
    tables = [list(fits.comparison(own)) for own in groups.values()][: len(plots.COLOURS)]
    learners = list(map(str, fits.compared()[0]))
    for axes, measure in zip(panels, titles, strict=True):
        series = {
            group: [statistics.estimate([row[header.index(measure)]]) for row in rows]
            for group, (header, *rows) in zip(groups, tables, strict=False)
            if rows
        }
        plots.bars(axes, learners, series)
        plots.mark(axes, 1 / len(learners), "if all were equally common", ":")
        axes.set_ylim(0, 1.02)
    plots.legend(whole)
    return whole


def _parameters(fits: SubjectFits) -> Figure:
    pairs = [(each, name) for each in fits.learners for name, _, _ in each.free][:_MOST_PARAMETERS]
    known = {(row[0], row[1], row[2]): row[5:] for row in fits.distributions}
    unsettled = {row[0] for row in fits.distributions if row[-1] is False}
    titles = [f"{each}{' (NOT SETTLED)' * (str(each) in unsettled)}" for each, _ in pairs]
    whole, panels = plots.panels(titles, 4, (2.2 + 0.3 * min(8, len(fits.members)), 2.5))
    jitter = np.random.default_rng(0)
    for axes, (learner, name) in zip(panels, pairs, strict=True):
        colour = plots.COLOURS[fits.learners.index(learner) % len(plots.COLOURS)]
        for x, (group, subjects) in enumerate(fits.members.items()):
            own = (fits.subjects[subject].get(learner) for subject in subjects)
            if values := [fit.parameters[name] for fit in own if fit]:
                spots = x + jitter.uniform(-0.18, 0.18, len(values))
                axes.plot(spots, values, "o", markersize=3, alpha=0.5, color=colour)
                median, low, high, *_ = known[str(learner), group, name]
                axes.plot([x + 0.3] * 2, [low, high], "k")
                axes.plot(
                    x + 0.3, median, "kD", markersize=4, label="median, with its 95% interval"
                )
        plots.ticks(axes, list(fits.members))
        axes.set(ylabel=name, xlim=(-0.5, len(fits.members) - 0.4), xlabel=fits.by or "")
    plots.legend(whole)
    return whole


def _group_curves(fits: CurveFits) -> Figure:
    conditions, blocks = (np.array(column) for column in zip(*fits.points, strict=True))
    names = list(dict.fromkeys(conditions))[: plots.MOST_PANELS]
    whole, panels = plots.panels(names, sharey=True)
    for axes, name in zip(panels, names, strict=True):
        own = np.flatnonzero(conditions == name)
        own = own[np.argsort(blocks[own])]
        for colour, fit in zip(plots.COLOURS, fits.done, strict=False):
            axes.plot(blocks[own], fit.errors[1, own], color=colour, label=str(fit.learner))
        axes.plot(blocks[own], fits.done[0].errors[0, own], "k*", markersize=6, label="people")
        axes.set_xlabel("block")
        axes.locator_params("x", integer=True)
    panels[0].set_ylabel("error")
    plots.legend(whole)
    return whole


def _scatter(fits: Recovery) -> Figure:
    recovered = list(fits.recovered().items())[: plots.MOST_PANELS]
    titles = [
        f"{learner} {name} (ρ = {rank_correlation(*pair):.2f})"
        for (learner, name), pair in recovered
    ]
    whole, panels = plots.panels(titles, 4, (2.9, 2.7))
    for axes, ((learner, _), (true, fitted)) in zip(panels, recovered, strict=True):
        axes.plot(
            true,
            fitted,
            "o",
            markersize=4,
            alpha=0.7,
            color=plots.COLOURS[fits.learners.index(learner) % len(plots.COLOURS)],
        )
        axes.plot(*[[true.min(), true.max()]] * 2, "k:", linewidth=1)
        axes.set(xlabel="true", ylabel="fitted")
    whole.suptitle("Parameter recovery on simulated subjects", size=10)
    return whole


def _confusion(fits: Recovery) -> Figure:
    confusion = fits.confusion()
    shares = np.array([list(row.values()) for row in confusion.values()]).reshape(
        -1, len(fits.learners)
    )
    whole, (axes,) = plots.panels(
        ["Model recovery on simulated subjects"],
        size=(2.5 + 0.9 * len(fits.learners), 1.2 + 0.7 * len(confusion)),
    )
    axes.imshow(shares, vmin=0, vmax=1, aspect="auto")
    for (row, column), share in np.ndenumerate(shares):
        axes.text(
            column,
            row,
            f"{share:.2f}",
            ha="center",
            va="center",
            color="white" if share < 0.55 else "black",
        )
    plots.ticks(axes, fits.learners)
    plots.ticks(axes, list(confusion) or [""], "y")
    axes.set(xlabel="best fit, by BIC", ylabel="true learner")
    return whole
