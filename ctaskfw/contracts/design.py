"""Tasks written as the field writes them."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import attrs

from ctaskfw.contracts.errors import UsageError
from ctaskfw.contracts.experiment import Experiment, Item, Phase
from ctaskfw.contracts.parameters import param
from ctaskfw.contracts.plugins import Task
from ctaskfw.contracts.trials import Rng

_PHASE = re.compile(r"(.*?)(?:(?:\s*[×*]|\s+x)\s*(\d+))?\s*", re.DOTALL)
_TRIAL = re.compile(r"([A-Za-z]+)([-+±?]|\d+)")
_CONTEXT, _CONTEXT_ALONE = "Z", 20


class _Part(NamedTuple):
    """A phase. `trials` has the cues and the outcome of each in a block."""

    trials: list[tuple[str, str]]
    blocks: int


@attrs.frozen(kw_only=True)
class Design(Task):
    """Cues and outcomes in the field's notation, such as `A+ ×10; AB+ CD+ ×10; BD?`.

    A letter is a cue. The outcome is +, −, a response's number, ± for + in one of every two blocks,
    or ? for a probe; every single cue is a probe too. `×10` (or `x10`) is ten shuffled blocks, and
    `;` ends a phase. An item is named by its cues.

    With a `context`, the cue Z is on in every trial. A design of + and − then starts with 20 trials
    of Z−, and has one more for each trial with a cue, so that "no outcome" is what is expected.
    """

    trials: str = attrs.field(default="A+ ×10; AB+ CD+ ×10", kw_only=False)
    context: bool = param(True, doc="whether the cue Z is always on")
    dimensions: tuple[str, ...] = param((), doc="cues that are levels of one factor, as ABCD+VWXY")
    repetitions: int = param(1, 1, doc="blocks, in a phase that does not say")

    def __attrs_post_init__(self) -> None:
        list(self._parts())

    def build(self, rng: Rng) -> Experiment:
        parts = list(self._parts())
        probes = [cues for part in parts for cues, outcome in part.trials if outcome == "?"]
        taught = [
            part._replace(trials=kept)
            for part in parts
            if (kept := [trial for trial in part.trials if trial[1] != "?"])
        ]
        outcomes = {outcome for part in taught for _, outcome in part.trials}
        has_signs = outcomes <= set("+-±")
        if not taught or (outcomes & set("+-±") and not has_signs):
            raise UsageError(f"'{self.trials}' needs outcomes: all + and −, or all numbers.")
        names = [f"phase {number}" for number in range(1, len(taught) + 1)]
        if self.dimensions and self.context and has_signs:
            raise UsageError("Z alone has no level of the dimensions. Set context=false.")
        if self.context and has_signs:
            between = (p._replace(trials=p.trials + [("", "-")] * len(p.trials)) for p in taught)
            taught, names = [_Part([("", "-")], _CONTEXT_ALONE), *between], ["context", *names]

        items: dict[str, Item] = {}
        phases = [self._phase(name, part, items) for name, part in zip(names, taught, strict=True)]
        known = {frozenset(cues) for part in taught for cues, _ in part.trials}
        for cues in *probes, *(() if self.dimensions else sorted(frozenset().union(*known))):
            if frozenset(cues) not in known:
                known.add(frozenset(cues))
                items[cues] = self._item(cues, count=0)
        responses = ("+", "-") if has_signs else sorted(outcomes, key=int)
        return Experiment(items.values(), phases, responses=responses)

    def _parts(self) -> Iterator[_Part]:
        for text in self.trials.replace("−", "-").replace("–", "-").split(";"):
            listed, blocks = _PHASE.fullmatch(text).groups()  # type: ignore[union-attr]
            trials = []
            for word in listed.split():
                if not (match := _TRIAL.fullmatch(word)) or len(set(match[1])) < len(match[1]):
                    raise UsageError(f"'{word}' is no trial. Write AB+, A-, A±, AB1 or B?.")
                if self.context and _CONTEXT in match[1]:
                    raise UsageError("Z is the context. Use another letter, or set context=false.")
                trials.append((match[1], match[2]))
            if not trials or (blocks and not int(blocks)):
                raise UsageError(f"The phase '{text.strip()}' of '{self.trials}' has no trials.")
            yield _Part(trials, int(blocks or self.repetitions))

    def _phase(self, name: str, part: _Part, items: dict[str, Item]) -> Phase:
        """Adds its items. Trials with the same cues are one item, whatever their outcomes."""
        trials, blocks = part
        if any(outcome == "±" for _, outcome in trials):  # Two blocks are then shuffled together.
            if blocks % 2:
                raise UsageError(f"A phase with ± needs an even number of blocks, not {blocks}.")
            trials = [(c, sign if o == "±" else o) for sign in "+-" for c, o in trials]
            blocks //= 2
        spelled = {frozenset(cues): cues for cues, _ in reversed(trials)}
        seen: dict[str, Counter[str]] = {}
        for cues, outcome in trials:
            seen.setdefault(spelled[frozenset(cues)], Counter())[outcome] += 1
        listed = []
        for cues, counts in seen.items():
            item = self._item(cues, {label: n / counts.total() for label, n in counts.items()})
            if items.setdefault(item.name, item).response != item.response:
                item = attrs.evolve(item, name=f"{item.name} in {name}")
                items[item.name] = item
            listed += [item.name] * counts.total()
        return Phase(name, listed, repetitions=blocks)

    def _item(self, cues: str, response: dict[str, float] | None = None, count: int = 1) -> Item:
        levels = {}
        for dimension in self.dimensions:
            if len(own := set(cues) & set(dimension)) != 1:
                raise UsageError(f"'{cues}' needs just one cue of the dimension {dimension}.")
            levels[dimension] = own.pop()
        loose = [cue for cue in cues if cue not in levels.values()]
        if self.context:
            loose.append(_CONTEXT)
        return Item(cues or _CONTEXT, levels, response, count, cues=loose)
