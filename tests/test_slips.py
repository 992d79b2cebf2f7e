"""Slips that would otherwise put a wrong number in a paper without a word."""

import numpy as np
from synthetic import snapshots, ula

import doabench
from doabench.commands.estimate import estimate

SCENE = {"array": {"kind": "ula", "sensors": 6}, "sources": {"angles_deg": 10}, "snapshots": 20, "trials": 3}


def test_the_files_of_a_renamed_sweep_are_moved_away(tmp_path):
    for sweep in ("old", "new"):
        doabench.run(
            SCENE | {"estimators": ["esprit"], "sweeps": {sweep: {"snr_db": [0, 5]}}}, tmp_path, jobs=1
        )
    assert {path.stem for path in tmp_path.glob("rmse-*")} == {"rmse-new"}
    assert (tmp_path / "store/earlier/rmse-old.tex").exists()


def test_azimuths_and_polar_angles_are_not_taken_for_rows(tmp_path):
    (tmp_path / "mine.py").write_text("def estimate(snapshots, problem):\n    return [30, 120], [60, 25]\n")
    sky = {
        "array": {"kind": "uca3d"},
        "sources": {"azimuth_deg": [30, 120], "polar_deg": [60, 25]},
        "snr_db": 0,
    }
    summary = doabench.run(
        SCENE | sky | {"estimators": [f"{tmp_path}/mine.py:estimate"]}, tmp_path / "out", jobs=1
    )
    assert summary["failures"][0] == 3
    assert "column_stack" in summary["note"][0]


def test_a_recordings_aliases_are_named(tmp_path, capsys):
    np.save(tmp_path / "y.npy", snapshots(ula(6, 0.6), [65], 40, 200, 1)[0][0])
    array = {"kind": "ula", "sensors": 6, "spacing": 0.6}
    estimate(
        {
            "array": array,
            "recording": {"file": tmp_path / "y.npy"},
            "sources": {"count": 1},
            "estimators": ["ml"],
        }
    )
    output = capsys.readouterr()
    assert "-56.44 to 56.44" in output.out
    assert "from 65.0" in output.err
