"""The Python API. The command line is a thin layer on it."""

import inspect
from pathlib import Path
from typing import Any

import attrs

from ctaskfw.contracts.errors import UsageError, unknown
from ctaskfw.engine.database import FILE
from ctaskfw.engine.folder import open_folder
from ctaskfw.engine.store import Store, open_store
from ctaskfw.fitting import stored
from ctaskfw.fitting.fits import Fits
from ctaskfw.matrix.experimentfile import ExperimentFile
from ctaskfw.matrix.runner import run_matrices
from ctaskfw.pipeline import Options
from ctaskfw.registry.discovery import Files, Registry, plugin_paths
from ctaskfw.registry.resolve import resolve_one, without_ranges
from ctaskfw.reporting import outputs
from ctaskfw.results.results import Results
from ctaskfw.scoring.card import Scorecard
from ctaskfw.simulation.plan import Planner
from ctaskfw.simulation.randomness import Streams
from ctaskfw.simulation.record import Record
from ctaskfw.simulation.runs import simulate


def run(
    tasks: Any = None,
    learners: Any = None,
    evaluators: Any = None,
    *,
    experiment: str | Path | None = None,
    runs: int | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    out: str | Path | None = None,
    plugins: Files = (),
    scheduler: Any = None,
) -> Any:
    """Run every task with every learner, by default 50 times from seed 0.

    Tasks, learners and evaluators are SPECs, classes or instances: one, or a list. Arguments
    override the `experiment` file. `jobs` defaults to the cores available; 0 works in this
    process, for debugging. `scheduler` is a Dask address or Client. With `out`, the work is
    stored there and reused, and the result files are written. Returns Results or, for the manifest
    of another command, what that returns.
    """
    file = ExperimentFile.read(experiment) if experiment else ExperimentFile()
    if file.command:
        if tasks is not None or evaluators is not None:
            raise UsageError(
                f"{experiment} records `{file.command}`, which takes no -t or -e here."
            )
        flags = {"learners": learners, "runs": runs, "seed": seed, "jobs": jobs, "out": out}
        stated = {key: value for key, value in flags.items() if value is not None}
        files = plugin_paths(file.arguments.get("plugins", ()), plugins)
        return _again(
            file.command, {**file.arguments, **stated, "plugins": files, "scheduler": scheduler}
        )
    given = {"tasks": tasks, "learners": learners, "evaluators": evaluators}
    overrides = {key: value for key, value in given.items() if value is not None}
    registry = Registry(file.plugins, plugins)
    return run_matrices(
        [attrs.evolve(matrix, **overrides) for matrix in file.matrices],
        file.runs if runs is None else runs,
        Options(
            registry,
            file.seed if seed is None else seed,
            jobs,
            scheduler,
            file.out if out is None else out,
        ),
        study=resolve_one("study", file.study, registry) if file.study and not overrides else None,
    )


def _again(command: str, arguments: dict[str, Any]) -> Any:
    from ctaskfw.fitting import curves, recovery, subjects
    from ctaskfw.scoring.running import score

    commands: Any = {
        "fit": subjects.fit,
        "fit-curves": curves.fit_curves,
        "recover": recovery.recover,
        "score": score,
    }
    if command not in commands:
        raise unknown("command", command, commands)
    known = inspect.signature(commands[command]).parameters
    if strange := arguments.keys() - known.keys():
        raise unknown(f"setting of `{command}`", min(strange), known)
    return commands[command](**arguments)


def reproduce(
    study: Any,
    *,
    runs: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    out: str | Path | None = None,
    plugins: Files = (),
    scheduler: Any = None,
) -> Results:
    """Run a study. Its verdicts are in `results.claims`."""
    registry = Registry(plugins)
    chosen = resolve_one("study", study, registry)
    return run_matrices(
        list(chosen.plugin.matrices()),
        getattr(chosen.plugin, "runs", 50) if runs is None else runs,
        Options(registry, seed, jobs, scheduler, out),
        study=chosen,
    )


def train(task: Any, learner: Any, *, run: int = 0, seed: int = 0, plugins: Files = ()) -> Record:
    """One run of a matrix, in this process, to look at the trained learner."""
    registry = Registry(plugins)
    plan = Planner(resolve_one("task", task, registry).plugin).plan(Streams(seed, run))
    return simulate(without_ranges(resolve_one("learner", learner, registry)).plugin, plan)[-1]


def load(folder: str | Path, back: int = 0) -> Results | Fits | Scorecard:
    """The results of the last command that finished in a folder, or of the one `back` before it."""
    with open_store(_with_store(folder), write=False) as store:
        return _restore(store, folder, back)


def report(folder: str | Path) -> Path:
    """Draw a folder's figures and report again from its store. Returns the report's path."""
    with open_folder(_with_store(folder), [outputs.REPORT]) as (store, opened):
        assert opened is not None
        outputs.write_report(_restore(store, folder, 0), opened)
        opened.replace_some()
        return opened.path / outputs.REPORT


def _with_store(folder: str | Path) -> Path:
    path = Path(folder).expanduser()
    if not (path / FILE).is_file():
        raise UsageError(
            f"{folder} holds no results: it has no {FILE}. Give the folder of an earlier --out."
        )
    return path


def _restore(store: Store, folder: str | Path, back: int) -> Results | Fits | Scorecard:
    described = store.description(back)
    if described is None:
        raise UsageError(
            f"No such command has finished in {folder}. If one was stopped, run it again."
        )
    restorers: Any = {"matrix": Results.restore, "scorecard": Scorecard.restore}
    restored: Results | Fits | Scorecard = restorers.get(described["kind"], stored.restore)(
        described, store
    )
    return restored
