"""The bounds, against tabulated values, closed forms and a numerical Fisher matrix."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from synthetic import ELEVEN, NESTED, steering, ula

import doabench

# The circular bounds were computed with doatools.py; the non-circular ones by separate Fisher matrices.
TABLE = json.loads((Path(__file__).parent / "data" / "bounds.json").read_text())


@pytest.mark.parametrize("scene", TABLE, ids=[scene["name"] for scene in TABLE])
def test_tabulated_values(scene):
    array = doabench.array("custom", positions=scene["positions_wavelengths"])
    keys = {key: scene[key] for key in ("angles_deg", "snr_db", "snapshots", "phase_deg")}
    for kind, expected in scene["std_deg"].items():
        found = doabench.crb(array, kind=kind, **keys)
        np.testing.assert_allclose(found, expected or np.nan, rtol=1e-5, err_msg=kind)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(2, 200), st.floats(-85, 85), st.floats(-30, 90), st.integers(1, 10**6))
def test_closed_form_for_one_source(sensors, angle, snr_db, length):
    snr = 10 ** (snr_db / 10)
    variance = 6 / (length * snr * sensors * (sensors**2 - 1) * (np.pi * np.cos(np.radians(angle))) ** 2)
    for kind, factor in (("deterministic", 1), ("stochastic", 1 + 1 / (snr * sensors))):
        found = doabench.crb(ula(sensors), [angle], snr_db=snr_db, snapshots=length, kind=kind)
        assert found == pytest.approx(np.degrees(np.sqrt(variance * factor)), rel=1e-6)


def numerical_bound(covariance, point, length, share):
    steps = 1e-5 * np.eye(len(point))
    inverse = np.linalg.inv(covariance(point))
    slopes = [inverse @ (covariance(point + step) - covariance(point - step)) / 2e-5 for step in steps]
    fisher = share * length * np.einsum("aij,bji->ab", slopes, slopes).real
    return np.sqrt(np.linalg.inv(fisher).diagonal())


@pytest.mark.parametrize("kind", ["uncorrelated", "stochastic", "noncircular"])
@pytest.mark.parametrize("array", [doabench.array("uca3d"), doabench.array("ura", rows=2, columns=3)])
def test_two_dimensions_against_finite_differences(kind, array):
    correlation = 0.5 + 0.4j if kind == "stochastic" else None

    def covariance(x):
        a, p = steering(array, x[:4].reshape(2, 2)), np.diag(x[4:6]).astype(complex)
        if kind == "stochastic":
            p[0, 1], p[1, 0] = x[7] + 1j * x[8], x[7] - 1j * x[8]
        if kind == "noncircular":
            a = np.vstack([a * np.exp(-1j * x[7:]), a.conj() * np.exp(1j * x[7:])])
        return a @ p @ a.conj().T + x[6] * np.eye(len(a))

    extra = {"uncorrelated": [], "stochastic": np.sqrt(10) * np.array([0.5, 0.4]), "noncircular": [0.3, 1.2]}[
        kind
    ]
    point = np.array([30, 60, 120, 25, 1, 10, 1, *extra], float)
    expected = numerical_bound(covariance, point, 50, 0.5 if kind == "noncircular" else 1)[:4]
    keys = {
        "snr_db": [0, 10],
        "snapshots": 50,
        "phase_deg": np.degrees([0.3, 1.2]),
        "correlation": correlation,
    }
    found = doabench.crb(array, azimuth_deg=[30, 120], polar_deg=[60, 25], kind=kind, **keys)
    np.testing.assert_allclose(found.ravel(), expected, rtol=1e-5)


def test_second_papers_case_study():
    found = doabench.crb(
        doabench.array("uca3d"), azimuth_deg=[30, 120], elevation_deg=[30, 65], snr_db=20, snapshots=256
    )
    np.testing.assert_allclose(found.ravel(), [0.0562, 0.0621, 0.1204, 0.0466], atol=1e-4)


@pytest.mark.parametrize(
    ("array", "angles", "kind"),
    [
        (NESTED, ELEVEN, "stochastic"),
        (NESTED, ELEVEN[:10], "deterministic"),
        (ula(10), ELEVEN, "uncorrelated"),
        (ula(4), ELEVEN, "noncircular"),
        (ula(8), [10, 10], "stochastic"),
        (ula(8), [10, 10], "uncorrelated"),
        (ula(8), [90], "stochastic"),
    ],
)
def test_a_bound_that_does_not_exist_is_nan(array, angles, kind):
    assert np.isnan(doabench.crb(array, angles, snr_db=0, snapshots=100, kind=kind)).all()


def test_the_pole_has_no_azimuth_and_the_horizon_no_bound():
    keys = {"azimuth_deg": 10, "snr_db": 0, "snapshots": 100}
    azimuth, polar = doabench.crb(doabench.array("uca3d"), polar_deg=0, **keys)[0]
    assert np.isnan(azimuth)
    assert polar == pytest.approx(doabench.crb(doabench.array("uca3d"), polar_deg=50, **keys)[0, 1])
    assert np.isnan(doabench.crb(doabench.array("uca", sensors=6), polar_deg=90, **keys)).all()


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.sets(st.integers(-12, 12), min_size=1, max_size=6), st.floats(-10, 40), st.floats(0, 180))
def test_knowing_more_never_raises_the_bound(places, snr_db, phase):
    keys = {
        "angles_deg": 5.0 * np.array(list(places)),
        "snr_db": snr_db,
        "snapshots": 100,
        "phase_deg": phase,
    }
    chains = [
        ["noncircular-known-phase", "noncircular-common-phase", "noncircular"],
        ["uncorrelated", "stochastic"],
        ["deterministic", "stochastic"],
    ]
    for chain in chains:
        bounds = np.array([doabench.crb(NESTED, kind=kind, **keys) for kind in chain])
        assert (bounds[:-1] <= bounds[1:] * (1 + 1e-7)).all()
