"""Non-circular MUSIC (Abeida and Delmas 2006): MUSIC on the snapshots and their conjugates together.

It assumes strictly non-circular sources, with any phases, and white noise.
"""

import numpy as np

from doabench.estimators import needs
from doabench.estimators.eigen import leading_eigenvectors
from doabench.estimators.interface import Data, Problem
from doabench.estimators.likelihood.samples import real_samples
from doabench.estimators.scanning import Scan, ScanOptions
from doabench.model.types import Complexes, Floats


class NoncircularMusic(Scan):
    """MUSIC for real waveforms, which finds up to twice as many sources."""

    Options = ScanOptions
    noncircular = True

    def __init__(self, problem: Problem, options: ScanOptions) -> None:
        sensors = problem.array.sensors
        needs.at_most(problem, 2 * sensors - 1 - problem.array.dims, f"with {sensors} sensors")
        super().__init__(problem, options, problem.array)

    def correlation_limit(self) -> float:
        return 0.9

    def check_snapshots(self, length: int) -> None:
        needs.snapshots(length, self.problem.sources, "Use ml-nc.")

    def vectors(self, data: Data) -> Complexes:
        rows = leading_eigenvectors(real_samples(data, 1)[0].astype(complex), self.problem.sources)[1].real
        real, imaginary = np.split(rows, 2, axis=2)
        return real + 1j * imaginary

    def power(self, values: Floats) -> Floats:
        return 1 / np.maximum(self.problem.array.sensors - values / 2, 1e-13)
