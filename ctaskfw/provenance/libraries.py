"""Installed libraries: which files are theirs, and what identifies a release."""

import hashlib
import os
import site
import sysconfig
from functools import cache
from importlib.metadata import Distribution, PackageNotFoundError, distribution, distributions

CORE = __name__.partition(".")[0]
_SITES = tuple(
    form(folder) + os.sep
    for folder in (*site.getsitepackages(), site.getusersitepackages())
    for form in (str, os.path.realpath)
)
_STANDARD = tuple(sysconfig.get_path(name) for name in ("stdlib", "platstdlib"))


def installed_as(path: str) -> str | None:
    """The top folder or file in site-packages that holds this path, if any does."""
    for folder in _SITES:
        if path.startswith(folder):
            return path[len(folder) :].partition(os.sep)[0]
    return None


def is_standard(path: str) -> bool:
    """Is it part of Python itself?"""
    return path.startswith(_STANDARD) and not installed_as(path)


@cache
def owner(top: str) -> str | None:
    """The distribution that installed a top folder or file."""
    for found in (*distributions(name=top.partition(".")[0]), *distributions()):
        record = "\n" + (found.read_text("RECORD") or "")
        if f"\n{top}/" in record or f"\n{top}," in record:
            return found.name
    return None


def release(name: str) -> str:
    """A distribution's version and a digest of its files, for a rebuild may keep the version."""
    try:
        found = distribution(name)
    except PackageNotFoundError:
        return "missing"
    return f"{found.version} {_contents(found)}"


def _contents(found: Distribution) -> str:
    # Scripts and the installer's notes name the environment's folder, so they are left out.
    lines = (found.read_text("RECORD") or "").splitlines()
    own = [line for line in lines if "=" in line and line[0] != "." and "-info/" not in line]
    return hashlib.sha256("".join(own).encode()).hexdigest()[:16]
