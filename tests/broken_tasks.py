"""Tasks, worlds, evaluators and effects that each break one rule."""

import os
import random

import attrs
import numpy as np

from ctaskfw import (
    Design,
    Effect,
    Experiment,
    Item,
    Phase,
    Symmetry,
    Task,
    World,
    earn,
    param,
    present,
)


def task(breaks, build, hint=""):
    name = "".join(word.capitalize() for word in breaks.split("-"))
    return type(name, (Task,), {"breaks": breaks, "hint": hint, "build": lambda self, rng: build()})


def items(*rows):
    return [Item(name, {"cue": level}, response) for name, level, response in rows]


TWO = items(("a", 1, "X"), ("b", 2, "Y"))


@attrs.frozen(kw_only=True)
class Grid(Task):
    """Its names clash only once there is a level 11."""

    breaks = "unique-names"
    size: int = param(3, 2, 12)

    def build(self, rng):
        cells = [(a, b) for a in range(1, self.size + 1) for b in range(1, self.size + 1)]
        return Experiment([Item(f"{a}{b}", {"a": a, "b": b}, "XY"[a % 2]) for a, b in cells])


@attrs.frozen(kw_only=True)
class UnusedSize(Task):
    breaks = "parameter[size]"
    size: int = param(3, 2, 12)

    def build(self, rng):
        return Experiment(TWO)


@attrs.frozen(kw_only=True)
class Lights(World):
    """A correct world."""

    responses = "a", "b", "c"
    factors = {"light": ("red", "green", "blue")}  # noqa: RUF012

    def show(self, state, rng):
        light = rng.integers(0, 3)
        return present((light,), best=light)


def world(breaks, **members):
    return type(breaks.title().replace("-", ""), (Lights,), {"breaks": breaks, **members})


@attrs.frozen(kw_only=True)
class SwappedLengths(Task):
    breaks = "phase-lengths"
    reversal_passes: int = param(3, 1, 12)

    def build(self, rng):
        return Experiment(TWO, [Phase(repetitions=self.reversal_passes), Phase("reversal")])


def clusters(probe_of_a):
    centres = {"A": (0.1, 0.2), "B": (0.8, 0.9)}
    old = [
        Item(f"{label}{n}", input=np.add(centre, 0.01 * n), response=label)
        for label, centre in centres.items()
        for n in range(3)
    ]
    return Experiment([*old, Item("new", input=probe_of_a, response="A", count=0)])


def first_light_alone(self, state, rng):
    light = state[0] if state[0] >= 0 else rng.integers(2)
    state[0] = -1
    return present((light,), best=light)


def restless(self, clock, rng):
    clock[0] += 1
    return present((0,), best=max(0, clock[0] - 100) % 3)


@attrs.frozen(kw_only=True)
class LengthAsBlock(Task):
    breaks = "phase-lengths"
    extinction: int = param(3, 1, 12)

    def build(self, rng):
        return Experiment(TWO, [Phase(), Phase("extinguish", ["a"], block=self.extinction)])


class RandomWalk(Task):
    breaks = "distortions-are-apart"

    def build(self, rng):
        patterns = rng.normal(size=(12, 5)).cumsum(axis=0)
        return Experiment(
            [Item(f"i{n}", {}, "XY"[n // 6], input=x) for n, x in enumerate(patterns)]
        )


class Doors(Lights):
    """A correct world."""

    factors = {}  # noqa: RUF012

    def start(self, rng):
        return rng.integers(3, size=1)

    def show(self, door, rng):
        return present(best=door[0])

    def respond(self, door, shown, response, rng):
        paid, moves = self.draws(rng)
        if moves < 0.1:
            door[0] = self.other(door[0], rng)
        return earn(paid < (0.8 if response == shown.best else 0.2))

    def draws(self, rng):
        return rng.random(), rng.random()

    def other(self, door, rng):
        return (door + rng.integers(1, 3)) % 3


class OneDrawForBoth(Doors):
    breaks = "pay-and-change-are-apart"

    def draws(self, rng):
        luck = rng.random()
        return luck, luck


class NeverTheLastDoor(Doors):
    breaks = "changes-reach-all"

    def other(self, door, rng):
        return (door + 1) % 2


class Baited(Lights):
    """Correct. Its luck is drawn beforehand, so the best response is at times sure to lose."""

    responses, factors = ("a", "b"), {}

    def start(self, rng):
        return np.zeros((2, 2))  # Each key's bait, and the chance of one.

    def show(self, state, rng):
        return present(best=state[1].argmax())

    def respond(self, state, shown, response, rng):
        reward, rates = state[0, response], np.array([0.3, 0.1])
        state[:, response] = 0
        state[0] = np.maximum(self.kept(state[0]), rng.random(2) < rates)
        state[1] += (1 - state[1]) * rates
        return earn(reward)

    def kept(self, baits):
        return baits


class BaitsDoNotWait(Baited):
    breaks = "best-pays-a-guesser"

    def kept(self, baits):
        return 0 * baits


class ResetsTooSoon(Lights):
    breaks = "cut-off-shows-the-next"

    def start(self, rng):
        return np.zeros(1, int)

    def show(self, step, rng):
        return present((step[0],))

    def respond(self, step, shown, response, rng):
        step[0] = (step[0] + 1) % 3
        return earn(0.0, done=False, truncated=step[0] == 0)


class MatchesTheLastEpisode(Lights):
    breaks = "episodes-owe-nothing"

    def start(self, rng):
        return np.array([-1, 0])  # The last light, and the step.

    def show(self, state, rng):
        light = rng.integers(3)
        return present((light,), best=light == state[0])

    def respond(self, state, shown, response, rng):
        state[:] = shown.levels[0], state[1] + 1
        return earn(response == shown.best, done=state[1] % 4 == 0)


def grouped(*rows):
    return [attrs.evolve(item, group="old") for item in items(*rows)]


TASKS = [
    LengthAsBlock,
    RandomWalk,
    OneDrawForBoth,
    NeverTheLastDoor,
    BaitsDoNotWait,
    ResetsTooSoon,
    MatchesTheLastEpisode,
    task("tests-teach-nothing", lambda: Experiment(TWO, [Phase(), Phase("test")])),
    task("shifts-shift", lambda: Experiment(TWO, [Phase(), Phase("reversal")])),
    task("new-items-are-new", lambda: Experiment([*TWO, Item("c", {"cue": 1}, None, 0, "new")])),
    task(
        "items-are-shown",
        lambda: Experiment(
            grouped(("a", 1, "X"), ("b", 2, "Y"), ("c", 3, "Y")),
            [Phase(items=["a", "b", "a"]), Phase("test", feedback="none")],
        ),
        "no phase trains 'c'",
    ),
    Grid,
    SwappedLengths,
    task("items-are-shown", lambda: Experiment(TWO, [Phase("early", ["a"]), Phase("late", ["a"])])),
    world("cut-off-alike", respond=lambda self, state, shown, k, rng: earn(0, truncated=k == 1)),
    task("probes-fit-their-category", lambda: clusters((0.83, 0.95))),
    task(
        "probe-answers-vary",
        lambda: Experiment([*TWO, *(Item(f"p{n}", {"cue": n}, "X", count=0) for n in range(3, 9))]),
    ),
    task(
        "tests-teach-nothing", lambda: Experiment([*TWO, Item("c", {"cue": 3}, "X", group="new")])
    ),
    world(
        "episodes-start-alike",
        start=lambda self, rng: rng.integers(3, size=1),
        show=first_light_alone,
    ),
    world("stays-learnable", start=lambda self, rng: np.zeros(1, int), show=restless),
    UnusedSize,
    task(
        "answers-vary",
        lambda: Experiment(items(*((f"i{n}", n, "X") for n in range(4))), responses=["X", "Y"]),
    ),
    task(
        "probes-untrained",
        lambda: Experiment(
            [*TWO, Item("new", {"cue": 2}, "Y", count=0)], [Phase(), Phase("end", ["new"], "none")]
        ),
    ),
    world(
        "best-earns-more",
        respond=lambda self, state, shown, k, rng: earn(shown.best > 0 and k == shown.best),
    ),
    world(
        "episodes-restart",
        start=lambda self, rng: np.zeros(1, int),
        show=lambda self, state, rng: present((state[0],)),
        respond=lambda self, state, *_: (state.fill(1), earn(0.0))[1],
    ),
    task(
        "quantities-are-floats",
        lambda: Experiment(items(*((f"l{n}", 10 * n, "XY"[n > 2]) for n in range(1, 5)))),
    ),
    task(
        "tests-teach-nothing",
        lambda: Experiment(TWO, [Phase("train", ["a"]), Phase("test", ["b"])]),
    ),
    world(
        "episodes-vary",
        start=lambda self, rng: rng.integers(3, size=1),
        show=lambda self, state, rng: present((state[0],), best=state[0]),
    ),
    world("plays", show=lambda self, state, rng: present((rng.integers(1, 4),))),
    world("ends", respond=lambda *_: earn(0.0, done=False)),
    world("finite-rewards", respond=lambda *_: earn(np.nan)),
    world("best-on-offer", show=lambda *_: present((0,), best=2, options=(0, 1))),
    world("best-earns-most", respond=lambda self, state, shown, k, rng: earn(k != shown.best)),
    world("shows-everything", show=lambda self, state, rng: present((rng.integers(0, 2),), best=0)),
    world("world-symmetries", symmetries=[Symmetry((0, 1, 2), (1, 2, 0))]),
    world("same-seed", show=lambda *_: present((random.randrange(3),))),
    world(
        "compiled-agrees",
        respond=lambda self, state, shown, k, rng: earn((int(k) + 3) * 2**62 > 2**63 - 1),
    ),
    task("consistent-labels", lambda: Experiment([*TWO, Item("p", {"cue": 3}, "Z", count=0)])),
    task(
        "probes-untrained",
        lambda: Experiment([*TWO, Item("p", {"cue": 1}, "X", count=0)]),
        "it leaks",
    ),
    task("seed-matters", lambda: Experiment(np.random.default_rng(7).permutation(TWO))),
    task("builds", lambda: Experiment([Item("a", {"cue": 1}, "X"), Item("b", {"size": 1}, "Y")])),
    task("unique-names", lambda: Experiment(items(("a", 1, "X"), ("a", 2, "Y")))),
    task("probabilities", lambda: Experiment(items(("a", 1, {"X": 70, "Y": 30})))),
    task("consistent-answers", lambda: Experiment(items(("a", 1, "X"), ("b", 1, "Y")))),
    task(
        "symmetries",
        lambda: Experiment(
            items(("a", 1, "X"), ("b", 2, "Y")), symmetries=[Symmetry((1, 0), (0, 1))]
        ),
    ),
    task("same-seed", lambda: Experiment(items(("a", random.random(), "X"), ("b", 2.0, "Y")))),
    task(
        "holdout-untrained", lambda: Experiment(items(("a", 1, "X"), ("b", 1, "X"), ("c", 2, "Y")))
    ),
    task(
        "reaches-a-worker",
        lambda: Experiment(items((f"a{os.getpid()}", 1, "X"), ("b", 2, "Y"))),
    ),
]


def evaluator(breaks, evaluate, **more):
    members = {"breaks": breaks, "evaluate": lambda self, record: evaluate(record), **more}
    return attrs.frozen(type("Broken", (), members))


def chance_of(record, items, answers):
    return {"right": record.probabilities[items][np.arange(len(answers)), answers].mean()}


def bits_over_nats(record):
    bits = -(record.probabilities * np.log2(record.probabilities)).sum(axis=1).mean()
    return {"doubt": min(1.0, bits / np.log(2))}


def spoil(record):
    if hasattr(record.state, "counts"):
        record.state.counts[:] = 0
    return {"one": 1.0}


EVALUATORS = [
    evaluator("seed-matters", lambda record: {"noise": np.random.default_rng(1).random()}),
    evaluator("informative", lambda record: {"gain": len(record.errors) - len(record.errors)}),
    evaluator("numbers", lambda record: {"probes": record.errors[record.probes].mean()}),
    evaluator("numbers", lambda record: {"all": record.errors.mean()}),
    evaluator("same-seed", lambda record: {"noise": np.random.default_rng().random()}),
    evaluator("keeps-record", spoil),
    evaluator("means-are-means", lambda record: {"mean_error": record.expected_errors.sum()}),
    evaluator("known-answers", lambda record: {"brier": 1 - record.probabilities.max()}),
    evaluator("known-answers", lambda record: {"accuracy": np.nanmean(record.errors)}),
    evaluator(
        "known-answers",
        lambda record: {
            "win_stay": np.mean(np.diff(record.responses)[record.log.rewards[1:] > 0] == 0)
        },
    ),
    evaluator(
        "unscored-items",
        lambda record: {"last": record.probabilities[-1, record.experiment.answers[-1]]},
    ),
    evaluator("unscored-items", lambda r: chance_of(r, r.trained, r.experiment.answers[r.trained])),
    evaluator(
        "any-order-of-items",
        lambda r: chance_of(r, r.scored, r.experiment.answers[: r.scored.sum()]),
    ),
    evaluator("proportions-use-their-range", bits_over_nats, proportions=("doubt",)),
    evaluator(
        "trials-without-feedback",
        lambda r: {"lose_shift": np.mean(np.diff(r.responses)[~(r.log.rewards[:-1] > 0)] != 0)},
    ),
    evaluator("reaches-a-worker", lambda record: {"process": os.getpid()}),
]


@attrs.frozen
class Blocking(Effect):
    """A correct effect."""

    cite = "Kamin (1969)."

    def tasks(self):
        return Design("A+ ×5; AB+ CD+ ×5")

    def contrast(self, scores):
        return {"D": scores.p("D"), "B": scores.p("B")}


def effect(breaks, **members):
    return type("Broken", (Blocking,), {"breaks": breaks, "__doc__": "Broken.", **members})


EFFECTS = [
    effect("builds", tasks=lambda _: "six-typs"),
    effect("described", cite=""),
    effect("contrast", contrast=lambda _, scores: {"D": scores.p("D"), "B": scores.p("D")}),
    effect("contrast", contrast=lambda _, scores: {"D": scores.p("D").mean(), "B": 0.5}),
    effect("chance-lacks-it", contrast=lambda _, scores: {"D": scores.p("D"), "nothing": 0}),
    effect("same-seed", contrast=lambda _, scores: {"D": scores.p("D"), "B": random.random()}),
]
