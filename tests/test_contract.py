"""What every registered estimator promises. A new method is covered by its registry line alone."""

import numpy as np
import pytest
from synthetic import exact_snapshots, snapshots, ula

import doabench
from doabench.estimators.interface import Data
from doabench.estimators.registry import METHODS, checked_options, method_class, prepare
from doabench.model.directions import separation_deg
from doabench.model.field import field_of_view

pytestmark = pytest.mark.parametrize("method", METHODS)
ARRAY = ula(8)
Y, TRUTH = snapshots(ARRAY, [-31.3, 22.4], 10, 80, 3, phase_deg=20)


def angles(y, method, array=ARRAY, sources=2, **keys):
    return doabench.estimate(y, array, sources, method, **keys).angles_deg


def unless_unsuitable(*args, **keys):
    try:
        return doabench.estimate(*args, **keys)
    except doabench.InputError as error:
        reason = str(error)
    assert "needs" in reason or "at most" in reason
    return None


def test_exact_on_noise_free_data(method):
    # A beamformer's sidelobes bias it as soon as there is a second source.
    for truth in [[17.77]] + [[-31.3, 22.4]] * (method != "bartlett"):
        found = angles(exact_snapshots(ARRAY, truth, phase_deg=40), method, sources=len(truth))
        np.testing.assert_allclose(found, truth, atol=1e-3)


def test_exact_in_two_dimensions_or_refused(method):
    array = doabench.array("uca3d")
    for truth in ([359.9, 61.3], [0.0, 0.0], [200.1, 133.3]):
        if found := unless_unsuitable(exact_snapshots(array, [truth]), array, 1, method):
            assert separation_deg(found.directions_deg, np.array([truth])) < 1e-3


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_scale_free(method, scale):
    np.testing.assert_allclose(angles(Y * scale, method), angles(Y, method), atol=1e-6)


def test_deterministic_and_independent_of_its_batch(method):
    whole = angles(Y, method)
    np.testing.assert_allclose(whole, TRUTH, atol=1)
    np.testing.assert_array_equal(angles(Y, method), whole)
    np.testing.assert_allclose([angles(y, method) for y in Y], whole, atol=1e-9)


def test_input_untouched(method):
    y = Y.copy()
    data = Data.from_snapshots(y)
    before = data.covariance.copy()
    estimator = prepare(method_class(method), checked_options(method, {}), ARRAY, 2, field_of_view(ARRAY))
    estimator.estimate(data)
    if spectrum := estimator.spectrum(data):
        assert np.abs(spectrum.directions_deg[spectrum.power.argmax()] - TRUTH[0]).min() < 2
    np.testing.assert_array_equal(y, Y)
    np.testing.assert_array_equal(data.covariance, before)


def test_sensor_order_does_not_matter(method):
    order = np.random.default_rng(0).permutation(8)
    shuffled = doabench.array("custom", positions=ARRAY.positions[order, 0])
    np.testing.assert_allclose(angles(Y[:, order], method, shuffled), angles(Y, method), atol=0.02)


def test_stays_in_view(method):
    found = angles(Y, method, field_of_view_deg=[-30, 60])
    assert not (found < -30 - 1e-9).any()
    assert np.nanmin(np.abs(found - 22.4), axis=1).max() < 1


def test_one_snapshot_gives_an_estimate_or_a_reason(method):
    y, truth = snapshots(ARRAY, [12.3], 40, 1, 3, phase_deg=0, seed=3)
    if found := unless_unsuitable(y, ARRAY, 1, method):
        np.testing.assert_allclose(found.angles_deg, truth, atol=1)


def test_noise_alone_gives_angles_in_view_or_none(method):
    y, _ = snapshots(ARRAY, [0.0], -200, 20, 4)
    assert not (np.abs(angles(y, method)) > 90).any()
