"""Spatial spectra of single trials, with the estimates and the truth: curves on a line, else maps."""

from dataclasses import dataclass

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from doabench.estimators.interface import Spectrum
from doabench.model.directions import unit_vectors
from doabench.model.field import FieldOfView
from doabench.model.types import Floats
from doabench.report.style import COLUMN_IN, PAGE_IN, Style, azimuth_numbers, line_style, panels, wrapped

TRUTH: Style = {
    "marker": "o",
    "color": "#00a04a",
    "markerfacecolor": "none",
    "markersize": 7,
    "linestyle": "",
}
ESTIMATE: Style = {"marker": "x", "color": "#e0161b", "markersize": 4.5, "linestyle": ""}
_TRUE_LINE: Style = {"color": "0.55", "linewidth": 0.5, "dashes": (3, 2)}
_DEEPEST_DB = 60


@dataclass(frozen=True)
class Trace:
    """One estimator's result: (sources, dims) directions, and its spectrum if it has one."""

    label: str
    directions_deg: Floats
    spectrum: Spectrum | None


@dataclass(frozen=True)
class View:
    """One trial, as several estimators saw it. A recording has no `truth_deg`."""

    title: str
    field: FieldOfView
    traces: list[Trace]
    truth_deg: Floats | None = None


def spectra_figure(views: list[View]) -> Figure:
    """All the views have the same number of dimensions."""
    return _curves(views) if views[0].field.dims == 1 else _maps(views)


def _decibels(spectrum: Spectrum) -> Floats:
    power = np.nan_to_num(spectrum.power)
    return np.asarray(10 * np.log10(np.maximum(power / (power.max() or 1), 10 ** (-_DEEPEST_DB / 10))))


def _curves(views: list[View]) -> Figure:
    labels = list(dict.fromkeys(trace.label for view in views for trace in view.traces))
    legend: list[tuple[Artist, str]] = [
        (Line2D([], [], **line_style(i)), label) for i, label in enumerate(labels)
    ]
    if views[0].truth_deg is not None:
        legend.append((Line2D([], [], **_TRUE_LINE), "Truth"))
    columns = min(len(views), 2)
    height_in = 1.5 + 0.07 * len(labels)
    figure, axes = panels(len(views), columns, (COLUMN_IN, PAGE_IN)[columns - 1], height_in, legend, True)
    for ax, view in zip(axes, views, strict=True):
        _draw_curves(ax, view, labels)
    return figure


def _draw_curves(ax: Axes, view: View, labels: list[str]) -> None:
    """Each estimator's estimates are a row of its markers, above the spectra."""
    lowest = min((_decibels(trace.spectrum).min() for trace in view.traces if trace.spectrum), default=0.0)
    depth = max(10 * np.ceil(-lowest / 10), 10)
    for row, trace in enumerate(view.traces):
        index = labels.index(trace.label)
        angles = trace.directions_deg[:, 0]
        ax.plot(angles, np.full(len(angles), depth * 0.06 * (row + 1.3)), **line_style(index, linestyle=""))
        if trace.spectrum:
            order = trace.spectrum.directions_deg[:, 0].argsort()
            grid, level = trace.spectrum.directions_deg[order, 0], _decibels(trace.spectrum)[order]
            if trace.spectrum.stems:
                shown = level > -depth
                ax.vlines(grid[shown], -depth, level[shown], line_style(index)["color"], linewidth=0.8)
                ax.plot(grid[shown], level[shown], **line_style(index, linestyle="", markersize=2))
            else:
                ax.plot(grid, level, **line_style(index, marker="", linewidth=0.8))
    for angle in [] if view.truth_deg is None else view.truth_deg[:, 0]:
        ax.axvline(angle, zorder=0, **_TRUE_LINE)
    ax.set(xlim=view.field.limits_deg[0], ylim=(-depth, depth * 0.06 * (len(view.traces) + 1.3)))
    ax.set_yticks(np.arange(0, -depth - 1, -10 if depth > 10 else -5))
    ax.locator_params("x", steps=[1, 2, 3, 5, 10])
    ax.set(title=wrapped(view.title, COLUMN_IN - 0.4, 1), xlabel="Angle (degrees)", ylabel="Spectrum (dB)")


def _maps(views: list[View]) -> Figure:
    shown = [(view, trace) for view in views for trace in view.traces]
    columns = min(len(shown), 2)
    legend = direction_legend(views[0].truth_deg is not None)
    figure, axes = panels(
        len(shown), columns, (COLUMN_IN, PAGE_IN)[columns - 1], 1.45, legend, True, right_in=0.45
    )
    for ax, (view, trace) in zip(axes, shown, strict=True):
        if trace.spectrum:
            (left, right), (top, bottom) = view.field.limits_deg
            raster = _raster(trace.spectrum, view.field)
            image = ax.imshow(raster, "bone_r", aspect="auto", extent=(left, right, bottom, top))
            figure.colorbar(image, ax.inset_axes((1.03, 0, 0.035, 1)), label="Spectrum (dB)")
        draw_sky(ax, view.field, trace.directions_deg, view.truth_deg)
        ax.set_title(wrapped(", ".join(filter(None, (trace.label, view.title))), COLUMN_IN - 0.4, 1))
    return figure


def _raster(spectrum: Spectrum, field: FieldOfView) -> Floats:
    """Scattered points to a picture: each pixel is a weighted mean of the nearest on the sphere."""
    from scipy.spatial import KDTree

    centres = [
        np.linspace(*limits, 2 * pixels + 1)[1::2]
        for limits, pixels in zip(field.limits_deg, (540, 270), strict=True)
    ]
    tree = KDTree(unit_vectors(spectrum.directions_deg))
    distances, nearest = tree.query(unit_vectors(np.stack(np.meshgrid(*centres), -1)), min(5, tree.n))
    weights = (1 / (distances + 1e-9) - 1 / (distances[..., -1:] + 2e-9)) ** 1.5
    return np.asarray(np.average(_decibels(spectrum)[nearest], axis=-1, weights=weights))


def direction_legend(with_truth: bool) -> list[tuple[Artist, str]]:
    styles = [(ESTIMATE, "Estimate"), (TRUTH, "Truth")][: 1 + with_truth]
    return [(Line2D([], [], **style), label) for style, label in styles]


def draw_sky(ax: Axes, field: FieldOfView, estimates_deg: Floats, truth_deg: Floats | None) -> None:
    """Mark directions on axes of azimuth and polar angle, with the zenith at the top."""
    (left, right), (top, bottom) = field.limits_deg
    for directions, style in ((truth_deg, TRUTH), (estimates_deg, ESTIMATE)):
        if directions is not None:
            # A direction on the seam of a full circle shows at both ends.
            copies = np.concatenate([directions + np.array([turn, 0]) for turn in (-360, 0, 360)])
            inside = np.abs(copies[:, 0] - (left + right) / 2) <= 0.505 * (right - left)
            ax.plot(*copies[inside].T, clip_on=False, **style)
    ax.set(xlim=(left, right), ylim=(bottom, top), xlabel="Azimuth (degrees)", ylabel="Polar angle (degrees)")
    ax.locator_params(steps=[1, 1.5, 3, 6, 10])
    ax.xaxis.set_major_formatter(azimuth_numbers())
