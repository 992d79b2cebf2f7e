"""Nested sampling (Skilling 2006) of any likelihood over a unit cube of exchangeable components.

It is Algorithm 1 of the paper, except that each round retires the worst quarter of the live points at once,
so that their successors can be evaluated together.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from doabench.compiled import kernel
from doabench.estimators.sampling.ellipsoid import draw_inside, enclose
from doabench.estimators.sampling.families import Families
from doabench.estimators.sampling.labels import fit_frame, relabel
from doabench.estimators.sampling.walk import MOVES, REDRAW_ONE, SHIFT_ALL, accept, propose
from doabench.model.types import Bools, Floats, Ints

_STEPS_PER_COORDINATE = 3
_LEAST_STEPS = 72
_AIMED_ACCEPTANCE = 0.25
_PATIENCE = 4  # after this many walks in which no redraw succeeds, few are tried
_MOST_DRAWS = 4096  # at a time
_NEGLIGIBLE = 1e-5  # the share of the posterior in the early samples that are dropped


@dataclass(frozen=True)
class Run:
    """The evidence, and posterior `points` (components, coordinates, samples) whose `weights` sum to 1."""

    log_evidence: float
    log_evidence_error: float
    points: Floats
    weights: Floats
    evaluations: int
    converged: bool


class Sampler:
    """One run. `log_likelihood` takes (components, coordinates, points), in any order of components.

    It must have period 1 in the coordinates that `periodic` marks. It also takes a level: values that are not
    above it need not be exact.
    """

    def __init__(
        self,
        log_likelihood: Callable[[Floats, float], Floats],
        components: int,
        periodic: Bools,
        live_points: int,
        random: np.random.Generator,
    ) -> None:
        self._log_likelihood = log_likelihood
        self._periodic = periodic
        self._random = random
        self._size = components * len(periodic)
        self._steps = max(_STEPS_PER_COORDINATE * self._size, _LEAST_STEPS)
        self._stride = 1 / math.sqrt(self._size)
        self._log_labellings = math.lgamma(components + 1)
        self._batch = live_points // 4
        self._families = Families(live_points)
        self._evaluations = self._walks_since_redraw = 0
        self._points = random.random((components, len(periodic), live_points))
        self._values = self._evaluate(self._points, -math.inf)
        self._frame = fit_frame(self._points)

    def run(self, tolerance: float, max_evaluations: int) -> Run:
        """Go on until the live points can add less than `tolerance` of the evidence (eq. 17)."""
        batch, live = self._batch, len(self._values)
        log_shares = _log_shares(live - np.arange(batch, dtype=float))
        log_shrinkage = -float(np.sum(1 / (live - np.arange(batch))))
        dead_points, dead_values = [], []
        log_volume, log_evidence = 0.0, -math.inf
        while True:
            order = self._values.argsort()
            values = self._values[order]
            level, top = values[batch - 1], values[-1]
            converged = bool(top + log_volume < log_evidence + math.log(tolerance) or top == level)
            if converged or self._evaluations >= max_evaluations:
                break
            dead_points.append(self._points.take(order[:batch], axis=2))
            dead_values.append(values[:batch])
            log_evidence = _add_evidence(log_evidence, values, log_shares, log_volume)
            log_volume += log_shrinkage
            self._renew(order[batch:], level, log_volume)
        counts = np.concatenate([np.tile(live - np.arange(batch), len(dead_values)), live - np.arange(live)])
        log_evidence, error, weights = _integrate(np.concatenate([*dead_values, values]), counts)
        error = math.sqrt(error**2 + self._families.excess_kinship)
        first = int(weights.cumsum().searchsorted(_NEGLIGIBLE))
        rounds = min(first // batch, len(dead_points))
        points = np.concatenate([*dead_points[rounds:], self._points.take(order, axis=2)], axis=2)
        relabel(points, self._frame, self._periodic)
        weights = weights[rounds * batch :]
        return Run(log_evidence, error, points, weights / weights.sum(), self._evaluations, converged)

    def _evaluate(self, points: Floats, level: float) -> Floats:
        self._evaluations += points.shape[2]
        return self._log_likelihood(points, level)

    def _renew(self, kept: Ints, level: float, log_volume: float) -> None:
        """Make up the live points from the prior above `level` (eq. 14), whose mass is exp(`log_volume`)."""
        survivors, values = self._points.take(kept, axis=2), self._values[kept]
        self._frame = fit_frame(survivors)
        relabel(survivors, self._frame, self._periodic)
        fresh, parents = self._draw(survivors, level, log_volume), None
        if fresh is None:
            order = np.resize(self._random.permutation(np.flatnonzero(values > level)), len(kept))
            parents, guides = order[: self._batch], survivors.take(order[self._batch :], axis=2)
            fresh = self._walk(survivors.take(parents, axis=2), values[parents], guides, level)
        self._families.renew(kept, parents)
        self._points = np.concatenate([survivors, fresh[0]], axis=2)
        self._values = np.concatenate([values, fresh[1]])

    def _draw(self, survivors: Floats, level: float, log_volume: float) -> tuple[Floats, Floats] | None:
        """Rejection sampling from the cube or an ellipsoid, unless walking would take less work."""
        centre, axes, log_bound = enclose(survivors)
        shaped = survivors.shape[2] > 2 * self._size  # too few points would flatten the ellipsoid
        log_bound = log_bound + self._log_labellings if shaped else 0.0
        log_tries = min(log_bound, 0.0) - log_volume
        if log_tries > math.log(1.5 * self._steps):
            return None
        points, values = np.empty((*survivors.shape[:2], self._batch)), np.empty(self._batch)
        found, tries, drawn = 0, max(math.exp(log_tries), 1.0), 0
        while found < self._batch:
            if drawn > 3 * self._steps * self._batch:
                return None
            count = min(int(tries * (self._batch - found)) + 16, _MOST_DRAWS)
            if log_bound < 0:
                noise = self._random.random((self._size + 2, count))
                tried = draw_inside(centre, axes, noise, self._frame, self._periodic)
            else:
                tried = self._random.random((*survivors.shape[:2], count))
                relabel(tried, self._frame, self._periodic)
            found = _keep_above(level, tried, self._evaluate(tried, level), points, values, found)
            drawn += count
            tries = drawn / (found + 1)
        return points, values

    def _walk(self, walkers: Floats, heights: Floats, guides: Floats, level: float) -> tuple[Floats, Floats]:
        """Move copies of some survivors about, in steps that the other survivors guide."""
        cycles, shifted = self._steps // len(MOVES), 0
        self._walks_since_redraw += 1
        for cycle, move in product(range(cycles), MOVES):
            if move == REDRAW_ONE and cycle >= 2 and self._walks_since_redraw > _PATIENCE:
                continue
            noise = self._random.random((len(self._periodic) + 1, self._batch))
            tried, owners = propose(walkers, guides, move, self._stride, noise, self._frame, self._periodic)
            moved = accept(walkers, heights, owners, tried, self._evaluate(tried, level), level)
            if move == SHIFT_ALL:
                shifted += moved
            elif move == REDRAW_ONE and moved:
                self._walks_since_redraw = 0
        self._stride *= math.exp(2 * (shifted / (cycles * self._batch) - _AIMED_ACCEPTANCE))
        return walkers, heights


def _log_shares(counts: Floats) -> Floats:
    """The log prior mass of each point, where `counts` points were alive as each one died."""
    shrinkage = 1 / counts
    return np.asarray(shrinkage - shrinkage.cumsum() + np.log(-np.expm1(-shrinkage)))


def _integrate(values: Floats, counts: Floats) -> tuple[float, float, Floats]:
    """ln Z (eq. 15 and 16), its standard error, and the posterior weights.

    Each death shrinks ln X by an amount whose mean and deviation are both 1 / count. The error sums the
    effects of those deviations on ln Z.
    """
    log_weights = values + _log_shares(counts)
    log_weights[-1] -= math.log(-math.expm1(-1))  # the last point takes all the mass that is left
    peak = log_weights.max()
    weights = np.exp(np.maximum(log_weights - peak, -100))
    total = weights.sum()
    weights /= total
    effects = (1 - weights.cumsum()) / counts - weights
    return float(peak + math.log(total)), float(np.linalg.norm(effects)), weights


@kernel
def _add_evidence(log_evidence: float, rising: Floats, log_shares: Floats, log_volume: float) -> float:
    peak = max(log_evidence, rising[len(log_shares) - 1] + log_volume)
    total = np.exp(log_evidence - peak)
    for i in range(len(log_shares)):
        total += np.exp(max(rising[i] + log_shares[i] + log_volume - peak, -100.0))
    return float(peak + np.log(total))


@kernel
def _keep_above(
    level: float, tried: Floats, heights: Floats, points: Floats, values: Floats, found: int
) -> int:
    """Add to the `found` points and values, until they are full."""
    for b in range(len(heights)):
        if heights[b] > level and found < len(values):
            values[found] = heights[b]
            for k in range(tried.shape[0]):
                for j in range(tried.shape[1]):
                    points[k, j, found] = tried[k, j, b]
            found += 1
    return found
