"""Sensor positions in a file."""

import re
from pathlib import Path

import numpy as np

from doabench.config.matrices import BINARY_SUFFIXES, read_matrix, reading
from doabench.config.tables import Table, counts_rows, read_table
from doabench.errors import InputError
from doabench.model.types import Floats

_AXES = {"x": 0, "east": 0, "y": 1, "north": 1, "z": 2, "up": 2}
_AXIS_NAME = re.compile(rf"(?:pos(?:ition)?[\s_.]*)?({'|'.join(_AXES)})(?![a-z])(?!.*(?:err|std))(.*)")
_METRES = {"m", "metres", "meters"}
_OTHER_UNITS = {"mm", "cm", "km", "ft", "inch", "inches"}


def read_positions(path: Path, in_metres: bool = True) -> Floats:
    """One row of x, or x and y, or x, y and z for each sensor. `in_metres` is how they will be used."""
    with reading(path):
        binary = path.suffix.lower() in BINARY_SUFFIXES
        table = Table(np.atleast_2d(read_matrix(path))) if binary else read_table(path, _AXIS_NAME.fullmatch)
    if np.iscomplexobj(table.values) or table.values.ndim != 2:
        raise InputError(f"{path} must hold real coordinates, one row for each sensor.")
    values = table.values.astype(float)
    for name in table.names or []:
        _check_unit(path, name, in_metres)
    if table.names and len(values) > 1 and (len(table.names) > 1 or _AXIS_NAME.fullmatch(table.names[0])):
        return _by_name(path, values, table.names)
    if values.shape[1] == 4 and len(values) > 3 and counts_rows(values[:, 0]):
        return values[:, 1:]
    if len(values) == 1 or len(values) <= 3 < values.shape[1]:
        return values.T
    if values.shape[1] > 3:
        raise InputError(
            f"{path} has {values.shape[1]} columns. Name those to use x, y and z in a first row."
        )
    if not binary and len(values) > 2 and counts_rows(values[:, 0]) and np.ptp(values[:, 1:], axis=0).any():
        raise InputError(f"{path}: the first column may be x, or the sensors' numbers. Name the columns.")
    return values


def _check_unit(path: Path, name: str, in_metres: bool) -> None:
    words = set(re.findall("[a-z]+", name))
    if words & _OTHER_UNITS:
        raise InputError(f"{path}: column '{name}' must be in wavelengths, or in metres with frequency_hz.")
    if words & _METRES and not in_metres:
        raise InputError(f"{path}: column '{name}' is in metres, so the array needs frequency_hz.")


def _by_name(path: Path, values: Floats, names: list[str]) -> Floats:
    axes = [_AXES[match[1]] for name in names if (match := _AXIS_NAME.fullmatch(name))]
    if len(set(axes)) != len(names):
        raise InputError(f"{path} has the columns {', '.join(names):.80}. Name one each x, y and z.")
    points = np.zeros((len(values), 3))
    points[:, axes] = values
    return points
