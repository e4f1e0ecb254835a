"""Default settings on other OpenSpiel games. Only oshi-zumo had a part in choosing them."""

import argparse
import tempfile

from tables import heading, row
from timing import machine

import league
from league.store.run import Run

GAMES = (
    "goofspiel(num_cards=4,imp_info=true,points_order=descending)",
    "liars_dice(dice_sides=4)",
    "kuhn_poker(players=3)",
    "dark_hex(num_rows=2,num_cols=3)",
    "nim(pile_sizes='1;3;4')",
    "blotto(coins=6)",
    "goofspiel(num_cards=5,points_order=descending)",
    "oshi_zumo(coins=5,size=1,horizon=4)",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--seed", type=int, default=11)
    parser.add_argument("--games", nargs="+", default=GAMES)
    given = parser.parse_args()
    print(f"Exact exploitability on {machine()}")
    heading("Game", "Learner", "Scheme", "`random`", "Champion")
    for name in given.games:
        with tempfile.TemporaryDirectory() as run:
            league.train(f"openspiel:{name}", run, seconds=given.seconds, seed=given.seed)
            config = Run.open(run).config()
            figures = [
                league.exploitability(player, f"openspiel:{name}", method="exact").exploitability
                for player in ("random", run)
            ]
        names = (f"`{one}`" for one in (name, config.learner, config.scheme))
        row(*names, *(f"{one:.4f}" for one in figures))


if __name__ == "__main__":
    main()
