"""A checked experiment: its sweep points, and at each the scene and the estimators."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from doabench.config.document import Document, under
from doabench.config.methods import Method, entry_keys, read_method
from doabench.config.scenes import SceneKeys, SceneReader
from doabench.config.sweeps import Variant, point_name, shown, variants
from doabench.config.values import Whole
from doabench.errors import InputError, Key, Keys, suggestion
from doabench.model.scene import Scene

MAX_TRIALS = 10**8
MAX_TOTAL_TRIALS = 10**9
MAX_ESTIMATORS = 100


class _RunKeys(Keys):
    estimators: Any
    sweeps: Any = None
    bounds: Any = None
    trials: Annotated[Whole, Field(ge=1)] = 200
    timeout_s: Annotated[float, Field(gt=0, le=1e6)] = 300.0


@dataclass(frozen=True)
class Point:
    """One sweep point. `values` holds its summary columns: snr_db, snapshots and every sweep's keys.

    Each entry is an estimator and the scene on the array that it uses.
    """

    sweep: str
    values: dict[str, Any]
    name: str
    scene: Scene
    entries: list[tuple[Method, Scene]]


@dataclass(frozen=True)
class Experiment:
    """`sweeps` gives each sweep's keys."""

    name: str
    document: Document
    sweeps: dict[str, list[str]]
    points: list[Point]
    bounds: tuple[str, ...]
    trials: int
    timeout_s: float

    def results_folder(self, out: str | PathLike[str] | None) -> Path:
        return Path("results", self.name) if out is None else Path(out)


def read_experiment(document: Document, trials: int | None = None) -> Experiment:
    """Check every point of a config, with `trials` in place of its own number."""
    if trials is not None and not 1 <= trials <= MAX_TRIALS:
        raise InputError(f"The number of trials must be from 1 to {MAX_TRIALS:g} (the limit), not {trials}.")
    with document.located():
        run = _run_keys(document.values)
        trials = trials or run.trials
        config = {name: value for name, value in document.values.items() if name in SceneKeys.model_fields}
        with under("estimators"):
            config["estimators"] = estimator_entries(run.estimators)
        with under("sweeps"):
            found = variants(run.sweeps, config)
        if trials > MAX_TRIALS or trials * len(found) > MAX_TOTAL_TRIALS:
            raise InputError(
                f"{trials:g} trials at {len(found)} points pass the limit: {MAX_TRIALS:g} at one point, "
                f"and {MAX_TOTAL_TRIALS:g} in all.",
                ("trials",),
            )
        points = _points(found, document)
        with under("bounds"):
            bounds = _fitting_bounds(points) if run.bounds is None else _named_bounds(run.bounds)
    sweeps = {variant.sweep: list(variant.values) for variant in found}
    name = document.path.stem if document.path else "experiment"
    return Experiment(name, document, sweeps, points, bounds, trials, run.timeout_s)


def _run_keys(values: dict[str, Any]) -> _RunKeys:
    if "recording" in values:
        raise InputError("This config describes a recording. Use 'doabench estimate'.", ("recording",))
    for name in values:
        if name not in (known := [*SceneKeys.model_fields, *_RunKeys.model_fields]):
            raise InputError(f"The config has no key '{name}'. {suggestion(name, known)}", (name,))
    return _RunKeys.checked(
        {name: values[name] for name in _RunKeys.model_fields if name in values}, "The config"
    )


def estimator_entries(listed: Any) -> list[dict[str, Any]]:
    """The keys of each estimator, with labels that differ."""
    listed = listed if isinstance(listed, list) else [listed] * (listed is not None)
    if not 1 <= len(listed) <= MAX_ESTIMATORS:
        raise InputError(f"List 1 to {MAX_ESTIMATORS} estimators (the limit), as in [music, ml].")
    entries: list[dict[str, Any]] = []
    for index, entry in enumerate(listed):
        with under(index):
            keys = entry_keys(entry)
            if any(keys["label"] == other["label"] for other in entries):
                raise InputError(
                    f"Two estimators are called '{keys['label']}'. Give this one its own 'label'."
                )
        entries.append(keys)
    return entries


def _points(found: list[Variant], document: Document) -> list[Point]:
    """Scenes come first, since checking a method imports it, which is slow."""
    reader = SceneReader(document.folder)
    columns: dict[str, list[Key]] = {"snr_db": [("snr_db",)], "snapshots": [("snapshots",)]}
    swept = {name: paths for variant in found for name, paths in variant.paths.items()}
    scenes = []
    for variant in found:
        with variant.blamed(variant is not found[0]):
            given = {name: value for name, value in variant.config.items() if name != "estimators"}
            keys = SceneKeys.checked(given, "The config")
            scenes.append((keys, reader.scene(keys)))
    methods: dict[str, Method] = {}
    points = []
    for variant, (keys, scene) in zip(found, scenes, strict=True):
        entries = []
        for index, entry in enumerate(variant.config["estimators"]):
            with variant.blamed(variant is not found[0]), under("estimators", index):
                own = {name: value for name, value in entry.items() if name != "array"}
                if repr(own) not in methods:
                    methods[repr(own)] = read_method(own, document.folder)
                seen = reader.seen_by(entry["array"], scene, keys) if "array" in entry else scene
            entries.append((methods[repr(own)], seen))
        values = {name: shown(variant.value_at(paths)) for name, paths in (columns | swept).items()}
        points.append(Point(variant.sweep, values, point_name(variant.sweep, variant.values), scene, entries))
    return points


def _named_bounds(names: Any) -> tuple[str, ...]:
    from doabench.model.bounds import BOUNDS

    bounds = [str(name).lower().replace("_", "-") for name in (names if isinstance(names, list) else [names])]
    for index, name in enumerate(bounds):
        if name not in BOUNDS:
            raise InputError(f"There is no bound '{name}'. {suggestion(name, BOUNDS)}", (index,))
    return tuple(dict.fromkeys(bounds))


def _fitting_bounds(points: list[Point]) -> tuple[str, ...]:
    """The bounds that describe the sources at one point or more."""
    scenes = [scene for point in points for _, scene in point.entries]
    independent = [scene.sources for scene in scenes if not scene.sources.largest_correlation]
    fits = {
        "stochastic": any(scene.sources.count < scene.array.sensors for scene in scenes),
        "uncorrelated": bool(independent),
        "noncircular": any(sources.noncircular for sources in independent),
    }
    return tuple(name for name, fit in fits.items() if fit)
