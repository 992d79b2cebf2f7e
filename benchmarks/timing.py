"""What the benchmarks share: scenes, timing, and tables."""

from collections.abc import Callable, Sequence
from pathlib import Path
from time import process_time
from typing import Any

import numpy as np

import doabench
from doabench.config.scenes import SceneKeys, SceneReader
from doabench.estimators.estimates import Estimates
from doabench.model.bounds import bound_variances
from doabench.model.directions import separation_deg
from doabench.model.scene import Scene
from doabench.model.simulation import Simulated

Job = tuple[Callable[[], object], int]
"""Some work, and the number of trials in it."""
_TURN_S = 0.005


def scene(array: dict[str, Any], sources: dict[str, Any], snr_db: float, snapshots: int) -> Scene:
    keys = {"array": array, "sources": sources, "snr_db": snr_db, "snapshots": snapshots}
    return SceneReader(Path()).scene(SceneKeys.checked(keys, "The scene"))


def side_by_side_ms(*jobs: Job | None, budget_s: float = 0.3) -> list[float]:
    """Each job's least CPU time per trial, after a warm-up, or NaN for None.

    The jobs take turns, so that a change in the machine's speed does not pass for a difference between them.
    """
    given = {place: job for place, job in enumerate(jobs) if job}
    for work, _ in given.values():
        work()
    best, end = np.full(len(jobs), np.nan), process_time() + budget_s * len(given)
    while process_time() < end:
        for place, (work, trials) in given.items():
            turn_end = process_time() + _TURN_S
            while (start := process_time()) < turn_end:
                work()
                spent_s = process_time() - start
                best[place] = np.fmin(best[place], 1e3 * spent_s / trials)
    return best.tolist()


def one_by_one(estimate: Callable[[np.ndarray], object], y: np.ndarray) -> Job:
    return lambda: [estimate(trial) for trial in y], len(y)


def ours(where: Scene, method: str, **options: Any) -> Callable[[np.ndarray], Estimates]:
    """From snapshots to angles, for one trial or a batch."""
    return lambda y: doabench.estimate(y, where.array, where.sources.count, method, **options)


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
