"""The array and covariance that a classical method works on: the sensors, a subarray, or the virtual line."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil
from typing import Annotated

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import Field, StrictBool

from doabench.errors import Keys, UnsuitableError
from doabench.estimators import needs
from doabench.estimators.eigen import leading_eigenvectors
from doabench.estimators.interface import Data, Problem
from doabench.model.array import MAX_SENSORS, Array
from doabench.model.coarray import VirtualLine, virtual_sensors
from doabench.model.types import Complexes


class SmoothingOptions(Keys):
    smoothing: StrictBool | Annotated[int, Field(ge=2)] = False
    """Forward-backward spatial smoothing: true, or the number of sensors in a subarray."""


@dataclass(frozen=True)
class Aperture:
    """`transform` takes the sensors' covariances to those of `array`, adding up to `looks` to their rank
    for each snapshot. A uniform line's sensors are in rising order."""

    array: Array
    transform: Callable[[Complexes], Complexes]
    looks: int = 1
    correlation_limit: float = 0.9

    def covariance(self, data: Data) -> Complexes:
        return np.ascontiguousarray(self.transform(data.covariance))

    def signal_subspace(self, data: Data, sources: int) -> Complexes:
        """(trials, sources, sensors)."""
        return leading_eigenvectors(self.covariance(data), sources)[1]

    def check_rank(
        self, length: int, rank: int, remedy: str = "Use ml, or smoothing on a uniform line."
    ) -> None:
        needs.snapshots(length, ceil(rank / self.looks), remedy)


def physical(problem: Problem, smoothing: bool | int) -> Aperture:
    """The sensors themselves or, with smoothing, one subarray."""
    if smoothing:
        return _smoothed(problem, smoothing)
    needs.fewer_sources_than_sensors(problem)
    order = problem.array.positions[:, 0].argsort()
    if not problem.array.is_uniform_line or (np.diff(order) == 1).all():
        return Aperture(problem.array, lambda covariance: covariance)
    return Aperture(
        Array(problem.array.positions[order]), lambda covariance: covariance[:, order[:, None], order]
    )


def virtual(problem: Problem) -> Aperture:
    """The hole-free part of the difference co-array."""
    lattice = needs.lattice(problem)
    sensors = virtual_sensors(problem.array)
    needs.at_most(problem, sensors - 1, "with this array's hole-free co-array")
    if sensors > MAX_SENSORS:
        raise UnsuitableError(f"The co-array has {sensors} virtual sensors, past the limit of {MAX_SENSORS}.")
    return Aperture(
        Array(lattice.spacing * np.arange(sensors)), VirtualLine(lattice).covariance, sensors, 0.0
    )


def _smoothed(problem: Problem, smoothing: bool | int) -> Aperture:
    lattice = needs.uniform_line(problem, "Smoothing")
    sensors, order = problem.array.sensors, lattice.indices.argsort()
    size = max(2 * (sensors + 1) // 3, min(problem.sources + 1, sensors)) if smoothing is True else smoothing
    if size > sensors:
        raise UnsuitableError(f"A subarray of {size} does not fit in {sensors} sensors.")
    needs.at_most(problem, size - 1, f"with subarrays of {size} sensors")

    def smooth(covariance: Complexes) -> Complexes:
        windows = sliding_window_view(covariance[:, order[:, None], order], (size, size), axis=(1, 2))
        forward = np.einsum("tiimn->tmn", windows) / (sensors - size + 1)
        return np.asarray((forward + forward[:, ::-1, ::-1].conj()) / 2)

    return Aperture(Array(lattice.spacing * np.arange(size)), smooth, 2 * (sensors - size + 1), 1.0)
