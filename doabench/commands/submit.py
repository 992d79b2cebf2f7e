"""`doabench submit`."""

import shlex
from dataclasses import replace
from pathlib import Path

from doabench.config.experiment import read_experiment
from doabench.config.shipped import open_config
from doabench.errors import InputError
from doabench.experiment import slurm
from doabench.experiment.plan import make_plan
from doabench.experiment.store import Store, write_whole
from doabench.experiment.tasks import MAX_SHARDS, Stock, dealt
from doabench.model.scene import digest
from doabench.report.terminal import note


def submit(
    config: str,
    shards: int,
    out: Path | None,
    trials: int | None,
    cpus: int,
    resources: dict[str, str | None],
    extra: list[str],
    dry_run: bool,
) -> int:
    """Submit the shards that are neither stored nor queued, and a job that reports when they have ended.

    `resources` and `extra` are sbatch's options, by name and as typed.
    """
    if not 1 <= shards <= MAX_SHARDS or cpus < 1:
        raise InputError(f"--shards must be from 1 to {MAX_SHARDS} (the limit), and --cpus at least 1.")
    experiment = read_experiment(document := open_config(config), trials)
    plan = make_plan(experiment)
    store = Store(experiment.results_folder(out).resolve())
    name = f"doabench-{digest([str(store.folder), plan.manifest, shards])}"
    waiting = {} if dry_run else slurm.queued(name)
    stock = Stock(plan.tasks, store, plan.timeout_s)
    shares = enumerate(dealt(plan.tasks, shards))
    needed = [index for index, tasks in shares if index not in waiting and any(map(stock.left_of, tasks))]
    if not dry_run:
        store.set_manifest(plan.manifest)
    if not needed:
        state = f"{len(waiting)} shards are still in the queue" if waiting else "every trial is stored"
        note(f"Nothing to submit: {state}. See 'doabench report {shlex.quote(str(store.folder))}'.")
        return 0

    # The jobs read a copy of the config, so that the original can be edited while they wait.
    folder = store.folder / "slurm" / name
    copy = folder / f"{experiment.name}.yaml"
    options = [*(f"--{key}={value}" for key, value in resources.items() if value), *extra]
    arguments = [
        "--out",
        store.folder,
        "--trials",
        experiment.trials,
        "--jobs",
        cpus,
        "--config-folder",
        document.folder,
    ]
    array = slurm.Job(
        folder / "shard.sh",
        slurm.script("run", copy, *arguments, shards=shards),
        [
            f"--job-name={name}",
            f"--array={slurm.index_list(needed)}",
            f"--cpus-per-task={cpus}",
            slurm.log_option(folder, "shard-%a-%A.log"),
            *options,
        ],
    )
    report = slurm.Job(
        folder / "report.sh",
        slurm.script("report", store.folder),
        ["--job-name=doabench-report", slurm.log_option(folder, "report-%j.log"), *options],
    )
    if dry_run:
        for job in (array, _after(report, ["ARRAY_JOB_ID"])):
            print(f"{shlex.join(job.command)}\n{job.script}")
        return 0
    for path, text in ((copy, document.text), (array.path, array.script), (report.path, report.script)):
        write_whole(path, text.encode())
    print(f"Job {(array_id := array.submit())}: shards {slurm.index_list(needed)} of {shards}", flush=True)
    print(f"Job {_after(report, [array_id, *sorted(set(waiting.values()))]).submit()}: the report")
    note(f"Logs are in {folder}.")
    return 0


def _after(job: slurm.Job, others: list[str]) -> slurm.Job:
    """However they end, so that a run that was cut short still gets its partial report."""
    return replace(job, options=[*job.options, f"--dependency=afterany:{':'.join(others)}"])
