"""Least-squares ESPRIT (Roy and Kailath 1989): the rotation between the two ends' signal subspaces.

It assumes a uniform line, white noise and, without smoothing, sources that are not coherent. The textbook
method falls behind the bound as the array grows, for two reasons. With equal weights, the errors of
neighbouring sensor pairs cancel until only the two end sensors count, which weights m (M - m) undo. And
one spacing is too short a baseline for the noise, so longer shifts correct the rotation in stages.
"""

from math import ceil, log

import numpy as np

from doabench.compiled import kernel
from doabench.estimators.apertures import SmoothingOptions
from doabench.estimators.phase_steps import PhaseSteps
from doabench.model.types import Complexes, Floats

_GROWTH = 5.0  # of the shift from stage to stage: little enough for each to unwrap the next one's phases


class Esprit(PhaseSteps):
    """ESPRIT on a uniform line, with no search."""

    class Options(SmoothingOptions):
        weighted: bool = True

    def steps(self, subspace: Complexes) -> Complexes:
        _, sources, sensors = subspace.shape
        weighted, shift = self.options.weighted, 1
        longest = max(min(sensors // 6, (sensors - sources) // 2), 1) if weighted else 1
        stages = ceil(log(longest, _GROWTH) - 1e-9)
        rotations = _shift_maps(subspace, shift, weighted)
        for stage in range(1, stages + 1):
            steps, mixing = np.linalg.eig(rotations)
            subspace = mixing.swapaxes(1, 2) @ subspace
            earlier, shift = shift, round(longest ** (stage / stages))
            rotations = _corrected(_shift_maps(subspace, shift, weighted), np.angle(steps), shift, earlier)
        return np.asarray(np.linalg.eigvals(rotations))


@kernel
def _shift_maps(subspaces: Complexes, shift: int, weighted: bool) -> Complexes:
    """Each trial's least-squares map from its rows' first entries to those `shift` sensors on."""
    trials, sources, sensors = subspaces.shape
    pairs = sensors - shift
    maps = np.zeros((trials, sources, sources), np.complex128)
    first, ends = np.zeros((sources, pairs), np.complex128), np.zeros((pairs, 2 * sources), np.complex128)
    for trial, vectors in enumerate(subspaces):
        for m in range(pairs):
            weight = (m + 1) * (pairs - m) / pairs**2 if weighted else 1.0
            for i in range(sources):
                first[i, m] = vectors[i, m].conjugate() * weight
                ends[m, i], ends[m, sources + i] = vectors[i, m], vectors[i, m + shift]
        system = first @ ends  # the Gram matrix, which is positive and needs no pivoting, then the targets
        for i in range(sources):
            pivot = system[i, i + 1 :]
            scale = 1 / max(system[i, i].real, 1e-15)
            for j in range(len(pivot)):
                pivot[j] *= scale
            for row in range(sources):
                factor, rest = system[row, i], system[row, i + 1 :]
                for j in range(len(pivot) * (row != i)):
                    rest[j] -= factor * pivot[j]
        for i in range(sources):
            for j in range(sources):
                maps[trial, i, j] = system[i, sources + j]
    return maps


@kernel
def _corrected(longer: Complexes, phases: Floats, shift: int, earlier: int) -> Complexes:
    """A Gauss-Newton step from diag(z), of these phases, to the matrix whose power `shift` is `longer`.

    Where two z have nearly the same power, the `earlier` shift says more about how they mix.
    """
    rotations = np.zeros(longer.shape, np.complex128)
    for trial, turns in enumerate(phases):
        power, rotation = longer[trial], rotations[trial]
        for i in range(len(turns)):
            miss = power[i, i] * np.exp(-1j * shift * turns[i])
            rotation[i, i] = np.exp(1j * (turns[i] + np.arctan2(miss.imag, miss.real) / shift))
            for j in range(i):
                half, middle = (turns[i] - turns[j]) / 2 + 1e-100, (turns[i] + turns[j]) / 2
                slope = np.sin(shift * half) / np.sin(half)  # (z_i^shift - z_j^shift) / (z_i - z_j), unturned
                gain = np.exp(-1j * (shift - 1) * middle) * (slope / (slope**2 + earlier**2))
                rotation[i, j], rotation[j, i] = gain * power[i, j], gain * power[j, i]
    return rotations
