"""A run's results in the terminal: estimators down, and as many sweep points across as fit."""

from collections.abc import Callable, Iterator

import numpy as np
from rich.text import Text

from doabench.experiment.results import Results
from doabench.model.types import Floats
from doabench.report.names import axis_label, value_text
from doabench.report.sheets import Sheet, figures, percent, sheets
from doabench.report.terminal import console, note, print_table

_MOST_POINTS = 200
_NAME_WIDTH = 16
_WIDEST_VALUE = 14


def print_overview(results: Results) -> None:
    for sheet in sheets(results):
        mark = " (PARTIAL)" * sheet.partial
        if sheet.points > _MOST_POINTS:
            note(f"The sweep '{sheet.sweep}' has {sheet.points} points, too many to print. See summary.csv.")
        elif not sheet.keys:
            _print_point(f"Errors in degrees, {results.trials} trials{mark}", sheet)
        else:
            for facet, part in sheet.facets():
                place = ", ".join(filter(None, (sheet.sweep, facet)))
                _print_sweep(f"{place}: RMSE in degrees, {results.trials} trials{mark}", part, results.trials)
    for text in results.notes:
        note(f"Note: {text}")


def _print_point(title: str, sheet: Sheet) -> None:
    number = {name: values[0] for name, values in sheet.numbers.items()}
    intervals = zip(number["rmse_low_deg"], number["rmse_high_deg"], strict=True)
    columns = {
        "RMSE": [*map(figures, number["rmse_deg"])],
        "95% interval": [
            "-" if np.isnan(low) else f"{figures(low)} to {figures(high)}" for low, high in intervals
        ],
        "Bias": [*map(figures, number["bias_deg"])],
        "Resolved": [*map(percent, number["resolved"])],
        "ms": [*map(figures, number["ms_per_trial"])],
    }
    if "detection_probability" in number:
        columns["Right\ncount"] = [*map(percent, number["detection_probability"])]
    rows = [*zip(sheet.estimators, *columns.values(), strict=True)]
    rows += [(f"CRB {name}", figures(values[0])) for name, values in sheet.bounds.items()]
    print_table(title, ["Estimator", *columns], rows)


def _print_sweep(title: str, sheet: Sheet, trials: int) -> None:
    ((key, values),) = sheet.keys.items()
    lines = [[Text(axis_label(key)), *(Text(value_text(value)) for value in values)], *_lines(sheet, trials)]
    widths = [max(line[column].cell_len for line in lines) for column in range(len(values) + 1)]
    words = [len(word) for line in lines for word in line[0].plain.split()]
    room = console().width - min(widths[0], max(_NAME_WIDTH, min(max(words), 2 * _NAME_WIDTH)))
    step = max(1, room // (min(max(widths[1:]), _WIDEST_VALUE) + 2))
    tables = -(-len(values) // step)
    for index, part in enumerate(np.array_split(np.arange(1, len(values) + 1), tables)):
        header, *rows = ([line[0], *(line[column] for column in part)] for line in lines)
        print_table(title + ", continued" * bool(index), [cell.plain for cell in header], rows)


def _lines(sheet: Sheet, trials: int) -> Iterator[list[Text]]:
    """Under an estimator's RMSE stands whatever else was not as it should be."""
    for column, label in enumerate(sheet.estimators):
        number = {name: values[:, column] for name, values in sheet.numbers.items()}
        if np.isnan(number["rmse_deg"]).all():
            continue  # the notes say why
        yield _line(label, number["rmse_deg"], figures)
        if (number["resolved"] < 1).any():
            yield _line("  resolved", number["resolved"], percent, "dim")
        if np.isfinite(counted := number.get("detection_probability", np.full(1, np.nan))).any():
            yield _line("  right count", counted, percent, "dim")
        if ((number["trials"] > 0) & (number["trials"] < trials)).any():
            yield _line("  trials", np.nan_to_num(number["trials"]), "{:.0f}".format, "dim")
    for name, values in sheet.bounds.items():
        yield _line(f"CRB {name.replace('noncircular-', 'noncircular ')}", values, figures, "cyan")


def _line(name: str, values: Floats, written: Callable[[float], str], style: str = "") -> list[Text]:
    return [Text(cell, style) for cell in (name, *map(written, values))]
