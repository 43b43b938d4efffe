"""Results and fits, all but their scores, as the plain data that the store keeps.

This is part of the stored format: a change here must still read what earlier versions wrote.
"""

from typing import Any

import attrs

from ctaskfw.engine.scores import Scores
from ctaskfw.engine.store import Store
from ctaskfw.fitting.fits import Fit, Fits
from ctaskfw.registry.label import Label
from ctaskfw.results.facts import TaskFacts
from ctaskfw.results.results import ROLES, Entry, Results
from ctaskfw.results.setting import Setting
from ctaskfw.results.study import Claim


def of_results(results: Results) -> dict[str, Any]:
    numbers: dict[str, dict[Label, int]] = {role: {} for role in ROLES}

    def plain(entry: Entry) -> dict[str, Any]:
        row = attrs.asdict(entry, filter=attrs.filters.exclude(*ROLES, "scores"))
        for role, known in numbers.items():
            row[role] = known.setdefault(getattr(entry, role), len(known))
        return row

    return {
        "kind": "matrix",
        "entries": list(map(plain, results.entries)),
        "labels": {role: list(map(attrs.asdict, known)) for role, known in numbers.items()},
        "facts": [attrs.asdict(results.facts[task]) for task in numbers["task"]],
        "setting": attrs.asdict(results.setting),
        "study": attrs.asdict(results.study) if results.study else None,
        "claims": list(map(attrs.asdict, results.claims)),
        "study_failure": results.study_failure,
    }


def of_fits(fits: Fits) -> dict[str, Any]:
    plain = attrs.asdict(fits, filter=attrs.filters.exclude("fits", "reused", "folder"))
    rows = [
        [fit.subject, fits.learners.index(fit.learner), fit.key, fit.status, fit.reason]
        for fit in fits.fits
    ]
    return plain | {"learners": list(map(attrs.asdict, fits.learners)), "fits": rows}


def restore(described: Any, store: Store) -> Results | Fits:
    setting = Setting(**described["setting"])

    def scores(key: str, status: str) -> Scores | None:
        return store.scores(key, setting.runs) if status == "done" else None

    if described["kind"] != "matrix":
        learners = [Label(**each) for each in described.pop("learners")]
        fits = [
            Fit(subject, learners[number], key, status, reason, scores(key, status))
            for subject, number, key, status, reason in described["fits"]
        ]
        return Fits(**described | {"setting": setting, "fits": fits})

    labels = {role: [Label(**each) for each in described["labels"][role]] for role in ROLES}
    entries = [
        Entry(
            **row | {role: labels[role][row[role]] for role in ROLES},
            scores=scores(row["key"], row["status"]),
        )
        for row in described["entries"]
    ]
    facts = (TaskFacts(**each) for each in described["facts"])
    return Results(
        entries,
        dict(zip(labels["task"], facts, strict=True)),
        setting,
        Label(**described["study"]) if described["study"] else None,
        [Claim(**claim) for claim in described["claims"]],
        described["study_failure"],
    )
