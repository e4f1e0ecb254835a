"""The entry point: finds the command, and turns errors into messages and exit codes."""

import atexit
import contextlib
import gc
import importlib
import os
import sys
from collections.abc import Sequence

COMMANDS = {
    "games": "List the built-in games.",
    "train": "Train a self-play league in a new run folder.",
    "resume": "Go on training a run.",
    "exploit": "Measure how badly a player can be beaten.",
    "match": "Play players against each other.",
    "estimate": "Estimate a player's return from others' recorded games.",
    "standings": "Rank a run's players, or several runs together.",
    "watch": "Watch or play a match in a window, or save it.",
    "report": "Write an HTML page about a run, or compare several.",
    "export": "Write a player as an ONNX model.",
}
MISTAKE, FAILURE, INTERRUPTED = 2, 1, 130


def main(arguments: Sequence[str] | None = None) -> None:
    name, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if name in ("-h", "--help", "help"):
        listed = "".join(f"  {command:<11}{summary}\n" for command, summary in COMMANDS.items())
        print(f"usage: league COMMAND [OPTIONS]\n\n{listed}\nSee: league COMMAND --help")
        return

    # By default OpenMP's idle threads spin for milliseconds. Beside another busy program, that
    # makes training about 80 times slower.
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")
    atexit.register(gc.freeze)  # Searching torch for garbage on the way out takes half a second.
    from envs.errors import GameError, UserError, unknown
    from marl.errors import DivergedError

    try:
        if name not in COMMANDS:
            raise unknown("command", name, COMMANDS)
        importlib.import_module(f"league.cli.{name}").main(rest)
    except BrokenPipeError:
        with contextlib.suppress(BrokenPipeError):
            sys.stdout.close()
    except UserError as error:
        _exit(MISTAKE, f"error: {error}")
    except (GameError, DivergedError, MemoryError) as error:
        _exit(FAILURE, f"error: {error}")
    except OSError as error:
        wrong_path = isinstance(
            error,
            PermissionError
            | FileNotFoundError
            | NotADirectoryError
            | IsADirectoryError
            | FileExistsError,
        )
        _exit(MISTAKE if wrong_path else FAILURE, f"error: {error}")
    except KeyboardInterrupt:
        _exit(INTERRUPTED, "Interrupted.")


def _exit(code: int, message: str) -> None:
    print(message, file=sys.stderr)
    sys.exit(code)
