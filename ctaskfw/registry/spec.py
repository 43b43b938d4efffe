"""SPECs: `name:parameter=value:parameter=a,b`, where a comma sweeps and a plus joins a list."""

import re
from collections.abc import Iterator, Mapping
from itertools import product
from math import prod
from typing import Any

import attrs

from ctaskfw.contracts import limits
from ctaskfw.contracts.errors import UsageError
from ctaskfw.files.formats import TABLE_FILE

# Any other colon belongs to a path.
_BETWEEN_SETTINGS = re.compile(r":(?![\\/])")


@attrs.frozen
class Spec:
    """`sweeps` has the values of each parameter that was set. `defaults` stand in for the
    plugin's own, as a manifest records them."""

    name: str
    sweeps: Mapping[str, list[Any]] = attrs.field(factory=dict)
    defaults: Mapping[str, Any] = attrs.field(factory=dict)

    @classmethod
    def parse(cls, text: str) -> "Spec":
        name, *settings = _BETWEEN_SETTINGS.split(text)
        sweeps: dict[str, list[Any]] = {}
        for setting in settings:
            parameter, equals, values = (part.strip() for part in setting.partition("="))
            if not equals or not parameter:
                raise UsageError(f"'{setting}' in '{text}' should read parameter=value.")
            if parameter in sweeps:
                raise UsageError(
                    f"'{parameter}' is set twice in '{text}'. To sweep, write {parameter}=a,b."
                )
            sweeps[parameter] = [value.strip() for value in values.split(",")]
            if "=" in values and "," in values.partition("=")[0]:
                raise UsageError(
                    f"In '{text}', a comma sweeps '{parameter}'. Put a colon before each setting."
                )
            if "" in sweeps[parameter]:
                raise UsageError(
                    f"A value of '{parameter}' is missing in '{text}'. For no value, write none."
                )
        return cls(name.strip(), sweeps)

    @classmethod
    def from_table(cls, table: Mapping[str, Any]) -> "Spec":
        """From `{"name": "mlp", "hidden": [10, 20]}`, where a list sweeps."""
        settings = dict(table)
        name, defaults = settings.pop("name", None), settings.pop("defaults", {})
        if not isinstance(name, str) or not isinstance(defaults, Mapping):
            raise UsageError(f"{dict(table)} needs a 'name', and any 'defaults' must be a table.")
        sweeps = {
            key: value if isinstance(value, list) else [value] for key, value in settings.items()
        }
        if empty := [key for key, values in sweeps.items() if not values]:
            raise UsageError(f"The sweep of '{empty[0]}' in '{name}' has no values.")
        return cls(name, sweeps, defaults)

    @property
    def is_file(self) -> bool:
        return bool(TABLE_FILE.fullmatch(self.name))

    @property
    def size(self) -> int:
        return prod(map(len, self.sweeps.values()))

    def settings(self) -> Iterator[dict[str, Any]]:
        limits.require(self.size, limits.CELLS, f"combinations in the sweep of '{self.name}'")
        for values in product(*self.sweeps.values()):
            yield dict(zip(self.sweeps, values, strict=True))
