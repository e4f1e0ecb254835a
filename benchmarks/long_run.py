"""Memory and disk through a run ten times the default length, freezing at the default pace."""

import argparse
import resource
import tempfile
from pathlib import Path

from tables import heading, row, short

import league
from league.config import DEFAULT_SECONDS, TrainConfig
from league.store.run import WEIGHTS

LENGTHS = 10


def size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", default="tic_tac_toe")
    parser.add_argument("--seconds", type=float, default=LENGTHS * DEFAULT_SECONDS)
    flags, shown = parser.parse_args(), 0

    def show(status) -> None:
        nonlocal shown
        if int(status.progress * LENGTHS) > shown:
            shown, run = int(status.progress * LENGTHS), Path(status.run)
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
            weights = size_of(run / WEIGHTS)
            sizes = (f"{size >> 10:,} KiB" for size in (weights, size_of(run) - weights))
            row(
                f"{status.seconds:.0f}",
                short(status.steps),
                str(status.players),
                f"{peak} MiB",
                *sizes,
            )

    heading("Seconds", "Steps", "Players", "Peak memory", "Weights", "Other files")
    with tempfile.TemporaryDirectory() as run:
        freezes = LENGTHS * TrainConfig().freezes
        league.train(flags.game, run, seconds=flags.seconds, freezes=freezes, callback=show)


if __name__ == "__main__":
    main()
