"""The report: one HTML file that works offline. Jinja escapes all text that goes into it."""

from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

import jinja2

from ctaskfw.contracts.spelling import spell
from ctaskfw.registry.label import Label
from ctaskfw.results.setting import Setting


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.PackageLoader("ctaskfw.reporting")
    return jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)


def for_notebook(content: Mapping[str, Any]) -> str:
    return _templates().get_template("results.html").render(content)


def report(
    content: Mapping[str, Any], pictures: Mapping[str, bytes], template: str = "report.html"
) -> str:
    encoded = {name: b64encode(picture).decode() for name, picture in pictures.items()}
    return _templates().get_template(template).render(content, pictures=encoded)


def provenance(setting: Setting, plugins: Mapping[str, Sequence[Label]]) -> dict[str, Any]:
    return {
        "setting": setting,
        "parameters": {kind: _by_name(labels) for kind, labels in plugins.items()},
        "papers": list(
            dict.fromkeys(
                line
                for labels in plugins.values()
                for label in labels
                for line in label.cite.splitlines()
            )
        ),
    }


def _by_name(labels: Iterable[Label]) -> dict[str, dict[str, list[str]]]:
    """For each plugin, every value that each of its parameters took."""
    found: dict[str, dict[str, dict[str, None]]] = {}
    for label in labels:
        parameters = found.setdefault(label.name, {})
        free = ((key, f"fitted in {spell(low)} to {spell(high)}") for key, low, high in label.free)
        for key, value in (*free, *label.values):
            parameters.setdefault(key, {})[value] = None
    return {
        name: {key: list(values) for key, values in each.items()} for name, each in found.items()
    }
