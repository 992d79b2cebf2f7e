"""What the benchmarks share: scenes, timing, and tables."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import doabench
from doabench.config.scenes import SceneKeys, SceneReader
from doabench.model.bounds import bound_variances
from doabench.model.directions import separation_deg
from doabench.model.scene import Scene
from doabench.model.simulation import Simulated


def scene(array: dict[str, Any], sources: dict[str, Any], snr_db: float, snapshots: int) -> Scene:
    keys = {"array": array, "sources": sources, "snr_db": snr_db, "snapshots": snapshots}
    return SceneReader(Path()).scene(SceneKeys.checked(keys, "The scene"))


def cpu_ms(work: Callable[[], object], trials: int = 1, budget_s: float = 0.3) -> float:
    """CPU time per trial: the best of the runs that fit in the budget, after one that warms up."""
    times = []
    while len(times) < 2 or (sum(times[1:]) < budget_s and len(times) < 200):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return 1e3 * min(times[1:]) / trials


def ours_ms(where: Scene, y: np.ndarray, method: str, **options: Any) -> float:
    """Through `doabench.estimate`, from snapshots to angles; `y` is one trial or a batch."""
    trials = len(y) if y.ndim == 3 else 1
    return cpu_ms(lambda: doabench.estimate(y, where.array, where.sources.count, method, **options), trials)


def over_bound(where: Scene, trials: Simulated, found_deg: np.ndarray, bound: str) -> float:
    """RMSE over the bound. Each source is paired with its nearest estimate, so a lost one counts in full."""
    distances = np.nan_to_num(separation_deg(trials.truth_deg[:, :, None], found_deg[:, None]), nan=180)
    variances = bound_variances(bound, where.array, trials.truth_deg, where.snr, where.snapshots)
    return float(np.sqrt((distances.min(axis=2) ** 2).mean() / variances.sum(axis=2).mean()))


def heading(title: str, columns: Sequence[str]) -> None:
    print(f"\n## {title}\n")
    row(*columns)
    print("|" + "---|" * len(columns))


def row(*cells: object) -> None:
    """One line of a Markdown table, with numbers to three figures."""
    texts = (f"{float(f'{cell:.3g}'):g}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join('' if text == 'nan' else text for text in texts)} |", flush=True)
