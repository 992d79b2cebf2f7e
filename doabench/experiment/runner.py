"""Sharing tasks out with joblib, on this machine or on a Dask cluster, and storing what comes back."""

import os
import pickle
import uuid
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

import joblib

from doabench.errors import InputError
from doabench.experiment.process import RunError
from doabench.experiment.store import Block, Store
from doabench.experiment.supervisor import Supervisor, Watcher
from doabench.experiment.tasks import Task

_CONNECT_S = 10
_ON_DASK: dict[str, Supervisor] = {}
"""In a Dask worker, the supervisor of each run that it serves."""


def default_jobs() -> int:
    """The processors that this process may use, or that SLURM has given it."""
    return int(os.environ.get("SLURM_CPUS_PER_TASK") or joblib.cpu_count())


def run_here(tasks: list[Task], store: Store, timeout_s: float, watcher: Watcher, jobs: int) -> None:
    """Each of joblib's threads only waits on its own worker process."""
    supervisor = Supervisor(timeout_s, watcher)
    parallel = _parallel(n_jobs=min(jobs, len(tasks)), backend="threading")
    with (
        _finishing(parallel(joblib.delayed(supervisor.run)(task) for task in tasks)) as results,
        closing(supervisor),
    ):
        for blocks in results:
            for block in blocks:
                store.write(block)


def run_on_dask(tasks: list[Task], store: Store, timeout_s: float, watcher: Watcher, address: str) -> None:
    """Tasks carry all that they need and blocks come back here, so no file system need be shared."""
    run = uuid.uuid4().hex
    with ExitStack() as stack:
        client = stack.enter_context(_client(address))
        stack.callback(client.run, _end_on_dask, run, on_error="ignore")
        try:
            stack.enter_context(joblib.parallel_config("dask", client=client, wait_for_workers_timeout=600))
            # As bytes, a task is never scattered, and so cannot be lost with a worker.
            calls = (joblib.delayed(_run_on_dask)(run, timeout_s, pickle.dumps(task)) for task in tasks)
            threads = max(2, sum(client.nthreads().values()))
            results = _parallel(n_jobs=-1, pre_dispatch=max(64, 4 * threads))(calls)
            for size, blocks in stack.enter_context(_finishing(results)):
                for block in blocks:
                    store.write(block)
                watcher.advance(size)
        except (RunError, OSError):
            raise
        except Exception as error:
            raise RunError(f"The Dask cluster failed: {type(error).__name__}: {error}") from None


def _parallel(**options: Any) -> Any:
    return joblib.Parallel(batch_size=1, return_as="generator_unordered", **options)


@contextmanager
def _finishing(results: Any) -> Iterator[Any]:
    """Close joblib's generator without its warning that tasks were cancelled."""
    try:
        yield results
    finally:
        with warnings.catch_warnings(action="ignore"):
            results.close()


def _client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("Dask is not installed. Install it with: pip install 'doabench[dask]'") from None
    try:
        return Client(address, timeout=_CONNECT_S, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from None


def _run_on_dask(run: str, timeout_s: float, pickled: bytes) -> tuple[int, list[Block]]:
    task = pickle.loads(pickled)
    return task.size, _ON_DASK.setdefault(run, Supervisor(timeout_s, Watcher())).run(task)


def _end_on_dask(run: str) -> None:
    _ON_DASK.setdefault(run, Supervisor(0, Watcher())).close()
