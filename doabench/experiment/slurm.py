"""The scripts of a SLURM job array, and the calls to sbatch and squeue."""

import shlex
import subprocess
import sys
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from doabench.errors import InputError


@dataclass(frozen=True)
class Job:
    """A batch script, and the options that sbatch is given for it."""

    path: Path
    script: str
    options: list[str]

    @property
    def command(self) -> list[str]:
        return ["sbatch", "--parsable", *self.options, str(self.path)]

    def submit(self) -> str:
        """The job's id."""
        return _call(self.command).strip().partition(";")[0]


def script(*arguments: object, shards: int | None = None) -> str:
    """Runs this very Python, from today's working folder, so the job needs no environment set up."""
    command = shlex.join([sys.executable, "-m", "doabench", *map(str, arguments)])
    shard = f' --shard "$SLURM_ARRAY_TASK_ID/{shards}"' if shards else ""
    return f"#!/bin/sh\ncd {shlex.quote(str(Path.cwd()))} || exit\nexec {command}{shard}\n"


def log_option(folder: Path, pattern: str) -> str:
    """A % in the folder's name is doubled, or SLURM would take it for part of the pattern."""
    return f"--output={str(folder).replace('%', '%%')}/{pattern}"


def index_list(indices: list[int]) -> str:
    """[0, 1, 2, 5] as 0-2,5."""
    runs = (
        [index for _, index in run] for _, run in groupby(enumerate(indices), lambda pair: pair[1] - pair[0])
    )
    return ",".join(str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)


def queued(name: str) -> dict[int, str]:
    """The array tasks of this name that are waiting or running, each with the id of its job."""
    states = "--states=PENDING,CONFIGURING,RUNNING,SUSPENDED"
    lines = _call(
        ["squeue", "--noheader", "--array", f"--name={name}", states, "--format=%K %F"]
    ).splitlines()
    return {int(index): job for index, job in map(str.split, lines) if index.isdigit()}


def _call(command: list[str]) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    except FileNotFoundError:
        raise InputError(
            f"'{command[0]}' was not found. Submit from a SLURM login node, or try --dry-run."
        ) from None
    if done.returncode:
        raise InputError(f"{command[0]} refused: {done.stderr.strip()}")
    return done.stdout
