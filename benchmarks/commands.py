"""Wall time and memory through the command line."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.timing import heading, row
from doabench.estimators.registry import METHODS

_PROGRAM = Path(sys.executable).with_name("doabench")


def _timed(*arguments: object, **variables: str) -> tuple[float, float]:
    """Seconds, and the largest process's peak memory in MB."""
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([_PROGRAM, *map(str, arguments)], env=os.environ | variables, **quiet) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"doabench {arguments} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def _each_method(folder: Path) -> None:
    heading(
        "Each method through `doabench run`: two sources, 10-sensor line, 200 trials",
        ["Method", "ms a trial"],
    )
    config = {
        "array": {"kind": "ula", "sensors": 10},
        "sources": {"angles_deg": [-50, 30], "offset_deg": 10, "signal": "real-gaussian"},
        "snr_db": 0,
        "snapshots": 200,
        "trials": 200,
        "estimators": list(METHODS),
    }
    (folder / "all.yaml").write_text(json.dumps(config))
    _timed("run", folder / "all.yaml", "--jobs", 1, "--out", folder / "all")
    for _, line in pd.read_csv(folder / "all" / "summary.csv").iterrows():
        row(line["estimator"], line["ms_per_trial"])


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
        _each_method(folder)
