"""Do hiders and seekers drive each other on, and do hiders come to use the boxes?

python examples/hide_and_seek.py [FOLDER] [SECONDS]
"""

import sys
from pathlib import Path

import numpy as np

import league
from envs.games.hide_and_seek import BOXES, HIDERS, LOCKS
from marl.seating import Seating

EPISODES = 2000


def hiders_return(hiders: league.Player, seekers: league.Player) -> str:
    match = league.match(seats={"hiders": hiders, "seekers": seekers}, episodes=EPISODES)
    mean, (low, _) = match.by_seat[0]["hider_0"], match.by_seat_intervals[0]["hider_0"]
    return f"{mean:+.1f} ± {mean - low:.1f}"


def box_use(player: league.Player) -> str:
    """Return how often the hiders move, and lock, a box before the seekers are let go."""
    batch, rng = player.game.batch(EPISODES, restart=False), np.random.default_rng(0)
    seating, step = Seating(batch, {0: player.policy}, np.zeros(1)), batch.reset()
    boxes, options = np.arange(batch.spec.options["boxes"]), batch.spec.options
    before = batch.states[:, BOXES + boxes]
    for _ in range(options["preparation"]):
        step = seating.step(seating.act(step, rng))
    moved = batch.states[:, BOXES + boxes] != before
    locked = batch.states[:, LOCKS + boxes] == HIDERS
    shares = [used.any(axis=1).mean() for used in (moved, moved & locked)]
    return " | ".join(f"{p:.0%} ± {1.96 * (p * (1 - p) / EPISODES) ** 0.5:.0%}" for p in shares)


def main(folder: str = "runs/hide_and_seek", seconds: str = "180") -> None:
    league.train("hide_and_seek", folder, seconds=float(seconds))
    members = league.load_player(folder).run.members
    names = [members[at].name for at in (0, len(members) // 5, len(members) // 2, -1)]
    players = [league.load_player(f"{folder}@{name}") for name in names]
    print("| Hiders' return | " + " | ".join(f"Seekers {name}" for name in names), end=" ")
    print("| Move a box | Move and lock one |\n" + "|---" * (len(names) + 3) + "|")
    for name, hiders in zip(names, players, strict=True):
        returns = " | ".join(hiders_return(hiders, seekers) for seekers in players)
        print(f"| Hiders {name} | {returns} | {box_use(hiders)} |")
    league.watch(folder, save=Path(folder, "hide_and_seek.gif"), size=(640, 400))


if __name__ == "__main__":
    main(*sys.argv[1:])
