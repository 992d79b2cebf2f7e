"""Trials out to other programs, with the truth kept apart, and their estimates back in.

Every file carries `trials_id`: a hash of the scene and its draws, and the number of trials.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from doabench.config.matrices import read_variable, variable_shapes
from doabench.errors import InputError
from doabench.experiment.store import write_whole
from doabench.model.directions import ANGLE_NAMES, in_range
from doabench.model.scene import Scene, digest
from doabench.model.simulation import simulate
from doabench.model.types import Floats

MAX_SAMPLES = 10**8  # a version 5 .mat file holds no more than 2 GB in a variable
SUFFIXES = (".mat", ".npz")


@dataclass(frozen=True)
class Returned:
    """(trials, any number, dims) estimates for a scene's first trials, and the mean time of one."""

    scene: Scene
    directions_deg: Floats
    seconds: float


def check_export(scene: Scene, trials: int) -> None:
    if (samples := trials * scene.array.sensors * scene.snapshots) > MAX_SAMPLES:
        raise InputError(
            f"One point has {samples:.3g} samples, over the limit of {MAX_SAMPLES:g} for a file. "
            "Export fewer with --trials."
        )


def write_trials(scene: Scene, trials: int, trials_path: Path, truth_path: Path) -> None:
    """In a .mat file the trials are the last axis of the snapshots, as MATLAB's pages are."""
    simulated = simulate(scene, range(trials))
    identity = {"trials_id": np.array([_draws_id(scene), trials], float)}
    matlab = trials_path.suffix == ".mat"
    given = {
        "snapshots": simulated.snapshots.transpose(1, 2, 0) if matlab else simulated.snapshots,
        "positions": scene.array.positions,
        "sources": float(scene.sources.count) if matlab else scene.sources.count,
        "field_of_view_deg": np.squeeze(scene.field.limits_deg),
    }
    truth = dict(zip(ANGLE_NAMES[scene.array.dims], np.moveaxis(simulated.truth_deg, 2, 0), strict=False))
    _write(trials_path, given | identity)
    _write(truth_path, truth | {"snr_db": np.array(scene.snr_db, float)} | identity)


def read_estimates(paths: list[Path], scenes: Iterable[Scene]) -> list[Returned]:
    """One file for each scene. Any that was not made for these scenes' trials is refused."""
    known = {_draws_id(scene): scene for scene in dict.fromkeys(scenes)}
    returned = []
    seen: dict[Scene, Path] = {}
    for path in paths:
        identity = _optional(path, "trials_id")
        if len(identity) != 2:
            raise InputError(f"{path} needs the variable trials_id, copied from the exported file.")
        if (scene := known.get(identity[0])) is None:
            raise InputError(
                f"{path} was made for other trials: its trials_id fits no point of this run. "
                "The scene or the seed has changed since the export, so export again."
            )
        if seen.setdefault(scene, path) != path:
            raise InputError(
                f"{seen[scene]} and {path} are for the same trials. Import them under two labels."
            )
        returned.append(Returned(scene, _directions(path, scene.array.dims, identity[1]), _seconds(path)))
    return returned


def _draws_id(scene: Scene) -> int:
    """48 bits, which a double holds exactly. It includes a sample, in case the simulator has changed."""
    first = simulate(scene, range(1))
    return int(
        digest([scene.id, f"{first.snapshots[0, -1, -1]:.5g}", first.truth_deg.round(5).tolist()])[:12], 16
    )


def _write(path: Path, variables: dict[str, Any]) -> None:
    content = BytesIO()
    if path.suffix == ".mat":
        from scipy.io import savemat

        savemat(content, variables)
    else:
        np.savez(content, **variables)
    write_whole(path, content.getvalue())


def _directions(path: Path, dims: int, trials: float) -> Floats:
    held = variable_shapes(path)
    if dims == 2 and "elevation_deg" in held and "polar_deg" not in held:
        columns = [_angles(path, "azimuth_deg", trials), 90 - _angles(path, "elevation_deg", trials)]
    else:
        columns = [_angles(path, name, trials) for name in ANGLE_NAMES[dims][:dims]]
    if columns[0].shape != columns[-1].shape:
        raise InputError(f"{path} has different numbers of azimuths and of polar angles.")
    if not in_range(directions := np.stack(columns, axis=-1)):
        span = "from -90 to 90 degrees, from broadside" if dims == 1 else "polar, from 0 to 180 degrees"
        raise InputError(f"{path} has angles out of range. They are {span}, and NaN marks a missing one.")
    return directions


def _angles(path: Path, name: str, trials: float) -> Floats:
    """(trials, any number). The file may have them the other way round."""
    values = np.atleast_2d(read_variable(path, name))
    if values.ndim != 2 or trials not in values.shape or not values.size:
        raise InputError(
            f"{path}: {name} is {' x '.join(map(str, values.shape))}, but needs a row for each of the "
            f"{trials:.0f} exported trials. Every trial counts, so write NaN where a method failed."
        )
    if values.imag.any():
        raise InputError(f"{path}: {name} is complex, as asin makes it of a value beyond 1.")
    return np.asarray((values if len(values) == trials else values.T).real, float)


def _optional(path: Path, name: str) -> Floats:
    return read_variable(path, name).real.ravel() if name in variable_shapes(path) else np.empty(0)


def _seconds(path: Path) -> float:
    seconds = _optional(path, "seconds_per_trial")
    return float(seconds.mean()) if seconds.size else np.nan
