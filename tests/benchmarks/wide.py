"""Every learner and evaluator through the Python API, on shapes that nothing was tuned to."""

import signal
from functools import cache
from importlib import import_module

from timing import hold_to_one_core, print_table, seconds

hold_to_one_core()
attrs, np, ctaskfw = map(import_module, ("attrs", "numpy", "ctaskfw"))
from ctaskfw.contracts.abilities import feedback_of  # noqa: E402
from ctaskfw.contracts.parameters import parameters  # noqa: E402
from ctaskfw.registry.discovery import Registry  # noqa: E402

TRIALS = 5000
PATIENCE = 20  # Seconds.
OWN_TASKS = {"two-step": "mb-mf", "card-sorting": "attention-shift"}
WITH_MEMORY = {"ax-cpt": "gru", "12-ax": "gru"}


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


def one_run(task, learner, evaluator=None, runs=1):
    results = []

    def call():
        results.append(ctaskfw.run(task, learner, evaluator, runs=runs, jobs=0))

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(PATIENCE)
    try:
        took = seconds(call)
    except TooSlow:
        return f"over {1000 * PATIENCE:,}"
    signal.alarm(0)
    if results[0].problems:
        return results[0].problems[0].status
    return f"{1000 * (min(took, seconds(call)) if took < 6 else took):,.0f}"


def learners():
    for offer in Registry().offers:
        if offer.kind == "learner" and {"hidden", "epochs"} <= parameters(offer.cls).keys():
            yield from (f"{offer.name}:hidden={hidden}:epochs=5" for hidden in (7, 500))
        elif offer.kind == "learner" and offer.name not in OWN_TASKS.values():
            yield offer.name
    yield PlainNumpy


def name_of(learner):
    return f"`{getattr(learner, '__name__', learner)}`"


def learner_rows():
    for learner in learners():
        shapes = SHAPES
        if learner in takes_only_rewards():
            shapes = [attrs.evolve(shape, feedback="reward") for shape in SHAPES]
        yield [name_of(learner), *(one_run(shape, learner) for shape in shapes)]


@cache
def takes_only_rewards():
    offers = (offer for offer in Registry().offers if offer.kind == "learner")
    return [offer.name for offer in offers if "label" not in feedback_of(offer.cls())]


def evaluator_rows():
    for name in (offer.name for offer in Registry().offers if offer.kind == "evaluator"):
        by_trial = name in ("learning-curve", "trials-to-criterion")
        learner = "mlp:epochs=1" if by_trial else "rbm:epochs=1"
        cells = [one_run(shape, learner, name) for shape in SHAPES]
        if set(cells) != {"skipped"}:  # A task's own measures are timed with the task.
            yield [f"`{name}` on `{learner}`", *cells]


def task_rows():
    for offer in Registry().offers:
        if offer.kind == "task" and offer.name not in ("gym", "design"):
            learner = (OWN_TASKS | WITH_MEMORY).get(offer.name, "q-learning")
            usual = offer.cls().repetitions
            tasks = (f"{offer.name}:repetitions={usual * scale}" for scale in (1, 10))
            cells = [one_run(task, learner, runs=50) for task in tasks]
            if set(cells) != {"skipped"}:
                yield [f"`{offer.name}`", f"`{learner}`", *cells]


def main():
    title = f"Milliseconds for a call with one run of {TRIALS:,} trials"
    print_table(title, [["learner", *HEADER], *learner_rows()])
    print_table("The same with each evaluator", [["evaluator", *HEADER], *evaluator_rows()])
    header = ["task", "learner", "usual length", "ten times that"]
    print_table("Milliseconds for a call with 50 runs", [header, *task_rows()])


main()
