"""A recording, from its file to data in doabench's own convention."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from doabench.errors import InputError
from doabench.estimators.interface import Data
from doabench.model.array import Array
from doabench.model.types import Complexes
from doabench.recordings import channels
from doabench.recordings.band import Band, default_bandwidth_hz, narrowband
from doabench.recordings.formats import Samples, read_samples
from doabench.recordings.settings import Settings

ASSUMED_SNAPSHOTS = 1000


@dataclass(frozen=True)
class Recording:
    """One trial of `data` from the sensors of `array` that were kept, with exp(-j) steering."""

    array: Array
    data: Data
    steering_sign: int
    length_known: bool
    notes: list[str]


def load_recording(settings: Settings, folder: Path, array: Array, array_hz: float | None) -> Recording:
    """Read, check and calibrate a recording. `array_hz` turned the array's metres into wavelengths."""
    kept = channels.kept_sensors(settings.drop_sensors, array.sensors)
    used = Array(array.positions[kept], array.kind)
    gains = channels.gains(settings.calibration, folder, array.sensors, kept)
    samples = read_samples(folder / settings.file, settings.variable, array.sensors)
    if settings.holds == "covariance":
        covariance = channels.square(samples, array.sensors)[np.ix_(kept, kept)]
        channels.refuse_gaps(covariance, kept, covariance=True)
        length = settings.snapshots or ASSUMED_SNAPSHOTS
        power = np.abs(covariance.diagonal() / gains**2)
        channels.refuse_dead(power, kept, length)
        weights = _weights(gains, power, settings.equalise)
        covariance = channels.hermitian(covariance * np.outer(weights, weights.conj()))
        sign = settings.steering_sign or -1
        data = Data.from_covariance(_with_minus_sign(covariance, sign)[None], length)
        notes = [] if settings.snapshots else [_UNKNOWN_LENGTH]
        return Recording(used, data, sign, settings.snapshots is not None, notes)

    values = channels.by_sensor(samples, settings, array.sensors)[kept]
    if settings.snapshots not in (None, values.shape[1]):
        message = f"The file holds {values.shape[1]} snapshots, not {settings.snapshots}. Leave this key out."
        raise InputError(message, ("snapshots",))
    channels.refuse_gaps(values, kept, covariance=False)
    # Real samples have no convention to choose: the wave reaches the nearer sensor first.
    sign = settings.steering_sign or (-1 if np.iscomplexobj(values) else 1)
    snapshots, notes = _snapshots(values, _band(settings, samples, values, array_hz, used.aperture))
    power = (np.abs(snapshots / gains[:, None]) ** 2).mean(axis=1)
    channels.refuse_dead(power, kept, snapshots.shape[1])
    snapshots = snapshots * _weights(gains, power, settings.equalise)[:, None]
    return Recording(used, Data.from_snapshots(_with_minus_sign(snapshots, sign)[None]), sign, True, notes)


_UNKNOWN_LENGTH = (
    f"The number of snapshots in the covariance is not given, so methods assume {ASSUMED_SNAPSHOTS}, "
    "and no uncertainty is shown."
)


def _weights(gains: Complexes, power: NDArray[Any], equalise: bool) -> Complexes:
    """What each channel is multiplied by."""
    return np.asarray(1 / (gains * np.sqrt(power)) if equalise else 1 / gains)


def _with_minus_sign(values: Complexes, steering_sign: int) -> Complexes:
    return values.conj() if steering_sign > 0 else values


def _band(
    settings: Settings, samples: Samples, values: NDArray[Any], array_hz: float | None, aperture: float
) -> Band | None:
    """The band to cut out, or None if the samples are snapshots as they stand."""
    frequency_hz = settings.frequency_hz or array_hz
    rate_hz = settings.sample_rate_hz or samples.sample_rate_hz
    if array_hz and frequency_hz and abs(frequency_hz / array_hz - 1) > 1e-3:
        message = f"The array's frequency_hz is {array_hz:.9g}, and this one must be the same."
        raise InputError(message, ("frequency_hz",))
    if not np.iscomplexobj(values):
        if not (frequency_hz and rate_hz):
            needed = " and ".join(
                name
                for name, given in (("frequency_hz", frequency_hz), ("sample_rate_hz", rate_hz))
                if not given
            )
            raise InputError(
                f"The samples are real, so choosing a band needs {needed}. Or give complex snapshots."
            )
        centre_hz = 0.0
    elif settings.frequency_hz or settings.bandwidth_hz:
        if not (frequency_hz and rate_hz):
            raise InputError("Choosing a band needs frequency_hz and sample_rate_hz.")
        centre_hz = samples.centre_hz or frequency_hz
    else:
        if array_hz and samples.centre_hz and abs(array_hz / samples.centre_hz - 1) > 1e-3:
            raise InputError(
                f"The recording is centred on {samples.centre_hz:.9g} Hz, but the array's frequency_hz is "
                f"{array_hz:.9g}. Correct that, or set bandwidth_hz to take only a band around it."
            )
        return None
    bandwidth_hz = settings.bandwidth_hz or default_bandwidth_hz(frequency_hz, aperture)
    return Band(frequency_hz, bandwidth_hz, rate_hz, centre_hz)


def _snapshots(values: NDArray[Any], band: Band | None) -> tuple[Complexes, list[str]]:
    if band is None:
        return values.astype(complex), []
    snapshots, mean_hz = narrowband(values, band)
    note = (
        f"The snapshots are the Fourier coefficients within {band.bandwidth_hz / 2:.4g} Hz of "
        f"{band.frequency_hz:.9g} Hz."
    )
    if abs(mean_hz / band.frequency_hz - 1) > 5e-3:
        note += f" Their power is centred on {mean_hz:.5g} Hz: for a tone, set frequency_hz to that."
    return snapshots, [note]
