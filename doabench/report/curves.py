"""Figures of a sweep: RMSE with the bounds, shares of trials, and accuracy against run time."""

from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator, NullLocator

from doabench.model.types import Floats
from doabench.report.names import axis_label, value_text
from doabench.report.sheets import Sheet
from doabench.report.style import (
    COLUMN_IN,
    PAGE_IN,
    Legend,
    bound_style,
    line_style,
    panels,
    plain_numbers,
    wrapped,
)

MOST_PANELS = 24
_MOST_MARKERS = 25
_MOST_CATEGORIES = 30


def rmse_figure(sheet: Sheet) -> Figure:
    """The bands are 95% confidence intervals."""
    levels = np.concatenate([sheet.numbers["rmse_deg"].ravel(), *sheet.bounds.values()])
    if not (sheet.along and sheet.numeric(sheet.along)):
        levels = np.append(levels, [sheet.numbers["rmse_low_deg"], sheet.numbers["rmse_high_deg"]])

    def draw(ax: Axes, part: Sheet) -> None:
        places = _draw_estimators(ax, part, "rmse_deg", "rmse_low_deg", "rmse_high_deg")
        for index, values in enumerate(part.bounds.values()):
            if _is_curve(part):
                order = places.argsort()
                ax.plot(places[order], values[order], **bound_style(index))
            else:
                ax.plot(
                    (places[:, None] + [-0.45, 0.45, np.nan]).ravel(), values.repeat(3), **bound_style(index)
                )
        ax.set(yscale="log", ylabel="RMSE (degrees)")
        ax.set_ylim(_log_ticks(ax.yaxis, levels))

    bounds = [
        (Line2D([], [], **bound_style(index)), f"CRB {name}") for index, name in enumerate(sheet.bounds)
    ]
    return _faceted(
        sheet, draw, [*_legend(sheet.estimators, sheet.numbers["rmse_deg"], _is_curve(sheet)), *bounds], 2.1
    )


def share_figure(sheet: Sheet, column: str, label: str) -> Figure:
    """The share of trials in a column of the summary."""

    def draw(ax: Axes, part: Sheet) -> None:
        _draw_estimators(ax, part, column, column, column)
        ax.set(ylim=(-0.04, 1.04), yticks=[0, 0.25, 0.5, 0.75, 1], ylabel=label)

    return _faceted(sheet, draw, _legend(sheet.estimators, sheet.numbers[column], _is_curve(sheet)), 2.1)


def cost_figure(sheets: list[Sheet]) -> Figure | None:
    """Geometric means over the sweep points. RMSE is relative, so that a skipped point favours no one."""
    rmse, times = (
        np.concatenate([sheet.numbers[name] for sheet in sheets]) for name in ("rmse_deg", "ms_per_trial")
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = np.log([times, rmse / np.fmin.reduce(rmse, axis=1, keepdims=True)])
        usable = np.isfinite(logs).all(axis=0)
        means = np.exp(np.where(usable, logs, 0).sum(axis=1) / usable.sum(axis=0))
    if not usable.any():
        return None
    figure, (ax,) = panels(1, 1, COLUMN_IN, 2.1, _legend(sheets[0].estimators, means, lines=False))
    for index, place in enumerate(means.T):
        ax.plot(*place, **line_style(index, linestyle="", markersize=5))
    ax.set(xscale="log", yscale="log", xlabel="Time for a trial (ms)", ylabel="RMSE relative to the best")
    ax.set(xlim=_log_ticks(ax.xaxis, means[0]), ylim=_log_ticks(ax.yaxis, means[1]))
    ax.grid()
    return figure


def _is_curve(sheet: Sheet) -> bool:
    along = sheet.along
    return along is not None and sheet.numeric(along) and len(set(sheet.keys[along])) > 1


def _legend(labels: list[str], values: Floats, lines: bool) -> Legend:
    shown = np.flatnonzero(np.isfinite(values).any(axis=0)).tolist()
    changes = {} if lines else {"linestyle": ""}
    return [(Line2D([], [], **line_style(index, **changes)), labels[index]) for index in shown]


def _faceted(sheet: Sheet, draw: Callable[[Axes, Sheet], None], legend: Legend, height_in: float) -> Figure:
    facets = sheet.facets()
    shown = facets[:MOST_PANELS]
    columns = 1 if len(shown) == 1 else 2 if len(shown) in (2, 4) else 3
    width_in = PAGE_IN if columns > 1 else COLUMN_IN
    names = _categories(shown[0][1], width_in / columns - 0.6)
    below_in = 0.55 if _upright(shown[0][1]) else 0.18 * max((name.count("\n") for name in names), default=0)
    titled = bool(shown[0][0]) or sheet.partial
    figure, axes = panels(
        len(shown), columns, width_in, height_in * (1 - 0.12 * (columns - 1)), legend, titled, below_in
    )
    for ax, (title, part) in zip(axes, shown, strict=True):
        draw(ax, part)
        ax.grid(axis="both" if _is_curve(part) else "y")
        if titled:
            ax.set_title(
                wrapped(
                    ", ".join(filter(None, ("Partial results" * sheet.partial, title))), width_in / columns, 1
                )
            )
    if len(facets) > len(shown):
        figure.text(0.99, 0.002, f"The first {len(shown)} of {len(facets)} panels", ha="right", va="bottom")
    return figure


def _upright(sheet: Sheet) -> bool:
    """Whether there are so many categories that their names must be turned."""
    return not _is_curve(sheet) and sheet.points > 6


def _categories(sheet: Sheet, width_in: float) -> list[str]:
    if _is_curve(sheet) or not sheet.along:
        return []
    room_in, lines = (0.75, 1) if _upright(sheet) else (width_in / sheet.points, 3)
    return [wrapped(value_text(value), room_in, lines) for value in sheet.keys[sheet.along]]


def _draw_estimators(ax: Axes, sheet: Sheet, column: str, low: str, high: str) -> Floats:
    """Curves with bands over numbers, and marks with bars over categories. Returns the points' places."""
    values, lows, highs = (sheet.numbers[name] for name in (column, low, high))
    shown = np.flatnonzero(np.isfinite(values).any(axis=0)).tolist()
    ax.set_xlabel(axis_label(sheet.along) if sheet.along else "")
    if sheet.along and _is_curve(sheet):
        places = np.array(sheet.keys[sheet.along], float)
        order = places.argsort()
        for index in shown:
            style = line_style(index)
            band = lows[order, index], highs[order, index]
            ax.fill_between(places[order], *band, color=style["color"], alpha=0.16, linewidth=0)
            ax.plot(places[order], values[order, index], markevery=-(-len(order) // _MOST_MARKERS), **style)
        _number_axis(ax, places[order])
        return places
    places = np.arange(sheet.points, dtype=float)
    for rank, index in enumerate(shown):
        beside = places + 0.8 * ((rank + 0.5) / len(shown) - 0.5)
        ax.vlines(beside, lows[:, index], highs[:, index], line_style(index)["color"], linewidth=0.8)
        ax.plot(beside, values[:, index], **line_style(index, linestyle=""))
    names = _categories(sheet, ax.get_position().width * ax.figure.bbox.width / ax.figure.dpi)
    every = slice(0, len(names), -(-sheet.points // _MOST_CATEGORIES))
    ax.set_xticks(places[every], names[every], rotation=90 * _upright(sheet))
    ax.set_xlim(-0.5, sheet.points - 0.5)
    return places


def _number_axis(ax: Axes, places: Floats) -> None:
    """Logarithmic if the rising `places` are spread that way, with ticks at them if they are few."""
    gaps = np.diff(places)
    logarithmic = places[0] > 0 and places[-1] >= 10 * places[0] and gaps.max() > 3 * gaps.min()
    ax.set_xscale("log" if logarithmic else "linear")
    ax.set_xmargin(0.04)
    steps = np.diff(np.log(places)) if logarithmic else gaps
    longest = max(len(value_text(place)) for place in places.tolist())
    if steps.min() / steps.sum() > 0.022 * (longest + 1):
        ax.set_xticks(places)
    elif logarithmic:
        _log_ticks(ax.xaxis, places)
    else:
        ax.locator_params("x", integer=bool((places % 1 == 0).all()), steps=[1, 2, 5, 10])
    ax.xaxis.set(major_formatter=plain_numbers(), minor_locator=NullLocator())


def _log_ticks(axis: Axis, values: Floats) -> tuple[float, float]:
    """Put round numbers on a logarithmic axis, and return limits that hold the positive values."""
    logs = np.log10(values[values > 0]) if (values > 0).any() else np.zeros(1)
    margin = max(0.07 * np.ptp(logs), 0.04, (0.3 - np.ptp(logs)) / 2)
    low, high = logs.min() - margin, logs.max() + margin
    leading = (
        [1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8] if high - low < 0.9 else [1, 2, 5] if high - low < 3 else [1]
    )
    decades = np.arange(np.floor(low), high)[:: int((high - low) // 8) + 1]
    ticks = np.outer(10**decades, leading).ravel()
    ticks = ticks[(ticks >= 10**low) & (ticks <= 10**high)]
    axis.set(
        major_locator=FixedLocator(ticks.tolist()),
        major_formatter=plain_numbers(),
        minor_locator=NullLocator(),
    )
    return 10**low, 10**high
