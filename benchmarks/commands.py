"""Wall time and memory through the command line."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.timing import heading, row

_PROGRAM = Path(sys.executable).with_name("doabench")


def _timed(*arguments: object, **variables: str) -> tuple[float, float]:
    """Seconds, and the memory of the largest process in MB, sampled as it runs."""
    start, largest = time.perf_counter(), 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen([_PROGRAM, *map(str, arguments)], env=os.environ | variables, **quiet)
    while True:
        try:
            status = process.wait(0.05 + (time.perf_counter() - start) / 50)
            break
        except psutil.TimeoutExpired:
            with suppress(psutil.NoSuchProcess):
                largest = max(largest, *(each.memory_info().rss for each in [process, *process.children()]))
    if status:
        raise RuntimeError(f"doabench {arguments} failed")
    return time.perf_counter() - start, largest / 2**20


def main() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        fresh = {"NUMBA_CACHE_DIR": str(folder / "kernels")}
        heading("Commands", ["Command", "Seconds", "Largest process, MB"])
        row("`doabench --help`", *min(_timed("--help") for _ in range(5)))
        for label, out in (
            ("first use, compiling", "first"),
            ("compiled", "second"),
            ("all stored", "second"),
        ):
            row(
                f"`doabench run underdetermined`, {label}",
                *_timed("run", "underdetermined", "--out", folder / out, **fresh),
            )
        row("`doabench report`", *_timed("report", folder / "second"))
