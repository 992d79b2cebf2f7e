"""Counting the sources from eigenvalues, for estimators that must be told how many there are."""

from dataclasses import replace
from typing import Any

import numpy as np

from doabench.errors import UnsuitableError
from doabench.estimators.estimates import Estimates, gathered
from doabench.estimators.interface import Data, Estimator, Problem, Spectrum
from doabench.model.array import Array
from doabench.model.coarray import VirtualLine, virtual_sensors
from doabench.model.types import Complexes, Floats, Ints

COUNT_RULES = ("auto", "mdl", "aic", "sorte")


def count_sources(rule: str, data: Data, array: Array) -> Ints:
    """The number of sources in each trial.

    `sorte` uses the virtual line where that is longer than the array. `auto` is `mdl`, corrected for few
    snapshots; where that leaves hardly any noise eigenvalues, it asks `sorte` whether there are more sources.
    """
    sparse = virtual_sensors(array) > array.sensors
    if rule == "sorte":
        covariance = data.covariance
        return _sorte(
            _eigenvalues(
                VirtualLine(array.lattice).covariance(covariance) if array.lattice and sparse else covariance
            )
        )
    counts = _information_criterion(_eigenvalues(data.covariance), data.length, rule)
    crowded = np.flatnonzero(counts >= array.sensors - 3)
    if rule == "auto" and sparse and crowded.size:
        counts[crowded] = np.maximum(counts[crowded], count_sources("sorte", data.select(crowded), array))
    return counts


def _eigenvalues(covariance: Complexes) -> Floats:
    """Rising magnitudes, relative to the largest, with rounding errors levelled."""
    values = np.sort(np.abs(np.linalg.eigvalsh(covariance)), axis=1)
    return np.asarray(np.maximum(values / values[:, -1:], 1e-13))


def _information_criterion(rising: Floats, length: int, rule: str) -> Ints:
    """Wax and Kailath (1985). With fewer snapshots than sensors, the two swap roles."""
    from scipy.special import digamma

    size, samples = sorted((rising.shape[1], length))
    rising = rising[:, -size:]
    noise = np.arange(1, size + 1)
    misfit = samples * (noise * np.log(rising.cumsum(axis=1) / noise) - np.log(rising).cumsum(axis=1))
    if rule == "auto":  # Bartlett's correction: scale each misfit to the mean that many snapshots give noise
        looks = samples - size + noise
        expected = noise * (digamma(noise * looks) - np.log(noise)) - digamma(looks).cumsum()
        misfit[:, 1:] *= (noise**2 - 1)[1:] / (2 * samples * expected[1:])
    parameters = (size - noise) * (size + noise)
    return np.asarray(
        (misfit + parameters * (np.log(samples) / 2 if rule != "aic" else 1))[:, ::-1].argmin(axis=1)
    )


def _sorte(rising: Floats) -> Ints:
    """He, Cichocki, Xie and Choi (2010): the sharpest fall in the variance of the remaining gaps."""
    gaps = np.diff(rising, axis=1)
    taken = np.arange(1, gaps.shape[1] + 1)
    variance = (gaps**2).cumsum(axis=1) / taken - (gaps.cumsum(axis=1) / taken) ** 2 + 1e-30
    # The variance of very few gaps is often tiny by chance, so a sixth of them always count as noise.
    fewest = max(2, gaps.shape[1] // 6)
    return np.asarray(1 + (variance[:, fewest - 1 : -1] / variance[:, fewest:])[:, ::-1].argmin(axis=1))


class Counted(Estimator):
    """A method that is first told a count of the sources. Its estimates are padded with NaN."""

    def __init__(self, kind: type[Estimator], options: Any, problem: Problem, rule: str) -> None:
        super().__init__(problem, options)
        if rule == "sorte" and max(problem.array.sensors, virtual_sensors(problem.array)) < 4:
            raise UnsuitableError("SORTE needs at least 4 sensors.")
        self._kind = kind
        self._rule = rule
        self._own_count = rule == "auto" and kind.counts_sources
        self._prepared = {1: kind(problem, options)}

    def check_snapshots(self, length: int) -> None:
        self._prepared[1].check_snapshots(length)
        if length < 3 and not self._own_count:
            raise UnsuitableError(f"Sources cannot be counted from {length} snapshots. Give their number.")

    def correlation_limit(self) -> float:
        return self._prepared[1].correlation_limit()

    def _for_count(self, count: int) -> Estimator:
        """The estimator for this many sources, or for as many as the method can take."""
        if count not in self._prepared:
            try:
                self._prepared[count] = self._kind(replace(self.problem, sources=count), self.options)
            except UnsuitableError:
                self._prepared[count] = self._for_count(count - 1)
        return self._prepared[count]

    def estimate(self, data: Data) -> Estimates:
        if self._own_count:
            return self._prepared[1].estimate_with_count(data)
        counts = count_sources(self._rule, data, self.problem.array)
        groups = {int(count): np.flatnonzero(counts == count) for count in np.unique(counts) if count}
        parts = [(rows, self._for_count(count).estimate(data.select(rows))) for count, rows in groups.items()]
        return gathered(parts, len(data), self.problem.array.dims)

    def spectrum(self, data: Data) -> Spectrum | None:
        count = int(self.estimate(data.select(slice(1))).count[0])
        return self._for_count(max(count, 1)).spectrum(data)

    def unrefined_grid_deg(self) -> Floats | None:
        return self._prepared[1].unrefined_grid_deg()
