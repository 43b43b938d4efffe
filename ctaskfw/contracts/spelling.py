"""Values as they are written in a SPEC, and back."""

from collections.abc import Collection, Mapping, Sequence
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from ctaskfw.contracts.errors import UsageError

NOTHING = "none"
_WANTED = {int: "a whole number", float: "a finite number", bool: "true or false"}


class Unfit(UsageError):
    """Says what a value must be. The caller knows the parameter's name."""

    def __init__(self, wanted: Any, value: Any) -> None:
        super().__init__(f"must be {_WANTED.get(wanted, wanted)}, not '{spell(value)}'")


def spell(value: Any) -> str:
    if isinstance(value, Mapping):
        return spell([f"{spell(key)}={spell(each)}" for key, each in value.items()])
    if isinstance(value, set | frozenset):
        return spell(sorted(map(spell, value)))
    if isinstance(value, tuple | list):
        return "+".join(map(spell, value)) or NOTHING
    if value is None or isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0").replace("e+", "e")
    if isinstance(value, Enum):
        return spell(value.value)
    return " ".join(str(getattr(value, "__name__", value)).split())


def literal(text: str) -> Any:
    """The number, truth value or None that text spells, or else the text."""
    for kind in int, float:
        try:
            return kind(text)
        except ValueError:
            continue
    return {"true": True, "false": False, NOTHING: None}.get(text.casefold(), text)


def names(value: str | Sequence[str]) -> tuple[str, ...]:
    """A list, given as one or as text joined by +."""
    if not isinstance(value, str):
        return tuple(value)
    if value.strip().casefold() in ("", NOTHING):
        return ()
    return tuple(name.strip() for name in value.split("+"))


def alternatives(annotation: Any) -> tuple[Any, ...]:
    return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)


def read(value: Any, annotation: Any) -> Any:
    """Text, or a value from a TOML file, as the annotated type."""
    kinds, first_error = alternatives(annotation), None
    if NoneType in kinds and (value is None or spell(value).casefold() == NOTHING):
        return None
    # Text would do for anything, so it is tried last.
    for kind in sorted((each for each in kinds if each is not NoneType), key=lambda k: k is str):
        try:
            return _converter().structure(_split(value, kind), kind)
        except Unfit as error:
            first_error = first_error or error
        except Exception:
            first_error = first_error or Unfit(f"of the type {spell(kind)}", value)
    raise first_error or Unfit(NOTHING, value)


def _split(value: Any, annotation: Any) -> Any:
    """`a+b` is a list, and `a=1+b=2` a table."""
    kind = get_origin(annotation) or annotation
    is_collection = isinstance(kind, type) and issubclass(kind, Collection)
    if not is_collection or issubclass(kind, str) or not isinstance(value, str | int | float):
        return value
    parts = names(spell(value))
    if not issubclass(kind, Mapping):
        return parts
    if not all("=" in part for part in parts):
        raise Unfit("written key=value+key=value", value)
    pairs = (part.split("=", 1) for part in parts)
    return {key: each if get_args(annotation) else literal(each) for key, each in pairs}


def _plain(value: Any, _: object = None) -> Any:
    return literal(value) if isinstance(value, str) else value


def _number(value: Any, kind: type) -> Any:
    number = _plain(value)
    if kind is bool and number in (True, False):
        return bool(number)
    is_number = hasattr(number, "__float__") and not isinstance(number, bool)
    if is_number and (kind is float or (kind is int and float(number).is_integer())):
        return kind(number)
    raise Unfit(kind, value)


def _one_of(value: Any, kind: Any) -> Any:
    options = get_args(kind) or tuple(kind)
    for option in options:
        if value is option or spell(option) in (spell(value), spell(_plain(value))):
            return option
    raise Unfit(" or ".join(map(spell, options)), value)


def _is_choice(kind: Any) -> bool:
    return get_origin(kind) is Literal or (isinstance(kind, type) and issubclass(kind, Enum))


@cache
def _converter() -> Any:
    import cattrs
    import numpy as np

    converter = cattrs.Converter(
        detailed_validation=False, structure_fallback_factory=lambda _: _as_class
    )
    converter.register_structure_hook_func(lambda kind: kind in (Any, object), _plain)
    for kind in int, float, bool:
        converter.register_structure_hook(kind, _number)
    converter.register_structure_hook(str, lambda text, _: _text(text))
    converter.register_structure_hook_func(_is_choice, _one_of)
    converter.register_structure_hook_func(
        lambda kind: np.ndarray in (kind, get_origin(kind)),
        lambda values, _: np.array([_number(each, float) for each in values]),
    )
    return converter


def _text(value: Any) -> str:
    return value if isinstance(value, str) else spell(value)


def _as_class(value: Any, kind: Any) -> Any:
    """Text cannot spell an instance of any other class, but Python can give one."""
    if isinstance(value, str):
        raise Unfit(f"a {spell(kind)}, which only Python can give", value)
    return value
