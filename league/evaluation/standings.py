"""Who is best in a league, and how the best stand toward each other."""

import itertools
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from envs.cluster.executor import spread_over
from envs.errors import UserError, check_range
from envs.loading import GameSource, load_game
from envs.paths import user_path
from league.evaluation.arena import Arena
from league.evaluation.estimates import Z95, Interval
from league.evaluation.nash import cyclicity, general_sum_mixtures, zero_sum_mixture
from league.evaluation.payoffs import Payoffs, lineups_for, play_pairs
from league.evaluation.ratings import rate
from league.players import Player, PlayerSource, load_players
from league.store.index import Result
from league.store.origin import Traits
from league.store.run import Run

MAX_TABLE = 24
PER_RUN = 4


@dataclass(frozen=True)
class Standing:
    name: str
    rating: float | None
    """None until the player has results."""
    interval: Interval | None
    sha256: str | None
    steps: int | None
    champion: bool


@dataclass(frozen=True)
class Table:
    """The fully played subset of a league. In a cooperative game this is the cross-play table."""

    players: list[str]
    returns: list[list[float]]
    """What the row's player earns against, or beside, the column's, averaged over the sides."""
    intervals: list[list[Interval]]
    by_side: dict[str, list[list[float]]]
    nash: list[float]
    """The symmetric equilibrium of `returns`."""
    cyclicity: float


@dataclass(frozen=True)
class Standings:
    game: str
    setting: str
    scale: str
    players: list[Standing]
    """Best first."""
    table: Table | None


@dataclass(frozen=True)
class _Entry:
    name: str
    sha256: str | None = None
    steps: int | None = None
    champion: bool = False


def standings(
    *sources: PlayerSource,
    game: GameSource | None = None,
    episodes: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    trust: Collection[str] = (),
    ray: str | None = None,
) -> Standings:
    """Rank one run's players by its stored results.

    Given several runs or other players, or `episodes`, play a new round robin with that many
    episodes per lineup, in which a run enters its champion and a few earlier players. `ray` is
    the address of a Ray cluster to play it on, or "local".
    """
    if not sources:
        raise UserError("Name a run to rank.")
    if len(sources) == 1 and episodes is None and isinstance(sources[0], str | Path):
        run = Run.open(sources[0])
        if game is not None:
            run.origin.check(load_game(game).spec, str(sources[0]), chosen=True)
        entries = [
            _Entry(one.name, one.sha256, one.steps, one.name == run.champion[0])
            for one in run.members
        ]
        return _ranked(run.origin.name, run.origin.traits, entries, run.results())

    given = load_players(sources, game, trust)
    earlier = [name for player in given for name in _earlier(player, MAX_TABLE // len(given) - 1)]
    players = given + (load_players(earlier, given[0].game, trust) if earlier else [])
    check_range("The number of players", len(players), 1, MAX_TABLE)
    played, spec = given[0].game, given[0].game.spec
    each = (2000 if played.compiled else 20) if episodes is None else episodes
    check_range("episodes", each, 2, 10**8)
    check_range("seed", seed, 0, 2**63 - 1)
    pairs = list(itertools.combinations_with_replacement(range(1, len(players) + 1), 2))
    with spread_over(ray), Arena(played, workers) as arena:
        total, rng = each * len(lineups_for(pairs, len(spec.sides))), np.random.default_rng(seed)
        results = play_pairs(arena, pairs, lambda number: players[number - 1].policy, total, rng)
    entries = [_Entry(one.name, one.sha256, None, _is_champion(one)) for one in players]
    return _ranked(spec.name, Traits.of(spec), entries, results)


def _is_champion(player: Player) -> bool:
    return player.run is not None and player.sha256 == player.run.champion[1]


def _earlier(player: Player, most: int) -> list[str]:
    """Name players from evenly through a run, unless partners matter more than progress."""
    if player.run is None or player.game.spec.setting == "cooperative":
        return []
    whole_run = user_path(player.name) == player.run.folder
    past = [one.name for one in player.run.members if one.lineage == "main"][:-1]
    count = max(0, min(most, PER_RUN - 1, len(past))) * whole_run
    return [f"{player.name}@{past[len(past) * (2 * at + 1) // (2 * count)]}" for at in range(count)]


def _ranked(
    game: str, traits: Traits, entries: Sequence[_Entry], results: Sequence[Result]
) -> Standings:
    payoffs = Payoffs(results, len(traits.sides))
    scale, values, variances = rate(payoffs, len(entries), traits)
    ranked = []
    for at in np.argsort(-values, kind="stable"):
        one, rating, margin = entries[at], float(values[at]), Z95 * float(np.sqrt(variances[at]))
        entered = Standing(one.name, None, None, one.sha256, one.steps, one.champion)
        rated = replace(entered, rating=rating, interval=(rating - margin, rating + margin))
        ranked.append(entered if np.isnan(rating) else rated)
    subset = payoffs.complete_subset(range(len(entries), 0, -1), MAX_TABLE)
    table = (
        _table(payoffs, subset, [entries[one - 1].name for one in subset], traits)
        if subset
        else None
    )
    return Standings(game, traits.setting, scale, ranked, table)


def _table(payoffs: Payoffs, subset: list[int], names: list[str], traits: Traits) -> Table:
    rows = payoffs.rows(subset)
    returns = payoffs.means[rows]
    zero_sum = traits.setting == "adversarial"
    nash = zero_sum_mixture(returns - returns.T) if zero_sum else general_sum_mixtures(returns)[0]
    return Table(
        players=names,
        returns=returns.tolist(),
        intervals=[[payoffs.estimate(row).interval for row in line] for line in rows],
        by_side={side: payoffs.by_side[rows, at].tolist() for at, side in enumerate(traits.sides)},
        nash=nash.tolist(),
        cyclicity=cyclicity(returns),
    )
