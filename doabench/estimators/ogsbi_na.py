"""Off-grid sparse Bayesian inference on a linear array's covariance: OGSBI-NA, and the solver of OGSBI-NC.

The covariance is taken as a sparse sum of responses on a grid, plus noise, with a Gaussian error. EM learns a
variance for each grid point and moves the points. It assumes uncorrelated sources and white noise.
"""

from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field, model_validator

from doabench.estimators import needs
from doabench.estimators.eigen import leading_eigenvectors
from doabench.estimators.estimates import Estimates
from doabench.estimators.grid import GridStep
from doabench.estimators.interface import Data, Estimator, Problem, Spectrum
from doabench.estimators.likelihood.fitting import Likelihood
from doabench.estimators.likelihood.samples import real_samples
from doabench.estimators.likelihood.scoring import Fit
from doabench.estimators.offgrid.iteration import ANGLE, MU
from doabench.estimators.offgrid.solver import Solver, on_a_line
from doabench.estimators.screening import Screen
from doabench.estimators.sparse import IterationOptions, unrefined
from doabench.model.fisher import COMMON_PHASE, FIXED_PHASE, PHASE
from doabench.model.types import Floats

_AS_PRINTED = {
    "normalise": False,
    "loading": 0,
    "accelerate": False,
    "prune": 0,
    "merge": False,
    "refit": False,
}
_SPARES = 3


class CovarianceOgsbi(Estimator):
    """Off-grid sparse Bayesian inference on the difference co-array."""

    class Options(IterationOptions):
        grid_deg: GridStep | None = None
        redundancy: Literal["average", "keep"] | None = None
        as_printed: bool = False
        normalise: bool = True
        loading: Annotated[float, Field(ge=0, le=10)] = 0.5
        accelerate: bool = True
        prune: Annotated[float, Field(ge=0, lt=1)] = 1e-4
        merge: bool = True
        refit: bool = True

        @model_validator(mode="before")
        @classmethod
        def _as_printed_sets_defaults(cls, values: dict[str, Any]) -> dict[str, Any]:
            return _AS_PRINTED | values if values.get("as_printed") else values

    rank: ClassVar[int] = 2

    def __init__(self, problem: Problem, options: Options) -> None:
        super().__init__(problem, options)
        needs.line(problem)
        needs.identifiable(problem, self.noncircular)
        self.solver = Solver(problem, options, self.rank)
        self._screen = Screen(problem, on_a_line(self.solver.grid))
        self._likelihood = Likelihood(problem, self.noncircular)

    def check_snapshots(self, length: int) -> None:
        if not self.options.loading:
            needs.snapshots(length, 2 * self.problem.array.sensors // self.rank, "Leave loading on.")

    def correlation_limit(self) -> float:
        return 0.0

    def phase(self, data: Data) -> tuple[Floats, bool]:
        """Each trial's common non-circular phase in radians, and whether it is known."""
        return np.zeros(len(data)), True

    def samples(self, data: Data, phase: Floats) -> tuple[Floats, Floats]:
        """The covariances that are fitted, and what a power of 1 in them stands for."""
        samples, scales = real_samples(data, self.rank, phase, least_noise=0.0)
        return (
            (samples, scales)
            if self.options.normalise
            else (samples * scales[:, None, None], np.ones(len(data)))
        )

    def _look_again(self, data: Data, fit: Fit) -> Floats:
        """A fit's weight mutes its strongest sources, so any that drop out are put back."""
        sample = self.samples(data, fit.sources[:1, PHASE])[0][0]
        found = self._read_out(self.solver.solve_again(sample, data.length, fit))
        dropped = (np.abs(fit.sources[:, :1] - found[:, 0]) > self.solver.coarse.step / 2).all(axis=1)
        return np.concatenate([found, fit.sources[dropped, :3]])

    def _read_out(self, points: Floats) -> Floats:
        """The strongest sources' unit vectors. A refit also gets those that come close, to choose among.

        One source's power may be split over neighbouring points.
        """
        count = self.problem.sources
        reach = self.solver.fine.step * (0.5 if self.options.refit else 1.01)
        groups = []
        rest = sorted(zip(*points[[MU, ANGLE]][:, points[MU] > 0].tolist(), strict=True), reverse=True)
        while rest:
            peak = rest[0][1]
            near = [point for point in rest if abs(point[1] - peak) <= reach]
            rest = [point for point in rest if abs(point[1] - peak) > reach]
            total = sum(power for power, _ in near)
            groups.append(
                (total, sum(power * angle for power, angle in near) / total)
                if self.options.merge
                else near[0]
            )
        groups = sorted(groups, reverse=True)[: count + _SPARES * self.options.refit]
        return on_a_line(np.array([angle for power, angle in groups if power > 0.4 * groups[:count][-1][0]]))

    def estimate(self, data: Data) -> Estimates:
        phase, known = self.phase(data)
        samples = self.samples(data, phase)[0]

        def find(trial: int, fit: Fit | None) -> Floats:
            if fit is not None:
                return self._look_again(data.select(slice(trial, trial + 1)), fit)
            grid = self.solver.grid
            if self.options.prune and self._screen.cuts:
                (values,), (vectors,) = leading_eigenvectors(
                    data.covariance[trial, None], self.problem.sources
                )
                grid = grid[self._screen.promising(values, vectors)]
            return self._read_out(self.solver.solve(samples[trial], data.length, grid))

        if not self.options.refit:
            return unrefined(self.problem, len(data), find)
        return self._likelihood.refit(data, find, phases=FIXED_PHASE if known else COMMON_PHASE, phase=phase)

    def spectrum(self, data: Data) -> Spectrum:
        first = data.select(slice(1))
        samples, scales = self.samples(first, self.phase(first)[0])
        angles, power = self.solver.solve(samples[0], data.length, self.solver.grid)[[ANGLE, MU]]
        return Spectrum(np.degrees(angles[power > 0, None]), scales[0] * power[power > 0], stems=True)
