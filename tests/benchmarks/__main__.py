"""python tests/benchmarks [peers] [fits] [wide] [waiting] [studies] [catches]: all, by default.

Run it on an idle machine. Each part has a process of its own, so that it can choose its cores.
"""

import os
import subprocess
import sys
from pathlib import Path

PARTS = {
    "peers": ["ratios.py"],
    "fits": ["fits.py"],
    "wide": ["wide.py"],
    "waiting": ["waiting.py"],
    "studies": ["waiting.py", "studies"],
    "catches": ["catches.py"],
}
# Settings of OpenBLAS in the environment can slow the peers.
ENVIRONMENT = {key: value for key, value in os.environ.items() if not key.startswith("OPENBLAS_")}

for part in sys.argv[1:] or PARTS:
    script, *arguments = PARTS[part]
    subprocess.run(
        [sys.executable, Path(__file__).with_name(script), *arguments], env=ENVIRONMENT, check=True
    )
