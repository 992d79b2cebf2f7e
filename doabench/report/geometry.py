"""A drawing of an array and of its difference co-array."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from doabench.model.array import Array
from doabench.model.types import Floats, Ints
from doabench.report.style import COLUMN_IN, PAGE_IN, line_style, panels

_COLOUR = line_style(0)["color"]
_MOST_NUMBERED = 24
_MOST_VECTOR_POINTS = 5000


def array_figure(array: Array) -> Figure:
    if array.dims == 1:
        figure, (ax,) = panels(1, 1, COLUMN_IN, 1.3, titled=True)
        _draw_line(ax, array)
        return figure
    solid = bool(np.ptp(array.positions[:, 2]) > array.aperture / 20)
    figure, axes = panels(2 + solid, 2 + solid, PAGE_IN * (2 + solid) / 3, 1.8, titled=True)
    side = int(np.ptp(array.positions[:, :2], axis=0).argmax())
    for ax, view in zip(axes[:-1], ([0, 1], [side, 2]), strict=False):
        _draw_view(ax, array.positions, view, f"Sensors from {'the side' if view[1] == 2 else 'above'}", 14)
        if array.sensors <= _MOST_NUMBERED:
            _number(ax, array.positions[:, view])
    view = sorted(np.ptp(array.positions, axis=0).argsort(kind="stable")[1:].tolist())
    _draw_view(axes[-1], _baselines(array.positions)[0], view, "Difference co-array", 4)
    return figure


def _baselines(positions: Floats) -> tuple[Floats, Ints]:
    """The distinct differences of two positions, and how many pairs have each."""
    differences = np.round(positions[:, None] - positions, 3).reshape(-1, positions.shape[1]) + 0.0
    return np.unique(differences, axis=0, return_counts=True)


def _draw_line(ax: Axes, array: Array) -> None:
    x = array.positions[:, :1] - array.positions[:, 0].min()
    lags, pairs = _baselines(x)
    ax.vlines(lags, 0, pairs, _COLOUR, linewidth=0.9, rasterized=len(pairs) > _MOST_VECTOR_POINTS)
    ax.plot(x, np.full_like(x, -0.08 * array.sensors), "^", color=line_style(1)["color"], markersize=3)
    ax.set(title=f"{array.sensors} sensors (triangles) and their difference co-array", ylabel="Pairs")
    ax.set(xlabel="Position or lag (wavelengths)", ylim=(-0.17 * array.sensors, None))
    ax.yaxis.set_major_locator(MaxNLocator(4, integer=True, prune="lower"))


def _draw_view(ax: Axes, points: Floats, view: list[int], title: str, area: float) -> None:
    many = len(points) > _MOST_VECTOR_POINTS
    ax.plot(*points[:, view].T, "o", color=_COLOUR, markersize=area**0.5 / (1 + many), mew=0, rasterized=many)
    across, up = (f"{'xyz'[axis]} (wavelengths)" for axis in view)
    ax.set(title=title, xlabel=across, ylabel=up)
    low, high = points[:, view].min(axis=0), points[:, view].max(axis=0)
    limits = (low + high)[:, None] / 2 + (high - low).max() * np.array([-0.62, 0.62])
    ax.set(xlim=limits[0], ylim=limits[1], aspect="equal")


def _number(ax: Axes, points: Floats) -> None:
    """Sensors that hide each other in this view share a label."""
    places: dict[tuple[float, float], list[str]] = {}
    for index, (across, up) in enumerate(np.round(points, 3).tolist()):
        places.setdefault((across, up), []).append(str(index))
    for place, numbers in places.items():
        ax.annotate(",".join(numbers), place, (0, 3), textcoords="offset points", ha="center", fontsize=6)
