"""A short film of the champion at play."""

import base64
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from envs.arrays import Array
from league.players import Player
from league.viewer.films import write_gif
from league.viewer.match import Match, Seat
from league.viewer.saving import shots_of
from league.viewer.scene import Scene
from league.viewer.stage import Stage
from league.viewer.timeline import Timeline

SIZE, MOST_FRAMES, SHORTEST_FRAME = (768, 480), 100, 0.099


class Replay(NamedTuple):
    gif: str
    """In base 64."""
    size: tuple[int, int]
    opponent: str | None


def replay(champion: Player, opponent: Player | None) -> Replay:
    """The champion takes the first side, and all the others too unless there is an opponent."""
    game, other = champion.game, opponent or champion
    first_side = next(iter(game.spec.sides.values()))
    players = [champion if agent in first_side else other for agent in range(len(game.spec.agents))]
    seats = [Seat(player.name, player.policy) for player in players]
    with (
        game.batch(1, restart=False, workers=0, render=True) as batch,
        tempfile.TemporaryDirectory() as folder,
    ):
        stage, path = Stage(game), Path(folder, "match.gif")
        timeline = Timeline(Match(batch, seats, seed=0, episodes=None), stage, view=None)
        write_gif(path, islice(_frames(timeline, Scene(stage, seats, None)), MOST_FRAMES))
        gif = base64.b64encode(path.read_bytes()).decode()
    return Replay(gif, SIZE, opponent.name if opponent else None)


def _frames(timeline: Timeline, scene: Scene) -> Iterator[tuple[Array, float]]:
    """Fewer than a saved film has, since drawing them is most of a report's time and size."""
    shown = 0.0
    for moment, until in shots_of(timeline, scene):
        if until - shown > SHORTEST_FRAME:
            shown = until
            yield scene.draw(moment, None, SIZE).pixels, until
