"""What a user waits for, through the command line and the Python API, on all cores."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, suppress
from pathlib import Path

import psutil
from timing import print_table, seconds

import ctaskfw

FIRST_EXAMPLE = "run -t double-context:holdout=A1+B1 -l dbn -l dbn-lp -l mlp"
CARDS = "c1+c2+c3+c4"


def command(line, **environment):
    """Seconds, and the most memory that it and its workers held together."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [sys.executable, "-m", "ctaskfw", *line.split()],
        stdout=subprocess.DEVNULL,
        env=os.environ | environment,
    )
    while True:
        with suppress(psutil.TimeoutExpired):
            assert process.wait(0.25) == 0, line
            return time.perf_counter() - start, peak
        with suppress(psutil.Error):
            peak = max(
                peak, sum(each.memory_info().rss for each in [process, *process.children(True)])
            )


def row(title, line, repeats=1, **environment):
    took, peak = min(command(line.format(n), **environment) for n in range(repeats))
    return [title, f"{took:.2f}", f"{peak / 1e6:.0f}" if took > 1 else ""]


def first_example():
    ctaskfw.run("double-context:holdout=A1+B1", ["dbn", "dbn-lp", "mlp"])


def sweep(values):
    return ",".join(map(str, values))


def everyday():
    Path("items.csv").write_text(
        "a,b,response\n" + "".join(f"{n // 100},{n % 100},{n % 3}\n" for n in range(10_000))
    )
    data = ctaskfw.simulate_subjects("weather-probabilistic", "rescorla-wagner", subjects=48)
    data.rename(columns=lambda name: name.replace("card ", "c")).to_csv("trials.csv", index=False)
    Path("curves.csv").write_text(
        "type,block,error\n"
        + "".join(
            f"{t},{b},{0.4 * 0.8 ** (6 * b / t)}\n" for t in range(1, 7) for b in range(1, 17)
        )
    )
    cells = (
        f"run -t six-types:repetitions={sweep(range(1, 51))} -l "
        f"rescorla-wagner:gain={sweep(range(1, 19))} -l chance -l lookup"
    )
    long_run = "run -t double-context -l dbn --runs 600 --jobs"
    yield row("`--help`", "--help", 5)
    yield row("`list`", "list", 5)
    yield row(
        "the README's example, compiling", f"{FIRST_EXAMPLE} --out cold", NUMBA_CACHE_DIR="empty"
    )
    yield row("the README's example", FIRST_EXAMPLE + " --out warm{}", 4)
    yield row("the same again, all reused", f"{FIRST_EXAMPLE} --out warm0", 3)
    yield row("`report` on it", "report warm0", 2)
    yield row("`show`, on a file of 10,000 items", "show items.csv", 3)
    yield row("`new`", "new learner mine{}", 3)
    yield row("`check dbn`", "check dbn", 2)
    yield row(
        "`fit`: `rescorla-wagner`, 48 simulated subjects",
        f"fit trials.csv -l rescorla-wagner --subject subject --cues {CARDS} --numeric {CARDS} "
        "--outcome outcome --choice choice --out fit",
    )
    yield row(
        "`fit-curves`: `alcove`, 96 points",
        "fit-curves curves.csv -t six-types -l alcove --out curves",
    )
    yield row(
        "`recover`: `rescorla-wagner`, 30 subjects",
        "recover -t weather-probabilistic -l rescorla-wagner --out recovery",
    )
    yield row("1,000 cheap cells × 100 runs", f"{cells} --runs 100 --out hundred")
    yield row("1,000 cheap cells × 1,000 runs", f"{cells} --runs 1000 --out thousand")
    yield row("600 runs of `dbn`, `--jobs 1`", f"{long_run} 1")
    yield row("600 runs of `dbn`, `--jobs 2`", f"{long_run} 2")
    for title in "`ctaskfw.run` on the README's example, first call", "the same, later calls":
        yield [
            title,
            f"{seconds(first_example):.2f}",
            "",
        ]


def studies():
    for study in ctaskfw.available()["studies"]:
        yield row(
            f"`reproduce {study['name']}`", f"reproduce {study['name']} --out {study['name']}"
        )


with tempfile.TemporaryDirectory() as folder, chdir(folder):
    rows = list(studies() if "studies" in sys.argv else everyday())
print_table(f"Waiting, on {os.cpu_count()} cores", [["command", "seconds", "MB"], *rows])
