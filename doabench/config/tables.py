"""Tables of numbers in text files, as spreadsheets, MATLAB, NumPy and people write them."""

import csv
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from doabench.errors import InputError

MAX_TEXT_BYTES = 200_000_000

_Row = tuple[int, list[str]]  # a line number and its cells

_LABEL_NAMES = re.compile(
    r"|#|(id|index|n|no|nr|number|name|label|t|time|timestamp|sample|snapshot|sensor|antenna|element|mic"
    r"|channel|row|trial|notes?|comments?|unnamed: 0)([\s_(\[.]+[a-z.]*[)\]]?)?"
)
_SPACED_COMPLEX = re.compile(r"(?<=\d) *([+-]) +(?=[\d.,]+(?:e[+-]?\d+)?[ij])")
_GROUPED_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Table:
    """(rows, columns) real or complex values, and the columns' names in lower case if the file has any."""

    values: NDArray[Any]
    names: list[str] | None = None


def read_table(path: Path, wanted: Callable[[str], object] | None = None) -> Table:
    """The numbers in a file, without titles, comments, empty rows, and columns that only label the rows.

    If any column's name is `wanted`, the other columns are left unread.
    """
    lines = _lines(path)
    delimiter = _delimiter([line for _, line in lines])
    rows = [(number, _cells(line, delimiter)) for number, line in lines]
    start = next((index for index, (_, cells) in enumerate(rows) if _is_data(cells)), None)
    if start is None:
        raise InputError(f"{path} holds no rows of numbers.")
    if (
        rows[start][1][1:] == [str(column) for column in range(len(rows[start][1]) - 1)]
        and not rows[start][1][0]
    ):
        start += 1  # the header that pandas gives to unnamed columns
    names = _header(path, rows[:start], rows[start:])
    rows = [row for row in rows[start:] if [cell.lower() for cell in row[1]] != names]
    if names is None:
        _refuse_ambiguous(path, rows, delimiter)
    columns = _columns(path, rows, names, wanted)
    values = _values(
        path, [(number, [cells[column] for column in columns]) for number, cells in rows], delimiter
    )
    return Table(
        values if values.imag.any() else values.real, names and [names[column] for column in columns]
    )


def counts_rows(column: NDArray[Any]) -> bool:
    """Whether a column is 0, 1, 2, ... or 1, 2, 3, ..."""
    return len(column) > 1 and column[0] in (0, 1) and bool((np.diff(column) == 1).all())


def _lines(path: Path) -> list[tuple[int, str]]:
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise InputError(
            f"{path} is over the limit of {MAX_TEXT_BYTES // 10**6} MB for text. Save it as .npy."
        )
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError(f"{path} is UTF-16 or binary, not UTF-8 text. Save it as 'CSV UTF-8'.")
    text = text.replace("\N{MINUS SIGN}", "-").replace("\N{NO-BREAK SPACE}", " ").replace("\x1a", "")
    lines = ((number, line.rstrip(" ,;\t|")) for number, line in enumerate(text.split("\n"), 1))
    # A comment that starts with a number may be a row; one that starts with a word may be the header.
    kept = [
        (n, line) for n, line in lines if re.search(r"\w", line) and not re.match(r"\s*[#%]\s*[-+.\d]", line)
    ]
    first = next((index for index, (_, line) in enumerate(kept) if line.lstrip()[0] not in "#%"), 0)
    return [
        (n, line) for index, (n, line) in enumerate(kept) if index < first or line.lstrip()[0] not in "#%"
    ]


def _delimiter(lines: list[str]) -> str:
    """The separator in the middle line, which is neither a title nor a footer; a space means any blanks."""
    numeric = [line for line in lines if len(re.findall(r"[a-zA-Z]{3}", line[:200])) == 0] or lines or [""]
    line = re.sub(r'"[^"]*"', "0", _SPACED_COMPLEX.sub(r"\1", numeric[len(numeric) // 2]))
    for mark in ";|\t":
        if mark in line.strip() and not re.search(r",\t", line):
            return mark
    return " " if re.search(r"[\dij)] +[-+(.\d]", line) and ", " not in line else ","


def _cells(line: str, delimiter: str) -> list[str]:
    line = _SPACED_COMPLEX.sub(r"\1", line) if " " in line else line
    if delimiter == " ":
        return re.sub(r" +(?=[(\[][a-zA-Z])", "", line).lstrip("#% ").split()
    try:
        cells = next(
            csv.reader(
                [line.removeprefix("# ").removeprefix("% ")], delimiter=delimiter, skipinitialspace=True
            )
        )
    except csv.Error:
        return [line[:40]]
    return [cell.strip() for cell in cells]


def _number(cell: str) -> complex:
    return complex(cell.replace(",", ".").replace("+-", "-").replace("i", "j").replace("jnf", "inf"))


def _is_number(cell: str) -> bool:
    try:
        _number(cell.lower())
    except ValueError:
        return False
    return cell.lower() not in ("i", "j")


def _is_data(cells: list[str]) -> bool:
    """Whether a row is numbers, perhaps with a label or a slip, and not a title or a header."""
    filled = [cell for cell in cells if cell]
    return 2 * sum(map(_is_number, filled)) >= len(filled) > 0


def _header(path: Path, above: list[_Row], rows: list[_Row]) -> list[str] | None:
    if not rows:
        raise InputError(f"{path} holds no rows of numbers.")
    width = len(rows[0][1])
    for number, cells in above:
        if (len(cells) == width and _is_number(cells[0])) or (
            len(cells) == 1 and re.fullmatch(r"[-+.\d]+\S?", cells[0])
        ):
            raise InputError(f"{path}, line {number}: '{' '.join(cells):.40}' is neither names nor numbers.")
    fitting = [cells for _, cells in above if len(cells) >= width]
    if above and len(above[-1][1]) == 1 and re.fullmatch(r"x\b.*", above[-1][1][0].lower()) and width == 2:
        raise InputError(f"{path} has one column name, but commas in its rows. Write decimal points.")
    return [cell.lower() for cell in fitting[-1]] if fitting else None


def _refuse_ambiguous(path: Path, rows: list[_Row], delimiter: str) -> None:
    """Without a header, some files can be read in two ways."""
    whole = [all(re.fullmatch(r"-?\d+", cell) for cell in cells) for _, cells in rows[:200]]
    number, first = rows[0]
    if (
        delimiter == ","
        and all(whole)
        and max(len(cells) for _, cells in rows) == 2
        and not any(cells[-1].startswith("-") for _, cells in rows if len(cells) == 2)
    ):
        raise InputError(
            f"{path} may hold two columns, or one with decimal commas. "
            "Write decimal points, or name the columns in a first row."
        )
    if (
        len(rows) > 1
        and whole[0]
        and counts_rows(np.array(first, float))
        and not any(re.fullmatch(r"-?\d+", cell) for cell in rows[1][1])
    ):
        raise InputError(
            f"{path}, line {number}: this may be data, or the columns' numbers. "
            "Delete the line, or name the columns in a row above it."
        )


def _columns(
    path: Path, rows: list[_Row], names: list[str] | None, wanted: Callable[[str], object] | None
) -> list[int]:
    """The columns that hold the data. Every row must reach the last of them."""
    width = max(len(cells) for _, cells in rows)
    names = names if names and len(names) >= width else None
    columns = [column for column, name in enumerate(names or []) if wanted and wanted(name)] or [
        column
        for column in range(width)
        if not (names and width > 1 and _LABEL_NAMES.fullmatch(names[column]) and _labels(names, column))
        and any(_is_number(cells[column]) for _, cells in rows if column < len(cells))
    ]
    if not columns:
        raise InputError(f"{path} holds only labels, and no columns of data.")
    for number, cells in rows:
        if len(cells) <= columns[-1]:
            raise InputError(
                f"{path}, line {number}: '{' '.join(cells):.40}' has {len(cells)} of the table's {width} columns."
            )
    return columns


def _labels(names: list[str], column: int) -> bool:
    """'Channel A' labels the rows, unless 'Channel B' stands beside it."""
    stems = [re.split(r"[\s_]", name)[0] for name in names]
    return not names[column] or stems.count(stems[column]) == 1


def _values(path: Path, rows: list[_Row], delimiter: str) -> NDArray[np.complex128]:
    commas = [(number, cell) for number, cells in rows for cell in cells if "," in cell]
    if commas and (
        any("." in cell for _, cells in rows for cell in cells)
        or (delimiter != ";" and all(_GROUPED_THOUSANDS.fullmatch(cell) for _, cell in commas))
    ):
        raise InputError(
            f"{path}, line {commas[0][0]}: the comma in '{commas[0][1]:.40}' may mark decimals or thousands. "
            "Write decimal points, and no thousands separators."
        )
    values = np.empty((len(rows), len(rows[0][1])), complex)
    for index, (number, cells) in enumerate(rows):
        try:
            values[index] = [_number(cell.lower()) for cell in cells]
        except ValueError:
            bad = next(cell for cell in cells if not _is_number(cell))
            cause = f"'{bad:.40}' is not a number" if bad else "a cell is empty"
            raise InputError(f"{path}, line {number}: {cause}.") from None
    return values
