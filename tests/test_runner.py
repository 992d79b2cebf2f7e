"""Runs with real worker processes: every way of sharing the work, and every way of being cut short."""

import errno
import os
import random
import signal
import subprocess
import sys
import time
import uuid

import numpy as np
import psutil
import pytest

import doabench
from doabench.commands.run import planned, run_command
from doabench.config.shipped import open_config
from doabench.experiment import process
from doabench.experiment.results import Results
from doabench.experiment.runner import run_here
from doabench.experiment.supervisor import Watcher
from doabench.experiment.tasks import Stock
from doabench.model.simulation import simulate
from tests.experiments import (
    DOABENCH,
    block_files,
    command,
    estimates_in,
    resume,
    scene_of,
    wait_for,
    write_config,
    write_plugin,
)

NOISY = """
    import time, numpy
    def estimate(y, problem, pause=0):
        print("working")
        time.sleep(pause)
        return numpy.random.normal([-10, 20]) + y[0, 0].real
"""
FRAGILE = """
    import ctypes, os, re, time
    FAULTS = {
        "exit": lambda: os._exit(7),
        "segfault": lambda: ctypes.string_at(0),
        "sleep": lambda: time.sleep(999),
        "spin": lambda: re.match("(a+)+$", "a" * 99 + "b"),
    }
    def estimate(y, problem, how, above):
        return FAULTS[how]() if y[0, 0].real > above else [-10, 20]
"""


class Counter(Watcher):
    def __init__(self):
        self.steps, self.warnings = [], []

    def advance(self, estimates):
        self.steps.append(estimates)

    def warn(self, message):
        self.warnings.append(message)


def supervised(config, out, jobs=1):
    plan, store = planned(open_config(config), out, None)
    run_here(plan.tasks, store, plan.timeout_s, watcher := Counter(), jobs)
    assert sum(watcher.steps) == sum(task.size for task in plan.tasks)
    assert not any("experiment.worker" in str(each.cmdline()) for each in psutil.Process().children())
    return watcher


def fragile_config(folder, how, bad_trials, **keys):
    """A config whose plug-in fails in this many trials, and those trials."""
    levels = simulate(scene_of(), range(30)).snapshots[:, 0, 0].real
    above = float(np.append(-1e9, np.sort(levels))[30 - bad_trials]) + 1e-9
    entry = {
        "method": write_plugin(folder / "fragile.py", FRAGILE),
        "how": how,
        "above": above,
        "label": "fragile",
    }
    steady = write_plugin(folder / "steady.py", NOISY)
    return write_config(folder, estimators=[entry, steady], **keys), levels > above


def test_one_job_and_two_give_identical_estimates_and_printing_goes_to_stderr(tmp_path, capfd):
    estimators = ["esprit", write_plugin(tmp_path / "mine.py", NOISY)]
    config = write_config(tmp_path, estimators=estimators, trials=110, sweeps={"snr": {"snr_db": [0, 10]}})
    for jobs in (1, 2):
        supervised(config, tmp_path / str(jobs), jobs)
    assert estimates_in(tmp_path / "1") == estimates_in(tmp_path / "2")
    printed = capfd.readouterr()
    assert (printed.out, "working" in printed.err) == ("", True)


@pytest.mark.slow
def test_newly_compiled_code_gives_the_same_bits_as_cached_code(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "kernels"))
    for name in ("new", "cached"):
        supervised(write_config(tmp_path), tmp_path / name)
    assert estimates_in(tmp_path / "new") == estimates_in(tmp_path / "cached")


def test_a_slow_estimator_shows_progress_inside_a_block(tmp_path):
    entry = {"method": write_plugin(tmp_path / "mine.py", NOISY), "pause": 0.03}
    assert max(supervised(write_config(tmp_path, estimators=[entry], trials=10), tmp_path / "out").steps) == 1


@pytest.mark.parametrize(
    ("how", "words"),
    [
        ("exit", "exit status 7"),
        pytest.param("segfault", "Segmentation fault", marks=pytest.mark.slow),
        pytest.param("spin", "limit of 1 s", marks=pytest.mark.slow),
    ],
)
def test_a_crash_or_a_hang_costs_only_its_own_trials(tmp_path, how, words):
    config, bad = fragile_config(tmp_path, how, 1, timeout_s=1)
    watcher = supervised(config, tmp_path / "out")
    results = Results(tmp_path / "out")
    assert results.scored(results.rows[0]).failed.tolist() == bad.tolist()
    assert results.summary[["trials", "failures"]].to_numpy().tolist() == [[30, 1], [30, 0]]
    assert f"trial {bad.argmax()}: " in results.notes[0]
    assert words in results.notes[0]
    assert len(watcher.warnings) == 1
    plan, store = planned(open_config(config), tmp_path / "out", None)
    redone = [len(Stock(plan.tasks, store, *how).outdated) for how in ((1, False), (5, False), (1, True))]
    assert redone == [0, how == "spin", 1]


@pytest.mark.slow
def test_an_estimator_that_never_comes_back_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr("doabench.experiment.supervisor._MOST_HUNG_S", 1)
    supervised(fragile_config(tmp_path, "sleep", 30, timeout_s=0.5)[0], tmp_path / "out")
    summary = Results(tmp_path / "out").summary
    assert summary[["trials", "failures"]].to_numpy().tolist() == [[30, 30], [30, 0]]


def test_a_worker_that_is_killed_from_outside_costs_nothing(tmp_path):
    source = f"""
        import os, pathlib
        CALLS = []
        def estimate(y, problem):
            CALLS.append(1)
            if len(CALLS) == 9 and not (mark := pathlib.Path({str(tmp_path / "mark")!r})).exists():
                mark.touch()
                os.kill(os.getpid(), 9)
            return [-10, 20]
    """
    supervised(write_config(tmp_path, estimators=[write_plugin(tmp_path / "m.py", source)]), tmp_path / "out")
    assert (tmp_path / "mark").exists()
    assert Results(tmp_path / "out").summary["failures"][0] == 0


def test_a_worker_with_other_code_stops_the_run(tmp_path, monkeypatch):
    monkeypatch.setattr(process, "code_stamp", lambda task: ["another release"])
    with pytest.raises(process.RunError, match="not the same"):
        supervised(write_config(tmp_path), tmp_path / "out")
    assert block_files(tmp_path / "out") == []


def test_a_full_disk_leaves_a_run_that_resumes(tmp_path, monkeypatch, capfd):
    config = write_config(tmp_path, estimators=[write_plugin(tmp_path / "mine.py", NOISY)], trials=100)

    def fsync(descriptor):
        if len(block_files(tmp_path / "out")) == 2:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        assert run_command(str(config), tmp_path / "out", None, 1, None, None, False, None) == 1
    assert "No space left" in capfd.readouterr().err
    assert not list((tmp_path / "out").rglob("*.tmp"))
    assert sum(task.size for task in resume(config, tmp_path / "out")) == 50
    resume(config, tmp_path / "whole")
    assert estimates_in(tmp_path / "out") == estimates_in(tmp_path / "whole")


def marked(mark):
    """The live processes whose environment holds this mark."""
    return [
        each
        for each in psutil.process_iter(["environ"])
        if (each.info["environ"] or {}).get("RUN_MARK") == mark
    ]


@pytest.mark.slow
def test_twenty_interruptions_leave_no_worker_and_change_no_number(tmp_path):
    source = NOISY.replace('print("working")', "import os; pause = 0.01 * ('RUN_MARK' in os.environ)")
    estimators = [write_plugin(tmp_path / "mine.py", source)]
    config = write_config(tmp_path, estimators=estimators, trials=50, sweeps={"snr": {"snr_db": "1:150"}})
    moments, mark = random.Random(1), uuid.uuid4().hex
    for turn in range(20):
        number = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT)[turn % 3]
        words = [*DOABENCH, "run", config, "--out", tmp_path / "out", "--jobs", "2"]
        options = {
            "stdout": subprocess.DEVNULL,
            "stderr": subprocess.PIPE,
            "text": True,
            "start_new_session": True,
        }
        stored = len(block_files(tmp_path / "out"))
        with subprocess.Popen(
            words, env=os.environ | {"RUN_MARK": mark}, preexec_fn=hear_ctrl_c, **options
        ) as run:
            assert "trials to compute" in run.stderr.readline()
            if turn % 2:
                wait_for(lambda stored=stored: len(block_files(tmp_path / "out")) > stored)
            time.sleep(moments.uniform(0, 0.6))
            os.killpg(run.pid, number)
            said = run.stderr.read()
        assert "Traceback" not in said
        assert run.returncode == (-number if number == signal.SIGKILL else 1), said
        wait_for(lambda: not marked(mark), seconds=10)
    assert Results(tmp_path / "out").partial
    for name in ("out", "whole"):
        supervised_rest(config, tmp_path / name)
    assert estimates_in(tmp_path / "out") == estimates_in(tmp_path / "whole")


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux signals a process when its parent dies")
def test_a_worker_that_never_yields_dies_with_its_run(tmp_path):
    config, mark = fragile_config(tmp_path, "spin", 30)[0], uuid.uuid4().hex
    with subprocess.Popen(
        [*DOABENCH, "run", config], cwd=tmp_path, env=os.environ | {"RUN_MARK": mark}
    ) as run:
        wait_for(lambda: any(each.pid != run.pid and each.cpu_times().user > 2 for each in marked(mark)))
        run.kill()
    wait_for(lambda: not marked(mark), seconds=10)


def hear_ctrl_c():
    """A shell's background jobs, such as a CI step, inherit a SIGINT that is ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def supervised_rest(config, out):
    assert run_command(str(config), out, None, 2, "0/2", None, False, None) == 0
    assert run_command(str(config), out, None, 2, "1/2", None, False, None) == 0


@pytest.mark.slow
def test_two_runs_at_once_into_one_folder(tmp_path):
    entry = {
        "method": write_plugin(tmp_path / "mine.py", NOISY.replace('print("working")', "")),
        "pause": 0.003,
    }
    config = write_config(tmp_path, estimators=["esprit", entry], trials=300)
    words = [*DOABENCH, "run", config, "--out", tmp_path / "out", "--jobs", "1"]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL) as other:
        assert command(*words[len(DOABENCH) :]).returncode == 0
    assert other.returncode == 0
    summary = doabench.run(config, out=tmp_path / "whole", jobs=1)
    assert summary["trials"].tolist() == [300, 300]
    assert estimates_in(tmp_path / "out") == estimates_in(tmp_path / "whole")
