"""The figures, tables and page that a run leaves in its folder."""

from base64 import b64encode
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from matplotlib.figure import Figure

from doabench.experiment.results import Results
from doabench.experiment.store import write_whole
from doabench.report import tables
from doabench.report.curves import cost_figure, rmse_figure, share_figure
from doabench.report.geometry import array_figure
from doabench.report.sheets import Sheet, sheets
from doabench.report.style import house_style, rendered

_MOST_ARRAYS = 8
_SHARES = {
    "resolved": "Share of trials resolved",
    "detection_probability": "Share of trials with the right count",
}


@dataclass(frozen=True)
class _Picture:
    caption: str
    width_in: float
    png: bytes

    @classmethod
    def of(cls, figure: Figure, caption: str) -> "_Picture":
        return cls(caption, figure.get_figwidth(), rendered(figure, "png"))

    @property
    def address(self) -> str:
        return f"data:image/png;base64,{b64encode(self.png).decode()}"


def write_files(results: Results, folder: Path) -> None:
    found = sheets(results)
    _retire_other_sweeps(folder, {sheet.slug for sheet in found})
    with house_style():
        sections = [
            (sheet, _write_sweep(sheet, folder), tables.cells(sheet), tables.caption(sheet))
            for sheet in found
        ]
        cost = cost_figure(found)
        costs = (
            [_Picture.of(cost, "Geometric means over the sweep points. Lower left is better.")]
            if cost
            else []
        )
        arrays = [
            _Picture.of(
                array_figure(array),
                f"{array.kind}: {array.sensors} sensors, {array.aperture:.4g} wavelengths wide",
            )
            for array in results.arrays[:_MOST_ARRAYS]
        ]
    write_whole(folder / "summary.mat", tables.mat_file(found))
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined
    )
    page = templates.get_template("report.html.jinja").render(
        results=results, sections=sections, costs=costs, arrays=arrays
    )
    write_whole(folder / "report.html", page.encode())


def _retire_other_sweeps(folder: Path, slugs: set[str]) -> None:
    """Move away the files of sweeps that the config no longer has, so that no paper goes on using them."""
    earlier = folder / "store" / "earlier"
    for table in folder.glob("rmse-*.dat"):
        slug = table.stem.removeprefix("rmse-")
        if slug in slugs or not all(table.with_suffix(kind).exists() for kind in (".tex", ".md")):
            continue
        earlier.mkdir(parents=True, exist_ok=True)
        for column, kind in product(("rmse", *_SHARES), ("tex", "md", "dat", "png", "pdf")):
            name = f"{column.partition('_')[0]}-{slug}.{kind}"
            with suppress(FileNotFoundError):
                (folder / name).replace(earlier / name)


def _write_sweep(sheet: Sheet, folder: Path) -> list[_Picture]:
    """Returns the pictures for the page. A share that is 1 throughout needs no figure of its own."""
    for suffix, table in (("tex", tables.latex), ("md", tables.markdown), ("dat", tables.pgfplots)):
        write_whole(folder / f"rmse-{sheet.slug}.{suffix}", table(sheet).encode())
    figures = {"rmse": (rmse_figure(sheet), "RMSE over all trials, with 95% confidence intervals.")}
    for column, label in _SHARES.items():
        stem = column.partition("_")[0]
        if column in sheet.numbers and np.any(sheet.numbers[column] < 1):
            figures[stem] = share_figure(sheet, column, label), f"{label}."
        else:
            for kind in ("png", "pdf"):
                (folder / f"{stem}-{sheet.slug}.{kind}").unlink(missing_ok=True)
    pictures = []
    for stem, (figure, caption) in figures.items():
        pictures.append(_Picture.of(figure, caption))
        write_whole(folder / f"{stem}-{sheet.slug}.png", pictures[-1].png)
        write_whole(folder / f"{stem}-{sheet.slug}.pdf", rendered(figure, "pdf"))
    return pictures
