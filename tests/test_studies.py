import re

import attrs
import pandas as pd
import pytest

import ctaskfw
from ctaskfw import Matrix
from ctaskfw_studies.raudies2014.conditions import Condition, references
from ctaskfw_studies.reichert2013 import study as reichert
from support import names

SAMPLE = [
    *(Condition(network) for network in ("dbn", "dbn-lp", "mlp")),
    *(Condition(network, "A1+C1+A2+C2") for network in ("dbn", "dbn-lp", "mlp")),
    *(Condition(network, repetitions=100) for network in ("dbn", "dbn-lp")),
    *(Condition(network, layers=2) for network in ("dbn", "dbn-lp")),
    *(Condition(network, hidden=10) for network in ("dbn", "dbn-lp")),
    Condition("mlp", hidden=80),
]


def test_a_sample_of_the_reference_values_holds():
    """`ctaskfw reproduce raudies2014` tests all 85."""

    @attrs.frozen
    class Sample:
        def matrices(self):
            return [Matrix(cell.task, cell.learner) for cell in SAMPLE]

        def claims(self, results):
            return []

        def figures(self, results):
            return {}

    results = ctaskfw.reproduce(Sample)
    for cell in SAMPLE:
        ours, known = cell.mean(results), references()[cell]
        assert ours.n == 50
        assert abs(ours.mean - known.mean) <= known.tolerance(ours), cell


# The runs here, and each claim's verdict in the full study. A dot is one that needs more runs.
VERDICTS = {
    "context-memory": (10, "++----+-----"),
    "category-learning": (10, "+-------+-+.----"),
    "related-tasks": (3, "+++++.--.-+"),
    "generalisation": (2, "-....++"),
    "raudies2014": (2, "++++++.+++..+..+.....+..-...++++...+"),
    "reichert2013": (3, "++-+++.++."),
    "melchior2016": (3, "++++"),
}


@pytest.mark.parametrize("name", names("study"))
def test_a_study_gives_its_verdicts_and_figures(cli, here, monkeypatch, name):
    small = reichert.DEEP.replace("hidden=400", "hidden=16").replace("epochs=400", "epochs=2")
    monkeypatch.setattr(reichert, "DEEP", small)  # The full size takes minutes.
    runs, verdicts = VERDICTS[name]
    result = cli(f"reproduce {name} --runs {runs} --jobs 0 --out out")
    assert (result.exit_code, result.stderr) == (0, "")
    claims = pd.read_csv("out/claims.csv", dtype=str)
    assert list(claims) == ["claim", "expected", "measured", "holds"]
    assert re.fullmatch(verdicts.replace("+", "t").replace("-", "f"), "".join(claims.holds.str[0]))
    figures = {path.stem for path in (here / "out").glob("*.pdf")}
    assert figures
    assert "matrix" not in figures
    assert len(ctaskfw.load("out").claims) == len(claims)
    if name == "category-learning":
        assert cli("run out/manifest.toml --jobs 0 --out again").exit_code == 0
        assert all(
            (here / "out" / file).read_bytes() == (here / "again" / file).read_bytes()
            for file in ("scores.csv", "claims.csv")
        )
