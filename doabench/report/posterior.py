"""A trial's posterior: contours and marginals around each source, as in the second paper's Figure 3."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from scipy.ndimage import gaussian_filter

from doabench.model.directions import directions_deg, separation_deg, unit_vectors, wrapped_deg
from doabench.model.field import FieldOfView
from doabench.model.types import Floats
from doabench.report.spectra import ESTIMATE, TRUTH, direction_legend, draw_sky
from doabench.report.style import COLUMN_IN, PAGE_IN, Style, azimuth_numbers, wrapped

_SHARES = {0.95: "#c6dbef", 0.68: "#6baed6"}
_TRUE_LINE: Style = {"color": TRUTH["color"], "linewidth": 0.9}
_ESTIMATE_LINE: Style = {"color": ESTIMATE["color"], "linewidth": 0.9, "dashes": (3, 2)}


@dataclass(frozen=True)
class _Source:
    """One source's weighted (samples, dims), with azimuths unwrapped about their mean."""

    samples: Floats
    weights: Floats
    estimate: Floats
    truth: Floats | None

    def limits(self, axis: int) -> tuple[float, float]:
        """Nearly all of the posterior, and the truth unless it is so far away that it would hide the rest."""
        low, high = np.quantile(
            self.samples[:, axis], [0.002, 0.998], weights=self.weights, method="inverted_cdf"
        )
        width = max(high - low, 1e-6)
        if self.truth is not None and low - 3 * width < self.truth[axis] < high + 3 * width:
            low, high = min(low, self.truth[axis]), max(high, self.truth[axis])
        return float(low - width / 6), float(high + width / 6)


def posterior_figure(
    title: str,
    field: FieldOfView,
    samples_deg: Floats,
    weights: Floats,
    estimates_deg: Floats,
    truth_deg: Floats | None,
) -> Figure:
    """`samples_deg` is (samples, sources, dims). Posteriors are narrow, so each has its own axes."""
    found = np.flatnonzero(np.isfinite(samples_deg[weights.argmax(), :, 0]))
    sources = [_source(samples_deg[:, index], weights, estimates_deg, truth_deg) for index in found]
    sources.sort(
        key=lambda source: float(source.estimate[0] % 360 if field.dims == 2 else source.estimate[0])
    )
    columns = min(len(sources), 4 // field.dims)
    rows = -(-len(sources) // columns)
    heights = [1.9, 2.9 * rows] if field.dims == 2 else [1.5 * rows]
    figure = Figure(
        (COLUMN_IN if columns * field.dims <= 2 else PAGE_IN, sum(heights) + 0.5), layout="constrained"
    )
    figure.suptitle(wrapped(title, figure.get_figwidth() - 0.2), fontsize=9)
    parts = figure.subfigures(len(heights), 1, squeeze=False, height_ratios=heights)[:, 0]
    cells = parts[-1].subfigures(rows, columns, squeeze=False).ravel()
    if field.dims == 2:
        draw_sky(parts[0].subplots(), field, estimates_deg, truth_deg)
        legend = direction_legend(truth_deg is not None)
        legend += [
            (Patch(color=colour), f"{share:.0%} credible") for share, colour in reversed(_SHARES.items())
        ]
        for cell, source in zip(cells, sources, strict=False):
            _draw_joint(cell, source)
    else:
        legend = [(Line2D([], [], **_ESTIMATE_LINE), "Estimate"), (Line2D([], [], **_TRUE_LINE), "Truth")]
        legend = legend[: 1 + (truth_deg is not None)]
        for cell, source in zip(cells, sources, strict=False):
            ax = cell.subplots()
            _draw_marginal(ax, source, 0)
            ax.set(xlabel="Angle (degrees)", xlim=source.limits(0), yticks=[])
            ax.locator_params("x", nbins=3)
    figure.legend(*zip(*legend, strict=True), loc="outside lower center", ncols=4, handlelength=1.5)
    return figure


def _source(samples: Floats, weights: Floats, estimates: Floats, truth: Floats | None) -> _Source:
    used = (weights > 0) & np.isfinite(samples[:, 0])
    samples, weights, dims = samples[used], weights[used], samples.shape[1]
    mean = weights @ unit_vectors(samples)
    centre = directions_deg(mean / np.linalg.norm(mean), dims)

    def unwrapped(directions: Floats) -> Floats:
        return centre + wrapped_deg(directions - centre) if dims == 2 else directions

    def nearest(directions: Floats) -> Floats:
        return unwrapped(directions[np.nanargmin(separation_deg(directions, centre))])

    return _Source(unwrapped(samples), weights, nearest(estimates), None if truth is None else nearest(truth))


def _draw_joint(cell: SubFigure, source: _Source) -> None:
    grid = cell.add_gridspec(2, 2, width_ratios=(4, 1), height_ratios=(1, 4), wspace=0, hspace=0)
    joint = cell.add_subplot(grid[1, 0])
    limits = [source.limits(axis) for axis in (0, 1)]
    counts, edges = np.histogramdd(source.samples, 60, limits, weights=source.weights)
    density = gaussian_filter(counts, 2.6)
    falling = np.sort(density, axis=None)[::-1]
    centres = [(edge[1:] + edge[:-1]) / 2 for edge in edges]
    for share, colour in _SHARES.items():
        level = falling[np.searchsorted(falling.cumsum(), share * falling.sum())]
        joint.contourf(*centres, density.T, [level, 2 * falling[0]], colors=[colour])
        joint.contour(*centres, density.T, [level], colors="#2166ac", linewidths=0.5)
    for direction, style in ((source.truth, TRUTH), (source.estimate, ESTIMATE)):
        if direction is not None:
            joint.plot(*direction, **style)
    joint.set(
        xlim=limits[0], ylim=limits[1][::-1], xlabel="Azimuth (degrees)", ylabel="Polar angle (degrees)"
    )
    joint.locator_params(nbins=5)
    joint.xaxis.set_major_formatter(azimuth_numbers())
    for axis, ax in enumerate(
        (cell.add_subplot(grid[0, 0], sharex=joint), cell.add_subplot(grid[1, 1], sharey=joint))
    ):
        _draw_marginal(ax, source, axis)
        ax.set_axis_off()


def _draw_marginal(ax: Axes, source: _Source, axis: int) -> None:
    counts, edges = np.histogram(source.samples[:, axis], 30, source.limits(axis), weights=source.weights)
    ax.stairs(counts, edges, fill=True, color="#9ecae1", orientation="horizontal" if axis else "vertical")
    line = ax.axhline if axis else ax.axvline
    if source.truth is not None:
        line(source.truth[axis], **_TRUE_LINE)
    line(source.estimate[axis], **_ESTIMATE_LINE)
