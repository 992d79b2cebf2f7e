"""The EM iteration over the variances and the grid (eq. 31 to 43)."""

from typing import NamedTuple

import numpy as np

from doabench.compiled import kernel, kernel_part
from doabench.estimators.offgrid.whitening import Whitened, inner_products
from doabench.model.linalg import dot, invert, solve
from doabench.model.types import Floats

RATE = 0.01  # upsilon, in the Gamma prior of eq. 28
ANGLE, DELTA, MU, VARIANCE = range(4)


class Settings(NamedTuple):
    """`low`, `high` and the grid's `step` are in radians."""

    low: float
    high: float
    step: float
    accelerate: bool
    prune: float
    tolerance: float
    iterations: int


@kernel
def gamma_update(moment: float, weight: float) -> float:
    """The positive root of RATE x^2 + weight x = moment, which is eq. 35 for weight 1."""
    return float(2 * moment / (weight + np.sqrt(weight**2 + 4 * RATE * moment) + 1e-300))


@kernel
def _posterior(gram: Floats, delta: Floats) -> tuple[Floats, Floats]:
    """Eq. 31 and 32."""
    size = len(delta)
    precision, mu, rest = np.zeros((size, size)), np.zeros(size), np.zeros(size)
    for i in range(size):
        for j in range(size):
            precision[i, j] = gram[i, j]
        precision[i, i] += 1 / delta[i]
    sigma = invert(precision)[0]
    for _ in range(2):  # the second pass mends the rounding of an ill-conditioned inverse
        for i in range(size):
            rest[i] = gram[size, i] - dot(precision[i], mu)
        for i in range(size):
            mu[i] += dot(sigma[i], rest)
    return mu, sigma


@kernel_part
def _move_grid(gram: Floats, mu: Floats, sigma: Floats, angles: Floats, settings: Settings) -> None:
    """Eq. 40 to 43. The noise column is the last of mu's, so its gamma term is subtracted with the rest."""
    points = len(angles)
    p, v = np.zeros((points, points)), np.zeros(points)
    for i in range(points):
        slope = gram[points + 2 + i]
        v[i] = mu[i] * (slope[points + 1] - dot(mu, slope)) - dot(sigma[i], slope)
        for j in range(points):
            p[i, j] = slope[points + 2 + j] * (mu[i] * mu[j] + sigma[i, j])
    beta = solve(p, v)
    below = settings.low
    for i in range(points):
        above = angles[i + 1] if i + 1 < points else settings.high
        if settings.prune > 0:  # the neighbours that would have fenced it in may be gone
            beta[i] = min(max(beta[i], -settings.step), settings.step)
        moved = angles[i] + beta[i]
        fits, below = below <= moved <= above, angles[i]
        if fits:
            angles[i] = moved


@kernel_part
def _prune(points: Floats, gram: Floats, settings: Settings) -> Floats:
    """Drop points that are slight beside the strongest and beside their uncertainty; join those that met."""
    count, kept, largest = points.shape[1] - 1, 0, 0.0
    angles, delta, power = points[ANGLE], points[DELTA], points[MU]
    for i in range(count):
        largest = max(largest, delta[i])
    remaining = np.zeros(count + 1, np.int64)
    for i in range(count):
        before = remaining[kept - 1]
        if delta[i] < settings.prune * largest and delta[i] * gram[i, i] < 1:
            continue
        if kept and abs(angles[i] - angles[before]) < settings.step / 10:
            share = 1 / (1 + np.sqrt(delta[before] / delta[i]))
            angles[before] += share * (angles[i] - angles[before])
            delta[before], power[before] = delta[i] / share**2, power[before] + power[i]
        else:
            remaining[kept] = i
            kept += 1
    remaining[kept] = count
    pruned = np.zeros((len(points), kept + 1))
    for row in range(len(points)):
        for i in range(kept + 1):
            pruned[row, i] = points[row, remaining[i]]
    return pruned


@kernel
def iterate(trial: Whitened, grid: Floats, start: Floats, settings: Settings) -> Floats:
    """Rows ANGLE, DELTA, MU and VARIANCE, with a column for each point that remains and a last for the noise.

    `start` holds their first variances. To `accelerate` is to take MacKay's form of eq. 35, which has the
    same fixed points, and to shrink the points whose power is negative.
    """
    points = np.zeros((4, len(grid) + 1))
    for i in range(len(grid) + 1):
        points[ANGLE, i], points[DELTA, i] = grid[i] if i < len(grid) else 0.0, start[i]
    for _ in range(settings.iterations):
        angles, delta = points[ANGLE][: points.shape[1] - 1], points[DELTA]
        gram = inner_products(trial, angles)
        mu, sigma = _posterior(gram, delta)
        change = total = 0.0
        for i in range(len(delta)):
            if settings.accelerate:
                new = gamma_update(mu[i] ** 2, max(1 - sigma[i, i] / delta[i], 1e-12))
                new = max(new if mu[i] > 0 else min(new, delta[i]) / 100, 1e-100)
            else:
                new = gamma_update(mu[i] ** 2 + sigma[i, i], 1.0)
            change += (new - delta[i]) ** 2
            total += new**2
            delta[i], points[MU, i], points[VARIANCE, i] = new, mu[i], sigma[i, i]
        _move_grid(gram, mu, sigma, angles, settings)
        if settings.prune > 0:
            points = _prune(points, gram, settings)
        if not change >= settings.tolerance**2 * total:
            break
    return points
