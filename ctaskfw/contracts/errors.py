"""The ways in which work can stop short."""

import os
import traceback
from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice, pairwise
from pathlib import Path

_CORE = str(Path(__file__).parent.parent) + os.sep
_LIBRARIES = {"attr", "cloudpickle", "hypothesis", "loky", "numba", "numpy", "scipy"}
_PYTHON = str(Path(os.__file__).parent) + os.sep


class UsageError(ValueError):
    """Bad usage or input. The message names the cause; the command line exits with 2."""


class Skip(Exception):
    """Raise it, with the reason, when a task, learner and evaluator cannot work together."""


class Diverged(ArithmeticError):
    """Raise it, naming the parameter to lower, when learning has run away."""


class NotFinite(Diverged):
    """Divergence, or some other fault, that the learner did not notice itself."""


def listing(names: Iterable[object], most: int = 20, joint: str = ", ") -> str:
    shown = [str(name) for name in islice(names, most + 1)]
    return joint.join([*shown[:most], "…"] if len(shown) > most else shown)


def unknown(what: str, name: str, choices: Iterable[str]) -> UsageError:
    """The error for a name that is not among the choices, with the nearest one."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if not by_folded:
        return UsageError(f"Unknown {what} '{name}': there are none.")
    nearest = get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.5)
    hint = f" Did you mean '{by_folded[nearest[0]]}'?" if nearest else ""
    if "," in name and all(part.strip().casefold() in by_folded for part in name.split(",")):
        hint = f" Did you mean '{name.replace(',', '+')}'?"
    return UsageError(f"Unknown {what} '{name}'.{hint} Choose from: {listing(by_folded.values())}.")


def explain(error: BaseException) -> str:
    """With the plugin's own line, if the error came through one."""
    if isinstance(error, UsageError | Skip):
        return str(error)
    text = f"{type(error).__name__}: {error}"
    if isinstance(error, Diverged) or not (frame := own_frame(error)):
        return text
    line = f": {frame.line}" if frame.line else ""
    return f"{text} (at {Path(frame.filename).name}, line {frame.lineno}{line})"


def own_frame(error: BaseException) -> traceback.FrameSummary | None:
    """The last step of an error's traceback in the file that the core called into."""
    frames = traceback.extract_tb(error.__traceback__)
    outside = [
        frame
        for caller, frame in pairwise(frames)
        if caller.filename.startswith(_CORE) and _is_a_plugins(frame.filename)
    ]
    if not outside:
        return None
    return [frame for frame in frames if frame.filename == outside[-1].filename][-1]


def _is_a_plugins(file: str) -> bool:
    """The core itself calls only Python's modules, and a few libraries."""
    if "site-packages" in file:
        return not file.startswith(_CORE) and not _LIBRARIES.intersection(Path(file).parts)
    return not file.startswith((_CORE, _PYTHON, "<attrs", "<frozen"))
