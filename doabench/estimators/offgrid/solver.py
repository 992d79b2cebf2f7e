"""The runs of the iteration that one trial takes: on which points, and with which weight."""

from math import radians
from typing import Any

import numpy as np

from doabench.errors import UnsuitableError
from doabench.estimators import needs
from doabench.estimators.grid import multiples, nearest_points, off_grid_step_deg
from doabench.estimators.interface import Problem
from doabench.estimators.likelihood.scoring import Fit
from doabench.estimators.offgrid.iteration import ANGLE, MU, VARIANCE, Settings, iterate
from doabench.estimators.offgrid.whitening import Averaged, Kept
from doabench.model.coarray import virtual_sensors
from doabench.model.directions import unit_vectors
from doabench.model.fisher import ON_A_LINE, PHASE, POWER, response_rows
from doabench.model.types import Floats

MAX_GRID_POINTS = 4000
_SIGNIFICANT = 2.5  # standard deviations
_COARSE_POINTS = 80  # at least


class Solver:
    """Angles are in radians. A result is what `iterate` gives, without the noise."""

    def __init__(self, problem: Problem, options: Any, rank: int) -> None:
        self._problem, self._loading, self._rank = problem, options.loading, rank
        array, (low, high) = problem.array, problem.field_of_view.limits_deg[0]
        step_deg = options.grid_deg or off_grid_step_deg(array)
        if (high - low) / step_deg > MAX_GRID_POINTS:
            raise UnsuitableError(
                f"Its grid would pass the limit of {MAX_GRID_POINTS} points. Narrow field_of_view_deg."
            )
        grid_deg = multiples(low, high, step_deg)
        self.grid = np.radians(grid_deg[np.abs(grid_deg) < 90])  # at endfire the slope is zero
        needs.at_most(problem, len(self.grid), "on this grid")
        stride = min(int(off_grid_step_deg(array) / step_deg), len(self.grid) // _COARSE_POINTS)
        self._stride = stride if options.prune and stride > 2 else 1
        limits = (radians(low), radians(high), radians(step_deg))
        self.fine = Settings(
            *limits, options.accelerate, options.prune, options.tolerance, options.max_iterations
        )
        self.coarse = self.fine._replace(step=self.fine.step * self._stride)
        self._rows: Kept | Averaged = Kept(array, rank)
        # The paper averages; that needs a co-array with a long run of lags.
        redundant = rank == 1 and virtual_sensors(array) >= array.sensors
        if options.redundancy == "average" or (options.redundancy is None and redundant):
            self._rows = Averaged(array, needs.lattice(problem), rank)

    def solve(self, sample: Floats, snapshots: int, grid: Floats) -> Floats:
        """The cost is the cube of the grid, so a run on every nth point first prunes a very fine one."""
        if self._stride > 1:
            found = self._loaded(sample, snapshots, grid[:: self._stride].copy(), self.coarse)[ANGLE]
            grid = grid[(np.abs(grid - found[:, None]) < 2.5 * self.fine.step).any(axis=0)]
        return self._loaded(sample, snapshots, grid, self.fine)

    def solve_again(self, sample: Floats, snapshots: int, fit: Fit) -> Floats:
        """With points on a fit's directions, and its covariance as the weight, which needs no load.

        The fit's phase must have been taken out of the sample.
        """
        sources = fit.sources.copy()
        sources[:, PHASE] = 0
        rows = response_rows(self._problem.array.positions.copy(), sources, ON_A_LINE, self._rank)
        rows = rows[: self._rank * len(sources)]
        weight = rows.T * sources[:, POWER].repeat(self._rank) @ rows + fit.noise * np.eye(len(sample))
        scale, angles = sample.diagonal().mean(), np.arcsin(sources[:, 0])
        grid = _moved_onto(self.grid[:: self._stride], angles)
        powers = np.full(len(grid) + 1, fit.noise)
        powers[grid.searchsorted(angles)] += sources[:, POWER]
        trial = self._rows.whiten(sample, scale * weight, snapshots)
        return iterate(trial, grid, (scale * powers) ** 2, self.coarse)[:, :-1]

    def _loaded(self, sample: Floats, snapshots: int, grid: Floats, settings: Settings) -> Floats:
        """Loading the weight hides the mismatch between grid and sources, and with it any very weak source.

        So if too few stand out, the load is lowered towards the noise power, and the grid starts again from
        the points already settled.
        """
        values, count = np.linalg.eigvalsh(sample), self._problem.sources
        floor, start = self._loading * max(1, self._problem.array.sensors / count) * values.mean(), grid
        noise = max(values[: max(1, len(values) - self._rank * count)].mean(), 1e-6 * values[-1])
        # Where sources fill the array, a load below the median eigenvalue hides little at low SNR.
        least = max(2 * noise, min(2 * values[len(values) // 2], 50 * noise))
        significant = min(_SIGNIFICANT, 0.4 * snapshots**0.5)  # no source stands out by more than the root
        best, most_clear = np.zeros((4, 0)), -1
        while True:
            weight = sample + max(floor - values[0], 0.0) * np.eye(len(sample))
            trial = self._rows.whiten(sample, weight, snapshots)
            points = iterate(trial, start, np.ones(len(start) + 1), settings)[:, :-1]
            if most_clear >= 0 and not np.abs(points[MU]).sum() < 10 * values.sum():
                return best  # with few snapshots, so light a load leaves the iteration to rounding errors
            clear = points[ANGLE, points[MU] > significant * np.sqrt(points[VARIANCE])]
            if len(clear) > most_clear:
                best, most_clear = points, len(clear)
            if most_clear >= count or floor < least:
                return best
            floor, start = max(floor / 20, noise), _moved_onto(grid, clear)


def on_a_line(angles: Floats) -> Floats:
    """Unit vectors."""
    return unit_vectors(np.degrees(angles)[:, None])


def _moved_onto(grid: Floats, angles: Floats) -> Floats:
    moved = grid.copy()
    moved[nearest_points(on_a_line(grid), on_a_line(angles))] = angles
    return np.sort(moved)
