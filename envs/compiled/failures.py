"""Saying what went wrong in a game's rules."""

import re

from numba.core.errors import NumbaError, UnsupportedBytecodeError

from envs.compiled.stepping import CRASHED, NO_SUCH_AGENT, OVER_AT_START
from envs.errors import GameError, UserError
from envs.spec import GameSpec

_FAULTS = {
    CRASHED: "they raised an error in a thread. Set NUMBA_NUM_THREADS=1 to see it",
    NO_SUCH_AGENT: "turn() returned neither an agent's number, TERMINATED nor TRUNCATED",
    OVER_AT_START: "turn() says that an episode is over as soon as start() has set it up",
}
_COLOURS = re.compile(r"\x1b\[[\d;]*m")
_PLACE = re.compile(
    r'^File "(?P<file>.*)", line (?P<line>\d+):\n(?:.*\n)*?(?P<code>.*)\n *\^', re.M
)
_PREAMBLE = re.compile(r"^Failed in nopython mode pipeline.*\n", re.M)
_DETAILS = re.compile(r"\n\s*(?:There are \d+ candidate|During: |File \")")


def fault(spec: GameSpec, code: int) -> GameError:
    """Return the error for a kernel's result."""
    return GameError(f"The rules of {spec.name} are broken: {_FAULTS[code]}.")


def no_legal_action(spec: GameSpec, agent: int) -> GameError:
    name = spec.agent_names[agent]
    return GameError(
        f"The rules of {spec.name} are broken: {name} must act but has no legal action."
    )


def explained(spec: GameSpec, error: Exception) -> Exception:
    """Return the error to raise for one that came out of a kernel, or out of compiling it."""
    if not isinstance(error, NumbaError | UnsupportedBytecodeError):
        return GameError(f"The rules of {spec.name} raised {type(error).__name__}: {error}")
    # Numba reports the cause first, and then every call between it and the kernel.
    report = _PREAMBLE.sub("", _COLOURS.sub("", str(error)))
    cause = " ".join(_DETAILS.split(report)[0].split())
    if "Cannot determine Numba type of <class 'function'>" in cause:
        cause += ". Mark a helper function with @rule"
    place = _PLACE.search(report)
    where = f"\n{place['file']}, line {place['line']}: {place['code'].strip()}" if place else ""
    return UserError(f"The rules of {spec.name} do not compile. {cause.rstrip('.')}.{where}")
