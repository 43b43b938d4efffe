"""The scorecard as text, and as a page."""

from collections.abc import Iterator, Mapping
from typing import Any

from ctaskfw.reporting import page
from ctaskfw.reporting.tables import Table, by_reason
from ctaskfw.results.statistics import brief
from ctaskfw.scoring.card import Line, Scorecard
from ctaskfw.scoring.exploring import DRAWS
from ctaskfw.scoring.verdicts import SURE

MARKS = {"present": "+", "absent": "·", "reversed": "−", "skipped": "", "failed": "!"}
_MOST_COLUMNS = 6
_KEY = "+ present, · absent, − reversed, ! failed, blank skipped"


def as_text(card: Scorecard) -> str:
    """Among many learners, why each was skipped is left to the report."""
    shown = ("failed", "skipped") if len(card.learners) <= _MOST_COLUMNS else ("failed",)
    stops = (
        (line.finding.verdict, line.finding.reason, f"{line.learner} on {line.effect}")
        for line in card.lines
        if line.finding.verdict in shown
    )
    parts = [*map(str, _tables(card)), "\n".join(by_reason(stops)), "\n".join(card.delivery.news)]
    return "\n\n".join(filter(None, parts))


def _tables(card: Scorecard) -> Iterator[Table]:
    runs, learners = card.results.runs, card.learners
    if len(learners) == 1:
        header = ["effect", "verdict", "size", "people", *(["share"] if card.explored else []), ""]
        rows = [_row(card, line) for line in card.lines]
        shown = f"{learners[0]} shows {card.count(learners[0])} effects"
        title = f"{shown}. Sizes are means ± standard error over {runs} runs."
        yield Table(title, [header, *rows])
    elif len(learners) <= _MOST_COLUMNS:
        rows = [
            [effect, *(_cell(card.cells[effect, each]) for each in learners)]
            for effect in card.effects
        ]
        title = f"Verdict and size, over {runs} runs"
        if card.explored:
            title += "; (the share of parameters that show it)"
        yield Table(
            title, [["effect", *map(str, learners)], *rows, ["shows", *map(card.count, learners)]]
        )
    else:
        numbers = [str(number) for number in range(1, len(card.effects) + 1)]
        rows = [
            [
                str(each),
                card.count(each),
                *(MARKS[card.cells[x, each].finding.verdict] for x in card.effects),
            ]
            for each in learners
        ]
        yield Table(f"Over {runs} runs: {_KEY}", [["learner", "shows", *numbers], *rows])
        names = [f"{number} {effect}" for number, effect in zip(numbers, card.effects, strict=True)]
        names += [""] * (-len(names) % 4)
        yield Table(
            "The effects", [names[row :: len(names) // 4] for row in range(len(names) // 4)]
        )


def _row(card: Scorecard, line: Line) -> list[str]:
    found, human = line.finding, card.effects[line.effect].human
    return [
        line.effect,
        found.verdict,
        _size(line),
        "" if human is None else f"{human:.3f}",
        *([_share(line)] if card.explored else []),
        found.reason if found.differences else "",
    ]


def _size(line: Line) -> str:
    found = line.finding
    return brief(round(found.size, 3) + 0, found.sem, 2) if found.differences else ""


def _share(line: Line) -> str:
    return "" if line.share is None else f"{line.share:.0%}"


def _cell(line: Line) -> str:
    found = line.finding
    size = f" {round(found.size, 2) + 0:.2f}" if found.differences else ""
    return f"{found.verdict}{size}" + (f" ({_share(line)})" if line.share is not None else "")


def for_notebook(card: Scorecard) -> str:
    return page.for_notebook({"tables": list(_tables(card))})


def report(card: Scorecard, pictures: Mapping[str, bytes]) -> str:
    results = card.results
    method = (
        f"Each learner went through each effect's tasks in {results.runs} runs, each with its own "
        "order of trials. An effect's size is the mean difference between two scores, paired by "
        "run. It is present if that is at least the effect's smallest size that counts, and at "
        f"least {SURE} standard errors; it is reversed if the same holds the other way."
    )
    if card.explored:
        method += (
            f" Shares are of {DRAWS} draws of the parameters, uniform in their ranges (a Latin "
            "hypercube), without those at which the learner diverged. Each draw had runs added "
            "until its verdict was plain."
        )
    only = f"{card.learners[0]} shows {card.count(card.learners[0])} human learning effects"
    content = {
        "title": only if len(card.learners) == 1 else "Which learners show which human effects?",
        "effects": [_section(card, name) for name in card.effects],
        "explored": card.explored,
        "method": method,
        **page.provenance(results.setting, {"Learners": results.learners}),
    }
    return page.report(content, pictures, "scorecard.html")


def _section(card: Scorecard, effect: str) -> dict[str, Any]:
    lines = [card.cells[effect, learner] for learner in card.learners]
    taken = [line for line in lines if line.finding.differences]
    firsts = [line.finding.differences[0] for line in taken]
    means = [bar[1] for each in firsts for bar in (each.first, each.second)]
    low, high = min([0, *means]), max([1, *means])
    stops: dict[str, list[str]] = {}
    for line in lines:
        if not line.finding.differences:
            stops.setdefault(f"{line.finding.verdict}, as {line.finding.reason}", []).append(
                str(line.learner)
            )

    def bar(mean: float) -> dict[str, Any]:
        left, width = (min(mean, 0) - low) / (high - low), abs(mean) / (high - low)
        return {"left": f"{left:.1%}", "width": f"{width:.1%}", "text": f"{round(mean, 2) + 0:.2f}"}

    return {
        "name": effect,
        "about": card.effects[effect],
        "names": [
            (d.first[0], d.second[0]) for line in taken[:1] for d in line.finding.differences
        ],
        "rows": [
            {
                "learner": line.learner,
                "bars": [bar(each.first[1]), bar(each.second[1])],
                "size": _size(line),
                "share": _share(line),
                "verdict": line.finding.verdict,
                "reason": line.finding.reason,
            }
            for line, each in zip(taken, firsts, strict=True)
        ],
        "stops": stops,
    }
