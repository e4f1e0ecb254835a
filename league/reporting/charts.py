"""Curves as SVG. Matplotlib draws only numbers; names are text in HTML titles and legends."""

import io
import itertools
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import matplotlib.style
import numpy as np
from markupsafe import Markup
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from league.reporting.curves import Axis, Curve

# Okabe and Ito's colours that show on white, then darker ones.
COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#555555"
LARGE, SMALL = (430, 250), (320, 190)
LEFT, RIGHT, TOP, BOTTOM = 52, 16, 8, 40
MOST_MARKS = 45
STYLE = {
    "svg.fonttype": "none",
    "font.size": 12,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.edgecolor": "#9aa3af",
    "axes.labelcolor": "#57606c",
    "axes.grid": True,
    "axes.grid.axis": "y",
    "grid.color": "#e5e8ec",
    "xtick.color": "#9aa3af",
    "xtick.labelcolor": "#57606c",
    "ytick.labelcolor": "#57606c",
    "ytick.major.size": 0,
}


class Key(NamedTuple):
    label: str
    colour: str
    bound: bool


class Chart(NamedTuple):
    legend: list[Key]
    panels: dict[Axis, Markup]


class Charts:
    """The charts of one page, whose SVG ids must all differ."""

    def __init__(self) -> None:
        self._salts = map(str, itertools.count())

    def draw(
        self,
        curves: Mapping[Axis, Sequence[Curve]],
        colours: Mapping[str, str] | None = None,
        size: tuple[int, int] = LARGE,
        magnitudes: bool = False,
    ) -> Chart | None:
        """The axis of `magnitudes` starts at 0, or is logarithmic where they lie far apart."""
        labelled = {curve.label: curve for each in curves.values() for curve in each}
        if not labelled:
            return None
        colours = colours or dict(zip(labelled, itertools.cycle(COLOURS)))
        panels = {
            axis: self._panel(each, axis, colours, size, magnitudes)
            for axis, each in curves.items()
            if each
        }
        return Chart(
            [Key(name, colours[name], one.bound) for name, one in labelled.items()], panels
        )

    def _panel(
        self,
        curves: Sequence[Curve],
        axis: Axis,
        colours: Mapping[str, str],
        size: tuple[int, int],
        magnitudes: bool,
    ) -> Markup:
        width, height = size
        with matplotlib.style.context(["default", STYLE | {"svg.hashsalt": next(self._salts)}]):
            figure = Figure((width / 72, height / 72), frameon=False)
            inner = 1 - (LEFT + RIGHT) / width, 1 - (TOP + BOTTOM) / height
            axes = figure.add_axes((LEFT / width, BOTTOM / height, *inner))
            for curve in reversed(curves):
                _plot(axes, curve, axis, colours[curve.label])
            axes.set_xlabel(axis)
            axes.set_xlim(left=0)
            _scale(axes, curves, magnitudes)
            text = io.StringIO()
            figure.savefig(text, format="svg")
        # Matplotlib's own header holds addresses and a date, and its groups' ids repeat.
        body = re.sub(r'<g id="[^"]*"', "<g", text.getvalue().partition("</metadata>")[2])
        return Markup(f'<svg viewBox="0 0 {width} {height}">{" ".join(body.split())}')


def compact(number: float, digits: int = 3) -> str:
    """Write 1,250,000 as 1.25M."""
    number = float(f"{number:.{digits}g}")
    for size, suffix in (1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k"):
        if abs(number) >= size:
            return f"{number / size:g}{suffix}".replace("-", "−")
    return f"{number + 0:g}".replace("-", "−")


def _plot(axes: Axes, curve: Curve, axis: Axis, colour: str) -> None:
    x, few = curve.along(axis), len(curve.values) <= MOST_MARKS
    if len(x) == 1:
        axes.vlines(x, *curve.intervals, color=colour, alpha=0.35, linewidth=3)
    elif np.isfinite(curve.intervals).any():
        axes.fill_between(x, *curve.intervals, color=colour, alpha=0.16, linewidth=0)
    if curve.bound:
        marker = "^" if few else ""
        axes.plot(x, curve.values, "--", color=colour, marker=marker, markerfacecolor="white")
    else:
        axes.plot(x, curve.values, color=colour, marker="o" if few else "", markersize=3.5)


def _scale(axes: Axes, curves: Sequence[Curve], magnitudes: bool) -> None:
    values = np.concatenate([curve.values for curve in curves])
    for each in axes.xaxis, axes.yaxis:
        each.set_major_locator(ticker.MaxNLocator(6, steps=[1, 2, 2.5, 5, 10]))
    if magnitudes and 0 < 20 * values.min() < values.max() and not any(c.bound for c in curves):
        axes.set_yscale("log")
        decades = np.ptp(np.log10(axes.get_ylim()))
        axes.yaxis.set_major_locator(ticker.LogLocator(subs=(1, 3) if decades < 3.5 else (1,)))
        axes.minorticks_off()
    elif magnitudes and values.min() >= 0:
        top = 1.03 * axes.get_ylim()[1] if values.any() else 1
        axes.set_ylim(-0.03 * top, top)
    for each in axes.xaxis, axes.yaxis:
        each.set_major_formatter(lambda value, _: compact(value, 6))
