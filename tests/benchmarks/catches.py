"""How many planted bugs `ctaskfw check` catches, and its false alarms on their correct twins."""

import subprocess
import sys
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

from timing import print_table

PLANTED = Path(__file__).with_name("planted")
CHECK = """
import sys
from ctaskfw import testing
from ctaskfw.registry.discovery import Registry

built_in = {offer.cls for offer in Registry().offers}
own = [offer.cls for offer in Registry(sys.argv[1:]).offers if offer.cls not in built_in]
print(*(each.check.rule.name for each in testing.check(*own) if each.status == "failed"))
"""


def broken_rules(code):
    """In a process of its own, as some of the bugs leave things behind."""
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "plugin.py")).write_text(code, "utf-8")
        return subprocess.check_output([sys.executable, "-c", CHECK, file], text=True).split()


def planted(bug):
    code = (PLANTED / bug["file"]).read_text("utf-8")
    assert code.count(bug["old"]) == 1, bug
    return code.replace(bug["old"], bug["new"])


if __name__ == "__main__":
    bugs = tomllib.loads((PLANTED / "bugs.toml").read_text("utf-8"))["bug"]
    correct = {file.name: file.read_text("utf-8") for file in sorted(PLANTED.glob("*.py"))}
    if not find_spec("torch"):
        correct = {name: code for name, code in correct.items() if "import torch" not in code}
        bugs = [bug for bug in bugs if bug["file"] in correct]
    with ThreadPoolExecutor(2) as pool:
        alarms = dict(zip(correct, pool.map(broken_rules, correct.values()), strict=True))
        found = list(pool.map(broken_rules, map(planted, bugs)))
    rows = [
        [bug["what"], next((rule for rule in rules if rule not in alarms[bug["file"]]), "")]
        for bug, rules in zip(bugs, found, strict=True)
    ]
    print_table("Planted bugs", [["Bug", "First rule that it breaks"], *rows])
    print(f"\nCaught: {sum(bool(rule) for _, rule in rows)} of {len(rows)}.")
    print(f"False alarms: {sum(map(bool, alarms.values()))} of {len(alarms)} correct plugins.")
