"""The command line: a thin layer on the Python API."""

import io
import json
import sys
import textwrap
import warnings
from collections.abc import Callable
from typing import Any

import click

import ctaskfw
from ctaskfw.contracts.errors import UsageError
from ctaskfw.engine.serving import spare_the_collector
from ctaskfw.registry.discovery import PLURALS

_INTERRUPTED = 130
Decorator = Callable[[Callable[..., None]], Callable[..., None]]


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        spare_the_collector()
        if isinstance(sys.stdout, io.TextIOWrapper):  # Not every terminal has ± and σ.
            sys.stdout.reconfigure(errors="replace")
        warnings.showwarning = lambda message, *_, **__: click.echo(f"Warning: {message}", err=True)
        try:
            return super().invoke(ctx)
        except UsageError as error:
            click.echo(f"Error: {error}", err=True)
            sys.exit(2)
        except KeyboardInterrupt:
            click.echo("Stopped. With --out, the same command carries on from here.", err=True)
            sys.exit(_INTERRUPTED)


def _options(*options: Decorator) -> Decorator:
    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _specs(kind: str, text: str, required: bool = False) -> Decorator:
    return click.option(
        f"-{kind[0]}",
        f"--{kind}",
        f"{kind}s",
        multiple=True,
        metavar="SPEC",
        help=text,
        required=required,
    )


def _columns(flag: str, text: str, required: bool = False, metavar: str = "COLS") -> Decorator:
    """Columns may be joined by +, or the flag repeated."""
    return click.option(
        flag,
        multiple=True,
        metavar=metavar,
        help=text,
        required=required,
        callback=lambda _, __, given: "+".join(given) or None,
    )


def _once(*flags: str, **settings: Any) -> Decorator:
    """click would silently keep the last of several."""

    def only(_: object, option: click.Parameter, given: tuple[str, ...]) -> str | None:
        if len(given) > 1:
            raise UsageError(f"{option.opts[-1]} takes one value here, but was given {len(given)}.")
        return given[0] if given else None

    return click.option(*flags, multiple=True, callback=only, **settings)


_plugins = click.option(
    "--plugin", "plugins", multiple=True, metavar="FILE.py", help="Load the plugins in a file."
)
_working = _options(
    click.option("--seed", type=int, help="The root seed.  [default: 0]"),
    click.option(
        "--jobs", type=int, help="Worker processes; 0 works in this one.  [default: the cores]"
    ),
    click.option(
        "--out", metavar="DIR", help="Store the work here, reuse it, and write the files."
    ),
    _plugins,
    click.option("--scheduler", metavar="ADDRESS", help="Work on this Dask cluster."),
)


def _call(function: Callable[..., Any], **options: Any) -> None:
    """Print the results of a call with the options that were given."""
    results = function(**{key: value for key, value in options.items() if value not in (None, ())})
    click.echo(repr(results))
    if results.folder:
        click.echo(
            f"Reused {results.reused:,} of {results.size}. Report: {results.folder / 'report.html'}"
        )
    sys.exit(0 if results.ok else 1)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="ctaskfw")
def main() -> None:
    """Can this model learn this task, and does it generalise as people do?

    \b
    A SPEC is name:parameter=value:parameter=value. A comma sweeps, and a plus joins a list:
      ctaskfw run -t double-context:holdout=A1+B1 -l dbn -l mlp:hidden=10,40 --out results
    """


@main.command("list")
@click.argument("kinds", nargs=-1, metavar="[KIND]...", type=click.Choice(list(PLURALS.values())))
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@_plugins
def list_(kinds: tuple[str, ...], as_json: bool, plugins: tuple[str, ...]) -> None:
    """List the tasks, learners, evaluators, effects and studies, or only the kinds named."""
    available = ctaskfw.available(plugins)
    if kinds:
        available = {kind: available[kind] for kind in (*kinds, "problems")}
    if as_json:
        click.echo(json.dumps(available, indent=2))
        return
    problems = available.pop("problems")
    width = max(
        (len(offer["name"]) for offers in available.values() for offer in offers), default=0
    )
    for kind, offers in available.items():
        click.echo(kind.capitalize())
        for offer in offers:
            summary = textwrap.shorten(offer["summary"], 96 - width, placeholder="…")
            click.echo(f"  {offer['name']:{width}}  {summary}")
    if problems:
        click.echo("\n  ".join(["Problems", *problems]))


@main.command()
@click.argument("spec")
@_plugins
def show(spec: str, plugins: tuple[str, ...]) -> None:
    """Describe a plugin: its parameters and, for a task, its items."""
    click.echo(ctaskfw.show(spec, plugins))


@main.command()
@click.argument("experiment", required=False, metavar="[EXPERIMENT.toml]")
@_specs("task", "A task, or a .csv file. Repeat for more.")
@_specs("learner", "A learner. Repeat for more.")
@_specs("evaluator", "An evaluator to run besides `error`. Repeat for more.")
@click.option("--runs", type=int, help="Runs of each cell.  [default: 50]")
@_working
def run(**options: Any) -> None:
    """Run every task with every learner. Flags override the experiment file."""
    _call(ctaskfw.run, **options)


@main.command()
@click.argument("study")
@click.option("--runs", type=int, help="Runs of each cell.  [default: the study's]")
@_working
def reproduce(**options: Any) -> None:
    """Run a study, and test its paper's claims."""
    _call(ctaskfw.reproduce, **options)


@main.command()
@click.argument("learners", nargs=-1, metavar="[LEARNER]...")
@click.option(
    "--effect", "effects", multiple=True, metavar="NAME", help="Only this one. It repeats."
)
@click.option(
    "--explore", is_flag=True, help="Add the share of the parameter space that shows each."
)
@click.option("--runs", type=int, help="Runs of each task.  [default: 100]")
@_working
def score(**options: Any) -> None:
    """Which human learning effects does each learner show? With none named, it scores them all."""
    _call(ctaskfw.score, **options)


@main.command()
@click.argument("folder", metavar="DIR")
def report(folder: str) -> None:
    """Draw the figures and report.html again from stored results."""
    click.echo(ctaskfw.report(folder))


@main.command()
@click.argument("names", nargs=-1, required=True, metavar="NAME...")
@_plugins
def check(names: tuple[str, ...], plugins: tuple[str, ...]) -> None:
    """Property-test tasks, learners, evaluators and effects. A NAME may be a SPEC."""
    from ctaskfw import testing
    from ctaskfw.engine.progress import CLEAR_LINE, announced
    from ctaskfw.testing.checking import in_turn

    counts = dict.fromkeys(("passed", "skipped", "failed"), 0)
    for outcome in in_turn(announced(testing.checks_for(*names, plugins=plugins))):
        if sys.stderr.isatty():
            click.echo(CLEAR_LINE, nl=False, err=True)
        click.echo(outcome)
        counts[outcome.status] += 1
    if counts["failed"]:
        click.echo('If it lacks a property by design, say so: inapplicable = {"CHECK": "why"}.')
    click.echo(
        "Checks: "
        + ", ".join(f"{count} {status}" for status, count in counts.items() if count)
        + "."
    )
    sys.exit(1 if counts["failed"] else 0)


@main.command()
@click.argument("kind", metavar="task|learner|evaluator|effect")
@click.argument("name")
@click.option("--batch", is_flag=True, help="A learner of whole phases, and not of one trial.")
@click.option("--world", is_flag=True, help="A task that answers back, and not a list of items.")
def new(kind: str, name: str, batch: bool, world: bool) -> None:
    """Write ./NAME, a package with a working plugin to edit."""
    from ctaskfw.scaffold import example_run

    folder = ctaskfw.new(kind, name, batch=batch, world=world)
    steps = (
        f"pip install -e ./{folder}",
        f"ctaskfw check {name}",
        example_run(kind, name, batch, world),
    )
    click.echo("\n  ".join([f"Wrote ./{folder}. Next:", *steps]))


_fitting = _options(
    _specs(
        "learner",
        "A learner. What it sets is fixed, and rate=0..0.5 is a range. Repeat for more.",
        required=True,
    ),
    click.option(
        "--starts", type=int, help="Starting points of each search.  [default: 8; 4 for curves]"
    ),
    _working,
)


@main.command()
@click.argument("data", nargs=-1, required=True, metavar="DATA...")
@_columns("--subject", "The columns that identify a subject, joined by +.", required=True)
@_columns("--choice", "The response. With -t, several make an episode.", required=True)
@_once("--outcome", metavar="COL", help="The right answer.")
@_once("--correct", metavar="COL", help="In place of --outcome: whether the choice was right.")
@_columns("--reward", "In place of --outcome: the number earned, as these columns' sum.")
@_once("--feedback", metavar="label|reward", help="reward: people heard only right or wrong.")
@_columns("--cues", "The columns that say what was shown.  [default: one situation]")
@_columns("--numeric", "Cues whose whole numbers are quantities.")
@_columns("--spelled", "Cues with a factor in each character.  [default: those like 011]")
@_once("--quantities", metavar="scaled|raw", help="raw: keep very large or small units.")
@_once("-t", "--task", metavar="SPEC", help="Take the inputs and responses from this task.")
@_columns("--options", "The responses on offer.")
@_columns("--reset", "Learning starts afresh whenever these change.")
@_columns("--missing", "More codes for no response, as in --missing=-1+99.", metavar="CODES")
@_columns("--responses", "All the responses.  [default: those in the data]", metavar="LABELS")
@click.option("--where", multiple=True, metavar="COL=VALUE", help="Keep these rows; != drops them.")
@_once("--by", metavar="COL", help="Compare the groups of subjects in this column.")
@_columns("--against", "Draw people and models against each of these columns.")
@_once("--method", metavar="mle|hierarchical", help="How to estimate.  [default: mle]")
@_once("--parameters", metavar="FILE", help="No search: score these values, by subject.")
@click.option("--recover", is_flag=True, help="Simulate each fitted model, and fit that again.")
@click.option("--simulations", type=int, help="Of each fitted model, to draw.  [default: 10]")
@_fitting
def fit(**options: Any) -> None:
    """Fit learners to each subject's choices, and compare them."""
    _call(ctaskfw.fit, **options)


@main.command("fit-curves")
@click.argument("data", metavar="DATA.csv")
@_once("-t", "--task", required=True, metavar="SPEC", help="The task that the group learned.")
@click.option("--runs", type=int, help="Runs behind each model curve.  [default: 100]")
@_fitting
def fit_curves(**options: Any) -> None:
    """Fit learners to a group's error by block.

    The columns are `block`, `error`, and any parameter of the task that varies.
    """
    _call(ctaskfw.fit_curves, **options)


@main.command()
@_once("-t", "--task", required=True, metavar="SPEC", help="The task to simulate.")
@click.option("--subjects", type=int, help="Simulated subjects for each learner.  [default: 30]")
@_fitting
def recover(**options: Any) -> None:
    """Test parameter and model recovery on simulated subjects."""
    _call(ctaskfw.recover, **options)
