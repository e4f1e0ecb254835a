"""Train a league, measure it against a player of your own, and save a match.

python examples/python_api.py [FOLDER] [SECONDS]
"""

import sys
from pathlib import Path

import league


def raiser(observation, mask, agent):
    return 2 if mask[2] else 1


def main(folder: str = "runs/tour", seconds: str = "20") -> None:
    league.train("leduc", out=folder, seconds=float(seconds))
    champion = league.load_player(folder)

    for player in champion, league.load_player(raiser, game="leduc"):
        print(f"{player.name}: {league.exploitability(player).exploitability:.3f} (exact)")

    match = league.match(champion, raiser, episodes=20_000)
    low, high = match.intervals[0]
    print(f"The champion takes {low:+.2f} to {high:+.2f} chips a hand from raiser (95% interval).")

    exploiter = league.exploitability(champion).exploiter
    league.watch(champion, exploiter, save=Path(folder, "exploited.gif"))


if __name__ == "__main__":
    main(*sys.argv[1:])
