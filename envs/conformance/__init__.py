"""A test that any compiled game can be put through, yours or ours."""

import os
import subprocess
import sys
from typing import Any

import cloudpickle
import numba

from envs.conformance.checks import run_checks
from envs.errors import GameError, UserError, check_range
from envs.loading import GameSource

__all__ = ["check_game"]

MAX_EPISODES = 1_000_000
FAILURES: dict[int, type[Exception]] = {2: UserError, 3: GameError}
"""The exit status by which a process that checks a game reports each kind of error."""


def check_game(game: GameSource, *, episodes: int = 256, seed: int = 0, **options: Any) -> None:
    """Raise a GameError that names the first fault found in a compiled game.

    Rules that do not load or compile raise a UserError. The game is played with Numba's bounds
    checks on. Code that is already compiled cannot be given them, so unless NUMBA_BOUNDSCHECK=1
    is set, the checks run in a new process.
    """
    check_range("episodes", episodes, 1, MAX_EPISODES)
    if numba.config.BOUNDSCHECK:
        run_checks(game, options, episodes, seed)
        return
    source = game.spec.name if hasattr(game, "batch") else game  # type: ignore[union-attr]
    finished = subprocess.run(
        [sys.executable, "-m", "envs.conformance"],
        input=cloudpickle.dumps((source, options, episodes, seed)),
        stdout=subprocess.PIPE,
        env=os.environ | {"NUMBA_BOUNDSCHECK": "1", "PYTHONPATH": os.pathsep.join(sys.path)},
        check=False,
    )
    if finished.returncode in FAILURES:
        raise FAILURES[finished.returncode](finished.stdout.decode())
    if finished.returncode:
        raise GameError(f"The game crashed its checks, with exit status {finished.returncode}.")
