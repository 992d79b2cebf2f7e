"""Least-squares ESPRIT (Roy and Kailath 1989): the rotation between the two ends' signal subspaces.

It assumes a uniform line, white noise and, without smoothing, sources that are not coherent. With equal
weights, the errors of neighbouring sensor pairs cancel until only the two end sensors count, so accuracy
falls behind the bound as the array grows. The default weights m (M - m) are the ones that undo this.
"""

import numpy as np

from doabench.compiled import kernel
from doabench.estimators.apertures import SmoothingOptions
from doabench.estimators.phase_steps import PhaseSteps
from doabench.model.types import Complexes


class Esprit(PhaseSteps):
    """ESPRIT on a uniform line: the fastest method."""

    class Options(SmoothingOptions):
        weighted: bool = True

    def steps(self, subspace: Complexes) -> Complexes:
        return _rotations(subspace, self.options.weighted)


@kernel
def _rotations(subspaces: Complexes, weighted: bool) -> Complexes:
    """The eigenvalues of the least-squares map from all sensors but the last to all but the first."""
    trials, sources, sensors = subspaces.shape
    values = np.zeros((trials, sources), np.complex128)
    gram, shifted = np.zeros((sources, sources), np.complex128), np.zeros((sources, sources), np.complex128)
    for trial, vectors in enumerate(subspaces):
        for i in range(sources):
            for j in range(sources):
                gram[i, j], shifted[i, j] = 1e-15 * (i == j), 0
                for m in range(1, sensors):
                    first = vectors[i, m - 1].conjugate() * (m * (sensors - m) if weighted else 1)
                    gram[i, j] += first * vectors[j, m - 1]
                    shifted[i, j] += first * vectors[j, m]
        for k, value in enumerate(np.linalg.eigvals(np.linalg.solve(gram, shifted))):
            values[trial, k] = value
    return values
