"""The conventional beamformer: the peaks of a^H R a.

With one source it is the maximum-likelihood estimate. With more, each one's sidelobes bias the others.
"""

from typing import ClassVar

import numpy as np

from doabench.estimators.apertures import SmoothingOptions, physical
from doabench.estimators.interface import Data, Problem
from doabench.estimators.scanning import Scan, ScanOptions
from doabench.model.types import Complexes, Floats


def loaded_root(covariance: Complexes, loading: float) -> Complexes:
    """The lower Cholesky factors, after adding `loading` times the mean power to the diagonal."""
    mean_power = covariance.diagonal(axis1=1, axis2=2).real.mean(axis=1)[:, None, None]
    load = max(loading, 1e-11) * mean_power * np.eye(covariance.shape[1])
    return np.asarray(np.linalg.cholesky(covariance + load), dtype=complex)


class Bartlett(Scan):
    """The conventional (delay-and-sum) beamformer."""

    density: ClassVar = {1: (6.0, 0.25), 2: (2.5, 2.5)}  # its peaks are a whole beam wide

    class Options(ScanOptions, SmoothingOptions):
        pass

    def __init__(self, problem: Problem, options: Options) -> None:
        self._aperture = physical(problem, options.smoothing)
        super().__init__(problem, options, self._aperture.array)

    def vectors(self, data: Data) -> Complexes:
        if (
            data.has_snapshots
            and data.length < self._aperture.array.sensors
            and self._aperture.array is self.problem.array
        ):
            return np.asarray(data.snapshots.swapaxes(1, 2) / np.sqrt(data.length))
        return loaded_root(self._aperture.covariance(data), 0).swapaxes(1, 2)

    def power(self, values: Floats) -> Floats:
        return values / self._aperture.array.sensors**2
