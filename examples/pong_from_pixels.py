"""Learn pong from pixels by self-play, and meet the scripted player only afterwards.

python examples/pong_from_pixels.py [FOLDER] [SECONDS]
"""

import sys
from pathlib import Path

import league


def main(folder: str = "runs/pong", seconds: str = "120") -> None:
    league.train("pong(pixels=true)", folder, seconds=float(seconds))
    match = league.match(folder, "scripted", episodes=1000)
    low, high = match.intervals[0]
    print(f"Against scripted: {match.records[0]}, a return of {low:+.2f} to {high:+.2f} (95%).")
    league.watch(folder, "scripted", save=Path(folder, "pong.gif"), size=(640, 400))


if __name__ == "__main__":
    main(*sys.argv[1:])
