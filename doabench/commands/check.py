"""`doabench check`: whether a run's RMSE curves are worse than a baseline's."""

from pathlib import Path

from doabench.errors import InputError
from doabench.experiment.regression import compare
from doabench.experiment.regression_baseline import cells_of, read_baseline, save_baseline
from doabench.experiment.results import Results
from doabench.experiment.store import write_whole
from doabench.report import changes
from doabench.report.terminal import note


def check(
    folder: Path,
    baseline: Path | None,
    save_to: Path | None,
    markdown: Path | None,
    junit: Path | None,
    alpha: float,
    min_effect: float,
) -> int:
    """The exit status is 1 if any cell is worse, missing or unfinished."""
    if save_to and not (baseline or markdown or junit):
        note(f"Saved {save_baseline(Results(folder), save_to)}")
        return 0
    if save_to or not baseline:
        raise InputError("Give --baseline DIR to check the run, or only --save-baseline DIR to save one.")
    if not (0 < alpha <= 0.5 and 0 <= min_effect < 1):
        raise InputError("--alpha is a probability up to 0.5, and --min-effect a share below 1: 0.02 is 2%.")
    comparisons = compare(read_baseline(baseline), cells_of(Results(folder)), alpha, min_effect)
    changes.print_changes(comparisons)
    if markdown:
        write_whole(markdown, changes.markdown(comparisons).encode())
    if junit:
        write_whole(junit, changes.junit(comparisons))
    return int(any(each.verdict.fails for each in comparisons))
