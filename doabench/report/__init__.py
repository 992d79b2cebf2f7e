"""Terminal tables, figures, LaTeX and HTML, from summaries and stored trials."""

import hashlib
from pathlib import Path
from typing import TYPE_CHECKING

from doabench.fingerprint import code_fingerprint

if TYPE_CHECKING:
    from doabench.experiment.results import Results


def print_tables(results: "Results") -> None:
    """Print each sweep's RMSE beside the bounds, and then the notes on standard error."""
    from doabench.report.overview import print_overview

    print_overview(results)


def write_reports(results: "Results", folder: Path, unless_current: bool = False) -> None:
    """Write each sweep's figure and tables, summary.mat and report.html.

    They are current if they were drawn from the same results, and no file beside them has changed since.
    """
    from doabench.experiment.store import write_whole

    stamp = folder / "store" / "reported"
    if unless_current and stamp.is_file() and stamp.read_bytes() == _state(results, folder):
        return
    from doabench.report.files import write_files

    write_files(results, folder)
    write_whole(stamp, _state(results, folder))


def _state(results: "Results", folder: Path) -> bytes:
    files = sorted(path for path in folder.glob("[!.]*.*") if path.is_file() and path.name != "summary.csv")
    state = (
        [results.name, results.config_text, results.versions, results.summary.to_csv(), results.notes],
        [row.cell for row in results.rows],
        [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files],
        code_fingerprint("doabench.report.files"),
    )
    return hashlib.sha256(ascii(state).encode()).hexdigest().encode()
