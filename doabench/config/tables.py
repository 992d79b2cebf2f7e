"""Tables of numbers in text files, as spreadsheets, MATLAB, NumPy and people write them."""

import csv
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from doabench.errors import InputError

MAX_TEXT_BYTES = 100_000_000

_Row = tuple[int, list[str]]  # a line number and its cells

_LABEL_NAMES = re.compile(
    r"|#|(id|index|n|no|nr|number|name|label|t|time|timestamp|sample|snapshot|sensor|antenna|element|mic"
    r"|channel|row|trial|notes?|comments?|unnamed: 0)([\s_(\[.]+[a-z.]*[)\]]?)?"
)
_COMMENT = re.compile(r"\s*(%|#(?![A-Z/0]+[!?]|N/A|#+([,;\t]|$)))")  # but not a spreadsheet's #DIV/0!
_SPACED_COMPLEX = re.compile(r"(?<=\d) *([+-]) +(?=[\d.,]+(?:e[+-]?\d+)?[ij])")
_SPOILT = re.compile(r"[-+.\d][-+.,;\s\de]*\S?|#\S+[!?#]|#?n/?a")
_DECIMAL_COMMA = re.compile(r"-?\d+(,\d+)?([eE][+-]?\d+)?")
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
    start = next((i for i, (_, cells) in enumerate(rows) if _is_data(cells)), None)
    if start is None:
        raise InputError(f"{path} holds no rows of numbers.")
    names = _header(path, rows[:start], len(rows[start][1]))
    rows = [row for row in rows[start:] if [cell.lower() for cell in row[1]] != names]
    if names is None:
        _refuse_ambiguous(path, rows, delimiter)
    columns = _columns(path, rows, names, wanted)
    values = _values(path, [(number, [cells[i] for i in columns]) for number, cells in rows], delimiter)
    named = names and len(names) > columns[-1] and not _numbers_columns(names[1:])
    kept = [names[i] for i in columns] if names and named else None
    return Table(values if values.imag.any() else values.real, kept)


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
    filled = [(number, line) for number, line in lines if re.search(r"\w|###", line)]
    # The comments at the top may hold the header, unless they are rows that were commented out.
    top = list(takewhile(lambda row: _COMMENT.match(row[1]), filled))
    return [
        *((number, line) for number, line in top if not re.match(r"\W*\d", line)),
        *((number, line) for number, line in filled if not _COMMENT.match(line)),
    ]


def _delimiter(lines: list[str]) -> str:
    """The separator in the middle line, which is neither a title nor a footer; a space means any blanks."""
    numeric = [line for line in lines if not re.search("[a-zA-Z]{3}", line[:200])] or lines or [""]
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
        cells = next(csv.reader([re.sub("^[#%] ", "", line)], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return [line[:40]]
    return [cell.strip() for cell in cells]


def parse_number(cell: str) -> complex:
    if cell.endswith(")") and cell[-2:] not in ("j)", "i)"):
        raise ValueError  # to a spreadsheet, brackets mean a negative number
    return complex(cell.replace(",", ".").replace("+-", "-").replace("i", "j").replace("jnf", "inf"))


def _is_number(cell: str) -> bool:
    try:
        parse_number(cell.lower())
    except ValueError:
        return False
    return cell.lower() not in ("i", "j")


def _numbers_columns(cells: list[str]) -> bool:
    return len(cells) > 1 and any(cells == [str(i + first) for i in range(len(cells))] for first in (0, 1))


def _is_data(cells: list[str]) -> bool:
    """Whether a row is numbers, perhaps with a label or a slip, and not a title or a header."""
    filled = [cell for cell in cells if cell]
    from_pandas = not cells[0] and _numbers_columns(cells[1:])
    return 2 * sum(map(_is_number, filled)) >= len(filled) > 0 and not from_pandas


def _header(path: Path, above: list[_Row], width: int) -> list[str] | None:
    """The last row above the data that is wide enough. A spoilt row of data must not pass for a title."""
    fitting = [row for row in above if len(row[1]) >= width]
    for number, cells in above:
        if _SPOILT.fullmatch(cells[0].lower()):
            raise InputError(f"{path}, line {number}: '{' '.join(cells):.40}' is neither names nor numbers.")
    if width == 2 and above and re.fullmatch(r"x( *[(\[].*)?", ",".join(above[-1][1]).lower()):
        raise InputError(f"{path} has one column name, but commas in its rows. Write decimal points.")
    return [cell.lower() for cell in fitting[-1][1]] if fitting else None


def _refuse_ambiguous(path: Path, rows: list[_Row], delimiter: str) -> None:
    """Without a header, some files can be read in two ways."""
    decimals = all(_DECIMAL_COMMA.fullmatch(",".join(cells)) for _, cells in rows)
    if delimiter == "," and decimals and any(len(cells) == 2 for _, cells in rows):
        raise InputError(
            f"{path} may hold two columns, or one with decimal commas. "
            "Write decimal points, or name the columns in a first row."
        )
    if (
        len(rows) > 1
        and _numbers_columns(rows[0][1])
        and not any(c.lstrip("-").isdigit() for c in rows[1][1])
    ):
        raise InputError(
            f"{path}, line {rows[0][0]}: this may be data, or the columns' numbers. "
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
                f"{path}, line {number}: '{' '.join(cells):.40}' has {len(cells)} cells, "
                f"where the table has {columns[-1] + 1}."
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
            values[index] = [parse_number(cell.lower()) for cell in cells]
        except ValueError:
            bad = next(cell for cell in cells if not _is_number(cell))
            cause = f"'{bad:.40}' is not a number" if bad else "a cell is empty"
            raise InputError(f"{path}, line {number}: {cause}.") from None
    return values
