"""Search grids over a field of view, their peaks, and steps that stay in view."""

from copy import copy
from functools import cached_property, lru_cache
from typing import Annotated, NamedTuple, Self

import numpy as np
from pydantic import Field

from doabench.compiled import kernel
from doabench.errors import UnsuitableError
from doabench.model.array import Array
from doabench.model.directions import directions_deg, unit_vectors
from doabench.model.field import FieldOfView
from doabench.model.fisher import tangents
from doabench.model.types import Floats, Ints

GridStep = Annotated[float, Field(gt=0, le=45)]
MAX_GRID_ENTRIES = 10**8  # points times sensors


class Region(NamedTuple):
    """A field of view for compiled code: sines on a line, else azimuth and polar angle in radians."""

    dims: int
    low: float
    high: float
    wraps: bool
    """Whether the first coordinate's two ends give the same response."""
    polar_low: float
    polar_high: float
    reach: float
    """The longest step to trust: a fraction of a beamwidth."""


def region(array: Array, field: FieldOfView) -> Region:
    reach = min(0.3 / array.aperture, 0.3)
    if field.dims == 2:
        low, high, polar_low, polar_high = np.radians(field.limits_deg).ravel().tolist()
        return Region(2, low, high, field.full_circle, polar_low, polar_high, reach)
    low, high = np.sin(np.radians(field.limits_deg[0])).tolist()
    wraps = array.lattice is not None and abs((high - low) * array.lattice.spacing - 1) < 1e-9
    return Region(1, low, high, wraps, 0.0, 0.0, reach)


class Grid:
    """Directions that cover a field of view.

    With `step_deg` they are that far apart. Otherwise there are `density` to a beamwidth, and no further
    apart than `coarsest_deg`; on a line that is at broadside, and they are even in sine. In two dimensions
    they lie on rings, spread evenly over the sphere.
    """

    def __init__(
        self,
        array: Array,
        field: FieldOfView,
        step_deg: float | None,
        density: float = 1.0,
        coarsest_deg: float = 7.0,
    ) -> None:
        self.array = array
        self.region = region(array, field)
        step = (
            np.radians(step_deg)
            if step_deg
            else min(1 / (density * array.aperture), np.radians(coarsest_deg))
        )
        extent = np.ptp(np.radians(field.limits_deg), axis=1)
        if (points := np.prod(extent / step + 1)) * array.sensors > MAX_GRID_ENTRIES:
            raise UnsuitableError(
                f"A grid of about {points:.2g} points times {array.sensors} sensors passes the limit of "
                f"{MAX_GRID_ENTRIES:.0e}. Narrow field_of_view_deg, or coarsen the grid."
            )
        if field.dims == 2:
            self.directions_deg = _rings(field, np.degrees(step))
        elif step_deg:
            self.directions_deg = multiples(*field.limits_deg[0], step_deg)[:, None]
        else:
            self.directions_deg = np.degrees(np.arcsin(_spread(self.region.low, self.region.high, step)))[
                :, None
            ]
        if field.dims == 1 and self.region.wraps and np.ptp(self.directions_deg) >= np.ptp(field.limits_deg):
            self.directions_deg = self.directions_deg[:-1]
        self.vectors = unit_vectors(self.directions_deg)

    @cached_property
    def neighbours(self) -> Ints:
        """(points, n) indices. A point on an edge may be its own neighbour."""
        points = len(self.vectors)
        if self.region.dims == 1:
            sides = np.arange(points)[:, None] + np.array([-1, 1])
            return np.asarray(sides % points if self.region.wraps else sides.clip(0, points - 1))
        from scipy.spatial import KDTree

        return np.ascontiguousarray(KDTree(self.vectors).query(self.vectors, min(9, points))[1][:, 1:])

    @cached_property
    def real_rows(self) -> Floats:
        """[Re a, Im a], (points, 2 sensors)."""
        return np.ascontiguousarray(self.real_response.T)

    @cached_property
    def real_response(self) -> Floats:
        """[Re a; Im a], (2 sensors, points)."""
        response = self.array.response(self.vectors)
        return np.concatenate([response.real, response.imag])

    def moved_onto(self, vectors: Floats) -> Self:
        """A copy in which each of these directions has taken the place of a point."""
        moved, points = copy(self), nearest_points(self.vectors, vectors)
        moved.neighbours = self.neighbours
        moved.vectors, moved.real_rows = self.vectors.copy(), self.real_rows.copy()
        response = self.array.response(vectors).T
        moved.vectors[points], moved.real_rows[points] = vectors, np.hstack([response.real, response.imag])
        moved.directions_deg = directions_deg(moved.vectors, self.region.dims)
        moved.real_response = moved.real_rows.T
        return moved


shared_grid = lru_cache(maxsize=4)(Grid)


def nearest_points(points: Floats, vectors: Floats) -> list[int]:
    """For each unit vector in turn, the nearest of `points` that is still free."""
    taken: list[int] = []
    for closeness in vectors @ points.T:
        closeness[taken] = -np.inf
        taken.append(int(closeness.argmax()))
    return taken


def off_grid_step_deg(array: Array) -> float:
    """The default grid of methods that correct its points: 2 degrees, or half a beamwidth if that is less."""
    return min(2.0, 29 / array.aperture)


def multiples(low: float, high: float, step: float) -> Floats:
    """The multiples of `step` from low to high, so that round angles are grid points."""
    points = step * np.arange(np.ceil(low / step - 1e-9), np.floor(high / step + 1e-9) + 1)
    if len(points) < 3:
        raise UnsuitableError(f"A grid of {step:g} degrees has fewer than 3 points in the field of view.")
    return np.asarray(points.clip(low, high))


def _spread(low: float, high: float, step: float, least: int = 8) -> Floats:
    return np.linspace(low, high, max(least, int(np.ceil((high - low) / step - 1e-9)) + 1))


def _rings(field: FieldOfView, step_deg: float) -> Floats:
    (low, high), polar_limits = field.limits_deg
    rings = []
    for polar in _spread(*polar_limits, step_deg, 3):
        sine = np.sin(np.radians(polar))
        azimuth = _spread(low, high, step_deg / sine, 2) if sine > 1e-9 else np.array([low])
        azimuth = azimuth[:-1] if field.full_circle and len(azimuth) > 1 else azimuth
        rings.append(np.column_stack([azimuth % 360, np.full(len(azimuth), polar)]))
    return np.concatenate(rings)


@kernel
def highest_peaks(values: Floats, neighbours: Ints, most: int) -> Ints:
    """The indices of up to `most` local maxima, highest first."""
    peaks = np.zeros(most + 1, np.int64)
    found = 0
    for i in range(len(values)):
        value = values[i]
        if found == most and not value > values[peaks[most - 1]]:
            continue
        for n in range(neighbours.shape[1]):
            other = neighbours[i, n]
            if not (value > values[other] or (value == values[other] and i <= other)):
                break
        else:
            place = found
            while place > 0 and value > values[peaks[place - 1]]:
                peaks[place] = peaks[place - 1]
                place -= 1
            peaks[place] = i
            found = min(found + 1, most)
    return peaks[:found]


@kernel
def _azimuth(vector: Floats, view: Region) -> float:
    """The azimuth, on the turn that is nearest to the middle of the view."""
    middle = (view.low + view.high) / 2
    return float(middle + (np.arctan2(vector[1], vector[0]) - middle + np.pi) % (2 * np.pi) - np.pi)


@kernel
def step_limits(vector: Floats, axis: int, view: Region) -> tuple[float, float]:
    """How far a direction may move, down and up, along one of its coordinates."""
    down, up = -view.reach, view.reach
    sine = np.hypot(vector[0], vector[1])
    if axis == 1:
        polar = np.arctan2(sine, vector[2])
        if view.polar_low > 0 or not view.wraps:
            down = max(down, view.polar_low - polar)
        if view.polar_high < np.pi or not view.wraps:
            up = min(up, view.polar_high - polar)
    elif not view.wraps:
        here, scale = (vector[0], 1.0) if view.dims == 1 else (_azimuth(vector, view), sine)
        down, up = max(down, (view.low - here) * scale), min(up, (view.high - here) * scale)
    return min(down, 0.0), max(up, 0.0)


@kernel
def move(vector: Floats, first: float, second: float, view: Region) -> None:
    """Step a unit vector along its coordinates, in place, and keep it in view."""
    if view.dims == 1:
        sine = vector[0] + first
        if view.wraps and not view.low <= sine <= view.high:
            sine = view.low + (sine - view.low) % (view.high - view.low)
        vector[0] = min(max(sine, view.low), view.high)
        vector[2] = np.sqrt(1 - vector[0] ** 2)
        return
    axes = tangents(vector, view.dims)
    for i in range(3):
        vector[i] += first * axes[0, i] + second * axes[1, i]
    azimuth = min(max(_azimuth(vector, view), view.low), view.high)
    polar = min(max(np.arctan2(np.hypot(vector[0], vector[1]), vector[2]), view.polar_low), view.polar_high)
    sine = max(np.sin(polar), 1e-150)  # even at the pole, the vector remembers its azimuth
    vector[0], vector[1], vector[2] = sine * np.cos(azimuth), sine * np.sin(azimuth), np.cos(polar)
