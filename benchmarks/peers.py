"""The same jobs done by other software."""

from collections.abc import Callable

import cvxpy as cp
import numpy as np
from doa_py import algorithm
from doa_py.arrays import UniformLinearArray
from scipy.special import chdtri

from benchmarks.timing import Job, one_by_one
from doabench.estimators.eigen import leading_eigenvectors
from doabench.estimators.interface import Data
from doabench.estimators.sparse import noise_power, real_rows
from doabench.model.scene import Scene

_FREQUENCY_HZ = 3e8  # doa-py's wavelength is then one metre


def _doa_py(
    method: str, sensors: int, sources: int, grid_deg: float
) -> Callable[[np.ndarray], object] | None:
    """doa-py on one trial of a half-wavelength line. Its MUSIC stops at the spectrum, with no peak search."""
    array = UniformLinearArray(sensors, 0.5)
    grid = np.arange(-90, 90, grid_deg)
    return {
        "music": lambda y: algorithm.music(y, sources, array, _FREQUENCY_HZ, grid),
        "root-music": lambda y: algorithm.root_music(y, sources, array, _FREQUENCY_HZ),
        "esprit": lambda y: algorithm.esprit(y, sources, array, _FREQUENCY_HZ),
    }.get(method)


def peer_job(method: str, where: Scene, y: np.ndarray, grid_deg: float | None) -> Job | None:
    """A peer, if there is one, on these trials of a line and a grid as fine as ours."""
    array, count = where.array, where.sources.count
    if array.dims == 2 or where.snapshots == 1:
        return None
    if method == "l1-svd" and array.sensors <= 16:  # beyond that, cvxpy takes minutes
        return _cvxpy(where, y[:10], grid_deg or 1.0)
    peer = _doa_py(method, array.sensors, count, grid_deg or min(0.25, 57.3 / 24 / array.aperture))
    return one_by_one(peer, y) if peer else None


def _cvxpy(where: Scene, y: np.ndarray, grid_deg: float) -> Job:
    """cvxpy gets a compiled problem, and data that are already reduced; our time includes all steps."""
    count, length = where.sources.count, where.snapshots
    solve = _prepared_cvxpy(where.array.steering(np.arange(-90.0, 90, grid_deg)), count)
    quantile = chdtri(2 * where.array.sensors * count, 0.01) / 2
    problems = [
        (real_rows(values, vectors).T, np.sqrt(noise_power(values, count, length) * quantile / length))
        for values, vectors in zip(
            *leading_eigenvectors(Data.from_snapshots(y).covariance, count), strict=True
        )
    ]
    return lambda: [solve(*problem) for problem in problems], len(problems)


def _prepared_cvxpy(steering: np.ndarray, sources: int) -> Callable[[np.ndarray, float], float]:
    """l1-SVD's problem, compiled once, from reduced data [Re Y; Im Y] and a bound to the optimum."""
    real = np.block([[steering.real, -steering.imag], [steering.imag, steering.real]])
    points = steering.shape[1]
    x = cp.Variable((2 * points, sources))
    data, bound = cp.Parameter((len(real), sources)), cp.Parameter(nonneg=True)
    norms = cp.norm(cp.hstack([x[:points], x[points:]]), axis=1)
    problem = cp.Problem(cp.Minimize(cp.sum(norms)), [cp.norm(data - real @ x, "fro") <= bound])

    def solve(values: np.ndarray, limit: float) -> float:
        data.value, bound.value = values, limit
        return float(problem.solve(solver=cp.CLARABEL))

    return solve
