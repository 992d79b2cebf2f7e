"""Two real recordings with known directions.

They belong to others and are not distributed. DOABENCH_RECORDINGS names a folder that holds
lofar-rs509/{covariance.npy,positions.csv} and radar-ula86/realData_demo.mat.
"""

import json
import os
from pathlib import Path

import numpy as np
import pytest

from doabench.commands.estimate import estimate
from doabench.errors import InputError
from doabench.model.directions import separation_deg

FOLDER = Path(os.environ.get("DOABENCH_RECORDINGS", ""))
pytestmark = pytest.mark.skipif("DOABENCH_RECORDINGS" not in os.environ, reason="needs DOABENCH_RECORDINGS")

CASSIOPEIA_A, CYGNUS_A, SUN = (150.02, 21.06), (154.00, 57.35), (352.37, 54.84)
_CYGNUS_MISSED = "the aim is 0.7 degrees, but the likelihood is highest 0.74 degrees from Cygnus A"


def lofar(method, **keys):
    station = FOLDER / "lofar-rs509"
    return {
        "array": {"kind": "custom", "positions": station / "positions.csv", "frequency_hz": 68359375},
        "recording": {"file": station / "covariance.npy", "holds": "covariance", "steering_sign": 1} | keys,
        "sources": {"count": 3},
        "estimators": [method],
    }


@pytest.mark.parametrize(
    ("method", "sky", "within_deg"),
    [
        ("music", [CASSIOPEIA_A, CYGNUS_A, SUN], 1.5),
        ("ml", [CASSIOPEIA_A, SUN], 0.7),
        ("ml", [CYGNUS_A], 0.8),
        pytest.param("ml", [CYGNUS_A], 0.7, marks=pytest.mark.xfail(reason=_CYGNUS_MISSED, strict=True)),
    ],
)
def test_a_radio_telescope_finds_the_brightest_sources(capsys, method, sky, within_deg):
    estimate(lofar(method, snapshots=1000, drop_sensors=[46], equalise=True), as_json=True)
    (record,) = json.loads(capsys.readouterr().out)
    found = np.column_stack([record["azimuth_deg"], record["polar_deg"]])
    assert separation_deg(np.array(sky)[:, None], found).min(axis=1).max() < within_deg


def test_its_dead_antenna_is_named():
    with pytest.raises(InputError, match=r"Channel 46 has no signal.*drop_sensors"):
        estimate(lofar("music"))


@pytest.mark.parametrize("method", ["ml", {"method": "music", "smoothing": True}])
def test_a_radar_finds_two_targets_in_one_snapshot(capsys, method):
    recording = {"file": FOLDER / "radar-ula86" / "realData_demo.mat", "steering_sign": 1}
    array = {"kind": "ula", "sensors": 86}
    estimate({"array": array, "recording": recording, "sources": 2, "estimators": [method]}, as_json=True)
    assert json.loads(capsys.readouterr().out)[0]["angles_deg"] == pytest.approx([0, 7], abs=0.2)
