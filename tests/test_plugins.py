"""Users' own estimators."""

import pickle
import shutil
import sys

import numpy as np
import pytest

from doabench.config.methods import read_method
from doabench.errors import InputError
from doabench.estimators.estimates import Estimates
from doabench.estimators.interface import Data
from doabench.estimators.registry import method_class
from doabench.experiment.results import Results
from doabench.model.streams import estimator_seeds
from tests.experiments import BASE, computed, estimates_in, resume, scene_of, write_config, write_plugin

SHIFTED = """
    def estimate(snapshots, problem, shift=0.5):
        assert snapshots.shape == (problem.array.sensors, 50) and problem.sources == 2
        assert problem.field_of_view_deg == (-90, 90)
        return [20 + shift, -10 + shift]
"""


def rmse(tmp_path, *estimators):
    resume(write_config(tmp_path, estimators=list(estimators)), tmp_path / "out")
    return Results(tmp_path / "out").summary["rmse_deg"].tolist()


def test_a_file_beside_the_config_takes_options(tmp_path):
    write_plugin(tmp_path / "mine.py", SHIFTED)
    found = rmse(tmp_path, "mine.py:estimate", {"method": "mine.py:estimate", "shift": 2, "label": "far"})
    assert found == pytest.approx([0.5, 2])


def test_a_module_in_a_package_and_an_entry_point(tmp_path, monkeypatch):
    site = tmp_path / "site-packages"
    write_plugin(site / "lab" / "__init__.py", "")
    write_plugin(site / "lab" / "core.py", SHIFTED)
    write_plugin(site / "lab" / "doa.py", "from .core import estimate")
    write_plugin(site / "lab-1.dist-info" / "METADATA", "Name: lab\nVersion: 1\n")
    write_plugin(
        site / "lab-1.dist-info" / "entry_points.txt", "[doabench.estimators]\nlab-doa = lab.doa:estimate"
    )
    write_plugin(tmp_path / "loose" / "near.py", SHIFTED)
    monkeypatch.syspath_prepend(site)
    assert rmse(tmp_path, "lab.doa:estimate", "lab-doa", "loose.near:estimate") == pytest.approx([0.5] * 3)
    write_plugin(site / "lab" / "core.py", SHIFTED.replace("0.5", "0.7"))
    assert rmse(tmp_path, "lab-doa") == pytest.approx([0.7])
    assert "lab" not in sys.modules


@pytest.mark.parametrize("edited", ["mine.py", "helper.py", "weights.npy", "table.txt"])
def test_an_edit_recomputes_that_estimator_alone(tmp_path, edited):
    source = """
        import pathlib, numpy, helper
        HERE = pathlib.Path(__file__).parent
        SHIFT = helper.VALUE * numpy.load(HERE / "weights.npy") * float((HERE / "table.txt").read_text()) * 1
        def estimate(snapshots, problem):
            return [20 + SHIFT, -10 + SHIFT]
    """
    write_plugin(tmp_path / "mine.py", source)
    write_plugin(tmp_path / "helper.py", "VALUE = 1\n")
    write_plugin(tmp_path / "table.txt", "1\n")
    np.save(tmp_path / "weights.npy", 1.0)
    estimators = ["esprit", {"method": "mine.py:estimate", "depends_on": ["table.txt"]}]
    assert rmse(tmp_path, *estimators)[1] == 1
    if edited == "weights.npy":
        np.save(tmp_path / edited, 2.0)
    else:
        (tmp_path / edited).write_text((tmp_path / edited).read_text().replace("1\n", "2\n"))
    tasks = resume(tmp_path / "config.yaml", tmp_path / "out")
    assert {cell.method.label for task in tasks for cell in task.cells} == {"mine.py:estimate"}
    assert rmse(tmp_path, *estimators)[1] == 2


def test_two_plugins_keep_their_own_helpers_of_one_name(tmp_path):
    for name, shift in (("a", 1), ("b", 3)):
        write_plugin(tmp_path / name / "utils.py", f"ANGLES = [-10 + {shift}, 20 + {shift}]")
        write_plugin(
            tmp_path / name / "m.py", "def estimate(y, p):\n    import utils\n    return utils.ANGLES"
        )
    assert rmse(tmp_path, "a/m.py:estimate", "b/m.py:estimate") == [1, 3]


def test_a_plugin_travels_without_its_files(tmp_path):
    write_plugin(tmp_path / "own" / "helper.py", SHIFTED)
    method = read_method(write_plugin(tmp_path / "own" / "mine.py", "from helper import estimate"), tmp_path)
    shutil.rmtree(tmp_path / "own")
    scene = scene_of()
    estimator = pickle.loads(pickle.dumps(method)).prepare(scene.array, 2, scene.field)
    assert (
        estimator.estimate(Data.from_snapshots(np.ones((2, 8, 50)))).angles_deg.tolist() == [[20.5, -9.5]] * 2
    )


def test_random_and_destructive_plugins_are_repeatable_and_harm_no_other(tmp_path):
    source = """
        import random, numpy
        def estimate(snapshots, problem):
            snapshots[:] = 0
            return [numpy.random.normal(), 20 + random.random()]
    """
    estimators = [write_plugin(tmp_path / "mine.py", source), "esprit"]
    results = computed(tmp_path / "a", estimators=estimators)
    resume(BASE | {"estimators": estimators}, tmp_path / "b", 7)
    computed(tmp_path / "b", estimators=estimators)
    computed(tmp_path / "alone")
    assert len(np.unique(results.scored(results.rows[0]).matched_deg)) == 60
    assert estimates_in(tmp_path / "a") == estimates_in(tmp_path / "b")
    assert estimates_in(tmp_path / "a")[1] == estimates_in(tmp_path / "alone")[0]


@pytest.mark.parametrize(
    ("action", "words"),
    [
        ("1 / 0", "ZeroDivisionError: division by zero (mine.py, line 2)"),
        ("exit(3)", "SystemExit"),
        ("None", "it returned None"),
        ("'ten'", "it returned 'ten'"),
        ("[1j, 2]", "not angles in degrees"),
        ("[[1, 2], [3, 4]]", "not angles in degrees"),
        ("[10, 400]", "from -90 to 90"),
        ("[10, float('inf')]", "from -90 to 90"),
        ("range(-90, 90)", "180 directions for 2 sources"),
        ("[20]", ""),
        ("[20, float('nan')]", ""),
    ],
)
def test_a_bad_answer_costs_only_its_own_trials(tmp_path, action, words):
    source = f"def estimate(y, problem):\n    return {action} if y[0, 0].real > 0 else [-10, 20]"
    results = computed(tmp_path, estimators=[write_plugin(tmp_path / "mine.py", source), "esprit"])
    mine, other = results.summary.to_dict("records")
    assert 5 < mine["failures"] < 25
    assert (mine["trials"], mine["rmse_resolved_deg"], other["failures"]) == (30, 0, 0)
    assert mine["resolved"] == pytest.approx(1 - mine["failures"] / 30)
    assert words in "".join(results.notes)


def test_a_batch_that_raises_loses_only_the_guilty_and_work_limits_are_counted(tmp_path, monkeypatch):
    def estimate(self, data):
        if (data.seeds % 5 == 0).any():
            raise np.linalg.LinAlgError("Singular matrix")
        return Estimates(np.tile([[-10.0], [20]], (len(data), 1, 1)), {}, {"converged": data.seeds % 5 != 1})

    monkeypatch.setattr(method_class("esprit"), "estimate", estimate)
    results = computed(tmp_path, trials=100)
    expected = np.bincount(estimator_seeds(1, range(100)) % 5)
    assert results.summary[["failures", "unconverged"]].to_numpy().tolist() == [expected[:2].tolist()]
    assert "Singular matrix" in results.notes[0]
    assert f"work limit in {expected[1]} of 100" in results.notes[1]


def test_a_plugin_in_two_dimensions(tmp_path):
    method = write_plugin(tmp_path / "mine.py", "def estimate(y, problem):\n    return [(-1, 90), (180, 44)]")
    sources = {"azimuth_deg": [180, 0], "polar_deg": [45, 90]}
    summary = computed(tmp_path, array={"kind": "uca3d"}, sources=sources, estimators=[method]).summary
    assert summary["rmse_deg"][0] == pytest.approx(1)


@pytest.mark.parametrize(
    ("source", "entry", "words"),
    [
        (SHIFTED, "other.py:estimate", "There is no file"),
        (SHIFTED, "mine.py", "mine.py:estimate"),
        (SHIFTED, "mine.py:estimat", "no function 'estimat'"),
        (SHIFTED, "no_such_module:estimate", "no module"),
        (SHIFTED, {"method": "mine.py:estimate", "shfit": 1}, "Did you mean 'shift'"),
        (SHIFTED, {"method": "mine.py:estimate", "depends_on": "gone.txt"}, "Cannot read"),
        ("def estimate(y): pass", "mine.py:estimate", "cannot be called"),
        ("def estimate(y, problem) pass", "mine.py:estimate", "SyntaxError"),
        ("\nimport no_such_module", "mine.py:estimate", "mine.py, line 2"),
    ],
)
def test_a_broken_plugin_is_refused_before_the_run(tmp_path, source, entry, words):
    write_plugin(tmp_path / "mine.py", source)
    with pytest.raises(InputError, match=r"config\.yaml, line \d+") as caught:
        rmse(tmp_path, entry)
    assert words in str(caught.value)
