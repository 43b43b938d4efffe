"""How results name a task, learner or evaluator, with no need of its code."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import attrs

from ctaskfw.contracts.errors import UsageError, listing, unknown
from ctaskfw.contracts.parameters import as_tuple, parameters, values
from ctaskfw.contracts.spelling import literal, spell
from ctaskfw.registry.spec import Spec


def _as_rows(rows: Iterable[Sequence[Any]]) -> tuple[Any, ...]:
    return tuple(map(tuple, rows))


@attrs.frozen(cache_hash=True)
class Label:
    """`values` spells every parameter. `given` names those that were set, and `changed` those
    that differ from their defaults. `source` is what finds the plugin again. In a fit, `free` has
    the name and range of each parameter that is fitted, and `values` the others."""

    name: str
    values: tuple[tuple[str, str], ...] = attrs.field(converter=_as_rows)
    given: tuple[str, ...] = attrs.field(converter=as_tuple, eq=False)
    changed: tuple[str, ...] = attrs.field(converter=as_tuple, eq=False)
    source: str = attrs.field(eq=False)
    cite: str = attrs.field(eq=False)
    free: tuple[tuple[str, float, float], ...] = attrs.field(default=(), converter=_as_rows)

    @classmethod
    def of(cls, plugin: Any, name: str, source: str, given: Iterable[str] = ()) -> "Label":
        declared = parameters(type(plugin))
        # A task file's path is its source, and not a parameter to show.
        spelled = {
            key: spell(value)
            for key, value in values(plugin).items()
            if (key, str(value)) != ("path", source)
        }
        changed = [
            key
            for key in spelled
            if key not in declared or spelled[key] != spell(declared[key].default)
        ]
        shown = dict.fromkeys([*given, *changed])
        return cls(name, spelled.items(), shown, changed, source, getattr(plugin, "cite", ""))

    def __str__(self) -> str:
        return ":".join([self.name, *(f"{key}={self[key]}" for key in self.given)])

    def __getitem__(self, parameter: str) -> str:
        if (value := self.get(parameter)) is None:
            raise KeyError(parameter)
        return value

    def get(self, parameter: str) -> str | None:
        """Its value, or any range that the user gave it."""
        for name, low, high in self.free:
            if name == parameter and name in self.given:
                return f"{spell(low)}..{spell(high)}"
        return dict(self.values).get(parameter)

    def fitting(self, ranges: Mapping[str, tuple[float, float]]) -> "Label":
        return attrs.evolve(
            self,
            values=[pair for pair in self.values if pair[0] not in ranges],
            free=[(name, *span) for name, span in ranges.items()],
        )

    def with_value(self, parameter: str, value: str) -> "Label":
        return attrs.evolve(self, values=(dict(self.values) | {parameter: value}).items())


def pick(what: str, wanted: "str | Label | None", labels: Sequence[Label]) -> Label:
    """The label that a SPEC means. A parameter that it leaves out may have any value, unless
    that is ambiguous; then it has its default."""
    if isinstance(wanted, Label):
        return wanted
    if not isinstance(wanted, str):
        raise UsageError(f"Name the {what} by its SPEC: one of {listing(labels)}.")
    spec = Spec.parse(wanted)
    if spec.size > 1:
        raise UsageError(f"'{wanted}' is a sweep. Name one {what}.")
    (settings,) = spec.settings()
    found = [
        label
        for label in labels
        if label.name == spec.name
        and all(literal(label.get(key) or "") == literal(value) for key, value in settings.items())
    ]
    if not found:
        raise unknown(what, wanted, map(str, labels))
    plain = [label for label in found if set(label.changed) <= settings.keys()]
    if len(found) > 1 and len(plain) != 1:
        raise UsageError(f"'{wanted}' could be any of: {listing(found)}.")
    return (plain or found)[0]
