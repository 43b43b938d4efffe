"""Installed plugins, good and bad, and the rules that keep the built-ins ordinary."""

import ast
import json
import re
import subprocess
import sys

import pytest

import ctaskfw
from ctaskfw import plots, testing
from ctaskfw.registry import hooks
from support import PLUGIN, ROOT, manual, pip_install


def install(site, name, source):
    info = site / f"{name}-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[ctaskfw]\nlearners = {name}\n")
    (site / f"{name}.py").write_text(source)


def offering(name, hook="ctaskfw_learners", mark="@ctaskfw.hookimpl"):
    return (
        PLUGIN.format(head="", body="pass")
        + f"{mark}\ndef {hook}():\n    return {{{name!r}: Mine}}\n"
    )


def test_broken_plugins_are_explained_and_spoil_nothing_else(here, shell):
    packages = {
        "unimportable": ("import no_such_module", "No module named 'no_such_module'"),
        "quitter": ("raise SystemExit(1)", "SystemExit"),
        "misspelt": (offering("a", hook="ctaskfw_lerners"), "Did you mean 'ctaskfw_learners'?"),
        "unmarked": (offering("b", mark=""), "needs @ctaskfw.hookimpl"),
        "wrongkind": (offering("c", hook="ctaskfw_tasks"), "is no task: it has no method 'build'"),
        "usurper": (offering("mlp"), "'mlp' is taken by both"),
    }
    for name, (source, _) in packages.items():
        install(here / "site", name, source)
    install(here / "site", "good", offering("good"))
    problems = json.loads(shell("list --json").stdout)["problems"]
    assert len(problems) == len(packages)
    for name, (_, message) in packages.items():
        assert any(name in problem and message in problem for problem in problems)
    assert "no_such_module" in shell("list").stdout
    assert shell("run -t six-types -l good -l lookup --runs 2").returncode == 0
    clash = shell("run -t six-types -l mlp")
    assert clash.returncode == 2
    assert all(package in clash.stderr for package in ("usurper", "ctaskfw"))


@pytest.mark.parametrize(
    "kind", ["learner", "learner --batch", "task", "task --world", "evaluator", "effect"]
)
def test_a_new_package_works_with_no_edit(here, cli, shell, kind):
    *_, check, example = cli(f"new {kind} mine").stdout.splitlines()
    pip_install("./mine", "site")
    for line in check, f"{example} --runs 2 --jobs 0":
        done = shell(line.replace("ctaskfw", ""))
        assert (done.returncode, "as Python" in done.stdout) == (0, False), done.stdout
    assert not list(here.rglob(".hypothesis"))
    if kind == "learner":
        own = [sys.executable, "-m", "pytest", "mine", "-k", "same-seed", "-p", "no:cacheprovider"]
        assert "1 passed" in subprocess.run(own, capture_output=True, text=True).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("learner taken", "exists already"),
        ("learner mlp", "is taken"),
        ("learner ../x", "will not do"),
        ("world x", "new task x --world"),
        ("lerner x", "Did you mean"),
        ("task x --batch", "--batch is for a learner"),
    ],
)
def test_new_refuses(cli, here, arguments, message):
    (here / "taken").mkdir()
    result = cli(f"new {arguments}")
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_a_class_without_attrs_is_told_so():
    class Bare:
        init = learn = predict = print

    with pytest.raises(ctaskfw.UsageError, match=r"put @attrs.frozen above it"):
        ctaskfw.run("six-types", Bare)


def imports(folder):
    """Each module and name that the files import."""
    for node in (
        node
        for path in (ROOT / folder).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
    ):
        if isinstance(node, ast.Import):
            yield from ((alias.name, None) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ((node.module, alias.name) for alias in node.names)


def test_the_core_imports_no_plugin_package():
    assert not [module for module, _ in imports("ctaskfw") if module.startswith("ctaskfw_")]


@pytest.mark.parametrize("folder", ["plugins", "tasks"])
def test_built_ins_use_only_public_names(folder):
    used = {
        (module, name) for module, name in imports(folder) if module.partition(".")[0] == "ctaskfw"
    }
    assert used <= {("ctaskfw", name) for name in (*ctaskfw.__all__, "plots", None)}
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "plots":
                assert node.attr in plots.__all__, path


def test_every_public_name_and_hook_is_documented():
    """As a whole name, written as code."""
    code = " ".join(re.findall(r"(?s)```.*?```|`[^`]+`", manual()))
    documented = set(re.findall(r"\w+", code))
    assert all(getattr(ctaskfw, name) is not None for name in ctaskfw.__all__)
    hook_names = {name for name in dir(hooks) if name.startswith("ctaskfw_")}
    assert {*ctaskfw.__all__, *testing.__all__, *hook_names} - documented == set()
