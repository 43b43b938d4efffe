"""A real Dask scheduler and workers, on loopback."""

import inspect
import os
import signal
import socket
import subprocess
import sys
import threading

import psutil
import pytest
from distributed import Client, LocalCluster

import ctaskfw
from support import TwoRates, wait_until, write_plugin


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as running:
        yield running


def test_a_cluster_gives_the_same_scores_even_if_a_worker_is_killed(here, cluster):
    (here / "helper.py").write_text(
        f"def note():\n    open({str(here / 'started')!r}, 'a').write('.')\n"
    )
    write_plugin("mine.py", "helper.note(); time.sleep(0.05)", "import helper")
    matrix = "six-types:type=1,2", ["mine", "mlp:epochs=2"]
    with Client(cluster) as client:
        victim = next(iter(client.run(os.getpid).values()))

        def kill_midway():
            wait_until(
                lambda: (here / "started").exists() and (here / "started").stat().st_size > 10
            )
            # From here on, only the client has the plugin.
            for name in "mine.py", "helper.py":
                (here / name).rename(here / f"{name}.away")
            os.kill(victim, signal.SIGKILL)

        killer = threading.Thread(target=kill_midway)
        killer.start()
        assert ctaskfw.run(*matrix, plugins="mine.py", runs=30, scheduler=client, out="dask").ok
        killer.join()
    for name in "mine.py", "helper.py":
        (here / f"{name}.away").rename(here / name)
    assert ctaskfw.run(*matrix, plugins="mine.py", runs=30, out="local").ok
    assert (here / "dask/scores.csv").read_bytes() == (here / "local/scores.csv").read_bytes()


def test_a_learner_that_kills_its_process_fails_only_its_own_cell(cli, cluster):
    write_plugin("mine.py", "os._exit(1)")
    result = cli(
        "run -t six-types -l mine -l lookup --plugin mine.py --scheduler "
        f"{cluster.scheduler_address}"
    )
    assert (result.exit_code, "Cells: 1 done, 1 failed." in result.stdout) == (1, True)


def test_an_unreachable_scheduler_is_a_clear_error(cli):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        result = cli(
            f"run -t six-types -l lookup --scheduler tcp://127.0.0.1:{unused.getsockname()[1]}"
        )
    assert (result.exit_code, "Cannot reach a Dask scheduler" in result.stderr) == (2, True)


def test_a_cluster_object_will_do_and_a_plugin_file_compiles_there(here, cluster):
    (here / "mine.py").write_text(
        f"import attrs, ctaskfw, numpy as np\n{inspect.getsource(TwoRates)}"
    )
    there, local = (
        ctaskfw.run("reversal", "two-rates", plugins="mine.py", runs=8, **where)
        for where in ({"scheduler": cluster}, {"jobs": 0})
    )
    assert there.frame.equals(local.frame)
    assert "as Python" not in repr(there)


def test_ctrl_c_stops_the_work_on_the_cluster(here, cluster):
    write_plugin(
        "mine.py", f"open({str(here / 'pid')!r}, 'w').write(str(os.getpid())); time.sleep(600)"
    )
    command = "run -t six-types -l mine --plugin mine.py --runs 1 --scheduler"
    process = subprocess.Popen(
        [sys.executable, "-m", "ctaskfw", *command.split(), cluster.scheduler_address],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_until(lambda: (here / "pid").exists() and (here / "pid").read_text())
    process.send_signal(signal.SIGINT)
    assert process.wait(120) == 130
    wait_until(lambda: not psutil.pid_exists(int((here / "pid").read_text())))
