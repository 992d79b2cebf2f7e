"""OGSBI-NC and OGSBI-NA: the paper's iteration exactly, and the mended defaults."""

import numpy as np
import pytest
from literal_ogsbi import literal_ogsbi
from synthetic import ELEVEN, NESTED, TWO, mean_bound, rmse, snapshots, ula

import doabench
from doabench.estimators.interface import Data
from doabench.estimators.offgrid.iteration import ANGLE, DELTA, MU
from doabench.estimators.registry import checked_options, method_class, prepare
from doabench.model.field import field_of_view

GIVEN = {"ogsbi-nc": {"phase_deg": 5}, "ogsbi-na": {}}


def trials(angles, snr_db, length, count=200, phase_deg=5):
    return snapshots(NESTED, angles, snr_db, length, count, phase_deg=phase_deg, offset_deg=10)


@pytest.mark.parametrize("iterations", [1, 15])
@pytest.mark.parametrize("redundancy", ["average", "keep"])
@pytest.mark.parametrize("method", GIVEN)
def test_as_printed_equals_the_literal_equations(method, redundancy, iterations):
    y = trials(ELEVEN, 0, 200, 1)[0]
    keys = GIVEN[method] | {"as_printed": True, "redundancy": redundancy, "max_iterations": iterations}
    estimator = prepare(
        method_class(method), checked_options(method, keys), NESTED, 11, field_of_view(NESTED)
    )
    data = Data.from_snapshots(y)
    sample = estimator.samples(data, estimator.phase(data)[0])[0][0]
    points = estimator.solver.solve(sample, 200, estimator.solver.grid)
    grid_deg, delta, mu = literal_ogsbi(
        y[0], 5, 5, 5, method == "ogsbi-nc", redundancy == "average", iterations
    )
    for found, expected in (
        (np.degrees(points[ANGLE]), grid_deg),
        (points[DELTA], delta[:-1]),
        (points[MU], mu[:-1]),
    ):
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-8)


@pytest.mark.parametrize(
    ("angles", "snr_db", "length", "nc", "na"),
    [(ELEVEN, -4, 200, 0.096, 0.150), (ELEVEN, 10, 200, 0.035, 0.077), (TWO, 0, 200, 0.044, 0.049)],
)
def test_beats_loading_and_merging_alone(angles, snr_db, length, nc, na):
    y, truth = trials(angles, snr_db, length, 100)
    for method, figure in (("ogsbi-nc", nc), ("ogsbi-na", na)):
        assert rmse(doabench.estimate(y, NESTED, len(angles), method, **GIVEN[method]), truth) < 1.1 * figure


@pytest.mark.parametrize("angles", [TWO, ELEVEN])
def test_no_error_floor(angles):
    y, truth = trials(angles, 0, 1000, 100)
    found = doabench.estimate(y, NESTED, len(angles), "ogsbi-nc", phase_deg=5)
    assert rmse(found, truth) < 1.2 * mean_bound(NESTED, truth, 0, 1000, "noncircular-known-phase", 5)


@pytest.mark.parametrize("snr_db", [20, 30])
@pytest.mark.parametrize("angles", [TWO, ELEVEN])
@pytest.mark.parametrize("method", GIVEN)
def test_no_gross_errors_at_high_snr(method, angles, snr_db):
    y, truth = trials(angles, snr_db, 200)
    assert np.abs(doabench.estimate(y, NESTED, len(angles), method).angles_deg - truth).max() < 0.5


@pytest.mark.parametrize("phase_deg", [5, 47, 90, 161])
def test_estimating_the_phase_costs_little(phase_deg):
    y, truth = trials(ELEVEN, 0, 200, 60, phase_deg)
    estimated = doabench.estimate(y, NESTED, 11, "ogsbi-nc")
    assert rmse(estimated, truth) < 1.3 * rmse(
        doabench.estimate(y, NESTED, 11, "ogsbi-nc", phase_deg=phase_deg), truth
    )
    assert np.abs((estimated.phases_deg - phase_deg + 90) % 180 - 90).max() < 3


@pytest.mark.parametrize("method", GIVEN)
def test_a_weak_source_beside_a_strong_one(method):
    y, truth = trials(TWO, [30, 0], 200, 50)
    assert np.abs(doabench.estimate(y, NESTED, 2, method).angles_deg - truth).max() < 0.3


@pytest.mark.parametrize(("sensors", "count", "length"), [(32, 3, 200), (48, 10, 200), (64, 2, 25)])
@pytest.mark.parametrize("method", GIVEN)
def test_the_defaults_suit_larger_arrays(method, sensors, count, length):
    y, truth = snapshots(ula(sensors), np.linspace(-52, 47, count), 5, length, 15, phase_deg=0, offset_deg=3)
    assert np.abs(doabench.estimate(y, ula(sensors), count, method).angles_deg - truth).max() < 0.3


@pytest.mark.parametrize("method", GIVEN)
def test_a_very_fine_grid_is_as_accurate_as_the_default(method):
    y, truth = trials(ELEVEN, 0, 200, 20)
    default, fine = (
        rmse(doabench.estimate(y, NESTED, 11, method, refit=False, **keys), truth)
        for keys in ({}, {"grid_deg": 0.1})
    )
    assert fine < 1.15 * default


def test_keeping_the_redundancy_is_more_accurate():
    y, truth = trials(ELEVEN, 0, 200, 60)
    keys = {"phase_deg": 5, "refit": False}
    errors = [
        rmse(doabench.estimate(y, NESTED, 11, "ogsbi-nc", redundancy=r, **keys), truth)
        for r in ("keep", "average")
    ]
    assert errors[0] < errors[1] < 0.15
