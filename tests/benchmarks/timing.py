"""What the benchmarks share."""

import os
import time


def hold_to_one_core():
    """Call it before NumPy or JAX is imported, so that they start one thread."""
    os.environ |= {"OMP_NUM_THREADS": "1", "VECLIB_MAXIMUM_THREADS": "1"}
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    else:
        print("This system cannot hold JAX to one core, so its figures are too good.")


def seconds(function):
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def print_table(title, rows):
    print(f"\n{title}\n")
    for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]]:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
