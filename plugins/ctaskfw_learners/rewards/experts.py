"""A mixture of flat and hierarchical experts."""

import math
from functools import lru_cache
from itertools import combinations
from typing import ClassVar, NamedTuple

import attrs
import numpy as np

from ctaskfw import Array, Outcome, Rng, Skip, Space, param, softmax
from ctaskfw_learners.numerics import constant
from ctaskfw_learners.teaching import is_about, named, require_right_or_wrong, target
from ctaskfw_learners.vectors import add

_MOST_FACTORS, _MOST_CELLS = 8, 200_000


class Panel(NamedTuple):
    """A leaf attends to some factors. Its cell for an input is `starts` + `strides` · levels.

    The experts are the leaves, and then one for each factor as the context. `pairs` has the leaves
    that each of those mixes.
    """

    columns: Array  # Factors × levels, with −1 for none.
    starts: Array
    strides: Array
    pairs: Array
    factors_used: Array


class Record(NamedTuple):
    panel: Panel
    wins: Array  # Cells × responses.
    tries: Array
    evidence: Array  # For each expert.
    local_evidence: Array  # Contexts × their levels × their leaves.
    # What `act` works out, and `update` needs.
    levels: Array
    cells: Array
    advice: Array  # Experts × responses.


@attrs.frozen
class Experts:
    """Experts that each attend to some factors, or let one choose another (after Frank & Badre
    2012).

    A leaf has q = (wins + 1) / (tries + responses) for each of its cells, and the counts shrink by
    `forgetting`. A hierarchical expert takes one factor as context and, at each level, mixes the
    leaves of that factor and one other by their evidence there. Evidence is a decaying sum of
    ln P(what happened). All are mixed by softmax(evidence − penalty × factors used), and
    P = softmax(gain · q). The form is ours, and the defaults were chosen on the hierarchical rule.
    """

    cite: ClassVar[str] = "Frank & Badre (2012). Cerebral Cortex 22: 509."
    feedback: ClassVar = "label", "reward"
    latents: ClassVar = ("hierarchical_share",)
    invariants: ClassVar = "chunks", "relabel-responses"
    gain: float = param(8.0, 0, 30, doc="how decisively advice becomes choice")
    forgetting: float = param(0.02, 0, 1, doc="how fast the counts shrink")
    penalty: float = param(2.0, 0, 10, doc="the evidence that each factor costs")
    decay: float = param(0.95, 0, 1, doc="the share of the evidence that is kept")

    def init(self, space: Space, rng: Rng) -> Record:
        panel, cells = _panel(space)
        experts, counts = len(panel.factors_used), (cells, space.n_responses)
        return Record(
            panel,
            np.zeros(counts),
            np.zeros(counts),
            np.zeros(experts),
            np.zeros((*panel.columns.shape, panel.pairs.shape[1])),
            levels=np.zeros(len(panel.columns), int),
            cells=np.zeros(len(panel.starts), int),
            advice=np.zeros((experts, space.n_responses)),
        )

    def act(self, state: Record, x: Array) -> Array:
        _ask_leaves(state, x)
        panel, advice, leaves = state.panel, state.advice, len(state.cells)
        for context in range(len(panel.pairs)):
            trust = softmax(state.local_evidence[context, state.levels[context]])
            advice[leaves + context].fill(0.0)
            for n in range(len(trust)):
                add(advice[leaves + context], trust[n], advice[panel.pairs[context, n]])
        trust, mixed = self.trust(state), np.zeros(advice.shape[1])
        for expert in range(len(trust)):
            add(mixed, trust[expert], advice[expert])
        return softmax(mixed, self.gain)

    def update(self, state: Record, x: Array, outcome: Outcome) -> tuple[float]:
        require_right_or_wrong(outcome)
        share, pairs = self.trust(state)[len(state.cells) :].sum(), state.panel.pairs
        response, fit = named(outcome), np.empty(len(state.evidence))
        for expert in range(len(fit)):
            chance = state.advice[expert, response]
            fit[expert] = math.log(chance if target(outcome, response) else 1 - chance)
            state.evidence[expert] = self.decay * state.evidence[expert] + fit[expert]
        for context in range(len(pairs)):
            local = state.local_evidence[context, state.levels[context]]
            for n in range(len(local)):
                local[n] = self.decay * local[n] + fit[pairs[context, n]]
        for counts in state.wins.ravel(), state.tries.ravel():
            add(counts, -self.forgetting, counts)
        for cell in state.cells:
            for k in range(state.wins.shape[1]):
                if is_about(outcome, k):
                    state.tries[cell, k] += 1
                    state.wins[cell, k] += target(outcome, k)
        return (share,)

    def trust(self, state: Record) -> Array:
        scores = state.evidence.copy()
        add(scores, -self.penalty, state.panel.factors_used)
        return softmax(scores)


def _ask_leaves(state: Record, x: Array) -> None:
    """Where an input has several levels of a factor, the strongest counts."""
    panel, levels, responses = state.panel, state.levels, state.advice.shape[1]
    for i in range(len(levels)):
        levels[i] = 0
        for level, column in enumerate(panel.columns[i]):
            if column >= 0 and x[column] > x[panel.columns[i, levels[i]]]:
                levels[i] = level
    for leaf in range(len(state.cells)):
        cell = panel.starts[leaf]
        for i in range(len(levels)):
            cell += panel.strides[leaf, i] * levels[i]
        state.cells[leaf] = cell
        for k in range(responses):
            state.advice[leaf, k] = (state.wins[cell, k] + 1) / (state.tries[cell, k] + responses)


@lru_cache(maxsize=16)
def _panel(space: Space) -> tuple[Panel, int]:
    """Also the number of cells."""
    sizes, factors = [len(each) for each in space.factors], range(len(space.factors))
    space.require_inputs()
    if any(
        size == 1 and np.ptp(space.inputs[:, c])
        for size, c in zip(sizes, space.factors, strict=True)
    ):
        raise Skip("it needs categories, and this task has a quantity")
    if len(sizes) > _MOST_FACTORS or math.prod(size + 1 for size in sizes) > _MOST_CELLS:
        raise Skip("the factors have too many combinations of levels")
    subsets = [each for n in factors for each in combinations(factors, n + 1)]
    strides = [
        [math.prod(sizes[j] for j in own if j > i) * (i in own) for i in factors] for own in subsets
    ]
    ends = np.cumsum([math.prod(sizes[i] for i in own) for own in subsets])
    contexts = factors if len(sizes) > 1 else ()
    pairs = [[subsets.index((min(i, j), max(i, j))) for j in factors if j != i] for i in contexts]
    panel = Panel(
        constant([[*own, *[-1] * (max(sizes) - len(own))] for own in space.factors], int),
        constant([0, *ends[:-1]], int),
        constant(strides, int),
        constant(np.reshape(pairs, (len(pairs), len(sizes) - 1)), int),
        constant([*map(len, subsets), *[2] * len(pairs)]),
    )
    return panel, int(ends[-1])
