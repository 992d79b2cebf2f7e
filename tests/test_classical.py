"""The subspace methods and beamformers, against doa-py and their textbook formulas."""

import numpy as np
import pytest
from doa_py import algorithm
from doa_py.arrays import UniformLinearArray
from hypothesis import given, settings
from hypothesis import strategies as st
from synthetic import ELEVEN, NESTED, TWO, mean_bound, rmse, snapshots, steering, ula

import doabench
from doabench.estimators.eigen import leading_eigenvectors
from doabench.estimators.interface import Data

FINE = np.arange(-90, 90, 0.002)


def peaks(spectrum, count):
    tops = np.flatnonzero((spectrum > np.roll(spectrum, 1)) & (spectrum > np.roll(spectrum, -1)))
    return np.sort(FINE[tops[np.argsort(-spectrum[tops])[:count]]])


def quadratic(matrix, a):
    return (a.conj() * (matrix @ a)).sum(axis=0).real


def noise_projector(covariance, count):
    vectors = np.linalg.eigh(covariance)[1][:, :-count]
    return vectors @ vectors.conj().T


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(2, 40), st.integers(1, 60), st.integers(-100, 100), st.booleans())
def test_eigenvectors_agree_with_lapack(size, rank, exponent, diagonal):
    random = np.random.default_rng(size * rank)
    root = random.standard_normal((size, rank, 2)) @ [1, 1j]
    matrix = 10.0**exponent * (
        np.diag(np.arange(size) // 2 + 0j) + np.eye(size) if diagonal else root @ root.conj().T
    )
    (values,), (vectors,) = leading_eigenvectors(matrix[None], size)
    np.testing.assert_allclose(values, np.linalg.eigvalsh(matrix)[::-1], atol=1e-12 * values[0])
    np.testing.assert_allclose(vectors.T * values @ vectors.conj(), matrix, atol=1e-12 * values[0])
    np.testing.assert_allclose(vectors @ vectors.conj().T, np.eye(size), atol=1e-12)


@pytest.mark.parametrize("length", [1, 7, 480, 1000])
def test_second_moments(length):
    y = snapshots(ula(5), TWO, 0, length, 3, phase_deg=30)[0]
    data = Data.from_snapshots(y)
    np.testing.assert_allclose(data.covariance, y @ y.conj().swapaxes(1, 2) / length, atol=1e-12)
    np.testing.assert_allclose(data.pseudo_covariance, y @ y.swapaxes(1, 2) / length, atol=1e-12)


def test_agreement_with_doa_py():
    peer = UniformLinearArray(10, 0.5)
    for y in snapshots(ula(10), TWO, 0, 200, 5, offset_deg=10)[0]:
        y = y - y.mean(axis=1, keepdims=True)  # as doa-py does
        expected = {
            "music": (peaks(algorithm.music(y, 2, peer, 3e8, FINE), 2), 0.002),
            "root-music": (algorithm.root_music(y, 2, peer, 3e8), 1e-7),
        }
        plain = doabench.estimate(y, ula(10), 2, "esprit", weighted=False).angles_deg
        np.testing.assert_allclose(plain, algorithm.esprit(y, 2, peer, 3e8), atol=0.01)  # total least squares
        for method, (angles, tolerance) in expected.items():
            np.testing.assert_allclose(
                doabench.estimate(y, ula(10), 2, method).angles_deg, angles, atol=tolerance
            )


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(3, 48), st.integers(1, 6), st.floats(-15, 40))
def test_root_music_agrees_with_numpys_roots(sensors, count, snr_db):
    count = min(count, sensors - 1)
    y = snapshots(ula(sensors), np.linspace(-40, 50, count), snr_db, 60, 1, seed=sensors)[0][0]
    projector = noise_projector(y @ y.conj().T, count)
    roots = np.roots([np.trace(projector, lag) for lag in range(sensors - 1, -sensors, -1)])
    inner = sorted(roots[np.abs(roots) < 1], key=abs)[-count:]
    expected = np.sort(np.degrees(np.arcsin(-np.angle(inner) / np.pi)))
    np.testing.assert_allclose(
        doabench.estimate(y, ula(sensors), count, "root-music").angles_deg, expected, atol=1e-5
    )


def test_spectral_methods_follow_their_formulas():
    array = doabench.array("custom", positions=[0, 0.4, 1.13, 1.5, 2.37, 3.1])
    y = snapshots(array, [-25, 18], 3, 100, 1, phase_deg=[10, 60])[0][0]
    r, a = y @ y.conj().T, steering(array, FINE)
    extended = noise_projector(np.vstack([y, y.conj()]) @ np.vstack([y, y.conj()]).conj().T, 2)
    spectra = {
        "bartlett": quadratic(r, a),
        "mvdr": 1 / quadratic(np.linalg.inv(r), a),
        "music": -quadratic(noise_projector(r, 2), a),
        "nc-music": np.abs((a.conj() * (extended[:6, 6:] @ a.conj())).sum(axis=0))
        - quadratic(extended[:6, :6], a),
    }
    for method, spectrum in spectra.items():
        np.testing.assert_allclose(
            doabench.estimate(y, array, 2, method).angles_deg, peaks(spectrum, 2), atol=0.002
        )


def test_ss_music_is_music_on_the_smoothed_coarray():
    y = snapshots(NESTED, ELEVEN, 0, 200, 1, offset_deg=10)[0][0]
    r, lags = y @ y.conj().T, np.subtract.outer(*2 * [2 * NESTED.positions[:, 0]])
    z = np.array([r[lags == lag].mean() for lag in range(-29, 30)])
    smoothed = sum(np.outer(z[n : n + 30], z[n : n + 30].conj()) for n in range(30))
    expected = peaks(-quadratic(noise_projector(smoothed, 11), steering(ula(30), FINE)), 11)
    for form, tolerance in (("spectral", 0.002), ("root", 0.02), ("esprit", 0.4)):
        found = doabench.estimate(y, NESTED, 11, "ss-music", form=form)
        np.testing.assert_allclose(found.angles_deg, expected, atol=tolerance)
    on_grid = doabench.estimate(y, NESTED, 11, "ss-music", grid_deg=2, refine=False).angles_deg
    np.testing.assert_allclose(on_grid, 2 * np.round(on_grid / 2), atol=1e-9)
    np.testing.assert_allclose(on_grid, expected, atol=1.1)


def test_weights_keep_esprit_accurate_on_a_long_array():
    y, truth = snapshots(ula(48), TWO, 10, 200, 200, offset_deg=10)
    bound = mean_bound(ula(48), truth, 10, 200, "stochastic")
    assert rmse(doabench.estimate(y, ula(48), 2, "esprit"), truth) < 1.2 * bound
    assert rmse(doabench.estimate(y, ula(48), 2, "esprit", weighted=False), truth) > 2 * bound


@pytest.mark.parametrize(
    ("sensors", "angles", "snr_db"), [(64, TWO, -10), (64, [0, 0.5, 30, 31], 5), (200, ELEVEN, -5)]
)
def test_longer_shifts_keep_esprit_near_the_bound(sensors, angles, snr_db):
    y, truth = snapshots(ula(sensors), angles, snr_db, 100, 30, offset_deg=3)
    bound = mean_bound(ula(sensors), truth, snr_db, 100, "stochastic")
    assert rmse(doabench.estimate(y, ula(sensors), len(angles), "esprit"), truth) < 2 * bound


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(12, 90), st.sets(st.integers(-11, 11), min_size=1, max_size=9))
def test_esprit_is_exact_without_noise(sensors, twelfths):
    """Sines a twelfth apart give steps that coincide at many shifts."""
    angles = np.degrees(np.arcsin(np.array(sorted(twelfths)) / 12))
    y, _ = snapshots(ula(sensors), angles, None, 30, 1)
    found = doabench.estimate(y[0], ula(sensors), len(angles), "esprit")
    np.testing.assert_allclose(found.angles_deg, angles, atol=1e-3)


@pytest.mark.parametrize("method", ["music", "root-music"])
@pytest.mark.parametrize(("sensors", "trials"), [(10, 1000), (48, 300)])
def test_reaches_the_stochastic_bound(method, sensors, trials):
    y, truth = snapshots(ula(sensors), TWO, 0, 200, trials, offset_deg=10)
    assert rmse(doabench.estimate(y, ula(sensors), 2, method), truth) < 1.1 * mean_bound(
        ula(sensors), truth, 0, 200, "stochastic"
    )


@pytest.mark.parametrize("method", ["music", "root-music", "esprit", "mvdr"])
def test_smoothing_resolves_coherent_sources(method):
    y, truth = snapshots(ula(8), [10, 20], 20, 200, 200, coherent=True)
    assert rmse(doabench.estimate(y, ula(8), 2, method, smoothing=True), truth) < (
        0.5 if method == "mvdr" else 0.04
    )


def test_a_source_at_endfire_is_found_once():
    y, _ = snapshots(ula(8), [20, 89], 20, 200, 50)
    found = doabench.estimate(y, ula(8), 2, "music").angles_deg
    assert (np.abs(found - 20).min(axis=1) < 0.2).all()
    assert (np.abs(found).max(axis=1) > 85).all()
