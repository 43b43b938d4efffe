"""`ctaskfw new`: a small package that registers one plugin, with its test."""

import keyword
from importlib.util import find_spec
from pathlib import Path

from ctaskfw.contracts.errors import UsageError, unknown
from ctaskfw.registry.discovery import NAME, Registry

_KINDS = "task", "learner", "evaluator", "effect"
_EXAMPLES = {
    "task": "run -t {} -l mlp -l lookup",
    "world": "run -t {} -l q-learning -l win-stay -e learning-curve",
    "learner": "run -t six-types -t bandit -l {} -l q-learning",
    "batch": "run -t six-types:type=1,2 -l {} -l alcove",
    "evaluator": "run -t double-context:holdout=A1+B1 -l mlp -l gated -e {}",
    "effect": "score rescorla-wagner pearce --effect {}",
}


def new(
    kind: str, name: str, folder: str | Path = ".", *, batch: bool = False, world: bool = False
) -> Path:
    """Write the package in `folder`/`name`, which must not exist yet, and return that path.

    A `batch` learner learns from a whole phase at once, and a `world` is a task that answers back.
    """
    import jinja2

    if kind == "world":
        raise UsageError(f"A world is a task: write `ctaskfw new task {name} --world`.")
    if kind not in _KINDS:
        raise unknown("kind", kind, _KINDS)
    form = _form(kind, batch, world)
    if not NAME.fullmatch(name) or not name[0].isalpha() or not name[-1].isalnum():
        raise UsageError(
            f"'{name}' will not do: use letters, digits, - and _, "
            "from a letter to a letter or digit."
        )
    if kind in Registry().kinds(name):
        raise UsageError(f"The {kind} name '{name}' is taken. Choose another.")
    words = name.replace("_", "-").split("-")
    # The prefix keeps a plugin called `random` or `numpy` from hiding that module.
    module, cls = f"ctaskfw_{'_'.join(words).lower()}", "".join(word.capitalize() for word in words)
    if find_spec(module):
        module += f"_{kind}"
    cls += kind.capitalize() if keyword.iskeyword(cls) else ""

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("ctaskfw", "starters"), keep_trailing_newline=True
    )
    values = {
        "kind": kind,
        "name": name,
        "module": module,
        "cls": cls,
        "run": example_run(kind, name, batch, world),
    }
    files = {
        "pyproject.toml": "pyproject",
        "README.md": "readme",
        f"{module}.py": form,
        f"test_{module}.py": "test",
    }
    root = Path(folder) / name
    try:
        root.mkdir()
        for file, template in files.items():
            (root / file).write_text(
                templates.get_template(f"{template}.jinja").render(values), encoding="utf-8"
            )
    except FileExistsError as error:
        raise UsageError(
            f"{root} exists already, so it is left alone. Choose another name."
        ) from error
    except OSError as error:
        raise UsageError(f"Cannot write {root}: {error.strerror}.") from error
    return root


def example_run(kind: str, name: str, batch: bool, world: bool) -> str:
    return f"ctaskfw {_EXAMPLES[_form(kind, batch, world)].format(name)}"


def _form(kind: str, batch: bool, world: bool) -> str:
    if (batch and kind != "learner") or (world and kind != "task"):
        raise UsageError("--batch is for a learner, and --world for a task.")
    return "batch" if batch else "world" if world else kind
