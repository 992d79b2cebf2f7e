"""What the sparse methods on snapshots share: the data's reduction, and reading sources off a sparse grid."""

from collections.abc import Callable
from typing import Annotated

import numpy as np
from pydantic import Field, PositiveFloat

from doabench.errors import Keys
from doabench.estimators.eigen import leading_eigenvectors
from doabench.estimators.estimates import Estimates
from doabench.estimators.grid import Grid, highest_peaks
from doabench.estimators.interface import Data, Estimator, Problem, Spectrum
from doabench.estimators.likelihood.fitting import Likelihood
from doabench.estimators.likelihood.scoring import Fit
from doabench.estimators.scanning import ScanOptions
from doabench.estimators.screening import Screen
from doabench.model.directions import directions_deg
from doabench.model.types import Complexes, Floats, Ints


class IterationOptions(Keys):
    tolerance: PositiveFloat = 1e-3
    max_iterations: Annotated[int, Field(ge=1, le=100_000)] = 500


def real_rows(values: Floats, vectors: Complexes) -> Floats:
    """The leading columns of U S in the SVD of the snapshots, over the root of their number, as real rows."""
    reduced = vectors * np.sqrt(values[: len(vectors), None])
    return np.concatenate([reduced.real, reduced.imag], axis=1)


def noise_power(values: Floats, sources: int, snapshots: int) -> float:
    """The mean of the smaller eigenvalues, corrected for the noise that the sources' subspace takes up."""
    return float(values[sources:].mean() * snapshots / (snapshots - sources))


def unrefined(problem: Problem, trials: int, find: Callable[[int, None], Floats]) -> Estimates:
    """The unit vectors that `find` gives for each trial, with NaN for any that are missing."""
    found = np.full((trials, problem.sources, 3), np.nan)
    for trial in range(trials):
        vectors = find(trial, None)
        found[trial, : len(vectors)] = vectors
    return Estimates(directions_deg(found, problem.array.dims)).ordered()


class SparseEstimator(Estimator):
    """A method that spreads power over a few points of a grid.

    With `refine`, each peak is replaced by the power-weighted mean of it and its neighbours, and those
    directions are then fitted off the grid by the likelihood.
    """

    def __init__(self, problem: Problem, options: ScanOptions, grid: Grid, correlated: bool | None) -> None:
        super().__init__(problem, options)
        self.grid = grid
        self._screen = Screen(problem, grid.vectors)
        self._correlated = correlated
        self._spares = int(np.clip(problem.array.sensors - 1 - problem.sources, 0, 2)) * options.refine
        self._likelihood = Likelihood(problem, noncircular=False)

    def powers(
        self, grid: Grid, active: Ints, values: Floats, vectors: Complexes, snapshots: int
    ) -> tuple[Floats, Floats]:
        """One trial's power at each grid point, and the unit vectors where those points ended up.

        It is given the covariance's eigenvalues, scaled to a mean of 1, and its eigenvectors as rows. An
        iteration may start from the `active` points alone.
        """
        raise NotImplementedError

    def _decompose(self, data: Data) -> tuple[Floats, Complexes, Floats]:
        values, vectors = leading_eigenvectors(data.covariance, self.eigenvectors_used(data))
        scales = values.mean(axis=1)
        return np.maximum(values / scales[:, None], 0), vectors, scales

    def eigenvectors_used(self, data: Data) -> int:
        return self.problem.sources

    def estimate(self, data: Data) -> Estimates:
        values, vectors, _ = self._decompose(data)

        def find(trial: int, fit: Fit | None) -> Floats:
            if fit is None:
                grid, active = self.grid, self._screen.promising(values[trial], vectors[trial])
            else:
                grid, active = self.grid.moved_onto(fit.sources[:, :3]), self._screen.everywhere
            return self._read_out(*self.powers(grid, active, values[trial], vectors[trial], data.length))

        if self.options.refine:
            return self._likelihood.refit(data, find, correlated=self._correlated)
        return unrefined(self.problem, len(data), find)

    def _read_out(self, powers: Floats, vectors: Floats) -> Floats:
        count = self.problem.sources
        peaks = highest_peaks(powers, self.grid.neighbours, 4 * count)
        peaks = peaks[powers[peaks] > 0]
        around = np.column_stack([peaks, self.grid.neighbours[peaks]])
        # A peak at one end of a line that wraps has a neighbour at the other end, which must not pull it.
        weights = powers[around] * ((vectors[around] * vectors[peaks, None]).sum(axis=2) > 0.5)
        strongest = np.argsort(-weights.sum(axis=1), kind="stable")[:count]
        if not self.options.refine:
            return vectors[peaks[strongest]]
        shares = weights[strongest] / weights[strongest, :1]
        means = (shares[..., None] * vectors[around[strongest]]).sum(axis=1)
        means /= np.linalg.norm(means, axis=1, keepdims=True)
        # Two sources on neighbouring points make one peak, so its shoulder may have a better claim.
        shoulders = np.setdiff1d(around[strongest], peaks)
        missing = count - len(strongest)
        shoulders = shoulders[powers[shoulders] > (0 if missing else weights[strongest[-1]].sum())]
        return np.concatenate(
            [means, vectors[shoulders[np.argsort(-powers[shoulders])[: missing + self._spares]]]]
        )

    def spectrum(self, data: Data) -> Spectrum:
        values, vectors, scales = self._decompose(data.select(slice(1)))
        powers, places = self.powers(self.grid, self._screen.everywhere, values[0], vectors[0], data.length)
        used = powers > 0
        return Spectrum(
            directions_deg(places[used], self.problem.array.dims), scales[0] * powers[used], stems=True
        )

    def unrefined_grid_deg(self) -> Floats | None:
        return None if self.options.refine else self.grid.directions_deg
