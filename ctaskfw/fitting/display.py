"""The tables that sum up fits."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ctaskfw.contracts.trials import Array
from ctaskfw.fitting.fits import Fits
from ctaskfw.fitting.kinds import GroupFits, Recovery, SubjectFits
from ctaskfw.reporting import page
from ctaskfw.reporting.tables import Table, by_reason


def as_text(fits: Fits) -> str:
    stops = (
        (status, reason, f"{learner} {subject}")
        for learner, subject, status, reason in fits.problem_rows()
    )
    lines = fits.notes, by_reason(stops), fits.delivery.news
    return "\n\n".join(filter(None, [*map(str, _tables(fits)), *map("\n".join, lines)]))


def for_notebook(fits: Fits) -> str:
    return page.for_notebook(_content(fits))


def report(fits: Fits, pictures: Mapping[str, bytes]) -> str:
    return page.report(_content(fits), pictures)


def _content(fits: Fits) -> dict[str, Any]:
    return {
        "title": f"Fits to {fits.source}",
        "tables": _tables(fits),
        "notes": fits.notes,
        "problems": fits.problem_rows(),
        "method": fits.method,
        **page.provenance(fits.setting, {"Learners": fits.learners}),
    }


def _tables(fits: Fits) -> list[Table]:
    if isinstance(fits, Recovery):
        found = [_parameter_recovery(fits), _model_recovery(fits)]
    elif isinstance(fits, SubjectFits):
        found = [*_comparisons(fits), _parameters(fits)]
        found += _tables(fits.recovery) if fits.recovery else []
    else:
        found = [Table("Least squares on the group's curves", _texts(list(fits.rows()), "{:.4g}"))]
    return [table for table in found if len(table.rows) > 1]


def _comparisons(fits: SubjectFits) -> Iterator[Table]:
    title = "Sums over subjects (lower is better), and for how many subjects each learner is best"
    if isinstance(fits, GroupFits):
        title = "Evidence summed over subjects (higher is better), and iBIC (lower is better)"
    yield Table(title, _comparison(fits.comparison()))
    if fits.by:
        yield Table(f"The same by {fits.by}", _comparison(fits.comparison_by_group()))


def _comparison(rows: Iterable[Sequence[Any]]) -> list[list[str]]:
    header, *body = rows
    forms = [
        "{:.3f}" if name in ("frequency", "pxp", "log_evidence_se") else "{:.1f}" for name in header
    ]
    texts = (
        [_texts([[x]], form)[0][0] for x, form in zip(row, forms, strict=True)] for row in body
    )
    return [list(header), *texts]


def _texts(rows: Sequence[Sequence[Any]], form: str) -> list[list[str]]:
    def text(cell: Any) -> str:
        if isinstance(cell, float):
            return form.format(cell).removesuffix(".0") if cell == cell else ""
        return "" if cell is None else str(cell).lower() if isinstance(cell, bool) else str(cell)

    return [list(map(text, row)) for row in rows]


def _parameters(fits: SubjectFits) -> Table:
    header, *rows = fits.group_rows()
    shown = [n for n, name in enumerate(header) if not name.startswith("mean_ci")]
    if not isinstance(fits, GroupFits):  # Logits of estimates on a bound mean little.
        shown = [n for n in shown if header[n] not in ("mean", "sd")]
    if not fits.people:
        return _medians(fits)
    title = "Each parameter's median over subjects, with its 95% interval"
    if isinstance(fits, GroupFits):
        title = "Group distributions: mean and sd of the logits; the median, with its 95% interval"
    return Table(title, _texts([[row[n] for n in shown] for row in (header, *rows)], "{:.3g}"))


def _medians(fits: Fits) -> Table:
    """For fits that were stored without their distributions."""
    rows: list[list[Any]] = [["learner", "parameter", "median"]]
    for learner in fits.learners:
        own = [fit for fit in fits.done if fit.learner == learner]
        for name in own[0].parameters if own else ():
            rows.append([learner, name, float(np.median([fit.parameters[name] for fit in own]))])
    return Table("Fitted parameters, over subjects", _texts(rows, "{:.3g}"))


def rank_correlation(first: Array, second: Array) -> float:
    from scipy.stats import spearmanr

    return float(spearmanr(first, second).statistic) if np.ptp(first) and np.ptp(second) else np.nan


def _parameter_recovery(fits: Recovery) -> Table:
    rows: list[list[Any]] = [["learner", "parameter", "rank correlation", "median absolute error"]]
    for (learner, name), (true, fitted) in fits.recovered().items():
        rows.append(
            [learner, name, rank_correlation(true, fitted), float(np.median(abs(fitted - true)))]
        )
    return Table("Parameter recovery, on simulated subjects", _texts(rows, "{:.3g}"))


def _model_recovery(fits: Recovery) -> Table:
    rows = [
        ["true learner", *fits.learners],
        *([true, *shares.values()] for true, shares in fits.confusion().items()),
    ]
    return Table(
        "Model recovery: the share of simulated subjects that each learner fits best, by BIC",
        _texts(rows, "{:.2f}"),
    )
