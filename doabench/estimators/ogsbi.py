"""Off-grid sparse Bayesian inference on the snapshots after an SVD (Yang, Xie and Zhang 2013).

The first paper calls it OGSBI-ULA. The grid is fixed, and each of the strongest points has an offset of up
to half a step, to first order. It assumes white noise and fewer sources than sensors.
"""

import numpy as np

from doabench.compiled import kernel
from doabench.estimators import needs
from doabench.estimators.grid import Grid, highest_peaks, off_grid_step_deg, shared_grid
from doabench.estimators.interface import Problem
from doabench.estimators.offgrid.iteration import gamma_update
from doabench.estimators.scanning import ScanOptions
from doabench.estimators.sparse import IterationOptions, SparseEstimator, real_rows
from doabench.estimators.sparse_rows import (
    pair_product,
    survivors,
    unexplained,
    whitened_rows,
    with_quadratures,
)
from doabench.model.directions import unit_vectors
from doabench.model.linalg import dot
from doabench.model.types import Complexes, Floats, Ints

_NOISE_PRIOR = 1e-4  # c and d, of the Gamma prior on the noise precision


class SnapshotOgsbi(SparseEstimator):
    """Yang's off-grid sparse Bayesian inference, on any line."""

    class Options(IterationOptions, ScanOptions):
        pass

    def __init__(self, problem: Problem, options: Options) -> None:
        needs.line(problem)
        needs.fewer_sources_than_sensors(problem)
        self._step_deg = options.grid_deg or off_grid_step_deg(problem.array)
        grid = shared_grid(problem.array, problem.field_of_view, self._step_deg)
        super().__init__(problem, options, grid, correlated=True)

    def powers(
        self, grid: Grid, active: Ints, values: Floats, vectors: Complexes, snapshots: int
    ) -> tuple[Floats, Floats]:
        rows = real_rows(values, vectors)
        stop = (self.options.tolerance, self.options.max_iterations)
        half_step = float(np.radians(self._step_deg / 2))
        rates = 2 * np.pi * self.problem.array.positions[:, 0]
        layout = (grid.real_rows, grid.vectors, rates, grid.neighbours, active)
        alpha, beta = _infer(*layout, rows, half_step, *stop)
        angles_deg = grid.directions_deg + np.degrees(beta)[:, None]
        return len(rows) * alpha, unit_vectors(angles_deg.clip(*self.problem.field_of_view.limits_deg[0]))

    def unrefined_grid_deg(self) -> None:
        return None


@kernel
def _infer(
    table: Floats,
    vectors: Floats,
    rates: Floats,
    neighbours: Ints,
    active: Ints,
    data: Floats,
    half_step: float,
    tolerance: float,
    iterations: int,
) -> tuple[Floats, Floats]:
    """The variances alpha and the offsets beta. All vectors are real rows, and Phi = A + B diag(beta).

    `rates` holds each sensor's phase lag for a unit of sine.
    """
    (points, size), count = table.shape, len(data)
    ones, phi, slopes = np.ones(points), table.copy(), np.zeros(table.shape)
    alpha, amplitude, beta = np.zeros(points), np.zeros(points), np.zeros(points)
    beams = with_quadratures(table, active, ones) @ data.T
    for i, g in enumerate(active):
        alpha[g] = 2 * np.sqrt(pair_product(beams, beams, i) / count) / size
        for m, rate in enumerate(rates):
            slopes[g, m] = rate * vectors[g, 2] * table[g, len(rates) + m]
            slopes[g, len(rates) + m] = -rate * vectors[g, 2] * table[g, m]
    noise = 2 * dot(data.ravel(), data.ravel()) / (100 * size * count)
    noise = min(noise, 2 * dot(data[-1], data[-1]) / size + 1e-6)  # any more would drown the weakest source
    for _ in range(iterations):
        active = survivors(active, alpha, amplitude, noise / size, 0.0)
        rows = with_quadratures(phi, active, amplitude)
        whitened = whitened_rows(rows, noise)
        mu = whitened @ data.T  # each row over its point's amplitude
        residual = unexplained(data, rows, mu)

        # Each strongest point's offset takes a scoring step on the evidence, whose slope is v - P beta.
        for g in highest_peaks(alpha, neighbours, count):
            for i in range(len(active)):
                if active[i] == g:
                    pair = with_quadratures(slopes, active[i : i + 1], ones)
                    slope = pair_product(mu[2 * i :], pair @ residual.T, 0)
                    slope -= count * noise * dot(whitened[2 * i], slopes[g])
                    free = dot(pair[0], pair[0]) - dot((pair @ rows.T)[0], (pair @ whitened.T)[0])
                    step = slope / (amplitude[g] * pair_product(mu, mu, i) * abs(free) + 1e-300)
                    beta[g] = min(max(beta[g] + step, -half_step), half_step)
                    for n in range(size):
                        phi[g, n] = table[g, n] + beta[g] * slopes[g, n]

        change = total = determined = 0.0
        for i in range(len(active)):
            g, share = active[i], dot(whitened[2 * i], rows[2 * i])  # 1 - Sigma_gg / alpha_g
            new = gamma_update(
                alpha[g] * pair_product(mu, mu, i), count * share
            )  # MacKay's form of the update
            change += (new - alpha[g]) ** 2
            total += new**2
            determined += share
            alpha[g] = new
        misfit = dot(residual.ravel(), residual.ravel()) + count * noise * determined
        noise = (misfit + _NOISE_PRIOR) / (count * size / 2 + _NOISE_PRIOR - 1)
        if change < tolerance**2 * total:
            break
    return alpha, beta
