"""The study's figures."""

import numpy as np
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
    top, bottom = whole.subfigures(2, height_ratios=[1, 1])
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
        "The negative phase",
        "Adaptation",
        *(f"Receptive fields, {name}" for name in study.FIELDS),
    ]
    whole, (phases, modes, *fields) = plots.panels(titles, 2, (4.6, 3.3))
    for colour, (name, spec) in enumerate(study.PHASES.items()):
        chances = np.mean(results.arrays("probabilities", spec, study.BARS), axis=0)
        phases.plot(
            range(1, len(chances) + 1), np.cumsum(chances), color=plots.COLOURS[colour], label=name
        )
    phases.axvspan(0.9, 14.5, color="#eeeeee", label="the 14 pictures in the data")
    phases.set(
        xscale="log",
        xlabel="the 512 pictures: the data's first, then by probability",
        ylabel="cumulative probability",
        xlim=(0.9, 512),
        ylim=(0, 1.03),
    )
    phases.xaxis.set_major_formatter("{x:g}")
    phases.legend(loc="center right")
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
    modes.legend(loc="lower right")
    for axes, spec in zip(fields, study.FIELDS.values(), strict=True):
        plots.images(
            axes, results.arrays("receptive fields", spec, study.SMALL_SHAPES)[0], 8, signed=True
        )
        axes.set_xlabel(
            f"the 48 strongest; radius {results.mean('field_radius', spec, study.SMALL_SHAPES)} pixels"
        )
    return whole
