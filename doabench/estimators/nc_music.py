"""Non-circular MUSIC (Abeida and Delmas 2006): MUSIC on the snapshots and their conjugates together.

It assumes strictly non-circular sources, with any phases, and white noise.
"""

import numpy as np
from scipy.linalg.lapack import dsyevx

from doabench.estimators import needs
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
        samples = real_samples(data, 1)[0]
        leading = {"range": "I", "il": samples.shape[1] + 1 - self.problem.sources, "iu": samples.shape[1]}
        rows = np.array([dsyevx(sample, **leading)[1].T for sample in samples])
        real, imaginary = np.split(rows, 2, axis=2)
        return np.asarray(real + 1j * imaginary)

    def power(self, values: Floats) -> Floats:
        return 1 / np.maximum(self.problem.array.sensors - values / 2, 1e-13)
