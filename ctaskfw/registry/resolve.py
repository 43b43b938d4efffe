"""From what users name or pass to plugin instances, each with its label."""

import pkgutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import attrs

from ctaskfw.contracts.errors import UsageError, explain, unknown
from ctaskfw.contracts.parameters import literal, parameters
from ctaskfw.files.taskfile import FileTask
from ctaskfw.registry.discovery import Kind, Registry, kind_of, require_contract
from ctaskfw.registry.label import Label
from ctaskfw.registry.spec import TASK_FILE, Spec
from ctaskfw.simulation.plan import Planner
from ctaskfw.simulation.randomness import Streams


@attrs.frozen(eq=False)
class Choice:
    plugin: Any
    label: Label


def several(wanted: Any) -> list[Any]:
    """One thing or several, as a list, with text and tables read as SPECs."""
    listed = wanted if isinstance(wanted, list | tuple | Iterator) else [wanted]
    return [_as_spec(each) for each in listed]


def _as_spec(wanted: Any) -> Any:
    if isinstance(wanted, str | Path):
        return Spec.parse(str(wanted))
    return Spec.from_table(wanted) if isinstance(wanted, Mapping) else wanted


def choose(kind: Kind, wanted: Any, registry: Registry) -> list[Choice]:
    """The plugins that SPECs, tables, classes or instances stand for, with sweeps expanded."""
    choices: list[Choice] = []
    for each in several(wanted):
        if isinstance(each, Spec):
            choices += _from_spec(kind, each, registry)
        else:
            choices.append(_from_object(kind, each, registry))
    return [one for choice in choices for one in _by_class(choice)] if kind == "task" else choices


def choose_one(kind: Kind, wanted: Any, registry: Registry) -> Choice:
    choices = choose(kind, wanted, registry)
    if len(choices) != 1:
        raise UsageError(f"Give one {kind} here, not {len(choices)}.")
    return choices[0]


def choose_any(wanted: Any, registry: Registry) -> list[tuple[Kind, Choice]]:
    """The same when the kind is not known. A name that several kinds have stands for each."""
    return [
        (kind, choice)
        for each in several(wanted)
        for kind in _kinds(each, registry)
        for choice in choose(kind, each, registry)
    ]


def _kinds(wanted: Any, registry: Registry) -> list[Kind]:
    if not isinstance(wanted, Spec):
        return [kind_of(wanted if isinstance(wanted, type) else type(wanted)) or "learner"]
    if TASK_FILE.fullmatch(wanted.name):
        return ["task"]
    if kinds := registry.kinds(wanted.name):
        return kinds
    raise registry.missing(None, wanted.name)


def _from_spec(kind: Kind, spec: Spec, registry: Registry) -> Iterator[Choice]:
    name = source = spec.name
    fixed = dict(spec.defaults)
    cls: Any
    if kind == "task" and TASK_FILE.fullmatch(name):
        cls, name, source = FileTask, Path(name).name, str(Path(name).resolve())
        if "path" in spec.sweeps:
            raise UsageError(f"{name}: a task file has no parameter 'path'.")
        fixed["path"] = source
    elif "." in name:
        cls = _import(kind, name)
        name = registry.name_of(cls)
    else:
        cls = registry.find(kind, name).cls
    for settings in spec.settings():
        plugin = _construct(cls, name, fixed | settings)
        yield Choice(plugin, Label.of(plugin, name, source, settings))


def _import(kind: Kind, path: str) -> Any:
    try:
        cls = pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise UsageError(
            f"'{path}' is neither a {kind}'s name nor a class that can be imported ({error}). "
            "A class from a script or notebook must be passed from there; a file needs --plugin."
        ) from error
    require_contract(kind, cls)
    return cls


def _construct(cls: type, name: str, settings: Mapping[str, Any]) -> Any:
    declared = parameters(cls)
    rest = next((key for key, parameter in declared.items() if parameter.kind is dict), None)
    arguments: dict[str, Any] = {rest: {}} if rest else {}
    try:
        for key, value in settings.items():
            if key in declared and key != rest:
                arguments[key] = declared[key].read(value)
            elif rest:
                arguments[rest][key] = _undeclared(value)
            else:
                raise unknown("parameter", key, declared)
        for key, parameter in declared.items():
            if parameter.default is attrs.NOTHING and key not in arguments:
                raise UsageError(f"'{key}' has no default. Set it, as in {name}:{key}=VALUE.")
        return cls(**arguments)
    except Exception as error:
        raise UsageError(f"{name}: {explain(error)}") from error


def _undeclared(value: Any) -> Any:
    value = literal(value) if isinstance(value, str) else value
    return (
        tuple(map(literal, value.split("+"))) if isinstance(value, str) and "+" in value else value
    )


def _from_object(kind: Kind, plugin: Any, registry: Registry) -> Choice:
    if isinstance(plugin, type):
        require_contract(kind, plugin)
        plugin = _construct(plugin, registry.name_of(plugin), {})
    if kind == "learner" and hasattr(plugin, "get_params"):
        plugin = registry.find("learner", "sklearn").cls(estimator=plugin)
    cls = type(plugin)
    require_contract(kind, cls)
    if isinstance(plugin, FileTask):
        path = Path(plugin.path).resolve()
        plugin = attrs.evolve(plugin, path=str(path))  # A new instance reads the file again.
        return Choice(plugin, Label.of(plugin, path.name, str(path)))
    name = registry.name_of(cls)
    offered = any(offer.cls is cls for offer in registry.offers)
    source = name if offered else f"{cls.__module__}.{cls.__qualname__}"
    return Choice(plugin, Label.of(plugin, name, source))


def _by_class(task: Choice) -> list[Choice]:
    if not "".join(task.plugin.holdout).startswith("classes-"):
        return [task]
    holdouts = Planner(task.plugin).holdout(Streams(0, 0)).classes()
    tasks = [attrs.evolve(task.plugin, holdout=holdout) for holdout in holdouts]
    label = task.label
    return [
        Choice(each, Label.of(each, label.name, label.source, label.given)) for each in tasks
    ] or [task]
