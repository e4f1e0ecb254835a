"""Setting the process up for a stretch of play in envs that are written in Python."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from envs.adapters.containment import printing_to_stderr
from envs.game import Game


@contextmanager
def making_way_for(game: Game) -> Iterator[None]:
    """Keep torch to one thread, since its idle ones spin on the workers' cores.

    What the envs print is also diverted once, and not at each step.
    """
    torch = sys.modules.get("torch")  # Players without a network never import it.
    with ExitStack() as stack:
        if not game.compiled:
            stack.enter_context(printing_to_stderr())
            if torch:
                stack.callback(torch.set_num_threads, torch.get_num_threads())
                torch.set_num_threads(1)
        yield
