"""How good the champion is after a short run with default settings, over several seeds."""

import argparse
import statistics
import tempfile

from tables import heading, row
from timing import machine

import league

# For each: the game, its options, and the match that scores it where there is no exact figure.
WORK = {
    "leduc": ("leduc", {"seconds": 60}, None),
    "leduc-steps": ("leduc", {"steps": 5_000_000}, None),
    "leduc-ppo": ("leduc", {"seconds": 60, "learner": "ppo"}, None),
    "kuhn": ("kuhn", {"seconds": 15}, None),
    "liars_dice": ("liars_dice", {"seconds": 180}, None),
    "tic_tac_toe": ("tic_tac_toe", {"seconds": 60}, None),
    "psro": ("matrix(preset=biased_rps)", {"seconds": 10, "scheme": "psro"}, None),
    "spread": ("spread", {"seconds": 60}, ("mpe/simple_spread-v4", [])),
    "mpe2": ("mpe/simple_spread-v4", {"seconds": 120}, (None, [])),
    "connect_four": ("classic/connect_four-v3", {"seconds": 120}, (None, ["random"])),
}


def score(work: str, seed: int) -> tuple[float, str]:
    game, options, match = WORK[work]
    with tempfile.TemporaryDirectory() as run:
        league.train(game, run, seed=seed, **options)
        if match is None:
            exact = league.exploitability(run, method="exact").exploitability
            return exact, f"{exact:.4f}"
        played = league.match(run, *match[1], game=match[0], episodes=600)
    mean = played.returns[0]
    return mean, f"{mean:.2f} ± {mean - played.intervals[0][0]:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", nargs="+", choices=WORK, default=WORK)
    parser.add_argument("--seeds", nargs="+", type=int, default=[11, 12, 13])
    given = parser.parse_args()
    print(machine())
    heading("Game", "Options", "Measure", "Median", "Each seed")
    for work in given.work:
        game, options, match = WORK[work]
        values, texts = zip(*(score(work, seed) for seed in given.seeds), strict=True)
        flags = " ".join(f"--{key} {value}" for key, value in options.items())
        measure = "exact exploitability"
        if match:
            measure = "return" + " against `random`" * bool(match[1]) + " on mpe2" * bool(match[0])
        median = texts[values.index(statistics.median_low(values))]
        row(f"`{game}`", f"`{flags}`", measure, median, ", ".join(texts))


if __name__ == "__main__":
    main()
