"""How often random play meets a view that it has not met before."""

import numpy as np

from envs.batch import NOBODY
from envs.distinct import view_keys
from envs.game import Game

DECISIONS = {True: 100_000, False: 10_000}
"""By whether the game is compiled: a learner sees far fewer of a Python env's."""


def novelty(game: Game) -> float:
    """Return the share of decisions whose view came up once: Good–Turing's chance of a new one.

    The seed is fixed, so this is a trait of the game.
    """
    wanted, keys = DECISIONS[game.compiled], []
    with game.batch(256 if game.compiled else 8, 0, workers=0) as batch:
        step, met = batch.reset(), 0
        while met < wanted:
            acting = step.actors != NOBODY
            keys.append(
                view_keys(step.observations[acting], step.masks[acting], step.actors[acting])
            )
            step, met = batch.step(batch.random_actions()), met + len(keys[-1])
    _, counts = np.unique(np.concatenate(keys), return_counts=True)
    return float(np.count_nonzero(counts == 1) / met)
