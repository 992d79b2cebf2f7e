"""The same jobs done by other software."""

from collections.abc import Callable

import cvxpy as cp
import numpy as np
from doa_py import algorithm
from doa_py.arrays import UniformLinearArray

_FREQUENCY_HZ = 3e8  # doa-py's wavelength is then one metre


def doa_py(method: str, sensors: int, sources: int, grid_deg: float) -> Callable[[np.ndarray], object] | None:
    """doa-py on one trial of a half-wavelength line. Its MUSIC stops at the spectrum, with no peak search."""
    array = UniformLinearArray(sensors, 0.5)
    grid = np.arange(-90, 90, grid_deg)
    return {
        "music": lambda y: algorithm.music(y, sources, array, _FREQUENCY_HZ, grid),
        "root-music": lambda y: algorithm.root_music(y, sources, array, _FREQUENCY_HZ),
        "esprit": lambda y: algorithm.esprit(y, sources, array, _FREQUENCY_HZ),
    }.get(method)


def prepared_cvxpy(steering: np.ndarray, sources: int) -> Callable[[np.ndarray, float], float]:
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
