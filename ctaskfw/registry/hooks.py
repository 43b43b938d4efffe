"""How a package offers plugins. Each hook returns classes by the names that users will type."""

from collections.abc import Mapping

import pluggy

GROUP = "ctaskfw"
hookspec = pluggy.HookspecMarker(GROUP)
hookimpl = pluggy.HookimplMarker(GROUP)


@hookspec
def ctaskfw_tasks() -> Mapping[str, type]:
    """Subclasses of Task."""
    raise NotImplementedError


@hookspec
def ctaskfw_learners() -> Mapping[str, type]:
    """Classes with `init`, `act` and `update`, or with `init`, `learn` and `predict`."""
    raise NotImplementedError


@hookspec
def ctaskfw_evaluators() -> Mapping[str, type]:
    """Classes with `evaluate`."""
    raise NotImplementedError


@hookspec
def ctaskfw_effects() -> Mapping[str, type]:
    """Subclasses of Effect."""
    raise NotImplementedError


@hookspec
def ctaskfw_studies() -> Mapping[str, type]:
    """Classes with `matrices`, `claims` and `figures`."""
    raise NotImplementedError
