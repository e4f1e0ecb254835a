"""`league watch`"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

import tyro

from league.cli.flags import Loading, Output, Players, Seats, parse
from league.cli.output import print_json


@dataclass(frozen=True)
class Flags(Output, Loading, Seats):
    """Watch or play a match in a window, or save it. One player takes all seats."""

    players: Players = ()
    """Each is RUN, RUN@NAME, random, scripted, cfr, mcts, human, or FILE.py:FUNCTION."""
    save: Path | None = None
    """Write a .gif, .png or .mp4 instead of opening a window."""
    record: Path | None = None
    """Keep the games, a human's too, in this new file, for the imitation learner."""
    episodes: int | None = None
    """By default a window plays on, and a film takes a few."""
    seed: int = 0
    """The same seed replays the same match."""
    size: Annotated[tuple[int, int], tyro.conf.arg(metavar="WIDTH HEIGHT")] = (960, 600)
    """In pixels."""
    view: Annotated[str | None, tyro.conf.arg(metavar="AGENT")] = None
    """Show only what this agent knows."""


def main(arguments: Sequence[str]) -> None:
    flags = parse("watch", Flags, arguments)
    from league.viewer.players import watch

    options = {k: v for k, v in vars(flags).items() if k not in ("players", "seat", "json")}
    watched = watch(*flags.players, seats=flags.seats(), **options)
    if flags.json:
        print_json(asdict(watched) | {"saved": flags.save and str(flags.save)})
        return
    if flags.save:
        ending = ", and stops in the next at the file's greatest length" * watched.cut_short
        print(f"Saved {flags.save}. It shows {watched.episodes} whole episode(s){ending}.")
    if watched.recorded:
        print(f"Recorded the games in {watched.recorded}.")
    elif flags.record:
        print(f"No move was made, so {flags.record} was not written.")
