"""Multi-snapshot sparse Bayesian learning (Gerstoft, Mecklenbräuker, Xenaki and Nannuru 2016).

Each grid point has a power gamma, learnt by a fixed-point iteration on the likelihood. The noise power is
what the strongest peaks leave unexplained; with as many sources as sensors, it is learnt like a gamma.
"""

import numpy as np

from doabench.compiled import kernel
from doabench.estimators import needs
from doabench.estimators.grid import Grid, highest_peaks, shared_grid
from doabench.estimators.interface import Data, Problem
from doabench.estimators.scanning import ScanOptions
from doabench.estimators.sparse import IterationOptions, SparseEstimator, noise_power, real_rows
from doabench.estimators.sparse_rows import (
    pair_product,
    survivors,
    unexplained,
    whitened_rows,
    with_quadratures,
)
from doabench.model.linalg import dot, orthonormal_rows
from doabench.model.types import Complexes, Floats, Ints

_DENSITY = {1: (6.0, 1.0), 2: (4.0, 5.0)}  # points to a beamwidth, and the coarsest step in degrees
_LEAST_NOISE = 1e-6  # of the mean power; below it the grid's mismatch matters more than the noise


class SparseBayesianLearning(SparseEstimator):
    """Sparse Bayesian learning on any array; it needs few snapshots and tolerates coherence."""

    class Options(IterationOptions, ScanOptions):
        pass

    def __init__(self, problem: Problem, options: Options) -> None:
        needs.identifiable(problem, noncircular=False)
        array = problem.array
        grid = shared_grid(array, problem.field_of_view, options.grid_deg, *_DENSITY[array.dims])
        super().__init__(problem, options, grid, correlated=None)

    def correlation_limit(self) -> float:
        return float(self.problem.sources < self.problem.array.sensors)

    def eigenvectors_used(self, data: Data) -> int:
        return (
            min(self.problem.array.sensors, data.length) if data.has_snapshots else self.problem.array.sensors
        )

    def powers(
        self, grid: Grid, active: Ints, values: Floats, vectors: Complexes, snapshots: int
    ) -> tuple[Floats, Floats]:
        rows = real_rows(values, vectors)
        count = self.problem.sources
        # A strong source between grid points leaves a residual that passes for noise, and hides a weak one.
        most_noise = 2 * noise_power(values, count, snapshots) if count < min(len(values), snapshots) else 1.0
        stop = (self.options.tolerance, self.options.max_iterations)
        return _learn(
            grid.real_rows, grid.neighbours, active, rows, count, most_noise, snapshots**-0.5, *stop
        ), grid.vectors


@kernel
def _learn(
    table: Floats,
    neighbours: Ints,
    active: Ints,
    roots: Floats,
    count: int,
    most_noise: float,
    scatter: float,
    tolerance: float,
    iterations: int,
) -> Floats:
    """The powers. The covariance is the sum of r r^H over `roots`, and all vectors are real rows.

    `scatter` is the relative error of a beam's power.
    """
    points, size = table.shape
    ones, gamma, amplitude = np.ones(points), np.zeros(points), np.zeros(points)
    beams = with_quadratures(table, active, ones) @ roots.T
    for i in range(len(active)):
        gamma[active[i]] = pair_product(beams, beams, i) * 4 / size**2
    noise, least = 0.1, 0.0
    for _ in range(iterations):
        active = survivors(active, gamma, amplitude, noise / size, least)
        used = len(active)
        rows = with_quadratures(table, active, amplitude)
        whitened = whitened_rows(rows, noise)
        heard = whitened @ roots.T
        change = total = determined = 0.0
        for i in range(used):
            g, share = active[i], dot(whitened[2 * i], rows[2 * i])
            ratio = pair_product(heard, heard, i) / share
            new = gamma[g] * ratio * np.sqrt(min(ratio, 1.5))  # over-relaxed; the fixed points are the same
            determined += share
            change += abs(new - gamma[g])
            total += new
            gamma[g] = new

        peaks = highest_peaks(gamma, neighbours, count)
        if 2 * count < size:
            basis = orthonormal_rows(with_quadratures(table, peaks, ones))
            explained = (roots @ basis.T).ravel()
            noise = (size - 2 * dot(explained, explained)) / (size - len(basis))
        else:
            left = unexplained(roots, rows, heard).ravel()
            noise = dot(left, left) / max(size / 2 - determined, 1e-3)
        noise = max(min(noise, most_noise), _LEAST_NOISE)
        for g in peaks[-1:]:
            least = min(gamma[g] / 100, 4 * scatter * noise / size)  # what only fits the noise
        if change < tolerance * total or total < 1e-12 * noise:  # a view of mere noise leaves no power
            break
    return gamma
