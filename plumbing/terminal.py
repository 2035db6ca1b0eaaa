"""Results on stdout, messages on stderr."""

import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table

# Markup is off, so that crawled and typed text stays text. Piped tables are never folded.
out = Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 240)
err = Console(markup=False, highlight=False, emoji=False, stderr=True, soft_wrap=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> None:
    if title:
        out.print(title, style="bold")
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name in header:
        table.add_column(name, overflow="fold")
    for row in rows:
        table.add_row(*("" if cell is None else str(cell) for cell in row))
    out.print(table)
    out.print()
