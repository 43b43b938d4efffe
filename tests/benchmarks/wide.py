"""Every learner and evaluator through the Python API, on shapes that nothing was tuned to."""

import signal
from functools import cache, partial
from importlib import import_module

from timing import hold_to_one_core, print_table, seconds

hold_to_one_core()
attrs, np, ctaskfw = map(import_module, ("attrs", "numpy", "ctaskfw"))
from ctaskfw.contracts.parameters import parameters  # noqa: E402
from ctaskfw.registry.discovery import Registry  # noqa: E402

TRIALS = 5000
PATIENCE = 8  # Seconds.


@cache
def built(items, inputs, responses):
    """Three quantities, or else two categories that share the inputs between them."""
    rng, side = np.random.default_rng(0), inputs // 2
    if inputs == 3:
        levels = [
            dict(zip("abc", row, strict=True)) for row in rng.random((items, 3)).round(2).tolist()
        ]
        levels = list({tuple(each.values()): each for each in levels}.values())
    else:
        cells = (
            rng.choice(side * side, items, replace=False)
            if items > side
            else np.arange(items) * (side + 1)
        )
        levels = [{"a": int(cell // side), "b": int(cell % side)} for cell in cells]
    return ctaskfw.Experiment(
        [ctaskfw.Item(str(n), each, f"R{n % responses}") for n, each in enumerate(levels)]
    )


@attrs.frozen(kw_only=True)
class Shape(ctaskfw.Task):
    items: int
    inputs: int
    responses: int

    def build(self, rng):
        return built(self.items, self.inputs, self.responses)


@attrs.frozen
class PlainNumpy:
    def init(self, space, rng):
        return np.zeros((space.n_inputs, space.n_responses))

    def learn(self, weights, trials, rng):
        for x, target in zip(trials.inputs, trials.targets, strict=True):
            weights = weights + 0.1 * np.outer(x, target - self.predict(weights, x[None])[0])
        return weights

    def predict(self, weights, inputs):
        odds = np.exp(inputs @ weights)
        return odds / odds.sum(axis=1, keepdims=True)


SHAPES = [
    Shape(items=items, inputs=inputs, responses=responses, repetitions=TRIALS // items)
    for items, inputs, responses in ((10, 3, 2), (10, 20, 10), (5000, 3, 10), (5000, 400, 2))
]
HEADER = [f"{s.items:,} items, {s.inputs} inputs, {s.responses} responses" for s in SHAPES]


class TooSlow(BaseException):
    pass


def give_up(*_):
    raise TooSlow


def one_run(task, learner, evaluator=None):
    results = []

    def call():
        results.append(ctaskfw.run(task, learner, evaluator, runs=1, jobs=0))

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(PATIENCE)
    try:
        took = seconds(call)
    except TooSlow:
        return f"over {1000 * PATIENCE:,}"
    signal.alarm(0)
    if results[0].problems:
        return results[0].problems[0].status
    return f"{1000 * (min(took, seconds(call)) if took < 1 else took):,.0f}"


def learners():
    for offer in Registry().offers:
        if offer.kind == "learner" and "hidden" in parameters(offer.cls):
            yield from (f"{offer.name}:hidden={hidden}:epochs=5" for hidden in (7, 500))
        elif offer.kind == "learner":
            yield offer.name
    yield PlainNumpy


def main():
    every = [offer.name for offer in Registry().offers if offer.kind == "learner"]
    ctaskfw.run("six-types:repetitions=1", every, runs=1, jobs=0)  # Loads the kernels.
    rows = []
    for learner in learners():
        rows.append(
            [
                f"`{getattr(learner, '__name__', learner)}`",
                *(one_run(shape, learner) for shape in SHAPES),
            ]
        )
    print_table(
        f"Milliseconds for a call with one run of {TRIALS:,} trials", [["learner", *HEADER], *rows]
    )

    rows = []
    for name in (offer.name for offer in Registry().offers if offer.kind == "evaluator"):
        learner = (
            "mlp:epochs=1" if name in ("learning-curve", "trials-to-criterion") else "rbm:epochs=1"
        )
        tasks = SHAPES if name != "forgetting" else ["double-context-32"]
        rows.append(
            [
                f"`{name}` on `{learner}`",
                *(one_run(task, learner, name) for task in tasks),
                *[""] * (4 - len(tasks)),
            ]
        )
    print_table(
        "The same with each evaluator (`forgetting` on double-context-32)",
        [["evaluator", *HEADER], *rows],
    )

    rows = []
    for learner in "chance", "rescorla-wagner", "alcove", "mlp", "dbn", "gated", PlainNumpy:
        times = [
            seconds(partial(ctaskfw.run, "six-types:type=4", learner, runs=runs, jobs=0))
            for runs in (1, 1, 1000)
        ]
        rows.append(
            [
                f"`{getattr(learner, '__name__', learner)}`",
                *(f"{1000 * each:,.0f}" for each in times[1:]),
            ]
        )
    print_table("Milliseconds for a call on six-types", [["learner", "1 run", "1,000 runs"], *rows])


main()
