"""Spectra of the form sum |e^H a|^2 over a set of vectors e, and their peaks, refined by Newton's method.

MUSIC, Bartlett and MVDR differ only in the vectors. For non-circular sources the spectrum is maximised over
the phase too, which adds |sum (e^H a)^2|.
"""

from typing import ClassVar

import numpy as np

from doabench.compiled import kernel, kernel_part
from doabench.errors import Keys
from doabench.estimators.estimates import Estimates
from doabench.estimators.grid import GridStep, Region, highest_peaks, move, shared_grid, step_limits
from doabench.estimators.interface import Data, Estimator, Problem, Spectrum
from doabench.model.array import Array
from doabench.model.directions import directions_deg
from doabench.model.fisher import ALONG_FIRST, ALONG_SECOND, tangents
from doabench.model.linalg import dot
from doabench.model.types import Complexes, Floats, Ints

_SPARE_PEAKS = 4


class ScanOptions(Keys):
    grid_deg: GridStep | None = None
    refine: bool = True


class Scan(Estimator):
    """An estimator that takes the highest peaks of `sign` times such a spectrum, on `array`."""

    sign = 1.0
    density: ClassVar = {1: (24.0, 0.25), 2: (4.0, 2.5)}
    """By dimensions: the default grid's points to a beamwidth, and its coarsest step in degrees."""

    def __init__(self, problem: Problem, options: ScanOptions, array: Array) -> None:
        super().__init__(problem, options)
        self._grid = shared_grid(array, problem.field_of_view, options.grid_deg, *self.density[array.dims])
        self._positions = array.positions.copy()

    def vectors(self, data: Data) -> Complexes:
        """Each trial's vectors e, as rows."""
        raise NotImplementedError

    def power(self, values: Floats) -> Floats:
        """The spectrum as it is shown."""
        raise NotImplementedError

    def estimate(self, data: Data) -> Estimates:
        grid, count = self._grid, self.problem.sources
        layout = (self._positions, grid.real_response, grid.vectors, grid.neighbours, grid.region)
        vectors = np.ascontiguousarray(self.vectors(data))
        peaks = _peaks(vectors, self.sign, self.noncircular, count, self.options.refine, *layout)
        return Estimates(directions_deg(peaks, grid.region.dims)).ordered()

    def spectrum(self, data: Data) -> Spectrum:
        vectors = np.ascontiguousarray(self.vectors(data.select(slice(1)))[0])
        values = _on_grid(vectors, 1.0, self.noncircular, self._grid.real_response)
        return Spectrum(self._grid.directions_deg, self.power(values))

    def unrefined_grid_deg(self) -> Floats | None:
        return None if self.options.refine else self._grid.directions_deg


@kernel
def _on_grid(vectors: Complexes, sign: float, noncircular: bool, table: Floats) -> Floats:
    count, sensors = vectors.shape
    rows = np.zeros((2 * count, 2 * sensors))
    for r in range(count):
        for m in range(sensors):
            rows[2 * r, m] = rows[2 * r + 1, sensors + m] = vectors[r, m].real
            rows[2 * r, sensors + m], rows[2 * r + 1, m] = vectors[r, m].imag, -vectors[r, m].imag
    products = rows @ table
    points = table.shape[1]
    values, squares = np.zeros(points), np.zeros((2, points if noncircular else 0))
    for r in range(count):
        real, imaginary = products[2 * r], products[2 * r + 1]
        for g in range(points):
            values[g] += sign * (real[g] ** 2 + imaginary[g] ** 2)
        for g in range(squares.shape[1]):
            squares[0, g] += real[g] ** 2 - imaginary[g] ** 2
            squares[1, g] += 2 * real[g] * imaginary[g]
    for g in range(squares.shape[1]):
        values[g] += np.sqrt(squares[0, g] ** 2 + squares[1, g] ** 2)
    return values


@kernel
def _expansion(
    vectors: Complexes, sign: float, noncircular: bool, positions: Floats, at: Floats, dims: int
) -> Floats:
    """The spectrum f at a unit vector and its derivatives, in the order f, f0, f00, f1, f11, f01."""
    terms, sensors = 3 * dims, len(positions)
    axes = tangents(at, dims)
    response = np.zeros((terms, sensors), np.complex128)
    for m in range(sensors):
        angle = -2 * np.pi * dot(positions[m], at)
        first, second = -2 * np.pi * dot(positions[m], axes[0]), -2 * np.pi * dot(positions[m], axes[1])
        bend = 0.0 if dims == 1 else -angle  # the sphere curves away from its tangents
        a = complex(np.cos(angle), np.sin(angle))
        response[0, m], response[1, m], response[2, m] = a, 1j * first * a, complex(-(first**2), bend) * a
        if dims == 2:
            response[3, m], response[4, m] = 1j * second * a, complex(-(second**2), bend) * a
            response[5, m] = -first * second * a
    left, right = (0, 0, 1, 0, 3, 1), (0, 0, 1, 0, 3, 3)  # the first derivatives that a second one is along
    f, z, square = np.zeros(6), np.zeros(6, np.complex128), np.zeros(6, np.complex128)
    for r in range(len(vectors)):
        for n in range(terms):
            total = 0j
            for m in range(sensors):
                total += vectors[r, m].conjugate() * response[n, m]
            z[n] = total
        for n in range(terms):
            f[n] += sign * (2 if n else 1) * (z[0].conjugate() * z[n]).real
            square[n] += (2 if n else 1) * z[0] * z[n]
            if left[n]:
                f[n] += sign * 2 * (z[left[n]].conjugate() * z[right[n]]).real
                square[n] += 2 * z[left[n]] * z[right[n]]
    if noncircular:
        size = abs(square[0]) + 1e-300
        turn = square[0].conjugate() * (1 / size)
        for n in range(terms):
            f[n] += (turn * square[n]).real
            if left[n]:
                f[n] += (turn * square[left[n]]).imag * (turn * square[right[n]]).imag / size
    return f


@kernel_part
def _refine(
    vectors: Complexes, sign: float, noncircular: bool, positions: Floats, at: Floats, view: Region
) -> float:
    """Move `at` to the top of its peak, and return the height."""
    f = _expansion(vectors, sign, noncircular, positions, at, view.dims)
    trust = view.reach / 2
    for _ in range(40):
        middle, radius = (f[2] + f[4]) / 2, np.hypot((f[2] - f[4]) / 2, f[5])
        flattest = f[2] if view.dims == 1 else middle + radius
        shift = max(flattest + np.hypot(f[1], f[3]) / trust, 0.0) + 1e-300
        a, b, c = shift - f[2], -f[5], shift - f[4] if view.dims == 2 else 1.0
        down, up = step_limits(at, ALONG_FIRST, view)
        first = min(max((c * f[1] - b * f[3]) / (a * c - b * b), down), up)
        second = 0.0
        if view.dims == 2:
            low, high = step_limits(at, ALONG_SECOND, view)
            second = min(max((f[3] - b * first) / c, low), high)
            first = min(max((f[1] - b * second) / a, down), up)
        length = np.hypot(first, second)
        if not length > 1e-5 * view.reach:
            if length > 0:
                move(at, first, second, view)
            break
        x, y, z = at[0], at[1], at[2]
        move(at, first, second, view)
        tried = _expansion(vectors, sign, noncircular, positions, at, view.dims)
        if tried[0] >= f[0] - 1e-14 * abs(f[0]):
            f = tried
        else:
            at[0], at[1], at[2] = x, y, z
            trust = length / 4
    return float(f[0])


@kernel
def _peaks(
    vectors: Complexes,
    sign: float,
    noncircular: bool,
    count: int,
    refine: bool,
    positions: Floats,
    table: Floats,
    points: Floats,
    neighbours: Ints,
    view: Region,
) -> Floats:
    """Unit vectors, (trials, count, 3), with NaN where the spectrum has too few peaks."""
    result = np.zeros((len(vectors), count, 3))
    heights, at = np.zeros(count), np.zeros(3)
    for trial in range(len(vectors)):
        values = _on_grid(vectors[trial], sign, noncircular, table)
        peaks = highest_peaks(values, neighbours, count + _SPARE_PEAKS * refine)
        kept, found = result[trial], 0
        for peak in peaks:
            lowest = 0
            for k in range(found):
                lowest = k if heights[k] < heights[lowest] else lowest
            height = values[peak]
            if found == count and sign > 0 and height < 0.6 * heights[lowest]:
                break  # refining cannot raise it so far
            at[0], at[1], at[2] = points[peak, 0], points[peak, 1], points[peak, 2]
            if refine:
                height = _refine(vectors[trial], sign, noncircular, positions, at, view)
            new = found < count or height > heights[lowest]
            for k in range(found):
                distance = abs(kept[k, 0] - at[0]) + abs(kept[k, 1] - at[1]) + abs(kept[k, 2] - at[2])
                new = new and distance > 1e-3 * view.reach
            if new:
                place = found if found < count else lowest
                kept[place, 0], kept[place, 1], kept[place, 2], heights[place] = at[0], at[1], at[2], height
                found = min(found + 1, count)
        for k in range(found, count):
            kept[k, 0] = kept[k, 1] = kept[k, 2] = np.nan
    return result
