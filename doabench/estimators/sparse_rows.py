"""Compiled steps of the sparse methods. Vectors are real rows, as in `doabench.model.fisher`."""

import numpy as np

from doabench.compiled import kernel
from doabench.model.linalg import dot, invert
from doabench.model.types import Floats, Ints


@kernel
def with_quadratures(rows: Floats, chosen: Ints, scales: Floats) -> Floats:
    """The real rows of a and of j a, times its scale, for each chosen row a."""
    half = rows.shape[1] // 2
    pairs = np.zeros((2 * len(chosen), 2 * half))
    for i in range(len(chosen)):
        row, scale = rows[chosen[i]], scales[chosen[i]]
        for m in range(half):
            pairs[2 * i, m] = pairs[2 * i + 1, half + m] = scale * row[m]
            pairs[2 * i, half + m], pairs[2 * i + 1, m] = scale * row[half + m], -scale * row[half + m]
    return pairs


@kernel
def pair_product(first: Floats, second: Floats, point: int) -> float:
    """The real part of a complex inner product, from a point's two rows in each matrix."""
    return dot(first[2 * point], second[2 * point]) + dot(first[2 * point + 1], second[2 * point + 1])


@kernel
def survivors(active: Ints, powers: Floats, amplitudes: Floats, audible: float, least: float) -> Ints:
    """Drop points that are slight beside both the strongest and the noise, or below `least`.

    The rest's amplitudes are set.
    """
    largest, used, kept = 0.0, 0, active.copy()
    for g in active:
        largest = max(largest, powers[g])
    for g in active:
        if powers[g] < max(5e-3 * min(largest, audible), least):
            powers[g] = 0.0
        else:
            kept[used], amplitudes[g] = g, np.sqrt(powers[g])
            used += 1
    return kept[:used]


@kernel
def whitened_rows(rows: Floats, noise: float) -> Floats:
    """rows C^-1, where C = rows' rows + noise I, by inverting whichever Gram matrix is smaller."""
    few = len(rows) < rows.shape[1]
    gram = rows @ rows.T if few else rows.T @ rows
    for i in range(len(gram)):
        gram[i, i] += noise
    inverse = invert(gram)[0]
    return inverse @ rows if few else rows @ inverse


@kernel
def unexplained(data: Floats, rows: Floats, amplitudes: Floats) -> Floats:
    """The data less the rows at these amplitudes."""
    rest = amplitudes.T @ rows
    for t in range(len(data)):
        for n in range(data.shape[1]):
            rest[t, n] = data[t, n] - rest[t, n]
    return rest
