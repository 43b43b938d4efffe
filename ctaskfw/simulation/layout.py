"""An experiment as a learner meets it: some items held out, and the inputs numbered."""

from functools import cached_property, lru_cache

import attrs
import numpy as np

from ctaskfw.contracts import coding
from ctaskfw.contracts.errors import UsageError
from ctaskfw.contracts.experiment import Experiment
from ctaskfw.contracts.trials import Array, Space, distinct_rows, read_only
from ctaskfw.simulation.holdout import Held


@attrs.frozen(eq=False, slots=False)
class Layout:
    """`table` has the distinct inputs: first those of `space`, then the untrained ones, and last
    a blank. `rows` finds each item in it. `counts` is phases × items, the trials that teach."""

    experiment: Experiment
    held: Held
    counts: Array
    space: Space
    table: Array
    rows: Array

    @classmethod
    @lru_cache(maxsize=1)
    def of(cls, experiment: Experiment, held: Held = (), scaled: bool = True) -> "Layout":
        counts = experiment.training.copy()
        counts[:, list(held)] = 0
        for phase, shown in zip(experiment.phases, counts, strict=True):
            if not shown.any() and not phase.world and phase.feedback != "none":
                raise UsageError(
                    f"Every item of phase '{phase.name}' is held out. Leave at least one to train."
                )
        trained = np.asarray(counts.any(axis=0))
        if scaled and not experiment.worlds:
            experiment = experiment.scaled_by(trained)
        space, table, rows = numbered(
            experiment, experiment.inputs, trained, len(experiment.responses)
        )
        for leaked in np.flatnonzero(~trained & np.isin(rows, rows[trained])):
            twin = np.flatnonzero(trained & (rows == rows[leaked]))[0]
            is_tested = experiment.counts[:, leaked].any() and leaked not in held
            if not is_tested or experiment.items[leaked].outcomes:
                advice = (
                    " To test what was trained, name that item in the test." if is_tested else ""
                )
                raise UsageError(
                    f"Item '{experiment.names[leaked]}' is held out, but its input would be "
                    f"trained as item '{experiment.names[twin]}'.{advice}"
                )
        return cls(experiment, held, read_only(counts), space, table, rows)

    @cached_property
    def current(self) -> Array:
        """Phases × items. Where items share an input, as in a reversal, only those of the latest
        phase that trained it are current. After a reset, those trained before it are not."""
        current = np.ones(self.counts.shape, bool)
        for number, shown in enumerate(self.counts > 0):
            trains = np.isin(self.rows, self.rows[shown])
            current[number:] = np.where(trains, shown, current[number])
        for phases in self.experiment.sittings if len(self.experiment.sittings) > 1 else ():
            current[phases] &= self.counts[phases].any(axis=0) | ~self.counts.any(axis=0)
        return read_only(current)

    @cached_property
    def by_phase(self) -> list["Layout"]:
        """The inputs are numbered anew after each reset."""
        experiment, found = self.experiment, list[Layout]()
        for phases in experiment.sittings:
            own, trained = self, np.asarray(self.counts[phases].any(axis=0))
            if len(experiment.sittings) > 1 and trained.any():
                responses = self.space.n_responses
                space, table, rows = numbered(experiment, experiment.inputs, trained, responses)
                own = attrs.evolve(self, space=space, table=table, rows=rows)
            found += [own] * (phases.stop - phases.start)
        return found

    @cached_property
    def sequences(self) -> list[Array]:
        """For each phase, the items of one pass before it is shuffled."""
        found = []
        for phase in self.experiment.phases:
            listed = self.experiment.sequence(phase)
            if phase.feedback != "none":
                listed = listed[~np.isin(listed, self.held)]
            found.append(listed if phase.order == "fixed" else np.sort(listed))
        return found

    @cached_property
    def is_deterministic(self) -> bool:
        return not (self.experiment.probabilities % 1).any()


def numbered(
    experiment: Experiment, inputs: Array, trained: Array, responses: int
) -> tuple[Space, Array, Array]:
    """The space, the table of inputs and the row in it of each of these, some of them trained."""
    factors = experiment.factors
    listed = coding.every_combination(factors) if experiment.worlds else inputs[:0]
    order = np.argsort(~trained, kind="stable")
    table, rows = distinct_rows(np.concatenate([listed, inputs[order]]))
    rows = rows[len(listed) :][np.argsort(order)]
    known = max(len(listed), rows[trained].max(initial=-1) + 1)
    if experiment.worlds and not len(listed):  # They are drawn afresh.
        known = 0
    table = read_only(np.concatenate([table, np.zeros((1, table.shape[1]))]))
    columns = tuple(factor.columns for factor in factors)
    return Space(table[:known], responses, columns, experiment.image), table, rows
