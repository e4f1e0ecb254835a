"""Exact evaluation and CFR+, beside OpenSpiel's C++ and LiteEFG."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pyspiel
from tables import heading, row
from timing import FOLDER, machine, rate, run_peer

import envs
import league
from envs.tree import build_tree
from marl.sampling import normalised
from marl.solvers.best_response import evaluate
from marl.solvers.cfr import solve

TARGET = 0.001
LITEEFG_PYTHON = FOLDER.parent / ".venv-liteefg" / "bin" / "python"


def seconds(work: Callable[[], object]) -> float:
    return 1 / rate(lambda: work() is not None, 1, windows=3)


def compare(work: str, ours: float, peer: str, theirs: float) -> None:
    row(work, f"{ours * 1e3:,.3g} ms", peer, f"{theirs * 1e3:,.4g} ms", f"{theirs / ours:,.1f}×")


def command_seconds(*words: str) -> float:
    times = []
    for _ in range(4):
        began = time.perf_counter()
        subprocess.run([sys.executable, "-m", "league", *words], check=True, capture_output=True)
        times.append(time.perf_counter() - began)
    return statistics.median(times[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-python", type=Path, default=LITEEFG_PYTHON)
    peer_python = parser.parse_args().peer_python
    print(machine())
    heading("Work", "Ours", "Peer", "Its time", "Ratio")
    for name, theirs, target in ("leduc", "leduc_poker", TARGET), ("liars_dice", "liars_dice", 1):
        tree, game = build_tree(envs.load_game(name)), pyspiel.load_game(theirs)
        table, uniform = (
            normalised(tree.view_masks, tree.view_masks),
            pyspiel.UniformRandomPolicy(game),
        )
        ours = seconds(lambda: evaluate(tree, table))  # noqa: B023
        openspiel = seconds(lambda: pyspiel.nash_conv(game, uniform))  # noqa: B023
        lite = run_peer(peer_python, "liteefg_solve", theirs, target)
        compare(f"NashConv, `{name}`", ours, "OpenSpiel", openspiel)
        compare(f"NashConv, `{name}`", ours, "LiteEFG", lite["evaluate"])
        if target == TARGET:
            ours = seconds(lambda: solve(tree, TARGET, 10**6))  # noqa: B023
            compare(f"CFR+ to {TARGET}, `{name}`", ours, "LiteEFG", lite["solve"])

    with tempfile.TemporaryDirectory() as folder:
        took = {}
        for name in "kuhn", "liars_dice":
            league.train(name, f"{folder}/{name}", steps=20_000, freezes=1)
            took[name] = command_seconds("exploit", f"{folder}/{name}")
    print(
        f"\n`league exploit` takes {took['liars_dice']:.2f} s on a liar's dice run, and "
        f"{took['kuhn']:.2f} s on a Kuhn run, which is all start-up. "
        f"OpenSpiel's one evaluation takes {openspiel:.2f} s."
    )


if __name__ == "__main__":
    main()
