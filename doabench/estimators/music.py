"""MUSIC (Schmidt 1986): the directions whose response lies nearest to the signal subspace.

It assumes white noise, fewer sources than sensors and, without smoothing, sources that are not coherent.
"""

import numpy as np

from doabench.estimators.apertures import Aperture, SmoothingOptions, physical
from doabench.estimators.interface import Data, Problem
from doabench.estimators.scanning import Scan, ScanOptions
from doabench.model.types import Complexes, Floats


class Music(Scan):
    """MUSIC on any array, with optional spatial smoothing."""

    class Options(ScanOptions, SmoothingOptions):
        pass

    def __init__(self, problem: Problem, options: Options, aperture: Aperture | None = None) -> None:
        self._aperture = aperture or physical(problem, options.smoothing)
        super().__init__(problem, options, self._aperture.array)

    def correlation_limit(self) -> float:
        return self._aperture.correlation_limit

    def check_snapshots(self, length: int) -> None:
        self._aperture.check_rank(length, self.problem.sources)

    def vectors(self, data: Data) -> Complexes:
        return self._aperture.signal_subspace(data, self.problem.sources)

    def power(self, values: Floats) -> Floats:
        return 1 / np.maximum(self._aperture.array.sensors - values, 1e-13)
