"""Every command, start-up included, and its Python call, on a small input and a large one."""

import contextlib
import shlex
import subprocess
import sys
import tempfile
import time

from tables import heading, row
from timing import machine

from league.cli.main import main as in_process

# In order, since later ones read what earlier ones wrote. {n} keeps each try's output apart.
COMMANDS = """
games
train kuhn --out small{n} --steps 1e5
train hide_and_seek --out large{n} --steps 2e5 --freezes 100
resume small{n} --steps 2e5
resume large{n} --steps 3e5
exploit small{n}
exploit random --game liars_dice
exploit large{n} --seconds 3
match small{n} random
match cfr random --game leduc --episodes 1e7
match large{n} random --episodes 1000
match mcts random --game connect_four --episodes 1000
match random --game leduc --episodes 1e6 --record games{n}.safetensors
estimate cfr games{n}.safetensors
standings small{n}
standings large{n}
watch small{n} random --save small.gif
watch large{n} --save large.gif
report small{n}
report large{n}
export small{n}
export large{n}
"""


def seconds_of(work) -> str:
    began = time.perf_counter()
    work()
    return f"{time.perf_counter() - began:.2f} s"


def main() -> None:
    print(machine())
    heading("`league …`", "The command", "In a running Python")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for line in COMMANDS.strip().splitlines():
            first, again, fresh = (shlex.split(line.format(n=n)) for n in range(3))
            command = [sys.executable, "-m", "league", *fresh]
            with contextlib.redirect_stdout(None), contextlib.redirect_stderr(None):
                in_process(first)  # Imports and compiles.
                warm = seconds_of(lambda words=again: in_process(words))
            whole = seconds_of(lambda c=command: subprocess.run(c, check=True, capture_output=True))
            row(f"`{line.format(n='')}`", whole, warm)


if __name__ == "__main__":
    main()
