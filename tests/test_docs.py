"""The manual's commands and examples, run in order on each page."""

import os
import re
import shlex
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from click.testing import CliRunner

from ctaskfw.cli import main
from support import ROOT, names, pip_install

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?:<!-- (.*?) -->\n)?```(\w+)\n((?s:.*?))```")


def blocks(page):
    """Without those that are not run, or need a library that is not installed."""
    return [
        (note.partition(";")[0], language, text)
        for note, language, text in BLOCK.findall(page.read_text())
        if not note.startswith("not run") and all(map(find_spec, re.findall(r"needs (\w+)", note)))
    ]


def command(line, here, code=0):
    if line.startswith("ctaskfw ") and not (here / "site").exists():
        # A process takes seconds to start, and only a new package needs one.
        result = CliRunner().invoke(main, line.removeprefix("ctaskfw "), catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.stdout
    if line.startswith("pip install -e "):
        # Install it for its entry point; the source comes first on the path, as it does with -e.
        return pip_install(line.split()[-1], "site") or ""
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(here / "mine"), str(here / "site")])}
    done = subprocess.run(
        [sys.executable, "-m", *shlex.split(line)], capture_output=True, text=True, env=env
    )
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page) and page.name != "catalogue.md"],
    ids=lambda page: page.name,
)
def test_the_examples_run(page, here, capsys):
    """What a block of text shows must be in the output of the block before it."""
    namespace, output = {"__name__": "__main__"}, ""
    for note, language, text in blocks(page):
        if note.startswith("file: "):
            Path(note.removeprefix("file: ")).write_text(text)
        elif language == "python":
            exec(text, namespace)
            output = capsys.readouterr().out
        elif language == "console":
            output = "".join(command(line, here) for line in text.splitlines())
        elif text.startswith("failed"):
            source = (here / "models.py").read_text()
            (here / "wrong.py").write_text(source.replace("] += (", "] -= ("))
            assert text in command("ctaskfw check optimist --plugin wrong.py", here, 1)
        else:
            assert text in output


def test_the_example_package_installs_and_runs(shell):
    pip_install(ROOT / "docs/examples/prototype", "site")
    assert "0.000 ± 0.000" in shell("run -t six-types -l prototype --runs 2").stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text())
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings
            ]


def test_the_catalogue_is_current_and_every_task_has_its_picture(here):
    subprocess.run([sys.executable, ROOT / "docs/examples/write_catalogue.py", here], check=True)
    assert (here / "catalogue.md").read_text() == (ROOT / "docs/catalogue.md").read_text()
    shown = re.findall(r"figures/(task-.*png)", (ROOT / "docs/tasks.md").read_text())
    assert {path.name for path in (here / "figures").iterdir()} == set(shown)


@pytest.mark.parametrize(("kind", "page"), [("learner", "learners.md"), ("study", "studies.md")])
def test_every_learner_and_study_has_its_place(kind, page):
    pages = (ROOT / "docs" / name for name in (page, "raudies2014.md"))
    code = " ".join(re.findall(r"(?s)```.*?```|`[^`]+`", "".join(map(Path.read_text, pages))))
    assert set(names(kind)) <= set(re.findall(r"[\w-]+", code))
