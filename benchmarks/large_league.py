"""What a league costs with 1,000 frozen players, beside the same training with 10."""

import argparse
import resource
import subprocess
import sys
import tempfile
import time

from tables import heading, row, short
from timing import machine

import league
from league.store.run import Run

STEPS_PER_PLAYER = 30_000
WINDOW_STEPS = 1_500_000


def window(run: str) -> float:
    """Return the steps per second of further training against the pool, with no freeze in it."""
    seen = []

    def note(status) -> bool:
        seen.append((status.steps, status.seconds))
        return status.steps < seen[0][0] + WINDOW_STEPS

    league.resume(run, steps=10**15, callback=note)
    return (seen[-2][0] - seen[0][0]) / (seen[-2][1] - seen[0][1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", default="tic_tac_toe")
    game = parser.parse_args().game
    print(machine())
    heading("Players", "Pairings", "Steps per second", "Peak memory", "`league standings`")
    with tempfile.TemporaryDirectory() as folder:
        runs, peaks = {count: f"{folder}/{count}" for count in (10, 100, 1000)}, {}
        for count, run in runs.items():
            league.train(game, run, steps=count * STEPS_PER_PLAYER, freezes=count, scheme="pfsp")
            peaks[count] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        # Taken in turn, so that the machine's drift falls on all alike.
        rates = [{count: window(run) for count, run in runs.items()} for _ in range(3)]
        for count, run in runs.items():
            began = time.perf_counter()
            subprocess.run(
                [sys.executable, "-m", "league", "standings", run], check=True, capture_output=True
            )
            took, opened = time.perf_counter() - began, Run.open(run)
            pairings = {frozenset(result[:2]) for result in opened.results()}
            speed = short(sorted(rate[count] for rate in rates)[1])
            row(
                f"{len(opened.members):,}",
                f"{len(pairings):,}",
                speed,
                f"{peaks[count] >> 10} MiB",
                f"{took:.1f} s",
            )


if __name__ == "__main__":
    main()
