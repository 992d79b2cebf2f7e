"""Every estimator, the simulator and the bounds, from small to large: time, accuracy, and doa-py."""

from functools import partial
from typing import Any

import numpy as np

import doabench
from benchmarks.peers import doa_py
from benchmarks.timing import cpu_ms, heading, ours_ms, over_bound, row, scene
from doabench.estimators.registry import METHODS, method_class
from doabench.model.bounds import bound_variances
from doabench.model.scene import Scene
from doabench.model.simulation import simulate

_BUDGET_MS = 1500  # for each method's batch


def _line(sensors: int, count: int) -> tuple[dict[str, Any], dict[str, Any]]:
    angles = np.linspace(-52, 47, count).tolist()
    return {"kind": "ula", "sensors": sensors}, {"angles_deg": angles, "offset_deg": 3}


def _sky(array: dict[str, Any], count: int) -> tuple[dict[str, Any], dict[str, Any]]:
    azimuth = [(20.3 + 137.5 * source) % 360 for source in range(count)]
    return array, {"azimuth_deg": azimuth, "polar_deg": np.linspace(63.3, 21.7, count).tolist()}


# Name: array and sources, SNR in dB, snapshots, and the grid step that scanning methods are given
CASES = {
    "4 sensors, 1 source": (_line(4, 1), 5, 100, None),
    "16 sensors, 3 sources": (_line(16, 3), 0, 200, None),
    "16 sensors, 3 sources, 2 degree grid": (_line(16, 3), 0, 200, 2.0),
    "16 sensors, 3 sources, 0.1 degree grid": (_line(16, 3), 0, 200, 0.1),
    "16 sensors, 1 source, 1 snapshot": (_line(16, 1), 20, 1, None),
    "16 sensors, 3 sources, 100,000 snapshots": (_line(16, 3), -10, 100_000, None),
    "64 sensors, 25 sources": (_line(64, 25), 0, 500, None),
    "256 sensors, 2 sources": (_line(256, 2), -10, 100, None),
    "256 sensors, 25 sources": (_line(256, 25), 0, 1000, None),
    "circle of 4, 1 source": (_sky({"kind": "uca", "sensors": 4}, 1), 10, 100, None),
    "4 x 4, 3 sources": (_sky({"kind": "ura", "rows": 4, "columns": 4}, 3), 0, 200, None),
    "8 x 8, 10 sources": (_sky({"kind": "ura", "rows": 8, "columns": 8}, 10), 0, 200, None),
    "16 x 16, 3 sources": (_sky({"kind": "ura", "rows": 16, "columns": 16}, 3), 0, 500, None),
}


def _method_row(where: Scene, method: str, grid_deg: float | None) -> None:
    kind = method_class(method)
    if grid_deg and "grid_deg" not in kind.Options.model_fields:
        return
    options = {"grid_deg": grid_deg} if grid_deg else {}
    y = simulate(where, range(1)).snapshots[0]
    try:
        single_ms = ours_ms(where, y, method, **options)
    except doabench.InputError:
        return
    trials = simulate(where, range(int(np.clip(min(_BUDGET_MS / single_ms, 4e6 / y.size), 1, 300))))
    found = []
    estimate = partial(
        doabench.estimate, trials.snapshots, where.array, where.sources.count, method, **options
    )
    batch_ms = cpu_ms(lambda: found.append(estimate()), len(trials.snapshots))
    bound = (
        "uncorrelated"
        if not kind.noncircular
        else "noncircular-common-phase"
        if "ogsbi" in method
        else "noncircular"
    )
    ratio = over_bound(where, trials, found[0].directions_deg, bound)
    step_deg = grid_deg or min(0.25, 57.3 / 24 / where.array.aperture)  # as fine as our default
    peer = (
        where.array.dims == 1
        and where.snapshots > 1
        and doa_py(method, *y.shape[:1], where.sources.count, step_deg)
    )
    against = cpu_ms(lambda: peer(y)) / batch_ms if peer else ""
    row(method, single_ms, batch_ms, against, ratio, len(trials.snapshots))


def _case(name: str) -> None:
    (array, sources), snr_db, snapshots, grid_deg = CASES[name]
    # A single Gaussian sample is often too weak to find, which would hide all else.
    signals = ("gaussian", "real-gaussian") if snapshots > 1 else ("qpsk", "bpsk")
    circular, real = (scene(array, sources | {"signal": signal}, snr_db, snapshots) for signal in signals)
    heading(name, ["Job", "One trial, ms", "In a batch, ms", "doa-py / batch", "RMSE / bound", "Trials"])
    for method in METHODS:
        if method == "nested-sampling" and circular.sources.count > 3:
            continue  # seconds to minutes a trial
        _method_row(real if method_class(method).noncircular else circular, method, grid_deg)
    batch = range(max(1, min(100, 10**6 // (snapshots * circular.array.sensors))))
    truth = simulate(circular, batch).truth_deg
    bound = partial(bound_variances, "uncorrelated", circular.array, snr=circular.snr, snapshots=snapshots)
    for job, work in (
        ("simulation", lambda n: simulate(circular, range(n))),
        ("bound", lambda n: bound(truth[:n])),
    ):
        row(job, cpu_ms(partial(work, 1)), cpu_ms(partial(work, len(batch)), len(batch)), "", "", len(batch))


def main() -> None:
    for name in CASES:
        _case(name)
