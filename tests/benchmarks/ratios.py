"""Our fits beside the peers', on one core."""

from functools import partial
from importlib import import_module

from timing import hold_to_one_core, print_table, seconds

hold_to_one_core()
np, ctaskfw, peers = map(import_module, ("numpy", "ctaskfw", "peers"))

ROUNDS = 3
PAPER = "double-context:holdout=A1+B1"


def dense_task(items, inputs):
    class Dense(ctaskfw.Task):
        def build(self, rng):
            return built

    rows = np.random.default_rng(0).random((items, inputs))
    built = ctaskfw.Experiment(
        [
            ctaskfw.Item(str(n), response="XY"[int(row[0] > 0.5)], input=row)
            for n, row in enumerate(rows)
        ]
    )
    return Dense(repetitions=1)


def compare(title, task, name, runs, **settings):
    """`runs` has the number of runs for each tool: stacks are fastest at different heights."""
    trials = ctaskfw.train(task, "chance").trials
    data = np.array(trials.inputs), np.array(trials.responses)
    spec = ":".join([name, *(f"{key}={value}" for key, value in settings.items())])
    calls = {
        ("ctaskfw", runs["ctaskfw"][0]): partial(
            ctaskfw.run, task, spec, runs=runs["ctaskfw"][0], jobs=0
        )
    }
    for tool in "numpy", "jax", "sklearn":
        calls |= {
            (tool, n): partial(getattr(peers, f"{tool}_{name}"), *data, n, **settings)
            for n in runs[tool]
        }
    best = {}
    # The tools take turns and each keeps its best time, which also leaves out compilation.
    for turn in range(ROUNDS):
        for (tool, n), call in calls.items():
            if tool != "sklearn" or not turn:
                best[tool] = min(best.get(tool, np.inf), 1000 * seconds(call) / n)
    ours = best.pop("ctaskfw")
    return [
        title,
        f"{ours:,.1f}",
        *(f"{ms:,.1f}" for ms in best.values()),
        f"{min(best.values()) / ours:.1f}×",
    ], ours


def main():
    few = {"ctaskfw": [2], "numpy": [2], "jax": [2], "sklearn": [1]}
    dbn, dbn_ms = compare(
        "`dbn`, default",
        PAPER,
        "dbn",
        {"ctaskfw": [50], "numpy": [5, 20], "jax": [5], "sklearn": [1]},
    )
    mlp, mlp_ms = compare(
        "`mlp`, default",
        PAPER,
        "mlp",
        {"ctaskfw": [500], "numpy": [50], "jax": [50, 200], "sklearn": [1]},
    )
    large = [
        compare(
            f"`{name}`, 5,000 dense items, 400 inputs, 500 hidden, {epochs} epochs",
            dense_task(5000, 400),
            name,
            few,
            hidden=500,
            epochs=epochs,
        )[0]
        for name, epochs in (("dbn", 5), ("mlp", 2))
    ]
    header = ["fit", "ctaskfw", "NumPy", "JAX", "scikit-learn", "fastest peer ÷ ours"]
    print_table("Milliseconds per fit, on one core", [header, dbn, mlp, *large])

    square = np.ones((1500, 1500), np.float32)
    peak = 2 * 1500**3 / min(seconds(lambda: square @ square) for _ in range(5))
    # Five products of 100 rows for each of 1,400 updates, and three for each of 140,000 trials.
    flops = {
        "dbn": 1400 * 5 * 2 * 100 * 40 * (8 + 40 + 42),
        "mlp": 140_000 * 2 * 40 * (2 * 8 + 3 * 2),
    }
    rows = [
        [f"`{name}`", f"{flops[name] / 1e9:.2f}", f"{1000 * flops[name] / peak:.1f}", f"{ms:.1f}"]
        for name, ms in (("dbn", dbn_ms), ("mlp", mlp_ms))
    ]
    title = f"The dense products alone, at this core's {peak / 1e9:.0f} GFLOP/s in BLAS"
    print_table(title, [["fit", "GFLOP", "ms at that rate", "our ms, for everything"], *rows])


main()
