"""The likelihood as estimators use it: a global search, or a local refit of directions found otherwise."""

from functools import cached_property

import numpy as np

from doabench.estimators import needs
from doabench.estimators.estimates import Estimates, gathered
from doabench.estimators.grid import region, shared_grid
from doabench.estimators.interface import Data, Problem
from doabench.estimators.likelihood.samples import fitted_estimates, real_samples
from doabench.estimators.likelihood.scoring import Fit, Model, climb
from doabench.estimators.likelihood.search import (
    FINE,
    ROUGH,
    Search,
    allows_correlation,
    chance_of_correlation,
    scan_table,
    shrunk,
)
from doabench.model.directions import unit_vectors
from doabench.model.fisher import FIXED_PHASE, FREE_PHASES, PHASE, POWER
from doabench.model.types import Floats

_POINTS_PER_BEAMWIDTH = {1: 4.0, 2: 3.0}


class Likelihood:
    """The Gaussian likelihood of a problem's sources, circular or not."""

    def __init__(self, problem: Problem, noncircular: bool) -> None:
        self.problem = problem
        self.rank = 1 if noncircular else 2
        view = region(problem.array, problem.field_of_view)
        self._model = Model(problem.array.positions.copy(), view, self.rank, FREE_PHASES, False, 1.0)

    def estimates(self, fits: list[Fit], scales: Floats, snapshots: int) -> Estimates:
        return fitted_estimates(fits, scales, snapshots, self.problem.array.dims, self.rank)

    def refit(
        self,
        data: Data,
        starts_deg: Floats,
        *,
        correlated: bool | None = False,
        phases: int = FIXED_PHASE,
        phase: Floats | float = 0.0,
    ) -> Estimates:
        """The nearest maximum to each trial's (sources, dims) start.

        Sources that are NaN stay missing. If there are more than the problem has, the least needed go.
        With `correlated` None, a likelihood-ratio test decides.
        """
        model = self._model._replace(snapshots=float(data.length), correlated=bool(correlated), phases=phases)
        samples, scales = real_samples(data, self.rank)
        starts = np.empty((*starts_deg.shape[:2], 5))
        starts[..., :3] = unit_vectors(starts_deg)
        starts[..., PHASE] = np.reshape(phase, (-1, 1))
        starts[..., POWER] = 1 / (self.rank * starts.shape[1])
        found = np.isfinite(starts[..., 0])
        wanted = self.problem.sources
        counts = np.minimum(found.sum(axis=1), wanted)

        def fitted(row: int) -> Fit:
            start = starts[row, found[row]]
            fit = climb(model, samples[row], start, 0.5, FINE if len(start) <= wanted else ROUGH)
            fit = shrunk(model, samples[row], fit, wanted, FINE)
            count = len(fit.sources)
            if correlated is not None or not allows_correlation(count, self.rank, self.problem.array.sensors):
                return fit
            rival = climb(model._replace(correlated=True), samples[row], fit.sources, fit.noise, FINE)
            return rival if fit.cost - rival.cost > chance_of_correlation(model, count) else fit

        groups = (np.flatnonzero(counts == count) for count in set(counts.tolist()) - {0})
        parts = [
            (rows, self.estimates(list(map(fitted, rows.tolist())), scales[rows], data.length))
            for rows in groups
        ]
        return gathered(parts, len(data), starts_deg.shape[2], least=wanted)


class SearchedLikelihood(Likelihood):
    """A likelihood with a grid to search."""

    def __init__(self, problem: Problem, noncircular: bool) -> None:
        super().__init__(problem, noncircular)
        needs.identifiable(problem, noncircular)
        array = problem.array
        self._grid = shared_grid(array, problem.field_of_view, None, _POINTS_PER_BEAMWIDTH[array.dims])
        self.correlation_limit = float(allows_correlation(problem.sources, self.rank, array.sensors))

    @cached_property
    def _table(self) -> Floats:
        return scan_table(self._grid, self.rank)

    def search(self, sample: Floats, snapshots: int) -> Search:
        model = self._model._replace(snapshots=float(snapshots))
        return Search(model, sample, self._grid, self._table, self.problem.sources)
