"""Training on PettingZoo's own envs, beside Stable-Baselines3 with the same network."""

import argparse
import json
import statistics
import tempfile
from dataclasses import asdict
from pathlib import Path

from tables import heading, row, short
from timing import PEER_PYTHON, machine, run_peer

import envs
import league
from league.store.run import Run

GAMES = "mpe/simple_spread-v4", "classic/connect_four-v3"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=15, help="for each of our runs")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--peer-python", type=Path, default=PEER_PYTHON)
    given = parser.parse_args()
    print(f"Steps per second on {machine()}")
    heading("Game", "Ours", "SB3, one process", "Ratio", "SB3, subprocesses", "Ratio")
    for name in GAMES:
        game, rounds = envs.load_game(name), []
        for seed in range(given.rounds):
            with tempfile.TemporaryDirectory() as folder:
                status = league.train(game, folder, seconds=given.seconds, seed=seed, freezes=4)
                settings = asdict(Run.open(folder).config().tuning["ppo"]) | {
                    "turn_based": game.spec.turn_based
                }
            theirs = run_peer(
                given.peer_python, "sb3_train", name, given.seconds / 4, json.dumps(settings)
            )
            rounds.append(
                (status.steps / status.seconds, theirs["in one process"], theirs["in subprocesses"])
            )
        ours, *theirs = map(statistics.median, zip(*rounds, strict=True))
        row(
            f"`{name}`",
            short(ours),
            *(cell for one in theirs for cell in (short(one), f"{ours / one:.1f}×")),
        )


if __name__ == "__main__":
    main()
