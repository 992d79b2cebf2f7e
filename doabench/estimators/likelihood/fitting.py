"""The likelihood as estimators use it: a global search, or a local refit of directions found otherwise."""

from collections.abc import Callable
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
    is_poor,
    scan_table,
    shrunk,
)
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
        find: Callable[[int, Fit | None], Floats],
        *,
        correlated: bool | None = False,
        phases: int = FIXED_PHASE,
        phase: Floats | float = 0.0,
    ) -> Estimates:
        """The nearest maximum to the unit vectors that `find` gives for each trial.

        On a grid, what a strong source leaves between the points can hide a weak one. So for as long as the
        fit is poor and improves, `find` is given it, to look again with points on the fitted directions.
        With `correlated` None, a likelihood-ratio test decides.
        """
        model = self._model._replace(snapshots=float(data.length), correlated=bool(correlated), phases=phases)
        samples, scales = real_samples(data, self.rank)
        wanted, fits = self.problem.sources, {}
        for trial, turn in enumerate(np.broadcast_to(phase, len(data))):
            best = None
            for _ in range(wanted + 1):
                fit = self._nearest(model, samples[trial], find(trial, best), turn, correlated is None)
                if fit is None or (best is not None and not _improves(fit, best, data.length)):
                    break
                fits[trial] = best = fit
                if self._heard(fit, data.length) == wanted and not is_poor(model, samples[trial], fit):
                    break
        counts = {len(fit.sources) for fit in fits.values()}
        groups = ([trial for trial, fit in fits.items() if len(fit.sources) == count] for count in counts)
        parts = [
            (np.array(rows), self.estimates([fits[row] for row in rows], scales[rows], data.length))
            for rows in groups
        ]
        return gathered(parts, len(data), self.problem.array.dims, least=wanted)

    def _heard(self, fit: Fit, snapshots: int) -> int:
        """How many sources have more power than chance gives a beam."""
        chance = fit.noise / (self.problem.array.sensors * snapshots**0.5)
        return int(np.count_nonzero(fit.sources[:, POWER] > chance))

    def _nearest(self, model: Model, sample: Floats, vectors: Floats, phase: float, test: bool) -> Fit | None:
        """If there are more directions than the problem has, the least needed go."""
        if not len(vectors):
            return None
        wanted, start = self.problem.sources, np.empty((len(vectors), 5))
        start[:, :3], start[:, PHASE], start[:, POWER] = vectors, phase, 1 / (self.rank * len(vectors))
        fit = climb(model, sample, start, 0.5, FINE if len(start) <= wanted else ROUGH)
        fit = shrunk(model, sample, fit, wanted, FINE)
        count = len(fit.sources)
        if not test or not allows_correlation(count, self.rank, self.problem.array.sensors):
            return fit
        rival = climb(model._replace(correlated=True), sample, fit.sources, fit.noise, FINE)
        return rival if fit.cost - rival.cost > chance_of_correlation(model, count) else fit


def _improves(fit: Fit, earlier: Fit, snapshots: int) -> bool:
    return (earlier.cost - fit.cost) * snapshots > 2 * ROUGH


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
