"""The process in which `check_game` has bounds checks on. Standard output carries the verdict."""

import os
import pickle
import sys

from envs.conformance import FAILURES
from envs.conformance.checks import run_checks

with os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="utf-8") as verdict:
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # The game may print, even when compiled.
    try:
        run_checks(*pickle.load(sys.stdin.buffer))
    except tuple(FAILURES.values()) as error:
        verdict.write(str(error))
        sys.exit(next(status for status, kind in FAILURES.items() if isinstance(error, kind)))
