"""Named arrays in NumPy, MATLAB and text files."""

import math
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from doabench.config.tables import counts_rows, read_table
from doabench.errors import InputError, suggestion

MAX_VALUES = 2**27
BINARY_SUFFIXES = (".npy", ".npz", ".mat")
_MATLAB_NUMBERS = ("double", "single", "int", "uint")

Shapes = dict[str, tuple[int, ...]]


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever a library raises on a missing or damaged file into a message."""
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{path} cannot be read as a {path.suffix} file: {error}") from None


def optional_reader(package: str, path: Path) -> ModuleType:
    """A package of the `recordings` extra."""
    try:
        return import_module(package)
    except ImportError:
        raise InputError(f"Reading {path} needs {package}: pip install 'doabench[recordings]'.") from None


def check_size(path: Path, shape: tuple[int, ...]) -> None:
    """Refuse an array that is too large, before it is read."""
    if math.prod(shape) > MAX_VALUES:
        raise InputError(f"{path} holds {math.prod(shape):,} values, over the limit of {MAX_VALUES:,}.")


def variable_shapes(path: Path) -> Shapes:
    """The shape of each numeric variable in a .npz or .mat file. No data are read."""
    with reading(path):
        if path.suffix.lower() == ".npz":
            return _npz_shapes(path)
        if _is_hdf5(path):
            with optional_reader("h5py", path).File(path) as file:
                return {
                    name: item.shape[::-1]
                    for name, item in file.items()
                    if hasattr(item, "shape")
                    and item.attrs.get("MATLAB_class", b"double").decode().startswith(_MATLAB_NUMBERS)
                }
        from scipy.io import whosmat

        return {name: shape for name, shape, kind in whosmat(path) if kind.startswith(_MATLAB_NUMBERS)}


def read_variable(path: Path, name: str) -> NDArray[Any]:
    """One numeric variable of a .npz or .mat file, with its axes as its author saw them."""
    shapes = variable_shapes(path)
    if name not in shapes:
        hint = (
            suggestion(name, shapes) if shapes else "It has none: save the array outside any struct or cell."
        )
        raise InputError(f"{path} has no numeric variable '{name}'. {hint}")
    check_size(path, shapes[name])
    with reading(path):
        if path.suffix.lower() == ".npz":
            with np.load(path) as archive:
                return np.asarray(archive[name])
        if _is_hdf5(path):
            with optional_reader("h5py", path).File(path) as file:
                stored = file[name][()].T
            return np.asarray(stored["real"] + 1j * stored["imag"] if stored.dtype.names else stored)
        from scipy.io import loadmat

        return np.asarray(loadmat(path, variable_names=[name])[name])


def read_matrix(path: Path, variable: str | None = None, side: int | None = None) -> NDArray[Any]:
    """The array in a file. Of several, it is the one named, or the only one with an axis `side` long."""
    if path.suffix.lower() in (".npz", ".mat"):
        return read_variable(path, variable or _only_variable(path, side))
    if variable:
        raise InputError(f"Only .npz and .mat files have variables, and {path} is neither.")
    with reading(path):
        if path.suffix.lower() != ".npy":
            values = read_table(path).values
            numbered = np.iscomplexobj(values) and counts_rows(values[:, 0])
            return values[:, 1:] if numbered else values
        mapped = np.lib.format.open_memmap(path, mode="r")
        check_size(path, mapped.shape)
        if mapped.dtype.kind not in "iufc":
            raise InputError(f"{path} holds {mapped.dtype}, not numbers.")
        return np.array(mapped)


def _only_variable(path: Path, side: int | None) -> str:
    shapes = variable_shapes(path)
    arrays = [name for name, shape in shapes.items() if math.prod(shape) > 1]
    fitting = [name for name in arrays if side in shapes[name]] or arrays
    if not fitting:
        raise InputError(f"{path} holds no numeric array. Save one outside any struct or cell.")
    if len(fitting) > 1:
        listed = ", ".join(f"{name} ({' x '.join(map(str, shapes[name]))})" for name in fitting)
        advice = "Choose one with 'variable'." if side else "Save the one that you mean by itself."
        raise InputError(f"{path} holds several arrays: {listed}. {advice}")
    return fitting[0]


def _npz_shapes(path: Path) -> Shapes:
    shapes = {}
    with zipfile.ZipFile(path) as archive:
        for member in archive.namelist():
            with archive.open(member) as file:
                first = np.lib.format.read_magic(file) == (1, 0)
                header = np.lib.format.read_array_header_1_0 if first else np.lib.format.read_array_header_2_0
                shape, _, dtype = header(file)
            if dtype.kind in "iufc":
                shapes[member.removesuffix(".npy")] = shape
    return shapes


def _is_hdf5(path: Path) -> bool:
    """Whether a .mat file is version 7.3."""
    with path.open("rb") as file:
        start = file.read(516)
    if start.startswith((b"# Created by Octave", b"# name:", b"\x89HDF")):
        raise InputError(f"{path} is not in a MATLAB format. In Octave, write it with save('-v7', ...).")
    return start[512:] == b"\x89HDF"
