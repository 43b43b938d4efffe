"""From what users name or pass to plugin instances, each with its label."""

import pkgutil
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import attrs

from ctaskfw.contracts.effect import groups_of
from ctaskfw.contracts.errors import UsageError, explain, unknown
from ctaskfw.contracts.parameters import parameters
from ctaskfw.contracts.spelling import literal
from ctaskfw.files.taskfile import FileTask
from ctaskfw.provenance.digests import digest
from ctaskfw.provenance.origins import Origin
from ctaskfw.registry.discovery import Kind, Registry, kind_of, require_contract
from ctaskfw.registry.label import Label
from ctaskfw.registry.spec import Spec
from ctaskfw.simulation.plan import Planner
from ctaskfw.simulation.randomness import Streams


@attrs.frozen(eq=False, slots=False)
class Resolved:
    """A plugin that was asked for, with its name in the results and the origin of its code."""

    plugin: Any
    label: Label
    origin: Origin

    @cached_property
    def name(self) -> str:
        """A digest of what was asked for."""
        return digest([self.label.name, self.label.values], self._folders)

    @cached_property
    def content(self) -> str:
        """A digest of all that a worker is sent of it, as it stands when first asked."""
        return digest(self.plugin, self._folders)

    @property
    def _folders(self) -> list[str]:
        own = [str(Path(self.plugin.path).parent)] if isinstance(self.plugin, FileTask) else []
        return own + self.origin.folders


def several(wanted: Any) -> list[Any]:
    """One thing or several, as a list, with text and tables read as SPECs."""
    listed = wanted if isinstance(wanted, list | tuple | Iterator) else [wanted]
    return [_as_spec(each) for each in listed]


def _as_spec(wanted: Any) -> Any:
    if isinstance(wanted, str | Path):
        return Spec.parse(str(wanted))
    return Spec.from_table(wanted) if isinstance(wanted, Mapping) else wanted


def resolve(kind: Kind, wanted: Any, registry: Registry) -> list[Resolved]:
    """The plugins that SPECs, tables, classes or instances stand for, with sweeps expanded."""
    found: list[Resolved] = []
    for each in several(wanted):
        if isinstance(each, Resolved):
            found.append(each)
        elif isinstance(each, Spec) and kind == "task" and registry.kinds(each.name) == ["effect"]:
            found += _from_effect(each, registry)
        elif isinstance(each, Spec):
            found += _from_spec(kind, each, registry)
        else:
            found.append(_from_object(kind, each, registry))
    return [one for task in found for one in _by_class(task)] if kind == "task" else found


def resolve_one(kind: Kind, wanted: Any, registry: Registry) -> Resolved:
    found = resolve(kind, wanted, registry)
    if len(found) != 1:
        raise UsageError(f"Give one {kind} here, not {len(found)}.")
    return found[0]


def resolve_any(wanted: Any, registry: Registry) -> list[tuple[Kind, Resolved]]:
    """The same when the kind is not known. A name that several kinds have stands for each."""
    return [
        (kind, found)
        for each in several(wanted)
        for kind in _kinds(each, registry)
        for found in resolve(kind, each, registry)
    ]


def _kinds(wanted: Any, registry: Registry) -> list[Kind]:
    if not isinstance(wanted, Spec):
        return [kind_of(wanted if isinstance(wanted, type) else type(wanted)) or "learner"]
    if wanted.is_file:
        return ["task"]
    if kinds := registry.kinds(wanted.name):
        # A task and its effect may share a name, and the settings then say which is meant.
        known = {kind: parameters(registry.find(kind, wanted.name).cls) for kind in kinds}
        return [kind for kind in kinds if wanted.sweeps.keys() <= known[kind].keys()] or kinds
    raise registry.missing(None, wanted.name)


def _from_spec(kind: Kind, spec: Spec, registry: Registry) -> Iterator[Resolved]:
    name = source = spec.name
    fixed = dict(spec.defaults)
    cls: Any
    if kind == "task" and spec.is_file:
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
        ranges = _ranges(cls, name, settings) if kind == "learner" else {}
        plugin = _construct(cls, name, fixed | settings | {key: ranges[key][1] for key in ranges})
        label = Label.of(plugin, name, source, settings).fitting(ranges)
        yield Resolved(plugin, label, registry.origin_of(cls))


def tasks_of(effect: Resolved, registry: Registry) -> dict[str, Resolved]:
    """By group. Those that are no SPEC go by the effect's name, under which `run` finds them."""
    found = {}
    for group, wanted in groups_of(effect.plugin).items():
        task = found[group] = resolve_one("task", wanted, registry)
        if not isinstance(wanted, str):
            found[group] = _as_group(task, effect, group)
    return found


def _as_group(task: Resolved, effect: Resolved, group: str, given: Iterable[str] = ()) -> Resolved:
    own, named = Label.of(task.plugin, "", ""), [("group", group)] if group else []
    shown = dict.fromkeys([*dict(named), *given])
    label = attrs.evolve(effect.label, values=[*named, *own.values], given=shown, changed=shown)
    return Resolved(task.plugin, label, task.origin | effect.origin)


def _from_effect(spec: Spec, registry: Registry) -> Iterator[Resolved]:
    """An effect's tasks. `group` picks one, and other settings are the task's own."""
    effect = resolve_one("effect", spec.name, registry)
    tasks = tasks_of(effect, registry)
    for settings in spec.settings():
        groups = [str(settings.pop("group"))] if "group" in settings else list(tasks)
        for group in groups:
            if group not in tasks:
                raise UsageError(f"{spec.name}: {unknown('group', group, filter(None, tasks))}")
            task = tasks[group]
            plugin = _construct(
                type(task.plugin), spec.name, {**spec.defaults, **settings}, task.plugin
            )
            yield _as_group(attrs.evolve(task, plugin=plugin), effect, group, settings)


def _ranges(cls: type, name: str, settings: Mapping[str, Any]) -> dict[str, tuple[float, float]]:
    """Those written as `rate=0..0.5`."""
    declared, ranges = parameters(cls), {}
    for key, value in settings.items():
        if key in declared and declared[key].kind in (int, float) and ".." in str(value):
            try:
                low, high = (declared[key].read(end) for end in value.split("..", 1))
            except UsageError as error:
                raise UsageError(f"{name}: {error}") from error
            if low is None or high is None or not low < high:
                raise UsageError(f"{name}: the range {key}={value} must run from low to high.")
            ranges[key] = low, high
    return ranges


def without_ranges(learner: Resolved) -> Resolved:
    if learner.label.free:
        key, low, high = learner.label.free[0]
        raise UsageError(
            f"{learner.label}: a range is for fitting. To sweep, write {key}={low},{high}."
        )
    return learner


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


def _construct(cls: type, name: str, settings: Mapping[str, Any], base: Any = None) -> Any:
    """What is not set has its default, or is as in the `base`."""
    declared = parameters(cls)
    rest = next((key for key, parameter in declared.items() if parameter.rest), None)
    arguments: dict[str, Any] = {rest: {}} if rest else {}
    try:
        for key, value in settings.items():
            if key in declared and key != rest:
                arguments[key] = declared[key].read(value)
            elif rest:
                arguments[rest][key] = _undeclared(value)
            else:
                raise unknown("parameter", key, declared)
        if base is not None:
            return attrs.evolve(base, **arguments)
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


def _from_object(kind: Kind, plugin: Any, registry: Registry) -> Resolved:
    if isinstance(plugin, type):
        require_contract(kind, plugin)
        plugin = _construct(plugin, registry.name_of(plugin), {})
    if kind == "learner" and hasattr(plugin, "get_params"):
        plugin = registry.find("learner", "sklearn").cls(estimator=plugin)
    if kind == "task" and hasattr(plugin, "observation_space"):
        plugin = registry.find("task", "gym").cls(id=plugin)
    cls = type(plugin)
    require_contract(kind, cls)
    if isinstance(plugin, FileTask):
        path = Path(plugin.path).resolve()
        plugin = attrs.evolve(plugin, path=str(path))  # A new instance reads the file again.
        return Resolved(plugin, Label.of(plugin, path.name, str(path)), registry.origin_of(cls))
    name = registry.name_of(cls)
    offered = any(offer.cls is cls for offer in registry.offers)
    source = name if offered else f"{cls.__module__}.{cls.__qualname__}"
    return Resolved(plugin, Label.of(plugin, name, source), registry.origin_of(cls))


def _by_class(task: Resolved) -> list[Resolved]:
    if not "".join(task.plugin.holdout).startswith("classes-"):
        return [task]
    holdouts = Planner(task.plugin).holdout(Streams(0, 0)).classes()
    tasks = [attrs.evolve(task.plugin, holdout=holdout) for holdout in holdouts]
    label = task.label
    return [
        Resolved(each, Label.of(each, label.name, label.source, label.given), task.origin)
        for each in tasks
    ] or [task]


def distinct(
    kind: Kind, found: Iterable[Resolved], seen: dict[tuple[Kind, Label | str], Resolved]
) -> list[Resolved]:
    """The found without repeats. Two that differ must never share a label."""
    kept = []
    for each in found:
        first = seen.setdefault((kind, each.label), each)
        namesake = seen.setdefault((kind, each.label.name), each)
        if type(namesake.plugin) is not type(each.plugin) or not _same(first.plugin, each.plugin):
            raise UsageError(
                f"Two different {kind}s are both called '{each.label}', so their results could "
                "not be told apart. Give their classes different names, "
                "or their parameters plain values."
            )
        kept.append(first)
    return list(dict.fromkeys(kept))


def _same(first: Any, second: Any) -> bool:
    try:
        return first is second or digest(first) == digest(second) or bool(first == second)
    except ValueError:  # Arrays, which differ.
        return False
