"""What root-MUSIC and ESPRIT share: both find the factor z by which a wave turns from sensor to sensor."""

from typing import ClassVar

import numpy as np

from doabench.compiled import kernel
from doabench.errors import Keys
from doabench.estimators import needs
from doabench.estimators.apertures import Aperture, SmoothingOptions, physical
from doabench.estimators.estimates import Estimates
from doabench.estimators.interface import Data, Estimator, Problem
from doabench.model.types import Complexes, Floats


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
        steps = self.steps(self._aperture.signal_subspace(data, self.problem.sources))
        return Estimates(_angles_deg(steps, self.problem.sources, self._per_sine, self._low, self._high))


@kernel
def _angles_deg(steps: Complexes, count: int, per_sine: float, low: float, high: float) -> Floats:
    """Take the values nearest to the arc of the unit circle that is in view, and move them onto it."""
    angles = np.zeros((len(steps), count, 1))
    middle = (low + high) / 2
    sines, distances = np.zeros(steps.shape[1]), np.zeros(steps.shape[1])
    for trial, values in enumerate(steps):
        for i, z in enumerate(values):
            turn = (np.arctan2(z.imag, z.real) - per_sine * middle + np.pi) % (2 * np.pi) - np.pi
            sine = middle + turn / per_sine
            sines[i] = min(max(sine, low), high)
            distances[i] = np.hypot(np.log(abs(z) + 1e-300), (sine - sines[i]) * per_sine)
        for k in range(count):  # the nearest that is left goes into its place in the order
            nearest, place = distances.argmin(), k
            angle, distances[nearest] = np.degrees(np.arcsin(sines[nearest])), np.inf
            while place and angles[trial, place - 1, 0] > angle:
                angles[trial, place, 0] = angles[trial, place - 1, 0]
                place -= 1
            angles[trial, place, 0] = angle
    return angles
