"""Terminal tables, figures, LaTeX and HTML, from summaries and stored trials."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from doabench.experiment.results import Results


def print_tables(results: "Results") -> None:
    """Print each sweep's RMSE beside the bounds, and then the notes on standard error."""
    from doabench.report.overview import print_overview

    print_overview(results)


def write_reports(results: "Results", folder: Path) -> None:
    """Write each sweep's figure and tables, summary.mat and report.html."""
    from doabench.report.files import write_files

    write_files(results, folder)
