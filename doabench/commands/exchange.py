"""`doabench export` and `doabench import`."""

from collections import Counter
from pathlib import Path

from doabench.commands.report import report
from doabench.config.experiment import read_experiment
from doabench.config.methods import check_label
from doabench.config.shipped import open_config
from doabench.errors import InputError
from doabench.experiment import exchange
from doabench.experiment.outside import add_outside_estimates
from doabench.experiment.results import Results
from doabench.model.scene import Scene
from doabench.report.names import slugs
from doabench.report.terminal import note

_SCRIPT = "estimate_trials.m"


def export(source: str, out: Path, kind: str, trials: int | None) -> None:
    """`source` is a results folder or a config. A scene that two sweeps share is written once."""
    if (suffix := f".{kind.lower().lstrip('.')}") not in exchange.SUFFIXES:
        raise InputError(f"--format is mat or npz, not '{kind}'.")
    if out.suffix.lower() in exchange.SUFFIXES or out.is_file():
        raise InputError(f"--out names a folder, which gets a file for each sweep point, and not {out}.")
    if trials is not None and trials < 1:
        raise InputError("--trials must be at least 1.")
    run = Results(source) if Path(source).is_dir() else read_experiment(open_config(source))
    count, stems, numbers = trials or run.trials, slugs(run.sweeps), Counter[str]()
    names: dict[Scene, str] = {}
    for point in run.points:
        exchange.check_export(point.scene, count)
        numbers[point.sweep] += 1
        names.setdefault(point.scene, f"{stems[point.sweep]}-{numbers[point.sweep]:03}{suffix}")
    for scene, name in names.items():
        exchange.write_trials(scene, count, out / "trials" / name, out / "truth" / name)
        print(out / "trials" / name)
    if suffix == ".mat" and not (out / _SCRIPT).exists():
        (out / _SCRIPT).write_bytes(Path(exchange.__file__).with_name("exchange_example.m").read_bytes())
    example = f" {out / _SCRIPT} shows how to write estimates." * (suffix == ".mat")
    note(f"Each file holds {count} trials. The truth is in {out / 'truth'}.{example}")


def import_estimates(folder: Path, given: list[Path], label: str, counts_sources: bool) -> int:
    """Score the estimates in these files or folders beside the run's own, and report on the whole."""
    check_label(label)
    results = Results(folder)
    files = [file for path in given for file in _files(path)]
    returned = exchange.read_estimates(files, (point.scene for point in results.points))
    estimates = {each.scene: each.directions_deg for each in returned}
    seconds = {each.scene: each.seconds for each in returned}
    results = add_outside_estimates(results, label, estimates, counts_sources, seconds)
    status = report(folder)
    if missing := len(results.points) - sum(row.estimator == label for row in results.rows):
        note(f"{label} has no estimates at {missing} of the {len(results.points)} sweep points.")
    return status


def _files(path: Path) -> list[Path]:
    listed = sorted(path.glob("[!.]*")) if path.is_dir() else [path]
    if not (files := [file for file in listed if file.suffix.lower() in exchange.SUFFIXES]):
        raise InputError(f"{path} is neither a .mat or .npz file nor a folder that holds some.")
    return files
