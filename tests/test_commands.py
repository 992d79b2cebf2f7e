"""The commands that run an experiment, and the examples in their manual pages."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml

from doabench.commands.catalogue import init, show_all
from doabench.commands.progress import ProgressBar
from doabench.config.scenes import SceneKeys
from doabench.errors import InputError
from doabench.estimators.registry import METHODS
from doabench.experiment.results import Results
from tests.experiments import BASE, command, computed, resume, write_config

DOCS = Path(__file__).parent.parent / "docs"


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / f"{page}.md").read_text(), re.DOTALL)


def test_a_new_user_copies_the_example_and_runs_it(tmp_path):
    init("own-estimator", tmp_path)
    with pytest.raises(InputError, match="exists already"):
        init("own-estimator", tmp_path)
    done = command("run", "own-estimator.yaml", "--trials", 10, "--jobs", 1, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "min-norm" in done.stdout
    summary = pd.read_csv(tmp_path / "results" / "own-estimator" / "summary.csv")
    wide = summary[summary["sources.separation_deg"] == 10]
    assert (wide["rmse_deg"] < 2.5 * wide["crb_stochastic_deg"]).all()


def test_the_list_has_every_kind_of_thing(capsys):
    show_all()
    assert {*METHODS, "coprime", "noncircular", "own-estimator"} <= set(capsys.readouterr().out.split())


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "own-estimater"], "Did you mean 'own-estimator'"),
        (["run", "config.yaml", "--shard", "5/5"], "from 0 to N - 1"),
        (["run", "config.yaml", "--jobs", "0"], "number of jobs"),
        (["run", "config.yaml", "--out", "config.yaml"], "Cannot write results"),
        (["report", "."], "holds no results"),
    ],
)
def test_bad_input_gets_a_message_and_status_2(tmp_path, arguments, words):
    write_config(tmp_path)
    done = command(*arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr
    assert "Traceback" not in done.stderr


def test_reading_results_imports_no_estimator(tmp_path):
    computed(tmp_path, bounds=None)
    script = "import sys, doabench.commands.report as it; it.summarised(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True).split()
    assert not {"numba", "doabench.estimators.registry"} & set(modules)


def test_the_time_left_follows_the_rate_so_far():
    bar = ProgressBar(100)
    bar.advance(25)
    bar._working_s = 30
    assert bar._status() == "25/100 trials, 0:01:30 left"


@pytest.mark.parametrize("text", examples("config", "yaml"))
def test_each_example_of_the_config_page_runs(tmp_path, text):
    given = yaml.load(text, yaml.BaseLoader)
    rest = "".join(f"{key}: {json.dumps(BASE[key])}\n" for key in BASE if key not in given)
    (path := tmp_path / "a.yaml").write_text(text + rest)
    resume(path, tmp_path, 2)
    assert set(Results(tmp_path).summary["status"]) == {"complete"}


def test_the_config_and_conventions_pages_name_every_key_and_column(tmp_path):
    assert all(f"`{key}`" in (DOCS / "config.md").read_text() for key in SceneKeys.model_fields)
    keys = {"array": {"kind": "uca3d"}, "sources": {"azimuth_deg": 0, "polar_deg": 50}, "trials": 2}
    summary = computed(tmp_path, **keys, estimators=[{"method": "music", "sources": "auto"}]).summary
    assert all(f"`{column}`" in (DOCS / "conventions.md").read_text() for column in summary)


def test_the_plugin_page_runs(tmp_path):
    (source,), (text,) = examples("own-estimator", "python"), examples("own-estimator", "yaml")
    (tmp_path / "my_method.py").write_text(source)
    (tmp_path / "compare.yaml").write_text(text)
    resume(tmp_path / "compare.yaml", tmp_path, 10)
    assert Results(tmp_path).summary["resolved"].min() == 1


def test_the_storage_page_reads_a_folder(tmp_path, monkeypatch):
    computed(tmp_path / "results" / "compare")
    monkeypatch.chdir(tmp_path)
    names = {}
    for source in examples("storage", "python"):
        exec(source, names)
    assert names["trials"].errors_deg.shape == (30, 2)
    assert len(names["estimates"]) == 25


@pytest.mark.slow
def test_the_cluster_page_runs(tmp_path):
    """SLURM is asked for a dry run, and Dask is left to its own test."""
    write_config(tmp_path, "compare")
    lines = [line for text in examples("cluster", "sh") for line in text.splitlines() if "dask" not in line]
    for words in (shlex.split(line, comments=True)[1:] for line in lines):
        done = command(*words, *["--dry-run"] * (words[0] == "submit"), cwd=tmp_path)
        assert done.returncode == 0, done.stderr
    assert not Results(tmp_path / "results" / "compare").partial
