"""The figures of fits."""

import numpy as np
from matplotlib.figure import Figure

from ctaskfw.fitting.display import rank_correlation
from ctaskfw.fitting.fits import Fit, Fits
from ctaskfw.fitting.kinds import CurveFits, Recovery, SubjectFits
from ctaskfw.reporting import plots
from ctaskfw.results import statistics
from ctaskfw.results.statistics import Estimate

_BINS = 16


def figures(fits: Fits) -> dict[str, Figure]:
    if not fits.done:
        return {}
    with plots.style():
        if isinstance(fits, Recovery):
            scatter = {"parameter-recovery": _scatter(fits)} if fits.recovered() else {}
            return scatter | {"model-recovery": _confusion(fits)}
        if isinstance(fits, SubjectFits):
            return {"curves": _subject_curves(fits)}
        assert isinstance(fits, CurveFits)
        return {"curves": _group_curves(fits)}


def _subject_curves(fits: SubjectFits) -> Figure:
    longest = max(fit.errors.shape[1] for fit in fits.done)
    size = -(-longest // _BINS)
    starts = np.arange(0, longest, size)
    middles = (starts + np.minimum(starts + size, longest) + 1) / 2

    def curve(own: list[Fit], row: int) -> list[Estimate]:
        """Each subject's mean in each bin of trials, and then the mean of those."""
        errors = np.full((len(own), len(starts) * size), np.nan)
        for line, fit in zip(errors, own, strict=True):
            line[: fit.errors.shape[1]] = fit.errors[row]
        means = np.ma.masked_invalid(errors).reshape(len(own), -1, size).mean(axis=2).filled(np.nan)
        return [statistics.estimate(column) for column in means.T]

    whole, (axes,) = plots.panels(
        ["Choices other than the item's likeliest answer"], size=(6.5, 3.6)
    )
    for colour, learner in enumerate(fits.learners[: len(plots.COLOURS)]):
        if own := [fit for fit in fits.done if fit.learner == learner]:
            plots.line(axes, middles.tolist(), curve(own, 1), learner, colour)
    people = curve([next(iter(each.values())) for each in fits.subjects.values() if each], 0)
    means, sems = [each.mean for each in people], [each.sem for each in people]
    axes.errorbar(middles, means, sems, fmt="k*", markersize=8, linewidth=0.9, label="subjects")
    thinning = (
        f" ({people[0].n} subjects at first, {people[-1].n} at the end)"
        if people[-1].n < people[0].n
        else ""
    )
    axes.set(
        xlabel=f"trial{thinning}", ylabel="error ± standard error over subjects", ylim=(0, None)
    )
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
