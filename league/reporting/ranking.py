"""A run's standings, made ready to show: ratings over time, payoff colours, and Nash intervals."""

from dataclasses import dataclass

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex

from envs.arrays import Floats
from league.evaluation.estimates import Z95, Interval
from league.evaluation.nash import general_sum_mixtures, zero_sum_mixture
from league.evaluation.standings import Standings, Table, standings
from league.reporting.curves import Curve, Point
from league.reporting.records import Record
from league.reporting.statistics import central_range

REDRAWS = {True: 100, False: 60}
"""By whether the game is zero-sum, which is the quicker to solve."""
LARGEST_GENERAL_SUM = 10
"""Past this many players, the mixed-integer program is too slow to solve again and again."""


@dataclass(frozen=True)
class Ranking:
    standings: Standings
    ratings: list[Curve]
    """By lineage."""
    table: Table | None
    """None unless two players have met."""
    shades: list[list[str]]
    nash_intervals: list[Interval] | None


def ranking(record: Record) -> Ranking:
    ranked = standings(record.run.folder)
    rated = {one.name: one for one in ranked.players}
    points: dict[str, list[Point]] = {}
    for member in record.run.members:
        if (rating := rated[member.name].rating) is not None:
            point = member.steps, member.seconds, rating, rated[member.name].interval
            points.setdefault(member.lineage, []).append(point)
    longest_first = sorted(points, key=lambda lineage: -len(points[lineage]))
    ratings = [Curve.through(lineage, points[lineage]) for lineage in longest_first]
    table, zero_sum = ranked.table, ranked.setting == "adversarial"
    if table is None or len(table.players) < 2:
        return Ranking(ranked, ratings, None, [], None)
    shades = _shades(np.array(table.returns), zero_sum)
    return Ranking(ranked, ratings, table, shades, nash_intervals(table, zero_sum))


def nash_intervals(table: Table, zero_sum: bool) -> list[Interval] | None:
    """Return the range of each weight when the payoffs are drawn again from their intervals."""
    returns, rng = np.array(table.returns), np.random.default_rng(0)
    if not zero_sum and len(returns) > LARGEST_GENERAL_SUM:
        return None
    spreads = np.ptp(table.intervals, axis=2) / (2 * Z95)
    mixtures = []
    for noise in rng.standard_normal((REDRAWS[zero_sum], *returns.shape)):
        if zero_sum:  # Both players' returns come from the same episodes.
            drawn = returns + spreads * (noise - noise.T) / np.sqrt(2)
            mixtures.append(zero_sum_mixture(drawn - drawn.T))
        else:
            mixtures.append(general_sum_mixtures(returns + spreads * noise)[0])
    return [(low, high) for low, high in central_range(np.array(mixtures).T).T.tolist()]


def _shades(returns: Floats, zero_sum: bool) -> list[list[str]]:
    """All are light enough for dark text."""
    if zero_sum:
        colours = colormaps["RdBu"](0.5 + 0.3 * returns / (np.abs(returns).max() or 1))
    else:
        colours = colormaps["Blues"](0.55 * (returns - returns.min()) / (np.ptp(returns) or 1))
    return [[to_hex(tuple(colour)) for colour in row] for row in colours]
