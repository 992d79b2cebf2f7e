"""`doabench spectrum`: one trial of each sweep point, drawn."""

import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from itertools import groupby
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from doabench.config.experiment import MAX_TRIALS, Point, read_experiment
from doabench.config.shipped import Config, open_config
from doabench.errors import InputError, suggestion
from doabench.estimators.estimates import Estimates
from doabench.estimators.interface import Data
from doabench.estimators.plugin import described
from doabench.model.directions import ANGLE_NAMES
from doabench.model.simulation import simulate
from doabench.report.geometry import array_figure
from doabench.report.names import point_text, slugs
from doabench.report.posterior import posterior_figure
from doabench.report.spectra import Trace, View, spectra_figure
from doabench.report.style import house_style, save
from doabench.report.terminal import note

MAX_POINTS = 100
_PANELS_A_FIGURE = 8


def spectrum(config: Config, out: Path | None = None, trial: int = 0, sweep: str | None = None) -> None:
    """Write the figures, and print their paths. The trial is the one that `run` gives that number."""
    experiment = read_experiment(open_config(config))
    if sweep is not None and sweep not in experiment.sweeps:
        raise InputError(f"There is no sweep '{sweep}'. {suggestion(sweep, experiment.sweeps)}")
    points = [point for point in experiment.points if sweep in (None, point.sweep)]
    if len(points) > MAX_POINTS:
        raise InputError(
            f"{len(points)} points pass the limit of {MAX_POINTS} for drawing. Choose a --sweep."
        )
    if not 0 <= trial < MAX_TRIALS:
        raise InputError(f"Trials are counted from 0 to {MAX_TRIALS - 1}.")
    folder = experiment.results_folder(out)
    with house_style():
        for stem, figure in _figures(points, experiment.sweeps, trial):
            print(*save(figure, folder, stem), sep="\n")


def _figures(points: list[Point], sweeps: dict[str, list[str]], trial: int) -> Iterator[tuple[str, Figure]]:
    arrays = dict.fromkeys(scene.array for point in points for _, scene in point.entries)
    for number, array in enumerate(arrays, 1):
        yield "array" + f"-{number}" * (len(arrays) > 1), array_figure(array)
    labels = slugs(method.label for method, _ in points[0].entries)
    for sweep, slug in slugs(sweeps).items():
        views = []
        for number, point in enumerate((point for point in points if point.sweep == sweep), 1):
            view, found = _view(point, _title(point, sweeps[sweep]), trial)
            views += [view] * bool(view.traces)
            for label, estimates in found.items():
                if "samples_deg" in estimates.per_trial and estimates.count:
                    stem = f"posterior-{slug}-{number}" + f"-{labels[label]}" * (label != "nested-sampling")
                    yield stem, _posterior(f"{label}: {view.title}", view, estimates)
        pages = list(_pages(views))
        for number, page in enumerate(pages, 1):
            yield f"spectrum-{slug}" + f"-{number}" * (len(pages) > 1), spectra_figure(page)


def _title(point: Point, keys: list[str]) -> str:
    """The swept values, but a count in place of a list of directions, which the panel shows anyway."""
    values = {
        key: point.values[key]
        for key in keys or ("snr_db", "snapshots")
        if not (key.endswith(ANGLE_NAMES[1] + ANGLE_NAMES[2]) and isinstance(point.values[key], str))
    }
    count = point.scene.sources.count
    sources = f"{count} source{'s' * (count > 1)}" * (len(values) < len(keys))
    return ", ".join(filter(None, (sources, point_text(values))))


def _view(point: Point, title: str, trial: int) -> tuple[View, dict[str, Estimates]]:
    traces, found = [], {}
    for method, scene in point.entries:
        simulated = simulate(scene, range(trial, trial + 1))
        data = Data.from_snapshots(simulated.snapshots, simulated.seeds)
        try:
            with redirect_stdout(sys.stderr):  # a plug-in may print
                estimator = method.prepare(scene.array, scene.sources.count, scene.field)
                estimator.check_snapshots(scene.snapshots)
                found[method.label] = estimator.estimate(data).trial(0)
            traces.append(Trace(method.label, found[method.label].directions_deg, estimator.spectrum(data)))
        except Exception as error:
            cause = error if isinstance(error, InputError) else described(error)
            note(f"{method.label} is left out at {title}. {cause}")
    return View(title, point.scene.field, traces, simulated.truth_deg[0]), found


def _posterior(title: str, view: View, found: Estimates) -> Figure:
    samples, weights = np.asarray(found.samples_deg), np.asarray(found.weights)
    return posterior_figure(title, view.field, samples, weights, found.directions_deg, view.truth_deg)


def _pages(views: list[View]) -> Iterator[list[View]]:
    """A panel is a sweep point on a line. In two dimensions, each estimator has its own."""
    for dims, group in groupby(views, lambda view: view.field.dims):
        alike = list(group)
        step = max(1, _PANELS_A_FIGURE // (len(alike[0].traces) if dims == 2 else 1))
        yield from (alike[start : start + step] for start in range(0, len(alike), step))
