"""The Fisher matrix of the Gaussian array model, which the bounds and the likelihood fits share.

Everything is real. A complex response a is the row [Re a, Im a]. A non-circular source has that one row
(`rank` 1), and a circular source has a second, for j a (`rank` 2). With those rows in A, the data have
covariance C = A' P A + noise I, and one snapshot holds the information

    F_ab = tr(C^-1 dC_a C^-1 dC_b) / 2.

Every derivative but the noise's is dC = x'b + b'x, summed over one source's rows. There x is a row of
`response_rows`, and b, its partner, is the source's row of P A.

A table of sources has a row for each: its unit vector, then PHASE in radians and POWER, its entry of P.
Parameters come in runs, with one entry for each source: log power, each direction coordinate, and phase.
The log noise power is last. A direction's coordinate is its sine on a line, and otherwise arc length
along the azimuth and along the polar angle.
"""

from typing import cast

import numpy as np

from doabench.compiled import kernel
from doabench.model.linalg import dot, invert, orthonormal_rows
from doabench.model.types import Floats, Ints

PHASE, POWER = 3, 4
FIXED_PHASE, COMMON_PHASE, FREE_PHASES = range(3)
# numba would compile a kernel once more for each literal integer that it is passed.
ALONG_FIRST, ALONG_SECOND, ON_A_LINE = cast(list[int], list(np.array([0, 1, 1])))


@kernel
def tangents(vector: Floats, dims: int) -> Floats:
    """How a unit vector changes with each of its coordinates, (2, 3)."""
    axes = np.zeros((2, 3))
    if dims == 1:
        axes[0, 0] = 1.0
        return axes
    sine = np.hypot(vector[0], vector[1])
    x, y = (vector[0] / sine, vector[1] / sine) if sine > 0 else (1.0, 0.0)
    axes[0, 0], axes[0, 1] = -y, x
    axes[1, 0], axes[1, 1], axes[1, 2] = x * vector[2], y * vector[2], -sine
    return axes


@kernel
def response_rows(positions: Floats, sources: Floats, dims: int, rank: int) -> Floats:
    """A, then its derivative along each direction coordinate and, if non-circular, along the phase."""
    sensors, count = len(positions), len(sources)
    runs = 1 + dims + (rank == 1)
    rows = np.zeros((runs * count * rank, 2 * sensors))
    for k in range(count):
        axes = tangents(sources[k], dims)
        for m in range(sensors):
            angle = -2 * np.pi * dot(positions[m], sources[k]) - sources[k, PHASE]
            cosine, sine = np.cos(angle), np.sin(angle)
            for run in range(runs):
                slope = -2 * np.pi * dot(positions[m], axes[run - 1]) if 0 < run <= dims else -1.0
                real, imaginary = (cosine, sine) if run == 0 else (-slope * sine, slope * cosine)
                row = (run * count + k) * rank
                rows[row, m], rows[row, sensors + m] = real, imaginary
                if rank == 2:
                    rows[row + 1, m], rows[row + 1, sensors + m] = -imaginary, real
    return rows


@kernel
def split_by_span(rows: Floats, signals: int) -> tuple[Floats, Floats, Floats]:
    """A basis for the span of A (the first `signals` rows), each row's coordinates in it, and the rest.

    Outside the span, C is only noise. Keeping the parts apart saves work and survives any SNR.
    """
    basis = orthonormal_rows(rows[:signals])
    inside = rows @ basis.T
    outside = inside @ basis
    for i in range(len(rows)):
        for n in range(rows.shape[1]):
            outside[i, n] = rows[i, n] - outside[i, n] if i >= signals else 0.0
    return basis, inside, outside


@kernel
def precision_in_span(inside: Floats, partners: Floats, noise: float) -> tuple[Floats, float]:
    """The inverse and the log determinant of C within the span."""
    covariance = inside[: len(partners)].T @ partners
    for i in range(len(covariance)):
        covariance[i, i] += noise
    return invert(covariance)


@kernel
def fisher_matrix(
    inside: Floats,
    outside: Floats,
    partners: Floats,
    precision: Floats,
    noise: float,
    rank: int,
    correlated: bool,
) -> Floats:
    """F for one snapshot. If `correlated`, all of P is unknown, which uses up the parts inside the span."""
    count, size = len(partners) // rank, len(inside) // rank
    whitened, whitened_partners = inside @ precision, partners @ precision
    xx, xb, beyond = whitened @ inside.T, whitened @ partners.T, outside @ outside.T
    bb = whitened_partners @ partners.T
    within = 0.0 if correlated else 1.0
    fisher = np.zeros((size + 1, size + 1))
    for i in range(size):
        scale = 0.5 if i < count else 1.0  # for a log power, x is half the response
        x, b = i * rank, i % count * rank
        for j in range(i + 1):
            y, c = j * rank, j % count * rank
            total = 0.0
            for s in range(rank):  # a circular source's second row repeats the terms of its first
                total += (within * xx[x, y + s] + beyond[x, y + s] / noise) * bb[b, c + s]
                total += within * xb[x, c + s] * xb[y + s, b]
            fisher[i, j] = fisher[j, i] = rank * total * scale * (0.5 if j < count else 1.0)
        fisher[i, size] = fisher[size, i] = (
            within * rank * scale * noise * dot(whitened[x], whitened_partners[b])
        )
    fisher[size, size] = (outside.shape[1] - len(precision)) / 2
    for i in range(len(precision)):
        fisher[size, size] += noise**2 * dot(precision[i], precision[i]) / 2
    return fisher


@kernel
def unknown_slots(count: int, dims: int, rank: int, phases: int, correlated: bool) -> tuple[Ints, int]:
    """Each parameter's place among the unknowns, or -1, and their number. Directions come first."""
    size = (1 + dims + (rank == 1)) * count + 1
    slots = np.zeros(size, np.int64)
    used = dims * count
    for i in range(size):
        run = i // count
        if i == size - 1 or run == 0:
            slots[i] = -1 if correlated else used
        elif run <= dims:
            slots[i] = i - count
        elif phases == FIXED_PHASE:
            slots[i] = -1
        else:
            slots[i] = slots[i - 1] if phases == COMMON_PHASE and i % count else used
        used = max(used, slots[i] + 1)
    return slots, used


@kernel
def among_unknowns(fisher: Floats, slots: Ints, unknowns: int) -> Floats:
    """F with the known parameters left out and the tied ones joined."""
    reduced = np.zeros((unknowns, unknowns))
    for i in range(len(slots)):
        for j in range(len(slots)):
            if slots[i] >= 0 and slots[j] >= 0:
                reduced[slots[i], slots[j]] += fisher[i, j]
    return reduced


@kernel
def variances(fisher: Floats) -> Floats:
    """The diagonal of F^-1; infinite for an unknown that the others can stand in for, to rounding error."""
    inverse = invert(fisher)[0]
    diagonal = np.zeros(len(fisher))
    for i in range(len(fisher)):
        diagonal[i] = inverse[i, i] if 0 < inverse[i, i] * fisher[i, i] < 1e11 else np.inf
    return diagonal
