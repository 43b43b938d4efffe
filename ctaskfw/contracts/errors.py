"""The ways in which work can stop short."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice


class UsageError(ValueError):
    """Bad usage or input. The message names the cause; the command line exits with 2."""


class Skip(Exception):
    """Raise it, with the reason, when a task, learner and evaluator cannot work together."""


class Diverged(ArithmeticError):
    """Raise it, naming the parameter to lower, when learning has run away."""


def listing(names: Iterable[object], most: int = 20, joint: str = ", ") -> str:
    shown = [str(name) for name in islice(names, most + 1)]
    return joint.join(shown[:most] + ["…"] * (len(shown) > most))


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
    if isinstance(error, UsageError | Skip):
        return str(error)
    return f"{type(error).__name__}: {error}"
