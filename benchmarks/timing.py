"""Timing that our code and the peers' share. It needs only the standard library."""

import json
import os
import platform
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).resolve().parent
PEER_PYTHON = FOLDER.parent / ".venv-peers" / "bin" / "python"
WINDOWS = 5

Work = Callable[[], int]
"""Does a little work, and returns how many steps that was."""


def rate(work: Work, seconds: float, windows: int = WINDOWS) -> float:
    """Return the median steps per second over some windows, after a call that compiles."""
    work()
    return statistics.median(_window(work, seconds / windows) for _ in range(windows))


def _window(work: Work, seconds: float) -> float:
    began = time.perf_counter()
    steps = work()
    while (elapsed := time.perf_counter() - began) < seconds:
        steps += work()
    return steps / elapsed


def at_best(
    prepare: Callable[..., Work], settings: Iterable[dict[str, int]], seconds: float
) -> dict[str, Any]:
    """Try each setting briefly, then time the fastest afresh, since its first figure was lucky."""
    prepared = ((setting, prepare(**setting)) for setting in settings)
    setting, work = max(prepared, key=lambda pair: rate(pair[1], seconds / 5, windows=1))
    return {"rate": rate(work, seconds), "setting": setting}


def run_peer(python: Path, module: str, *arguments: object) -> dict[str, Any]:
    """Run a module of `peers` in the peers' environment, and return the JSON that it ends with."""
    command = [str(python.absolute()), "-m", f"peers.{module}", *map(str, arguments)]
    return json.loads(subprocess.check_output(command, cwd=FOLDER, text=True).splitlines()[-1])


def machine() -> str:
    return f"{os.cpu_count()} cores, {platform.platform()}, Python {platform.python_version()}"
