"""Snapshots y = A s + n of a scene."""

from dataclasses import dataclass

import numpy as np

from doabench.model.array import Array, pair_distances
from doabench.model.directions import unit_vectors
from doabench.model.scene import ArrayErrors, Noise, Scene
from doabench.model.streams import Stream, estimator_seeds, generators
from doabench.model.truth import true_directions_deg, true_phases_deg
from doabench.model.types import Complexes, Floats, Ints

_NOISE_CHUNK = 2**14  # samples drawn at once, which stay in the cache
_PAM_LEVELS = 4


@dataclass(frozen=True)
class Simulated:
    """(trials, sensors, snapshots) samples, (trials, sources, dims) truth, and the estimators' seeds."""

    snapshots: Complexes
    truth_deg: Floats
    seeds: Ints


def simulate(scene: Scene, trials: range) -> Simulated:
    """These consecutive trials. A trial is the same whichever others come with it."""
    truth_deg = true_directions_deg(scene, trials)
    gains = np.sqrt(scene.snr) * np.exp(-1j * np.radians(true_phases_deg(scene, trials)))
    vectors = unit_vectors(truth_deg if scene.sources.moving else truth_deg[:1])
    mixing = _response(scene, vectors, trials) * gains[:, None]
    if scene.sources.largest_correlation:
        mixing = mixing @ _root(scene.sources.correlation_matrix)
    snapshots = mixing @ _waveforms(scene, trials).swapaxes(1, 2)
    _add_noise(snapshots, scene, trials)
    return Simulated(snapshots, truth_deg, estimator_seeds(scene.seed, trials))


def _waveforms(scene: Scene, trials: range) -> Floats | Complexes:
    """(trials, snapshots, sources), independent and of unit power."""
    sources = scene.sources
    parts = np.empty((len(trials), scene.snapshots, sources.count * (1 if sources.noncircular else 2)))
    gaussian = sources.signal.endswith("gaussian")
    for trial, generator in zip(parts, generators(scene.seed, Stream.SIGNALS, trials), strict=True):
        (generator.standard_normal if gaussian else generator.random)(out=trial)
    if not gaussian:
        levels = _PAM_LEVELS if sources.signal == "pam" else 2
        parts = (np.floor(parts * levels) - (levels - 1) / 2) / np.sqrt((levels**2 - 1) / 12)
    if sources.noncircular:
        return parts
    parts *= np.sqrt(0.5)
    return parts.view(complex)


def _add_noise(snapshots: Complexes, scene: Scene, trials: range) -> None:
    """Noise is drawn snapshot by snapshot, so a longer record begins with the shorter one."""
    sensors = scene.array.sensors
    colour = _noise_root(scene.noise, scene.array) if scene.noise != Noise() else None
    step = min(scene.snapshots, max(1, _NOISE_CHUNK // sensors))
    buffer = np.empty((step, 2 * sensors))
    for trial, generator in zip(snapshots, generators(scene.seed, Stream.NOISE, trials), strict=True):
        for start in range(0, scene.snapshots, step):
            draws = generator.standard_normal(out=buffer[: scene.snapshots - start])
            draws *= 0.5**0.5
            noise = draws.view(complex).T
            trial[:, start : start + step] += noise if colour is None else colour @ noise


def _noise_root(noise: Noise, array: Array) -> Complexes:
    power = 10 ** ((np.array(noise.power_db or 0) + np.linspace(0, noise.spread_db, array.sensors)) / 10)
    correlation = _root(noise.correlation ** (2 * pair_distances(array.positions)))
    return np.asarray(np.sqrt(power / power.mean())[:, None] * correlation, dtype=complex)


def _response(scene: Scene, vectors: Floats, trials: range) -> Complexes:
    """The real array's (trials, sensors, sources) response, with its errors."""
    array, errors = scene.array, scene.array_errors
    response = array.response(vectors)
    if errors == ArrayErrors():
        return response
    each = generators(scene.seed, Stream.ARRAY_ERRORS, trials)
    draws = np.array([generator.standard_normal((array.sensors, 5)) for generator in each])
    # A linear array's sensors slip along its line; any other's slip along all three axes.
    slips = errors.position * draws[..., :3] * ([1, 0, 0] if array.dims == 1 else 1)
    response = response * np.exp(-2j * np.pi * slips @ vectors.swapaxes(1, 2))
    if errors.coupling:
        response = _coupling(errors, array) @ response
    gains = 10 ** (errors.gain_db * draws[..., 3] / 20) * np.exp(
        1j * np.radians(errors.phase_deg) * draws[..., 4]
    )
    return np.asarray(gains[..., None] * response)


def _coupling(errors: ArrayErrors, array: Array) -> Complexes:
    """Ones on the diagonal. Elsewhere, the coupling falls as 1 / distance and lags as a wave does."""
    steps = 2 * pair_distances(array.positions) + np.eye(array.sensors)
    phase = np.radians(errors.coupling_phase_deg) - np.pi * (steps - 1)
    return np.where(np.eye(array.sensors), 1, errors.coupling / steps * np.exp(1j * phase))


def _root(correlation: Floats) -> Floats:
    """The Cholesky factor of a matrix that may be singular, so that coherent sources are exact copies."""
    root = np.linalg.cholesky(correlation + 1e-11 * np.eye(len(correlation)))
    return np.asarray(root * (root.diagonal() > 1e-4))
