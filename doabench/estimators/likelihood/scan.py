"""Where one more source would raise the likelihood most, with the present ones held still."""

import numpy as np

from doabench.compiled import kernel
from doabench.estimators.grid import highest_peaks
from doabench.estimators.likelihood.scoring import Fit, Model
from doabench.model.fisher import PHASE, POWER
from doabench.model.types import Floats, Ints


@kernel
def column_products(left: Floats, right: Floats, points: int) -> Floats:
    """Inner products of each point's columns, (3, points): v with v and, where there is a second block of
    columns w for j a, v with w and w with w."""
    products = np.zeros((3, points))
    for i in range(len(left)):
        for pair in range(1 if left.shape[1] == points else 4):
            r, s = pair // 2, pair % 2
            first, second, total = left[i, r * points :], right[i, s * points :], products[r + s]
            weight = 1.0 if r == s else 0.5
            for g in range(points):
                total[g] += weight * first[g] * second[g]
    return products


@kernel
def best_additions(
    model: Model,
    sample: Floats,
    fit: Fit,
    table: Floats,
    beams: Floats,
    vectors: Floats,
    neighbours: Ints,
    most: int,
) -> tuple[Floats, Floats]:
    """A table of up to `most` new sources, best first, and the log likelihood that each would gain.

    With s = v'C^-1 v and q = v'C^-1 S C^-1 v, a direction's best power is (q - s) / s^2, and its gain rises
    with q / s. `beams` holds the products of `table` with S times `table`.
    """
    span, size, points = len(fit.basis), len(sample), len(vectors)
    beyond = 1 / fit.noise if span < size else 0.0
    change = np.zeros((span, span))  # C^-1 = beyond I + basis' change basis
    for i in range(span):
        for j in range(span):
            change[i, j] = (0.0 if model.correlated else fit.precision[i, j]) - (beyond if i == j else 0.0)
    changed, projected = change @ fit.basis, fit.basis @ sample
    returned = projected @ fit.basis.T @ changed
    for i in range(span):
        for n in range(size):
            returned[i, n] += 2 * beyond * projected[i, n]
    changed_table = changed @ table
    s = column_products(changed_table, fit.basis @ table, points)
    q = column_products(changed_table, returned @ table, points)

    own = beyond * size / 2 * (1 + 1e-7 if model.correlated else 1 + 1e-14)
    ratios = np.zeros(points)
    for g in range(points):
        s[0, g] += own
        s[2, g] += own
        for entry in range(3):
            q[entry, g] += beyond**2 * beams[entry, g]
        if model.rank == 2:
            ratios[g] = q[0, g] / s[0, g]
        else:  # the best phase: the larger eigenvalue of the 2 x 2 pencil (q, s)
            determinant = s[0, g] * s[2, g] - s[1, g] ** 2
            half = (q[0, g] * s[2, g] + q[2, g] * s[0, g] - 2 * q[1, g] * s[1, g]) / (2 * determinant)
            ratios[g] = half + np.sqrt(max(half**2 - (q[0, g] * q[2, g] - q[1, g] ** 2) / determinant, 0.0))

    peaks = highest_peaks(ratios, neighbours, most)
    additions, gains = np.zeros((len(peaks), 5)), np.zeros(len(peaks))
    for k in range(len(peaks)):
        g = peaks[k]
        ratio, turn = max(ratios[g], 1.001), 0.0
        if model.rank == 1:
            difference = q[0, g] - q[2, g] - ratios[g] * (s[0, g] - s[2, g])
            turn = np.arctan2(2 * (q[1, g] - ratios[g] * s[1, g]), difference) / 2
        cosine, sine = np.cos(turn), np.sin(turn)
        for axis in range(3):
            additions[k, axis] = vectors[g, axis]
        additions[k, PHASE] = -turn
        additions[k, POWER] = (ratio - 1) / abs(
            s[0, g] * cosine**2 + 2 * s[1, g] * cosine * sine + s[2, g] * sine**2
        )
        gains[k] = model.snapshots * model.rank / 2 * (ratio - 1 - np.log(ratio))
    return additions, gains
