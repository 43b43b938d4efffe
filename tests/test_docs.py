"""The manual's commands and examples, run in order on each page."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT, names, pip_install

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?:<!-- (.*?) -->\n)?```(\w+)\n((?s:.*?))```")


def blocks(page):
    return [
        block for block in BLOCK.findall(page.read_text()) if not block[0].startswith("not run")
    ]


def command(line, here, code=0):
    if line.startswith("pip install -e "):
        # Install it for its entry point; the source comes first on the path, as it does with -e.
        return pip_install(line.split()[-1], "site")
    env = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(here / "prototype"), str(here / "site")])
    }
    done = subprocess.run(
        [sys.executable, "-m", *shlex.split(line)], capture_output=True, text=True, env=env
    )
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name
)
def test_the_examples_run(page, here):
    namespace = {"__name__": "__main__"}
    for note, language, text in blocks(page):
        if note.startswith("file: "):
            Path(note.removeprefix("file: ")).write_text(text)
        elif language == "python":
            exec(text, namespace)
        elif language == "console":
            for line in text.splitlines():
                command(line, here)
    if page.name == "tutorial.md":
        source = here / "prototype/ctaskfw_prototype.py"
        assert source.read_text() == (ROOT / "docs/examples/prototype" / source.name).read_text()
        source.write_text(
            source.read_text().replace("        prototypes = prototypes.copy()\n", "")
        )
        (shown,) = (text for _, language, text in blocks(page) if language == "text")
        assert shown[: shown.index("    Counter")] in command("ctaskfw check prototype", here, 1)


def test_the_tutorials_package_installs_and_runs(shell):
    pip_install(ROOT / "docs/examples/prototype", "site")
    assert "0.000 ± 0.000" in shell("run -t six-types -l prototype --runs 2").stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings
            ]


def test_every_built_in_is_in_the_manual_and_every_task_has_its_picture(here):
    manual = "".join(page.read_text() for page in PAGES)
    for name in (
        name for kind in ("task", "learner", "evaluator", "study") for name in names(kind)
    ):
        assert re.search(f"[` ]{name}[` ]", manual), name
    subprocess.run([sys.executable, ROOT / "docs/examples/draw_tasks.py", here], check=True)
    assert {path.name for path in here.iterdir()} == {
        path.name for path in (ROOT / "docs/figures").glob("task-*")
    }
