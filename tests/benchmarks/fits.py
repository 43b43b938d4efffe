"""Our fits to people, and our recurrent network, beside the peers', on one core."""

import inspect
import subprocess
import sys
import tempfile
from contextlib import chdir
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from timing import hold_to_one_core, print_table, seconds

hold_to_one_core()
HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent))
ctaskfw, peers, support = map(import_module, ("ctaskfw", "fit_peers", "support"))
CPM_ITERATIONS = 30


def timed(call, rounds=3):
    """The best time, which leaves out compilation, and the result."""
    results = []
    return min(seconds(lambda: results.append(call())) for _ in range(rounds)), results[-1]


def row(work, ours, peer, theirs, note):
    return [work, f"{ours:.3g}", peer, f"{theirs:.3g}", f"{theirs / ours:.1f}×", note]


def bandit_rows():
    data = import_module("cpm.datasets").load_bandit_data()
    chosen = data.assign(arm=data.arm_left.where(data.response == 0, data.arm_right))
    columns = {
        "subject": "ppt",
        "choice": "arm",
        "reward": "feedback",
        "options": "arm_left+arm_right",
    }
    fit = partial(ctaskfw.fit, chosen, "q-learning:start=0.25:gain=0..10", **columns, jobs=0)
    ours = {starts: timed(partial(fit, starts=starts)) for starts in (8, 1)}
    theirs = {starts: timed(partial(peers.cpm_separate, data, starts), 2) for starts in (8, 1)}
    for work, own, other in (
        ("`q-learning`, 200 subjects, eight starts each", 8, 8),
        ("the same, one start each", 1, 1),
        ("the same by default: eight starts against one", 8, 1),
    ):
        note = f"NLL {ours[own][1].summary.nll[0]:,.0f} against {theirs[other][1]:,.0f}"
        yield row(work, ours[own][0], "cpm", theirs[other][0], note)

    ours, fits = timed(partial(fit, method="hierarchical"), 2)
    theirs, iterations = timed(partial(peers.cpm_hierarchical, data, CPM_ITERATIONS), 1)
    stopped = "was stopped" if iterations >= CPM_ITERATIONS else "settled"
    yield row(
        "the same, hierarchical",
        ours,
        "cpm",
        theirs,
        f"cpm {stopped} after {iterations} iterations",
    )
    theirs, means = timed(partial(peers.numpyro_hierarchical, data), 1)
    note = "means {:.2f}, {:.2f} against {:.2f}, {:.2f}".format(*fits.group["mean"], *means)
    yield row("the same", ours, "NumPyro", theirs, note)


def stranger_rows():
    source = f"import attrs, ctaskfw, numpy as np\n{inspect.getsource(support.TwoRates)}"
    Path("mine.py").write_text(source)
    data = ctaskfw.simulate_subjects("reversal", support.TwoRates, subjects=100)
    data.assign(subject=data.subject.factorize()[0])[["subject", "choice", "reward"]].to_csv(
        "trials.csv", index=False
    )

    def output(*arguments):
        return subprocess.run(
            [sys.executable, *arguments], capture_output=True, text=True, check=True
        ).stdout

    flags = "-l two-rates --plugin mine.py --subject subject --choice choice --reward reward"
    ours, table = timed(partial(output, "-m", "ctaskfw", "fit", "trials.csv", *flags.split()))
    theirs, nll = timed(partial(output, HERE / "jax_fit.py", "trials.csv"), 2)
    note = f"NLL {float(table.splitlines()[2].split()[2]):,.0f} against {float(nll):,.0f}"
    yield row("a stranger's learner, 100 subjects, start to exit", ours, "JAX", theirs, note)


def gru_rows():
    episodes = peers.padded_episodes(ctaskfw.train("12-ax", "chance").log)
    ours = timed(partial(ctaskfw.run, "12-ax", "gru", runs=20, jobs=0))[0] / 20
    theirs = min(timed(partial(peers.jax_gru, episodes, runs))[0] / runs for runs in (1, 8))
    yield row("`gru`, a run of `12-ax`", ours, "JAX", theirs, "2,000 episodes")
    if find_spec("torch"):
        yield row(
            "the same", ours, "PyTorch", timed(partial(peers.torch_gru, episodes, 1), 2)[0], ""
        )


with tempfile.TemporaryDirectory() as folder, chdir(folder):
    parts = {"bandit": bandit_rows, "stranger": stranger_rows, "gru": gru_rows}
    rows = [each for name in sys.argv[1:] or parts for each in parts[name]()]
print_table("Seconds, on one core", [["work", "ctaskfw", "peer", "its time", "ratio", ""], *rows])
