"""The tables that sum up fits."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ctaskfw.contracts.trials import Array
from ctaskfw.fitting.fits import Fits
from ctaskfw.fitting.kinds import Recovery, SubjectFits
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
        title = (
            "Sums over subjects (lower is better), and for how many subjects each learner is best"
        )
        found = [Table(title, _texts(list(fits.comparison()), "{:.1f}")), _parameters(fits)]
    else:
        found = [Table("Least squares on the group's curves", _texts(list(fits.rows()), "{:.4g}"))]
    return [table for table in found if len(table.rows) > 1]


def _texts(rows: Sequence[Sequence[Any]], form: str) -> list[list[str]]:
    def text(cell: Any) -> str:
        if isinstance(cell, float):
            return form.format(cell).removesuffix(".0")
        return "" if cell is None else str(cell).lower() if isinstance(cell, bool) else str(cell)

    return [list(map(text, row)) for row in rows]


def _parameters(fits: Fits) -> Table:
    rows: list[list[Any]] = [
        ["learner", "parameter", "median", "lower quartile", "upper quartile", "on a bound"]
    ]
    for learner in fits.learners:
        own = [fit for fit in fits.done if fit.learner == learner]
        for name in own[0].parameters if own else ():
            quartiles = np.percentile([fit.parameters[name] for fit in own], [50, 25, 75]).tolist()
            rows.append([learner, name, *quartiles, sum(name in fit.on_bound for fit in own)])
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
