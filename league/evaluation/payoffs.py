"""Payoffs between pairs of players: playing for them, and reading them from results by seat."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from envs.arrays import Floats, Ints
from league.evaluation.arena import Arena
from league.evaluation.estimates import Estimate, Tally, margin_weights
from league.store.index import Result
from marl.policy import Policy

Pair = tuple[int, int]


def lineups_for(pairs: Iterable[Pair], sides: int) -> list[tuple[int, ...]]:
    """Return the distinct lineups, by side, in which either of a pair faces the other."""
    lineups = (
        _lineup(player, opponent, side, sides)
        for pair in pairs
        for player, opponent in (pair, pair[::-1])
        for side in range(sides)
    )
    return list(dict.fromkeys(lineups))


def _lineup(player: int, opponent: int, side: int, sides: int) -> tuple[int, ...]:
    return tuple(player if at == side else opponent for at in range(sides))


def play_pairs(
    arena: Arena,
    pairs: Sequence[Pair],
    policy_of: Callable[[int], Policy],
    episodes: int,
    rng: np.random.Generator,
) -> list[Result]:
    """Share half the episodes evenly, and the rest among the pairs whose order is least sure."""
    spec = arena.game.spec
    sides = list(spec.sides.values())
    lineups = lineups_for(pairs, len(sides))
    policies = {player: policy_of(player) for pair in pairs for player in pair}
    side_of = arena.shares.argmax(axis=0)
    seated = [[policies[lineup[side]] for side in side_of] for lineup in lineups]
    even = max(2, episodes // (2 * len(lineups)))
    tallies = dict(zip(lineups, arena.play(seated, [even] * len(lineups), rng), strict=True))

    doubts = dict.fromkeys(lineups, 0.0)
    for pair in pairs:
        doubts |= dict.fromkeys(
            lineups_for([pair], len(sides)), _doubt(pair, tallies, arena.shares)
        )
    spare = episodes - even * len(lineups)
    counts = [int(spare * doubt / sum(doubts.values())) for doubt in doubts.values()]
    if again := [at for at, count in enumerate(counts) if count >= 2]:
        extra = arena.play([seated[at] for at in again], [counts[at] for at in again], rng)
        for at, tally in zip(again, extra, strict=True):
            tallies[lineups[at]] += tally

    results = []
    for player, opponent in dict.fromkeys(order for pair in pairs for order in (pair, pair[::-1])):
        for side, weights in enumerate(arena.shares):
            tally = tallies[_lineup(player, opponent, side, len(sides))]
            own, count = tally.estimate(weights), tally.episodes
            record = count, own.mean, own.variance * count, tally.wins[side], tally.draws[side]
            results.append(Result(player, opponent, side, *(np.asarray(x).item() for x in record)))
    return results


def _doubt(pair: Pair, tallies: dict[tuple[int, ...], Tally], shares: Floats) -> float:
    """1 where a pair's margin is lost in its noise, falling toward 0 as it stands out."""
    margin = Estimate()
    for side, weights in enumerate(margin_weights(shares)):
        margin += tallies[_lineup(*pair, side, len(shares))].estimate(weights)
    return (margin.variance + 1e-18) / (margin.variance + margin.mean**2 + 1e-12)


class Payoffs:
    """What each player earns against each opponent that it has met, averaged over the sides."""

    def __init__(self, results: Sequence[Result], sides: int) -> None:
        """`results` holds every side of each ordered pair."""
        table = np.array(sorted(results), np.float64).reshape(-1, sides, len(Result._fields))
        player, opponent, _, episodes, mean, variance, wins, draws = np.moveaxis(table, 2, 0)
        self.players: Ints = player[:, 0].astype(np.int64)
        self.opponents: Ints = opponent[:, 0].astype(np.int64)
        self.by_side: Floats = mean
        self.means: Floats = mean.mean(axis=1)
        self.variances: Floats = (variance / episodes).sum(axis=1) / sides**2
        self.episodes: Floats = episodes.sum(axis=1)
        self.scores: Floats = ((wins + draws / 2) / episodes).mean(axis=1)
        """The share of games won, a draw counting as half."""
        self._rows = {
            pair: at
            for at, pair in enumerate(
                zip(self.players.tolist(), self.opponents.tolist(), strict=True)
            )
        }
        self.reverse: Ints = np.array([self._rows[b, a] for a, b in self._rows], np.int64)
        """The row in which each row's player and opponent change places."""

    def rows(self, subset: Sequence[int]) -> Ints:
        """Return the (n, n) rows of a subset whose table is fully played."""
        return np.array([[self._rows[a, b] for b in subset] for a in subset], np.int64)

    def estimate(self, row: int) -> Estimate:
        episodes = int(self.episodes[row])
        return Estimate.of(float(self.means[row]), float(self.variances[row]) * episodes, episodes)

    def complete_subset(self, candidates: Iterable[int], most: int) -> list[int]:
        """Take each candidate in turn that has played itself and all those taken before."""
        subset: list[int] = []
        for player in candidates:
            if len(subset) < most and all((player, one) in self._rows for one in [player, *subset]):
                subset.append(player)
        return sorted(subset)
