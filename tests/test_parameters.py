"""A SPEC's text is read by each parameter's annotation."""

import enum
from pathlib import Path
from typing import Literal

import attrs
import pytest

import ctaskfw
from ctaskfw import UsageError
from ctaskfw.contracts.spelling import spell
from ctaskfw.registry.spec import Spec
from support import PLUGIN, plugin, quick


class Side(enum.Enum):
    LEFT = "left"
    RIGHT = "right"


@attrs.frozen
class Typed:
    table: dict = attrs.field(factory=lambda: {"a": 1})
    rates: dict[str, float] = attrs.field(factory=dict)
    sizes: list[int] = attrs.field(factory=lambda: [3, 4])
    pair: tuple[int, float] = (1, 0.5)
    order: Literal[1, 2] = 1
    side: Side = Side.LEFT
    weights: str = ""
    folder: Path | None = None
    either: int | str = 0
    on: bool = False
    rate: "float | None" = ctaskfw.param(0.5, 0, 1)

    init = learn = predict = print


def typed(settings):
    return plugin("learner", f"test_parameters.Typed:{settings}")


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("table", "b=2+c=x", {"b": 2, "c": "x"}),
        ("rates", "gain=1", {"gain": 1.0}),
        ("sizes", "5", [5]),
        ("sizes", "none", []),
        ("pair", "2+3", (2, 3.0)),
        ("order", "2", 2),
        ("side", "right", Side.RIGHT),
        ("weights", "w.csv", "w.csv"),
        ("weights", r"C:\data\w.npy", r"C:\data\w.npy"),
        ("weights", "007", "007"),
        ("folder", "data/raw", Path("data/raw")),
        ("either", "3", 3),
        ("either", "auto", "auto"),
        ("on", "True", True),
        ("rate", "1", 1.0),
        ("rate", "none", None),
    ],
)
def test_a_value_follows_its_annotation_and_can_be_spelled_again(name, text, value):
    learner = typed(f"{name}={text}")
    assert repr(learner) == repr(attrs.evolve(Typed(), **{name: value}))
    assert typed(f"{name}={spell(value)}") == learner


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("rtae=0.9", "Unknown parameter 'rtae'. Did you mean 'rate'?"),
        ("order=3", "'order' must be 1 or 2, not '3'"),
        ("sizes=2+x", "'sizes' must be a whole number, not 'x'"),
        ("table=3", "'table' must be written key=value"),
        ("pair=1", "'pair' must be of the type tuple"),
        ("on=maybe", "'on' must be true or false"),
        ("weights=a:rate", "should read parameter=value"),
    ],
)
def test_a_value_that_does_not_fit_is_refused(settings, message):
    with pytest.raises(UsageError) as refusal:
        typed(settings)
    assert message in str(refusal.value)


def test_a_task_files_path_may_have_a_drive():
    spec = Spec.parse(r"C:\lab\task.csv:holdout=A1")
    assert (spec.name, spec.is_file, spec.sweeps) == (r"C:\lab\task.csv", True, {"holdout": ["A1"]})


def test_annotations_may_be_text_in_a_plugin_file(here):
    source = PLUGIN.format(head="from typing import Literal as L", body="assert self.k == [2]")
    source = source.replace("    rate:", "    k: list[L[1, 2]] = ()\n    rate:")
    (here / "mine.py").write_text(f"from __future__ import annotations\n{source}")
    assert quick("six-types", "mine:k=2", plugins="mine.py", jobs=1).ok
