"""The look of every figure: one column wide, embedded TrueType text, and lines that differ in grey too."""

import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

Style = dict[str, Any]
Legend = Sequence[tuple[Artist, str]]

COLUMN_IN = 3.5
PAGE_IN = 7.16
_LEGEND_ROW_IN = 0.135
_CHARACTER_IN = 0.053
_COLOURS = [
    "#0b5cad",
    "#d55e00",
    "#00875f",
    "#8e3b9c",
    "#b8860b",
    "#c2185b",
    "#2a9fd6",
    "#6b4226",
    "#6f8f00",
    "#3d3d8f",
]
_MARKERS = "os^vDP<X>h*"
_DASHES = [(), (5, 1.5), (1.2, 1.2), (5, 1.2, 1.2, 1.2)]
_BOUND_DASHES = [(), (4, 2), (1, 1.5), (6, 1.5, 1, 1.5), (9, 2), (4, 1.5, 1, 1.5, 1, 1.5)]
_METADATA: dict[str, dict[str, None]] = {
    "pdf": {"CreationDate": None, "Creator": None, "Producer": None},
    "png": {"Software": None},
    "svg": {"Date": None},
}
_SETTINGS = {
    "font.family": ["STIXGeneral", "DejaVu Sans"],
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.titlepad": 4,
    "axes.titley": 1.0,
    "axes.labelpad": 2,
    "axes.linewidth": 0.6,
    "axes.formatter.useoffset": False,
    "axes.axisbelow": True,
    "grid.color": "0.88",
    "grid.linewidth": 0.4,
    "xtick.direction": "in",
    "ytick.direction": "in",
    "lines.linewidth": 1.0,
    "lines.markersize": 3.6,
    "lines.markeredgewidth": 0.7,
    "legend.fontsize": 7.5,
    "legend.frameon": False,
    "legend.handlelength": 2.8,
    "legend.handletextpad": 0.5,
    "legend.labelspacing": 0.25,
    "legend.columnspacing": 1.2,
    "legend.borderaxespad": 0.1,
    "text.parse_math": False,
    "pdf.fonttype": 42,
    "svg.hashsalt": "doabench",
    "savefig.dpi": 250,
}


@contextmanager
def house_style() -> Iterator[None]:
    """Draw and save figures inside this, whatever the user's own matplotlib settings are."""
    with matplotlib.style.context(["default", _SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def line_style(index: int, **changes: Any) -> Style:
    """The colour, marker and dashes of the estimator with this index."""
    colour = _COLOURS[index % len(_COLOURS)]
    return {
        "color": colour,
        "marker": _MARKERS[index % len(_MARKERS)],
        # Every other marker is hollow and larger, so that curves which coincide both show.
        "markerfacecolor": "none" if index % 2 else colour,
        "markersize": 5.4 if index % 2 else 3.0,
        "linestyle": (0, _DASHES[index % len(_DASHES)]),
        **changes,
    }


def bound_style(index: int) -> Style:
    """Bounds are thin, without colour or markers."""
    turn, dashes = divmod(index, len(_BOUND_DASHES))
    return {"color": "0.55" if turn else "black", "linewidth": 0.7, "dashes": _BOUND_DASHES[dashes]}


def plain_numbers() -> FuncFormatter:
    return FuncFormatter(lambda value, _: f"{value + 0:.10g}".replace("-", "\N{MINUS SIGN}"))


def azimuth_numbers() -> FuncFormatter:
    """For an axis that may run below 0 or past 360."""
    return FuncFormatter(lambda value, _: f"{value if 0 <= value <= 360 else value % 360:.8g}")


def wrapped(text: str, width_in: float, lines: int = 3) -> str:
    """At most this many lines, of about this width."""
    return textwrap.fill(text, max(4, int(width_in / _CHARACTER_IN)), max_lines=lines, placeholder="...")


def panels(
    count: int,
    columns: int,
    width_in: float,
    height_in: float,
    legend: Legend = (),
    titled: bool = False,
    below_in: float = 0.0,
    right_in: float = 0.0,
) -> tuple[Figure, list[Axes]]:
    """A figure `width_in` wide, of axes `height_in` high, with the legend beneath them.

    The margins are worked out, not measured, since measuring them takes as long as drawing.
    """
    labels = [wrapped(label, width_in - 0.6) for _, label in legend]
    legend_columns = _legend_columns(labels, width_in)
    legend_rows = -(-len(labels) // legend_columns) + 1.6 * sum(label.count("\n") for label in labels)
    left, right, below, above = 0.5, 0.1 + right_in, 0.36 + below_in, 0.22 if titled else 0.08
    rows, cell_width, cell_height = -(-count // columns), width_in / columns, below + height_in + above
    total = rows * cell_height + legend_rows * _LEGEND_ROW_IN + 0.06
    figure = Figure((width_in, total))
    axes = [
        figure.add_axes(
            (
                (index % columns * cell_width + left) / width_in,
                1 - ((index // columns + 1) * cell_height - below) / total,
                (cell_width - left - right) / width_in,
                height_in / total,
            )
        )
        for index in range(count)
    ]
    if legend:
        figure.legend([handle for handle, _ in legend], labels, loc="lower center", ncols=legend_columns)
    return figure, axes


def _legend_columns(labels: list[str], width_in: float) -> int:
    """As many as fit. Each column is as wide as its longest label."""
    widths_in = [0.47 + _CHARACTER_IN * max(map(len, label.split("\n"))) for label in labels]
    counts = range(1, min(len(labels), 8) + 1)
    fitting = (n for n in counts if sum(map(max, np.array_split(widths_in, n))) <= width_in)
    return max(fitting, default=1)


def rendered(figure: Figure, kind: str) -> bytes:
    """A PNG, PDF or SVG file, with no date in it."""
    file = BytesIO()
    quick: Style = {"pil_kwargs": {"compress_level": 3}} if kind == "png" else {}
    figure.savefig(file, format=kind, metadata=_METADATA[kind], **quick)
    return file.getvalue()


def save(figure: Figure, folder: Path, stem: str) -> list[Path]:
    """Write a figure as PNG and as PDF."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{stem}.{kind}" for kind in ("png", "pdf")]
    for path in paths:
        path.write_bytes(rendered(figure, path.suffix[1:]))
    return paths
