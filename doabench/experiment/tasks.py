"""The units of work. A cell is one estimator, or the bounds, on one scene; a task is a block of trials."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from doabench.config.methods import Method
from doabench.estimators.registry import METHODS, method_fingerprint
from doabench.experiment.store import Block, Store, environment
from doabench.fingerprint import code_fingerprint
from doabench.model.scene import Scene

MAX_SHARDS = 10_000
# Blocks grow with the trial's number: small ones show progress and share out a short run, and large ones
# keep a long run to few files. Each pair is a block size and the trial up to which it is used.
_BLOCK_SIZES = (
    (25, 100),
    (50, 200),
    (100, 1000),
    (250, 5000),
    (1000, 50_000),
    (2500, 10**6),
    (10_000, 10**9),
)
_LARGE_SAMPLES = (10**6, 10**7)


@dataclass(frozen=True)
class Cell:
    """`id` hashes all that the numbers depend on. Without a `method`, the cell holds these `bounds`."""

    id: str
    trials: int
    method: Method | None
    bounds: tuple[str, ...] = ()


@dataclass(frozen=True)
class Task:
    """Trials of one scene, simulated once for all these cells."""

    scene: Scene
    cells: tuple[Cell, ...]
    trials: range

    @property
    def size(self) -> int:
        """The number of estimates to make."""
        return len(self.trials) * sum(cell.method is not None for cell in self.cells)


def block_ranges(scene: Scene, trials: int) -> Iterator[range]:
    """Where blocks begin depends on the scene alone, never on the jobs, the shards or the total."""
    divisor = 5 ** sum(scene.array.sensors * scene.snapshots >= large for large in _LARGE_SAMPLES)
    start = 0
    for size, end in _BLOCK_SIZES:
        while start < min(end, trials):
            yield range(start, min(start := start + size // divisor, trials))


def all_tasks(cells: dict[Scene, dict[str, Cell]], trials: int) -> list[Task]:
    """Early trials of every scene come first, so that a run that is cut short has whole curves."""
    tasks = [
        Task(scene, tuple(cell for cell in own.values() if cell.trials > block.start), block)
        for scene, own in cells.items()
        for block in block_ranges(scene, trials)
    ]
    return sorted((task for task in tasks if task.cells), key=lambda task: task.trials.start)


def dealt(tasks: list[Task], count: int) -> list[list[Task]]:
    """The tasks of each shard. Each round starts one shard later, so that none keeps getting one scene."""
    shards: list[list[Task]] = [[] for _ in range(count)]
    for place, task in enumerate(tasks):
        shards[(place + place // count) % count].append(task)
    return shards


class Stock:
    """What the store holds of some tasks.

    `outdated` blocks do not count: those that met a shorter time limit than today's, and with
    `retry_failed` all that met an error.
    """

    def __init__(self, tasks: list[Task], store: Store, timeout_s: float, retry_failed: bool = False) -> None:
        self.outdated: list[Block] = []
        self._held: dict[tuple[str, int], list[range]] = defaultdict(list)
        wanted: dict[str, list[range]] = defaultdict(list)
        for task in tasks:
            for cell in task.cells:
                wanted[cell.id].append(task.trials)
        for name, ranges in wanted.items():
            home = partial(_home, ranges)
            for block in store.blocks(name, home):
                if (retry_failed and block.error) or (block.timeout_s or timeout_s) < timeout_s:
                    self.outdated.append(block)
                else:
                    self._held[name, home(block.start).start].append(block.trials)

    def left_of(self, task: Task) -> list[Task]:
        """The parts of one of those tasks that are still to be computed."""
        gaps: dict[range, list[Cell]] = defaultdict(list)
        for cell in task.cells:
            needed = range(task.trials.start, min(task.trials.stop, cell.trials))
            for gap in _gaps(needed, self._held[cell.id, needed.start]):
                gaps[gap].append(cell)
        return [Task(task.scene, tuple(cells), gap) for gap, cells in gaps.items()]


def _home(ranges: list[range], trial: int) -> range:
    """The one of these rising ranges that holds a trial, or else an empty one."""
    nearest = ranges[bisect_right(ranges, trial, key=lambda each: each.start) - 1]
    return nearest if trial in nearest else range(0)


def _gaps(needed: range, held: list[range]) -> Iterator[range]:
    reached = needed.start
    for trials in (*held, range(needed.stop, needed.stop)):
        if reached < trials.start:
            yield range(reached, trials.start)
        reached = max(reached, trials.stop)


def code_stamp(task: Task) -> list[str]:
    """Hashes of the installed code that a task runs, which a worker compares with its own."""
    methods = [cell.method.name for cell in task.cells if cell.method and cell.method.name in METHODS]
    shared = code_fingerprint("doabench.model.simulation", "doabench.experiment.scene_bounds")
    return [environment()["doabench"], shared, *map(method_fingerprint, methods)]
