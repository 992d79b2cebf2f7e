"""Second moments of snapshots: both of them, in half the arithmetic of one complex matrix product."""

import numpy as np

from doabench.compiled import kernel, kernel_part
from doabench.model.types import Complexes, Floats

_STRETCH = 480  # snapshots at a time, of which a block's six rows stay in the processor's cache


@kernel
def second_moments(snapshots: Complexes) -> tuple[Complexes, Complexes]:
    """Each trial's means of y y^H and of y y^T."""
    trials, sensors, length = snapshots.shape
    covariance = np.empty((trials, sensors, sensors), np.complex128)
    pseudo = np.empty((trials, sensors, sensors), np.complex128)
    size = 2 * (sensors + sensors % 2)
    rows = np.zeros((size, min(length, _STRETCH)))
    for trial in range(trials):
        sums = np.zeros((size, size))
        for first in range(0, length, _STRETCH):
            count = min(_STRETCH, length - first)
            for i in range(sensors):
                samples, real, imaginary = snapshots[trial, i, first:], rows[2 * i], rows[2 * i + 1]
                for t in range(count):
                    real[t], imaginary[t] = samples[t].real, samples[t].imag
            _add_products(sums, rows, count)
        for i in range(sensors):
            for j in range(i + 1):
                rr, ri = sums[2 * i, 2 * j] / length, sums[2 * i, 2 * j + 1] / length
                ir, ii = sums[2 * i + 1, 2 * j] / length, sums[2 * i + 1, 2 * j + 1] / length
                covariance[trial, i, j] = complex(rr + ii, ir - ri if j < i else 0.0)
                covariance[trial, j, i] = covariance[trial, i, j].conjugate()
                pseudo[trial, i, j] = pseudo[trial, j, i] = complex(rr - ii, ir + ri)
    return covariance, pseudo


@kernel_part
def _add_products(sums: Floats, rows: Floats, count: int) -> None:
    """The lower triangle of rows @ rows.T over `count` columns, in blocks of 2 x 4 that fit in registers."""
    for j in range(0, len(rows), 4):
        a, b, c, d = rows[j], rows[j + 1], rows[j + 2], rows[j + 3]
        for i in range(j, len(rows), 2):
            u, v = rows[i], rows[i + 1]
            ua = ub = uc = ud = va = vb = vc = vd = 0.0
            for t in range(count):
                ua, ub, uc, ud = ua + u[t] * a[t], ub + u[t] * b[t], uc + u[t] * c[t], ud + u[t] * d[t]
                va, vb, vc, vd = va + v[t] * a[t], vb + v[t] * b[t], vc + v[t] * c[t], vd + v[t] * d[t]
            for n, (upper, lower) in enumerate(((ua, va), (ub, vb), (uc, vc), (ud, vd))):
                sums[i, j + n] += upper
                sums[i + 1, j + n] += lower
