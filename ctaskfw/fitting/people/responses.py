"""Choices and feedback: which labels are responses, and which cells mean that there was none."""

import re
from collections.abc import Mapping, Sequence
from string import punctuation

import attrs
import numpy as np

from ctaskfw.contracts import limits
from ctaskfw.contracts.errors import UsageError, listing
from ctaskfw.contracts.trials import Array
from ctaskfw.files.sheet import Sheet, fold, one_spelling
from ctaskfw.fitting.people.columns import Columns
from ctaskfw.simulation.log import NONE

_MISSING = {"", "na", "nan", "n/a", "#n/a", "<na>", "none", "null", "undefined", "[]"}
_CODE = re.compile(
    r"-\d+|9{2,}|[-.?]+|nr|no.?(resp\w*|answer|key|press)|miss\w*|time.?out|too.?\w+"
)
_RIGHT = dict.fromkeys(("1", "true", "yes", "right", "correct"), 1)
_WRONG = dict.fromkeys(("0", "false", "no", "wrong", "incorrect"), 0)
_REWARD_NAME = re.compile(
    r"rew|w[io]n|pay|point|score|gain|acc|corr|feedback|succ|hit|^ok$|^r$|^fb$"
)
_REWARD_VALUES = {"0", "1", "-1", "true", "false"}


@attrs.frozen(eq=False)
class Responses:
    """`choices` is rows × steps. `outcomes` has the right answers, if the data do, and `rewards`
    is NaN where there was no feedback."""

    labels: list[str]
    choices: Array
    outcomes: Array | None
    rewards: Array
    options: Array | None


def missing_codes(sheet: Sheet, columns: Columns, of_task: Sequence[str]) -> set[str]:
    """A code is a label if it is named as a response. PsychoPy writes None for no key, and that is
    also a label as one of two outcomes."""
    given, named = set(map(fold, columns.missing)), set(map(fold, columns.responses))
    if both := given & named:
        raise UsageError(f"'{both.pop()}' is among both --missing and --responses.")
    codes = _MISSING - (named or set(map(fold, of_task))) | given | {""}
    cells = sheet[columns.outcome] if columns.outcome and not named else ()
    outcomes = set(map(fold, set(cells))) - (codes - {"none"})
    if "none" not in outcomes or "none" in given or "none" not in codes:
        return codes
    if len(outcomes) > 2:
        row = list(map(fold, cells)).index("none")
        raise sheet.error(
            row,
            f"'{cells[row]}' in '{columns.outcome}' could be an outcome or mean that there was "
            "none. Say which, with --responses or --missing.",
        )
    return codes - {"none"}


def is_missing(cells: Sequence[str], codes: set[str]) -> Array:
    known = {cell: fold(cell) in codes for cell in set(cells)}
    return np.array([known[cell] for cell in cells], bool)


def require_named(sheet: Sheet, name: str) -> None:
    """Rows whose subject or group was not recorded would otherwise make one of their own."""
    for row in np.flatnonzero(is_missing(sheet[name], _MISSING - {"", "none"}))[:1]:
        raise sheet.error(
            row, f"'{name}' is '{sheet[name][row]}'. Give it a name, or leave it out with --where."
        )


def lacks_feedback(sheet: Sheet, columns: Columns, codes: set[str]) -> Array:
    own = codes if columns.outcome else _not_values(columns, codes)
    gaps = [is_missing(sheet.keys(name), own) for name in columns.feedback_columns]
    return np.asarray(np.all(gaps, axis=0))


def _not_values(columns: Columns, codes: set[str]) -> set[str]:
    """A code for no response, such as 0 or −1, may also be a true reward."""
    if columns.reward:
        return _MISSING | {code for code in codes if not re.fullmatch(r"[-+]?[\d.,]+", code)}
    return (_MISSING | codes) - _RIGHT.keys() - _WRONG.keys()


def read_responses(
    sheet: Sheet, columns: Columns, codes: set[str], of_task: Sequence[str]
) -> Responses:
    _refuse_rewards_as_answers(sheet, columns, codes)
    labels, is_inferred = _labels(sheet, columns, codes, of_task)
    numbers = {fold(label): number for number, label in enumerate(labels)}
    kind = "an outcome label" if columns.outcome and is_inferred else "a response"
    advice = (
        f"which is not {kind} ({listing(labels)}). If it means that there was none, add it to "
        "--missing; if the row is no trial, leave it out with --where"
    )

    def coded(name: str) -> Array:
        return _coded(sheet, name, numbers, codes, advice)

    choices = np.transpose([coded(name) for name in columns.choice])
    outcomes = coded(columns.outcome) if columns.outcome else None
    if outcomes is not None:
        rewards = np.where(outcomes == NONE, np.nan, choices[:, 0] == outcomes)
    else:
        rewards = _rewards(sheet, columns, _not_values(columns, codes), choices)
    options = _options(sheet, columns, [coded(name) for name in columns.options], choices, labels)
    found = Responses(labels, choices, outcomes, rewards, options)
    if is_inferred:
        _refuse_possible_codes(sheet, columns, found)
    return found


def _labels(
    sheet: Sheet, columns: Columns, codes: set[str], of_task: Sequence[str]
) -> tuple[list[str], bool]:
    """The responses in order, and whether they come from the data."""
    if columns.responses:
        labels = list(columns.responses)
        if len(set(map(fold, labels))) < max(2, len(labels)):
            raise UsageError("--responses needs two or more different labels.")
        if of_task and len(labels) != len(of_task):
            raise UsageError(
                f"--responses must name one for each of the task's: {listing(of_task)}."
            )
        same = set(map(fold, labels)) == set(map(fold, of_task))
        return list(of_task) if same else labels, False
    sources = columns.options or ((columns.outcome,) if columns.outcome else columns.choice)
    cells = (cell for name in sources for cell in sheet.keys(name))
    spellings = {key: label for key, label in one_spelling(cells).items() if key not in codes}
    if of_task and spellings.keys() & set(map(fold, of_task)):
        return list(of_task), False
    limits.require(len(spellings), limits.RESPONSES, f"distinct responses in '{sources[0]}'")
    labels = [spellings[key] for key in sorted(spellings)]
    if len(labels) < 2 or (of_task and len(labels) != len(of_task)):
        wanted = f"the task's {len(of_task)} ({listing(of_task)})" if of_task else "two or more"
        raise UsageError(
            f"{sheet.source}: '{sources[0]}' has the labels {listing(labels)}, and not {wanted}. "
            "Name them all with --responses, and any code for no response with --missing."
        )
    return labels, True


def _coded(
    sheet: Sheet, name: str, numbers: Mapping[str, int], codes: set[str], advice: str
) -> Array:
    cells, found = sheet.keys(name), {}
    for cell in dict.fromkeys(cells):
        if fold(cell) not in codes and fold(cell) not in numbers:
            raise sheet.error(cells.index(cell), f"'{name}' is '{cell}', {advice}.")
        found[cell] = NONE if fold(cell) in codes else numbers[fold(cell)]
    return np.array([found[cell] for cell in cells])


def _rewards(sheet: Sheet, columns: Columns, codes: set[str], choices: Array) -> Array:
    made = (choices != NONE).all(axis=1)
    if columns.correct:
        advice = "but it must be 1 or 0, or true or false, or one of --missing"
        right = _coded(sheet, columns.correct, _RIGHT | _WRONG, codes, advice)
        return np.where(made & (right != NONE), right, np.nan)
    parts = []
    for name in columns.reward:
        absent = is_missing(sheet[name], codes) | ~made
        cells = (_as_number(cell) for cell in sheet[name])
        filled = ["0" if gap else cell for cell, gap in zip(cells, absent, strict=True)]
        parts.append(np.where(absent, np.nan, sheet.numbers(name, filled)))
    gaps = np.isnan(parts)
    for row in np.flatnonzero(gaps.any(axis=0) & ~gaps.all(axis=0))[:1]:
        name = columns.reward[gaps[:, row].argmax()]
        raise sheet.error(row, f"'{name}' is empty, though the rest of the reward is not. Write 0.")
    return np.asarray(np.sum(parts, axis=0))


def _as_number(cell: str) -> str:
    return {"true": "1", "false": "0"}.get(cell.casefold(), cell)


def _options(
    sheet: Sheet, columns: Columns, listed: list[Array], choices: Array, labels: list[str]
) -> Array | None:
    if not listed:
        return None
    rows = np.arange(len(choices))
    options = np.zeros((len(rows), len(labels) + 1), bool)  # The last column takes empty cells.
    for numbers in listed:
        options[rows, numbers] = True
    made = choices[:, 0]
    for row in np.flatnonzero((made != NONE) & ~options[rows, made])[:1]:
        offered = listing(labels[k] for k in np.flatnonzero(options[row, :-1])) or "nothing"
        raise sheet.error(row, f"the choice '{labels[made[row]]}' was not on offer ({offered}).")
    options = options[:, :-1]
    return np.asarray(options | ~options.any(axis=1, keepdims=True))


def _refuse_possible_codes(sheet: Sheet, columns: Columns, found: Responses) -> None:
    """A code for no response would become one more response, and change every likelihood."""
    for number, label in enumerate(found.labels):
        chosen = (found.choices == number).any(axis=1)
        if found.options is not None:
            rows, doubt = found.options[:, number], "" if chosen.any() else "is never chosen"
            doubt = doubt if _CODE.fullmatch(fold(label)) or fold(label) == "0" else ""
        elif found.outcomes is not None:
            rows, doubt = found.outcomes == number, _doubt_as_outcome(found, number, chosen)
        else:
            paid = np.nan_to_num(found.rewards[chosen]).any()
            never = "is never once right" if columns.correct else "never earns anything"
            rows, doubt = chosen, _doubt_as_stray(found, number) if paid else never
        if len(found.labels) > 2 and _CODE.fullmatch(fold(label)):
            doubt = doubt or "is a usual code"
        if doubt:
            raise sheet.error(
                int(rows.argmax()),
                f"'{label}' {doubt}, so it may mean that there was no response. If it does, say "
                f"--missing={label}. If it is a response, name them all: --responses "
                f"{listing(found.labels, 8, '+')}.",
            )


def _doubt_as_stray(found: Responses, number: int) -> str:
    """A slip of the finger, or of whoever typed the file."""
    counts = np.bincount(found.choices[found.choices != NONE], minlength=len(found.labels))
    bare = [label.strip(punctuation + " ").casefold() for label in found.labels]
    is_twin = any(
        bare[number].isalpha() and own == bare[number] and count > counts[number]
        for own, count in zip(bare, counts, strict=True)
    )
    is_stray = len(counts) > 2 and (is_twin or counts[number] < counts.mean() / 20)
    return f"is only {counts[number]:,} of {counts.sum():,} choices" if is_stray else ""


def _doubt_as_outcome(found: Responses, number: int, chosen: Array) -> str:
    if len(found.labels) == 2 and not _CODE.fullmatch(fold(found.labels[number])):
        return ""
    if not chosen.any():
        return "is never chosen"
    together = np.array_equal(chosen, found.outcomes == number)
    is_zero, others_err = fold(found.labels[number]) in ("0", "9"), (found.rewards == 0).any()
    return "is always both choice and outcome" if together and is_zero and others_err else ""


def _refuse_rewards_as_answers(sheet: Sheet, columns: Columns, codes: set[str]) -> None:
    """With choices coded 0 and 1, rewards would pass for right answers."""
    if not columns.outcome or columns.feedback or columns.responses:
        return
    values = set(map(fold, set(sheet[columns.outcome]))) - codes
    choices = set(map(fold, set(sheet.keys(columns.choice[0])))) - codes
    are_numbers = all(re.fullmatch(r"-?[\d.,]+|true|false", value) for value in values)
    named = _REWARD_NAME.search(columns.outcome.casefold()) and values <= _REWARD_VALUES
    one_situation = all(len(set(sheet[cue])) == 1 for cue in columns.cues)
    unlike = len(values - choices) > 0 and len(choices - values) > 0
    if values and are_numbers and (named or one_situation or unlike):
        raise UsageError(
            f"{sheet.source}: '{columns.outcome}' ({listing(sorted(values), 6)}) may be what each "
            f"choice earned. If so, give it as --reward {columns.outcome}. If it is the right "
            "answer, keep --outcome and add --feedback label."
        )
