"""People's behaviour beside that of their fitted models."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ctaskfw.contracts.spelling import literal
from ctaskfw.contracts.trials import Array
from ctaskfw.fitting.fits import Fit, Name
from ctaskfw.fitting.kinds import SubjectFits
from ctaskfw.registry.label import Label
from ctaskfw.reporting import plots
from ctaskfw.results import statistics

_BINS, _MOST_LEVELS, _MOST_SHARES, _MOST_GROUPS = 16, 24, 6, 6
_ERROR, _REWARD = "error", "reward"
Measures = dict[str, Array]
Places = Callable[[Name], Array]  # The place on the x axis of each of a subject's trials.


def by_trial(fits: SubjectFits) -> Figure:
    def trials(subject: Name) -> Array:
        if subject not in fits.observed:  # Stored before the trials were.
            return np.arange(next(iter(fits.subjects[subject].values())).errors.shape[1])
        person = fits.observed[subject]
        return np.concatenate([np.arange(size) for size in person.blocks]) // person.steps

    longest = 1 + max(trials(subject).max() for subject, own in fits.subjects.items() if own)
    size = -(-longest // _BINS)
    starts = np.arange(0, longest, size)
    middles = (starts + np.minimum(starts + size, longest) + 1) / 2
    in_blocks = any(len(person.blocks) > 1 for person in fits.people)
    label = "trial within its block" if in_blocks else "trial"
    return _figure(fits, lambda subject: trials(subject) // size, middles.tolist(), label, True)


def by_column(fits: SubjectFits, column: str) -> Figure:
    cells = dict.fromkeys(cell for person in fits.people for cell in person.levels[column] if cell)
    numbers = {cell: literal(cell) for cell in cells}
    x: Sequence[float | str]
    if all(type(number) in (int, float) for number in numbers.values()):
        values = np.unique(list(numbers.values()))
        parts = np.array_split(values, len(values) if len(values) <= _MOST_LEVELS else _BINS)
        place = {value: n for n, part in enumerate(parts) for value in part.tolist()}
        places, x = {cell: place[numbers[cell]] for cell in cells}, [p.mean() for p in parts]
    else:
        x = sorted(cells)[:_MOST_LEVELS]
        places = {str(cell): n for n, cell in enumerate(x)}

    def levels(subject: Name) -> Array:
        return np.array([places.get(cell, -1) for cell in fits.observed[subject].levels[column]])

    return _figure(fits, levels, x, column, not any(person.on_task for person in fits.people))


def _figure(
    fits: SubjectFits, places: Places, x: Sequence[float | str], label: str, may_simulate: bool
) -> Figure:
    groups = {
        group: [subject for subject in subjects if fits.subjects[subject]]
        for group, subjects in list(fits.members.items())[:_MOST_GROUPS]
    }
    people = {subject: _of_person(fits, subject) for own in groups.values() for subject in own}
    names = [
        n
        for n in next(iter(people.values()))
        if any(np.isfinite(p[n]).any() for p in people.values())
    ]
    if _ERROR in names and fits.responses and all(set(p.rewards) <= {0, 1} for p in fits.people):
        names = [_ERROR]  # The others would only repeat it.
    titles = [f"{fits.by} = {group}" if fits.by else "" for group in groups for _ in names]
    columns = len(names) if len(groups) > 1 and len(names) > 1 else 3
    whole, panels = plots.panels(titles, columns, (3.6, 2.9) if len(titles) > 1 else (6.5, 3.6))
    at = [float(n if isinstance(each, str) else each) for n, each in enumerate(x)]
    for row, subjects in enumerate(groups.values()):
        own = dict(zip(names, panels[row * len(names) :], strict=False))
        where = {subject: places(subject) for subject in subjects}
        for colour, learner in enumerate(fits.learners[: len(plots.COLOURS)]):
            _draw_learner(own, at, fits, learner, colour, where, may_simulate)
        for name, axes in own.items():
            found = _means([(where[s], people[s][name]) for s in subjects], len(at))
            means, sems = [each.mean for each in found], [each.sem for each in found]
            axes.errorbar(at, means, sems, fmt="k*", markersize=7, linewidth=0.9, label="subjects")
            axes.set(xlabel=label, ylabel=name)
            if isinstance(x[0], str):
                plots.ticks(axes, x)
            if row:
                axes.sharey(panels[names.index(name)])
    whole.suptitle("Means ± standard error over subjects", size=9)
    plots.legend(whole)
    return whole


def _draw_learner(
    panels: dict[str, Axes],
    at: list[float],
    fits: SubjectFits,
    learner: Label,
    colour: int,
    where: dict[Name, Array],
    may_simulate: bool,
) -> None:
    own = {s: fits.subjects[s][learner] for s in where if learner in fits.subjects[s]}
    simulated = {s: fit for s, fit in own.items() if "simulated" in fit.arrays and may_simulate}
    is_free = 2 * len(simulated) > len(own)
    measure = _simulated if is_free else _one_step_ahead
    measures = {s: measure(fits, fit) for s, fit in (simulated if is_free else own).items()}
    how = "simulated freely" if is_free else "one step ahead"
    for name, axes in panels.items():
        if series := [(where[s], each[name]) for s, each in measures.items() if name in each]:
            plots.line(axes, at, _means(series, len(at)), f"{learner}, {how}", colour)
            axes.lines[-1].set_linestyle("-" if is_free else "--")


def _means(series: list[tuple[Array, Array]], size: int) -> list[statistics.Estimate]:
    """Each subject's mean at each place, and then the mean of those."""
    table = np.full((len(series), size), np.nan)
    for row, (places, values) in zip(table, series, strict=True):
        places, values = places[: len(values)], values[: len(places)]
        known = np.isfinite(values) & (places >= 0)
        counts = np.bincount(places[known], minlength=size)
        np.divide(np.bincount(places[known], values[known], size), counts, row, where=counts > 0)
    return [statistics.estimate(column) for column in table.T]


def _of_person(fits: SubjectFits, subject: Name) -> Measures:
    errors = next(iter(fits.subjects[subject].values())).errors[0]
    if subject not in fits.observed:
        return {_ERROR: errors}
    choices = np.array(fits.observed[subject].choices)[:, None]
    shares = np.where(choices >= 0, choices == np.arange(len(fits.responses)), np.nan)
    rewards = np.where(choices[:, 0] >= 0, fits.observed[subject].rewards, np.nan)
    return _measures(fits, errors, rewards, shares)


def _simulated(fits: SubjectFits, fit: Fit) -> Measures:
    table = fit.arrays["simulated"]
    return _measures(fits, table[:, 0], table[:, 1], table[:, 2:])


def _one_step_ahead(fits: SubjectFits, fit: Fit) -> Measures:
    """What other choices would have earned is not known, so there is no reward."""
    if not fits.people:
        return {_ERROR: fit.errors[1]}
    return _measures(fits, fit.errors[1], None, fit.arrays["probabilities"])


def _measures(fits: SubjectFits, errors: Array, rewards: Array | None, shares: Array) -> Measures:
    found = {_ERROR: errors}
    steps = fits.people[0].steps
    if rewards is not None:  # Only an episode's last step pays.
        found[_REWARD] = np.where(np.arange(len(rewards)) % steps == steps - 1, rewards, np.nan)
    labels = fits.responses[: 1 if len(fits.responses) == 2 else _MOST_SHARES]
    return found | {f"share of '{label}'": shares[:, k] for k, label in enumerate(labels)}
