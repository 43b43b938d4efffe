"""The study's figures."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ctaskfw import Results, estimate, plots
from ctaskfw_studies.reichert2013 import study
from ctaskfw_studies.reichert2013.probes import CONDITIONS, PICTURED_TRIALS


def all_figures(results: Results) -> dict[str, Figure]:
    return {"hallucinations": hallucinations(results), "mechanisms": mechanisms(results)}


def hallucinations(results: Results) -> Figure:
    def stored(name: str) -> list[np.ndarray]:
        return results.arrays(name, study.DEEP, study.SHAPES)

    whole = plots.figure(11, 7.6)
    top, bottom = whole.subfigures(2, squeeze=False).flat
    seeing, with_it = top.subplots(1, 2, width_ratios=[2, len(PICTURED_TRIALS)])
    course, without = bottom.subplots(1, 2, width_ratios=[1, 1.5])
    pairs = np.stack([stored("pictures inputs")[0], stored("pictures percepts")[0]], axis=1)
    plots.images(seeing, pairs.reshape(-1, *pairs.shape[2:]), 2)
    seeing.set(title="Normal vision", xlabel="input, percept")
    for axes, name in (with_it, "homeostasis"), (without, "no homeostasis"):
        pictures = stored(f"pictures {name}")[0]
        plots.images(axes, pictures, len(PICTURED_TRIALS))
        axes.set_xticks(
            (np.arange(len(PICTURED_TRIALS)) + 0.5) * (pictures.shape[2] + 1),
            list(map(str, PICTURED_TRIALS)),
        )
        axes.set(
            title=f"Blank input, {name}: the first six chains of the first run", xlabel="trial"
        )
    for colour, name in enumerate(CONDITIONS):
        shares = np.array(stored(f"course {name}")).T
        plots.line(course, range(1, len(shares) + 1), list(map(estimate, shares)), name, colour)
    plots.mark(course, results.mean("perceived", study.DEEP, study.SHAPES).mean, "normal vision")
    course.set(
        xlabel="trial",
        ylabel="share of pictures that are a shape",
        ylim=(-0.03, 1.25),
        yticks=np.arange(6) / 5,
    )
    course.legend(loc="upper left", ncols=1, fontsize=8)
    return whole


def mechanisms(results: Results) -> Figure:
    titles = [
        *(f"The negative phase, on {task}" for task in study.PICTURE_SETS),
        *(f"Receptive fields, {name}" for name in study.FIELDS),
        "Adaptation",
    ]
    whole, panels = plots.panels(titles, 2, (4.6, 3))
    fields, modes = panels[2:4], panels[4]
    for axes, task in zip(panels, study.PICTURE_SETS, strict=False):
        _unlearning(axes, results, task)
    for colour, name in enumerate(("adapting", "plain")):
        visits = np.array(results.arrays(f"visits {name}", study.SAMPLED, study.BARS)).T[::10]
        on_modes = results.mean(f"on_modes[{name}]", study.SAMPLED, study.BARS).mean
        plots.line(
            modes,
            range(1, 10 * len(visits), 10),
            list(map(estimate, visits)),
            f"{name} ({on_modes:.0%} of steps on a mode)",
            colour,
        )
    modes.set(xlabel="Gibbs steps", ylabel="modes visited, of 14", ylim=(0, 14.5))
    modes.legend(loc="center right")
    for axes, spec in zip(fields, study.FIELDS.values(), strict=True):
        plots.images(
            axes, results.arrays("receptive fields", spec, study.SMALL_SHAPES)[0], 8, signed=True
        )
        radius = results.mean("field_radius", spec, study.SMALL_SHAPES)
        axes.set_xlabel(f"the 48 strongest; radius {radius} pixels")
    return whole


def _unlearning(axes: Axes, results: Results, task: str) -> None:
    for colour, (name, spec) in zip(plots.COLOURS, study.PHASES.items(), strict=False):
        supported, others = (
            np.mean(results.arrays(each, spec, task), axis=0)
            for each in ("in the data", "not in the data")
        )
        chances = np.r_[supported, others]
        axes.step(
            range(1, len(chances) + 1), np.cumsum(chances), where="post", color=colour, label=name
        )
    axes.axvspan(
        0.9,
        len(supported) + 0.5,
        color="#eeeeee",
        label=f"the {len(supported)} pictures in the data",
    )
    axes.set(
        xscale="log", xlim=(0.9, len(chances)), ylim=(-0.03, 1.03), ylabel="cumulative probability"
    )
    axes.set_xlabel("all pictures: the data's first, each by probability")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.legend(loc="center right")
