"""Train, freeze, match and draw every env in the registries, and print the table for the docs.

python docs/compatibility.py [ID...]
"""

import sys
import tempfile
from pathlib import Path

import mpe2  # noqa: F401 (registers the mpe/ ids)
import pettingzoo

import envs
import league
from league.store.run import Run

SECONDS = 3


def ids() -> list[str]:
    everything = {*pettingzoo.aec_registry, *pettingzoo.parallel_registry}
    return sorted(name for name in everything if not name.startswith(("atari/", "league/")))


def check(name: str, **budget: float) -> list[str]:
    """Return an env's row. Anything that fails raises."""
    game = envs.load_game(name)
    with tempfile.TemporaryDirectory() as folder:
        run, picture = Path(folder, "run"), Path(folder, "last.png")
        status = league.train(game, run, freezes=2, **budget)
        members, player = Run.open(run).members, league.load_player(run, game)
        if members[0].sha256 == player.sha256:
            raise RuntimeError(f"Training left the weights for {name} as they were.")
        match = league.match(player, episodes=2)
        league.watch(player, save=picture, size=(640, 400))
        drawn = picture.stat().st_size > 0
    paths = player.policy.stored().description["blueprint"]["paths"]
    encoders = sorted({part["encoder"] for path in paths for part in path["parts"]})
    return [
        f"`{name}`",
        f"{len(game.spec.agents)}, {game.spec.setting}",
        ", ".join(encoders),
        f"{status.steps:,} steps",
        f"{len(members)} players",
        f"{match.episodes} episodes",
        "yes" if drawn else "no",
    ]


if __name__ == "__main__":
    print("| Id | Agents, inferred setting | Encoder | Trains | Freezes | Plays | Draws |")
    print("|---" * 7 + "|")
    for one in sys.argv[1:] or ids():
        print("|", " | ".join(check(one, seconds=SECONDS)), "|", flush=True)
