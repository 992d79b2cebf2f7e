"""The keys of an experiment that describe its scene."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from doabench.config.arrays import read_array
from doabench.config.document import mapping, under
from doabench.config.sources import check_in_view, per_source, read_sources
from doabench.config.values import Numbers, Whole
from doabench.errors import InputError, Keys
from doabench.model.array import Array
from doabench.model.field import field_of_view
from doabench.model.scene import ArrayErrors, Noise, Scene

MAX_SNAPSHOTS = 10**7
MAX_SAMPLES = 10**8
MAX_DB = 200
Decibels = Annotated[float, Field(ge=0, le=MAX_DB)]


class SceneKeys(Keys):
    array: Any
    sources: Any
    snr_db: Numbers
    snapshots: Annotated[Whole, Field(ge=1)]
    seed: Annotated[Whole, Field(ge=0)] = 1
    field_of_view_deg: Any = None
    noise: Any = None
    array_errors: Any = None


class _NoiseKeys(Keys):
    power_db: Numbers = ()
    spread_db: Decibels = 0.0
    correlation: Annotated[float, Field(ge=0, lt=1)] = 0.0


class _ErrorKeys(Keys):
    gain_db: Annotated[float, Field(ge=0, le=20)] = 0.0
    phase_deg: Annotated[float, Field(ge=0, le=360)] = 0.0
    position: Annotated[float, Field(ge=0, le=10)] = 0.0
    coupling: Annotated[float, Field(ge=0, le=1)] = 0.0
    coupling_phase_deg: float = 0.0


class SceneReader:
    """Builds the scenes of a config, and each different array in it once."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._arrays: dict[str, Array] = {}

    def scene(self, keys: SceneKeys) -> Scene:
        array = self._array(keys.array)
        with under("field_of_view_deg"):
            field = field_of_view(array, keys.field_of_view_deg)
        with under("sources"):
            sources = read_sources(keys.sources, array, field)
        with under("noise"):
            noise = _NoiseKeys.checked(mapping(keys.noise or {}, "noise", "{spread_db: 10}"), "noise")
        with under("array_errors"):
            group = mapping(keys.array_errors or {}, "array_errors", "{phase_deg: 5}")
            errors = ArrayErrors(**dict(_ErrorKeys.checked(group, "array_errors")))
        for name, levels in (("snr_db", keys.snr_db), ("noise", noise.power_db)):
            if any(abs(level) > MAX_DB for level in levels):
                raise InputError(f"'{name}' passes the limit of {MAX_DB} dB either way.", (name,))
        snr_db = per_source(keys.snr_db, sources.count, "snr_db")
        return _checked(
            Scene(array, field, sources, snr_db, keys.snapshots, keys.seed, Noise(**dict(noise)), errors)
        )

    def seen_by(self, array_keys: Any, scene: Scene, keys: SceneKeys) -> Scene:
        """The same sources and signals, on an estimator's own array."""
        array = self._array(array_keys)
        try:
            if array.dims != scene.array.dims:
                raise InputError("It must be linear if the scene's array is, and not otherwise.")
            return _checked(replace(scene, array=array, field=field_of_view(array, keys.field_of_view_deg)))
        except InputError as error:
            raise InputError(
                f"This estimator's own array does not fit the scene. {error}", ("array",)
            ) from None

    def _array(self, keys: Any) -> Array:
        if (text := repr(keys)) not in self._arrays:
            with under("array"):
                self._arrays[text] = read_array(keys, self._folder)
        return self._arrays[text]


def _checked(scene: Scene) -> Scene:
    sensors = scene.array.sensors
    if scene.snapshots > MAX_SNAPSHOTS or scene.snapshots * max(sensors, scene.sources.count) > MAX_SAMPLES:
        raise InputError(
            f"{scene.snapshots:g} snapshots pass the limit: {MAX_SNAPSHOTS:g} snapshots, and {MAX_SAMPLES:g} "
            "samples (snapshots times sensors or sources) in a trial.",
            ("snapshots",),
        )
    if len(scene.noise.power_db) not in (0, sensors):
        raise InputError(
            f"'power_db' needs a value for each of the {sensors} sensors. The noise level is set by snr_db.",
            ("noise", "power_db"),
        )
    with under("sources"):
        check_in_view(scene.sources, scene.array, scene.field)
    return scene
