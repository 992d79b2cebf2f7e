"""Printing, in which users' text is never taken for markup."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text


def console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def note(text: str) -> None:
    console(stderr=True).print(Text(text), soft_wrap=True)


def print_table(
    title: str, header: Sequence[str], rows: Iterable[Sequence[str | Text]], names: int = 1
) -> None:
    """The first `names` columns hold text, and the others numbers. Nothing is cut short."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for index, name in enumerate(header):
        table.add_column(Text(name), justify="left" if index < names else "right", overflow="fold")
    for row in rows:
        table.add_row(*(Text(cell) if isinstance(cell, str) else cell for cell in row))
    output = console()
    output.print(Text(title, "bold"), soft_wrap=True)
    output.print(table)
    output.print()
