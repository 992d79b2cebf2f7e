"""`doabench report` and `doabench merge`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from doabench.report.terminal import note

if TYPE_CHECKING:
    from doabench.experiment.results import Results


def summarised(folder: Path, manifest: dict[str, Any] | None = None) -> "Results":
    """Read a results folder, and write its summary.csv."""
    from doabench.experiment.results import Results

    results = Results(folder, manifest)
    if manifest:  # another run may have put its own in the folder meanwhile
        results.store.set_manifest(manifest)
    results.write_summary()
    return results


def report(folder: Path, manifest: dict[str, Any] | None = None) -> int:
    """Rebuild everything from the stored trials. The exit status is 1 if some are missing.

    A run gives its `manifest`, and keeps files that are current.
    """
    from doabench.report import print_tables, write_reports

    results = summarised(folder, manifest)
    write_reports(results, folder, unless_current=manifest is not None)
    print_tables(results)
    note(f"Results are in {folder}: summary.csv, report.html, figures and tables.")
    return int(results.partial)


def merge(folders: list[Path], out: Path) -> int:
    """Join shards, and report on the whole."""
    from doabench.experiment.merging import merge_folders

    for path in merge_folders(folders, out):
        note(f"Left out {path}, which is damaged.")
    return report(out)
