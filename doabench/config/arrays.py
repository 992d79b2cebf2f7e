"""The `array` key of a config."""

from pathlib import Path
from typing import Any

from doabench.config.document import mapping, under
from doabench.errors import InputError, suggestion
from doabench.model.array import Array
from doabench.model.geometries import GEOMETRIES, build_array


def read_array(value: Any, folder: Path) -> Array:
    """The array that these keys describe. A `positions` file is relative to `folder`."""
    keys = mapping(value, "array", "{kind: ula, sensors: 10}")
    if "kind" not in keys:
        raise InputError(f"An array needs the key 'kind'. {suggestion('', GEOMETRIES)}")
    kind = keys.pop("kind")
    if isinstance(keys.get("positions"), str):
        from doabench.config.positions import read_positions

        with under("positions"):
            path = folder / Path(keys["positions"]).expanduser()
            keys["positions"] = read_positions(path, in_metres="frequency_hz" in keys)
    return build_array(kind, keys)
