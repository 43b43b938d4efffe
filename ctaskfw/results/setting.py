"""The circumstances of a command, as the manifest and the methods paragraph state them."""

import platform
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version

import attrs

from ctaskfw.contracts.parameters import as_tuple
from ctaskfw.provenance.libraries import CORE
from ctaskfw.registry.discovery import Registry

# The store knows every library that was used. A methods section needs those that hold models.
_CREDITED = {"gymnasium", "jax", "scikit-learn", "tensorflow", "torch"}


@attrs.frozen
class Setting:
    seed: int
    runs: int
    plugins: tuple[str, ...] = attrs.field(converter=as_tuple)
    versions: Mapping[str, str]

    @classmethod
    def now(
        cls, seed: int, runs: int, registry: Registry, packages: set[str], libraries: set[str]
    ) -> "Setting":
        """`packages` are those of the plugins, by import name."""
        used = _CREDITED & libraries | {
            offer.package
            for offer in registry.offers
            if offer.cls.__module__.partition(".")[0] in packages
        }
        versions = {"python": platform.python_version()}
        for package in (CORE, "numpy", "numba", "scipy", *sorted(used)):
            with suppress(PackageNotFoundError):
                versions[package] = version(package)
        return cls(int(seed), int(runs), map(str, registry.files), versions)
