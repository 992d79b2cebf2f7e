"""Shards, a real SLURM and a real Dask cluster, all on this machine's loopback."""

import os
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest

from doabench.commands.submit import submit
from doabench.experiment.slurm import index_list
from tests.experiments import (
    DOABENCH,
    block_files,
    command,
    estimates_in,
    resume,
    wait_for,
    write_config,
    write_plugin,
)

PLUGIN = """
    import os, time, numpy, helper
    def estimate(y, problem):
        time.sleep(float(os.environ.get("PLUGIN_PAUSE", 0)))
        return numpy.random.normal(helper.ANGLES) + y[0, 0].real
"""
SLURM_CONF = """\
ClusterName=doabench
SlurmUser=root
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={home}/socket
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/controller.pid
SlurmdPidFile={home}/node.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=4000
PartitionName=short Nodes=localhost Default=YES State=UP
"""


def require(present, what):
    if not present:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {what}")


@contextmanager
def started(*words, **options):
    with subprocess.Popen(
        [*map(str, words)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def experiment(tmp_path_factory):
    """A config with a plug-in, in a folder with an awkward name, and its estimates from one job."""
    folder = tmp_path_factory.mktemp("cluster") / "it's a $folder"
    write_plugin(folder / "mine.py", PLUGIN)
    write_plugin(folder / "helper.py", "ANGLES = [-10, 20]")
    keys = {"sources": {"angles_deg": [-10, 20], "offset_deg": 5}, "sweeps": {"snr": {"snr_db": [-5, 0, 10]}}}
    config = write_config(folder, **keys, estimators=["music", "mine.py:estimate"], bounds=None, trials=120)
    assert command("run", config, "--out", folder / "one", "--jobs", 1).returncode == 0
    return config, estimates_in(folder / "one")


@pytest.fixture
def slurm(tmp_path_factory, monkeypatch):
    """The words that run a command beside a one-node SLURM, which has a network of its own."""
    programs = ("slurmctld", "slurmd", "sbatch", "munged", "unshare", "nsenter", "ip")
    require(all(map(shutil.which, programs)) and os.geteuid() == 0, f"root and {', '.join(programs)}")
    home = tmp_path_factory.mktemp("slurm")
    (home / "slurm.conf").write_text(SLURM_CONF.format(home=home))
    monkeypatch.setenv("SLURM_CONF", str(home / "slurm.conf"))
    # The daemons cannot look up their own name unless the interface has a second address.
    network = "ip link set lo up && ip address add 127.0.0.2/8 dev lo && hostname localhost && touch up"
    with ExitStack() as stack:
        holder = stack.enter_context(
            started("unshare", "-n", "-u", "sh", "-c", f"{network} && exec sleep 900", cwd=home)
        )
        wait_for((home / "up").exists, seconds=20)
        inside = ["nsenter", "-t", str(holder.pid), "-n", "-u"]
        subprocess.run(["mungekey", "-c", "-k", home / "key"], check=True)
        files = [
            f"--{name}={home / name.removesuffix('-file')}"
            for name in ("key-file", "socket", "pid-file", "seed-file")
        ]
        stack.enter_context(started(*inside, "munged", "-F", "-f", *files))
        wait_for((home / "socket").exists, seconds=20)
        stack.enter_context(started(*inside, "slurmctld", "-D"))
        stack.enter_context(started(*inside, "slurmd", "-D", "-N", "localhost"))
        wait_for(lambda: "idle" in output(*inside, "sinfo"), seconds=60)
        yield inside


def output(*words):
    return subprocess.run(words, capture_output=True, text=True, check=False).stdout


@pytest.mark.slow
def test_two_jobs_and_five_merged_shards(experiment, tmp_path):
    config, expected = experiment
    assert command("run", config, "--out", tmp_path / "two", "--jobs", 2).returncode == 0
    shards = [tmp_path / str(index) for index in range(5)]
    for index, folder in enumerate(shards):
        assert command("run", config, "--out", folder, "--shard", f"{index}/5", "--jobs", 1).returncode == 0
    partial = command("merge", *shards[:4], "--out", tmp_path / "merged")
    assert (partial.returncode, "Partial results" in partial.stderr) == (1, True)
    assert command("merge", *shards, "--out", tmp_path / "merged").returncode == 0
    assert estimates_in(tmp_path / "two") == estimates_in(tmp_path / "merged") == expected


@pytest.mark.slow
def test_a_slurm_array_and_a_second_call_for_what_is_missing(experiment, slurm, tmp_path):
    config, expected = experiment
    out = tmp_path / "100%j $done"

    def submitted(*options):
        done = command("submit", config, "--shards", 3, "--out", out, *options, prefix=slurm)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def drain():
        wait_for(lambda: not output(*slurm, "squeue", "--noheader"), seconds=300)
        assert estimates_in(out) == expected

    assert "shards 0-2 of 3" in submitted(
        "--partition", "short", "--time", "9:00", "--mem", "900M", "--sbatch=--hold"
    )
    jobs = output(*slurm, "squeue", "--noheader", "--format=%F %P %l %m").splitlines()
    assert [job.split()[1:] for job in jobs] == [["short", "9:00", "900M"]] * 2
    assert submitted() == ""
    output(*slurm, "scontrol", "release", ",".join(job.split()[0] for job in jobs))
    drain()
    assert set(pd.read_csv(out / "summary.csv")["status"]) == {"complete"}
    block_files(out)[0].unlink()
    assert "-" not in submitted().splitlines()[0]
    drain()
    assert len(list(out.glob("slurm/*/shard-*.log"))) == 4


@pytest.mark.slow
def test_a_dask_cluster_that_cannot_see_the_files_and_loses_a_worker(experiment, tmp_path):
    require(find_spec("distributed"), "Dask")
    from distributed import Client

    config, expected = experiment
    private = Path(shutil.copytree(config.parent, tmp_path / "private", ignore=shutil.ignore_patterns("one")))
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    contact = ["--scheduler-file", tmp_path / "scheduler.json"]
    with ExitStack() as stack:
        stack.enter_context(
            started(sys.executable, "-m", "distributed.cli.dask_scheduler", "--port", 0, *local, *contact)
        )
        client = stack.enter_context(Client(scheduler_file=str(contact[1]), set_as_default=False))
        words = [
            *DOABENCH,
            "run",
            private / config.name,
            "--out",
            tmp_path / "out",
            "--dask",
            client.scheduler.address,
        ]
        run = stack.enter_context(started(*words))
        wait_for((tmp_path / "out" / "store" / "run.json").exists)
        shutil.rmtree(private)
        words = [
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            "--nthreads",
            1,
            "--no-nanny",
            *local,
            *contact,
        ]
        slowly = os.environ | {"PLUGIN_PAUSE": "0.01"}
        workers = [stack.enter_context(started(*words, env=slowly, cwd=tmp_path)) for _ in range(2)]
        wait_for(lambda: block_files(tmp_path / "out"))
        workers[0].kill()
        assert run.wait(300) == 0
    assert estimates_in(tmp_path / "out") == expected


def test_a_dry_run_shows_only_missing_shards_and_writes_nothing(tmp_path, capsys):
    config, out = write_config(tmp_path, trials=100), tmp_path / "out"
    submit(str(config), 4, out, None, 2, {"partition": "long", "mem": None}, ["--account=lab"], True)
    assert not out.exists()
    resume(config, out, 50)
    submit(str(config), 4, out, None, 2, {}, [], True)
    first, second = capsys.readouterr().out.split("report.sh\n#!/bin/sh")[:2]
    for words in (
        "--array=0-3",
        "--cpus-per-task=2",
        "--partition=long",
        "--account=lab",
        "--dependency=afterany",
    ):
        assert words in first
    assert "--array=2-3" in second
    assert "--mem" not in first


def test_indices_are_listed_as_ranges():
    assert index_list([0, 1, 2, 5, 7, 8]) == "0-2,5,7-8"
