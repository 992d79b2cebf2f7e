"""Root-MUSIC (Barabell 1983): the roots of MUSIC's null spectrum that lie nearest to the unit circle.

It assumes a uniform line, white noise and, without smoothing, sources that are not coherent.
"""

import numpy as np

from doabench.compiled import kernel
from doabench.estimators.phase_steps import PhaseSteps
from doabench.model.types import Complexes


class RootMusic(PhaseSteps):
    """MUSIC by polynomial roots on a uniform line; it resolves closer sources than the spectrum does."""

    def steps(self, subspace: Complexes) -> Complexes:
        return _inner_roots(subspace)


@kernel
def _null_polynomial(subspace: Complexes) -> Complexes:
    """The coefficients of z^(n-1) a^H (I - E E^H) a, highest power first."""
    size = subspace.shape[1]
    coefficients = np.zeros(2 * size - 1, np.complex128)
    for lag in range(size):
        total = complex(size * (1 + 1e-13)) if lag == 0 else 0j  # the excess keeps roots off the circle
        for row in subspace:
            later = row[lag:]
            for m in range(size - lag):
                total -= row[m] * later[m].conjugate()
        coefficients[size - 1 - lag], coefficients[size - 1 + lag] = total, total.conjugate()
    return coefficients


@kernel
def _inner_roots(subspaces: Complexes) -> Complexes:
    """Aberth's iteration. The roots come in pairs z and 1 / conj(z), so only the inner ones are followed."""
    trials, _, size = subspaces.shape
    count = size - 1
    roots = np.zeros((trials, count), np.complex128)
    x, y, steps = np.zeros(count), np.zeros(count), np.zeros(count)
    for trial in range(trials):
        coefficients = _null_polynomial(subspaces[trial])
        for i in range(count):
            radius, angle = size / (size + 2.5), 2 * np.pi * (i + 0.3) / count
            x[i], y[i], steps[i] = radius * np.cos(angle), radius * np.sin(angle), 1.0
        for _ in range(200):
            moving = False
            for i in range(count):
                if not steps[i] > 1e-18:
                    continue
                moving, z = True, complex(x[i], y[i])
                value = slope = 0j
                for coefficient in coefficients:
                    slope = slope * z + value
                    value = value * z + coefficient
                real = imaginary = 0.0  # the sum of 1 / (z - r) over all other roots r
                for j in range(count):
                    a, b = x[i] - x[j], y[i] - y[j]
                    c, d = x[i] * x[j] + y[i] * y[j] - 1, y[i] * x[j] - x[i] * y[j]
                    near, far = 1 / (a * a + b * b + 1e-300), 1 / (c * c + d * d + 1e-300)
                    real += a * near + (x[j] * c - y[j] * d) * far
                    imaginary -= b * near + (x[j] * d + y[j] * c) * far
                divisor = slope - value * complex(real, imaginary)
                step = value * divisor.conjugate() * (1 / (divisor.real**2 + divisor.imag**2 + 1e-300))
                z -= step
                inward = 1 / max(z.real**2 + z.imag**2, 1.0)
                x[i], y[i], steps[i] = z.real * inward, z.imag * inward, step.real**2 + step.imag**2
            if not moving:
                break
        for i in range(count):
            roots[trial, i] = complex(x[i], y[i])
    return roots
