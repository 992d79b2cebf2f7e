"""The search for the highest maximum of the likelihood: add sources one by one, then exchange them."""

from collections.abc import Iterator
from copy import copy
from itertools import combinations
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from doabench.estimators.grid import Grid
from doabench.estimators.likelihood.scan import best_additions, column_products
from doabench.estimators.likelihood.scoring import AS_IT_IS, Fit, Model, climb
from doabench.model.fisher import variances
from doabench.model.types import Floats

FINE, ROUGH = 1e-4, 0.3  # log likelihood left to gain: in the answer, and in fits that are only compared
_CHANCE = 8.0  # a log likelihood that noise alone seldom gives a source
_MISFIT = 3.0  # standard deviations
_RIVALS, _SUSPECTS, _PAIRED = 3, 6, 5  # how many places, sources, and sources in pairs, an exchange tries
_ROUNDS = 30


class Search:
    """One trial's search for `count` sources. `table` is the grid's, from `scan_table`."""

    def __init__(self, model: Model, sample: Floats, grid: Grid, table: Floats, count: int) -> None:
        self.model = model
        self.sample = sample
        self.count = count
        self.doubtful = False
        """Whether the first fit left any reason to look for another."""
        beams = column_products(table, sample @ table, len(grid.vectors))
        self._scan = (table, beams, grid.vectors, grid.neighbours)

    def best(self) -> Fit:
        """The best fit, with correlated sources only if the data clearly call for them."""
        fit = self._improved(self._greedy())
        if not allows_correlation(self.count, self.model.rank, len(self.sample) // 2):
            return fit
        other = self._with_correlation()
        near = other._climb(fit.sources, fit.noise, AS_IT_IS)
        if fit.cost - near.cost < chance_of_correlation(self.model, self.count, 2.3) and not self.doubtful:
            return fit
        rival = other._improved(
            min(other._climb(fit.sources, fit.noise), other._greedy(), key=lambda f: f.cost)
        )
        if fit.cost - rival.cost < chance_of_correlation(self.model, self.count):
            return fit
        self.model = other.model
        return rival

    def _with_correlation(self) -> Self:
        other = copy(self)
        other.model = self.model._replace(correlated=True)
        return other

    def _climb(self, sources: Floats, noise: float, tolerance: float = ROUGH) -> Fit:
        if not len(sources):  # noise alone has all of the power
            return climb(self.model._replace(correlated=False), self.sample, sources, 1.0, AS_IT_IS)
        return climb(self.model, self.sample, sources, noise, tolerance)

    def _additions(self, fit: Fit, most: int) -> tuple[Floats, Floats]:
        return best_additions(self.model, self.sample, fit, *self._scan, most)

    def _greedy(self) -> Fit:
        return self._grown(self._climb(np.zeros((0, 5)), 1.0), self.count)

    def _grown(self, fit: Fit, count: int) -> Fit:
        """Add the best new source and fit again, until there are `count`."""
        for size in range(len(fit.sources) + 1, count + 1):
            tolerance = ROUGH if size >= self.count else 0.02 * self.model.snapshots
            fit = self._climb(np.concatenate([fit.sources, self._additions(fit, 1)[0]]), fit.noise, tolerance)
        return fit

    def _shrunk(self, fit: Fit) -> Fit:
        return shrunk(self.model, self.sample, fit, self.count, ROUGH)

    def _exchanges(self, fit: Fit) -> Iterator[Fit]:
        """Rival fits; none if every source is needed, no other is, and the residual looks like noise."""
        additions, gains = self._additions(fit, _RIVALS)
        worth = _worth(self.model, self.sample, fit)
        poor = is_poor(self.model, self.sample, fit)
        if not poor and gains[0] < _CHANCE < worth.min():
            return
        self.doubtful = True
        room = len(self.sample) // self.model.rank - 1 - self.count if self.model.correlated else _RIVALS
        for addition in additions if room > 0 else ():
            yield self._shrunk(self._climb(np.vstack([fit.sources, addition]), fit.noise))
        weakest = worth.argsort()
        if not poor:
            for source in weakest[:_RIVALS] if self.count > 1 else ():
                yield self._grown(self._without(fit, source), self.count)
            return
        if room > 1:
            yield self._shrunk(self._grown(fit, self.count + min(room, _RIVALS)))
        # With near aliases or coherent sources, the right place may be only the scan's second or third.
        for sources in (*weakest[:_SUSPECTS], *combinations(weakest[:_PAIRED], 2)):
            rest = self._without(fit, sources)
            for addition in self._additions(rest, _RIVALS)[0]:
                yield self._grown(self._climb(np.vstack([rest.sources, addition]), rest.noise), self.count)

    def _without(self, fit: Fit, sources: ArrayLike) -> Fit:
        return self._climb(np.delete(fit.sources, np.asarray(sources), 0), fit.noise)

    def _improved(self, fit: Fit) -> Fit:
        for _ in range(_ROUNDS):
            enough = fit.cost - 2 * ROUGH / self.model.snapshots
            better = next((rival for rival in self._exchanges(fit) if rival.cost < enough), None)
            if better is None:
                break
            fit = better
        return fit


def allows_correlation(count: int, rank: int, sensors: int) -> bool:
    """Whether a free source covariance means anything, and leaves room to measure the noise."""
    return count > 1 and count * rank <= 2 * sensors - 2


def chance_of_correlation(model: Model, count: int, deviations: float = 3.7) -> float:
    """How much a free covariance lowers the cost by chance: by default, once in 10,000 trials.

    It is a chi-square quantile (Wilson and Hilferty), for the worst case of real waveforms, and widened for
    few snapshots.
    """
    pairs = count * (count - 1) / 2
    quantile = pairs * (1 - 2 / (9 * pairs) + deviations * (2 / (9 * pairs)) ** 0.5) ** 3
    return float(quantile * model.rank / 2 / max(model.snapshots - count / 2, model.snapshots / 2))


def is_poor(model: Model, sample: Floats, fit: Fit) -> bool:
    """Whether C^-1 S - I is clearly larger than chance would make it."""
    size, span = len(sample), len(fit.basis)
    beyond = 1 / fit.noise if span < size else 0.0
    change = fit.precision - beyond * np.eye(span)
    residual = beyond * sample + fit.basis.T @ (change @ (fit.basis @ sample))
    residual.flat[:: size + 1] -= 1
    moments = size**2 / 4 if model.rank == 2 else size * (size + 1) / 2
    freedom = max(moments - len(fit.ascent), 1)
    return bool(
        model.snapshots / 2 * np.vdot(residual, residual.T) > freedom + _MISFIT * (2 * freedom) ** 0.5
    )


def shrunk(model: Model, sample: Floats, fit: Fit, count: int, tolerance: float) -> Fit:
    """Drop the least needed source and fit again, until there are no more than `count`."""
    while len(fit.sources) > count:
        rest = np.delete(fit.sources, _worth(model, sample, fit).argmin(), 0)
        fit = climb(model, sample, rest, fit.noise, tolerance if len(rest) == count else ROUGH)
    return fit


def _worth(model: Model, sample: Floats, fit: Fit) -> Floats:
    """Roughly the log likelihood that would be lost without each source."""
    count = len(fit.sources)
    if model.correlated:
        fewer = (np.delete(fit.sources, source, 0) for source in range(count))
        costs = np.array([climb(model, sample, sources, fit.noise, ROUGH).cost for sources in fewer])
        return np.asarray(model.snapshots * (costs - fit.cost))
    first_power = model.region.dims * count
    return model.snapshots / 2 / variances(fit.fisher)[first_power : first_power + count]


def scan_table(grid: Grid, rank: int) -> Floats:
    """The grid's responses as columns; for non-circular sources, those for j a follow."""
    table = grid.real_response
    if rank == 2:
        return table
    return np.hstack([table, np.vstack([-table[len(table) // 2 :], table[: len(table) // 2]])])
