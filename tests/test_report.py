import codecs
import csv
import re
import warnings
from html.parser import HTMLParser

import ctaskfw
from support import quick


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.sources = set(), []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]


def test_the_report_is_whole_and_needs_no_network(here):
    learners = ["gcm:c=1,4", "dbn:epochs=1", "mlp:rate=1e9"]
    quick("six-types:type=1,2:holdout=1", learners, "learning-curve", out="out")
    page = (here / "out/report.html").read_text()
    assert all(source.startswith("data:image/png") for source in Tags(page).sources)
    figures = re.findall(r"<figcaption>(.*?)<", page)
    assert figures == ["matrix", "sweep-task.type", "sweep-learner.c", "holdouts", "learning-curve"]
    for text in (
        "p (Holm)",
        "lower &#39;rate&#39;",
        "does not learn trial by trial",
        "momentum = 0.5",
        "Nosofsky (1986)",
        "numba",
    ):
        assert text in page


def test_names_stay_text(here):
    (here / "=cmd.csv").write_text(
        'item,<b>cue</b>,response\n<script>,a,X\n=1+1,b,$\\frac{$\n@x,c,X\n"$x_$",d,X\n'
    )
    results = quick(
        [ctaskfw.FileTask("=cmd.csv", holdout=[name]) for name in ("=1+1", "<script>", "$x_$")],
        "lookup",
        "items",
        out="out",
    )
    assert results.ok
    assert (here / "out/items.png").exists()
    for page in (here / "out/report.html").read_text(), results._repr_html_():
        assert not Tags(page).tags & {"script", "b"}
        assert "&lt;script&gt;" in page
    for name in "scores.csv", "summary.csv":
        cells = {
            cell
            for row in csv.reader((here / "out" / name).read_text().splitlines())
            for cell in row
        }
        assert {"'=cmd.csv", "'=1+1"} <= cells
        assert not any(cell.startswith(("=", "@")) for cell in cells)


def test_a_figure_never_takes_the_place_of_someone_elses(here):
    (here / "out").mkdir()
    (here / "out/matrix.png").write_text("mine")
    quick("six-types:type=1,2", "chance", out="out")
    quick("six-types", "chance", out="out")
    assert (here / "out/matrix.png").read_text() == "mine"
    assert sorted(path.name for path in (here / "out").glob("*.png")) == [
        "matrix-2.png",
        "matrix.png",
    ]


def test_figures_show_in_a_notebook():
    assert quick("six-types", "chance").plot()._repr_png_().startswith(b"\x89PNG")


def test_any_script_and_any_length_of_name_can_be_read_in_a_figure(here):
    (here / "任务.csv").write_text(f"item,cue,response\n苹果,a,是\n{'long' * 300},b,否\n")
    with warnings.catch_warnings(action="error"):  # Of a missing glyph, or a collapsed layout.
        figures = quick("任务.csv", "lookup", "items").figures()
        for figure in figures.values():
            figure.savefig(here / "figure.png")
    assert set(figures) == {"matrix", "items"}


def test_a_table_with_other_than_plain_letters_is_marked_as_utf_8_for_excel(here, no_figures):
    (here / "café.csv").write_text("cue,response\na,X\nb,Y\n")
    quick("café.csv", "lookup", out="out")
    assert (here / "out/scores.csv").read_bytes().startswith(codecs.BOM_UTF8)
