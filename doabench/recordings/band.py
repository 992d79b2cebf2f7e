"""Narrowband snapshots from wideband samples."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from doabench.errors import InputError
from doabench.model.types import Complexes

_TAPERED = 0.05  # of the samples at each end, so that strong signals outside the band do not leak in


@dataclass(frozen=True)
class Band:
    """The frequencies to keep. `centre_hz` is the one that the receiver shifted to zero."""

    frequency_hz: float
    bandwidth_hz: float
    sample_rate_hz: float
    centre_hz: float = 0.0


def default_bandwidth_hz(frequency_hz: float, aperture: float) -> float:
    """Narrow enough that the phase across `aperture` wavelengths varies by a tenth of a turn at most."""
    return frequency_hz * min(0.05, 0.1 / aperture)


def narrowband(samples: NDArray[Any], band: Band) -> tuple[Complexes, float]:
    """The Fourier coefficients inside the band, which are independent snapshots, and their mean frequency.

    `samples` is (sensors, time), and the snapshots are (sensors, coefficients).
    """
    real = not np.iscomplexobj(samples)
    length, half = samples.shape[1], band.sample_rate_hz / 2
    lowest, highest = band.centre_hz - (0 if real else half), band.centre_hz + half
    if not lowest < band.frequency_hz < highest:
        raise InputError(
            f"The recording covers {lowest:.9g} to {highest:.9g} Hz, so it has nothing at "
            f"{band.frequency_hz:.9g} Hz."
        )
    frequencies, transform = (np.fft.rfftfreq, np.fft.rfft) if real else (np.fft.fftfreq, np.fft.fft)
    bins_hz = band.centre_hz + frequencies(length, 1 / band.sample_rate_hz)
    kept = np.abs(bins_hz - band.frequency_hz) <= band.bandwidth_hz / 2
    if not kept.any():
        raise InputError(
            f"{length} samples are too few for a band {band.bandwidth_hz:.4g} Hz wide. Record for longer, or "
            f"set bandwidth_hz to {band.sample_rate_hz / length:.4g} or more."
        )
    from_end = np.minimum(np.arange(length), np.arange(length)[::-1]) + 0.5
    window = np.sin(np.pi / 2 * np.minimum(from_end / (_TAPERED * length), 1)) ** 2
    snapshots = np.array([transform(channel * window)[kept] for channel in samples])
    power = (np.abs(snapshots) ** 2).sum(axis=0) + np.finfo(float).tiny
    return snapshots, float(np.average(bins_hz[kept], weights=power))
