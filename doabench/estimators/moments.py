"""Second moments of snapshots, in half the arithmetic of a complex product."""

import numpy as np

from doabench.compiled import kernel
from doabench.model.types import Complexes, Floats

_STRETCH = 256  # snapshots at a time, which stay in the processor's cache


@kernel
def covariance(snapshots: Complexes) -> Complexes:
    """Each trial's mean of y y^H.

    Its real part is symmetric and its imaginary part antisymmetric, so their sum, Re(y ((1 + j) y)^H), holds
    both.
    """
    halves = _real_products(snapshots, 1 + 1j, 1.0)
    result = np.zeros(halves.shape, np.complex128)
    for trial, half in enumerate(halves):
        for i in range(len(half)):
            for j in range(len(half)):
                result[trial, i, j] = complex(half[i, j] + half[j, i], half[i, j] - half[j, i])
    return result


def pseudo_covariance(snapshots: Complexes) -> Complexes:
    """Each trial's mean of y y^T."""
    return _real_products(snapshots, 2 + 0j, -1.0) + 1j * _real_products(snapshots, 2j, -1.0)


@kernel
def _real_products(snapshots: Complexes, factor: complex, sign: float) -> Floats:
    """Half the mean of Re(y z^H), where z is `factor` times y or, with a negative `sign`, times conj(y)."""
    trials, sensors, length = snapshots.shape
    means = np.zeros((trials, sensors, sensors))
    a, b, c, d = factor.real, -sign * factor.imag, factor.imag, sign * factor.real
    left, right = np.empty((0, 0)), np.empty((0, 0))
    for trial in range(trials):
        for first in range(0, length, _STRETCH):
            count = min(_STRETCH, length - first)
            if left.shape[1] != 2 * count:
                left, right = np.empty((sensors, 2 * count)), np.empty((sensors, 2 * count))
            for i in range(sensors):
                samples, y, z = snapshots[trial, i, first : first + count], left[i], right[i]
                for t in range(count):
                    real, imaginary = samples[t].real, samples[t].imag
                    y[2 * t], y[2 * t + 1] = real, imaginary
                    z[2 * t], z[2 * t + 1] = a * real + b * imaginary, c * real + d * imaginary
            products = left @ right.T
            for i in range(sensors):
                for j in range(sensors):
                    means[trial, i, j] += products[i, j] / (2 * length)
    return means
