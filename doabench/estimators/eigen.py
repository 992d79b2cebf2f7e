"""The leading eigenvectors of Hermitian matrices, several times faster than LAPACK at array sizes."""

import numpy as np

from doabench.compiled import kernel, kernel_part
from doabench.model.types import Complexes, Floats


@kernel_part
def _tridiagonalise(real: Floats, imaginary: Floats) -> tuple[Floats, Complexes]:
    """Householder's reduction, in place: row i is left holding the reflection of the first i axes.

    Returns the diagonal, and the entries left of it.
    """
    size = len(real)
    diagonal, beside = np.zeros(size), np.zeros(size, np.complex128)
    p_real, p_imaginary = np.zeros(size), np.zeros(size)
    for i in range(size - 1, -1, -1):
        diagonal[i] = real[i, i]
        square = 0.0
        for j in range(i):
            imaginary[i, j] = -imaginary[i, j]  # column i
            square += real[i, j] ** 2 + imaginary[i, j] ** 2
        if square < 1e-280:
            continue
        last, length = complex(real[i, i - 1], imaginary[i, i - 1]), np.sqrt(square)
        magnitude = np.sqrt(last.real**2 + last.imag**2)
        shift = last * (length / magnitude) if magnitude > 0 else complex(length)
        beside[i] = -shift.conjugate()
        real[i, i - 1] += shift.real
        imaginary[i, i - 1] += shift.imag
        scale = 1 / np.sqrt(square + magnitude * length)
        for j in range(i):
            real[i, j] *= scale
            imaginary[i, j] *= scale
        overlap = 0.0
        for j in range(i):
            x = y = 0.0
            for k in range(i):
                x += real[j, k] * real[i, k] - imaginary[j, k] * imaginary[i, k]
                y += real[j, k] * imaginary[i, k] + imaginary[j, k] * real[i, k]
            p_real[j], p_imaginary[j] = x, y
            overlap += (x * real[i, j] + y * imaginary[i, j]) / 2
        for j in range(i):
            p_real[j] -= overlap * real[i, j]
            p_imaginary[j] -= overlap * imaginary[i, j]
        v_real, v_imaginary = real[i], imaginary[i]
        for j in range(i):
            a, b, c, d = v_real[j], v_imaginary[j], p_real[j], p_imaginary[j]
            row_real, row_imaginary = real[j], imaginary[j]
            for k in range(i):
                row_real[k] -= a * p_real[k] + b * p_imaginary[k] + c * v_real[k] + d * v_imaginary[k]
            for k in range(i):
                row_imaginary[k] -= b * p_real[k] - a * p_imaginary[k] + d * v_real[k] - c * v_imaginary[k]
    return diagonal, beside


@kernel_part
def _diagonalise(values: Floats, off: Floats) -> Floats:
    """Implicit QR steps on a real tridiagonal matrix, in place.

    Returns its rotations: the first of two axes, the cosine and the sine. There are about size^2.
    """
    size = len(values)
    rotations, made = np.empty((4 * size * (size + 8), 3)), 0
    small = 0.0
    for i in range(size):
        small = max(small, 1e-16 * (abs(values[i]) + off[i]))
    last = size - 1
    while made + size < len(rotations):
        while last > 0 and not abs(off[last]) > small:
            last -= 1
        if last == 0:
            break
        first = last - 1
        while first > 0 and abs(off[first]) > small:
            first -= 1
        half = (values[last - 1] - values[last]) / 2
        root = np.sqrt(half**2 + off[last] ** 2)
        shift = values[last] - off[last] ** 2 / (half + (root if half >= 0 else -root))  # Wilkinson's
        x, bulge = values[first] - shift, off[first + 1]
        for i in range(first, last):
            length = np.sqrt(x * x + bulge * bulge)
            cosine, sine = (x / length, bulge / length) if length > 0 else (1.0, 0.0)
            if i > first:
                off[i] = length
            mixed = (values[i + 1] - values[i]) * sine + 2 * cosine * off[i + 1]
            values[i] += sine * mixed
            values[i + 1] -= sine * mixed
            x = off[i + 1] = cosine * mixed - off[i + 1]
            if i + 1 < last:
                bulge = sine * off[i + 2]
                off[i + 2] *= cosine
            rotations[made, 0], rotations[made, 1], rotations[made, 2] = i, cosine, sine
            made += 1
    return rotations[:made]


@kernel_part
def _rotate_back(columns: Floats, rotations: Floats) -> None:
    """Turn some of the diagonal matrix's axes into the tridiagonal one's eigenvectors, in place."""
    for step in range(len(rotations) - 1, -1, -1):
        i, cosine, sine = int(rotations[step, 0]), rotations[step, 1], rotations[step, 2]
        upper, lower = columns[i], columns[i + 1]
        for k in range(len(upper)):
            upper[k], lower[k] = cosine * upper[k] - sine * lower[k], cosine * lower[k] + sine * upper[k]


@kernel
def leading_eigenvectors(matrices: Complexes, count: int) -> tuple[Floats, Complexes]:
    """All eigenvalues by falling magnitude, (trials, n), and the first `count` eigenvectors as rows."""
    trials, size, _ = matrices.shape
    ranked, leading = np.zeros((trials, size)), np.zeros((trials, count, size), np.complex128)
    real, imaginary = np.zeros((size, size)), np.zeros((size, size))
    off, turns = np.zeros(size), np.zeros(size, np.complex128)
    for trial in range(trials):
        scale = 1e-300
        for i in range(size):
            scale += abs(matrices[trial, i, i].real)
        for i in range(size):
            for j in range(size):
                real[i, j], imaginary[i, j] = (
                    matrices[trial, i, j].real / scale,
                    matrices[trial, i, j].imag / scale,
                )
        values, beside = _tridiagonalise(real, imaginary)
        for i in range(size):  # turning each axis's phase makes the tridiagonal matrix real
            off[i] = np.sqrt(beside[i].real ** 2 + beside[i].imag ** 2)
            turns[i] = turns[i - 1] * beside[i] * (1 / off[i]) if off[i] > 0 else 1.0
        rotations, columns = _diagonalise(values, off), np.zeros((size, count))
        for i in range(size):
            place = 0
            for j in range(size):
                place += abs(values[j]) > abs(values[i]) or (abs(values[j]) == abs(values[i]) and j < i)
            ranked[trial, place] = values[i] * scale
            if place < count:
                columns[i, place] = 1.0
        _rotate_back(columns, rotations)
        for place in range(count):
            vector = leading[trial, place]
            for j in range(size):
                vector[j] = turns[j] * columns[j, place]
            for row in range(1, size):
                overlap = 0j
                for j in range(row):
                    overlap += complex(real[row, j], -imaginary[row, j]) * vector[j]
                for j in range(row):
                    vector[j] -= overlap * complex(real[row, j], imaginary[row, j])
    return ranked, leading
