"""A sweep's RMSE as a table for LaTeX, Markdown, pgfplots and MATLAB."""

import re
import textwrap
from io import BytesIO
from typing import Any

import numpy as np

from doabench.report.names import axis_label, slugs, value_text
from doabench.report.sheets import Sheet, figures, percent

_COLUMN_CHARACTERS = 56
_PAGE_CHARACTERS = 88
_GREEK = [
    *("alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta", "iota", "kappa", "lambda", "mu"),
    *(
        "nu",
        "xi",
        "omicron",
        "pi",
        "rho",
        "varsigma",
        "sigma",
        "tau",
        "upsilon",
        "phi",
        "chi",
        "psi",
        "omega",
    ),
]
_GREEK_CAPITALS = ("Gamma", "Delta", "Theta", "Lambda", "Xi", "Pi", "Sigma", "Phi", "Psi", "Omega")
_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "`": r"\`{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}"},
    **{"\N{SCRIPT SMALL L}": r"$\ell$", "\N{MINUS SIGN}": "$-$"},
    **{chr(0x2080 + digit): f"$_{digit}$" for digit in range(10)},
    **{chr(0x3B1 + index): f"$\\{name}$" for index, name in enumerate(_GREEK) if name != "omicron"},
    **{chr(0x391 + _GREEK.index(name.lower())): f"$\\{name}$" for name in _GREEK_CAPITALS},
}


def caption(sheet: Sheet) -> str:
    trials = np.unique(sheet.numbers["trials"][sheet.numbers["trials"] > 0]).astype(int)
    counted = " to ".join(map(str, dict.fromkeys([trials[0], trials[-1]]))) if trials.size else "no"
    return (
        "Partial results. " * sheet.partial
        + f"RMSE in degrees over {counted} trials"
        + ", with the root Cramér-Rao bounds (CRB)" * bool(sheet.bounds)
        + "."
        + " In brackets is the share of trials resolved, where not all were."
        * bool((sheet.numbers["resolved"] < 1).any())
        + " Where sources were counted, misses add to the RMSE and false alarms do not."
        * ("detection_probability" in sheet.numbers)
    )


def cells(sheet: Sheet) -> list[list[str]]:
    """The header and the rows: swept values, each estimator's RMSE, and the bounds."""
    rows = [[*map(axis_label, sheet.keys), *sheet.estimators, *(f"CRB {name}" for name in sheet.bounds)]]
    for point in range(sheet.points):
        results = zip(sheet.numbers["rmse_deg"][point], sheet.numbers["resolved"][point], strict=True)
        rows.append(
            [value_text(values[point]) for values in sheet.keys.values()]
            + [figures(rmse) + f" ({percent(share)})" * bool(share < 1) for rmse, share in results]
            + [figures(values[point]) for values in sheet.bounds.values()]
        )
    return rows


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~#])", r"\\\1", " ".join(text.split()))


def markdown_rows(rows: list[list[str]], names: int) -> str:
    """The first row is the header. The first `names` columns are text, and the others numbers."""
    header, *body = ([markdown_text(cell) for cell in row] for row in rows)
    rule = [":--"] * names + ["--:"] * (len(header) - names)
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *body))


def markdown(sheet: Sheet) -> str:
    return f"{caption(sheet)}\n\n{markdown_rows(cells(sheet), len(sheet.keys))}"


def latex(sheet: Sheet) -> str:
    """A table that needs the booktabs package. One that is too wide for a page is set in parts."""
    columns, names = list(zip(*cells(sheet), strict=True)), len(sheet.keys)
    widths = [3 + max(map(len, [*_heading_lines(column[0]), *column[1:]])) for column in columns]
    parts: list[list[int]] = []
    for index in range(names, len(columns)):
        if not parts or sum(widths[column] for column in (*parts[-1], index)) > _PAGE_CHARACTERS:
            parts.append(list(range(names)))
        parts[-1].append(index)
    environment = "table*" if sum(widths) > _COLUMN_CHARACTERS else "table"
    lines = [
        f"\\begin{{{environment}}}",
        r"\centering\footnotesize",
        f"\\caption{{{_latex_text(caption(sheet))}}}",
        f"\\label{{tab:rmse-{sheet.slug}}}",
        "\n\\par\\medskip\n".join(_tabular([columns[index] for index in part]) for part in parts),
        f"\\end{{{environment}}}",
    ]
    return "\n".join(lines) + "\n"


def _tabular(columns: list[tuple[str, ...]]) -> str:
    header, *body = zip(*columns, strict=True)
    lines = [
        f"\\begin{{tabular}}{{{'r' * len(header)}}}",
        r"\toprule",
        " & ".join(map(_latex_heading, header)) + r" \\",
        r"\midrule",
        *(" & ".join(map(_latex_cell, row)) + r" \\" for row in body),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines)


def _heading_lines(text: str) -> list[str]:
    return textwrap.wrap(text, 12, break_long_words=False)


def _latex_text(text: str) -> str:
    return re.sub("-(?=-)", "-{}", " ".join(text.split()).translate(str.maketrans(_LATEX)))


def _latex_cell(text: str) -> str:
    """After the end of a row, LaTeX would take [ or * for part of that command."""
    escaped = "--" if text == "-" else re.sub(r"^-(?=\d)", "$-$", _latex_text(text))
    return f"{{{escaped}}}" if text.startswith(("[", "*")) else escaped


def _latex_heading(text: str) -> str:
    lines = [_latex_cell(line) for line in _heading_lines(text)]
    return r"\shortstack[r]{" + r"\\".join(lines) + "}" if len(lines) > 1 else "".join(lines)


def pgfplots(sheet: Sheet) -> str:
    """Columns with plain names, separated by spaces. A swept value that is text is given by its number."""
    names = {
        label: slug.replace("-", "_")
        for label, slug in slugs([*sheet.keys, *sheet.estimators, *sheet.bounds]).items()
    }
    columns: dict[str, Any] = {}
    comments = [caption(sheet).partition(" In brackets")[0]]
    for key, values in sheet.keys.items():
        numbered = {value: number for number, value in enumerate(dict.fromkeys(values))}
        columns[names[key]] = values if sheet.numeric(key) else [numbered[value] for value in values]
        if not sheet.numeric(key):
            comments += [f"{names[key]} {number}: {value}" for value, number in numbered.items()]
    for index, label in enumerate(sheet.estimators):
        comments.append(f"rmse_{names[label]}: {label}")
        for prefix, column in (
            ("rmse", "rmse_deg"),
            ("low", "rmse_low_deg"),
            ("high", "rmse_high_deg"),
            ("resolved", "resolved"),
        ):
            columns[f"{prefix}_{names[label]}"] = sheet.numbers[column][:, index]
    columns |= {f"crb_{names[name]}": values for name, values in sheet.bounds.items()}
    rows = (" ".join(f"{value:.9g}" for value in row) for row in zip(*columns.values(), strict=True))
    return (
        "\n".join(
            [*(f"% {_latex_text(line)}".replace("\\_", "_") for line in comments), " ".join(columns), *rows]
        )
        + "\n"
    )


def mat_file(sheets: list[Sheet]) -> bytes:
    """A struct array `sweeps`, whose matrices have a row for each point and a column for each estimator."""
    from scipy.io import savemat

    structs = [
        {
            "name": sheet.sweep,
            "keys": np.array(list(sheet.keys), object),
            "values": _swept_values(sheet),
            "estimators": np.array(sheet.estimators, object),
            **sheet.numbers,
            "bounds": np.array(list(sheet.bounds), object),
            "crb_deg": np.reshape(list(sheet.bounds.values()), (-1, sheet.points)).T,
            "partial": sheet.partial,
        }
        for sheet in sheets
    ]
    file = BytesIO()
    records = np.empty(len(structs), [(name, object) for name in structs[0]])
    for index, struct in enumerate(structs):
        records[index] = tuple(struct.values())
    savemat(file, {"sweeps": records})
    return b"MATLAB 5.0 MAT-file, written by doabench".ljust(116) + file.getvalue()[116:]  # not the date


def _swept_values(sheet: Sheet) -> Any:
    """(points, keys): a matrix if all are numbers, and otherwise cells."""
    kind = float if all(map(sheet.numeric, sheet.keys)) else object
    columns = [
        [value if isinstance(value, str) else float(value) for value in values]
        for values in sheet.keys.values()
    ]
    return np.array(columns, kind).reshape(-1, sheet.points).T
