"""Can this model learn this task, and does it generalise as people do?"""

from importlib import import_module
from typing import TYPE_CHECKING

from ctaskfw.contracts.abilities import offers
from ctaskfw.contracts.design import Design
from ctaskfw.contracts.effect import Effect, GroupScores
from ctaskfw.contracts.errors import Diverged, Skip, UsageError
from ctaskfw.contracts.experiment import Experiment, Item, Phase, Symmetry
from ctaskfw.contracts.onetrial import Outcome, Trial, softmax, unchecked
from ctaskfw.contracts.parameters import param
from ctaskfw.contracts.plugins import Evaluator, Learner, OneTrialLearner, Task
from ctaskfw.contracts.symmetry import with_symmetries
from ctaskfw.contracts.trials import Array, Rng, Space, Trials
from ctaskfw.contracts.world import Shown, World, earn, present
from ctaskfw.files.taskfile import FileTask
from ctaskfw.matrix.cells import Matrix
from ctaskfw.registry.discovery import available
from ctaskfw.registry.hooks import hookimpl
from ctaskfw.registry.label import Label
from ctaskfw.results.results import Results
from ctaskfw.results.statistics import Comparison, Estimate, estimate, paired
from ctaskfw.results.study import Claim, Study
from ctaskfw.simulation.compiled.cache import cached_jit
from ctaskfw.simulation.log import Log
from ctaskfw.simulation.onetrial import OneTrial
from ctaskfw.simulation.record import Record

if TYPE_CHECKING:
    from ctaskfw.api import load, report, reproduce, run, train
    from ctaskfw.describe import show
    from ctaskfw.fitting.curves import fit_curves
    from ctaskfw.fitting.fits import Fits
    from ctaskfw.fitting.recovery import recover
    from ctaskfw.fitting.simulated import simulate_subjects
    from ctaskfw.fitting.subjects import fit
    from ctaskfw.scaffold import new
    from ctaskfw.scoring.card import Scorecard
    from ctaskfw.scoring.running import judge, score
    from ctaskfw.scoring.verdicts import Finding
else:
    # Loaded on first use, so that plugins, workers and `ctaskfw list` start sooner.
    _MODULES = {
        "load": "api",
        "report": "api",
        "reproduce": "api",
        "run": "api",
        "train": "api",
        "show": "describe",
        "fit_curves": "fitting.curves",
        "Fits": "fitting.fits",
        "recover": "fitting.recovery",
        "simulate_subjects": "fitting.simulated",
        "fit": "fitting.subjects",
        "new": "scaffold",
        "Scorecard": "scoring.card",
        "judge": "scoring.running",
        "score": "scoring.running",
        "Finding": "scoring.verdicts",
    }

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'ctaskfw' has no attribute '{name}'")
        return getattr(import_module(f"ctaskfw.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "Array",
    "Claim",
    "Comparison",
    "Design",
    "Diverged",
    "Effect",
    "Estimate",
    "Evaluator",
    "Experiment",
    "FileTask",
    "Finding",
    "Fits",
    "GroupScores",
    "Item",
    "Label",
    "Learner",
    "Log",
    "Matrix",
    "OneTrial",
    "OneTrialLearner",
    "Outcome",
    "Phase",
    "Record",
    "Results",
    "Rng",
    "Scorecard",
    "Shown",
    "Skip",
    "Space",
    "Study",
    "Symmetry",
    "Task",
    "Trial",
    "Trials",
    "UsageError",
    "World",
    "available",
    "cached_jit",
    "earn",
    "estimate",
    "fit",
    "fit_curves",
    "hookimpl",
    "judge",
    "load",
    "new",
    "offers",
    "paired",
    "param",
    "present",
    "recover",
    "report",
    "reproduce",
    "run",
    "score",
    "show",
    "simulate_subjects",
    "softmax",
    "train",
    "unchecked",
    "with_symmetries",
]
