"""The minimum-norm method on a linear array, as an example of a plug-in."""

import numpy as np


def estimate(snapshots, problem, step_deg=0.05):
    """Angles in degrees, from one trial's (sensors, snapshots) samples."""
    noise = np.linalg.eigh(snapshots @ snapshots.conj().T)[1][:, : -problem.sources]
    weights = noise @ noise[0].conj()
    grid = np.arange(*problem.field_of_view_deg, step_deg)
    null = np.abs(weights.conj() @ problem.array.steering(grid))
    dips = 1 + np.flatnonzero((null[1:-1] < null[:-2]) & (null[1:-1] <= null[2:]))
    return grid[dips[np.argsort(null[dips])[: problem.sources]]]
