"""Does a league make a team harder to beat than a script or plain self-play does?

python examples/soccer.py [FOLDER] [SECONDS]

Trains three teams for SECONDS each, tests them, and saves a match of the league's as a GIF.
"""

import sys
from pathlib import Path

import numpy as np
from scipy.stats import binomtest

import league
from marl.seating import Seating

TRAINING = {
    "against_scripted": {"against": "scripted"},
    "self_play": {"scheme": "self_play"},
    "league": {"scheme": "pfsp"},
}
OWN_DEPTH = 11  # Where an agent sees how far up the pitch it is.


def decided_share(player: league.Player, rival: str) -> str:
    record = league.match(player, rival, episodes=4000).records[0]
    test = binomtest(record["wins"], max(1, record["wins"] + record["losses"]))
    low, high = test.proportion_ci()
    return f"{test.statistic:.0%} ({low:.0%} to {high:.0%})"


def print_depths(player: league.Player, envs: int = 1000, steps: int = 300) -> None:
    batch, rng = player.game.batch(envs), np.random.default_rng(0)
    seating, step = Seating(batch, {0: player.policy}, np.zeros(1)), batch.reset()
    depths = np.zeros(step.actors.shape)
    for _ in range(steps):
        step = seating.step(seating.act(step, rng))
        depths += step.observations[:, :, OWN_DEPTH] / steps
    for role in batch.spec.roles:
        own = depths[:, [agent.role == role for agent in batch.spec.agents]].mean(axis=1)
        margin = 1.96 * own.std(ddof=1) / envs**0.5
        print(f"The {role} stands at {own.mean():+.3f} ± {margin:.3f}; the halfway line is 0.")


def main(folder: str = "runs/soccer", seconds: str = "90") -> None:
    print(
        "| Trained | Decided games won from `scripted` | From `random` | Exploitability, at least |"
    )
    print("|---|---|---|---|")
    for name, options in TRAINING.items():
        league.train("soccer", Path(folder, name), seconds=float(seconds), **options)
        player = league.load_player(Path(folder, name))
        found = league.exploitability(player, seconds=float(seconds) / 3)
        shares = " | ".join(decided_share(player, rival) for rival in ("scripted", "random"))
        print(f"| {name} | {shares} | {max(0, found.interval[0]):.2f} |", flush=True)
    print_depths(player)
    league.watch(player, "scripted", save=Path(folder, "soccer.gif"), size=(640, 400))


if __name__ == "__main__":
    main(*sys.argv[1:])
