"""The Python interface to arrays, estimators and bounds."""

import pickle
from functools import lru_cache
from operator import index
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from doabench.errors import InputError
from doabench.estimators.estimates import Estimates, gathered
from doabench.estimators.interface import Data, Estimator
from doabench.estimators.registry import checked_options, method_class, prepare
from doabench.model.array import Array
from doabench.model.field import field_of_view
from doabench.model.geometries import build_array
from doabench.model.scene import correlation_matrix
from doabench.model.types import Complexes, Floats

_ENTRIES_AT_ONCE = 2**17  # a batch is taken in parts that stay in the processor's cache


def array(kind: str, **keys: Any) -> Array:
    """A sensor array, from the same keys as in a config: `array("nested", inner=5, outer=5)`."""
    return build_array(kind, keys)


def estimate(
    y: ArrayLike,
    array: Array,
    sources: int | str,
    method: str = "ml",
    *,
    field_of_view_deg: Any = None,
    seed: int = 0,
    **options: Any,
) -> Estimates:
    """The directions of the sources in `y`, which is (sensors, snapshots) or (trials, sensors, snapshots).

    `sources` is their number, or "auto", "mdl", "aic" or "sorte" to count them. `options` are the method's.
    Only methods that draw random numbers use `seed`.
    """
    snapshots = _snapshots(y, _array(array))
    estimator = _prepared(array, pickle.dumps((method, sources, field_of_view_deg, options)))
    estimator.check_snapshots(snapshots.shape[-1])
    seed = _whole(seed, "seed")

    def estimated(batch: Complexes, first_trial: int | None) -> Estimates:
        data = Data.from_snapshots(batch, np.array([seed] * len(batch)))
        _check_channels(data, first_trial)
        return estimator.estimate(data)

    if snapshots.ndim == 2:
        return estimated(snapshots[None], None).trial(0)
    trials, sensors, length = snapshots.shape
    step = max(1, _ENTRIES_AT_ONCE // (sensors * max(sensors, length // 4)))
    parts = [
        (np.arange(first, min(first + step, trials)), estimated(snapshots[first : first + step], first))
        for first in range(0, trials, step)
    ]
    return gathered(parts, trials, array.dims)


def crb(
    array: Array,
    angles_deg: ArrayLike | None = None,
    *,
    snr_db: ArrayLike,
    snapshots: int,
    kind: str = "stochastic",
    phase_deg: ArrayLike = 0.0,
    correlation: ArrayLike | None = None,
    azimuth_deg: ArrayLike | None = None,
    polar_deg: ArrayLike | None = None,
    elevation_deg: ArrayLike | None = None,
) -> Floats:
    """The Cramér-Rao bound on each source's standard deviation in degrees; NaN where there is no bound.

    In two dimensions the result is (sources, 2): azimuth, then polar angle. `snr_db` and `phase_deg` are one
    value or one per source. `correlation` is the sources' correlation matrix, or one value for every pair.
    """
    from doabench.model.bounds import bound_variances

    if _array(array).dims == 1:
        given, wanted = [angles_deg], "angles_deg"
    else:
        polar = polar_deg if elevation_deg is None else 90 - _numbers(elevation_deg, "elevation_deg")
        given, wanted = [azimuth_deg, polar], "azimuth_deg, with polar_deg or elevation_deg"
    if sum(angles is not None for angles in (angles_deg, azimuth_deg, polar_deg, elevation_deg)) != len(
        given
    ):
        raise InputError(f"This array takes {wanted}.")
    columns = [_numbers(angles, wanted) for angles in given]
    count = max(len(column) for column in columns)
    directions = np.column_stack([_per_source(column, wanted, count) for column in columns])
    if array.dims == 1 and np.abs(directions).max() > 90:
        raise InputError("angles_deg are from broadside, between -90 and 90.")
    if _whole(snapshots, "snapshots") < 1:
        raise InputError("snapshots must be at least 1.")
    snr = 10 ** (_per_source(snr_db, "snr_db", count) / 10)
    phases = _per_source(phase_deg, "phase_deg", count)
    matrix = None if correlation is None else _correlation(correlation, count, kind)
    std_deg = np.sqrt(bound_variances(kind, array, directions[None], snr, snapshots, phases, matrix)[0])
    if array.dims == 1:
        return np.asarray(std_deg[:, 0])
    sines = np.abs(np.sin(np.radians(directions[:, 1])))
    std_deg[:, 0] /= np.where(sines > 1e-9, sines, np.nan)
    return np.asarray(std_deg)


@lru_cache(maxsize=16)
def _prepared(array: Array, request: bytes) -> Estimator:
    """The rest of the arguments come pickled, because lists and dictionaries have no hash."""
    method, sources, limits_deg, options = pickle.loads(request)
    name = str(method).lower()
    count = sources.lower() if isinstance(sources, str) else _whole(sources, "sources")
    return prepare(
        method_class(name), checked_options(name, options), array, count, field_of_view(array, limits_deg)
    )


def _array(value: object) -> Array:
    if not isinstance(value, Array):
        raise InputError(
            "The array must come from doabench.array(), such as doabench.array('ula', sensors=8)."
        )
    return value


def _whole(value: Any, name: str) -> int:
    try:
        if index(value) >= 0:
            return index(value)
    except TypeError:
        pass
    raise InputError(f"{name} must be a whole number, not {value!r:.60}.")


def _numbers(values: Any, name: str) -> Floats:
    try:
        numbers = np.atleast_1d(np.asarray(values, dtype=float))
        if numbers.ndim == 1 and numbers.size and np.isfinite(numbers).all():
            return numbers
    except (TypeError, ValueError):
        pass
    raise InputError(f"Expected a finite number or a list of them for {name}, not {values!r:.60}.")


def _per_source(values: Any, name: str, count: int) -> Floats:
    numbers = _numbers(values, name)
    if len(numbers) not in (1, count):
        raise InputError(f"Give one value for {name}, or one for each of the {count} sources.")
    return np.broadcast_to(numbers, count)


def _correlation(value: ArrayLike, count: int, kind: str) -> Complexes:
    if kind not in ("stochastic", "deterministic"):
        raise InputError(f"The {kind} bound is for uncorrelated sources. Use stochastic or deterministic.")
    return correlation_matrix(value, count, 1e-9)


def _snapshots(y: ArrayLike, array: Array) -> Complexes:
    try:
        snapshots = np.asarray(y, dtype=complex)
    except (TypeError, ValueError):
        raise InputError("The snapshots must be an array of numbers.") from None
    if snapshots.ndim == 1:
        snapshots = snapshots[:, None]
    if snapshots.ndim not in (2, 3) or snapshots.shape[-2] != array.sensors or not snapshots.size:
        turned = (
            " Swap its last two axes." if snapshots.shape[-1:] == (array.sensors,) and snapshots.size else ""
        )
        raise InputError(
            f"The data have shape {snapshots.shape}, but this array needs ({array.sensors}, snapshots) or "
            f"(trials, {array.sensors}, snapshots).{turned}"
        )
    return snapshots


def _check_channels(data: Data, first_trial: int | None) -> None:
    powers = data.covariance.diagonal(0, 1, 2).real
    if not (powers.min() > 0 and powers.max() < np.inf):
        trial, sensor = np.argwhere(~((powers > 0) & (powers < np.inf)))[0]
        where = "" if first_trial is None else f" in trial {first_trial + trial}"
        fault = "is dead (all zeros)" if powers[trial, sensor] == 0 else "holds NaN or infinite samples"
        raise InputError(
            f"Sensor {sensor}, counted from 0, {fault}{where}. Leave it out of the data and the array, as "
            "drop_sensors does for a recording."
        )
