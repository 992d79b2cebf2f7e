"""OGSBI-NC: off-grid sparse Bayesian inference for non-circular signals (doi 10.3390/s23218907).

It is OGSBI-NA on the snapshots and their conjugates together, which adds the sum co-array to the difference
co-array. It assumes uncorrelated real waveforms that share one phase.
"""

import numpy as np

from doabench.errors import UnsuitableError
from doabench.estimators.interface import Data, Problem
from doabench.estimators.ogsbi_na import CovarianceOgsbi
from doabench.model.types import Floats


class NoncircularOgsbi(CovarianceOgsbi):
    """Off-grid sparse Bayesian inference on the sum and difference co-arrays, for one common phase."""

    noncircular = True
    common_phase = True
    rank = 1

    class Options(CovarianceOgsbi.Options):
        phase_deg: float | None = None

    def __init__(self, problem: Problem, options: Options) -> None:
        super().__init__(problem, options)
        array = problem.array
        if options.phase_deg is None and np.abs(array.positions[:, 0]).min() > array.aperture / 4:
            raise UnsuitableError("To estimate the phase it needs a sensor near the origin. Give phase_deg.")
        sines = np.linspace(-1, 1, int(8 * array.aperture) + 8, endpoint=False)
        self._beams = array.steering(np.degrees(np.arcsin(sines))).conj()

    def phase(self, data: Data) -> tuple[Floats, bool]:
        """Where sum and difference co-arrays share a lag, their data differ by twice the phase.

        Summing over beams pairs the equal lags, on any line; the trace takes out the noise's lag.
        """
        if self.options.phase_deg is not None:
            return np.full(len(data), np.radians(self.options.phase_deg)), True
        powers = (self._beams * (data.covariance @ self._beams.conj())).sum(axis=1).real
        powers = powers / np.trace(data.covariance, axis1=1, axis2=2).real[:, None] - 1
        squares = (self._beams * (data.pseudo_covariance @ self._beams)).sum(axis=1)
        return -np.angle((powers * squares).sum(axis=1)) / 2, False
