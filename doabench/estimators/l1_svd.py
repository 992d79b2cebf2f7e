"""l1-SVD (Malioutov, Çetin and Willsky 2005): the sparsest fit to the leading singular vectors.

It minimises the sum of the norms of X's rows subject to |Y - A X| <= bound, where the bound is one that
the noise stays under with probability `confidence`. It assumes white noise and fewer sources than sensors.
"""

from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.special import chdtri

from doabench.estimators import needs
from doabench.estimators.grid import Grid, shared_grid
from doabench.estimators.group_lasso import smallest_row_norms
from doabench.estimators.interface import Problem
from doabench.estimators.scanning import ScanOptions
from doabench.estimators.sparse import SparseEstimator, noise_power, real_rows
from doabench.model.types import Complexes, Floats, Ints

_DENSITY = {1: (8.0, 1.0), 2: (4.0, 5.0)}  # points to a beamwidth, and the coarsest step in degrees
_LEAST_BOUND = 1e-3  # of the data's norm; a closer fit would only chase the grid's mismatch


class L1Svd(SparseEstimator):
    """Sparse recovery by l1 minimisation, with the regularisation chosen from the data."""

    class Options(ScanOptions):
        confidence: Annotated[float, Field(gt=0, lt=1)] = 0.99

    def __init__(self, problem: Problem, options: Options) -> None:
        needs.fewer_sources_than_sensors(problem)
        array = problem.array
        grid = shared_grid(array, problem.field_of_view, options.grid_deg, *_DENSITY[array.dims])
        super().__init__(problem, options, grid, correlated=True)
        self._quantile = chdtri(2 * array.sensors * problem.sources, 1 - options.confidence) / 2

    def check_snapshots(self, length: int) -> None:
        needs.snapshots(length, self.problem.sources + 1, "It cannot measure the noise. Use ml or sbl.")

    def powers(
        self, grid: Grid, active: Ints, values: Floats, vectors: Complexes, snapshots: int
    ) -> tuple[Floats, Floats]:
        count = self.problem.sources
        noise = noise_power(values, count, snapshots)
        bound = max(np.sqrt(noise * self._quantile / snapshots), _LEAST_BOUND * np.sqrt(values[:count].sum()))
        norms = smallest_row_norms(grid.real_rows, grid.neighbours, real_rows(values, vectors), bound)
        return norms**2, grid.vectors
