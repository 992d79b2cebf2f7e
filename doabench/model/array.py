"""A sensor array: where its sensors are, and how it responds to a direction."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from doabench.errors import InputError
from doabench.model.directions import unit_vectors
from doabench.model.types import Complexes, Floats, Ints

MAX_SENSORS = 2048
MAX_APERTURE = 1e5
POSITION_TOLERANCE = 1e-4  # wavelengths
_FINEST_LATTICE = 0.02


@dataclass(frozen=True)
class Lattice:
    """Coordinates that are whole multiples of one spacing, counted from the lowest."""

    spacing: float
    indices: Ints


def find_lattice(coordinates: Floats) -> Lattice | None:
    """The coarsest lattice that holds these coordinates, if there is one."""
    offsets = coordinates - coordinates.min()
    gaps = np.diff(np.sort(offsets))
    gaps = gaps[gaps > 2 * POSITION_TOLERANCE]
    if not gaps.size:
        return None
    span = offsets.max()
    for parts in range(1, max(1, min(int(gaps.min() / _FINEST_LATTICE), 1000)) + 1):
        spacing = span / round(span * parts / gaps.min())
        indices = np.rint(offsets / spacing)
        if np.abs(offsets - indices * spacing).max() <= POSITION_TOLERANCE:
            return Lattice(float(spacing), indices.astype(np.int64))
    return None


def principal_axes(points: Floats) -> Floats:
    """Unit vectors as rows, from the one along which the points spread least to the one of most spread."""
    centred = points - points.mean(axis=0)
    return np.asarray(np.linalg.eigh(centred.T @ centred)[1].T, float)


def pair_distances(points: Floats) -> Floats:
    return np.asarray(np.sqrt(sum((axis[:, None] - axis) ** 2 for axis in points.T)))


class Array:
    """Sensors at xyz `positions`, in wavelengths.

    Sensors on one line are turned onto the x axis, and such an array has `dims` 1: it takes one angle,
    from broadside. Any other has `dims` 2: it takes an azimuth and a polar angle.
    """

    def __init__(self, positions: ArrayLike, kind: str = "custom") -> None:
        points = _as_points(positions)
        centred = points - points.mean(axis=0)
        axis = principal_axes(points)[-1]
        self.dims = 1 if np.abs(centred - np.outer(centred @ axis, axis)).max() <= POSITION_TOLERANCE else 2
        if self.dims == 1 and points[:, 1:].any():
            points = np.outer(points @ axis * np.sign(axis[np.abs(axis).argmax()]), [1.0, 0.0, 0.0])
        self.kind = kind
        self.positions: Floats = points + 0.0  # no negative zeros, so that equal arrays hash alike
        self.positions.flags.writeable = False
        self.sensors = len(points)
        self.aperture = _aperture(points)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Array) and self.positions.tobytes() == other.positions.tobytes()

    def __hash__(self) -> int:
        return hash(self.positions.tobytes())

    def __repr__(self) -> str:
        return f"Array({self.kind}, {self.sensors} sensors, aperture {self.aperture:g} wavelengths)"

    @cached_property
    def lattice(self) -> Lattice | None:
        """The lattice of a linear array."""
        return find_lattice(self.positions[:, 0]) if self.dims == 1 else None

    @property
    def is_uniform_line(self) -> bool:
        """Whether the sensors, in any order, are evenly spaced on a line."""
        return self.lattice is not None and int(self.lattice.indices.max()) == self.sensors - 1

    def response(self, vectors: Floats) -> Complexes:
        """exp(-j 2 pi p.u) for (..., sources, 3) unit vectors, as (..., sensors, sources)."""
        return np.asarray(np.exp(-2j * np.pi * (self.positions @ np.swapaxes(vectors, -1, -2))))

    def steering(self, *angles_deg: ArrayLike) -> Complexes:
        """The (sensors, directions) matrix: `steering(angles)` on a line, else `steering(azimuth, polar)`."""
        if len(angles_deg) != self.dims:
            wanted = "one list of angles" if self.dims == 1 else "azimuths and polar angles"
            raise InputError(f"The steering matrix of this array takes {wanted}, in degrees.")
        columns = np.broadcast_arrays(*(np.atleast_1d(np.asarray(angles, float)) for angles in angles_deg))
        return self.response(unit_vectors(np.stack(columns, -1)))


def _as_points(positions: ArrayLike) -> Floats:
    try:
        points = np.array(positions, dtype=float)
    except (TypeError, ValueError):
        points = np.empty(())
    if points.ndim == 1:
        points = points[:, None]
    if points.ndim != 2 or not 1 <= points.shape[1] <= 3:
        raise InputError("Positions must be numbers on a line, or one row of x, y and z for each sensor.")
    if not 2 <= len(points) <= MAX_SENSORS:
        raise InputError(f"An array needs 2 to {MAX_SENSORS} sensors (the limit), not {len(points)}.")
    if not np.isfinite(points).all():
        raise InputError(f"The position of sensor {np.argwhere(~np.isfinite(points))[0, 0]} is not a number.")
    if np.abs(points).max() > 1e9 or np.ptp(points, axis=0).max() > MAX_APERTURE:
        raise InputError(
            f"The array is wider than the limit of {MAX_APERTURE:g} wavelengths. Check the units."
        )
    return np.pad(points, ((0, 0), (0, 3 - points.shape[1])))


def _aperture(points: Floats) -> float:
    distances = pair_distances(points)
    same = np.argwhere(np.triu(distances <= 2 * POSITION_TOLERANCE, 1))
    if same.size:
        raise InputError(f"Sensors {same[0, 0]} and {same[0, 1]} are at the same place. Check the units.")
    return float(distances.max())
