"""Joining results folders that hold parts of one experiment."""

from pathlib import Path
from typing import Any

from doabench.errors import InputError
from doabench.experiment.store import Store


def merge_folders(folders: list[Path], out: Path) -> list[Path]:
    """Copy every sound block into `out`, which may be one of `folders`, and return the damaged files."""
    stores = [Store(folder) for folder in folders]
    manifests = [store.manifest() for store in stores]
    for store, manifest in zip(stores, manifests, strict=True):
        if _cells(manifest) != _cells(manifests[0]):
            raise InputError(
                f"{store.folder} and {folders[0]} hold different experiments: scenes, estimators, bounds "
                "or code differ. Only shards of one experiment can be merged."
            )
    target = Store(out)
    target.set_manifest(max(manifests, key=lambda manifest: manifest["trials"]))
    for store in stores:
        cells = _cells(manifests[0])
        for record in store.outside():
            cells |= {cell["cell"] for cell in record["cells"].values()}
            target.add_outside(record["label"], record["cells"])
        for cell in cells if store.folder.resolve() != out.resolve() else ():
            for block in store.blocks(cell):
                target.write(block)
    return sorted(path for store in stores for path in store.damaged)


def _cells(manifest: dict[str, Any]) -> set[str]:
    rows = {row["cell"] for point in manifest["points"] for row in point["rows"]}
    return (rows | {about.get("bounds_cell") for about in manifest["scenes"].values()}) - {None}
