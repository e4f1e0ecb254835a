"""Comparing groups of runs of one game."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from envs.arrays import Floats
from envs.errors import UserError
from league.evaluation.estimates import Estimate, Interval
from league.evaluation.payoffs import Payoffs
from league.reporting import curves
from league.reporting.champions import Champions
from league.reporting.curves import Axis, Curve
from league.reporting.duels import duel
from league.reporting.groups import Group
from league.reporting.records import Record
from league.reporting.statistics import (
    Summary,
    bootstrap_interval,
    chance_of_beating,
    interquartile_mean,
    summarise,
)

GRID, CURVE_RESAMPLES = 60, 1000
MOST_DUELS = 400
EXACT = "Exploitability of the champion (exact)"
BOUND = "Last lower bound on exploitability"
HEAD_TO_HEAD = "Return of the champion against the other settings' champions"

Scores = dict[Record, tuple[float, Interval | None]]


@dataclass(frozen=True)
class Measure:
    """One way to judge the runs. Groups and runs go by name; those without a figure are absent."""

    title: str
    note: str
    scores: dict[str, float]
    """By run."""
    intervals: dict[str, Interval]
    """Of the scores that were sampled."""
    interquartile_means: dict[str, Summary]
    beats: dict[str, dict[str, Summary]]
    """The probability that a run of the first group beats one of the second."""


@dataclass(frozen=True)
class Comparison:
    game: str
    groups: dict[str, list[str]]
    """Each group's runs."""
    measures: list[Measure]
    """The most telling first."""


def compare(groups: Sequence[Group], champions: Champions) -> Comparison:
    records = [record for group in groups for record in group.records]
    first, returns = records[0], _champions_returns(records)
    exact: Scores = {
        one: (value, None) for one in records if (value := one.champions_exact) is not None
    }
    measures = []
    if exact:
        unsure = "In a cooperative game, 0 means stable, not good, so it ranks nothing."
        stable = first.shares_a_goal and len(first.run.origin.traits.sides) > 1
        note = unsure if stable else "Lower is better."
        measures.append(_measure(EXACT, note, groups, exact, better=0 if stable else -1))
    if len(exact) < len(records) and not first.shares_a_goal:
        measures += _head_to_head(groups, champions)
    unranked = {curves.FIRST: "Each run has a first player of its own, so this ranks nothing."}
    if not first.shares_a_goal:
        unranked[curves.ALONE] = "It does not say who would win."
    for label, scores in sorted(returns.items(), key=lambda item: item[0] in unranked):
        title, note = f"Return of the champion {label}", unranked.get(label, "Higher is better.")
        measure = _measure(title, note, groups, scores, better=int(label not in unranked))
        measures.insert(0 if first.shares_a_goal else len(measures), measure)
    if first.shares_a_goal and len(returns.get(curves.ALONE, ())) < len(records):
        note = "Higher is better. It includes any exploration."
        late = _late_training_returns(records)
        measures.append(_measure("Return in the last tenth of training", note, groups, late, 1))
    bounds: Scores = {
        one: (one.measurements[-1].proven, None)
        for one in records
        if one.measurements and one.measurements[-1].interval and one not in exact
    }
    note = "The truth is at least this. A low bound does not show strength, so it ranks nothing."
    measures.append(_measure(BOUND, note, groups, bounds, better=0))
    return Comparison(
        first.run.origin.name,
        {group.name: [record.name for record in group.records] for group in groups},
        [measure for measure in measures if measure.scores],
    )


def pooled(label: str, runs: Sequence[Curve], axis: Axis) -> Curve | None:
    """Return the interquartile mean of these curves, over the stretch that all of them cover."""
    start = max(curve.along(axis)[0] for curve in runs)
    end = min(curve.along(axis)[-1] for curve in runs)
    if start > end:
        return None
    grid = np.unique(np.linspace(start, end, GRID))
    values = np.stack([np.interp(grid, one.along(axis), one.values) for one in runs], axis=1)
    intervals = bootstrap_interval(values, CURVE_RESAMPLES)
    if len(runs) == 1:
        intervals[:] = np.nan
    return Curve(label, grid, grid, interquartile_mean(values), intervals, runs[0].bound)


def _measure(
    title: str, note: str, groups: Sequence[Group], scores: Scores, better: int
) -> Measure:
    """`better` is 1 if higher is, -1 if lower is, and 0 if the scores cannot rank the runs."""
    columns = {
        group: np.sort([scores[one][0] for one in group.records if one in scores])
        for group in groups
    }
    scored = [group for group in groups if len(columns[group])]
    return Measure(
        title,
        note,
        {record.name: score for record, (score, _) in scores.items()},
        {record.name: interval for record, (_, interval) in scores.items() if interval},
        {group.name: summarise(columns[group]) for group in scored},
        _beats(scored * abs(better), lambda a, b: better * (columns[a][:, None] - columns[b])),
    )


def _beats(
    groups: Sequence[Group], margins: Callable[[Group, Group], Floats]
) -> dict[str, dict[str, Summary]]:
    beats: dict[str, dict[str, Summary]] = {}
    for first, second in itertools.combinations(groups, 2):
        found = chance_of_beating(margins(first, second))
        ends = found.interval
        opposite = Summary(1 - found.value, ends and (1 - ends[1], 1 - ends[0]))
        beats.setdefault(first.name, {})[second.name] = found
        beats.setdefault(second.name, {})[first.name] = opposite
    return beats


def _head_to_head(groups: Sequence[Group], champions: Champions) -> list[Measure]:
    owners = {record: group for group in groups for record in group.records}
    everyone = itertools.combinations(enumerate(owners.values()), 2)
    pairs = [(a, b) for (a, first), (b, second) in everyone if first is not second]
    with champions.attempt():
        if len(pairs) > MOST_DUELS:
            raise UserError(
                f"Playing the champions head to head takes {len(pairs):,} pairings, "
                f"and a report plays at most {MOST_DUELS}. Name fewer runs."
            )
        players = [player for record in owners if pairs and (player := champions.player(record))]
        if len(players) == len(owners):
            return [_judged(groups, owners, *duel(players, pairs))]
    return []


def _judged(
    groups: Sequence[Group], owners: dict[Record, Group], payoffs: Payoffs, episodes: int
) -> Measure:
    scores: Scores = {}
    for place, record in enumerate(owners):
        met = np.flatnonzero(payoffs.players == place).tolist()
        mean = sum(map(payoffs.estimate, met), Estimate()) * (1 / len(met))
        scores[record] = mean.mean, mean.interval
    margins = np.zeros((len(owners), len(owners)))
    margins[payoffs.players, payoffs.opponents] = payoffs.means - payoffs.means[payoffs.reverse]
    rows = {group: [owner is group for owner in owners.values()] for group in groups}
    note = (
        f"From about {episodes:,} new episodes. One run beats another if it earns more when they "
        "meet. The returns' intervals hold the opponents fixed."
    )
    beats = _beats(groups, lambda a, b: margins[rows[a]][:, rows[b]])
    return replace(_measure(HEAD_TO_HEAD, note, groups, scores, better=0), beats=beats)


def _champions_returns(records: Sequence[Record]) -> dict[str, Scores]:
    returns: dict[str, Scores] = {}
    for record in records:
        for label, estimate in curves.champions_returns(record).items():
            returns.setdefault(label, {})[record] = estimate
    return returns


def _late_training_returns(records: Sequence[Record]) -> Scores:
    scores: Scores = {}
    for record in records:
        for curve in curves.training_returns(record)[:1]:
            late = curve.steps >= 0.9 * curve.steps[-1]
            mean = float(curve.values[late].mean())
            margin = float(
                np.linalg.norm(np.ptp(curve.intervals[:, late], axis=0)) / 2 / late.sum()
            )
            scores[record] = mean, (mean - margin, mean + margin)
    return scores
