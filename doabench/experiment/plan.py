"""From a checked experiment to the tasks that compute it and the manifest that describes it."""

from dataclasses import dataclass
from typing import Any

from doabench.config.experiment import Experiment, Point
from doabench.config.methods import Method
from doabench.errors import InputError, UnsuitableError
from doabench.experiment.compute import prepared
from doabench.experiment.notes import method_notes, scene_notes
from doabench.experiment.store import FORMAT, environment
from doabench.experiment.tasks import Cell, Task, all_tasks
from doabench.fingerprint import code_fingerprint
from doabench.model.scene import Scene, array_id, digest


@dataclass(frozen=True)
class Plan:
    """All the work of an experiment, whatever is stored already."""

    manifest: dict[str, Any]
    tasks: list[Task]
    timeout_s: float


def make_plan(experiment: Experiment) -> Plan:
    """Try every pairing of scene and estimator. One that cannot work is skipped, with the reason."""
    cells: dict[Scene, dict[str, Cell]] = {}
    with experiment.document.located():
        points = [_point(point, experiment, cells) for point in experiment.points]
        rows = [row for point in points for row in point["rows"]]
        if all(row["skipped"] for row in rows):
            raise InputError(
                f"{rows[0]['estimator']} cannot run here. {rows[0]['skipped']}", ("estimators", 0)
            )
    scenes: dict[str, dict[str, Any]] = {}
    for scene, own in cells.items():
        scenes[scene.id] = {"scene": scene.record(), "notes": list(scene_notes(scene, experiment.bounds))}
        if experiment.bounds:
            cell = _bounds_cell(scene, experiment)
            own[cell.id] = cell
            scenes[scene.id] |= {"bounds_cell": cell.id, "bounds_trials": cell.trials}
    arrays = dict.fromkeys(scene.array for scene in cells)
    manifest = {
        "format": FORMAT,
        "name": experiment.name,
        "config": experiment.document.text,
        "versions": environment(),
        "trials": experiment.trials,
        "sweeps": experiment.sweeps,
        "bounds": experiment.bounds,
        "points": points,
        "scenes": scenes,
        "arrays": {
            array_id(each): {"kind": each.kind, "positions": each.positions.tolist()} for each in arrays
        },
    }
    return Plan(manifest, all_tasks(cells, experiment.trials), experiment.timeout_s)


def _point(point: Point, experiment: Experiment, cells: dict[Scene, dict[str, Cell]]) -> dict[str, Any]:
    """A point's part of the manifest. Its cells are added to `cells`, where equal ones meet."""
    cells.setdefault(point.scene, {})
    rows = []
    for index, (method, scene) in enumerate(point.entries):
        try:
            rows.append(_row(method, scene))
        except InputError as error:
            raise InputError(f"{method.label}: {error}", ("estimators", index, *error.key)) from None
        own = cells.setdefault(scene, {})
        if name := rows[-1]["cell"]:
            own.setdefault(name, Cell(name, experiment.trials, method))
    return {
        "sweep": point.sweep,
        "values": point.values,
        "name": point.name,
        "scene": point.scene.id,
        "rows": rows,
    }


def _row(method: Method, scene: Scene) -> dict[str, Any]:
    row = {
        "estimator": method.label,
        "method": method.name,
        "counts_sources": method.count_rule is not None,
        "scene": scene.id,
    }
    try:
        estimator = prepared(method, scene)
    except UnsuitableError as error:
        return row | {"cell": None, "skipped": str(error), "notes": []}
    cell = digest([scene.id, method.id, code_fingerprint("doabench.model.simulation")])
    return row | {"cell": cell, "skipped": None, "notes": list(method_notes(method, estimator, scene))}


def _bounds_cell(scene: Scene, experiment: Experiment) -> Cell:
    """Where the truth is the same in every trial, one trial stands for all."""
    code = code_fingerprint("doabench.experiment.scene_bounds")
    varies = scene.sources.moving or scene.sources.phase_deg is None
    return Cell(
        digest([scene.id, experiment.bounds, code]),
        experiment.trials if varies else 1,
        None,
        experiment.bounds,
    )
