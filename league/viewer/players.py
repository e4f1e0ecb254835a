"""Watching players named as users name them."""

from collections.abc import Collection, Mapping
from pathlib import Path

from envs.errors import UserError, check_range
from envs.loading import GameSource
from league.evaluation.lineups import numbered, rotations
from league.players import PlayerSource, load_players
from league.viewer import watching
from league.viewer.match import Seat

HUMAN = "human"


def watch(
    *players: PlayerSource,
    game: GameSource | None = None,
    seats: Mapping[str, PlayerSource] | None = None,
    save: str | Path | None = None,
    episodes: int | None = None,
    seed: int = 0,
    size: tuple[int, int] = (960, 600),
    view: str | None = None,
    trust: Collection[str] = (),
) -> watching.Watched:
    """Show a match in a window, or `save` it. Players take the free sides in the order given."""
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
    file = None if save is None else Path(save).expanduser()
    seated = [taken[number] for number in lineup]
    return watching.watch(
        played, seated, seed=seed, episodes=episodes, save=file, size=size, view=view
    )
