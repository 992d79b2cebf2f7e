"""The minimum-variance distortionless-response beamformer (Capon 1969): the peaks of 1 / (a^H R^-1 a).

It needs as many snapshots as sensors, or diagonal loading. Coherent sources cancel without smoothing.
"""

import numpy as np
from pydantic import NonNegativeFloat

from doabench.estimators.apertures import SmoothingOptions, physical
from doabench.estimators.bartlett import loaded_root
from doabench.estimators.interface import Data, Problem
from doabench.estimators.scanning import Scan, ScanOptions
from doabench.model.types import Complexes, Floats


class Mvdr(Scan):
    """Capon's adaptive beamformer."""

    sign = -1.0

    class Options(ScanOptions, SmoothingOptions):
        loading: NonNegativeFloat = 0.0

    def __init__(self, problem: Problem, options: Options) -> None:
        self._aperture = physical(problem, options.smoothing)
        super().__init__(problem, options, self._aperture.array)

    def correlation_limit(self) -> float:
        return self._aperture.correlation_limit

    def check_snapshots(self, length: int) -> None:
        if not self.options.loading:
            self._aperture.check_rank(length, self._aperture.array.sensors, "Set loading, such as 0.01.")

    def vectors(self, data: Data) -> Complexes:
        root = loaded_root(self._aperture.covariance(data), self.options.loading)
        return np.asarray(np.linalg.inv(root).conj(), dtype=complex)

    def power(self, values: Floats) -> Floats:
        return 1 / values
