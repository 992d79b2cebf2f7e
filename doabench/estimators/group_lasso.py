"""The solver of l1-SVD: minimise the sum of X's row norms subject to |Y - A X| <= bound.

For a penalty weight w, the row norms gamma >= 0 minimise the smooth convex function

    f = tr(Y^H Z) / 2 + sum(gamma) / 2,   Z = (A diag(gamma) A^H + w I)^-1 Y,

and the residual is w Z. Few are above zero, so Newton's method runs on those alone, and a grid point joins
them when |a^H Z| passes 1. An outer secant search finds the w whose residual meets the bound. All vectors
are real rows, as in `doabench.model.fisher`.
"""

import numpy as np

from doabench.compiled import kernel, kernel_part
from doabench.estimators.grid import highest_peaks
from doabench.estimators.sparse_rows import with_quadratures
from doabench.model.linalg import dot, invert, solve
from doabench.model.types import Floats, Ints

_ACCURACY = 1e-6
_FUTILE = 0.02  # of the residual: if no point hears more of it than this, the grid cannot meet the bound


@kernel
def _dual(
    rows: Floats, gram: Floats, data: Floats, gamma: Floats, weight: float
) -> tuple[float, Floats, Floats]:
    """f, Z, and the (A^H A + w / gamma)^-1 that gives them, for the points with these rows."""
    system, value = gram.copy(), 0.0
    for i in range(len(system)):
        system[i, i] += weight / max(gamma[i // 2], 1e-200)
        value += gamma[i // 2] / 4
    inverse = invert(system)[0]
    amplitudes = data @ rows.T @ inverse
    z = amplitudes @ rows
    for t in range(len(data)):  # tr(Y^H Z) as a sum of positive terms, which keeps its precision
        for n in range(data.shape[1]):
            z[t, n] = (data[t, n] - z[t, n]) / weight
        value += weight * dot(z[t], z[t]) / 2
        for i in range(len(system)):
            value += amplitudes[t, i] ** 2 / max(gamma[i // 2], 1e-200) / 2
    return value, z, inverse


@kernel_part
def _newton(rows: Floats, data: Floats, gamma: Floats, weight: float, accuracy: float) -> Floats:
    """Minimise f over these points' gamma, in place, and return Z."""
    count, gram = len(gamma), rows @ rows.T
    value, z, inverse = _dual(rows, gram, data, gamma, weight)
    pinned = np.zeros(count, np.int64)
    for _ in range(100):
        heard, taken = rows @ z.T, gram @ inverse @ gram
        pairs = heard @ heard.T
        hessian, descent, worst = np.zeros((count, count)), np.zeros(count), 0.0
        for i in range(count):
            square = pairs[2 * i, 2 * i] + pairs[2 * i + 1, 2 * i + 1]
            descent[i] = (square - 1) / 2
            pinned[i] = gamma[i] == 0 and descent[i] < 0
            worst = max(worst, 0.0 if pinned[i] else abs(descent[i]))
            for j in range(count):
                for r in range(2 * i, 2 * i + 2):
                    for s in range(2 * j, 2 * j + 2):
                        hessian[i, j] += (gram[r, s] - taken[r, s]) / weight * pairs[r, s]
            hessian[i, i] *= 1 + 1e-9
        if worst < accuracy:
            break
        step = _step_within_zero(hessian, descent, gamma, pinned)
        for halvings in range(30):
            tried = np.zeros(count)
            for i in range(count):
                tried[i] = max(gamma[i] + step[i] / 2**halvings, 0.0)
            new_value, new_z, new_inverse = _dual(rows, gram, data, tried, weight)
            if new_value <= value * (1 + 1e-14):
                break
        else:
            break
        value, z, inverse = new_value, new_z, new_inverse
        for i in range(count):
            gamma[i] = tried[i]
    return z


@kernel_part
def _step_within_zero(hessian: Floats, descent: Floats, gamma: Floats, pinned: Ints) -> Floats:
    """Descend the quadratic model, pinning each gamma at the moment that it reaches zero."""
    count = len(gamma)
    step = np.zeros(count)
    for _ in range(count):
        system, target = np.zeros((count, count)), np.zeros(count)
        for i in range(count):
            system[i, i] = 1.0
            if not pinned[i]:
                target[i] = descent[i] - dot(hessian[i], step)
                for j in range(count):
                    system[i, j] = 0.0 if pinned[j] else hessian[i, j]
        further, share, first = solve(system, target), 1.0, -1
        for i in range(count):
            if gamma[i] + step[i] + share * further[i] < 0:
                share, first = -(gamma[i] + step[i]) / further[i], i
        for i in range(count):
            step[i] += share * further[i]
        if first < 0:
            break
        step[first], pinned[first] = -gamma[first], 1
    return step


@kernel
def _loudness(table: Floats, z: Floats, ones: Floats) -> Floats:
    """|a^H Z| at each grid point."""
    heard = table @ with_quadratures(z, np.arange(len(z)), ones).T
    loudness = np.zeros(len(table))
    for g in range(len(table)):
        loudness[g] = np.sqrt(dot(heard[g], heard[g]))
    return loudness


@kernel_part
def _penalised(
    table: Floats, neighbours: Ints, data: Floats, norms: Floats, weight: float, accuracy: float
) -> tuple[float, float]:
    """Solve for one weight, from and into `norms`.

    Returns the residual's norm, and roughly the weight below which many more points would join.
    """
    ones, chosen, gamma = (
        np.ones(len(table) + len(data)),
        np.zeros(len(table), np.int64),
        np.zeros(len(table)),
    )
    joining = np.zeros(0, np.int64)
    for _ in range(500):
        count = 0
        for g in range(len(table)):
            if norms[g] > 0:
                chosen[count], gamma[count] = g, norms[g]
                count += 1
        for point in joining:
            chosen[count], gamma[count] = point, 0.0
            count += 1
        z = _newton(with_quadratures(table, chosen[:count], ones), data, gamma[:count], weight, accuracy)
        loudness = _loudness(table, z, ones)
        for i in range(count):
            norms[chosen[i]] = gamma[i]
            loudness[chosen[i]] = 0.0
        joining, count = highest_peaks(loudness, neighbours, 2 * len(data) + 2), 0
        crowded = weight * loudness[joining[-1]]
        while count < len(joining) and loudness[joining[count]] > 1 + accuracy:
            count += 1
        joining = joining[:count]
        if count == 0:
            break
    return float(weight * np.sqrt(dot(z.ravel(), z.ravel()))), float(crowded)


@kernel
def smallest_row_norms(table: Floats, neighbours: Ints, data: Floats, bound: float) -> Floats:
    """The optimal X's row norms. `table` holds A's columns as rows, and `data` holds Y's."""
    norms = np.zeros(len(table))
    residual, weight = np.sqrt(dot(data.ravel(), data.ravel())), 0.0
    for loudness in _loudness(table, data, np.ones(len(data))):
        weight = max(weight, loudness)  # at this weight and above, X = 0
    if residual <= bound:
        return norms
    low, high, least = 0.0, weight, 1e-7 * weight
    following, accuracy = weight * max(bound / residual, 0.2) * 0.9, 1e-2
    for _ in range(300):
        before, weight, residual_before = weight, following, residual
        residual, crowded = _penalised(table, neighbours, data, norms, weight, accuracy)
        miss = abs(residual / bound - 1)
        if weight < _FUTILE * residual and residual > bound:
            break
        if accuracy == _ACCURACY:
            if miss < 10 * _ACCURACY or weight < least:
                break
            low, high = (weight, high) if residual < bound else (low, weight)
        # The squared residual is nearly linear in the squared weight.
        slope = (residual**2 - residual_before**2) / (weight**2 - before**2)
        following = np.sqrt(max(weight**2 + (bound**2 - residual**2) / slope, 0.0))
        following = max(following, weight / 5, 0.85 * crowded)  # an overshoot into noise is slow to solve
        if not (slope > 0 and low < following < high):
            following = (low + high) / 2 if accuracy == _ACCURACY else weight * bound / residual
        accuracy = _ACCURACY if miss < 0.1 or weight < least else accuracy
    return norms
