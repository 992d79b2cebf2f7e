"""Least-squares ESPRIT (Roy and Kailath 1989): the rotation between the two ends' signal subspaces.

It assumes a uniform line, white noise and, without smoothing, sources that are not coherent.
"""

import numpy as np

from doabench.estimators.phase_steps import PhaseSteps
from doabench.model.types import Complexes


class Esprit(PhaseSteps):
    """ESPRIT on a uniform line: the fastest method, and a little less accurate than root-MUSIC."""

    def steps(self, subspace: Complexes) -> Complexes:
        overlap = subspace[..., :-1].conj() @ subspace[..., 1:].swapaxes(1, 2)
        # The vectors are orthonormal, so without the last sensor their Gram matrix is I less a rank one.
        last = subspace[..., -1:].swapaxes(1, 2)
        kept = np.maximum(1 - (last.real**2 + last.imag**2).sum(axis=2, keepdims=True), 1e-16)
        rotation = overlap + last.conj().swapaxes(1, 2) * (last @ overlap / kept)
        return np.asarray(np.linalg.eigvals(rotation), dtype=complex)
