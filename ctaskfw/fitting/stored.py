"""Fits from the store, in every format that has been released."""

import re
from typing import Any

import attrs

from ctaskfw.engine.scores import Scores
from ctaskfw.engine.store import Store
from ctaskfw.fitting.fits import Fit, Fits
from ctaskfw.fitting.kinds import CurveFits, GroupFits, Recovery, SubjectFits
from ctaskfw.fitting.trialtable import Observed
from ctaskfw.registry.label import Label
from ctaskfw.results.setting import Setting

_KINDS = {kind.kind: kind for kind in (SubjectFits, GroupFits, Recovery, CurveFits)}


def restore(described: Any, store: Store) -> Fits:
    setting, is_first_format = Setting(**described["setting"]), "format" not in described
    learners = [Label(**each) for each in described["learners"]]
    if is_first_format:
        learners = list(map(_with_ranges_apart, learners))

    def scores(key: str) -> Scores:
        found = store.scores(key, setting.runs)
        return _best_start(found) if is_first_format else found

    fits = [
        Fit(
            subject,
            learners[number],
            key,
            status,
            reason,
            scores(key) if status == "done" else None,
        )
        for subject, number, key, status, reason in described["fits"]
    ]
    kind = _KINDS[described["kind"]]
    fields: Any = {name: described[name] for name in attrs.fields_dict(kind) if name in described}
    if "people" in fields:
        fields["people"] = [Observed(**each) for each in fields["people"]]
        fields["recovery"] = fields["recovery"] and restore(fields["recovery"], store)
    return kind(**fields | {"setting": setting, "fits": fits})


def _with_ranges_apart(label: Label) -> Label:
    """Format 1 spelled a free parameter's range as its value."""
    spelled = (
        (name, re.fullmatch(r"fitted in (\S+) to (\S+)", text)) for name, text in label.values
    )
    return label.fitting({name: (float(m[1]), float(m[2])) for name, m in spelled if m})


def _best_start(scores: Scores) -> Scores:
    """Format 1 kept each start as a run, and a number's family as its phase."""
    loss = ("", "sse") if ("", "sse") in scores.columns else ("", "nll")
    best = int(scores.values[:, scores.columns.index(loss)].argmin())
    columns = tuple(
        ("", f"{family.replace(' ', '_')}[{name}]" if family else name)
        for family, name in scores.columns
    )
    arrays = {(0, "", name): each for (run, _, name), each in scores.arrays.items() if run == best}
    return Scores(0, columns, scores.values[best : best + 1], arrays)
