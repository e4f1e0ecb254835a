"""`dqn` and `a2c` beside Stable-Baselines3, with the same env, network and settings."""

import argparse
import json
import statistics
import tempfile
from dataclasses import asdict
from pathlib import Path

from tables import heading, row, short
from timing import PEER_PYTHON, machine, run_peer

import league
from league.store.run import Run

ENV = "CartPole-v1"
# Exploration is held at its final level, since a random action needs no network.
STEADY = {"exploring_share": 0.0}
CASES = [
    ("dqn", "our defaults", STEADY),
    (
        "dqn",
        "SB3's default sizes",
        STEADY | {"envs": 1, "rollout": 4, "fit_steps": 1, "minibatch": 32, "target_period": 2500},
    ),
    ("a2c", "our defaults", {}),
    ("a2c", "our defaults, with Adam", {"optimiser": "adam"}),
    ("a2c", "SB3's default sizes", {"envs": 1, "rollout": 5, "optimiser": "adam"}),
]


def ours(learner: str, options: dict, seconds: float, seed: int) -> tuple[float, dict]:
    """Return the steps per second of a whole run, and the settings that it used."""
    with tempfile.TemporaryDirectory() as folder:
        chosen = {"learner": learner, learner: options}
        status = league.train(
            f"gymnasium:{ENV}", folder, seconds=seconds, seed=seed, freezes=4, **chosen
        )
        return status.steps / status.seconds, asdict(Run.open(folder).config().settings_of(learner))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=10, help="for each of our runs")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--peer-python", type=Path, default=PEER_PYTHON)
    parser.add_argument("--cases", nargs="+", type=int, default=range(len(CASES)), help="from 0")
    given = parser.parse_args()
    print(f"Steps per second in {ENV} on {machine()}")
    heading("Learner", "Settings", "Ours", "SB3", "Ratio")
    for learner, label, options in (CASES[case] for case in given.cases):
        ours(learner, options, 0.1, 0)  # Loads the compiled code.
        rounds = []
        for seed in range(given.rounds):
            rate, settings = ours(learner, options, given.seconds, seed)
            arguments = learner, ENV, given.seconds / 2, json.dumps(settings)
            rounds.append((rate, run_peer(given.peer_python, "sb3_others", *arguments)["rate"]))
        own, theirs = map(statistics.median, zip(*rounds, strict=True))
        row(f"`{learner}`", label, short(own), short(theirs), f"{own / theirs:.1f}×")


if __name__ == "__main__":
    main()
