"""Millions of information states: one exploiter meets the champion, and weaker players."""

import argparse
import tempfile

from tables import heading, row
from timing import machine

import league

GAME = "phantom_ttt"


def report(name: str, player: str, seconds: float) -> None:
    found = league.exploitability(player, GAME, method="learned", seconds=seconds)
    low, high = found.interval
    rising = "yes" if found.still_improving else "no"
    row(name, f"{found.exploitability:.4f} ± {(high - low) / 2:.4f}", rising)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600, help="an exploiter gets half of it")
    parser.add_argument("--seeds", nargs="+", type=int, default=[11, 12, 13])
    parser.add_argument("--learner", default="auto")
    parser.add_argument("--champions-only", action="store_true")
    given = parser.parse_args()
    print(machine())
    heading("Player", "Lower bound on exploitability (95%)", "Exploiter still improving")
    for seed in given.seeds:
        with tempfile.TemporaryDirectory() as run:
            league.train(GAME, run, seconds=given.seconds, seed=seed, learner=given.learner)
            report(f"Champion, seed {seed}", run, given.seconds / 2)
            if seed == given.seeds[0] and not given.champions_only:
                report(f"Half-trained, seed {seed}", f"{run}@main-010", given.seconds / 2)
                report("`random`", "random", given.seconds / 2)


if __name__ == "__main__":
    main()
