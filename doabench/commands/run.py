"""`doabench run`, and `doabench.run`."""

import re
import signal
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from doabench.commands.progress import ProgressBar
from doabench.commands.report import report, summarised
from doabench.config.document import Document
from doabench.config.experiment import read_experiment
from doabench.config.shipped import Config, open_config
from doabench.errors import InputError
from doabench.experiment.plan import Plan, make_plan
from doabench.experiment.process import RunError
from doabench.experiment.store import Store
from doabench.experiment.tasks import MAX_SHARDS, Stock, dealt
from doabench.report import print_tables, write_reports
from doabench.report.terminal import note

if TYPE_CHECKING:
    import pandas as pd

MAX_JOBS = 1024


def run(
    config: Config,
    out: str | PathLike[str] | None = None,
    trials: int | None = None,
    jobs: int | None = None,
    dask: str | None = None,
    retry_failed: bool = False,
) -> "pd.DataFrame":
    """Run or resume an experiment, and return its summary.

    `config` is a path, the name of a shipped config, or a dictionary. Trials, summary.csv and the reports
    go to `out`, by default results/<config name>.
    """
    _check_jobs(jobs, dask)
    plan, store = planned(open_config(config), out, trials)
    _compute(plan, store, jobs, dask, retry_failed)
    results = summarised(store.folder, plan.manifest)
    write_reports(results, store.folder, unless_current=True)
    for text in results.notes:
        note(f"Note: {text}")
    return results.summary


def run_command(
    config: str,
    out: Path | None,
    trials: int | None,
    jobs: int | None,
    shard: str | None,
    dask: str | None,
    retry_failed: bool,
    config_folder: Path | None,
) -> int:
    """The exit status is 1 if the run is left unfinished."""
    share = _shard(shard) if shard else (0, 1)
    _check_jobs(jobs, dask)
    plan, store = planned(open_config(config, config_folder), out, trials)
    try:
        with _stopped_by_sigterm():
            _compute(plan, store, jobs, dask, retry_failed, share)
    except (KeyboardInterrupt, RunError, OSError) as error:
        if share[1] == 1:
            with suppress(OSError):
                print_tables(summarised(store.folder, plan.manifest))
        cause = "Stopped." if isinstance(error, KeyboardInterrupt) else f"The run cannot go on: {error}"
        note(f"{cause}\nFinished blocks are kept in {store.folder}. Run the same command again to resume.")
        return 1
    if share[1] > 1:
        note(f"Shard {shard} is complete. When all are, use 'doabench report' or 'doabench merge'.")
        return 0
    return report(store.folder, plan.manifest)


def planned(document: Document, out: str | PathLike[str] | None, trials: int | None) -> tuple[Plan, Store]:
    """Check the whole config, and only then touch the results folder."""
    experiment = read_experiment(document, trials)
    plan = make_plan(experiment)
    store = Store(experiment.results_folder(out))
    store.set_manifest(plan.manifest)
    return plan, store


@contextmanager
def _stopped_by_sigterm() -> Iterator[None]:
    """Treat a scheduler's SIGTERM as Ctrl-C."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _compute(
    plan: Plan,
    store: Store,
    jobs: int | None,
    dask: str | None,
    retry_failed: bool,
    share: tuple[int, int] = (0, 1),
) -> None:
    wanted = dealt(plan.tasks, share[1])[share[0]]
    stock = Stock(wanted, store, plan.timeout_s, retry_failed)
    tasks = [part for task in wanted for part in stock.left_of(task)]
    for block in stock.outdated:
        store.remove(block)
    total, left = (sum(task.size for task in each) for each in (wanted, tasks))
    if store.damaged:
        note(f"{len(store.damaged)} damaged block files are computed again, such as {min(store.damaged)}.")
        store.discard_damaged()
    note(f"{plan.manifest['name']}: {left} trials to compute, {total - left} already stored.")
    if not tasks:
        return
    from doabench.experiment.runner import default_jobs, run_here, run_on_dask

    with ProgressBar(left) as progress, ThreadPoolExecutor(1) as meanwhile:
        if dask:
            run_on_dask(tasks, store, plan.timeout_s, progress, dask)
        else:
            if share[1] == 1:  # this process only waits, so it loads pandas and matplotlib now
                meanwhile.submit(import_module, "doabench.report.files")
            run_here(tasks, store, plan.timeout_s, progress, jobs or default_jobs())


def _check_jobs(jobs: int | None, dask: str | None) -> None:
    if jobs is not None and not 1 <= jobs <= MAX_JOBS:
        raise InputError(
            f"The number of jobs must be from 1 to {MAX_JOBS} (the limit). Leave it out to use every core."
        )
    if jobs and dask:
        raise InputError("A Dask cluster has its own number of workers. Leave out --jobs.")


def _shard(text: str) -> tuple[int, int]:
    parts = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text.strip())
    if not parts or not int(parts[1]) < int(parts[2]) <= MAX_SHARDS:
        raise InputError(
            f"--shard takes I/N, with I from 0 to N - 1 and N up to the limit of {MAX_SHARDS}, not '{text}'."
        )
    return int(parts[1]), int(parts[2])
