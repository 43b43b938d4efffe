"""Parameters of plugins: how they are declared and checked."""

import math
import sys
import typing
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from numbers import Integral, Real
from types import NoneType, SimpleNamespace
from typing import Any, Literal, TypeVar, get_args, get_origin

import attrs

from ctaskfw.contracts import spelling
from ctaskfw.contracts.errors import UsageError, unknown
from ctaskfw.contracts.spelling import Unfit, alternatives, names, spell

T = TypeVar("T")
_LARGEST = 2**63 - 1  # Compiled code holds no larger whole number.
_RATE_WORDS = {"rate", "lr", "eta"}


@attrs.frozen
class Parameter:
    """A list's range and choices hold for each of its elements."""

    name: str
    default: Any
    annotation: Any
    low: float | None = None
    high: float | None = None
    choices: tuple[Any, ...] = ()
    fit: tuple[float, float] | Literal[False] | None = None
    doc: str = ""
    learning_rate: bool = False
    rest: bool = False
    kind: Any = attrs.field(init=False)

    @kind.default
    def _kind(self) -> Any:
        """The type, leaving aside None and the types of any elements."""
        kinds = [each for each in alternatives(self.annotation) if each is not NoneType]
        if set(kinds) == {int, float}:
            return float
        return (get_origin(kinds[0]) or kinds[0]) if len(kinds) == 1 else object

    @property
    def is_optional(self) -> bool:
        return self.default is None or NoneType in alternatives(self.annotation)

    @property
    def fit_range(self) -> tuple[float, float] | None:
        if self.kind not in (int, float) or self.fit is False:
            return None
        if (
            self.fit is None
            and self.kind is float
            and self.low is not None
            and self.high is not None
        ):
            return self.low, self.high
        return self.fit

    @property
    def allowed(self) -> str:
        if self.choices:
            return " | ".join(map(spell, self.choices))
        if self.low is None:
            return "" if self.high is None else f"at most {spell(self.high)}"
        if self.high is None:
            return f"at least {spell(self.low)}"
        return f"from {spell(self.low)} to {spell(self.high)}"

    def check(self, value: Any) -> None:
        if value is None and self.is_optional:
            return
        low = -math.inf if self.low is None else self.low
        high = math.inf if self.high is None else self.high
        if type(value) is self.kind is float and low < value < high:  # Fits come here very often.
            return
        if self.kind in (tuple, list):
            self._check_elements(value)
        elif self.choices and value not in self.choices:
            raise unknown(self.name, spell(value), map(spell, self.choices))
        elif self.kind in (int, float):
            self._check_number(value, low, min(high, _LARGEST) if self.kind is int else high)

    def _check_elements(self, values: Any) -> None:
        kinds = {each for one in alternatives(self.annotation) for each in get_args(one)} - {...}
        element = attrs.evolve(self, annotation=kinds.pop() if len(kinds) == 1 else Any, default=0)
        for value in values:
            element.check(value)

    def _check_number(self, value: Any, low: float, high: float) -> None:
        wanted: Any = Integral if self.kind is int else Real
        if not isinstance(value, wanted) or isinstance(value, bool) or not abs(value) < math.inf:
            raise UsageError(f"'{self.name}' {Unfit(self.kind, value)}.")
        if not low <= value <= high:
            allowed = attrs.evolve(self, high=high).allowed if value > high else self.allowed
            raise UsageError(
                f"'{self.name}' must be {allowed}, not {spell(value)}. "
                f"The nearest valid value is {spell(low if value < low else high)}."
            )

    def read(self, value: Any) -> Any:
        """The value that text, or a value from a TOML file, stands for."""
        if isinstance(value, str) and self.default is not attrs.NOTHING:
            if value == spell(self.default) and self.kind is not float:
                return self.default  # A manifest spells every default, even one that text cannot.
            if value.casefold() == spelling.NOTHING and self.is_optional:
                return None
        try:
            value = spelling.read(value, self.annotation)
        except Unfit as error:
            raise UsageError(f"'{self.name}' {error}.") from None
        self.check(value)
        return value


def param(
    default: Any,
    low: float | None = None,
    high: float | None = None,
    *,
    choices: Sequence[Any] = (),
    fit: tuple[float, float] | Literal[False] | None = None,
    doc: str = "",
    learning_rate: bool = False,
    rest: bool = False,
) -> Any:
    """Declare a parameter of a task, learner or evaluator, with its inclusive range.

    The range is enforced, shown by `ctaskfw show` and sampled by `ctaskfw check`. A float with
    both bounds can be fitted; `fit` gives another range for fitting, or is False to leave it
    fixed. A whole number is fitted only if it has a `fit` range.
    A dict with `rest` takes every setting of a SPEC that is no other parameter.
    """
    declared = {"low": low, "high": high, "choices": tuple(choices), "fit": fit, "doc": doc}
    return attrs.field(
        default=default,
        converter=names if isinstance(default, tuple) else None,
        validator=_validate,
        metadata={"ctaskfw": declared | {"learning_rate": learning_rate, "rest": rest}},
    )


def _validate(plugin: object, field: "attrs.Attribute[Any]", value: Any) -> None:
    parameters(type(plugin))[str(field.alias)].check(value)


def has_own_validators(plugin: Any) -> bool:
    return any(field.validator not in (None, _validate) for field in attrs.fields(plugin))


def by_class(function: Callable[[Any], T]) -> Callable[[Any], T]:
    """Works it out once for each class."""
    return lru_cache(maxsize=1024)(function)


@by_class
def parameters(plugin: type) -> dict[str, Parameter]:
    """A plugin class's parameters, by name."""
    if not attrs.has(plugin) or ("__attrs_attrs__" not in vars(plugin) and _adds_fields(plugin)):
        raise UsageError(f"{plugin.__name__} must be an attrs class: put @attrs.frozen above it.")
    fields = sorted(attrs.fields(plugin), key=lambda field: field.inherited)
    return {field.alias: _describe(field, plugin) for field in fields if field.init}


def _adds_fields(plugin: type) -> bool:
    annotations = getattr(plugin, "__annotations__", {}).values()
    return "__init__" in vars(plugin) or any("ClassVar" not in str(kind) for kind in annotations)


def _describe(field: "attrs.Attribute[Any]", plugin: type) -> Parameter:
    default: Any = field.default
    if hasattr(default, "factory"):
        default = attrs.NOTHING if default.takes_self else default.factory()
    annotation = _resolved(field.type, plugin) or _type_of(default)
    declared = dict(field.metadata.get("ctaskfw", {}))
    if get_origin(annotation) is Literal and not declared.get("choices"):
        declared["choices"] = get_args(annotation)
    return Parameter(str(field.alias), default, annotation, **declared)


def _resolved(annotation: Any, plugin: type) -> Any:
    """Annotations may be text, as under `from __future__ import annotations`."""
    if not isinstance(annotation, str):
        return annotation
    known = dict(vars(typing))
    for cls in reversed(plugin.__mro__):
        known |= getattr(sys.modules.get(cls.__module__), "__dict__", {})
        for method in vars(cls).values():  # A plugin file is not among the modules.
            known |= getattr(method, "__globals__", {})
    try:
        holder = SimpleNamespace(__annotations__={"it": annotation})
        return typing.get_type_hints(holder, known)["it"]
    except Exception:
        return None


def _type_of(default: Any) -> Any:
    kind: Any = type(default)
    if kind in (tuple, list):
        element: Any = type(default[0]) if default else str
        return kind[element, ...] if kind is tuple else kind[element]
    return Any if default is None or default is attrs.NOTHING else kind


def rates(plugin: type) -> list[str]:
    """The parameters that are declared to be learning rates or, if none is, are called so."""
    declared = parameters(plugin)
    return [name for name, each in declared.items() if each.learning_rate] or [
        name for name in declared if _RATE_WORDS & set(name.split("_"))
    ]


def values(plugin: Any) -> dict[str, Any]:
    """The value of each parameter. One that takes the `rest` stands for those in it."""
    stored = {
        field.alias: getattr(plugin, field.name)
        for field in attrs.fields(type(plugin))
        if field.init
    }
    found: dict[str, Any] = {}
    for name, parameter in parameters(type(plugin)).items():
        found |= stored[name] if parameter.rest else {name: stored[name]}
    return found


def as_tuple(things: Iterable[Any]) -> tuple[Any, ...]:
    """`tuple` as a converter of fields, which type checkers cannot follow."""
    return tuple(things)
