"""Every estimator, the simulator and the bounds, from small to large: time, accuracy, and the worst gaps."""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import doabench
from benchmarks.cases import CASES
from benchmarks.peers import peer_job
from benchmarks.timing import heading, one_by_one, ours, over_bound, row, scene, side_by_side_ms
from doabench.estimators.registry import METHODS, method_class
from doabench.model.bounds import BOUNDS, bound_variances
from doabench.model.scene import Scene
from doabench.model.simulation import simulate

_BUDGET_MS = 1000  # for each method's batch
_WORST = 12
_COLUMNS = [
    *("One trial, ms", "In a batch, ms", "`doabench run`, ms", "Peer / one trial", "Peer / batch"),
    *("Batch / yardstick", "RMSE / bound", "Trials"),
]


class Timing(NamedTuple):
    """The yardstick is what any method needs about as much of: NumPy's covariance and `eigh`."""

    one_ms: float
    batch_ms: float
    run_ms: float
    peer_over_one: float
    peer_over_batch: float
    over_yardstick: float
    over_bound: float
    trials: int


def _timing(where: Scene, method: str, options: dict[str, float]) -> Timing:
    y, estimate = simulate(where, range(1)).snapshots[0], ours(where, method, **options)
    (rough_ms,) = side_by_side_ms((lambda: estimate(y), 1), budget_s=0.01)
    count = int(np.clip(min(_BUDGET_MS / rough_ms, 4e6 / y.size), 1, 300))
    trials, found = simulate(where, range(count)), []
    few = trials.snapshots[: 1 + count // 30]
    one_ms, batch_ms, their_ms, yardstick_ms = side_by_side_ms(
        one_by_one(estimate, few),
        (lambda: found.append(estimate(trials.snapshots)), count),
        peer_job(method, where, few, options.get("grid_deg")),
        (lambda: np.linalg.eigh(y @ y.conj().T), 1),
    )
    kind, bound = method_class(method), "uncorrelated"
    if kind.noncircular:
        bound = "noncircular-common-phase" if kind.common_phase else "noncircular"
    ratios = (their_ms / one_ms, their_ms / batch_ms, batch_ms / yardstick_ms)
    return Timing(
        one_ms, batch_ms, np.nan, *ratios, over_bound(where, trials, found[0].directions_deg, bound), count
    )


def _through_run(keys: dict[str, Any], entries: list[dict[str, Any]], trials: int) -> dict[str, float]:
    """Each method's `ms_per_trial`."""
    with TemporaryDirectory() as folder:
        config, out = Path(folder, "case.yaml"), Path(folder, "out")
        config.write_text(json.dumps(keys | {"trials": trials, "estimators": entries}))
        command = [sys.executable, "-m", "doabench", "run", config, "--jobs", "1", "--out", out]
        subprocess.run(command, check=True, capture_output=True)
        return pd.read_csv(out / "summary.csv").set_index("estimator")["ms_per_trial"].to_dict()


def _methods(keys: dict[str, Any], methods: list[str], grid_deg: float | None) -> dict[str, Timing]:
    where, options, timings = scene(**keys), {"grid_deg": grid_deg} if grid_deg else {}, {}
    for method in methods:
        try:
            timings[method] = _timing(where, method, options)
        except doabench.InputError:  # the method does not suit the scene, or has no grid
            continue
    slowest_ms = max((timing.batch_ms for timing in timings.values()), default=0)
    trials = int(np.clip(4 * _BUDGET_MS / (slowest_ms + 1), 1, 100))
    run_ms = (
        _through_run(keys, [{"method": method} | options for method in timings], trials) if timings else {}
    )
    return {method: timing._replace(run_ms=run_ms[method]) for method, timing in timings.items()}


def _model_rows(where: Scene) -> None:
    batch = max(1, min(100, 10**6 // (where.snapshots * where.array.sensors)))
    truth = simulate(where, range(batch)).truth_deg
    jobs = {"simulation": lambda n: simulate(where, range(n))}
    for kind in BOUNDS:
        jobs[f"{kind} bound"] = lambda n, kind=kind: bound_variances(
            kind, where.array, truth[:n], where.snr, where.snapshots
        )
    for job, work in jobs.items():
        times = side_by_side_ms((partial(work, 1), 1), (partial(work, batch), batch), budget_s=0.1)
        row(job, *times, *[""] * 5, batch)


def _case(name: str) -> dict[str, Timing]:
    (array, sources), snr_db, snapshots, grid_deg = CASES[name]
    keys = {"array": array, "sources": sources, "snr_db": snr_db, "snapshots": snapshots}
    # A single Gaussian sample is often too weak to find, which would hide all else.
    signals = ("gaussian", "real-gaussian") if snapshots > 1 else ("qpsk", "bpsk")
    where, timings = scene(**keys), {}
    methods = [m for m in METHODS if m != "nested-sampling" or where.sources.count <= 10]  # more take minutes
    heading(name, ["Job", *_COLUMNS])
    for noncircular, signal in enumerate(signals):
        suited = [method for method in methods if method_class(method).noncircular == noncircular]
        timings |= _methods(keys | {"sources": sources | {"signal": signal}}, suited, grid_deg)
    for method, timing in timings.items():
        row(method, *timing)
    _model_rows(where)
    return timings


def main() -> None:
    timings = {(name, method): timing for name in CASES for method, timing in _case(name).items()}
    for title, badness in (
        ("Least lead over a peer", lambda timing: -np.fmin(timing.peer_over_one, timing.peer_over_batch)),
        ("Most time against the yardstick", lambda timing: timing.over_yardstick),
        ("Furthest from the bound", lambda timing: timing.over_bound),
    ):
        heading(title, ["Scene", "Method", *_COLUMNS])
        for job in (
            pd.Series({job: badness(timing) for job, timing in timings.items()}).nlargest(_WORST).index
        ):
            row(*job, *timings[job])
