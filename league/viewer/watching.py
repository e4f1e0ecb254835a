"""The viewer's entry point: check what is asked, then show it or save it."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from envs.errors import UnsupportedError, UserError, check_range
from envs.game import Game
from envs.painters.window import SMALLEST, open_window
from envs.spec import GameSpec
from league.evaluation.recorded import claimed
from league.viewer.controls import Controls
from league.viewer.keeping import Keeper
from league.viewer.live import run_window
from league.viewer.match import Match, Seat
from league.viewer.saving import MAX_EPISODES, STILL, draft_of, save_match
from league.viewer.scene import Scene
from league.viewer.stage import Stage
from league.viewer.timeline import Timeline

LARGEST = 3840, 2160


@dataclass(frozen=True)
class Watched:
    episodes: int
    """How many were played to their end."""
    totals: tuple[float, ...]
    """Each agent's return, summed over those episodes."""
    cut_short: bool
    """The window was closed in mid-episode, or the file reached its greatest length too soon."""
    recorded: str | None
    """The file that holds the games, if one was asked for and a move was made."""


def watch(
    game: Game,
    seats: Sequence[Seat],
    *,
    seed: int = 0,
    episodes: int | None = None,
    save: Path | None = None,
    record: str | Path | None = None,
    size: tuple[int, int] = (960, 600),
    view: str | None = None,
) -> Watched:
    """Show a match in a window, or `save` it as a GIF, a PNG or an MP4, which needs no display.

    `seats` has one entry for each agent. `view` names the agent whose knowledge is shown; by
    default everything is. Without `episodes`, a window plays on, and a film takes a few.
    """
    spec, save = game.spec, save and Path(save)
    viewer = None if view is None else spec.agent_index(view)
    _check_seats(spec, seats, viewer, saving=save is not None)
    for name, length, low, high in zip(("width", "height"), size, SMALLEST, LARGEST, strict=True):
        check_range(f"The {name}", length, low, high)
    if episodes is not None:
        check_range("episodes", episodes, 1, 10**6 if save is None else MAX_EPISODES)
    elif save is not None and save.suffix.lower() == STILL:
        episodes = 1
    with ExitStack() as stack:
        draft = None if save is None else stack.enter_context(draft_of(save))
        path = None if record is None else stack.enter_context(claimed(record))
        if path and save and path.resolve() == save.resolve():
            raise UserError("--save and --record need a file each.")
        players = [(seat.name, seat.policy) for seat in seats]
        keeper = stack.enter_context(closing(Keeper(path, spec, players))) if path else None
        batch = stack.enter_context(game.batch(1, seed, restart=False, workers=0, render=True))
        if draft is None:
            advice = "Save the match instead, as in --save match.gif."
            window = open_window(f"league: {spec.name}", size, advice)
            stack.callback(window.destroy)
        stage, match = Stage(game), Match(batch, seats, seed, episodes, keeper)
        scene, timeline = Scene(stage, seats, episodes), Timeline(match, stage, viewer)
        if draft is None:
            run_window(window, timeline, scene, Controls(timeline, stage, game.compiled))
        else:
            save_match(draft, timeline, scene, size)
    score = match.now.score
    whole = match.now.done if episodes is None else match.over
    recorded = str(path) if path and path.exists() else None
    return Watched(score.episodes, tuple(score.totals.tolist()), not whole, recorded)


def _check_seats(spec: GameSpec, seats: Sequence[Seat], view: int | None, saving: bool) -> None:
    if len(seats) != len(spec.agents):
        raise UserError(f"{spec.name} has {len(spec.agents)} seats, not {len(seats)}.")
    humans = [agent for agent, seat in enumerate(seats) if seat.policy is None]
    if not humans:
        return
    first = spec.agent_names[humans[0]]
    if saving:
        raise UserError("A human plays in a window, so --save cannot be used with one.")
    if not spec.discrete:
        raise UnsupportedError(
            f"A human cannot play {spec.name}: its actions are not single choices."
        )
    if len(humans) > 1 and not (spec.turn_based and spec.perfect_information):
        raise UserError(
            f"A human can take only one seat in {spec.name}, as in --seat {first}=human. "
            "Several need a game of turns in which nothing is hidden."
        )
    if view is not None and view not in humans:
        raise UserError(f"A human sees only its own view, which is that of {first}.")
