"""Sizes past which we refuse at once. The manual lists them."""

from ctaskfw.contracts.errors import UsageError

CELLS = 20_000
RUNS = 20_000_000  # Over all the cells of a matrix.
ITEMS = 100_000
INPUT_VALUES = 50_000_000  # Items × inputs.
TRIALS = 50_000_000  # In one phase.
EPISODE_STEPS = 100_000
PHASES = 10_000
RESPONSES = 1_000
ITEM_RESPONSES = 20_000_000  # Items × responses.
LOGGED_VALUES = 200_000_000  # Trials × responses, in one phase.
HOLDOUT_SETS = 1_000_000
DATA_ROWS = 2_000_000
WHOLE_VALUES = 1_000  # Combinations of whole-number parameters in a fit.
FITS = 200_000
FILE_BYTES = 300_000_000


def require(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise UsageError(f"Too many {what}: {count:,}. The limit is {limit:,}.")
