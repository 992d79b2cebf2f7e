"""The results folder: blocks of trials, each written once, and the manifest that says what they mean.

A block is written to a temporary name, synced and renamed, so no run needs a lock. Resuming, shards and
merging are all the question of which blocks exist.
"""

import io
import json
import os
import platform
import re
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray

from doabench.errors import InputError
from doabench.model.scene import digest

FORMAT = 1
SUMMARY = "summary.csv"
_BLOCK_NAME = re.compile(r"(\d+)-(\d+)\.npz")


@dataclass(frozen=True)
class Block:
    """Consecutive trials of one cell, with one record for each.

    `error` describes the first trial that raised one; `timeout_s` is the limit, if a trial ran past it.
    """

    cell: str
    start: int
    records: NDArray[np.void]
    environment: dict[str, str]
    error: str | None = None
    timeout_s: float | None = None

    @property
    def trials(self) -> range:
        return range(self.start, self.start + len(self.records))


@cache
def environment() -> dict[str, str]:
    """The versions behind this process's numbers."""
    return {
        **{name: version(name) for name in ("doabench", "numpy", "scipy", "numba")},
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()}",
    }


def records_of(**fields: NDArray[Any]) -> NDArray[np.void]:
    """One record for each row of these arrays."""
    layout = [(name, values.dtype, values.shape[1:]) for name, values in fields.items()]
    records = np.empty(len(next(iter(fields.values()))), layout)
    for name, values in fields.items():
        records[name] = values
    return records


def write_whole(path: Path, content: bytes) -> None:
    """After this, `path` holds either all of `content` or what it held before."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with temporary.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


class Store:
    """`damaged` collects the block files that could not be read. They count as missing."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.damaged: set[Path] = set()
        self._root = folder / "store"

    def manifest(self) -> dict[str, Any]:
        path = self._root / "run.json"
        if not path.is_file():
            raise InputError(f"{self.folder} holds no results. Name a folder that 'doabench run' wrote.")
        return _read_json(path)

    def set_manifest(self, manifest: dict[str, Any]) -> None:
        """Make this the folder's experiment. Another's manifest and summary move to store/earlier."""
        path, content = self._root / "run.json", json.dumps(manifest, indent=1).encode()
        try:
            if path.is_file():
                if (held := path.read_bytes()) == content:
                    return
                _parsed(held, path)
                earlier = self._root / "earlier" / digest(held.decode(errors="replace"))
                write_whole(earlier.with_suffix(".json"), held)
                with suppress(FileNotFoundError):
                    (self.folder / SUMMARY).replace(earlier.with_suffix(".csv"))
            write_whole(path, content)
        except (PermissionError, NotADirectoryError, FileExistsError) as error:
            raise InputError(f"Cannot write results in {self.folder}: {error.strerror}.") from None

    def outside(self) -> list[dict[str, Any]]:
        """The records of estimates that were made elsewhere, by label."""
        records = map(_read_json, (self._root / "outside").glob("*.json"))
        return sorted(records, key=lambda record: record["label"])

    def add_outside(self, label: str, cells: dict[str, Any]) -> None:
        """Point a label at these cells, which are given by scene. Its other scenes stay."""
        path = self._root / "outside" / f"{digest(label)}.json"
        held = (_parsed(path.read_bytes(), path) if path.is_file() else None) or {"cells": {}}
        record = {"format": FORMAT, "label": label, "cells": held["cells"] | cells}
        write_whole(path, json.dumps(record, indent=1).encode())

    def write(self, block: Block) -> None:
        about = {name: value for name, value in vars(block).items() if name != "records"} | {"format": FORMAT}
        content = io.BytesIO()
        np.savez(content, records=block.records, about=np.frombuffer(json.dumps(about).encode(), np.uint8))
        write_whole(self._path(block), content.getvalue())

    def remove(self, block: Block) -> None:
        self._path(block).unlink(missing_ok=True)

    def discard_damaged(self) -> None:
        while self.damaged:
            self.damaged.pop().unlink(missing_ok=True)

    def blocks(self, cell: str, wanted: Callable[[int], object] = lambda start: True) -> Iterator[Block]:
        """A cell's sound blocks in order, or those whose first trial is `wanted`. They may overlap."""
        folder = self._root / "cells" / cell
        names = map(_BLOCK_NAME.fullmatch, os.listdir(folder) if folder.is_dir() else [])  # noqa: PTH208
        for start, _, name in sorted((int(name[1]), -int(name[2]), name[0]) for name in names if name):
            if wanted(start) and (block := self._read(folder / name)):
                yield block

    def records(self, cell: str, trials: int) -> Iterator[tuple[Block, range]]:
        """The stored ones among a cell's first `trials`, each once, as blocks and the trials to take."""
        reached = 0
        for block in self.blocks(cell, lambda start: start < trials):
            if taken := range(max(reached, block.start), min(trials, block.trials.stop)):
                yield block, taken
                reached = taken.stop

    def _path(self, block: Block) -> Path:
        return self._root / "cells" / block.cell / f"{block.start}-{block.trials.stop}.npz"

    def _read(self, path: Path) -> Block | None:
        try:
            content = io.BytesIO(path.read_bytes())
        except FileNotFoundError:  # another run is replacing it
            return None
        try:
            with ZipFile(content) as archive:  # reading a whole member checks its CRC; np.load may not
                text, records = (
                    np.load(io.BytesIO(archive.read(f"{name}.npy"))) for name in ("about", "records")
                )
            about = json.loads(text.tobytes())
            keys = ("cell", "start", "environment", "error", "timeout_s")
            block = Block(records=records, **{key: about[key] for key in keys})
            if self._path(block) == path:
                return block
        except Exception:  # a flipped bit can raise nearly anything in zipfile or NumPy
            pass
        self.damaged.add(path)
        return None


def _read_json(path: Path) -> dict[str, Any]:
    if (record := _parsed(path.read_bytes(), path)) is None:
        raise InputError(f"{path} is damaged. Run or import again into the same folder to mend it.")
    return record


def _parsed(content: bytes, path: Path) -> dict[str, Any] | None:
    """None if the file is damaged. One that a later release wrote is refused."""
    try:
        record: dict[str, Any] = json.loads(content)
        newer = record["format"] > FORMAT
    except (ValueError, TypeError, KeyError):
        return None
    if newer:
        raise InputError(
            f"{path} is in format {record['format']}, and this doabench reads up to {FORMAT}. Upgrade it."
        )
    return record
