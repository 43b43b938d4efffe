"""What people did on each trial, and the table that puts the models' numbers beside it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from ctaskfw.contracts.trials import Array

if TYPE_CHECKING:
    from ctaskfw.fitting.fits import Fit
    from ctaskfw.fitting.kinds import SubjectFits
    from ctaskfw.fitting.people.columns import Columns
    from ctaskfw.fitting.people.reading import People


@attrs.frozen(eq=False)
class Observed:
    """One subject's trials, as plain lists. A row of the data may have several `steps`.

    `files` is empty if there was only one. `blocks` has the length of each, and `levels` the cells
    of the columns to draw against. `on_task` says that simulations ran on the task, and so do not
    line up with these trials.
    """

    group: str
    files: Sequence[str]
    lines: Sequence[int]
    steps: int
    blocks: Sequence[int]
    choices: Sequence[int]
    rewards: Sequence[float]
    levels: Mapping[str, Sequence[str]]
    on_task: bool


def observed(people: "People", columns: "Columns") -> list[Observed]:
    sheet = people.sheet
    several, levels = len(set(sheet.files)) > 1, {name: sheet[name] for name in columns.against}
    return [
        Observed(
            group,
            [sheet.files[row] for row in rows] if several else [],
            [sheet.lines[row] for row in rows],
            len(columns.choice),
            list(map(len, subject.blocks)),
            subject.column("responses").tolist(),
            subject.column("rewards").tolist(),
            {name: [cells[row] for row in rows] for name, cells in levels.items()},
            subject.outcomes is None,
        )
        for subject, rows, group in zip(people.subjects, people.rows, people.groups, strict=True)
    ]


def rows(fits: "SubjectFits") -> Iterator[Sequence[Any]]:
    latents = list(dict.fromkeys(name for fit in fits.done for name in fit.latents))
    with_file = bool(fits.people[0].files) and "file" not in map(str.casefold, fits.columns)
    with_step = fits.people[0].steps > 1
    present = {"file": with_file, "line": True, "step": with_step}
    ours = [*(name for name in present if present[name]), "learner", "p_choice"]
    columns = [f"subject.{name}" if name in ours else name for name in fits.columns]
    named = [f"latent.{name}" if name in ours + columns else name for name in latents]
    yield [*columns, *ours, *(f"p[{label}]" for label in fits.responses), *named]
    for learner in fits.learners:
        for subject, own in fits.subjects.items():
            if learner in own:
                person, name = fits.observed[subject], str(learner)
                for t, numbers in enumerate(_numbers(own[learner], person, latents).tolist()):
                    file = [person.files[t]] if with_file else []
                    step = [t % person.steps + 1] if with_step else []
                    yield [*subject, *file, person.lines[t], *step, name, *numbers]


def _numbers(fit: "Fit", person: Observed, latents: Sequence[str]) -> Array:
    probabilities, choices = fit.arrays["probabilities"], np.array(person.choices)
    chosen = np.where(choices >= 0, probabilities[np.arange(len(choices)), choices], np.nan)
    nothing = np.full(len(choices), np.nan)
    return np.column_stack([chosen, probabilities, *(fit.latents.get(n, nothing) for n in latents)])
