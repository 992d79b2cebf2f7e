"""The simulator, against the covariances that its scenes should have."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from doabench.model.directions import separation_deg
from doabench.model.scene import Scene
from doabench.model.simulation import simulate
from doabench.model.streams import Stream, uniforms
from doabench.model.truth import true_directions_deg
from tests.experiments import scene_of

LONG = 60_000
SENSORS = np.arange(8)
EVERYTHING = {
    "sources": {
        "angles_deg": "random",
        "count": 3,
        "phase_deg": "random",
        "correlation": 0.5,
        "signal": "pam",
    },
    "noise": {"spread_db": 6, "correlation": 0.3},
    "array_errors": {"gain_db": 1, "phase_deg": 5, "position": 0.01, "coupling": 0.1},
}


def steering(*angles_deg):
    return np.exp(-1j * np.pi * np.outer(SENSORS, np.sin(np.radians(angles_deg))))


def one_trial(**keys):
    return simulate(scene_of(**{"snapshots": LONG} | keys), range(1)).snapshots[0]


def waveforms(**sources):
    y = one_trial(sources={"angles_deg": [-10, 20]} | sources, snr_db=200)
    return np.linalg.pinv(steering(-10, 20)) @ y / 1e10


def test_the_covariance_has_each_sources_power_over_unit_noise():
    y, a = one_trial(snr_db=[10, 0]), steering(-10, 20)
    assert y @ y.conj().T / LONG == pytest.approx(a * [10, 1] @ a.conj().T + np.eye(8), abs=0.2)
    assert np.abs(y @ y.T / LONG).max() < 0.2


@pytest.mark.parametrize(("signal", "levels"), [("bpsk", 2), ("pam", 4), ("real-gaussian", None)])
def test_noncircular_signals_are_real_waveforms_turned_by_their_phase(signal, levels):
    s = waveforms(signal=signal, phase_deg=[5, 70]) * np.exp(1j * np.radians([[5], [70]]))
    assert np.abs(s.imag).max() < 1e-8
    assert s.real @ s.real.T / LONG == pytest.approx(np.eye(2), abs=0.02)
    assert len(np.unique(s.real.round(6))) == levels if levels else stats.normaltest(s.real[0]).pvalue > 1e-3


def test_qpsk_has_four_symbols_of_unit_power():
    s = waveforms(signal="qpsk")
    assert np.abs(s) == pytest.approx(1)
    assert np.unique(np.angle(s, deg=True).round(3)).tolist() == [-135, -45, 45, 135]


def test_sources_are_correlated_as_asked():
    s = waveforms(correlation=0.6, phase_deg=[0, 90])
    assert s @ s.conj().T / LONG == pytest.approx(np.array([[1, 0.6j], [-0.6j, 1]]), abs=0.02)
    first, second = waveforms(correlation=1)
    assert np.abs(first - second).max() < 1e-8


def test_noise_is_uneven_and_coloured_as_asked_with_unit_mean_power():
    y = one_trial(snr_db=-200, noise={"spread_db": 7, "correlation": 0.5})
    power = 10 ** (SENSORS / 10) / np.mean(10 ** (SENSORS / 10))
    wanted = np.sqrt(np.outer(power, power)) * 0.5 ** np.abs(SENSORS[:, None] - SENSORS)
    assert y @ y.conj().T / LONG == pytest.approx(wanted, abs=0.03)


def faults(**errors):
    """Each trial's response to a source at 30 degrees, over the perfect one."""
    keys = {"sources": {"angles_deg": 30}, "snr_db": 200, "snapshots": 1}
    faulty, perfect = (simulate(scene_of(**keys, array_errors=each), range(1000)) for each in (errors, {}))
    return (faulty.snapshots / perfect.snapshots)[..., 0]


def test_array_errors_have_the_asked_spread():
    assert np.std(20 * np.log10(np.abs(faults(gain_db=2)))) == pytest.approx(2, rel=0.03)
    assert np.std(np.angle(faults(phase_deg=5), deg=True)) == pytest.approx(5, rel=0.03)
    assert np.std(np.angle(faults(position=0.02))) == pytest.approx(2 * np.pi * 0.02 * 0.5, rel=0.03)


def test_coupling_falls_with_distance():
    lags = np.abs(SENSORS[:, None] - SENSORS)
    coupling = np.where(lags, 0.2j * (-1.0) ** (lags - 1) / np.maximum(lags, 1), 1)
    wanted = coupling @ steering(30) / steering(30)
    assert faults(coupling=0.2, coupling_phase_deg=90)[0] == pytest.approx(wanted[:, 0], abs=1e-6)


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.integers(0, 19), st.integers(1, 10))
def test_a_trial_does_not_depend_on_its_batch(start, count):
    scene = scene_of(**EVERYTHING)
    whole, part = simulate(scene, range(30)), simulate(scene, range(start, start + count))
    for name in ("snapshots", "truth_deg", "seeds"):
        assert np.array_equal(getattr(whole, name)[start : start + count], getattr(part, name))


def test_points_share_their_draws():
    short, long = (one_trial(snapshots=count) for count in (10, 5000))
    assert short == pytest.approx(long[:, :10], abs=1e-12)
    noise = one_trial(snr_db=-200)
    assert np.allclose(one_trial(snr_db=20) - noise, 10 * (one_trial(snr_db=0) - noise), atol=1e-6)


def test_an_estimators_own_array_hears_the_same_signals():
    keys = {"sources": {"angles_deg": [-10, 20], "offset_deg": 5}, "snr_db": 200}
    nested = one_trial(**keys, array={"kind": "nested", "inner": 2, "outer": 2})
    assert np.allclose(nested[:3] / 1e10, one_trial(**keys)[:3] / 1e10, atol=1e-8)


def test_seeds_streams_and_trials_are_independent():
    draws = [uniforms(seed, stream, range(4001), 2) for seed in (0, 1) for stream in Stream]
    columns = np.hstack([part for each in draws for part in (each[1:], each[:-1])])
    assert np.abs(np.corrcoef(columns.T) - np.eye(columns.shape[1])).max() < 4.5 / np.sqrt(4000)


def test_one_offset_moves_all_sources():
    angles = true_directions_deg(scene_of(sources={"angles_deg": [-10, 20], "offset_deg": 10}), range(2000))
    assert np.allclose(np.diff(angles[..., 0]), 30)
    assert stats.kstest(angles[:, 0, 0], stats.uniform(-20, 20).cdf).pvalue > 1e-3


def test_random_angles_are_those_that_rejection_would_give():
    sources = {"angles_deg": "random", "count": 3, "span_deg": [-30, 30], "min_separation_deg": 15}
    angles = true_directions_deg(scene_of(sources=sources), range(3000))[..., 0]
    proposed = np.random.default_rng(0).uniform(-30, 30, (30_000, 3))
    kept = proposed[np.diff(np.sort(proposed)).min(axis=1) >= 15]
    assert np.diff(np.sort(angles)).min() >= 15
    for ours, theirs in ((angles[:, 0], kept[:, 0]), (np.ptp(angles, axis=1), np.ptp(kept, axis=1))):
        assert stats.ks_2samp(ours, theirs).pvalue > 1e-3


def test_random_directions_are_even_in_solid_angle_and_apart():
    sources = {
        "azimuth_deg": "random",
        "count": 2,
        "min_separation_deg": 40,
        "span_deg": {"azimuth": [300, 60]},
    }
    found = true_directions_deg(scene_of(array={"kind": "uca", "sensors": 6}, sources=sources), range(1000))
    assert separation_deg(found[:, 0], found[:, 1]).min() >= 40
    assert (np.abs(found[..., 0] - 180) >= 120).all()
    assert stats.kstest(np.cos(np.radians(found[:, 0, 1])), "uniform").pvalue > 1e-3


def test_a_separation_in_two_dimensions_is_along_a_great_circle():
    sources = {"separation_deg": 10, "centre_deg": [0, 30]}
    (found,) = true_directions_deg(scene_of(array={"kind": "uca3d"}, sources=sources), range(1))
    assert separation_deg(found[0], found[1]) == pytest.approx(10)
    assert separation_deg(found, np.array([0.0, 30])) == pytest.approx(5)


def test_a_scene_survives_its_record():
    scene = scene_of(**EVERYTHING)
    again = Scene.from_record(json.loads(json.dumps(scene.record())), scene.array)
    assert (again, again.id) == (scene, scene.id)
