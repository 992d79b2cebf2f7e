"""Running tasks in worker processes, so that an estimator that dies or hangs costs only its own trials."""

import threading
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np

from doabench.estimators.estimates import Estimates, gathered
from doabench.estimators.plugin import Plugin
from doabench.estimators.registry import METHODS
from doabench.experiment.compute import estimates_block
from doabench.experiment.process import RunError, WorkerLostError, WorkerProcess
from doabench.experiment.store import Block
from doabench.experiment.tasks import Cell, Task
from doabench.model.truth import true_directions_deg

_COMPILING_S = 900
# The likelihood fit comes first: it takes longest to compile, and the sparse methods after it need it.
_PLACES = {name: place for place, name in enumerate(METHODS)}
# A cell in which no trial has ever come back is given up after this many deaths, or this many hangs that
# have together taken this long.
_MOST_DEATHS, _MOST_HANGS, _MOST_HUNG_S = 12, 3, 60


class Watcher:
    """Is told how a run is going, from any thread."""

    def advance(self, estimates: int) -> None:
        """This many more estimates are made; or fewer, if a worker has died with them."""

    def warming(self, name: str, active: bool) -> None:
        """A first use, which may compile code, has begun or ended."""

    def warn(self, message: str) -> None:
        """Something that should not wait for the end of the run."""


class Supervisor:
    """Gives each thread that calls `run` a worker process of its own."""

    def __init__(self, timeout_s: float, watcher: Watcher) -> None:
        self._timeout_s = timeout_s
        self._watcher = watcher
        self._lock = threading.Lock()
        self._closed = False
        self._workers: dict[int, WorkerProcess] = {}
        self._first_uses: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._used: set[str] = set()
        self._unwarmable: set[object] = set()
        self._losses: Counter[str] = Counter()
        self._hangs: Counter[str] = Counter()
        self._warned: set[str] = set()
        self._survivors: set[str] = set()

    def run(self, task: Task, deaths: int = 0) -> list[Block]:
        """Nothing is charged to an estimator for one death, which may have come from outside."""
        try:
            return self._attempt(task)
        except WorkerLostError as error:
            lost = error
        suspect = next((cell for cell in task.cells if cell.id == lost.cell), None)
        if suspect is None:
            if deaths:
                raise RunError(f"Simulation or set-up failed twice: {lost}. Is memory short?")
            return self.run(task, 1)
        others = tuple(cell for cell in task.cells if cell is not suspect)
        blocks = self.run(replace(task, cells=others)) if others else []
        alone = replace(task, cells=(suspect,))
        if deaths or lost.timed_out:
            self._warn_once(suspect, lost)
            return [*blocks, self._trial_by_trial(alone)]
        return blocks + self.run(alone, 1)

    def close(self) -> None:
        """Kill every worker, and start no more."""
        with self._lock:
            self._closed = True
        for worker in self._workers.values():
            worker.kill()

    def _attempt(self, task: Task) -> list[Block]:
        if given_up := next(filter(self._given_up, task.cells), None):
            raise WorkerLostError("no earlier trial came back, so it was not tried", given_up.id, True)
        self._warm_up(task)
        blocks = self._worker().compute(task, self._timeout_s, self._watcher.advance)
        self._survivors.update(cell.id for cell in task.cells)
        return blocks

    def _trial_by_trial(self, task: Task) -> Block:
        """The block of a single cell, with no estimates for each trial that loses its worker."""
        (cell,) = task.cells
        parts, errors, timeout_s = [], [], None
        seconds = np.full(len(task.trials), np.nan)
        for row, trial in enumerate(task.trials):
            try:
                (block,) = self._attempt(replace(task, trials=range(trial, trial + 1)))
            except WorkerLostError as lost:
                errors.append(f"trial {trial}: {lost}")
                timeout_s = self._timeout_s if lost.timed_out else timeout_s
                self._losses[cell.id] += 1
                self._hangs[cell.id] += lost.timed_out
                self._watcher.advance(1)
                continue
            converged = {"converged": block.records["converged"]}
            parts.append((np.array([row]), Estimates(block.records["estimates_deg"], {}, converged)))
            seconds[row] = block.records["seconds"][0]
            errors += [block.error] if block.error else []
        found = gathered(parts, len(task.trials), task.scene.array.dims)
        truth = true_directions_deg(task.scene, task.trials)
        return estimates_block(
            cell.id, task.trials.start, truth, found, seconds, next(iter(errors), None), timeout_s
        )

    def _warn_once(self, cell: Cell, lost: WorkerLostError) -> None:
        if (name := _name(cell)) not in self._warned:
            self._warned.add(name)
            self._watcher.warn(f"{name} lost a trial: {lost}. The run goes on.")

    def _given_up(self, cell: Cell) -> bool:
        hangs = self._hangs[cell.id]
        slow = hangs >= _MOST_HANGS and hangs * self._timeout_s >= _MOST_HUNG_S
        return cell.id not in self._survivors and (slow or self._losses[cell.id] >= _MOST_DEATHS)

    def _warm_up(self, task: Task) -> None:
        """Run one untimed trial of each cell. Only one worker at a time compiles a method; the rest wait."""
        cells = sorted(task.cells, key=lambda cell: _PLACES.get(_name(cell), len(_PLACES)))
        while cold := [cell for cell in cells if self._is_cold(cell, task)]:
            free = [cell for cell in cold if not self._first_uses[_name(cell)].locked()]
            # Neighbours share kernels, so a second worker starts from the far end.
            cell = cold[0] if len(free) in (0, len(cold)) else free[-1]
            with self._first_uses[name := _name(cell)]:
                if first := name not in self._used:
                    self._watcher.warming(name, True)
                    self._warm(cell, task)
                    self._watcher.warming(name, False)
                    self._used.add(name)
            if not first:
                self._warm(cell, task)

    def _is_cold(self, cell: Cell, task: Task) -> bool:
        return _use(cell, task) not in self._worker().warm | self._unwarmable

    def _warm(self, cell: Cell, task: Task) -> None:
        built_in = not cell.method or cell.method.kind is not Plugin
        worker, one = self._worker(), Task(task.scene, (cell,), task.trials[:1])
        try:
            worker.compute(one, self._timeout_s + _COMPILING_S * built_in, lambda _: None)
            worker.warm.add(_use(cell, task))
        except WorkerLostError as lost:
            self._unwarmable.add(_use(cell, task))
            if lost.timed_out:
                self._warn_once(cell, lost)

    def _worker(self) -> WorkerProcess:
        thread = threading.get_ident()
        with self._lock:
            if self._closed:
                raise RunError("The run was stopped.")
            if thread not in self._workers or not self._workers[thread].alive:
                self._workers[thread] = WorkerProcess()
            return self._workers[thread]


def _name(cell: Cell) -> str:
    return cell.method.name if cell.method else "the bounds"


def _use(cell: Cell, task: Task) -> object:
    """Cells with the same use run the same compiled code."""
    return (cell.method.id if cell.method else None, task.scene.array.dims)
