"""What a user waits for, through the command line and the Python API, on all cores."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, suppress
from functools import partial
from pathlib import Path

import psutil
from timing import print_table, seconds

import ctaskfw
from ctaskfw.contracts.abilities import is_one_trial
from ctaskfw.registry.discovery import Registry

FIRST_EXAMPLE = "run -t double-context:holdout=A1+B1 -l dbn -l dbn-lp -l mlp"
COLUMNS = {"subject": "subject", "choice": "choice", "reward": "reward"}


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
    yield row("`check q-learning`", "check q-learning", 2)
    yield row("`score`, every learner of one trial", f"score {' '.join(one_trial())}", 2)
    yield row("`score --explore`, one learner", "score rescorla-wagner --explore")
    yield row(
        "`fit-curves`: `alcove`, 96 points",
        "fit-curves curves.csv -t six-types -l alcove --out curves",
    )
    yield row("1,000 cheap cells × 100 runs", f"{cells} --runs 100 --out hundred")
    yield row("600 runs of `dbn`, `--jobs 1`", f"{long_run} 1")
    yield row("600 runs of `dbn`, `--jobs 2`", f"{long_run} 2")
    for title in "`ctaskfw.run` on the README's example, first call", "the same, later calls":
        yield [
            title,
            f"{seconds(first_example):.2f}",
            "",
        ]


def one_trial():
    return [x.name for x in Registry().offers if x.kind == "learner" and is_one_trial(x.cls)]


def analyses(scale):
    """Each as a command, and as a call."""
    subjects, flags = 30 * scale, " ".join(f"--{name} {name}" for name in COLUMNS)
    data = ctaskfw.simulate_subjects("reversal", "q-learning", subjects=subjects)
    data.to_csv(file := f"people{scale}.csv", index=False)
    fit = partial(ctaskfw.fit, file, "q-learning", **COLUMNS)
    return {
        "`fit`, 30 subjects": (f"fit {file} -l q-learning {flags}", fit),
        "the same, hierarchical": (
            f"fit {file} -l q-learning {flags} --method hierarchical",
            partial(fit, method="hierarchical"),
        ),
        "`recover`, 30 subjects": (
            f"recover -t reversal -l q-learning --subjects {subjects}",
            partial(ctaskfw.recover, "reversal", "q-learning", subjects=subjects),
        ),
        "`score`, one learner, 50 runs": (
            f"score rescorla-wagner --runs {50 * scale}",
            partial(ctaskfw.score, "rescorla-wagner", runs=50 * scale),
        ),
        "`run`, `q-learning` on `iowa`, 1,000 runs": (
            f"run -t iowa -l q-learning --runs {1000 * scale}",
            partial(ctaskfw.run, "iowa", "q-learning", runs=1000 * scale),
        ),
    }


def both_ways():
    small, large = analyses(1), analyses(10)
    for title, (_, call) in small.items():
        call()  # It may compile.
        pairs = ((command(line)[0], seconds(call)) for line, call in (small[title], large[title]))
        yield [title, *(f"{took:.2f}" for pair in pairs for took in pair)]


def studies():
    for study in ctaskfw.available()["studies"]:
        yield row(
            f"`reproduce {study['name']}`", f"reproduce {study['name']} --out {study['name']}"
        )


with tempfile.TemporaryDirectory() as folder, chdir(folder):
    rows = studies() if "studies" in sys.argv else everyday()
    print_table(f"Waiting, on {os.cpu_count()} cores", [["command", "seconds", "MB"], *rows])
    if "studies" not in sys.argv:
        header = ["work", "command", "Python", "× 10, command", "× 10, Python"]
        print_table("Seconds, at the usual size and at ten times that", [header, *both_ways()])
