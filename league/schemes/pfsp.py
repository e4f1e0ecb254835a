"""Prioritised fictitious self-play: opponents are weighed by the learner's win rate x."""

import numpy as np

from envs.arrays import Ints
from league.schemes.scheme import MAIN, SELF, Entrant, Field, Scheme, draw

SELF_PLAY_SHARE = 0.35


def hard(field: Field, opponents: Ints, rng: np.random.Generator) -> int:
    """(1 − x)²: those that it does not beat yet."""
    return draw(opponents, (1 - field.win_rates(opponents)) ** 2, rng)


def even(field: Field, opponents: Ints, rng: np.random.Generator) -> int:
    """x (1 − x): those of about its own level."""
    rates = field.win_rates(opponents)
    return draw(opponents, rates * (1 - rates), rng)


def capped(field: Field, opponents: Ints, rng: np.random.Generator) -> int:
    """min(0.5, 1 − x): all alike, except those that it beats."""
    return draw(opponents, np.minimum(0.5, 1 - field.win_rates(opponents)), rng)


def _opponent(field: Field, rng: np.random.Generator) -> int:
    return SELF if rng.random() < SELF_PLAY_SHARE else hard(field, field.frozen(), rng)


PFSP = Scheme((Entrant(MAIN, _opponent),))
