"""Second moments of snapshots."""

import numpy as np

from doabench.compiled import kernel
from doabench.model.types import Complexes

_STRETCH = 512  # snapshots at a time, which stay in the processor's cache


@kernel
def second_moments(snapshots: Complexes, conjugate: bool) -> Complexes:
    """Each trial's mean of y y^H or, if not `conjugate`, of y y^T, from one real product."""
    trials, sensors, length = snapshots.shape
    moments = np.zeros((trials, sensors, sensors), np.complex128)
    sign = -1.0 if conjugate else 1.0
    for trial in range(trials):
        for first in range(0, length, _STRETCH):
            parts = np.empty((2 * sensors, min(_STRETCH, length - first)))
            for i in range(sensors):
                samples = snapshots[trial, i, first:]
                for t in range(parts.shape[1]):
                    parts[i, t], parts[sensors + i, t] = samples[t].real, samples[t].imag
            products = parts @ parts.T
            for i in range(sensors):
                for j in range(sensors):
                    real = products[i, j] - sign * products[sensors + i, sensors + j]
                    imaginary = products[sensors + i, j] + sign * products[i, sensors + j]
                    moments[trial, i, j] += complex(real / length, imaginary / length)
    return moments
