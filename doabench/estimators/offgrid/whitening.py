"""The co-array data and their weight, in real form (eq. 15 to 29).

The paper's complex data are conjugate-symmetric, so real rows give the same inner products with fewer of
them. Only those inner products enter the iteration. The data's errors are those that the covariance `weight`
would give.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from doabench.compiled import kernel, kernel_part
from doabench.errors import UnsuitableError
from doabench.model.array import Array, Lattice
from doabench.model.coarray import difference_weights, sum_weights
from doabench.model.fisher import ON_A_LINE, response_rows
from doabench.model.linalg import dot
from doabench.model.types import Complexes, Floats, Ints

MAX_LATTICE = 1500


class Whitened(NamedTuple):
    """One trial's data and noise column, after `whitener`.

    With the redundancy averaged they are single rows over the co-array, whose places in wavelengths are
    `lags`. With it kept they are matrices over the sensors, and `lags` is empty.
    """

    whitener: Floats
    data: Floats
    noise: Floats
    lags: Floats
    positions: Floats
    rank: int


def _inverse_root(matrix: Floats) -> Floats:
    return np.ascontiguousarray(dtrtri(dpotrf(matrix, lower=1)[0], lower=1)[0])


class Kept:
    """Every entry of the covariance is a measurement, and Q = W is never formed."""

    def __init__(self, array: Array, rank: int) -> None:
        self._positions = array.positions.copy()
        self._rank = rank

    def whiten(self, sample: Floats, weight: Floats, snapshots: int) -> Whitened:
        whitener = _inverse_root(weight) * (snapshots / self._rank) ** 0.25
        data, noise = whitener @ sample @ whitener.T, whitener @ whitener.T
        # An extended response has the squared length of two plain ones.
        return Whitened(
            whitener * np.sqrt(2 / self._rank), data, noise, np.zeros(0), self._positions, self._rank
        )


class Averaged:
    """Entries with equal lags are averaged (eq. 23 to 25), on the longest hole-free run of the sum co-array.

    Those averages are Fourier coefficients of the powers, and of the squares, of a set of beams. Q = F W F'
    then follows from the beams' covariance, without the fourth-order matrix W.
    """

    def __init__(self, array: Array, lattice: Lattice, rank: int) -> None:
        self._positions = array.positions.copy()
        self._rank = rank
        if lattice.indices.max() > MAX_LATTICE:
            raise UnsuitableError(
                f"Averaging is limited to arrays {MAX_LATTICE} spacings long. Set redundancy: keep."
            )
        beams = np.arange(2 * lattice.indices.max() + 1)
        self._beams: Complexes = np.exp(2j * np.pi * np.outer(beams, lattice.indices) / len(beams))

        def averaging(lags: Ints, weights: Ints) -> Complexes:
            fourier = np.exp(-2j * np.pi * np.outer(lags, beams) / len(beams))
            return np.asarray(fourier / (len(beams) * weights[lags, None]), dtype=complex)

        differences = np.flatnonzero(difference_weights(lattice))
        sums = _longest_run(sum_weights(lattice)) if rank == 1 else np.zeros(0, np.int64)
        self._of_powers = averaging(differences, difference_weights(lattice))
        self._of_squares = averaging(sums, sum_weights(lattice))
        first = array.positions[:, 0].min()
        self._lags: Floats = np.concatenate(
            [lattice.spacing * differences, 2 * first + lattice.spacing * sums]
        )

    def _half_beamed(self, sample: Floats) -> tuple[Complexes, Complexes]:
        """The covariance and pseudo-covariance between the beams and the sensors."""
        half = len(sample) // 2
        rr, ir, ii = sample[:half, :half], sample[half:, :half], sample[half:, half:]
        covariance, pseudo = (rr + ii + 1j * (ir - ir.T)) / 2, (rr - ii + 1j * (ir + ir.T)) / 2
        return self._beams @ covariance, self._beams @ pseudo

    def whiten(self, sample: Floats, weight: Floats, snapshots: int) -> Whitened:
        powers, squares, beams = self._of_powers, self._of_squares, self._beams
        r, c = self._half_beamed(sample)
        means = np.concatenate([powers @ (r * beams.conj()).sum(axis=1), squares @ (c * beams).sum(axis=1)])
        r, c = self._half_beamed(weight)
        r, c = r @ beams.conj().T, c @ beams.T
        # E[f f^H] and E[f f^T] of the averages' errors f, by Isserlis's theorem
        both, mixed = powers @ (r * r.conj() + c * c.conj()), 2 * c * r.conj()
        cross, cross_plain = powers @ mixed.conj() @ squares.conj().T, powers @ mixed @ squares.T
        errors = _blocks(
            both @ powers.conj().T, cross, cross.conj().T, squares @ (2 * r * r) @ squares.conj().T
        )
        plain = _blocks(both @ powers.T, cross_plain, cross_plain.T, squares @ (2 * c * c) @ squares.T)
        added, taken = errors + plain, errors - plain
        q = _blocks(added.real, -taken.imag, added.imag, taken.real) * (self._rank / 4 / snapshots)
        blank = len(means)  # lag 0 has no imaginary part
        q[blank], q[:, blank], q[blank, blank] = 0, 0, 1
        whitener = _inverse_root(q)
        data = whitener @ np.concatenate([means.real, means.imag])
        return Whitened(
            whitener, data[None], whitener[None, :, 0].copy(), self._lags, self._positions, self._rank
        )


def _blocks(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray) -> np.ndarray:
    return np.concatenate([np.concatenate([a, b], axis=1), np.concatenate([c, d], axis=1)])


def _longest_run(weights: Ints) -> Ints:
    lags = np.flatnonzero(weights)
    return max(np.split(lags, np.flatnonzero(np.diff(lags) > 1) + 1), key=len)


@kernel
def inner_products(trial: Whitened, angles: Floats) -> Floats:
    """The Gram matrix of the whitened columns [C, noise, data, B]."""
    return _averaged_products(trial, angles) if len(trial.lags) else _kept_products(trial, angles)


@kernel_part
def _averaged_products(trial: Whitened, angles: Floats) -> Floats:
    points, lags = len(angles), len(trial.lags)
    columns = np.zeros((2 * points + 2, 2 * lags))
    for g in range(points):
        sine, cosine = np.sin(angles[g]), np.cos(angles[g])
        gap, turn, response = 0.0, 1 + 0j, 1 + 0j
        for n in range(lags):
            if n and abs(trial.lags[n] - trial.lags[n - 1] - gap) > 1e-12:  # along a run, one turn serves
                gap = trial.lags[n] - trial.lags[n - 1]
                turn = complex(np.cos(2 * np.pi * gap * sine), -np.sin(2 * np.pi * gap * sine))
            response *= turn
            rate = -2 * np.pi * trial.lags[n] * cosine
            columns[g, n], columns[g, lags + n] = response.real, response.imag
            columns[points + 2 + g, n], columns[points + 2 + g, lags + n] = (
                -rate * response.imag,
                rate * response.real,
            )
    columns = columns @ trial.whitener.T
    for n in range(2 * lags):
        columns[points, n], columns[points + 1, n] = trial.noise[0, n], trial.data[0, n]
    return columns @ columns.T


@kernel_part
def _kept_products(trial: Whitened, angles: Floats) -> Floats:
    """A column is the outer product of a whitened response w, so its inner products are powers of w'w."""
    points, rank = len(angles), trial.rank
    sources = np.zeros((points, 5))
    for g in range(points):
        sources[g, 0], sources[g, 2] = np.sin(angles[g]), np.cos(angles[g])
    rows = response_rows(trial.positions, sources, ON_A_LINE, rank)[: 2 * points * rank] @ trial.whitener.T
    pairs, with_noise, with_data = rows @ rows.T, rows @ trial.noise, rows @ trial.data
    gram = np.zeros((2 * points + 2, 2 * points + 2))
    for n in range(len(trial.noise)):
        gram[points, points] += dot(trial.noise[n], trial.noise[n])
        gram[points + 1, points] += dot(trial.noise[n], trial.data[n])
    gram[points, points + 1] = gram[points + 1, points]
    for i in range(2 * points):
        x, w, row = i * rank, i % points * rank, i + 2 * (i >= points)
        scale = 0.5 if i < points else sources[i - points, 2]
        gram[row, points] = gram[points, row] = 2 * rank * scale * dot(rows[x], with_noise[w])
        gram[row, points + 1] = gram[points + 1, row] = 2 * rank * scale * dot(rows[x], with_data[w])
        for j in range(i + 1):
            g = j if j < points else j - points
            y, v, column = j * rank, g * rank, j + 2 * (j >= points)
            total = 0.0
            for s in range(rank):
                total += pairs[x, y + s] * pairs[w, v + s] + pairs[x, v + s] * pairs[w, y + s]
            gram[row, column] = gram[column, row] = (
                2 * rank * scale * total * (0.5 if j < points else sources[g, 2])
            )
    return gram
