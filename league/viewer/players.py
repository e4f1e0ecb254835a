"""Watching players named as users name them."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from envs.errors import UnsupportedError, UserError, check_range
from envs.game import Game
from envs.loading import GameSource
from envs.paths import user_path
from league.evaluation.lineups import numbered, rotations
from league.players import PlayerSource, load_player, load_players
from league.viewer import watching
from league.viewer.match import Seat
from marl.recordings import HUMAN


def watch(
    *players: PlayerSource,
    game: GameSource | None = None,
    seats: Mapping[str, PlayerSource] | None = None,
    save: str | Path | None = None,
    record: str | Path | None = None,
    episodes: int | None = None,
    seed: int = 0,
    size: tuple[int, int] = (960, 600),
    view: str | None = None,
    trust: Collection[str] = (),
) -> watching.Watched:
    """Show a match in a window, or `save` it. Players take the free sides in the order given.

    `record` is a new file in which to keep the games, a human's too.
    """
    check_range("seed", seed, 0, 2**63 - 1)
    sources, placed = numbered(players, seats or {})
    loaded = load_players(["random" if one == HUMAN else one for one in sources], game, trust)
    played = loaded[0].game
    lineup = rotations(played.spec, len(players), placed)[0]
    if len(set(lineup)) < len(sources):
        raise UserError(
            f"{played.spec.name} has room for only {len(set(lineup))} of these players."
        )
    taken = [
        Seat(HUMAN, None) if source == HUMAN else Seat(player.name, player.policy)
        for source, player in zip(sources, loaded, strict=True)
    ]
    file = None if save is None else user_path(save)
    seated = _with_teammates([taken[number] for number in lineup], played)
    return watching.watch(
        played, seated, seed=seed, episodes=episodes, save=file, record=record, size=size, view=view
    )


def _with_teammates(seats: list[Seat], game: Game) -> list[Seat]:
    """A human given a whole team plays its last agent, and the game's script plays the rest."""
    for side in game.spec.sides.values():
        if len(side) > 1 and all(seats[agent].policy is None for agent in side):
            with suppress(UnsupportedError):
                teammate = Seat("scripted", load_player("scripted", game).policy)
                seats = [teammate if at in side[:-1] else seat for at, seat in enumerate(seats)]
    return seats
