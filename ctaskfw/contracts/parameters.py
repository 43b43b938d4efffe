"""Parameters of plugins: how they are declared, checked, read from text and spelled."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import cache
from numbers import Integral, Real
from typing import Any, Literal

import attrs

from ctaskfw.contracts.errors import UsageError, unknown

_KINDS: dict[str, type] = {
    "bool": bool, "int": int, "float": float, "str": str, "Literal": str, "tuple": tuple,
    "dict": dict,
}  # fmt: skip
_NOTHING = "none"


@attrs.frozen
class Parameter:
    name: str
    default: Any
    kind: type
    low: float | None = None
    high: float | None = None
    choices: tuple[str, ...] = ()
    fit: tuple[float, float] | Literal[False] | None = None
    doc: str = ""
    element: type = str  # Of a list.

    @property
    def fit_range(self) -> tuple[float, float] | None:
        if self.kind is not float or self.fit is False:
            return None
        if self.fit is None and self.low is not None and self.high is not None:
            return self.low, self.high
        return self.fit

    @property
    def allowed(self) -> str:
        if self.choices:
            return " | ".join(self.choices)
        if self.low is None:
            return "" if self.high is None else f"at most {spell(self.high)}"
        if self.high is None:
            return f"at least {spell(self.low)}"
        return f"from {spell(self.low)} to {spell(self.high)}"

    @property
    def _each(self) -> "Parameter":
        return attrs.evolve(self, kind=self.element, default=0)

    def check(self, value: Any) -> None:
        if value is None and self.default is None:
            return
        low = -math.inf if self.low is None else self.low
        high = math.inf if self.high is None else self.high
        if type(value) is self.kind is float and low < value < high:  # Fits come here very often.
            return
        if self.kind is tuple:
            for each in value:
                self._each.check(each)
            return
        if self.choices and value not in self.choices:
            raise unknown(self.name, str(value), self.choices)
        if self.kind not in (int, float):
            return
        wanted: Any = Integral if self.kind is int else Real
        if (
            not isinstance(value, wanted)
            or isinstance(value, bool)
            or not -math.inf < value < math.inf
        ):
            number = "a whole number" if self.kind is int else "a finite number"
            raise UsageError(f"'{self.name}' must be {number}, not '{value}'.")
        if not low <= float(value) <= high:
            nearest = spell(low if float(value) < low else high)
            raise UsageError(
                f"'{self.name}' must be {self.allowed}, not {spell(value)}. "
                f"The nearest valid value is {nearest}."
            )

    def read(self, value: Any) -> Any:
        """The value that text stands for. Numbers take the declared type."""
        if self.kind in (tuple, str) and isinstance(value, int | float):
            value = spell(value)
        if isinstance(value, str):
            if self.default is None and value.casefold() == _NOTHING:
                return None
            if self.kind is tuple:
                return tuple(map(self._each.read, names(value)))
            if self.kind is not str:
                value = literal(value)
        if self.kind is bool and value not in (True, False):
            raise UsageError(f"'{self.name}' must be true or false, not '{value}'.")
        if self.kind is int and isinstance(value, float) and value.is_integer():
            value = int(value)
        self.check(value)
        return self.kind(value) if self.kind in (int, float) and value is not None else value


def param(
    default: Any,
    low: float | None = None,
    high: float | None = None,
    *,
    choices: Sequence[str] = (),
    fit: tuple[float, float] | Literal[False] | None = None,
    doc: str = "",
) -> Any:
    """Declare a parameter of a task, learner or evaluator, with its inclusive range.

    The range is enforced, shown by `ctaskfw show` and sampled by `ctaskfw check`. A float with
    both bounds can be fitted; `fit` gives another range for fitting, or is False to forbid it.
    """
    declared = {"low": low, "high": high, "choices": tuple(choices), "fit": fit, "doc": doc}
    return attrs.field(
        default=default,
        converter=names if isinstance(default, tuple) else None,
        validator=_validate,
        metadata={"ctaskfw": declared},
    )


def _validate(plugin: object, field: "attrs.Attribute[Any]", value: Any) -> None:
    parameters(type(plugin))[field.name.lstrip("_")].check(value)


def parameters(plugin: Any) -> dict[str, Parameter]:
    """A plugin class's parameters, by name."""
    return _parameters(plugin)


@cache
def _parameters(plugin: type) -> dict[str, Parameter]:
    if not attrs.has(plugin) or ("__attrs_attrs__" not in vars(plugin) and _adds_fields(plugin)):
        raise UsageError(f"{plugin.__name__} must be an attrs class: put @attrs.frozen above it.")
    fields = sorted(attrs.fields(plugin), key=lambda field: field.inherited)
    return {field.alias: _describe(field) for field in fields if field.init}


def _adds_fields(plugin: type) -> bool:
    annotations = getattr(plugin, "__annotations__", {}).values()
    return "__init__" in vars(plugin) or any("ClassVar" not in str(kind) for kind in annotations)


def _describe(field: "attrs.Attribute[Any]") -> Parameter:
    default: Any = field.default
    if hasattr(default, "factory"):
        default = attrs.NOTHING if default.takes_self else default.factory()
    # Annotations may be text, as under `from __future__ import annotations`.
    words = re.findall(r"\w+", str(field.type))
    named = [_KINDS[word] for word in words if word in _KINDS]
    examples = default, *(default[:1] if isinstance(default, tuple) and default else [""])
    kind, element, *_ = (
        *named,
        *(_KINDS.get(type(each).__name__, object) for each in examples[len(named) :]),
    )
    declared = field.metadata.get("ctaskfw", {})
    return Parameter(str(field.alias), default, kind, element=element, **declared)


def rates(plugin: type) -> list[str]:
    """The parameters that are learning rates, going by their names."""
    return [name for name in parameters(plugin) if {"rate", "lr", "eta"} & set(name.split("_"))]


def values(plugin: Any) -> dict[str, Any]:
    """The value of each parameter. A field of type dict stands for the parameters in it."""
    stored = {
        field.alias: getattr(plugin, field.name)
        for field in attrs.fields(type(plugin))
        if field.init
    }
    found: dict[str, Any] = {}
    for name, parameter in parameters(type(plugin)).items():
        found |= stored[name] if parameter.kind is dict else {name: stored[name]}
    return found


def as_tuple(things: Iterable[Any]) -> tuple[Any, ...]:
    """`tuple` as a converter of fields, which type checkers cannot follow."""
    return tuple(things)


def names(value: str | Sequence[str]) -> tuple[str, ...]:
    """A list, given as one or as text joined by +."""
    if not isinstance(value, str):
        return tuple(value)
    if value.strip().casefold() in ("", _NOTHING):
        return ()
    return tuple(name.strip() for name in value.split("+"))


def literal(text: str) -> Any:
    """The number, truth value or None that text spells, or else the text."""
    for kind in int, float:
        try:
            return kind(text)
        except ValueError:
            continue
    return {"true": True, "false": False, _NOTHING: None}.get(text.casefold(), text)


def spell(value: Any) -> str:
    """A value as it is written in a SPEC."""
    if isinstance(value, tuple | list):
        return "+".join(map(spell, value)) or _NOTHING
    if value is None or isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0").replace("e+", "e")
    return " ".join(str(getattr(value, "__name__", value)).split())
