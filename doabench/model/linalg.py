"""Factorisations for compiled loops. At these sizes, calling LAPACK costs more than the arithmetic."""

import numpy as np

from doabench.compiled import kernel
from doabench.model.types import Complexes, Floats


def real_form(matrix: Complexes | Floats) -> Floats:
    """The real matrix that does the same to vectors of real and imaginary parts in turn."""
    return np.ascontiguousarray(np.kron(matrix.real, np.eye(2)) + np.kron(matrix.imag, [[0, -1], [1, 0]]))


@kernel
def dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@kernel
def cholesky(matrix: Floats) -> Floats:
    """The lower factor. A pivot that rounding has destroyed is replaced by a tiny positive one."""
    size = len(matrix)
    lower = np.zeros((size, size))
    for j in range(size):
        for i in range(j, size):
            rest = matrix[i, j]
            for k in range(j):
                rest -= lower[i, k] * lower[j, k]
            if i == j:
                lower[j, j] = np.sqrt(max(abs(rest), 1e-16 * matrix[j, j], 1e-300))
            else:
                lower[i, j] = rest / lower[j, j]
    return lower


@kernel
def lower_inverse(lower: Floats) -> Floats:
    size = len(lower)
    transposed = np.zeros((size, size))
    inverse = np.zeros((size, size))
    for i in range(size):
        for j in range(i + 1):
            row, column = lower[i, j:i], transposed[j, j:i]
            rest = 1.0 if i == j else 0.0
            for k in range(i - j):
                rest -= row[k] * column[k]
            inverse[i, j] = transposed[j, i] = rest / lower[i, i]
    return inverse


@kernel
def invert(matrix: Floats) -> tuple[Floats, float]:
    """The inverse and the log determinant of a positive definite matrix."""
    lower = cholesky(matrix)
    half_log_det = 0.0
    for i in range(len(lower)):
        half_log_det += np.log(lower[i, i])
    root = lower_inverse(lower)
    return root.T @ root, 2 * half_log_det


@kernel
def solve(matrix: Floats, target: Floats) -> Floats:
    """Solve a positive definite system."""
    lower = cholesky(matrix)
    answer = np.zeros(len(target))
    for i in range(len(answer)):
        answer[i] = (target[i] - dot(lower[i], answer)) / lower[i, i]
    for i in range(len(answer) - 1, -1, -1):
        answer[i] /= lower[i, i]
        for k in range(i):
            answer[k] -= lower[i, k] * answer[i]
    return answer


@kernel
def orthonormal_rows(rows: Floats) -> Floats:
    """Gram-Schmidt, done twice for accuracy. As many rows as columns, or more, give the identity."""
    count, size = rows.shape
    basis = np.zeros((min(count, size), size))
    for i in range(len(basis)):
        if count >= size:
            basis[i, i] = 1.0
            continue
        for n in range(size):
            basis[i, n] = rows[i, n] + 1e-13 * ((n * n + i * n) % 7)  # a repeated row still leaves something
        for _ in range(2):
            for j in range(i):
                overlap = dot(basis[i], basis[j])
                for n in range(size):
                    basis[i, n] -= overlap * basis[j, n]
        length = np.sqrt(dot(basis[i], basis[i]))
        for n in range(size):
            basis[i, n] /= length
    return basis
