"""A run's figures over the course of its training."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, Self

import numpy as np

from envs.arrays import Floats
from league.evaluation.estimates import Interval
from league.reporting.records import Line, Record
from league.schemes.scheme import FIXED, MAIN

Axis = Literal["steps", "seconds"]
Point = tuple[float, float, float, Interval | None]
"""Steps, seconds, a value, and its interval."""

EXACT, BOUND, ALONE, SPEED = "exact", "lower bound", "by itself", "steps_per_second"
FIRST = f"against {MAIN}-000"
NOT_HEALTH = {"steps", "seconds", "return"}
SPEED_WINDOWS = 40


@dataclass(frozen=True)
class Curve:
    label: str
    steps: Floats
    seconds: Floats
    values: Floats
    intervals: Floats
    """(2, n) 95% intervals; NaN where there is none."""
    bound: bool = False
    """The true values are at least these."""

    @classmethod
    def through(cls, label: str, points: Iterable[Point], bound: bool = False) -> Self:
        rows = [(*point[:3], *(point[3] or (np.nan, np.nan))) for point in points]
        table = np.array(rows, np.float64).reshape(-1, 5)
        steps, seconds, values, *ends = table[np.isfinite(table[:, 2])].T
        return cls(label, steps, seconds, values, np.array(ends), bound)

    def along(self, axis: Axis) -> Floats:
        return self.steps if axis == "steps" else self.seconds


def exploitability(record: Record) -> list[Curve]:
    points = [(one.steps, one.seconds, one.proven, one.interval) for one in record.measurements]
    return _drawable(
        Curve.through(EXACT, (point for point in points if point[3] is None)),
        Curve.through(BOUND, (point for point in points if point[3]), bound=True),
    )


def match_returns(record: Record) -> list[Curve]:
    """Return what the main players earned by themselves, or against players who never change."""
    members, payoffs = record.run.members, record.payoffs
    mains = [one.id for one in members if one.lineage == MAIN]
    opponents = {}
    if record.shares_a_goal or record.run.origin.traits.setting != "adversarial":
        opponents[ALONE] = payoffs.opponents == payoffs.players
    if mains and not record.shares_a_goal:
        opponents[FIRST] = payoffs.opponents == mains[0]
    for one in members:
        if one.lineage == FIXED:  # Runs may give the same name to different opponents.
            label = f"{'beside' if record.shares_a_goal else 'against'} {one.name}"
            opponents[f"{label} ({one.sha256[:6]})"] = payoffs.opponents == one.id

    def point(row: int) -> Point:
        player, estimate = members[payoffs.players[row] - 1], payoffs.estimate(row)
        return player.steps, player.seconds, estimate.mean, estimate.interval

    own = np.isin(payoffs.players, mains)
    rows = {label: np.flatnonzero(own & met).tolist() for label, met in opponents.items()}
    return _drawable(*(Curve.through(label, map(point, met)) for label, met in rows.items()))


def champions_returns(record: Record) -> dict[str, tuple[float, Interval]]:
    """Return the last point of each of `match_returns`, where that is the champion's."""
    return {
        curve.label: (float(curve.values[-1]), tuple(curve.intervals[:, -1].tolist()))
        for curve in match_returns(record)
        if (record.newest.name, record.newest.steps) == (record.run.champion[0], curve.steps[-1])
    }


def training_returns(record: Record) -> list[Curve]:
    """Zero-sum self-play always returns 0, which is left out."""
    curves = _by_entrant(record.lines, "return")
    mirrored = record.run.origin.traits.setting == "adversarial"
    return [one for one in curves if not mirrored or np.abs(one.values).max() > 1e-6]


def health(record: Record) -> dict[str, list[Curve]]:
    """Return the speed, and every number that the learner logged, whatever its name."""
    lines = [line for line in record.lines if "entrant" in line]
    numbers = (key for line in lines for key in line if isinstance(line[key], int | float))
    keys = [key for key in dict.fromkeys(numbers) if key not in NOT_HEALTH]
    curves = {key: _by_entrant(lines, key) for key in keys} | {SPEED: _speed(lines)}
    return {key: found for key, found in curves.items() if found}


def _by_entrant(lines: Sequence[Line], key: str) -> list[Curve]:
    points: dict[str, list[Point]] = {MAIN: []}
    for line in lines:
        if "entrant" in line and isinstance(line.get(key), int | float):
            interval = line.get("interval") if key == "return" else None
            point = line["steps"], line["seconds"], line[key], interval
            points.setdefault(line["entrant"], []).append(point)
    return _drawable(*(Curve.through(entrant, each) for entrant, each in points.items()))


def _speed(lines: Sequence[Line]) -> list[Curve]:
    """Of the whole run, freezing and matches included, over windows of several iterations."""
    stride = max(1, len(lines) // SPEED_WINDOWS)
    marks = [(0, 0.0), *((line["steps"], line["seconds"]) for line in lines[stride - 1 :: stride])]
    points = (
        (steps, seconds, (steps - earlier_steps) / (seconds - earlier_seconds), None)
        for (earlier_steps, earlier_seconds), (steps, seconds) in pairwise(marks)
        if seconds > earlier_seconds
    )
    return _drawable(Curve.through(MAIN, points))


def _drawable(*curves: Curve) -> list[Curve]:
    return [curve for curve in curves if len(curve.values)]
