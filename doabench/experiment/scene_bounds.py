"""The bounds at each trial's true directions."""

import numpy as np

from doabench.model.bounds import bound_variances
from doabench.model.scene import Scene
from doabench.model.truth import true_directions_deg, true_phases_deg
from doabench.model.types import Floats


def mean_variances(scene: Scene, kinds: tuple[str, ...], trials: range) -> Floats:
    """(trials, kinds) great-circle variances in square degrees, averaged over the sources."""
    directions, phases = true_directions_deg(scene, trials), true_phases_deg(scene, trials)
    correlated = scene.sources.largest_correlation > 0
    # The phases turn the correlation of the sources, so with random phases each trial has its own.
    step = 1 if correlated and scene.sources.phase_deg is None else len(trials)
    means = np.empty((len(trials), len(kinds)))
    for start in range(0, len(trials), step):
        rows, turns = slice(start, start + step), np.exp(-1j * np.radians(phases[start]))
        correlation = scene.sources.correlation_matrix * np.outer(turns, turns.conj()) if correlated else None
        for column, kind in enumerate(kinds):
            variances = bound_variances(
                kind, scene.array, directions[rows], scene.snr, scene.snapshots, phases[rows], correlation
            )
            means[rows, column] = variances.sum(axis=2).mean(axis=1)
    return means
