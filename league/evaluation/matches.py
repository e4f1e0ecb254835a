"""A match between any players, with seats rotating."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from envs.arrays import Bools
from envs.cluster.executor import spread_over
from envs.errors import check_range
from envs.loading import GameSource
from envs.options import converted
from league.evaluation.arena import Arena
from league.evaluation.estimates import Estimate, Interval, Tally
from league.evaluation.lineups import numbered, rotations
from league.evaluation.recorded import RecordedArena, claimed
from league.players import PlayerSource, load_players
from league.store.files import write_whole
from marl.recorder import Recorder


@dataclass(frozen=True)
class Match:
    """Each list has an entry per player, in the order given. Intervals are 95%."""

    game: str
    episodes: int
    players: list[str]
    returns: list[float]
    """Mean per agent and episode."""
    intervals: list[Interval]
    by_seat: list[dict[str, float]]
    by_seat_intervals: list[dict[str, Interval]]
    records: list[dict[str, int]] | None
    """Counts of `wins`, `draws` and `losses` over the sides held, if the game is won or lost."""


def match(
    *players: PlayerSource,
    game: GameSource | None = None,
    episodes: int | None = None,
    seats: Mapping[str, PlayerSource] | None = None,
    seed: int = 0,
    workers: int | None = None,
    record: str | Path | None = None,
    trust: Collection[str] = (),
    ray: str | None = None,
) -> Match:
    """Play `episodes` in all, shared evenly among the lineups, and at least two of each.

    The default is 10,000 in a compiled game and 500 in others. `seats` places a player on an
    agent, a role or a team; the others rotate through what is left. `record` is a new file
    in which to keep the games. `ray` is the address of a Ray cluster to play on, or "local".
    """
    check_range("seed", seed, 0, 2**63 - 1)
    sources, placed = numbered(players, seats or {})
    loaded = load_players(sources, game, trust)
    played, spec = loaded[0].game, loaded[0].game.spec
    lineups = np.array(rotations(spec, len(players), placed))
    total = (10_000 if played.compiled else 500) if episodes is None else episodes
    total = converted("episodes", total, int)
    check_range("episodes", total, 1, 10**9)
    counts = [max(2, (total + at) // len(lineups)) for at in range(len(lineups))]
    policies = [[loaded[number].policy for number in lineup] for lineup in lineups]
    rng = np.random.default_rng(seed)
    if record is None:
        with spread_over(ray), Arena(played, workers) as arena:
            tallies = arena.play(policies, counts, rng)
    else:
        recorder = Recorder(spec, [(player.name, player.policy) for player in loaded])
        with (
            claimed(record) as path,
            spread_over(ray),
            RecordedArena(played, workers, recorder, lineups, counts) as arena,
        ):
            tallies = arena.play(policies, counts, rng)
            write_whole(path, recorder.recording().to_bytes())

    overall, by_seat = [], []
    for number in range(len(loaded)):
        own = lineups == number
        overall.append(_mean_over(tallies, own))
        held = {spec.agent_names[at]: at for at in np.flatnonzero(own.any(axis=0))}
        agents = np.arange(len(spec.agents))
        by_seat.append(
            {name: _mean_over(tallies, own & (agents == at)) for name, at in held.items()}
        )
    leaders = [side[0] for side in spec.sides.values()]
    return Match(
        game=spec.name,
        episodes=sum(counts),
        players=[player.name for player in loaded],
        returns=[estimate.mean for estimate in overall],
        intervals=[estimate.interval for estimate in overall],
        by_seat=[{name: one.mean for name, one in held.items()} for held in by_seat],
        by_seat_intervals=[{name: one.interval for name, one in held.items()} for held in by_seat],
        records=[_record(tallies, lineups[:, leaders] == one) for one in range(len(loaded))]
        if spec.win_or_lose
        else None,
    )


def _mean_over(tallies: list[Tally], seats: Bools) -> Estimate:
    """Average the returns of the (lineups, A) seats that are marked."""
    weights = seats / seats.sum()
    parts = (tally.estimate(row) for tally, row in zip(tallies, weights, strict=True) if row.any())
    return sum(parts, Estimate())


def _record(tallies: list[Tally], sides: Bools) -> dict[str, int]:
    """Count the results of the (lineups, sides) that are marked."""
    wins, draws = (
        int(np.sum(sides * [getattr(one, kind) for one in tallies])) for kind in ("wins", "draws")
    )
    played = int(sides.sum(axis=1) @ [one.episodes for one in tallies])
    return {"wins": wins, "draws": draws, "losses": played - wins - draws}
