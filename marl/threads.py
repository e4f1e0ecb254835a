"""Sharing the cores with worker processes."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from envs.game import Game


@contextmanager
def leaving_cores_to(game: Game) -> Iterator[None]:
    """Keep torch to one thread while Python envs play: its idle threads spin on their cores."""
    torch = sys.modules.get("torch")  # Players without a network never import it.
    if game.compiled or torch is None:
        yield
        return
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
