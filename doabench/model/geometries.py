"""The named array layouts and their keys. Lengths are in wavelengths."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from doabench.errors import InputError, Keys, suggestion
from doabench.model.array import MAX_SENSORS, Array
from doabench.model.types import Floats

SPEED_OF_LIGHT = 299_792_458.0
Count = Annotated[int, Field(ge=1, le=MAX_SENSORS)]

# Gaps of the minimum-redundancy arrays that Wichmann's pattern does not give, or gives in another order.
_MRA_GAPS = {
    2: [1],
    3: [1, 2],
    4: [1, 3, 2],
    5: [1, 3, 3, 2],
    6: [1, 5, 3, 2, 2],
    7: [1, 3, 6, 2, 3, 2],
    8: [1, 3, 6, 6, 2, 3, 2],
    13: [1, 1, 1, 24, 5, 4, 4, 4, 4, 4, 3, 3],
}


class Geometry(Keys):
    """The keys of one kind of array."""

    def points(self) -> Floats:
        """Coordinates on a line, or xyz rows."""
        raise NotImplementedError


class Ula(Geometry):
    """Uniform line."""

    sensors: Count
    spacing: PositiveFloat = 0.5

    def points(self) -> Floats:
        return self.spacing * np.arange(self.sensors, dtype=float)


class Nested(Geometry):
    """Two-level nested line, whose difference co-array has no holes."""

    inner: Count
    outer: Count
    spacing: PositiveFloat = 0.5

    def points(self) -> Floats:
        outer = (self.inner + 1) * np.arange(1.0, self.outer + 1) - 1
        return np.asarray(self.spacing * np.concatenate([np.arange(self.inner), outer]))


class Coprime(Geometry):
    """Extended coprime line: n sensors m spacings apart, and 2m sensors n spacings apart."""

    m: Count
    n: Count
    spacing: PositiveFloat = 0.5

    @model_validator(mode="after")
    def _coprime(self) -> Self:
        if np.gcd(self.m, self.n) != 1:
            raise ValueError(f"m = {self.m} and n = {self.n} must have no common factor")
        return self

    def points(self) -> Floats:
        places = np.union1d(self.m * np.arange(self.n), self.n * np.arange(2 * self.m))
        return np.asarray(self.spacing * places, dtype=float)


class Mra(Geometry):
    """Minimum-redundancy line; for many sensors, the longest Wichmann array."""

    sensors: Annotated[int, Field(ge=2, le=MAX_SENSORS)]
    spacing: PositiveFloat = 0.5

    def points(self) -> Floats:
        patterns = (
            [1] * r + [r + 1] + [2 * r + 1] * r + [4 * r + 3] * s + [2 * r + 2] * (r + 1) + [1] * r
            for r, s in enumerate(range(self.sensors - 3, -1, -4))
        )
        gaps = _MRA_GAPS.get(self.sensors) or max(patterns, key=sum)
        return np.asarray(self.spacing * np.cumsum([0.0, *gaps]))


class Uca(Geometry):
    """Uniform circle in the xy plane; by default, neighbours are half a wavelength apart."""

    sensors: Annotated[int, Field(ge=3, le=MAX_SENSORS)]
    radius: PositiveFloat | None = None

    def points(self) -> Floats:
        return _ring(self.sensors, self.radius)


class Uca3d(Geometry):
    """A circle, and two of the sensors on its axis; the default height makes it isotropic."""

    sensors: Annotated[int, Field(ge=5, le=MAX_SENSORS)] = 8
    radius: PositiveFloat | None = None
    height: PositiveFloat | None = None

    def points(self) -> Floats:
        ring = _ring(self.sensors - 2, self.radius)
        height = self.height or ring[0, 0] * np.sqrt(len(ring)) / 2
        return np.vstack([ring, [[0, 0, height], [0, 0, -height]]])


class Ura(Geometry):
    """Uniform rectangle in the xy plane, numbered along x first."""

    rows: Count
    columns: Count
    spacing: PositiveFloat = 0.5

    def points(self) -> Floats:
        y, x = np.divmod(np.arange(self.rows * self.columns), self.columns)
        return np.asarray(self.spacing * np.column_stack([x, y]).astype(float))


class Custom(Geometry):
    """Any positions: in wavelengths, or in metres when frequency_hz is given."""

    positions: Any
    frequency_hz: PositiveFloat | None = None
    speed_m_s: PositiveFloat | None = None

    @model_validator(mode="after")
    def _speed_needs_frequency(self) -> Self:
        if self.speed_m_s and not self.frequency_hz:
            raise ValueError("speed_m_s needs frequency_hz, which makes the positions metres")
        return self

    def points(self) -> Floats:
        per_unit = self.frequency_hz / (self.speed_m_s or SPEED_OF_LIGHT) if self.frequency_hz else 1.0
        try:
            return np.asarray(per_unit * np.asarray(self.positions, dtype=float))
        except (TypeError, ValueError):
            message = "Positions must be numbers on a line, or rows of x, y and z that are equally long."
            raise InputError(message, ("positions",)) from None


GEOMETRIES: dict[str, type[Geometry]] = {
    "ula": Ula,
    "nested": Nested,
    "coprime": Coprime,
    "mra": Mra,
    "uca": Uca,
    "uca3d": Uca3d,
    "ura": Ura,
    "custom": Custom,
}


def build_array(kind: object, keys: Mapping[str, Any]) -> Array:
    """The array of this kind. A custom array's `positions` are numbers here, never a file name."""
    name = str(kind).lower()
    if name not in GEOMETRIES:
        raise InputError(f"There is no array kind '{kind}'. {suggestion(kind, GEOMETRIES)}", ("kind",))
    return Array(GEOMETRIES[name].checked(keys, f"A {name} array").points(), name)


def _ring(sensors: int, radius: float | None) -> Floats:
    azimuth = 2 * np.pi * np.arange(sensors) / sensors
    circle = np.column_stack([np.cos(azimuth), np.sin(azimuth), np.zeros(sensors)])
    return np.asarray((radius or 0.25 / np.sin(np.pi / sensors)) * circle)
