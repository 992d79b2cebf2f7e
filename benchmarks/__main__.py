"""Run every benchmark, or those named: python -m benchmarks papers sizes"""

import os
import platform
import subprocess
import sys
from importlib.metadata import version

PARTS = ("papers", "sizes", "nested_sampling", "commands", "runner")
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OPENBLAS", "OMP", "MKL")}

if unknown := set(sys.argv[1:]) - set(PARTS):
    sys.exit(f"There is no benchmark {', '.join(unknown)}. Choose from: {', '.join(PARTS)}.")
versions = ", ".join(
    f"{name} {version(name)}" for name in ("numpy", "numba", "doa-py", "cvxpy", "nestle", "dynesty")
)
print(f"Python {platform.python_version()} on {platform.machine()}; {versions}", flush=True)
for part in sys.argv[1:] or PARTS:  # each in a fresh process, whose memory does not count towards the next's
    command = [sys.executable, "-c", f"from benchmarks.{part} import main; main()"]
    subprocess.run(command, env=os.environ | ONE_THREAD, check=True)
