"""The field of view: the directions in which sources are sought."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from doabench.errors import InputError, suggestion
from doabench.model.array import Array, find_lattice, principal_axes
from doabench.model.types import Bools, Floats

_SLACK_DEG = 1e-9
_FLAT = 0.25  # wavelengths: an array no thicker than this, and far wider, can hardly tell its sides apart


@dataclass(frozen=True)
class FieldOfView:
    """One (low, high) pair of degrees for each angle: broadside, or azimuth and polar.

    An azimuth range runs upwards from low, and may pass 360, as in (350, 370).
    """

    limits_deg: tuple[tuple[float, float], ...]

    @property
    def dims(self) -> int:
        return len(self.limits_deg)

    @property
    def full_circle(self) -> bool:
        """Whether every azimuth is in view."""
        return self.dims == 2 and self.limits_deg[0][1] - self.limits_deg[0][0] >= 360 - _SLACK_DEG

    def beams(self, array: Array) -> float:
        """Roughly how many directions in view the array can tell apart."""
        first, *polar = np.radians(self.limits_deg)
        extent = np.ptp(first) * np.ptp(np.cos(polar)) if polar else np.ptp(np.sin(first))
        return float(extent * array.aperture**array.dims)

    def contains(self, directions_deg: Floats) -> Bools:
        """(..., dims) to (...)."""
        low, high = np.array(self.limits_deg).T
        above = directions_deg - low + _SLACK_DEG
        if self.dims == 2:
            above[..., 0] %= 360
        return np.asarray(((above >= 0) & (above <= high - low + 2 * _SLACK_DEG)).all(axis=-1))

    def __str__(self) -> str:
        names = [""] if self.dims == 1 else ["azimuth ", "polar angle "]
        spans = (
            f"{name}{low:.4g} to {high:.4g}" for name, (low, high) in zip(names, self.limits_deg, strict=True)
        )
        return f"{', '.join(spans)} degrees"


def field_of_view(array: Array, limits_deg: Any = None) -> FieldOfView:
    """Read `field_of_view_deg`. What it leaves out is everything that the geometry can tell apart."""
    if array.dims == 1:
        return _on_a_line(array, limits_deg)
    given = {} if limits_deg is None else limits_deg
    if not isinstance(given, Mapping):
        raise InputError("On this array, field_of_view_deg is {azimuth: [low, high], polar: [low, high]}.")
    for name in given:
        if name not in (names := ("azimuth", "polar", "elevation")):
            raise InputError(f"field_of_view_deg has no key '{name}'. {suggestion(name, names)}", (name,))
    if "polar" in given and "elevation" in given:
        raise InputError("field_of_view_deg takes polar or elevation, not both.")
    azimuth, polar = _unambiguous(array, chosen=bool(given))
    if "azimuth" in given:
        azimuth = _pair(given["azimuth"], "azimuth", -360, 720, turn=360)
    if "polar" in given:
        polar = _pair(given["polar"], "polar angle", 0, 180)
    if "elevation" in given:
        low, high = _pair(given["elevation"], "elevation", -90, 90)
        polar = (90 - high, 90 - low)
    if np.ptp(array.positions[:, 2]) == 0 and polar[0] < 90 < polar[1]:
        raise InputError("A flat array cannot tell above from below. Keep the field of view to one side.")
    return FieldOfView((azimuth, polar))


def aliases_deg(array: Array, angle_deg: float) -> list[float]:
    """The other angles that give a linear array the same response as this one."""
    if array.lattice is None:
        return []
    reach = int(2 * array.lattice.spacing) + 1
    sines = (
        np.sin(np.radians(angle_deg)) + np.delete(np.arange(-reach, reach + 1), reach) / array.lattice.spacing
    )
    return [float(angle) for angle in np.degrees(np.arcsin(sines[np.abs(sines) <= 1]))]


def _on_a_line(array: Array, limits_deg: Any) -> FieldOfView:
    period = 1 / array.lattice.spacing if array.lattice else np.inf
    edge = float(np.degrees(np.arcsin(min(1.0, period / 2))))
    if limits_deg is None:
        return FieldOfView(((-edge, edge),))
    limits = _pair(limits_deg, "angle", -90, 90)
    if np.ptp(np.sin(np.radians(limits))) > period * (1 + 1e-3):
        raise InputError(
            f"The field of view {list(limits)} holds grating lobes, since the sensors lie on a lattice of "
            f"{1 / period:.4g} wavelengths. The widest one about broadside is [{-edge:.4g}, {edge:.4g}]."
        )
    return FieldOfView((limits,))


def _unambiguous(array: Array, chosen: bool) -> tuple[tuple[float, float], tuple[float, float]]:
    normal = np.abs(vector := principal_axes(array.positions)[0])
    if np.ptp(array.positions @ vector) > min(_FLAT, array.aperture / 20):
        return (0.0, 360.0), (0.0, 180.0)
    if normal[2] > 0.99:
        lattices = [find_lattice(coordinates) for coordinates in array.positions.T[:2]]
        spacing = max(lattice.spacing if lattice else 0.5 for lattice in lattices)
        return (0.0, 360.0), (0.0, float(np.degrees(np.arcsin(min(1.0, 0.5 / spacing)))))
    if normal.max() < 0.99 and not chosen:
        raise InputError(
            "This array is flat and tilted, so it cannot tell its sides apart. Set field_of_view_deg."
        )
    return ((-90.0, 90.0) if normal[0] > normal[1] else (0.0, 180.0)), (0.0, 180.0)


def _pair(value: Any, name: str, least: float, most: float, turn: float = 0) -> tuple[float, float]:
    try:
        low, high = (float(limit) for limit in ([] if isinstance(value, str) else value))
    except (TypeError, ValueError):
        raise InputError(
            f"The field of view's {name} range must be [low, high], not {value!r:.60}."
        ) from None
    if high < low:
        high += turn
    if not least <= low < high <= most or high - low > 360:
        raise InputError(
            f"The field of view's {name} range must rise, between {least} and {most}: not {value}."
        )
    return low, high
