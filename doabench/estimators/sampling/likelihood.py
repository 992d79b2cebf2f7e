"""The likelihood of directions and SNRs, as a ratio to that of noise alone.

With C = I + A diag(snr) A^H, and the noise power integrated out under a 1/s prior,

    ln L = -T ln det C - M T ln (tr(C^-1 R) / tr R).

Gram-Schmidt on the columns of [A; diag(snr)^-1/2] gives both terms. If Q is the top of the result, then
C^-1 = I - Q Q^H, and det C is the product of the SNRs and the squared lengths. Without SNRs, Q Q^H projects
onto the span of A and the determinant is left out: that is eq. 6 of the paper at the best-fitting signals.

Points lie along the last axis of every array, so that the innermost loops vectorise. Complex vectors are
rows of real and imaginary parts in turn.
"""

import numpy as np

from doabench.compiled import kernel
from doabench.estimators.sampling.elementary import cos_sin, exp, log
from doabench.model.array import Array
from doabench.model.linalg import real_form
from doabench.model.types import Complexes, Floats

_LANES = 112  # points worked on together
_LEAST_RANK_TO_SCREEN = 48
_MEMORY = 20_000  # points over which the share that passes the screen is averaged
_NEPERS_PER_DB = float(np.log(10) / 10)


class Likelihood:
    """One trial's ln L at (sources, parameters, points): angles in degrees, then any SNR in dB."""

    def __init__(self, array: Array, covariance: Complexes, snapshots: int) -> None:
        self._positions = array.positions - array.positions.mean(axis=0)
        self._dims = array.dims
        self._snapshots = float(snapshots)
        powers, modes = np.linalg.eigh(covariance / covariance.trace().real)
        # Noise fainter than this would leave ln L to rounding errors, so the data are given that much.
        floor = max(1e-10 / array.sensors, 1e-14 * snapshots)
        powers = np.where(powers > floor, powers, 0.0) / np.maximum(powers, floor).sum()
        self._exact = _real_root(modes, powers), 0.0
        # Most points are turned down. Raising the lesser eigenvalues to one level gives a cheap upper bound.
        self._bound, self._passed = None, 0.0
        if np.count_nonzero(powers) >= _LEAST_RANK_TO_SCREEN:
            shelf = float(powers[-1 - np.count_nonzero(powers) // 8])
            self._bound = _real_root(modes, powers - shelf), shelf

    def __call__(self, parameters: Floats, level: float | Floats = -np.inf) -> Floats:
        """Where ln L is not above `level`, the result may be any other value that is not."""
        fixed = self._positions, self._dims, self._snapshots
        if self._bound is None:
            return _log_likelihood(parameters, *fixed, *self._exact)
        values = _log_likelihood(parameters, *fixed, *self._bound)
        hopeful = values > level
        values[hopeful] = _log_likelihood(parameters.compress(hopeful, axis=2), *fixed, *self._exact)
        # With many sources the bound is too loose to repay its cost.
        self._passed += (np.count_nonzero(hopeful) - self._passed * len(values)) / max(_MEMORY, len(values))
        if self._passed > 0.8:
            self._bound = None
        return values


def _real_root(modes: Complexes, powers: Floats) -> Floats:
    """The real form of F^H, where F F^H has these eigenvectors and the positive ones of these eigenvalues."""
    return real_form((modes[:, powers > 0] * np.sqrt(powers[powers > 0])).conj().T)


@kernel
def _log_likelihood(
    parameters: Floats, positions: Floats, dims: int, snapshots: float, root: Floats, shelf: float
) -> Floats:
    """ln L for R / tr R = F F^H. With a `shelf`, an upper bound wherever R / tr R <= F F^H + shelf I."""
    sources, width, points = parameters.shape
    sensors = len(positions)
    result = np.empty(points)
    for start in range(0, points, _LANES):
        used = min(_LANES, points - start)
        lanes = (used + 3) // 4 * 4
        columns = np.empty((sources, 2 * (sensors + sources), lanes))
        source, work, seen = np.zeros((3, lanes)), np.empty((3, lanes)), np.empty((len(root), lanes))
        captured, log_det = np.zeros(lanes), np.zeros(lanes)
        for k in range(sources):
            for j in range(width):
                given = parameters[k, j, start:]
                for b in range(used):
                    source[j, b] = given[b]
            column, rows = columns[k], 2 * (sensors + k + 1)
            _steer(source, dims, positions, work, column)
            for row in range(2 * sensors, rows):
                for b in range(lanes):
                    column[row, b] = 0.0
            for b in range(lanes):
                column[rows - 2, b] = exp(-_NEPERS_PER_DB / 2 * source[dims, b]) if width > dims else 1e-7
            for earlier in range(k):
                _remove_overlap(column, columns[earlier], sensors + earlier + 1, work)
            _normalise(column, rows, work)
            if width > dims:
                for b in range(lanes):
                    log_det[b] += _NEPERS_PER_DB * source[dims, b] + log(work[0, b])
            np.dot(root, column[: 2 * sensors], seen)
            _add_squares(seen, len(seen), captured)
        found = result[start:]
        for b in range(used):
            found[b] = -snapshots * (
                log_det[b] + sensors * log(max(1 - captured[b] - sources * shelf, 1e-16))
            )
    return result


@kernel
def _steer(angles_deg: Floats, dims: int, positions: Floats, vectors: Floats, column: Floats) -> None:
    """Eq. 3, into the top of `column`. The angle from a line's broadside is a polar angle at azimuth 0."""
    lanes = column.shape[1]
    turns_per_deg = 1 / 360 if dims == 2 else 0.0
    for b in range(lanes):
        vectors[0, b], vectors[1, b] = cos_sin(angles_deg[0, b] * turns_per_deg)
    for b in range(lanes):
        vectors[2, b], sine = cos_sin(angles_deg[dims - 1, b] / 360)
        vectors[0, b] *= sine
        vectors[1, b] *= sine
    for m in range(len(positions)):
        x, y, z = positions[m, 0], positions[m, 1], positions[m, 2]
        for b in range(lanes):
            turns = -(x * vectors[0, b] + y * vectors[1, b] + z * vectors[2, b])
            column[2 * m, b], column[2 * m + 1, b] = cos_sin(turns)


@kernel
def _remove_overlap(column: Floats, unit: Floats, length: int, overlap: Floats) -> None:
    """Take from `column` its part along `unit`, which has `length` complex entries."""
    lanes = column.shape[1]
    for b in range(lanes):
        overlap[0, b] = overlap[1, b] = 0.0
    for m in range(length):
        for b in range(lanes):
            p, q, x, y = unit[2 * m, b], unit[2 * m + 1, b], column[2 * m, b], column[2 * m + 1, b]
            overlap[0, b] += p * x + q * y
            overlap[1, b] += p * y - q * x
    for m in range(length):
        for b in range(lanes):
            p, q, x, y = unit[2 * m, b], unit[2 * m + 1, b], overlap[0, b], overlap[1, b]
            column[2 * m, b] -= p * x - q * y
            column[2 * m + 1, b] -= p * y + q * x


@kernel
def _normalise(column: Floats, rows: int, work: Floats) -> None:
    """Scale to unit length, and leave the squared length in `work[0]`."""
    lanes = column.shape[1]
    for b in range(lanes):
        work[0, b] = 0.0
    _add_squares(column, rows, work[0])
    for b in range(lanes):
        work[1, b] = 1 / np.sqrt(work[0, b])
    for row in range(rows):
        for b in range(lanes):
            column[row, b] *= work[1, b]


@kernel
def _add_squares(values: Floats, rows: int, total: Floats) -> None:
    for m in range(rows // 2):
        for b in range(len(total)):
            total[b] += values[2 * m, b] ** 2 + values[2 * m + 1, b] ** 2
