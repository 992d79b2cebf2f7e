"""What a regression check needs of a run: each cell's errors, from a results folder or a small file."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from doabench.errors import InputError
from doabench.experiment.regression_statistics import Errors
from doabench.experiment.results import Results, Row
from doabench.experiment.store import write_whole

FILE = "baseline.json"
FORMAT = 1

Place = tuple[str, str]
"""A sweep point's name and an estimator's label."""


@dataclass(frozen=True)
class Cell:
    """`errors` is None if the cell is unfinished. `scene` is the id of its scene."""

    errors: Errors | None
    scene: str


def cells_of(results: Results) -> dict[Place, Cell]:
    """Skipped pairings are left out."""
    cells = {}
    for row in results.rows:
        if not row.skipped:
            scored = results.scored(row)
            errors = None
            if scored and len(scored.numbers) == row.trials:
                errors = Errors(np.sqrt(scored.squared_error_deg2), scored.resolved)
            cells[_point_name(row, results), row.estimator] = Cell(errors, row.scene.id)
    return cells


def _point_name(row: Row, results: Results) -> str:
    """The same whether a config says 10 or 10.0, and in whichever order it lists a sweep's keys."""
    swept = sorted((key, row.point.values[key]) for key in results.sweeps[row.point.sweep])
    values = (f"{key}={value:.12g}" if isinstance(value, float) else f"{key}={value}" for key, value in swept)
    return ": ".join(filter(None, (row.point.sweep, ", ".join(values))))


def read_baseline(path: Path) -> dict[Place, Cell]:
    """From a results folder, a folder that `save_baseline` wrote, or the file in that."""
    file = path if path.is_file() else path / FILE
    if not file.is_file():
        return _finished(Results(path))
    try:
        record = json.loads(file.read_bytes())
        if record["format"] > FORMAT:
            raise InputError(
                f"{file} is in format {record['format']}, newer than {FORMAT}. Upgrade doabench."
            )
        cells = {}
        for cell in record["cells"]:
            errors = np.array(cell["errors_deg"], float)
            resolved = np.ones(len(errors), bool)
            resolved[cell["unresolved"]] = False
            if errors.ndim != 1 or not errors.size or not np.isfinite(errors).all():
                raise ValueError("errors_deg is not a list of numbers")
            cells[cell["point"], cell["estimator"]] = Cell(Errors(errors, resolved), cell["scene"])
        if not cells:
            raise ValueError("it has no cells")
    except InputError:
        raise
    except (ValueError, TypeError, LookupError) as error:
        raise InputError(f"{file} is damaged or is no baseline ({error}). Save it again.") from None
    return cells


def save_baseline(results: Results, folder: Path) -> Path:
    """One line of JSON for each cell, so that a diff shows which changed."""
    if (folder / "store").exists() or folder.is_file():
        raise InputError(f"A baseline needs a folder of its own, and {folder} is a file or holds results.")
    records = (
        {
            "point": point,
            "estimator": estimator,
            "scene": cell.scene,
            "unresolved": np.flatnonzero(~cell.errors.resolved).tolist(),
            "errors_deg": [float(f"{error:.6g}") for error in cell.errors.rms_deg],
        }
        for (point, estimator), cell in _finished(results).items()
        if cell.errors
    )
    lines = ",\n".join(json.dumps(record, separators=(",", ":")) for record in records)
    versions = json.dumps(results.versions)
    write_whole(
        folder / FILE, f'{{"format": {FORMAT}, "versions": {versions}, "cells": [\n{lines}\n]}}\n'.encode()
    )
    return folder / FILE


def _finished(results: Results) -> dict[Place, Cell]:
    cells = cells_of(results)
    if any(cell.errors is None for cell in cells.values()):
        raise InputError(f"The run in {results.folder} is unfinished, so it cannot be a baseline.")
    return cells
