"""The runner's throughput, overhead, memory and scaling, through the command line."""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from benchmarks.timing import heading, row, scene
from doabench.config.methods import read_method
from doabench.estimators.interface import Data
from doabench.experiment.compute import prepared
from doabench.model.simulation import simulate

SCENE = {
    "array": {"kind": "ula", "sensors": 10},
    "sources": {"angles_deg": [-10, 20]},
    "snr_db": 0,
    "snapshots": 200,
}


@dataclass(frozen=True)
class Cost:
    """CPU time covers the workers too, and memory is that of the largest process."""

    elapsed_s: float
    cpu_s: float
    megabytes: float
    files: int


def measured(*runs: list[str], status: int = 0, **keys: Any) -> Cost:
    """Start these `doabench run` commands together. CONFIG stands for ESPRIT on SCENE, changed by `keys`."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "CONFIG").write_text(yaml.safe_dump(SCENE | {"estimators": ["esprit"]} | keys))
        began = time.perf_counter()
        processes = [
            subprocess.Popen(
                [sys.executable, "-m", "doabench", "run", *words, "--out", str(index)],
                cwd=folder,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
            for index, words in enumerate(runs)
        ]
        _, statuses, usages = zip(*(os.wait4(process.pid, 0) for process in processes), strict=True)
        elapsed_s = time.perf_counter() - began
        assert set(map(os.waitstatus_to_exitcode, statuses)) == {status}
        return Cost(
            elapsed_s,
            sum(usage.ru_utime + usage.ru_stime for usage in usages),
            max(usage.ru_maxrss for usage in usages) / 1024,
            sum(path.is_file() for path in Path(folder).rglob("*")),
        )


def esprit(**keys: Any) -> Cost:
    return measured(["CONFIG", "--jobs", "1"], **keys)


def throughput() -> None:
    heading("Two jobs against two separate runs", ["Turn", "2 runs, s", "2 jobs, s", "Throughput", "MB"])
    measured(["underdetermined", "--trials", "1"])  # compiles
    words = ["underdetermined", "--jobs"]
    for turn in range(1, 6):
        apart, together = measured([*words, "1"], [*words, "1"]), measured([*words, "2"])
        share = apart.elapsed_s / (2 * together.elapsed_s)
        row(turn, apart.elapsed_s, together.elapsed_s, share, together.megabytes)


def overhead() -> None:
    """The bare loop simulates and estimates, and keeps nothing. It shares one processor with the run."""
    where = scene(**SCENE)
    estimator = prepared(read_method("esprit", Path()), where)

    def bare(start: int) -> None:
        estimator.estimate(Data.from_snapshots(simulate(where, range(start, start + 125)).snapshots))

    heading("A million ESPRIT trials", ["Bare loop, CPU s", "Run, CPU s", "Overhead", "MB", "Files"])
    esprit(trials=1)
    bare(0)
    processors = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(processors)])
    with ThreadPoolExecutor(1) as pool:
        run, trials, began = pool.submit(esprit, trials=10**6), 0, time.thread_time()
        while not run.done():
            bare(trials)
            trials += 125
        bare_s, cost = (time.thread_time() - began) * 10**6 / trials, run.result()
    os.sched_setaffinity(0, processors)
    row(bare_s, cost.cpu_s, cost.cpu_s / bare_s - 1, cost.megabytes, cost.files)


def scaling() -> None:
    heading("Ten times the work, less the start-up", ["More", "CPU s", "Ten times, CPU s", "Ratio", "MB"])
    start_up_s = min(esprit(trials=1).cpu_s for _ in range(3))
    growths = {
        "trials": lambda size: {"trials": 30_000 * size},
        "snapshots": lambda size: {"trials": 1000, "snapshots": 10_000 * size},
        "sweep points": lambda size: {"trials": 500, "sweeps": {"snr": {"snr_db": f"1:{1 / size}:50"}}},
    }
    for name, keys in growths.items():
        small, large = (esprit(**keys(size)) for size in (1, 10))
        small_s, large_s = small.cpu_s - start_up_s, large.cpu_s - start_up_s
        row(name, small_s, large_s, large_s / small_s, large.megabytes)


def refusals() -> None:
    bomb: list[Any] = [1]
    for _ in range(15):
        bomb = [bomb] * 9
    heading("Refusing an absurd config", ["Config", "Elapsed, s"])
    row("1e12 snapshots", esprit(status=2, snapshots=10**12).elapsed_s)
    row("1e9 sweep points", esprit(status=2, sweeps={"snr": {"snr_db": "0:1e-9:1"}}).elapsed_s)
    row("An alias bomb", esprit(status=2, snr_db=bomb).elapsed_s)


def main() -> None:
    for part in (throughput, overhead, scaling, refusals):
        part()
