"""Directions, as degrees for users and as unit vectors inside.

An array of directions has shape (..., dims). With dims 1 the angle is from broadside, towards +x. With
dims 2 the angles are azimuth, from +x towards +y, and the polar angle from +z.
"""

import numpy as np

from doabench.model.types import Floats

ANGLE_NAMES = {1: ("angles_deg",), 2: ("azimuth_deg", "polar_deg", "elevation_deg")}
"""What users call the angles, by dims. The first `dims` are those used here."""


def unit_vectors(directions_deg: Floats) -> Floats:
    """(..., dims) degrees to (..., 3)."""
    angles = np.radians(directions_deg)
    polar = angles[..., -1]
    azimuth = angles[..., 0] if angles.shape[-1] == 2 else np.zeros_like(polar)
    return np.stack([np.sin(polar) * np.cos(azimuth), np.sin(polar) * np.sin(azimuth), np.cos(polar)], -1)


def directions_deg(vectors: Floats, dims: int) -> Floats:
    """(..., 3) unit vectors to (..., dims) degrees, with azimuth from 0 to 360."""
    if dims == 1:
        return np.degrees(np.arcsin(np.clip(vectors[..., :1], -1, 1)))
    x, y, z = vectors[..., 0], vectors[..., 1], vectors[..., 2]
    return np.asarray(
        np.degrees(np.stack([np.arctan2(y, x) % (2 * np.pi), np.arctan2(np.hypot(x, y), z)], -1))
    )


def in_range(directions_deg: Floats) -> bool:
    """Whether each is NaN, or within 90 degrees of a line's broadside or of the horizon."""
    middle = 90 * (directions_deg.shape[-1] - 1)
    return not (
        np.isinf(directions_deg).any() or (np.abs(directions_deg[..., -1] - middle) > 90 + 1e-6).any()
    )


def separation_deg(first_deg: Floats, second_deg: Floats) -> Floats:
    """The great-circle angle between directions, (..., dims) to (...). On a line it is their difference."""
    if first_deg.shape[-1] == 1:
        return np.abs(first_deg - second_deg)[..., 0]
    first, second = unit_vectors(first_deg), unit_vectors(second_deg)
    half = np.arctan2(np.linalg.norm(first - second, axis=-1), np.linalg.norm(first + second, axis=-1))
    return np.asarray(np.degrees(2 * half))


def wrapped_deg(difference_deg: Floats) -> Floats:
    """A difference of azimuths, brought into -180 to 180."""
    return (difference_deg + 180) % 360 - 180
