"""Difference and sum co-arrays, and the covariance of the virtual uniform line."""

import numpy as np

from doabench.model.array import POSITION_TOLERANCE, Array, Lattice
from doabench.model.types import Complexes, Floats, Ints


def difference_weights(lattice: Lattice) -> Ints:
    """How many sensor pairs have each lag 0, 1, 2, ... (eq. 11 and 23 of the first paper)."""
    lags = np.subtract.outer(lattice.indices, lattice.indices)
    return np.bincount(lags[lags >= 0])


def sum_weights(lattice: Lattice) -> Ints:
    """How many ordered sensor pairs have each sum of indices 0, 1, 2, ... (eq. 12 and 23)."""
    return np.bincount(np.add.outer(lattice.indices, lattice.indices).ravel())


def unbroken(weights: Ints) -> int:
    """The number of lags, from 0, before the first hole."""
    return int(np.append(weights, 0).argmin())


def virtual_sensors(array: Array) -> int:
    """The length of the hole-free virtual line that the difference co-array gives; 0 off a lattice."""
    return unbroken(difference_weights(array.lattice)) if array.lattice else 0


def most_sources(array: Array, noncircular: bool) -> int:
    """How many uncorrelated sources have no more unknowns than the co-arrays have real measurements."""
    first, second = np.triu_indices(array.sensors)
    codes = array.positions @ np.array(
        [1, np.pi, np.e]
    )  # equal vectors, and hardly any others, get equal codes
    measurements = 2 * (_distinct(np.abs(codes[first] - codes[second])) - 1)
    if noncircular:
        measurements += 2 * _distinct(codes[first] + codes[second])
    return measurements // (1 + array.dims + noncircular)


def _distinct(values: Floats) -> int:
    return 1 + int((np.diff(np.sort(values)) > 4 * POSITION_TOLERANCE).sum())


class VirtualLine:
    """Averages a covariance over equal lags, on the hole-free part of the difference co-array."""

    def __init__(self, lattice: Lattice) -> None:
        weights = difference_weights(lattice)
        self.sensors = unbroken(weights)
        lags = np.subtract.outer(lattice.indices, lattice.indices).ravel()
        used = np.flatnonzero((lags >= 0) & (lags < self.sensors))
        self._order = used[np.argsort(lags[used], kind="stable")]
        self._weights = weights[: self.sensors]
        self._toeplitz = np.subtract.outer(*2 * [np.arange(self.sensors)]) + self.sensors - 1

    def covariance(self, covariance: Complexes) -> Complexes:
        """(trials, sensors, sensors) to the Toeplitz matrices whose squares are the smoothed covariances."""
        pairs = covariance.reshape(len(covariance), -1)[:, self._order]
        means = np.add.reduceat(pairs, np.cumsum(self._weights) - self._weights, axis=1) / self._weights
        return np.asarray(
            np.concatenate([means[:, :0:-1].conj(), means], axis=1).take(self._toeplitz, axis=1)
        )
