"""Small experiments for the tests, computed in this process or through the command line."""

import subprocess
import sys
import textwrap
import time
from pathlib import Path

import numpy as np
import yaml

from doabench.commands.run import planned
from doabench.config.experiment import read_experiment
from doabench.config.shipped import open_config
from doabench.experiment.compute import compute
from doabench.experiment.results import Results
from doabench.experiment.tasks import Stock

DOABENCH = [sys.executable, "-m", "doabench"]
BASE = {
    "array": {"kind": "ula", "sensors": 8},
    "sources": {"angles_deg": [-10, 20]},
    "snr_db": 10,
    "snapshots": 50,
    "trials": 30,
    "estimators": ["esprit"],
    "bounds": [],
}


def scene_of(**keys):
    return read_experiment(open_config(BASE | keys)).points[0].scene


def write_config(folder, name="config", **keys):
    path = folder / f"{name}.yaml"
    path.write_text(yaml.safe_dump(BASE | keys, sort_keys=False))
    return path


def write_plugin(path, source):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(source))
    return f"{path}:estimate"


def resume(config, out, trials=None):
    """Compute what is missing, with no workers, and return the tasks that it took."""
    plan, store = planned(open_config(config), out, trials)
    stock = Stock(plan.tasks, store, plan.timeout_s)
    tasks = [part for task in plan.tasks for part in stock.left_of(task)]
    for task in tasks:
        for block in compute(task, lambda cell, trials: None):
            store.write(block)
    return tasks


def computed(out, **keys):
    resume(BASE | keys, out)
    return Results(out)


def command(*arguments, prefix=(), **options):
    words = [*prefix, *DOABENCH, *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True, timeout=600, check=False, **options)


def estimates_in(folder):
    """Every stored number but the times, as bytes."""
    results = Results(folder)
    assert not results.partial
    scored = [results.scored(row) for row in results.rows]
    numbers = results.summary.drop(columns="ms_per_trial").select_dtypes(np.number).to_numpy(float)
    return [each.matched_deg.tobytes() + each.truth_deg.tobytes() for each in scored] + [numbers.tobytes()]


def block_files(folder):
    return sorted(Path(folder).glob("store/cells/*/*.npz"))


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
