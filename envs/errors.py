"""The errors that are reported to the user as a message, with no traceback."""

import difflib
from collections.abc import Iterable


class UserError(ValueError):
    """Something the user gave is wrong; the message names the cause."""


class UnsupportedError(UserError):
    """A game or a player lacks an ability that was asked of it."""


class GameError(RuntimeError):
    """A game's own code failed, or broke its contract, during play."""


def unknown(kind: str, name: str, known: Iterable[str]) -> UserError:
    """Return the error for a mistyped name, pointing to the nearest right one."""
    choices = {choice.lower(): choice for choice in known}
    nearest = difflib.get_close_matches(name.lower(), choices, n=1, cutoff=0.55)
    if nearest:
        hint = f"Did you mean '{choices[nearest[0]]}'?"
    elif choices:
        shown = list(choices.values())
        hint = f"Choose from: {', '.join(shown[:24])}{', ...' if len(shown) > 24 else '.'}"
    else:
        hint = "There are none."
    return UserError(f"Unknown {kind} '{name}'. {hint}")


def check_range(name: str, value: float, low: float, high: float) -> None:
    """Refuse a value outside [low, high], naming the valid range."""
    if not low <= value <= high:
        raise UserError(f"{name} must be from {low:,} to {high:,}, not {value}.")
