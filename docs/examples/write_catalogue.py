"""Writes the catalogue and the tasks' pictures: python docs/examples/write_catalogue.py FOLDER"""

import inspect
import sys
from pathlib import Path

import numpy as np

from ctaskfw import Task, plots
from ctaskfw.contracts.abilities import declared_names
from ctaskfw.contracts.parameters import parameters
from ctaskfw.contracts.spelling import spell
from ctaskfw.registry.discovery import Registry
from ctaskfw.registry.resolve import resolve_one
from ctaskfw.scoring.running import designs_of
from ctaskfw.simulation.guessing import guessed
from ctaskfw.simulation.plan import Planner
from ctaskfw.simulation.randomness import Streams
from ctaskfw.testing.checking import RULES

REGISTRY = Registry()
SHOWN = {"six-types": ":type=2", "bandit": ":arms=3:schedule=drifting:drift=0.15"}
TRIALS = 36


def plain(text):
    return str(text).replace("|", "\\|").replace("_", "\\_") if "`" not in str(text) else text


def markdown(rows):
    lines = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    return "\n".join("| " + " | ".join(map(plain, line)) + " |" for line in lines)


def entry(offer):
    summary, _, details = inspect.cleandoc(offer.cls.__doc__).partition("\n\n")
    yield f"### `{offer.name}`"
    yield " ".join(summary.split())
    # Equations keep their lines and their underscores.
    yield f"```text\n{details}\n```" if details and offer.kind == "learner" else details
    if offer.kind == "effect":
        effect = resolve_one("effect", offer.name, REGISTRY)
        designs = designs_of(effect, REGISTRY).items()
        yield "\n".join(f"- {group + ': ' if group else ''}{text}" for group, text in designs)
        yield f"The smallest size that counts is {effect.plugin.least}. {effect.plugin.evidence}"
    common = parameters(Task) if offer.kind == "task" else {}
    rows = [
        [
            f"`{name}`",
            spell(p.default),
            p.allowed,
            " to ".join(map(spell, p.fit_range or ())),
            p.doc,
        ]
        for name, p in parameters(offer.cls).items()
        if p != common.get(name) and not p.rest
    ]
    if rows:
        rows.insert(0, ["Parameter", "Default", "Allowed", "Fitted in", "Meaning"])
        yield markdown([row if offer.kind == "learner" else row[:3] + row[4:] for row in rows])
    if latents := declared_names(offer.cls(), "latents") if offer.kind == "learner" else ():
        yield f"Latents: {', '.join(f'`{name}`' for name in latents)}."
    yield " ".join(getattr(offer.cls, "cite", "").splitlines())


def catalogue():
    yield "# Catalogue"
    yield "Every built-in, as its code describes it. `examples/write_catalogue.py` writes this."
    for kind in "task", "learner", "evaluator", "effect":
        yield f"## {kind.capitalize()}s"
        for offer in REGISTRY.offers:
            if (offer.kind, offer.package) == (kind, "ctaskfw"):
                yield from entry(offer)
    yield "## Checks"
    yield "Each applies where it can. Each parameter also gets `parameter[NAME]`: it has an effect."
    for kind, rules in RULES.items():
        rows = [[f"`{rule.name}`", rule.rule] for rule in rules if not rule.invariant]
        yield markdown([[f"{kind.capitalize()} check", "Rule"], *rows])


def grid(experiment, inputs, responses, more=0):
    """Inputs above, and responses below, with a column for each item or trial."""
    rows = [
        f"{factor.name} = {level}".removesuffix(" = ")
        for factor in experiment.factors
        for level in factor.levels or [""]
    ]
    used = np.flatnonzero(inputs.any(axis=0) & (rows != ["context = always the same"]))
    cells = np.vstack([inputs.T[used], np.full((1, len(inputs)), np.nan), responses.T])
    figure = plots.figure(1.8 + 0.24 * cells.shape[1], 0.9 + more + 0.2 * cells.shape[0])
    axes = figure.subplots()
    edges = (np.arange(size + 1) - 0.5 for size in cells.shape[::-1])
    style = {"cmap": "Greys", "edgecolors": "#9db4c8", "linewidth": 0.6, "vmin": 0, "vmax": 1}
    axes.pcolor(*edges, np.ma.masked_invalid(cells), **style)
    labels = (f"→ {label}" for label in experiment.responses)
    plots.ticks(axes, [*(rows[column] for column in used), "", *labels], "y")
    axes.set(frame_on=False, ylim=(len(cells) - 0.5, -0.5))
    axes.tick_params(length=0)
    return figure, axes


def table(experiment):
    shown = np.arange(len(experiment.items))
    if experiment.phases[0].reset:
        shown = np.flatnonzero(experiment.counts[0])
    answers = experiment.probabilities[shown]
    answers = np.where(answers.any(axis=1, keepdims=True), answers, np.nan)
    figure, axes = grid(experiment, experiment.inputs[shown], answers)
    names = [experiment.names[n] + "*" * (not experiment.items[n].count) for n in shown]
    axes.set_xticks(range(len(names)), names, rotation=90 * (max(map(len, names)) > 3), size=8)
    return figure


def first_trials(plan):
    log = guessed(plan, 0, TRIALS, is_expert=True)[:TRIALS]
    made = log.responses[:, None] == np.arange(log.options.shape[1])
    figure, axes = grid(
        plan.layout.experiment, log.inputs, np.where(made, 1, 0.2 * log.options), 0.2
    )
    rewards = [f"{reward:g}" for reward in log.rewards]
    axes.set_xticks(range(len(log)), rewards, rotation=90 * (max(map(len, rewards)) > 2), size=8)
    axes.set_xlabel("reward on each trial")
    if not log.columns.done.all():
        for end in np.flatnonzero(log.columns.done):
            axes.axvline(end + 0.5, color=plots.COLOURS[5], linewidth=1.5)
        axes.set_xlabel("reward on each step; a line ends an episode")
    return figure


def pictures(experiment):
    shown = experiment.inputs[:: 1 + len(experiment.items) // 15].reshape(-1, *experiment.image)
    figure = plots.figure(7, 0.7 if experiment.image[0] > 1 else 0.3)
    plots.images(figure.subplots(), shown, len(shown))
    return figure


def draw_tasks(folder):
    for name in (x.name for x in REGISTRY.offers if (x.kind, x.package) == ("task", "ctaskfw")):
        task = resolve_one("task", name + SHOWN.get(name, ""), REGISTRY).plugin
        plan = Planner(task).plan(Streams(0, 0))
        built = plan.layout.experiment
        with plots.style():
            drawn = (
                first_trials(plan) if built.worlds else (pictures if built.image else table)(built)
            )
            drawn.savefig(folder / f"task-{name}.png", dpi=100)


folder = Path(sys.argv[1])
(folder / "figures").mkdir(exist_ok=True)
(folder / "catalogue.md").write_text(
    "\n\n".join(filter(None, catalogue())) + "\n", encoding="utf-8"
)
draw_tasks(folder / "figures")
