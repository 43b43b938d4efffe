"""The files that a command leaves in `--out`."""

import io
import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from typing import TYPE_CHECKING

import attrs

from ctaskfw.engine.folder import Folder
from ctaskfw.matrix import experimentfile
from ctaskfw.results import tidy
from ctaskfw.results.results import Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ctaskfw.fitting.fits import Fits

REPORT, MANIFEST, CLAIMS = "report.html", "manifest.toml", "claims.csv"
MATRIX_FILES = "scores.csv", "summary.csv", MANIFEST, REPORT


@contextmanager
def loading_meanwhile(folder: Folder | None) -> Iterator[None]:
    """Import what the report needs while the workers work, and not after."""
    modules = (
        ["scipy.special", "ctaskfw.reporting.gallery", "ctaskfw.reporting.page"] if folder else []
    )
    thread = threading.Thread(target=lambda: list(map(import_module, modules)), daemon=True)
    thread.start()
    yield
    thread.join()


def write_matrix(results: Results, folder: Folder) -> None:
    folder.write("scores.csv", tidy.scores_csv(results))
    folder.write("summary.csv", tidy.as_csv(tidy.summary(results)))
    folder.write(MANIFEST, [experimentfile.manifest(results).encode()])
    if results.study:
        header = ["claim", "expected", "measured", "holds"]
        folder.write(CLAIMS, tidy.as_csv([header, *map(attrs.astuple, results.claims)]))
    write_report(results, folder)
    folder.remove_outdated()


def write_report(results: "Results | Fits", folder: Folder) -> None:
    from ctaskfw.reporting import page

    pictures = _write_figures(results.figures(), folder)
    folder.write(REPORT, [page.render(results, pictures).encode()])


def _write_figures(figures: Mapping[str, "Figure"], folder: Folder) -> dict[str, bytes]:
    """Save each as PNG and PDF, and return the PNGs."""
    from ctaskfw.reporting import plots

    pictures: dict[str, bytes] = {}
    for name, figure in figures.items():
        stem = re.sub(r"[^\w-]+", "-", name).strip("-")[:100] or "figure"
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
