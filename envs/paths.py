"""Paths as users write them."""

import os.path
from pathlib import Path


def user_path(written: str | Path) -> Path:
    """Expand `~` as a shell does, which leaves a name that is no user's as it is."""
    return Path(os.path.expanduser(written))  # noqa: PTH111 (Path.expanduser raises instead)
