"""Computing a task: simulate each batch of trials once, and give it to every estimator."""

from collections.abc import Callable
from functools import lru_cache
from time import perf_counter

import numpy as np

from doabench.config.methods import Method
from doabench.errors import UnsuitableError
from doabench.estimators.estimates import Estimates, gathered
from doabench.estimators.interface import Data, Estimator
from doabench.estimators.plugin import BadAnswerError, described
from doabench.experiment.store import Block, environment, records_of
from doabench.experiment.tasks import Cell, Task
from doabench.model.array import Array
from doabench.model.field import FieldOfView
from doabench.model.scene import Scene
from doabench.model.simulation import Simulated, simulate
from doabench.model.types import Floats, Ints

Pulse = Callable[[str | None, int], None]
"""Called with a cell and a number of trials as its estimator starts on them, and with None for other work."""

_BATCH_SAMPLES = 2**18
_BATCH_TRIALS = 500


def prepared(method: Method, scene: Scene) -> Estimator:
    """The method, told only the scene's array, count and field of view. It may raise UnsuitableError."""
    estimator = _prepared(method, scene.array, scene.sources.count, scene.field)
    if isinstance(estimator, str):
        raise UnsuitableError(estimator)
    estimator.check_snapshots(scene.snapshots)
    return estimator


@lru_cache(maxsize=64)
def _prepared(method: Method, array: Array, sources: int, field: FieldOfView) -> Estimator | str:
    """A refusal is kept too, since naming the methods that can means preparing them all."""
    try:
        return method.prepare(array, sources, field)
    except UnsuitableError as error:
        return str(error)


def compute(task: Task, pulse: Pulse) -> list[Block]:
    """One block for each of the task's cells."""
    scene, trials = task.scene, task.trials
    blocks = [_bounds(scene, cell, trials) for cell in task.cells if cell.method is None]
    tallies = [_Tally(cell, cell.method, scene, trials, pulse) for cell in task.cells if cell.method]
    size = scene.array.sensors * max(scene.array.sensors, scene.snapshots)
    step = int(np.clip(_BATCH_SAMPLES // size, 1, _BATCH_TRIALS))
    truth = []
    for first in range(0, len(trials) if tallies else 0, step):
        batch = simulate(scene, trials[first : first + step])
        truth.append(batch.truth_deg)
        for tally in tallies:
            tally.add(batch, first)
        pulse(None, 0)
        del batch  # so that two large batches are never held at once
    return blocks + [tally.block(np.concatenate(truth)) for tally in tallies]


def estimates_block(
    cell: str,
    start: int,
    truth_deg: Floats,
    found: Estimates,
    seconds: Floats | float = np.nan,
    error: str | None = None,
    timeout_s: float | None = None,
) -> Block:
    """The stored form of estimates: in order, and padded with NaN to at least the true count."""
    directions = found.directions_deg.copy()
    directions[~np.isfinite(directions).all(axis=2)] = np.nan
    width = max(truth_deg.shape[1], int(np.isfinite(directions[..., 0]).sum(axis=1).max()))
    estimates = np.full((len(truth_deg), width, truth_deg.shape[2]), np.nan)
    estimates[:, : directions.shape[1]] = Estimates(directions).ordered().directions_deg[:, :width]
    records = records_of(
        truth_deg=truth_deg,
        estimates_deg=estimates,
        seconds=np.broadcast_to(seconds, len(truth_deg)),
        converged=np.broadcast_to(found.per_trial.get("converged", True), len(truth_deg)).astype(bool),
    )
    return Block(cell, start, records, environment(), error, timeout_s)


def _bounds(scene: Scene, cell: Cell, trials: range) -> Block:
    from doabench.experiment.scene_bounds import mean_variances

    records = records_of(variances_deg2=mean_variances(scene, cell.bounds, trials))
    return Block(cell.id, trials.start, records, environment())


class _Tally:
    """One estimator's results over a block."""

    def __init__(self, cell: Cell, method: Method, scene: Scene, trials: range, pulse: Pulse) -> None:
        self._cell, self._trials, self._pulse = cell.id, trials, pulse
        self._estimator = prepared(method, scene)
        self._batched = method.kind.batched
        self._most = None if method.count_rule else scene.sources.count
        self._parts: list[tuple[Ints, Estimates]] = []
        self._seconds = np.full(len(trials), np.nan)
        self._error: str | None = None

    def add(self, batch: Simulated, first: int) -> None:
        """If a batch raises an error, its trials are tried one by one, so that only the guilty are lost."""
        count = len(batch.seeds)
        if not (self._batched and count > 1 and self._attempt(batch, slice(0, count), first)):
            for row in range(count):
                self._attempt(batch, slice(row, row + 1), first)

    def block(self, truth_deg: Floats) -> Block:
        found = gathered(self._parts, len(truth_deg), truth_deg.shape[2])
        return estimates_block(self._cell, self._trials.start, truth_deg, found, self._seconds, self._error)

    def _attempt(self, batch: Simulated, rows: slice, first: int) -> bool:
        places = first + np.arange(rows.start, rows.stop)
        self._pulse(self._cell, len(places))
        # Data keeps its covariance, so each estimator gets its own and is timed for forming it.
        data = Data.from_snapshots(batch.snapshots[rows], batch.seeds[rows])
        began = perf_counter()
        try:
            found = self._estimator.estimate(data)
            self._seconds[places] = (perf_counter() - began) / len(places)
            if self._most and found.directions_deg.shape[1] > self._most and found.count.max() > self._most:
                raise BadAnswerError(f"it returned {found.count.max()} directions for {self._most} sources")
        except BaseException as error:  # even sys.exit costs only its own trial
            if len(places) == 1 and self._error is None:
                self._error = f"trial {self._trials[places[0]]}: {described(error)}"
            return False
        kept = {name: values for name, values in found.per_trial.items() if name == "converged"}
        self._parts.append((places, Estimates(found.directions_deg, {}, kept)))
        return True
