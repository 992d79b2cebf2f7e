"""Run every benchmark, or those named: python -m benchmarks papers sizes"""

import platform
import sys
from importlib import import_module
from importlib.metadata import version

from threadpoolctl import threadpool_limits

PARTS = ("papers", "sizes", "nested_sampling", "commands", "runner")

if unknown := set(sys.argv[1:]) - set(PARTS):
    sys.exit(f"There is no benchmark {', '.join(unknown)}. Choose from: {', '.join(PARTS)}.")
versions = ", ".join(
    f"{name} {version(name)}" for name in ("numpy", "numba", "doa-py", "cvxpy", "nestle", "dynesty")
)
print(f"Python {platform.python_version()} on {platform.machine()}; {versions}")
for part in sys.argv[1:] or PARTS:
    module = import_module(f"benchmarks.{part}")
    with threadpool_limits(1):
        module.main()
