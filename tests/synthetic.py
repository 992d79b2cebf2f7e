"""Snapshots and bounds written straight from their definitions, apart from doabench's own."""

import numpy as np

import doabench

NESTED = doabench.array("nested", inner=5, outer=5)
TWO = np.array([-50.0, 30.0])
ELEVEN = np.arange(-50.0, 51, 10)


def ula(sensors, spacing=0.5):
    return doabench.array("ula", sensors=sensors, spacing=spacing)


def steering(array, directions_deg):
    """(..., sources) angles on a line, or (..., sources, 2) otherwise, to (..., sensors, sources)."""
    angles = np.radians(directions_deg)
    if array.dims == 1:
        return np.exp(-2j * np.pi * array.positions[:, :1] * np.sin(angles)[..., None, :])
    azimuth, polar = angles[..., 0], angles[..., 1]
    u = np.stack([np.sin(polar) * np.cos(azimuth), np.sin(polar) * np.sin(azimuth), np.cos(polar)], -2)
    return np.exp(-2j * np.pi * array.positions @ u)


def snapshots(
    array, directions_deg, snr_db, length, trials, *, phase_deg=None, offset_deg=0, coherent=False, seed=0
):
    """Snapshots and true directions. With `phase_deg` the waveforms are real; `snr_db` None is no noise."""
    random = np.random.default_rng(seed)
    directions = np.asarray(directions_deg, float)
    truth = directions + random.uniform(-offset_deg, offset_deg, (trials,) + (1,) * directions.ndim)

    def gaussian(*shape):
        return (random.standard_normal(shape) + 1j * random.standard_normal(shape)) / np.sqrt(2)

    s = gaussian(trials, 1 if coherent else len(directions), length) * np.ones((len(directions), 1))
    if phase_deg is not None:
        s = np.sqrt(2) * s.real * np.exp(-1j * np.radians(phase_deg))[..., None]
    if snr_db is None:
        return steering(array, truth) @ s, truth
    s = s * 10 ** (np.asarray(snr_db)[..., None] / 20)
    return steering(array, truth) @ s + gaussian(trials, array.sensors, length), truth


def exact_snapshots(array, directions_deg, length=60, phase_deg=0.0):
    """Noise-free snapshots of real waveforms whose sample correlations are exactly zero."""
    waveforms = np.linalg.qr(np.random.default_rng(0).standard_normal((length, len(directions_deg))))[0].T
    return steering(array, np.array(directions_deg)) @ waveforms * np.exp(-1j * np.radians(phase_deg))


def rmse(found, truth):
    return np.sqrt(np.mean((found.angles_deg - truth) ** 2))


def mean_bound(array, truth, snr_db, length, kind, phase_deg=0.0):
    """The root of the mean variance over sources and the first hundred trials."""
    phases = np.broadcast_to(phase_deg, truth.shape)
    each = [
        doabench.crb(array, angles, snr_db=snr_db, snapshots=length, kind=kind, phase_deg=phase)
        for angles, phase in zip(truth[:100], phases, strict=False)
    ]
    return np.sqrt(np.mean(np.square(each)))
