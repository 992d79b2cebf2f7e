"""What root-MUSIC and ESPRIT share: both find the factor z by which a wave turns from sensor to sensor."""

from typing import ClassVar

import numpy as np

from doabench.errors import Keys
from doabench.estimators import needs
from doabench.estimators.apertures import Aperture, SmoothingOptions, physical
from doabench.estimators.estimates import Estimates
from doabench.estimators.interface import Data, Estimator, Problem
from doabench.model.types import Complexes


class PhaseSteps(Estimator):
    """A method for a uniform line that needs no grid."""

    Options: ClassVar[type[Keys]] = SmoothingOptions

    def __init__(self, problem: Problem, options: SmoothingOptions, aperture: Aperture | None = None) -> None:
        super().__init__(problem, options)
        if aperture is None:
            needs.uniform_line(problem)
        self._aperture = aperture or physical(problem, options.smoothing)
        self._per_sine = -2 * np.pi * needs.lattice(problem).spacing
        self._low, self._high = np.sin(np.radians(problem.field_of_view.limits_deg[0]))

    def correlation_limit(self) -> float:
        return self._aperture.correlation_limit

    def check_snapshots(self, length: int) -> None:
        self._aperture.check_rank(length, self.problem.sources)

    def steps(self, subspace: Complexes) -> Complexes:
        """At least as many values of z as there are sources, for each trial's signal subspace."""
        raise NotImplementedError

    def estimate(self, data: Data) -> Estimates:
        """Take the values nearest to the arc of the unit circle that is in view, and move them onto it."""
        steps = self.steps(self._aperture.signal_subspace(data, self.problem.sources))
        middle = (self._low + self._high) / 2
        logs = np.log(steps * np.exp(-1j * self._per_sine * middle) + 1e-300)
        sines = middle + logs.imag / self._per_sine
        in_view = sines.clip(self._low, self._high)
        if steps.shape[1] > self.problem.sources:
            distances = np.hypot(logs.real, (sines - in_view) * self._per_sine)
            in_view = np.take_along_axis(in_view, distances.argsort(axis=1)[:, : self.problem.sources], 1)
        return Estimates(np.degrees(np.arcsin(np.sort(in_view, axis=1)))[..., None])
