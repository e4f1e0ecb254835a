"""Printing results. Users' names are always plain text, never markup."""

import json
import math
from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

Interval = Sequence[float]


def console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def print_json(result: dict[str, Any]) -> None:
    print(json.dumps(result, allow_nan=False))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str]], left: int = 1) -> None:
    """The first `left` columns are text, and the rest figures."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for at, header in enumerate(headers):
        table.add_column(header, justify="left" if at < left else "right", overflow="fold")
    for row in rows:
        table.add_row(*row)
    screen = console()
    if not screen.is_terminal:
        screen.width = 400  # A file or a pipe has no edge to wrap at.
    screen.print(table)


def sampled(mean: float, interval: Interval, sign: str = "+") -> str:
    """Write `mean ± margin`, to the digits that the margin leaves meaningful."""
    margin = (interval[1] - interval[0]) / 2
    digits = min(5, max(0, 1 - math.floor(math.log10(margin)))) if margin > 1e-9 else 3
    return f"{mean:{sign}.{digits}f} ± {margin:.{digits}f}"


def exploitability_text(value: float, interval: Interval | None) -> str:
    """Only an interval's lower end bounds exploitability, which is never below zero."""
    if interval is None:
        return f"{value:.6f} (exact)"
    return f"at least {max(0, math.floor(interval[0] * 1e4) / 1e4):.4f} (lower bound)"
