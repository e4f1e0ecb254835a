"""Importing a function that the user names."""

import shlex
from collections.abc import Callable, Collection
from typing import Any

from envs.adapters.user_code import absolute_name, imported_factory
from envs.errors import UserError
from envs.names import split_options


def load_function(name: str) -> Callable[..., Any]:
    if ":" not in name or split_options(name)[0] != name:  # Only the bare name was trusted.
        raise UserError(f"Name a function as FILE.py:FUNCTION or MODULE:FUNCTION, not '{name}'.")
    return imported_factory(absolute_name(name))


def require_trust(stored: str, trusted: Collection[str]) -> None:
    """Refuse code that only a stored file names."""
    name = split_options(stored)[0]
    if absolute_name(name) not in {absolute_name(split_options(text)[0]) for text in trusted}:
        raise UserError(
            f"This run names the code {name}, which is run only if you name it too. "
            f"If you trust it, add: --trust {shlex.quote(name)}"
        )
