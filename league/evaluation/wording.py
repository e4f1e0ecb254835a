"""Figures as text: each with its interval, and exploitability as exact or as a bound."""

import math
from collections.abc import Sequence

Interval = Sequence[float]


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
