"""What the templates are given about one run, and about the groups of runs of one game."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle

import numpy as np

from envs.errors import UnsupportedError, UserError
from league.players import Player
from league.reporting import curves
from league.reporting.champions import Champions
from league.reporting.charts import COLOURS, SMALL, Chart, Charts
from league.reporting.comparison import Comparison, compare, pooled
from league.reporting.curves import Axis, Curve
from league.reporting.groups import Group, grouped
from league.reporting.ranking import Ranking, ranking
from league.reporting.records import Record
from league.reporting.replay import Replay, replay
from league.reporting.strategy import Strategy, naming_painter, strategy
from league.schemes.scheme import FIXED, MAIN

BOTH: tuple[Axis, ...] = "steps", "seconds"
MOST_PORTRAITS = 4

Topic = Callable[[Record], list[Curve]]


@dataclass(frozen=True)
class Progress:
    exploitability: Chart | None
    match_returns: dict[str, Chart]
    """By the opponent, where each has its own chart."""
    training_returns: Chart | None
    health: dict[str, Chart]
    constants: dict[str, float]
    """What the learner logged that never changed."""


@dataclass(frozen=True)
class Portrait:
    """A run's league and its champion."""

    record: Record
    ranking: Ranking
    ratings: Chart | None
    strategy: Strategy | None
    replay: Replay | None


@dataclass(frozen=True)
class Contest:
    """The groups of one game."""

    groups: list[Group]
    colours: dict[str, str]
    comparison: Comparison
    progress: Progress
    portraits: dict[str, Portrait]
    """Of the first groups' middle runs."""


def progress(record: Record, charts: Charts) -> Progress:
    def chart(topic: Topic, magnitudes: bool = False) -> Chart | None:
        return charts.draw(dict.fromkeys(BOTH, topic(record)), magnitudes=magnitudes)

    entrants = dict.fromkeys([MAIN, *(line.get("entrant", MAIN) for line in record.lines)])
    colours, health, constants = dict(zip(entrants, cycle(COLOURS))), {}, {}
    for key, found in curves.health(record).items():
        if _constant(found):
            constants[key] = float(found[0].values[0])
        elif drawn := charts.draw({"steps": found}, colours, SMALL, magnitudes=True):
            health[key] = drawn
    matches = chart(curves.match_returns)
    return Progress(
        chart(curves.exploitability, magnitudes=True) if record.config else None,
        {"": matches} if matches else {},
        charts.draw(dict.fromkeys(BOTH, curves.training_returns(record)), colours),
        health,
        constants,
    )


def portrait(record: Record, champions: Champions, charts: Charts) -> Portrait:
    ranked, table, film = ranking(record), None, None
    if player := champions.player(record):
        with champions.attempt(), suppress(UnsupportedError):
            if (painter := naming_painter(player.game)) and (tree := champions.tree(player)):
                table = strategy(player.game, painter, tree, player.policy)
        with champions.attempt():
            film = replay(player, _opponent(record, player, champions))
    # Where nobody is an opponent, a rating is the return that the page has already drawn.
    ratings = None if record.shares_a_goal else charts.draw({"steps": ranked.ratings})
    return Portrait(record, ranked, ratings, table, film)


def contest(records: Sequence[Record], champions: Champions, charts: Charts) -> Contest:
    groups = grouped(records)
    colours = dict(zip((group.name for group in groups), cycle(COLOURS)))
    comparison = compare(groups, champions)
    portraits = {
        group.name: portrait(_middle(group, comparison), champions, charts)
        for group in groups[:MOST_PORTRAITS]
    }
    return Contest(groups, colours, comparison, _pooled(groups, colours, charts), portraits)


def _pooled(groups: Sequence[Group], colours: dict[str, str], charts: Charts) -> Progress:
    records = [record for group in groups for record in group.records]
    colours = colours | {_as_bound(name): colour for name, colour in colours.items()}

    def pool(topic: Topic, labels: Sequence[str], axes: Sequence[Axis]) -> dict[Axis, list[Curve]]:
        lines: dict[Axis, list[Curve]] = {axis: [] for axis in axes}
        for group in groups:
            found = [curve for record in group.records for curve in topic(record)]
            for label in labels:
                runs = [curve for curve in found if curve.label == label]
                name = _as_bound(group.name) if label == curves.BOUND else group.name
                for axis in axes if runs else ():
                    lines[axis] += filter(None, [pooled(name, runs, axis)])
        return lines

    returns = {record: curves.match_returns(record) for record in records}
    matches = {
        label: chart
        for label in dict.fromkeys(curve.label for each in returns.values() for curve in each)
        if (chart := charts.draw(pool(returns.__getitem__, [label], BOTH), colours))
    }
    logged, health = {record: curves.health(record) for record in records}, {}
    for key in dict.fromkeys(key for each in logged.values() for key in each):
        found = {record: each.get(key, []) for record, each in logged.items()}
        if not _constant([curve for each in found.values() for curve in each]) and (
            chart := charts.draw(
                pool(found.__getitem__, [MAIN], ["steps"]), colours, SMALL, magnitudes=True
            )
        ):
            health[key] = chart
    exploitability = pool(curves.exploitability, [curves.EXACT, curves.BOUND], BOTH)
    return Progress(
        charts.draw(exploitability, colours, magnitudes=True),
        matches,
        charts.draw(pool(curves.training_returns, [MAIN], BOTH), colours),
        health,
        {},
    )


def _as_bound(name: str) -> str:
    return f"{name}, {curves.BOUND}"


def _constant(found: Sequence[Curve]) -> bool:
    return bool(np.ptp(np.concatenate([curve.values for curve in found])) == 0)


def _middle(group: Group, comparison: Comparison) -> Record:
    """Return the run with the median score, so that nobody has picked a good one to show."""
    for measure in comparison.measures:
        if scored := [record for record in group.records if record.name in measure.scores]:
            return sorted(scored, key=lambda one: measure.scores[one.name])[len(scored) // 2]
    return group.records[0]


def _opponent(record: Record, champion: Player, champions: Champions) -> Player | None:
    """Return the first fixed opponent that can be loaded, since that is whom it trained for."""
    for member in record.run.members:
        if record.config and member.lineage == FIXED:
            with suppress(UserError):
                return champions.member(record, champion.game, member.name, member.sha256)
    return None
