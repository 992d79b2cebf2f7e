"""Sample covariances in the real form of `doabench.model.fisher`, and fits turned back into estimates."""

import numpy as np

from doabench.estimators.estimates import Estimates, standard_errors
from doabench.estimators.interface import Data
from doabench.estimators.likelihood.scoring import Fit
from doabench.model.directions import directions_deg
from doabench.model.fisher import PHASE, POWER, variances
from doabench.model.types import Floats

_LEAST_NOISE = 1e-10  # of the mean power; it keeps noise-free data from having an infinite likelihood


def real_samples(
    data: Data, rank: int, phase: Floats | None = None, least_noise: float = _LEAST_NOISE
) -> tuple[Floats, Floats]:
    """Each trial's S, scaled to a mean power of 1 and with any `phase` taken out, and that scale."""
    covariance = data.covariance
    trials, sensors, _ = covariance.shape
    samples = np.empty((trials, 2 * sensors, 2 * sensors))
    upper = lower = covariance
    if rank == 1:
        pseudo = data.pseudo_covariance * (1 if phase is None else np.exp(2j * phase)[:, None, None])
        upper, lower = covariance + pseudo, covariance - pseudo
    samples[:, :sensors, :sensors], samples[:, sensors:, :sensors] = upper.real, upper.imag
    samples[:, :sensors, sensors:], samples[:, sensors:, sensors:] = -lower.imag, lower.real
    diagonals = samples.reshape(trials, -1)[:, :: 2 * sensors + 1]
    scales = diagonals.sum(axis=1) / (2 * sensors)
    samples /= scales[:, None, None]
    diagonals += least_noise
    return samples, scales


def fitted_estimates(fits: list[Fit], scales: Floats, snapshots: int, dims: int, rank: int) -> Estimates:
    """Directions with their standard errors, powers, phases from -90 to 90 degrees, and the noise power."""
    sources = np.array([fit.sources for fit in fits])
    count = sources.shape[1]
    arcs = np.array([variances(fit.fisher)[: dims * count] for fit in fits]).reshape(-1, dims, count)
    std_deg = np.degrees(np.sqrt(arcs / snapshots)).swapaxes(1, 2)
    arc_per_angle = sources[..., 2] if dims == 1 else np.hypot(sources[..., 0], sources[..., 1])
    std_deg[..., 0] /= np.maximum(arc_per_angle, 1e-150)
    std_deg[std_deg > 360] = np.inf
    per_source = standard_errors(std_deg) | {"powers": sources[..., POWER] * (scales[:, None] * rank / 2)}
    if rank == 1:
        per_source["phases_deg"] = (np.degrees(sources[..., PHASE]) + 90) % 180 - 90
    per_trial = {"noise_power": scales * np.array([fit.noise for fit in fits])}
    return Estimates(directions_deg(sources[..., :3], dims), per_source, per_trial).ordered()
