"""The claims of the paper's Results and Discussion, and then our own findings."""

from collections.abc import Iterable, Iterator

import numpy as np

from ctaskfw import Array, Claim, Estimate, Results, estimate, paired
from ctaskfw_studies.raudies2014 import conditions
from ctaskfw_studies.raudies2014.conditions import FIGURE_4, HOLDOUTS, NETWORKS, Condition, sweep
from ctaskfw_studies.verdicts import RELIABLY, listed, lower, near

BOTH_PROBES = 2 / 16
# The paper reads its numbers off bars. We allow a quarter of one item, in the mean over runs.
ABOUT = 1 / 64
# And one item, where it says only "at chance" of a set of 16.
ROUGHLY = 1 / 16


def all_claims(results: Results) -> Iterator[Claim]:
    for part in _learning, _tuning, _generalising, _incremental, _ours:
        yield from part(results)


def _pooled(results: Results, cells: Iterable[Condition], metric: str = "error") -> Array:
    return np.asarray(np.mean([cell.values(results, metric) for cell in cells], axis=0))


def _figure_4(
    results: Results, network: str, holdouts: Iterable[str] = FIGURE_4, metric: str = "error"
) -> Array:
    return _pooled(results, (Condition(network, holdout) for holdout in holdouts), metric)


def _learning(results: Results) -> Iterator[Claim]:
    for network, name in NETWORKS.items():
        found = {name: Condition(network, "none").mean(results)}
        yield near(f"{name} makes no error when all 16 items are trained.", found, 0, 0)
    raw = Condition("lp", "none").values(results)
    yield Claim(
        "A perceptron alone cannot learn the task.",
        "errors in every run",
        estimate(raw),
        raw.min() > 0,
    )
    for network in "dbn", "mlp":
        found = {NETWORKS[network]: Condition(network).mean(results)}
        yield near(
            f"With A1 and B1 held out, {NETWORKS[network]} has an error of 0.125.",
            found,
            BOTH_PROBES,
            ABOUT,
        )
    read_out = Condition("dbn-lp").values(results)
    yield lower(
        "Adding the perceptron brings that below 0.125.",
        ("DBN+LP", read_out),
        ("0.125", BOTH_PROBES),
    )
    perfect = int((read_out == 0).sum())
    yield Claim(
        "For some initialisations the perceptron then gets all 16 items right.",
        "at least 1 run",
        f"{perfect} of {len(read_out)} runs",
        perfect > 0,
    )


def _tuning(results: Results) -> Iterator[Claim]:
    def means(network: str, parameter: str, wanted: Iterable[int]) -> dict[str, Estimate]:
        return {
            f"{value}": cell.mean(results)
            for value, cell in sweep(network, parameter)
            if value in wanted
        }

    def pooled(network: str, parameter: str, wanted: Iterable[int]) -> Array:
        return _pooled(
            results, (cell for value, cell in sweep(network, parameter) if value in wanted)
        )

    above_100 = range(101, 801)
    for network, panel in ("dbn", "3A"), ("mlp", "3B"):
        text = f"Above 100 repetitions, {NETWORKS[network]} stays at 0.125 (Fig. {panel})."
        yield near(text, means(network, "repetitions", above_100), BOTH_PROBES, ABOUT)
    yield lower(
        "100 repetitions are too few for DBN (Fig. 3A).",
        ("above 100", pooled("dbn", "repetitions", above_100)),
        ("100", pooled("dbn", "repetitions", [100])),
    )
    yield lower(
        "Above 100 repetitions, DBN+LP is below 0.125 (Fig. 3C).",
        ("DBN+LP", pooled("dbn-lp", "repetitions", above_100)),
        ("0.125", BOTH_PROBES),
    )

    yield near(
        "With more than 10 hidden units, DBN is at 0.125 (Fig. 3D).",
        means("dbn", "hidden", range(11, 81)),
        BOTH_PROBES,
        ABOUT,
    )
    yield lower(
        "More than 50 hidden units make MLP worse (Fig. 3E).",
        ("10 to 50", pooled("mlp", "hidden", range(51))),
        ("60 to 80", pooled("mlp", "hidden", range(51, 81))),
    )
    sizes = means("dbn-lp", "hidden", range(81))
    best = min(sizes, key=lambda size: sizes[size].mean)
    yield Claim(
        "20 to 30 hidden units are best for DBN+LP (Fig. 3F).",
        "the lowest mean at 20 or 30",
        listed(sizes),
        best in ("20", "30"),
    )

    yield near(
        "DBN is around 0.125 at any depth but two layers (Fig. 3G).",
        means("dbn", "layers", [1, 3, 4, 5, 6]),
        BOTH_PROBES,
        ABOUT,
    )
    yield lower(
        "With two layers DBN is worse (Fig. 3G).",
        ("other depths", pooled("dbn", "layers", [1, 3, 4, 5, 6])),
        ("two layers", pooled("dbn", "layers", [2])),
    )
    yield lower(
        "DBN+LP is better with more than one layer (Fig. 3H).",
        ("2 to 6 layers", pooled("dbn-lp", "layers", range(2, 7))),
        ("one layer", pooled("dbn-lp", "layers", [1])),
    )


def _generalising(results: Results) -> Iterator[Claim]:
    for network, name in NETWORKS.items():
        two, three, four = (_figure_4(results, network, sets) for sets in HOLDOUTS.values())
        found = {
            f"{size} items": estimate(each)
            for size, each in zip(HOLDOUTS, (two, three, four), strict=True)
        }
        rises = paired(two, three) and paired(three, four)
        yield Claim(
            f"{name}'s error rises with the size of the hold-out (Fig. 4).",
            f"2 < 3 < 4 items ({RELIABLY})",
            listed(found),
            rises,
        )
    solved = {
        holdout: Condition("mlp", holdout).mean(results)
        for holdout in ("A1+A2", "A1+C1", "A1+C1+A2+C2")
    }
    yield near("MLP solves three of the sets (Fig. 4C).", solved, 0, ABOUT)
    read_out = "DBN+LP", _figure_4(results, "dbn-lp")
    for network in "dbn", "mlp":
        yield lower(
            f"DBN+LP is best overall: over Figure 4 it beats {NETWORKS[network]}.",
            read_out,
            (NETWORKS[network], _figure_4(results, network)),
        )
    probes = "probe error over Figure 4", _figure_4(results, "dbn-lp", metric="probe_error")
    yield lower(
        "DBN+LP generalises: it answers unseen items better than by guessing.",
        probes,
        ("chance", 0.5),
    )


def _incremental(results: Results) -> Iterator[Claim]:
    def values(schedule: str, repetitions: int, metric: str = "error") -> Array:
        return results.values(metric, "dbn-lp", conditions.thirty_two(schedule, repetitions))

    def means(schedule: str, metric: str, counts: Iterable[int]) -> dict[str, Estimate]:
        return {
            f"{count} repetitions": estimate(values(schedule, count, metric)) for count in counts
        }

    medium, large = conditions.INCREMENTAL_REPETITIONS[:2], conditions.INCREMENTAL_REPETITIONS[2:]
    for count in conditions.INCREMENTAL_REPETITIONS:
        better, worse = ("incremental", "joint") if count in medium else ("joint", "incremental")
        text = f"At {count} repetitions, {better} training has the lower error on all 32 items."
        yield lower(text, (better, values(better, count)), (worse, values(worse, count)))
    yield near(
        "At 150 and 200 repetitions, incremental training learns the second set.",
        means("incremental", "error[set 2]", medium),
        0,
        ABOUT,
    )
    yield near(
        "There, joint training is at chance on the second set.",
        means("joint", "error[set 2]", medium),
        0.5,
        ROUGHLY,
    )

    def first_set(phase: str) -> Array:
        tasks = [conditions.thirty_two("incremental", count) for count in large]
        return results.values("error[set 1]", "dbn-lp", tasks, phase)

    yield lower(
        "Above 200 repetitions, incremental training unlearns the first set.",
        ("before the second", first_set("first")),
        ("after it", first_set("second")),
    )


def _ours(results: Results) -> Iterator[Claim]:
    compared = [(cell.mean(results), known) for cell, known in conditions.references().items()]
    met = sum(abs(ours.mean - known.mean) <= known.tolerance(ours) for ours, known in compared)
    yield Claim(
        "Ours: the results agree with the reference values.",
        "each within 0.01 + 3.5 standard errors of the difference",
        f"{met} of {len(compared)} conditions",
        met == len(compared),
    )
    yield lower(
        "Ours: over Figure 4, guessing on every probe beats the best network.",
        ("lookup", _figure_4(results, "lookup")),
        ("DBN+LP", _figure_4(results, "dbn-lp")),
    )
    printed = results.values("error", conditions.PRINTED_READOUT, Condition("dbn-lp").task)
    yield lower(
        "Ours: the read-out as the paper prints it does worse than the program's.",
        ("program", Condition("dbn-lp").values(results)),
        ("paper", printed),
    )
    leaked = {
        holdout: estimate(Condition("dbn-lp", holdout).values(results, "error_with_leak"))
        for holdout in HOLDOUTS[2]
    }
    yield near(
        "Ours: clamping the true label in the read-out would remove the errors, by leakage.",
        leaked,
        0,
        ABOUT,
    )
