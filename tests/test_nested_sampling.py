"""The nested-sampling estimator: its likelihood, priors, outputs and hard cases."""

import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import truncnorm

import doabench
from doabench.errors import InputError, UnsuitableError
from doabench.estimators.interface import Data
from doabench.estimators.sampling.likelihood import Likelihood
from doabench.estimators.sampling.posterior import summarise
from doabench.estimators.sampling.prior import GaussianPrior
from doabench.model.directions import unit_vectors
from doabench.model.field import FieldOfView
from tests.sampling_scenes import (
    CASE_STUDY,
    NESTED,
    PAPERS_VIEW,
    UCA3D,
    ULA,
    errors_deg,
    estimator,
    literal_log_likelihood,
    quadrature,
    simulate,
    with_seeds,
)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    st.integers(0, 10**6), st.sampled_from([UCA3D, NESTED]), st.integers(1, 12), st.sampled_from([1, 5, 300])
)
def test_both_likelihoods_match_their_equations(seed, array, sources, snapshots):
    random = np.random.default_rng(seed)
    data = simulate(array, random.uniform(0, 90, 2 * array.dims), 10, snapshots, seed=seed)
    likelihood = Likelihood(array, data.covariance[0], snapshots)
    points = random.uniform(-90, 400, (random.integers(1, 300), sources, array.dims + 1))
    points[..., -1] = random.uniform(-20, 40, points.shape[:2])
    found = likelihood(points.transpose(1, 2, 0).copy())
    np.testing.assert_allclose(found, literal_log_likelihood(array, data, points), rtol=1e-7, atol=1e-4)

    angles_deg, y = points[0, :3, :-1], data.snapshots[0]
    response = array.response(unit_vectors(angles_deg))
    misfit = np.linalg.norm(y - response @ np.linalg.lstsq(response, y)[0]) / np.linalg.norm(y)
    assert likelihood(angles_deg[..., None].copy())[0] == pytest.approx(
        -2 * y.size * np.log(misfit), abs=1e-3
    )


@pytest.mark.parametrize("snr_db", [-15, 20])
def test_screening_on_a_large_array_changes_nothing_above_the_level(snr_db):
    array = doabench.array("ula", sensors=48)
    data = simulate(array, [-20, 30], snr_db, 100)
    points = np.random.default_rng(0).normal([[-20, snr_db], [30, snr_db]], [1, 5], (500, 2, 2))
    exact = literal_log_likelihood(array, data, points)
    level = np.quantile(exact, 0.801)
    found = Likelihood(array, data.covariance[0], 100)(points.transpose(1, 2, 0).copy(), level)
    np.testing.assert_array_equal(found > level, exact > level)
    np.testing.assert_allclose(found[exact > level], exact[exact > level], atol=1e-4)


@pytest.mark.parametrize("mean_deg", [None, 22.0, -20.0])
def test_the_evidence_matches_quadrature_under_each_prior(mean_deg):
    """The last prior puts the source 20 deviations out."""
    data = simulate(ULA, [20], 0, 100)
    options, density = {}, lambda points: np.full(len(points), 1 / (85 * 60))
    if mean_deg is not None:
        gaussian = truncnorm((-60 - mean_deg) / 2, (25 - mean_deg) / 2, mean_deg, 2)
        options = {"prior_mean_deg": mean_deg, "prior_std_deg": 2}
        density = lambda points: gaussian.pdf(points[:, 0]) / 60  # noqa: E731
    exact = quadrature(ULA, data, [(16, 24), (-5, 5)], 80, density)
    found = estimator(ULA, 1, [-60, 25], snr_prior_db=[-20, 40], **options).estimate(with_seeds(data, 16))
    assert found.log_evidence.mean() == pytest.approx(exact, abs=0.12)


@pytest.mark.parametrize("azimuth_limits_deg", [(0, 360), (-20, 30), (340, 400)])
def test_a_gaussian_mixture_is_normalised_and_wraps(azimuth_limits_deg):
    field = FieldOfView((azimuth_limits_deg, (0, 90)))
    prior = GaussianPrior(field, np.array([[359.0, 5], [20, 60]]), np.array([[8.0, 10], [100, 3]]))
    axes = [low + (high - low) * (np.arange(300) + 0.5) / 300 for low, high in field.limits_deg]
    points = np.reshape(np.meshgrid(*axes), (1, 2, -1))
    factors = np.exp(prior.log_factor(points))
    assert factors.mean() == pytest.approx(1, abs=1e-3)
    assert points[0, 0, factors.argmax()] % 360 == pytest.approx(359, abs=1)


def test_summaries_undo_label_switching_and_ignore_a_lesser_mode():
    random = np.random.default_rng(0)
    samples = random.normal([[0, 60], [0.2, 25]], 0.5, (8000, 2, 2))
    samples[:2000, 1, 0] += 120
    samples[..., 0] %= 360
    samples[::5] = samples[::5, ::-1]
    field = FieldOfView(((0, 360), (0, 180)))
    found = summarise(samples, np.full(8000, 1 / 8000), field, 10.0, 1000).trial(0)
    lower = found.polar_deg.argmax()
    assert np.cos(np.radians(found.azimuth_deg)).min() > np.cos(np.radians(0.25))
    np.testing.assert_allclose(found.polar_interval95_deg[lower], [59.02, 60.98], atol=0.05)
    np.testing.assert_allclose(
        found.azimuth_interval68_deg[lower] - found.azimuth_deg[lower], [-0.5, 0.5], atol=0.04
    )
    assert found.azimuth_std_deg[1 - lower] > 40


def test_the_outputs_describe_one_posterior():
    found = estimator(UCA3D, 2, PAPERS_VIEW).estimate(simulate(UCA3D, CASE_STUDY, [20, 10])).trial(0)
    bound_deg = doabench.crb(UCA3D, azimuth_deg=[30, 120], polar_deg=[60, 25], snr_db=[20, 10], snapshots=256)
    std_deg = np.column_stack([found.azimuth_std_deg, found.polar_std_deg])
    np.testing.assert_allclose(std_deg, bound_deg, rtol=0.15)
    assert (np.abs(found.directions_deg - CASE_STUDY) < 4 * std_deg).all()
    assert (
        np.abs(np.tensordot(found.weights, found.samples_deg, 1) - found.directions_deg) < 0.2 * std_deg
    ).all()
    np.testing.assert_allclose(np.diff(found.polar_interval95_deg)[:, 0], 3.92 * std_deg[:, 1], rtol=0.1)
    np.testing.assert_allclose(found.snr_db, [20, 10], atol=1)
    assert found.converged and found.weights.sum() == pytest.approx(1) and len(found.weights) <= 1000


HARD_CASES = {
    "same azimuth": (UCA3D, [[60, 60], [60, 25]], {"snr_db": 20}, {}, 0.4),
    "either side of north": (UCA3D, [[359, 60], [1, 100]], {"snr_db": 20}, {}, 0.4),
    "a view past 360": (UCA3D, [[359, 60], [1, 100]], {"snr_db": 20}, {"view": {"azimuth": [340, 380]}}, 0.4),
    "north itself": (UCA3D, [[0, 70]], {"snr_db": 20}, {}, 0.25),
    "the pole": (UCA3D, [[0, 0], [120, 50]], {"snr_db": 20}, {}, 0.3),
    "coherent": (UCA3D, CASE_STUDY, {"snr_db": 20, "coherent": True}, {}, 0.35),
    "coherent on a line": (ULA, [10, 20], {"snr_db": 20, "coherent": True}, {}, 0.1),
    "50 dB": (UCA3D, CASE_STUDY, {"snr_db": 50}, {}, 0.01),
    "50 dB beside 0 dB": (UCA3D, CASE_STUDY, {"snr_db": [50, 0]}, {}, 2.5),
    "no noise": (UCA3D, CASE_STUDY, {"snr_db": 0, "noise": 0}, {}, 1e-4),
    "one snapshot": (NESTED, [-20], {"snr_db": 40, "snapshots": 1}, {}, 0.3),
    "the paper's likelihood": (UCA3D, CASE_STUDY, {"snr_db": 20}, {"likelihood": "deterministic"}, 0.3),
}


@pytest.mark.parametrize("trials", [1, pytest.param(10, marks=pytest.mark.slow)])
@pytest.mark.parametrize("case", HARD_CASES)
def test_hard_cases(case, trials):
    array, truth_deg, scene, options, limit_deg = HARD_CASES[case]
    data = simulate(array, truth_deg, trials=trials, **scene)
    found = estimator(array, len(truth_deg), **options).estimate(data)
    assert found.converged.all()
    assert errors_deg(found, truth_deg).max() < limit_deg
    assert array.dims == 1 or ((found.azimuth_deg >= 0) & (found.azimuth_deg <= 360)).all()


def test_counts_differ_within_a_batch():
    scenes = [simulate(ULA, truth, 5) for truth in ([], [-30, 10], [40])]
    data = Data.from_snapshots(np.concatenate([scene.snapshots for scene in scenes]))
    found = estimator(ULA).estimate_with_count(data)
    np.testing.assert_allclose(found.angles_deg, [[np.nan] * 2, [-30, 10], [40, np.nan]], atol=0.5)
    assert found.log_evidence[0] == 0 and (found.log_evidence[1:] > 100).all()
    assert [samples.shape[1] for samples in found.samples_deg] == [0, 2, 1]


def test_sources_that_only_win_together_are_counted():
    array = doabench.array("ula", sensors=12)
    data = Data.from_snapshots(array.steering([-40, 0, 35]).sum(axis=1)[None, :, None])
    assert estimator(array).estimate(data).log_evidence[0] < 2
    np.testing.assert_allclose(
        estimator(array).estimate_with_count(data).angles_deg, [[-40, 0, 35]], atol=0.01
    )


def test_a_trial_depends_on_its_seed_alone():
    data, method = simulate(ULA, [-30, 10], 0, trials=3), estimator(ULA, 2)
    together, alone = method.estimate(data), method.estimate(data.select(slice(2, 3)))
    np.testing.assert_array_equal(together.samples_deg[2], alone.samples_deg[0])
    assert len(set(method.estimate(with_seeds(data, 3)).log_evidence)) == 3


@pytest.mark.parametrize("limit", [1, 20_000])
def test_the_work_limit_is_reported(limit):
    data, method = simulate(UCA3D, CASE_STUDY, 20), estimator(UCA3D, 2, max_evaluations=limit)
    for found in (method.estimate(data), method.estimate_with_count(data)):
        assert not found.converged[0] and found.evaluations[0] < limit + 50_000
        assert np.isfinite(found.directions_deg).all()


@pytest.mark.parametrize(
    ("array", "options", "message"),
    [
        (ULA, {"snr_prior_db": [40, -20]}, "low below high"),
        (ULA, {"snr_prior_db": [0, 9], "likelihood": "deterministic"}, "no snr_prior_db"),
        (ULA, {"prior_mean_deg": 10}, "needs both"),
        (ULA, {"prior_mean_deg": 100, "prior_std_deg": 5}, "outside the field of view"),
        (ULA, {"prior_mean_deg": 10, "prior_std_deg": 0}, "at least 1e-6"),
        (ULA, {"prior_mean_deg": [1, 2], "prior_std_deg": [1, 2, 3]}, "same form"),
        (UCA3D, {"prior_mean_deg": 10, "prior_std_deg": 5}, r"\[azimuth, polar\]"),
        (UCA3D, {"prior_mean_deg": [[1, 2], [3]], "prior_std_deg": 5}, r"\[azimuth, polar\]"),
        (ULA, {"live_points": 3}, "live_points"),
        (ULA, {"sources": 8}, "at most 7 sources"),
        (NESTED, {"sources": 10, "likelihood": "deterministic"}, "at most 9 sources"),
        (doabench.array("uca3d", radius=500), {}, "Narrow field_of_view_deg"),
    ],
)
def test_bad_options_are_explained(array, options, message):
    with pytest.raises(InputError, match=message):
        estimator(array, **options)


def test_the_papers_likelihood_refuses_to_count():
    with pytest.raises(UnsuitableError, match="prefers more sources"):
        estimator(ULA, likelihood="deterministic").estimate_with_count(simulate(ULA, [0], 0))


def test_the_manuals_example():
    page = (Path(__file__).parents[1] / "docs" / "nested-sampling.md").read_text(encoding="utf-8")
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    for result in ("found", "informed"):
        np.testing.assert_allclose(names[result].directions_deg, CASE_STUDY, atol=0.4)
