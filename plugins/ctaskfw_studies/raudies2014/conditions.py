"""The conditions of the paper's figures, and the authors' results for them."""

import csv
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

import attrs

from ctaskfw import Array, Estimate, Results, estimate

NETWORKS = {"dbn": "DBN", "mlp": "MLP", "dbn-lp": "DBN+LP"}
SWEEPS = {
    "repetitions": (100, 150, 200, 300, 400, 800),
    "hidden": (10, 20, 30, 40, 50, 60, 70, 80),
    "layers": (1, 2, 3, 4, 5, 6),
}
HOLDOUTS = {
    2: ("A1+B1", "A1+A2", "A1+A4", "A1+B4", "A1+C1", "A1+C4"),
    3: ("A1+A2+A3", "A1+B1+C1", "A1+A2+B2", "A1+C2+D2", "A1+B2+D2", "A1+A2+A4"),
    4: ("A1+B1+C1+D1", "A1+A2+A3+A4", "A1+B1+A2+B2", "A1+B1+A4+B4", "A1+C1+A2+C2", "A1+D1+A4+D4"),
}
FIGURE_4 = tuple(holdout for sets in HOLDOUTS.values() for holdout in sets)
INCREMENTAL_REPETITIONS = 150, 200, 300, 400
PRINTED_READOUT = "dbn-lp:readout_rate=0.01:fires_for=first"


@attrs.frozen
class Condition:
    """One bar of Figure 3 or 4. The defaults are the paper's."""

    network: str
    holdout: str = "A1+B1"
    repetitions: int = 200
    hidden: int = 40
    layers: int = 3

    @property
    def task(self) -> str:
        return f"double-context:holdout={self.holdout}:repetitions={self.repetitions}"

    @property
    def learner(self) -> str:
        hidden = f":hidden={self.hidden}" if self.network in NETWORKS else ""
        return (
            self.network
            + hidden
            + (f":layers={self.layers}" if self.network in ("dbn", "dbn-lp") else "")
        )

    def values(self, results: Results, metric: str = "error") -> Array:
        return results.values(metric, self.learner, self.task)

    def mean(self, results: Results) -> Estimate:
        return estimate(self.values(results))


def sweep(network: str, parameter: str) -> Iterator[tuple[int, Condition]]:
    for value in SWEEPS[parameter] if (network, parameter) != ("mlp", "layers") else ():
        yield value, attrs.evolve(Condition(network), **{parameter: value})  # type: ignore[arg-type]


def thirty_two(schedule: str, repetitions: int) -> str:
    return f"double-context-32:schedule={schedule}:repetitions={repetitions}"


@attrs.frozen
class Reference:
    """For `dbn` and `dbn-lp`, what the authors' program gives (ModelDB 194883, under GNU Octave).
    For `mlp`, what an independent implementation gives."""

    mean: float
    sd: float
    n: int

    def tolerance(self, ours: Estimate) -> float:
        return float(0.01 + 3.5 * (self.sd**2 / self.n + ours.sem**2) ** 0.5)


@cache
def references() -> dict[Condition, Reference]:
    rows = csv.DictReader(files(__package__).joinpath("reference.csv").read_text().splitlines())
    return {
        Condition(
            row["learner"],
            row["holdout"],
            int(row["repetitions"]),
            int(row["hidden"]),
            int(row["layers"] or 3),
        ): Reference(float(row["mean"]), float(row["sd"]), int(row["n"]))
        for row in rows
    }
