"""Which values belong to which sensor, and whether each sensor's channel is sound."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from doabench.config.matrices import read_matrix
from doabench.config.tables import parse_number
from doabench.errors import InputError
from doabench.model.types import Bools, Complexes, Floats, Ints
from doabench.recordings.formats import Samples
from doabench.recordings.settings import Settings

_DEAD_DB = 30
_ROUNDING = 1e-3  # text files often hold only four digits


def by_sensor(samples: Samples, settings: Settings, sensors: int) -> NDArray[Any]:
    """(sensors, time) samples. The axes are taken from the number of sensors."""
    values = np.atleast_2d(samples.values.squeeze() if samples.values.ndim > 2 else samples.values)
    if settings.iq and np.iscomplexobj(values):
        raise InputError("iq pairs up real channels, but the recording is already complex.", ("iq",))
    channels = 2 * sensors if settings.iq else sensors
    told = samples.sensors_in or settings.sensors_in
    lengths = dict(zip(("rows", "columns"), values.shape, strict=False)) if values.ndim == 2 else {}
    fitting = [axis for axis, length in lengths.items() if length == channels and told in (None, axis)]
    if not fitting or not values.size:
        paired = 2 * sensors in values.shape and not (settings.iq or np.iscomplexobj(values))
        raise InputError(
            f"The recording is {_shape(values)}, but the array needs {channels} {told or 'rows or columns'}."
            + (" If they are pairs of I and Q, set iq: interleaved or iq: blocks." if paired else "")
        )
    if len(fitting) == 2:
        raise InputError(
            f"The recording is {_shape(values)}, so it can be read either way round. "
            "Set sensors_in: rows, sensors_in: columns or holds: covariance."
        )
    values = values if fitting == ["rows"] else values.T
    if values.dtype.kind == "u":  # the offset of unsigned samples would pass for a source at broadside
        values = values - values.mean(axis=1, keepdims=True)
    if settings.iq:
        parts = (values[::2], values[1::2]) if settings.iq == "interleaved" else np.split(values, 2)
        return np.asarray(parts[0] + 1j * parts[1])
    return values if np.iscomplexobj(values) and values.imag.any() else values.real


def square(samples: Samples, sensors: int) -> Complexes:
    """A covariance of the right size."""
    values = samples.values.squeeze()
    if values.shape != (sensors, sensors):
        raise InputError(
            f"The covariance of {sensors} sensors is {sensors} x {sensors}, not {_shape(values)}."
        )
    if not np.iscomplexobj(values):
        raise InputError("The covariance is real, so it cannot tell a direction from its mirror image.")
    return values.astype(complex)


def hermitian(covariance: Complexes) -> Complexes:
    """A covariance without its rounding errors."""
    if np.abs(covariance - covariance.conj().T).max() > _ROUNDING * np.abs(covariance).max():
        raise InputError("The matrix is not Hermitian, so it is no covariance. Give both of its triangles.")
    values, vectors = np.linalg.eigh((covariance + covariance.conj().T) / 2)
    if values[0] < -_ROUNDING * np.abs(values).sum():
        raise InputError("The matrix has a negative eigenvalue, so it is no covariance.")
    return np.asarray((vectors * np.abs(values)) @ vectors.conj().T)


def kept_sensors(dropped: list[int], sensors: int) -> Ints:
    if dropped and max(dropped) >= sensors:
        message = f"There is no sensor {max(dropped)}: they are counted from 0 to {sensors - 1}."
        raise InputError(message, ("drop_sensors",))
    return np.setdiff1d(np.arange(sensors), np.array(dropped, np.int64))


def gains(calibration: Any, folder: Path, sensors: int, kept: Ints) -> Complexes:
    """The complex gain of each kept channel, from a list or a file."""
    if calibration is None:
        return np.ones(len(kept), complex)
    try:
        if isinstance(calibration, str):
            given = read_matrix(folder / calibration).squeeze()
        else:
            given = np.array([parse_number(str(gain).replace(" ", "")) for gain in calibration])
    except InputError as error:
        raise InputError(str(error), ("calibration",)) from None
    except (TypeError, ValueError):
        given = np.empty(0)
    if given.shape != (sensors,):
        message = (
            f"calibration must be a list or a file of {sensors} gains, such as 0.9+0.1j: one per sensor."
        )
        raise InputError(message, ("calibration",))
    refuse_channels(
        ~np.isfinite(given[kept]) | (given[kept] == 0), kept, "a gain that is zero or not a number"
    )
    return given[kept].astype(complex)


def refuse_channels(faulty: Bools, kept: Ints, fault: str) -> None:
    if faulty.all():
        raise InputError(f"Every channel has {fault}.")
    if faulty.any():
        numbers = ", ".join(map(str, kept[faulty]))
        subject = f"Channel {numbers} has" if faulty.sum() == 1 else f"Channels {numbers} have"
        raise InputError(f"{subject} {fault}. Add {numbers} to drop_sensors, which counts from 0.")


def refuse_gaps(values: NDArray[Any], kept: Ints, covariance: bool) -> None:
    """Name the channels that hold NaN or infinity, or that are stuck at one value while others vary."""
    missing = ~np.isfinite(values)
    # In a covariance, one bad channel spoils an entry of every other.
    faulty = missing.diagonal() if covariance and missing.diagonal().any() else missing.any(axis=1)
    refuse_channels(faulty, kept, "values that are NaN or infinite")
    stuck = (values == values[:, :1]).all(axis=1)
    if not covariance and not stuck.all():
        refuse_channels(stuck, kept, "the same value throughout")


def refuse_dead(power: Floats, kept: Ints, length: int) -> None:
    """In only a few snapshots, a sound channel may be weak because two waves cancel there."""
    refuse_channels(power <= 0, kept, "no signal")
    if length >= 10:
        weak = power < np.median(power) / 10 ** (_DEAD_DB / 10)
        refuse_channels(weak, kept, f"over {_DEAD_DB} dB less power than most")


def _shape(values: NDArray[Any]) -> str:
    return " x ".join(map(str, values.shape)) or "one number"
