"""Playing a batch and keeping what it reported."""

import numpy as np

from envs import Step, load_game


def kept(step):
    return Step(*(array.copy() for array in step))


def random_play(batch, steps):
    """Return the reset and each step that follows."""
    return [kept(batch.reset()), *(kept(batch.step(batch.random_actions())) for _ in range(steps))]


def one_env(game, steps, **options):
    """Return one env's random play as a Step whose first axis is time, from the reset on."""
    with load_game(game).batch(1, workers=0, **options) as batch:
        played = random_play(batch, steps)
    return Step(*(np.concatenate(arrays) for arrays in zip(*played, strict=True)))


def moves(game, actions, seed=0):
    """Return the steps of one turn-based episode."""
    with load_game(game).batch(1, seed, restart=False, workers=0) as batch:
        return [kept(batch.reset()), *(kept(batch.step([action])) for action in actions)]
