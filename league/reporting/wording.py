"""How the page writes its figures and names."""

from collections.abc import Callable
from typing import Any

from matplotlib.colors import LinearSegmentedColormap, to_hex

from league.evaluation.estimates import Interval
from league.evaluation.wording import exploitability_text, sampled
from league.reporting.curves import SPEED
from league.reporting.records import Measurement

TITLES = {
    "approx_kl": "KL divergence of an update",
    "episode_steps": "Episode length",
    SPEED: "Steps per second",
}
_ACTIONS = LinearSegmentedColormap.from_list("actions", ["#8fb8de", "#1b9e77", "#e0782c"])


def with_margin(mean: float, interval: Interval) -> str:
    return sampled(mean, interval).replace("-", "−")


def exploitability(found: Measurement) -> str:
    return exploitability_text(found.value, found.interval)


def significant(number: float) -> str:
    """Write three digits, or all those of a large number."""
    return (f"{number:,.0f}" if abs(number) >= 100 else f"{number + 0:#.3g}").replace("-", "−")


def percent(share: float) -> str:
    """Keep 0% and 100% for never and always."""
    if 1e-9 < share < 0.005 or 0.995 <= share < 1 - 1e-9:
        return "<1%" if share < 0.5 else ">99%"
    return f"{abs(share):.0%}"


def duration(seconds: float) -> str:
    if seconds < 300:
        return f"{seconds:.3g} s"
    return f"{seconds / 60:.3g} min" if seconds < 7200 else f"{seconds / 3600:.3g} h"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def metric_title(key: str) -> str:
    return TITLES.get(key) or key[:1].upper() + key[1:].replace("_", " ")


def action_colour(action: int, actions: int) -> str:
    return to_hex(_ACTIONS(action / max(1, actions - 1)))


def share_of_range(value: float, low: float, high: float) -> str:
    """Return a CSS length that places a value on a bar."""
    return f"{(value - low) / (high - low) if high > low else 0.5:.1%}"


FILTERS: dict[str, Callable[..., Any]] = {
    each.__name__: each
    for each in (
        with_margin,
        exploitability,
        significant,
        percent,
        duration,
        counted,
        metric_title,
        action_colour,
        share_of_range,
    )
}
