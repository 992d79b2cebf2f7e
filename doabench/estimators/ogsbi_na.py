"""Off-grid sparse Bayesian inference on a linear array's covariance: OGSBI-NA, and the solver of OGSBI-NC.

The covariance is taken as a sparse sum of responses on a grid, plus noise, with a Gaussian error. EM learns a
variance for each grid point and moves the points. It assumes uncorrelated sources and white noise.
"""

from math import radians
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from doabench.errors import Keys, UnsuitableError
from doabench.estimators import needs
from doabench.estimators.estimates import Estimates
from doabench.estimators.grid import GridStep, multiples, off_grid_step_deg
from doabench.estimators.interface import Data, Estimator, Problem, Spectrum
from doabench.estimators.likelihood.fitting import Likelihood
from doabench.estimators.likelihood.samples import real_samples
from doabench.estimators.offgrid.iteration import ANGLE, MU, VARIANCE, Settings, iterate
from doabench.estimators.offgrid.whitening import Averaged, Kept
from doabench.model.coarray import virtual_sensors
from doabench.model.fisher import COMMON_PHASE, FIXED_PHASE
from doabench.model.types import Floats

MAX_GRID_POINTS = 4000
_AS_PRINTED = {
    "normalise": False,
    "loading": 0,
    "accelerate": False,
    "prune": 0,
    "merge": False,
    "refit": False,
}
_SIGNIFICANT = 2.5  # standard deviations
_SPARES = 3


class CovarianceOgsbi(Estimator):
    """Off-grid sparse Bayesian inference on the difference co-array."""

    class Options(Keys):
        grid_deg: GridStep | None = None
        redundancy: Literal["average", "keep"] | None = None
        as_printed: bool = False
        normalise: bool = True
        loading: Annotated[float, Field(ge=0, le=10)] = 0.5
        accelerate: bool = True
        prune: Annotated[float, Field(ge=0, lt=1)] = 1e-4
        merge: bool = True
        refit: bool = True
        tolerance: PositiveFloat = 1e-3
        max_iterations: Annotated[int, Field(ge=1, le=100_000)] = 500

        @model_validator(mode="before")
        @classmethod
        def _as_printed_sets_defaults(cls, values: dict[str, Any]) -> dict[str, Any]:
            return _AS_PRINTED | values if values.get("as_printed") else values

    rank: ClassVar[int] = 2

    def __init__(self, problem: Problem, options: Options) -> None:
        super().__init__(problem, options)
        needs.line(problem)
        needs.identifiable(problem, self.noncircular)
        step_deg = options.grid_deg or off_grid_step_deg(problem.array)
        low, high = problem.field_of_view.limits_deg[0]
        if (high - low) / step_deg > MAX_GRID_POINTS:
            raise UnsuitableError(
                f"Its grid would pass the limit of {MAX_GRID_POINTS} points. Narrow field_of_view_deg."
            )
        grid_deg = multiples(low, high, step_deg)
        self._grid = np.radians(grid_deg[np.abs(grid_deg) < 90])  # at endfire the slope is zero
        needs.at_most(problem, len(self._grid), "on this grid")
        limits = (radians(low), radians(high), radians(step_deg))
        self._settings = Settings(
            *limits, options.accelerate, options.prune, options.tolerance, options.max_iterations
        )
        self._rows: Kept | Averaged = Kept(problem.array, self.rank)
        # The paper averages; that needs a co-array with a long run of lags.
        redundant = self.noncircular and virtual_sensors(problem.array) >= problem.array.sensors
        if options.redundancy == "average" or (options.redundancy is None and redundant):
            self._rows = Averaged(problem.array, needs.lattice(problem), self.rank)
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

    def solve(self, sample: Floats, snapshots: int) -> Floats:
        """The grid points that remain, as `iterate` gives them but without the noise.

        Loading the weight hides the mismatch between grid and sources, and with it any very weak source.
        So if too few stand out, the load is lowered towards the noise power, and the grid starts again from
        the points already settled.
        """
        values = np.linalg.eigvalsh(sample)
        gain = max(1, self.problem.array.sensors / self.problem.sources)
        floor, grid = self.options.loading * gain * values.mean(), self._grid
        noise = max(
            values[: max(1, len(values) - self.rank * self.problem.sources)].mean(), 1e-6 * values[-1]
        )
        # Where sources fill the array, a load below the median eigenvalue hides little at low SNR.
        least = max(2 * noise, min(2 * values[len(values) // 2], 50 * noise))
        best, most_clear = np.zeros((4, 0)), -1
        while True:
            trial = self._rows.whiten(sample, max(floor - values[0], 0.0), snapshots)
            points = iterate(trial, grid, self._settings)[:, :-1]
            clear = points[ANGLE, points[MU] > _SIGNIFICANT * np.sqrt(points[VARIANCE])]
            if len(clear) > most_clear:
                best, most_clear = points, len(clear)
            if most_clear >= self.problem.sources or floor < least:
                return best
            floor, grid = max(floor / 20, noise), self._grid.copy()
            grid[np.abs(self._grid - clear[:, None]).argmin(axis=1)] = clear

    def _read_out(self, points: Floats) -> list[float]:
        """The strongest sources' angles. A refit also gets those that come close, and chooses among them.

        One source's power may be split over neighbouring points.
        """
        count = self.problem.sources
        reach = self._settings.step * (0.5 if self.options.refit else 1.01)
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
        most = count + _SPARES * self.options.refit
        groups = sorted(groups, reverse=True)[:most]
        angles = [angle for power, angle in groups if power > 0.4 * groups[:count][-1][0]]
        return angles + [np.nan] * (most - len(angles))

    def estimate(self, data: Data) -> Estimates:
        phase, known = self.phase(data)
        found = [self._read_out(self.solve(sample, data.length)) for sample in self.samples(data, phase)[0]]
        directions_deg = np.degrees(found)[..., None]
        if not self.options.refit:
            return Estimates(directions_deg).ordered()
        return self._likelihood.refit(
            data, directions_deg, phases=FIXED_PHASE if known else COMMON_PHASE, phase=phase
        )

    def spectrum(self, data: Data) -> Spectrum:
        first = data.select(slice(1))
        samples, scales = self.samples(first, self.phase(first)[0])
        angles, power = self.solve(samples[0], data.length)[[ANGLE, MU]]
        return Spectrum(np.degrees(angles[power > 0, None]), scales[0] * power[power > 0], stems=True)
