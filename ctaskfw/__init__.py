"""Can this model learn this task, and does it generalise as people do?"""

from ctaskfw.api import load, report, reproduce, run, train
from ctaskfw.contracts import Evaluator, Learner, Task
from ctaskfw.describe import available, show
from ctaskfw.errors import Diverged, Skip, UsageError
from ctaskfw.experiment import Experiment, Item, Phase, Symmetry
from ctaskfw.fitting.curves import fit_curves
from ctaskfw.fitting.fits import Fits
from ctaskfw.fitting.recovery import recover, simulate_subjects
from ctaskfw.fitting.subjects import fit
from ctaskfw.hooks import hookimpl
from ctaskfw.label import Label
from ctaskfw.matrix import Matrix
from ctaskfw.parameters import param
from ctaskfw.record import Record
from ctaskfw.results import Results
from ctaskfw.scaffold import new
from ctaskfw.statistics import Comparison, Estimate, estimate, paired
from ctaskfw.study import Claim, Study
from ctaskfw.symmetry import with_symmetries
from ctaskfw.taskfile import FileTask
from ctaskfw.trials import Array, Rng, Space, Trials

__all__ = [
    "Array", "Claim", "Comparison", "Diverged", "Estimate", "Evaluator", "Experiment", "FileTask",
    "Fits", "Item", "Label", "Learner", "Matrix", "Phase", "Record", "Results", "Rng", "Skip", "Space",
    "Study", "Symmetry", "Task", "Trials", "UsageError", "available", "estimate", "fit", "fit_curves",
    "hookimpl", "load", "new", "paired", "param", "recover", "report", "reproduce", "run", "show",
    "simulate_subjects", "train", "with_symmetries",
]  # fmt: skip
