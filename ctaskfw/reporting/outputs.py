"""The report and the figures that a command leaves in `--out`."""

import io
import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol, Self

from ctaskfw.engine.folder import Folder
from ctaskfw.results.delivery import Delivery

if TYPE_CHECKING:
    from matplotlib.figure import Figure

REPORT, MANIFEST = "report.html", "manifest.toml"


class Reportable(Protocol):
    def describe(self) -> dict[str, Any]:
        """All but the scores, as the store keeps it."""

    def figures(self) -> Mapping[str, "Figure"]: ...

    def page(self, pictures: Mapping[str, bytes]) -> str: ...

    def delivered(self, delivery: Delivery) -> Self: ...


@contextmanager
def loading_meanwhile(folder: Folder | None) -> Iterator[None]:
    """Import what the report needs while the workers work, and not after."""
    modules = ["scipy.special", f"{__package__}.gallery", f"{__package__}.page"] if folder else []
    thread = threading.Thread(target=lambda: list(map(import_module, modules)), daemon=True)
    thread.start()
    yield
    thread.join()


def write_report(results: Reportable, folder: Folder) -> None:
    pictures = _write_figures(results.figures(), folder)
    folder.write(REPORT, [results.page(pictures).encode()])


def _write_figures(figures: Mapping[str, "Figure"], folder: Folder) -> dict[str, bytes]:
    """Save each as PNG and PDF, and return the PNGs."""
    from ctaskfw.reporting import plots

    pictures: dict[str, bytes] = {}
    for name, figure in figures.items():
        stem = re.sub(r"[^\w-]+", "-", name).strip("-")[:60] or "figure"
        for suffix in "png", "pdf":
            drawn = io.BytesIO()
            # Without a date, the same figure is the same file.
            undated = {"CreationDate": None} if suffix == "pdf" else None
            with plots.style():
                figure.savefig(drawn, format=suffix, metadata=undated)
            figure.set_layout_engine("none")  # Laid out once is enough.
            folder.write(folder.free_name(stem, f".{suffix}"), [drawn.getvalue()])
            pictures.setdefault(name, drawn.getvalue())
    return pictures
