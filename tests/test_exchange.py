"""`doabench export` and `doabench import`."""

import numpy as np
import pytest
from scipy.io import loadmat, savemat

import doabench
from doabench.commands import exchange
from doabench.errors import InputError
from doabench.experiment.results import Results
from tests.experiments import computed, write_config

SWEEPS = {"sweeps": {"snr": {"snr_db": [0, 10]}, "length": {"snapshots": [50, 80]}}}


@pytest.fixture(autouse=True)
def _no_figures(monkeypatch):
    monkeypatch.setattr(exchange, "report", lambda folder: 0)


@pytest.fixture
def run(tmp_path):
    folder = computed(tmp_path / "run", **SWEEPS, sources={"angles_deg": [-10, 20], "offset_deg": 5}).folder
    exchange.export(str(folder), tmp_path / "out", "npz", None)
    return folder


def imported(folder, *files, counts_sources=False):
    exchange.import_estimates(folder, list(files), "mine", counts_sources)
    summary = Results(folder).summary
    return summary[summary.estimator == "mine"], summary[summary.estimator != "mine"]


@pytest.mark.parametrize("kind", ["npz", "mat"])
def test_the_same_method_outside_gets_the_same_scores(run, tmp_path, kind):
    exchange.export(str(run), tmp_path / kind, kind, None)
    files = sorted((tmp_path / kind / "trials").iterdir())
    assert [file.stem for file in files] == ["length-002", "snr-001", "snr-002"]
    (tmp_path / "back").mkdir()
    for file in files:
        given = dict(np.load(file)) if kind == "npz" else loadmat(file)
        names = {name for name in given if not name.startswith("__")}
        assert names == {"snapshots", "positions", "sources", "field_of_view_deg", "trials_id"}
        y = given["snapshots"] if kind == "npz" else given["snapshots"].transpose(2, 0, 1)
        angles = doabench.estimate(
            y, doabench.array("custom", positions=given["positions"]), 2, "esprit"
        ).angles_deg
        back = {"angles_deg": angles[:, ::-1].T, "trials_id": given["trials_id"], "seconds_per_trial": 0.002}
        savemat(tmp_path / "back" / f"{file.stem}.mat", back)
    mine, builtin = imported(run, tmp_path / "back")
    assert mine.rmse_deg.tolist() == pytest.approx(builtin.rmse_deg.tolist(), rel=1e-9)
    assert mine.ms_per_trial.tolist() == pytest.approx([2] * 4)


def test_a_config_exports_the_trials_of_its_run(tmp_path):
    keys = {
        "array": {"kind": "uca3d"},
        "sources": {"azimuth_deg": [350, 90], "polar_deg": [60, 25]},
        "estimators": ["music"],
    }
    exchange.export(str(write_config(tmp_path, **keys)), tmp_path / "out", "npz", 12)
    truth = np.load(tmp_path / "out" / "truth" / "main-001.npz")
    angles = {"azimuth_deg": truth["azimuth_deg"] - 360, "elevation_deg": 91 - truth["polar_deg"]}
    np.savez(tmp_path / "e.npz", trials_id=truth["trials_id"], **angles)
    mine, _ = imported(computed(tmp_path / "run", **keys).folder, tmp_path / "e.npz")
    assert mine.rmse_deg.item() == pytest.approx(1) and mine.trials.item() == 12


def test_missing_and_surplus_estimates_count(run, tmp_path):
    truth = np.load(tmp_path / "out" / "truth" / "snr-001.npz")
    angles = np.column_stack([truth["angles_deg"], np.full(30, np.nan)])
    angles[:3, 0], angles[3:9, 2] = np.nan, 70
    np.savez(tmp_path / "e.npz", trials_id=truth["trials_id"], angles_deg=angles)
    with pytest.raises(InputError, match="3 estimates"):
        imported(run, tmp_path / "e.npz")
    mine, _ = imported(run, tmp_path / "e.npz", counts_sources=True)
    assert (mine.failures.item(), mine.detection_probability.item()) == (3, 0.7) and mine.rmse_deg.item() > 10


@pytest.mark.parametrize("change", [{"seed": 2}, {"snr_db": 9}, {"sources": {"angles_deg": [-10, 21]}}])
def test_estimates_for_other_trials_are_refused(tmp_path, change):
    exchange.export(str(write_config(tmp_path, **change)), tmp_path / "out", "mat", None)
    with pytest.raises(InputError, match="made for other trials"):
        imported(computed(tmp_path / "run").folder, tmp_path / "out" / "truth")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda held: {"angles_deg": held["angles_deg"]}, "needs the variable trials_id"),
        (
            lambda held: {"angle_deg": held["angles_deg"], "trials_id": held["trials_id"]},
            "no numeric variable",
        ),
        (lambda held: held | {"angles_deg": held["angles_deg"][:29]}, "each of the 30 exported trials"),
        (lambda held: held | {"angles_deg": held["angles_deg"] + 90}, "from broadside"),
        (lambda held: held | {"angles_deg": held["angles_deg"] + 1j}, "complex"),
    ],
)
def test_one_bad_file_stops_the_whole_import(run, tmp_path, spoil, cause):
    file = tmp_path / "out" / "truth" / "snr-002.npz"
    np.savez(file, **spoil(dict(np.load(file))))
    with pytest.raises(InputError, match=cause):
        imported(run, file.parent)
    assert set(Results(run).summary.estimator) == {"esprit"}


def test_an_export_over_the_limit_writes_nothing(tmp_path):
    with pytest.raises(InputError, match="over the limit"):
        exchange.export(str(write_config(tmp_path)), tmp_path / "out", "mat", 10**6)
    assert not (tmp_path / "out").exists()
