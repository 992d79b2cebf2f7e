"""Least-squares ESPRIT (Roy and Kailath 1989): the rotation between the two ends' signal subspaces.

It assumes a uniform line, white noise and, without smoothing, sources that are not coherent. With equal
weights, the errors of neighbouring sensor pairs cancel until only the two end sensors count, so accuracy
falls behind the bound as the array grows. The default weights m (M - m) are the ones that undo this.
"""

import numpy as np

from doabench.estimators.apertures import SmoothingOptions
from doabench.estimators.phase_steps import PhaseSteps
from doabench.model.types import Complexes


class Esprit(PhaseSteps):
    """ESPRIT on a uniform line: the fastest method."""

    class Options(SmoothingOptions):
        weighted: bool = True

    def steps(self, subspace: Complexes) -> Complexes:
        _, sources, sensors = subspace.shape
        pairs = np.arange(1, sensors)
        first = subspace[..., :-1].conj() * (pairs * pairs[::-1] if self.options.weighted else 1)
        products = first @ np.concatenate([subspace[..., :-1], subspace[..., 1:]], axis=1).swapaxes(1, 2)
        rotation = np.linalg.solve(products[..., :sources] + 1e-15 * np.eye(sources), products[..., sources:])
        return np.asarray(np.linalg.eigvals(rotation), dtype=complex)
