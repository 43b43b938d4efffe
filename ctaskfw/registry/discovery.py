"""Finding plugins. One that is broken is noted as a problem, and the rest still load."""

import inspect
import re
from collections.abc import Callable, Iterable
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

import attrs
import pluggy

from ctaskfw.contracts.effect import Effect
from ctaskfw.contracts.errors import UsageError, explain, unknown
from ctaskfw.contracts.parameters import parameters
from ctaskfw.contracts.plugins import Task
from ctaskfw.provenance.origins import Origin
from ctaskfw.registry import hooks
from ctaskfw.registry.pluginfile import load_file

Files = str | Path | Iterable[str | Path]
Kind = Literal["task", "learner", "evaluator", "effect", "study"]
PLURALS: dict[Kind, str] = {
    "task": "tasks",
    "learner": "learners",
    "evaluator": "evaluators",
    "effect": "effects",
    "study": "studies",
}
_METHODS: dict[Kind, tuple[str, ...]] = {
    "task": ("build",),
    "learner": ("init", "learn", "predict"),
    "evaluator": ("evaluate",),
    "effect": ("tasks", "contrast"),
    "study": ("matrices", "claims", "figures"),
}
NAME = re.compile(r"[A-Za-z0-9][\w-]*", re.ASCII)


@attrs.frozen
class Offer:
    kind: Kind
    name: str
    cls: type
    package: str
    file: Origin = attrs.field(factory=Origin)  # Of a plugin file.

    @property
    def summary(self) -> str:
        return " ".join((self.cls.__doc__ or "").split("\n\n")[0].split())


def plugin_paths(*files: Files) -> list[Path]:
    groups = ([each] if isinstance(each, str | Path) else each for each in files)
    return list(dict.fromkeys(Path(file).resolve() for group in groups for file in group))


class Registry:
    """The installed plugins, and those in `files`."""

    def __init__(self, *files: Files) -> None:
        self.offers: list[Offer] = []
        self.problems: list[str] = []
        self.files = plugin_paths(*files)
        for point in entry_points(group=hooks.GROUP):
            self._load(point.dist.name if point.dist else point.module, point.load)
        for file in self.files:
            known = len(self.problems)
            self._load(file.name, file)
            if self.problems[known:]:
                raise UsageError(self.problems[known])
        names = dict.fromkeys((offer.kind, offer.name) for offer in self.offers)
        self.problems += filter(None, (self._clash(kind, name) for kind, name in names))

    def find(self, kind: Kind, name: str) -> Offer:
        if clash := self._clash(kind, name):
            raise UsageError(clash)
        for offer in self.offers:
            if (offer.kind, offer.name) == (kind, name):
                return offer
        raise self.missing(kind, name)

    def kinds(self, name: str) -> list[Kind]:
        return list(dict.fromkeys(offer.kind for offer in self.offers if offer.name == name))

    def missing(self, kind: Kind | None, name: str) -> UsageError:
        names = [offer.name for offer in self.offers if kind in (None, offer.kind)]
        parts = [str(unknown(kind or "name", name, names))]
        parts += [f"There is a {other} of that name." for other in self.kinds(name)]
        parts += [f"Not loaded: {problem}" for problem in self.problems]
        return UsageError(" ".join(parts))

    def name_of(self, cls: type) -> str:
        """A class that is not on offer never takes the name of one that is."""
        for offer in self.offers:
            if offer.cls is cls:
                return offer.name
        name = default_name(cls)
        return f"{cls.__module__.strip('_')}.{name}" if kind_of(cls) in self.kinds(name) else name

    def origin_of(self, cls: type) -> Origin:
        file = next((offer.file for offer in self.offers if offer.cls is cls), Origin())
        return Origin.of(cls) | file

    def _clash(self, kind: Kind, name: str) -> str:
        packages = [
            offer.package for offer in self.offers if (offer.kind, offer.name) == (kind, name)
        ]
        if len(packages) < 2:
            return ""
        return (
            f"The {kind} name '{name}' is taken by both {' and '.join(packages)}. "
            "Rename or remove one."
        )

    def _load(self, package: str, source: Path | Callable[[], Any]) -> None:
        try:
            if isinstance(source, Path):
                module, reads = load_file(source)
                origin = Origin(files=frozenset([source]), reads=reads)
                offered = _ask(module) or _defined_in(module)
            else:
                origin, offered = Origin(), _ask(source())
            if not offered:
                raise UsageError("it offers no task, learner, evaluator, effect or study.")
        except (Exception, SystemExit) as error:
            self.problems.append(f"{package} failed to load: {explain(error)}")
            return
        for kind, name, cls in offered:
            try:
                if not NAME.fullmatch(name):
                    raise UsageError(
                        "a name is a letter or digit followed by letters, digits, - or _."
                    )
                require_contract(kind, cls)
            except Exception as error:
                self.problems.append(f"{package} offers the {kind} '{name}', but {explain(error)}")
            else:
                self.offers.append(Offer(kind, name, cls, package, origin))


def _ask(module: Any) -> list[tuple[Kind, str, type]]:
    # A manager for each package keeps one's faults from another, and tells us whose plugin
    # is whose.
    manager = pluggy.PluginManager(hooks.GROUP)
    manager.add_hookspecs(hooks)
    manager.register(module)
    kinds = {f"ctaskfw_{plural}": kind for kind, plural in PLURALS.items()}
    for name in dir(module):
        marked = manager.parse_hookimpl_opts(module, name)
        meant = marked or (name.startswith("ctaskfw_") and callable(getattr(module, name)))
        if meant and name not in kinds:
            raise unknown("hook", name, kinds)
        if meant and not marked:
            raise UsageError(f"{name} needs @ctaskfw.hookimpl above it.")
    offered = []
    for hook, kind in kinds.items():
        for answer in getattr(manager.hook, hook)():
            if not hasattr(answer, "items"):
                raise UsageError(f"{hook} must return a dict of classes by name.")
            offered += [(kind, name, cls) for name, cls in answer.items()]
    return offered


def _defined_in(module: ModuleType) -> list[tuple[Kind, str, type]]:
    return [
        (kind, default_name(cls), cls)
        for name, cls in vars(module).items()
        if isinstance(cls, type) and cls.__module__ == module.__name__
        if name == cls.__name__ and not name.startswith("_") and (kind := kind_of(cls))
    ]


def kind_of(cls: type) -> Kind | None:
    """The contract that a class means to follow: the one for which it has most of the methods."""
    for kind in _METHODS:
        methods = _methods(kind, cls)
        if 2 * sum(hasattr(cls, method) for method in methods) > len(methods):
            return kind
    return None


def _methods(kind: Kind, cls: type) -> tuple[str, ...]:
    whole = any(hasattr(cls, method) for method in ("learn", "predict"))
    one_trial = any(hasattr(cls, method) for method in ("act", "update")) and not whole
    return ("init", "act", "update") if kind == "learner" and one_trial else _METHODS[kind]


def require_contract(kind: Kind, cls: Any) -> None:
    if not isinstance(cls, type):
        raise UsageError(f"{cls!r} is not a class.")
    for method in _methods(kind, cls):
        if not callable(getattr(cls, method, None)):
            raise UsageError(f"{cls.__name__} is no {kind}: it has no method '{method}'.")
    declared = parameters(cls)
    if kind == "effect" and not issubclass(cls, Effect):
        raise UsageError(f"{cls.__name__} must be a subclass of ctaskfw.Effect.")
    if kind != "task":
        return
    if not issubclass(cls, Task):
        raise UsageError(f"{cls.__name__} must be a subclass of ctaskfw.Task.")
    for name in "feedback", "quantities":
        # The inherited parameter would silently take the attribute's place.
        own = inspect.getattr_static(cls, name, None)
        if own is not None and not inspect.ismemberdescriptor(own) and name in declared:
            raise UsageError(
                f"'{name}' is a parameter of every task. In {cls.__name__}, rename the attribute, "
                f"or declare it: {name}: str = ctaskfw.param(...)."
            )


def default_name(cls: type) -> str:
    """MyModel is called my-model."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", cls.__name__).strip("_").lower()


def available(plugins: Files = ()) -> dict[str, Any]:
    """Every plugin by kind, and under "problems" what failed to load and why."""
    registry = Registry(plugins)
    listed = {
        plural: [
            {"name": offer.name, "summary": offer.summary, "package": offer.package}
            for offer in registry.offers
            if offer.kind == kind
        ]
        for kind, plural in PLURALS.items()
    }
    return listed | {"problems": registry.problems}
