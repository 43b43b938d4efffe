import os
import subprocess
import sys

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from ctaskfw.cli import main
from ctaskfw.engine.serving import spare_the_collector

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=30,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
spare_the_collector()
# The tests fill the cores already. Those about workers say how many they want.
os.environ["LOKY_MAX_CPU_COUNT"] = "1"


def pytest_pyfunc_call():
    """Workers serve one environment, so each test would start its own."""
    del os.environ["PYTEST_CURRENT_TEST"]


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def no_figures(here, monkeypatch):
    """Drawing takes longer than most tests' work."""
    for module in "reporting.gallery", "fitting.drawing", "scoring.drawing":
        monkeypatch.setattr(f"ctaskfw.{module}.figures", lambda _: {})


@pytest.fixture
def cli(here):
    """Runs a command line in this process."""
    return lambda line: CliRunner().invoke(main, line, catch_exceptions=False)


@pytest.fixture
def shell(here):
    """Runs a command line as a user would, with ./site among the installed packages."""

    def run(line, **options):
        env = os.environ | {"PYTHONPATH": str(here / "site")}
        command = [sys.executable, "-m", "ctaskfw", *line.split()]
        return subprocess.run(
            command, capture_output=True, text=True, env=env, timeout=300, **options
        )

    return run
