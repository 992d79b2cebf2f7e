"""Scoring and its statistics, against brute force and closed forms."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from doabench.estimators.estimates import Estimates
from doabench.experiment.compute import estimates_block
from doabench.experiment.scoring import blind_errors_deg, score
from doabench.experiment.statistics import rmse_interval, share_interval, statistics
from doabench.model.directions import separation_deg
from doabench.model.field import FieldOfView

LINE = FieldOfView(((-90, 90),))
SPHERE = FieldOfView(((0, 360), (0, 180)))
NAN = np.nan


def scored(truth, estimates, field=LINE):
    truth, estimates = (
        np.array(each, float).reshape(len(each), -1, field.dims) for each in (truth, estimates)
    )
    held = estimates_block("cell", 0, truth, Estimates(estimates), 0.002).records
    return score(
        np.arange(len(truth)), truth, held["estimates_deg"], field, held["converged"], held["seconds"]
    )


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.sampled_from([LINE, SPHERE]), st.integers(1, 4), st.integers(1, 4), st.integers(0, 10**6))
def test_the_matching_is_the_best_of_all(field, sources, found, seed):
    low, high = np.array(field.limits_deg).T
    truth, estimates = np.split(
        np.random.default_rng(seed).uniform(low, high, (sources + found, field.dims)), [sources]
    )
    costs = separation_deg(truth[:, None], estimates) ** 2
    costs = costs if sources <= found else costs.T
    best = min(
        costs[range(len(costs)), each].sum() for each in permutations(range(costs.shape[1]), len(costs))
    )
    result = scored([truth], [estimates], field)
    given_one = np.isfinite(result.matched_deg[0, :, 0])
    assert given_one.sum() == min(sources, found)
    assert (result.errors_deg[0, given_one] ** 2).sum() == pytest.approx(best)


def test_a_missing_source_is_charged_a_blind_guess():
    result = scored([[-10, 30]], [[NAN, 29]])
    guesses = np.linspace(-90, 90, 100_001)
    assert result.errors_deg[0] == pytest.approx([np.sqrt(np.mean((guesses + 10) ** 2)), 1], rel=1e-4)
    assert (result.failed[0], result.resolved[0]) == (True, False)


def test_a_blind_guess_on_the_sphere():
    errors = blind_errors_deg(np.array([[10.0, 0], [200, 70]]), SPHERE)
    assert errors[:, 0] == pytest.approx(np.degrees(np.sqrt(np.pi**2 / 2 - 2)), rel=5e-3)
    assert errors[:, 1] == pytest.approx(360 / np.sqrt(12), rel=5e-3)


def test_resolved_means_within_half_the_smallest_separation_with_nothing_extra():
    estimates = [[1.9, 4, 50, NAN], [0, 4, 52.1, NAN], [0, 4, 50, 70]]
    assert scored([[0, 4, 50]] * 3, estimates).resolved.tolist() == [True, False, False]


def test_the_statistics_of_known_errors():
    estimates = [[1, 19, NAN], [3, 17, NAN], [15, 21, NAN], [0, 20, 60]]
    result = scored([[0, 20]] * 4, estimates)
    row = statistics([result], LINE, counts_sources=True)
    assert row["rmse_deg"] == pytest.approx(np.sqrt((2 + 18 + 226) / 8))
    assert row["rmse_resolved_deg"] == pytest.approx(np.sqrt(5))
    assert row["bias_deg"] == pytest.approx(np.sqrt((4.75**2 + 0.75**2) / 2))
    assert [row[name] for name in ("resolved", "detection_probability", "misses", "false_alarms")] == [
        0.5,
        0.75,
        0,
        0.25,
    ]
    assert row["ms_per_trial"] == pytest.approx(2)
    assert statistics([result, result], LINE, True)["rmse_deg"] == pytest.approx(row["rmse_deg"])


def test_azimuth_errors_wrap():
    row = statistics([scored([[0, 90]] * 2, [[350, 90], [10, 90]], SPHERE)], SPHERE, False)
    assert [row[f"{name}_deg"] for name in ("rmse", "rmse_azimuth", "rmse_polar", "bias")] == pytest.approx(
        [10, 10, 0, 0]
    )


@pytest.mark.parametrize("trials", [50, 500])
def test_the_rmse_interval_covers(trials):
    squared = np.random.default_rng(1).chisquare(2, (2000, trials)) / 2
    intervals = np.array([rmse_interval(each.sum(), (each**2).sum(), trials) for each in squared])
    assert np.mean((intervals[:, 0] < 1) & (intervals[:, 1] > 1)) == pytest.approx(0.95, abs=0.02)


@pytest.mark.parametrize("count", [0, 7, 40])
def test_the_share_interval_is_wilsons(count):
    assert share_interval(count, 40) == pytest.approx(
        stats.binomtest(count, 40).proportion_ci(method="wilson")
    )
