"""The circumstances of a command, as the manifest and the methods paragraph state them."""

import platform
from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version

import attrs

from ctaskfw.contracts.parameters import as_tuple
from ctaskfw.provenance.digests import CORE, Code
from ctaskfw.registry.discovery import Registry


@attrs.frozen
class Setting:
    seed: int
    runs: int
    plugins: tuple[str, ...] = attrs.field(converter=as_tuple)
    versions: Mapping[str, str]

    @classmethod
    def now(cls, seed: int, runs: int, registry: Registry, codes: Iterable[Code]) -> "Setting":
        used = {name for code in codes for name in code.imported}
        packages = {
            offer.package
            for offer in registry.offers
            if offer.cls.__module__.partition(".")[0] in used
        }
        if "sklearn" in used:
            packages.add("scikit-learn")
        versions = {"python": platform.python_version()}
        for package in (CORE, "numpy", "numba", "scipy", *sorted(packages)):
            with suppress(PackageNotFoundError):
                versions[package] = version(package)
        return cls(int(seed), int(runs), map(str, registry.files), versions)
