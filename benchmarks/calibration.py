"""How much of the exact exploitability the learned method finds."""

import argparse
import tempfile

from tables import heading, row
from timing import machine

import league
from league.store.run import Run

TRAINING_SECONDS = {"kuhn": 5, "leduc": 20, "liars_dice": 30, "tic_tac_toe": 15}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", nargs="+", default=TRAINING_SECONDS)
    parser.add_argument("--seconds", type=float, default=30, help="for each exploiter")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    print(machine())
    heading("Game", "Player", "Exact", "Learned (95%)", "Short by")
    for game in given.games:
        with tempfile.TemporaryDirectory() as run:
            league.train(game, run, seconds=TRAINING_SECONDS[game], seed=given.seed)
            members = Run.open(run).members
            players = {
                "random": "random",
                "half-trained": f"{run}@{members[len(members) // 2].name}",
            }
            for label, player in (players | {"trained": run}).items():
                exact = league.exploitability(player, game).exploitability
                found = league.exploitability(
                    player, game, method="learned", seconds=given.seconds, seed=given.seed
                )
                mean, margin = found.exploitability, found.exploitability - found.interval[0]
                cells = f"{exact:.4f}", f"{mean:.4f} ± {margin:.4f}"
                row(f"`{game}`", label, *cells, f"{exact - mean:.4f}")


if __name__ == "__main__":
    main()
