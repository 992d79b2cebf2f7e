"""The general sampler and its parts, on problems with exact answers."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp
from scipy.stats import kstest

from doabench.estimators.sampling import elementary
from doabench.estimators.sampling.ellipsoid import draw_inside, enclose
from doabench.estimators.sampling.families import Families
from doabench.estimators.sampling.labels import fit_frame, relabel
from doabench.estimators.sampling.sampler import Sampler

quick = settings(derandomize=True, deadline=None, max_examples=60)


def run(log_likelihood, components, periodic, seed=0, live_points=400, limit=10**8):
    random = np.random.default_rng(seed)
    sampler = Sampler(
        lambda points, _: log_likelihood(points), components, np.array(periodic), live_points, random
    )
    return sampler.run(0.1, limit)


def log_normal(offsets, std):
    return -((offsets / std) ** 2) / 2 - math.log(std * math.sqrt(2 * math.pi))


@quick
@given(st.floats(-1e5, 1e5), st.floats(1e-300, 1e300), st.floats(-50, 50))
def test_polynomials_match_the_library(turns, positive, power):
    angle = 2 * math.pi * math.remainder(turns, 1)
    assert elementary.cos_sin(turns) == pytest.approx((math.cos(angle), math.sin(angle)), abs=1e-12)
    assert elementary.log(positive) == pytest.approx(math.log(positive), rel=1e-15, abs=1e-15)
    assert elementary.exp(power) == pytest.approx(math.exp(power), rel=1e-12)


@quick
@given(st.integers(0, 10**6), st.integers(1, 6))
def test_every_permutation_and_turn_of_a_point_gets_one_labelling(seed, components):
    random, periodic = np.random.default_rng(seed), np.array([True, False])
    points = random.random((components, 2, 50))
    frame = fit_frame(random.random((components, 2, 3)))
    other = points[random.permutation(components)]
    other[:, 0] += random.integers(-2, 3, (components, 50))
    before = points.copy()
    proper = relabel(points, frame, periodic)
    relabel(other, frame, periodic)
    np.testing.assert_allclose(other, points, atol=1e-12)
    np.testing.assert_array_equal(proper, (points == before).all(axis=(0, 1)))
    assert relabel(points, frame, periodic).all()


@pytest.mark.parametrize("size", [1, 2, 5, 6])
def test_the_ellipsoid_holds_its_points_and_is_drawn_from_evenly(size):
    random = np.random.default_rng(size)
    points = 0.5 + 0.01 * (random.normal(size=(size, size)) @ random.normal(size=(size, 300)))[None]
    centre, axes, _ = enclose(points)
    drawn = draw_inside(
        centre, axes, random.random((size + 2, 20_000)), fit_frame(points), np.zeros(size, bool)
    )
    given_ones, drawn_ones = (np.linalg.solve(axes, each[0] - centre[:, None]) for each in (points, drawn))
    assert np.linalg.norm(given_ones, axis=0).max() < 1
    assert kstest(np.linalg.norm(drawn_ones, axis=0) ** size, "uniform").pvalue > 1e-3
    np.testing.assert_allclose(np.atleast_2d(np.cov(drawn_ones)) * (size + 2), np.eye(size), atol=0.05)


@pytest.mark.parametrize("size", [1, 4, 16])
def test_a_normalised_gaussian_has_unit_evidence(size):
    """In 16 dimensions the sampler walks; in fewer it draws from ellipsoids."""

    def log_likelihood(points):
        return log_normal(points[0] - 0.5, 0.03).sum(axis=0)

    runs = [run(log_likelihood, 1, [False] * size, seed) for seed in range(6)]
    assert abs(np.mean([each.log_evidence for each in runs])) < 3.5 * runs[0].log_evidence_error / np.sqrt(6)
    information = size * (-0.5 - math.log(0.03 * math.sqrt(2 * math.pi)))
    assert runs[0].log_evidence_error == pytest.approx(math.sqrt(information / 400), rel=0.35)
    spread = np.sqrt(np.mean((runs[0].points[0] - 0.5) ** 2 @ runs[0].weights))
    assert spread == pytest.approx(0.03, rel=0.08)


def test_exchangeable_modes_across_a_seam_are_all_counted_and_labelled_alike():
    def log_likelihood(points):
        offsets = (points[:, None, 0] - np.array([[0.0], [0.3]]) + 0.5) % 1 - 0.5
        logs = log_normal(offsets, 0.01)
        return logsumexp([logs[0, 0] + logs[1, 1], logs[0, 1] + logs[1, 0]], axis=0)

    runs = [run(log_likelihood, 2, [True], seed) for seed in range(10)]
    assert np.mean([each.log_evidence for each in runs]) == pytest.approx(math.log(2), abs=0.13)
    assert runs[0].points.std(axis=2).max() < 0.03


def test_a_flat_likelihood_ends_at_once():
    flat = run(lambda points: np.full(points.shape[2], 3.0), 2, [False])
    assert (flat.log_evidence, flat.evaluations, flat.converged) == (pytest.approx(3), 400, True)


def test_an_endless_peak_stops_at_the_work_limit():
    endless = run(lambda points: -20 * np.log(points.sum(axis=(0, 1))), 1, [False] * 3, limit=50_000)
    assert not endless.converged
    assert 50_000 <= endless.evaluations < 100_000


def test_only_a_takeover_counts_as_excess_kinship():
    random, fair, taken = np.random.default_rng(0), Families(400), Families(400)
    for _ in range(30):
        fair.renew(random.permutation(400)[:300], random.permutation(300)[:100])
        taken.renew(np.arange(100, 400), np.full(100, 299))
    assert fair.excess_kinship < 0.02
    assert taken.excess_kinship > 0.9
