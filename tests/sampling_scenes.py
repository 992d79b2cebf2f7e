"""Scenes and independent reference values for the tests of nested sampling."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import logsumexp
from scipy.stats import multivariate_t

import doabench
from doabench.estimators.interface import Data, Problem
from doabench.estimators.nested_sampling import NestedSampling
from doabench.model.directions import separation_deg, unit_vectors
from doabench.model.field import field_of_view

UCA3D = doabench.array("uca3d")
ULA = doabench.array("ula", sensors=8)
NESTED = doabench.array("nested", inner=5, outer=5)
CASE_STUDY = np.array([[30.0, 60.0], [120.0, 25.0]])
PAPERS_VIEW = {"azimuth": [0, 180], "polar": [0, 90]}


def simulate(array, truth_deg, snr_db, snapshots=256, trials=1, seed=0, coherent=False, noise=1.0):
    random = np.random.default_rng(seed)
    response = array.response(unit_vectors(np.reshape(truth_deg, (-1, array.dims)).astype(float)))
    signals, hiss = (
        random.normal(size=(trials, rows, snapshots, 2)) @ [1, 1j] / np.sqrt(2)
        for rows in response.shape[::-1]
    )
    if coherent:
        signals[:] = signals[:, :1]
    y = response * 10 ** (np.asarray(snr_db) / 20) @ signals + noise * hiss
    return Data.from_snapshots(y, random.integers(2**62, size=trials))


def with_seeds(data, count):
    """The first trial, `count` times over."""
    return Data.from_covariance(data.covariance[:1].repeat(count, axis=0), data.length, np.arange(count))


def estimator(array, sources=1, view=None, **options):
    problem = Problem(array, sources, field_of_view(array, view))
    return NestedSampling(problem, NestedSampling.Options.checked(options, "nested-sampling"))


def errors_deg(found, truth_deg):
    """(trials, sources) great-circle errors, in the order of the truth."""
    truth_deg = np.reshape(truth_deg, (-1, found.directions_deg.shape[2])).astype(float)
    tables = separation_deg(truth_deg[:, None], found.directions_deg[:, None])
    return np.array([table[linear_sum_assignment(table**2)] for table in tables])


def literal_log_likelihood(array, data, parameters):
    """-T ln det C - M T ln (tr(C^-1 R) / tr R) at (points, sources, angles and SNR)."""
    response = array.response(unit_vectors(parameters[..., :-1]))
    model = np.eye(array.sensors) + response * 10 ** (parameters[:, None, :, -1] / 10) @ response.conj().mT
    misfit = np.linalg.solve(model, data.covariance[:1]).trace(axis1=1, axis2=2) / data.covariance[0].trace()
    return -data.length * (np.linalg.slogdet(model)[1] + array.sensors * np.log(misfit.real))


def quadrature(array, data, window, steps, prior_density):
    """ln Z for one source by the midpoint rule, over a (low, high) window for each parameter."""
    axes = [low + (high - low) * (np.arange(steps) + 0.5) / steps for low, high in window]
    points = np.stack(np.meshgrid(*axes), -1).reshape(-1, len(window))
    values = literal_log_likelihood(array, data, points[:, None])
    return logsumexp(values, b=prior_density(points)) + np.log(np.ptp(window, axis=1) / steps).sum()


def importance_sampling(array, data, centre, spread, draws=20_000):
    """The log integral of L over the one mode near `centre`, (sources, angles and SNR), to about 0.01."""
    mean, covariance = centre.ravel(), np.diag(np.broadcast_to(spread, centre.shape).ravel() ** 2)
    for seed in range(3):
        proposal = multivariate_t(mean, covariance, df=8, seed=seed)
        points = proposal.rvs(draws)
        logs = literal_log_likelihood(array, data, points.reshape(-1, *centre.shape)) - proposal.logpdf(
            points
        )
        weights = np.exp(logs - logs.max())
        mean, covariance = np.average(points, 0, weights), np.cov(points.T, aweights=weights)
    return logsumexp(logs) - np.log(draws)
