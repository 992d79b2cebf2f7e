"""A results folder, read back. It needs no config file and no estimator's code."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from doabench.errors import InputError
from doabench.experiment.scoring import Scored, score
from doabench.experiment.statistics import statistics
from doabench.experiment.store import SUMMARY, Store, write_whole
from doabench.model.array import Array
from doabench.model.scene import Scene

_COLUMNS = [
    *("trials", "rmse_deg", "rmse_low_deg", "rmse_high_deg", "bias_deg", "resolved", "resolved_low"),
    *("resolved_high", "rmse_resolved_deg", "failures", "unconverged", "ms_per_trial"),
]
_PIECE_VALUES = 200_000


@dataclass(frozen=True)
class Point:
    """A sweep point. `values` are its summary columns, and `name` is as in "snr: snr_db=0"."""

    sweep: str
    values: dict[str, Any]
    name: str
    scene: Scene


@dataclass(frozen=True)
class Row:
    """One estimator at one point, as in the summary. `scene` is on the array that the estimator used.

    Two rows whose `scene.id` is equal hold the same draws. `trials` is the number that was asked for.
    A row that was skipped has no `cell`.
    """

    point: Point
    estimator: str
    method: str
    scene: Scene
    cell: str | None
    trials: int
    counts_sources: bool
    skipped: str | None = None
    notes: tuple[str, ...] = ()


class Results:
    """`sweeps` gives each sweep's keys. `rows[i]` is behind row i of `summary`."""

    def __init__(self, folder: str | PathLike[str], manifest: dict[str, Any] | None = None) -> None:
        """A run gives its own `manifest`, since another run may be using the folder."""
        self.folder = Path(folder)
        self.store = Store(self.folder)
        manifest = manifest or self.store.manifest()
        self._errors: dict[str, str] = {}
        try:
            self._read(manifest)
        except (KeyError, TypeError) as error:
            raise InputError(
                f"The manifest in {folder} is damaged ({error}). Run the config again."
            ) from None

    def _read(self, manifest: dict[str, Any]) -> None:
        self.name: str = manifest["name"]
        self.config_text: str = manifest["config"]
        self.versions: dict[str, str] = manifest["versions"]
        self.trials: int = manifest["trials"]
        self.sweeps: dict[str, list[str]] = manifest["sweeps"]
        self.bounds: list[str] = list(manifest["bounds"])
        arrays = {name: Array(each["positions"], each["kind"]) for name, each in manifest["arrays"].items()}
        self.arrays = list(arrays.values())
        scenes = {
            name: Scene.from_record(each["scene"], arrays[each["scene"]["array"]])
            for name, each in manifest["scenes"].items()
        }
        self._about = {scenes[name]: about for name, about in manifest["scenes"].items()}
        self.points: list[Point] = []
        self.rows: list[Row] = []
        outside = self.store.outside()
        for held in manifest["points"]:
            self.points.append(
                point := Point(held["sweep"], held["values"], held["name"], scenes[held["scene"]])
            )
            self.rows += [
                Row(
                    point,
                    **row | {"scene": scenes[row["scene"]], "notes": tuple(row["notes"])},
                    trials=self.trials,
                )
                for row in held["rows"]
            ]
            for record in outside:
                cell = record["cells"].get(held["scene"])
                if cell and all(row["estimator"] != record["label"] for row in held["rows"]):
                    trials = min(self.trials, cell["trials"])
                    label, counts = record["label"], cell["counts_sources"]
                    self.rows.append(Row(point, label, "imported", point.scene, cell["cell"], trials, counts))

    def scored(self, row: Row) -> Scored | None:
        """A row's stored trials with their errors, or None if it has none."""
        pieces = list(self._pieces(row))
        return Scored.joined(pieces) if pieces else None

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each sweep point and estimator. `status` is complete, partial or skipped."""
        cells: dict[str | None, dict[str, Any]] = {}
        rows = []
        for row in self.rows:
            if row.cell not in cells:
                cells[row.cell] = statistics(self._pieces(row), row.scene.field, row.counts_sources)
            status = "complete" if cells[row.cell]["trials"] == row.trials else "partial"
            bounds, whole = self._bounds[row.scene]
            rows.append(
                {"sweep": row.point.sweep, **row.point.values, "estimator": row.estimator}
                | dict.fromkeys(_COLUMNS, np.nan)
                | cells[row.cell]
                | dict(zip(self.bound_columns, bounds, strict=True))
                | {"status": "skipped" if row.skipped else status if whole else "partial"}
                | {"note": row.skipped or self._errors.get(row.cell or "", "")}
            )
        frame, last = pd.DataFrame(rows), [*self.bound_columns, "status", "note"]
        return frame[[*(name for name in frame if name not in last), *last]]

    @property
    def bound_columns(self) -> list[str]:
        """The summary's column for each of `bounds`."""
        return [f"crb_{name.replace('-', '_')}_deg" for name in self.bounds]

    @property
    def partial(self) -> bool:
        """Whether trials are still to be run."""
        return bool((self.summary["status"] == "partial").any())

    @cached_property
    def notes(self) -> list[str]:
        """What a reader should know, each with the sweep points that it is about unless that is all."""
        places: dict[str, dict[str, None]] = defaultdict(dict)
        for row, numbers in zip(self.rows, self.summary.to_dict("records"), strict=True):
            for text in self._row_notes(row, numbers):
                places[text][row.point.name] = None
        notes = [text + self._where(list(names)) for text, names in places.items()]
        return [*self._run_notes(), *notes]

    def write_summary(self) -> None:
        """Text that a spreadsheet would take for a formula gets an apostrophe in front."""
        safe = self.summary.replace(r"^(\s*[=+@-])", r"'\1", regex=True)
        write_whole(self.folder / SUMMARY, safe.to_csv(index=False, lineterminator="\n").encode())

    def _pieces(self, row: Row) -> Iterator[Scored]:
        """Blocks are scored several at a time, which is faster, but never so many as to need much memory."""
        waiting: list[tuple[range, Any]] = []
        size = 0
        for block, taken in self.store.records(row.cell, row.trials) if row.cell else ():
            if block.error:
                self._errors.setdefault(block.cell, block.error)
            if waiting and (size > _PIECE_VALUES or block.records.dtype != waiting[0][1].dtype):
                yield _scored(waiting, row)
                waiting, size = [], 0
            waiting.append((taken, block.records[taken.start - block.start : taken.stop - block.start]))
            size += block.records["estimates_deg"].size
        if waiting:
            yield _scored(waiting, row)

    @cached_property
    def _bounds(self) -> dict[Scene, tuple[list[float], bool]]:
        """Each scene's bounds in degrees, and whether all their trials are stored."""
        found = {}
        for scene, about in self._about.items():
            total, count, wanted = np.zeros(len(self.bounds)), 0, about.get("bounds_trials", 0)
            for block, taken in self.store.records(about["bounds_cell"], wanted) if wanted else ():
                total += block.records["variances_deg2"][
                    taken.start - block.start : taken.stop - block.start
                ].sum(axis=0)
                count += len(taken)
            found[scene] = (np.sqrt(total / (count or np.nan)).tolist(), count == wanted)
        return found

    def _run_notes(self) -> Iterator[str]:
        if self.partial:
            stored, wanted = self.summary["trials"].sum(), sum(row.trials for row in self.rows if row.cell)
            yield f"Partial results: {stored} of {wanted} trials are stored. Run again to finish."
        if damaged := sorted(self.store.damaged):
            yield f"{len(damaged)} damaged block files were left out, such as {damaged[0]}."
        for label, rows in self.summary[self.summary["trials"] > 0].groupby("estimator", sort=False):
            trials, failures, stopped = rows[["trials", "failures", "unconverged"]].sum()
            if len(errors := rows["note"][rows["note"] != ""]):
                where = f"{self.rows[errors.index[0]].point.name}, " * (len(self.points) > 1)
                yield (
                    f"{label} failed in {failures} of {trials} trials, which count as blind guesses. The "
                    f"first error was at {where}{errors.iloc[0]}. If the machine was to blame, run again "
                    "with --retry-failed."
                )
            if stopped:
                yield f"{label} reached its work limit in {stopped} of {trials} trials. They all count."

    def _row_notes(self, row: Row, numbers: dict[Any, Any]) -> Iterator[str]:
        if row.skipped:
            yield f"{row.estimator} was skipped. {row.skipped}"
        if row.trials < self.trials:
            yield f"{row.estimator} was imported for only the first {row.trials} trials."
        yield from row.notes
        yield from self._about[row.scene]["notes"]
        sources, sensors = row.scene.sources.count, row.scene.array.sensors
        for name, column in zip(self.bounds, self.bound_columns, strict=True):
            if np.isnan(numbers[column]) and self._bounds[row.scene][1]:
                crowded = name in ("stochastic", "deterministic") and sources >= sensors
                cause = (
                    "it needs fewer sources than sensors" if crowded else "the data cannot fix every unknown"
                )
                yield f"The {name} bound does not exist for this scene: {cause}."

    def _where(self, names: list[str]) -> str:
        if len(names) == len(self.points):
            return ""
        more = f"; and {len(names) - 4} more" if len(names) > 4 else ""
        return f" (At {'; '.join(names[:4])}{more}.)"


def _scored(parts: list[tuple[range, Any]], row: Row) -> Scored:
    numbers = np.concatenate([np.arange(taken.start, taken.stop) for taken, _ in parts])
    records = np.concatenate([part for _, part in parts])
    truth, estimates = records["truth_deg"], records["estimates_deg"]
    return score(numbers, truth, estimates, row.scene.field, records["converged"], records["seconds"])
