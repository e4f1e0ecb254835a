"""Schemes that ignore results."""

import numpy as np

from league.schemes.scheme import FIXED, MAIN, SELF, Entrant, Field, Scheme


def _any_past(field: Field, rng: np.random.Generator) -> int:
    return int(rng.choice(field.frozen(MAIN)))


def _any_fixed(field: Field, rng: np.random.Generator) -> int:
    return int(rng.choice(field.frozen(FIXED)))


SELF_PLAY = Scheme((Entrant(MAIN, lambda field, rng: SELF),), meets_others=False)
FICTITIOUS = Scheme((Entrant(MAIN, _any_past),))
BEST_RESPONSE = Scheme((Entrant(MAIN, _any_fixed, responding=True),), fixed_share=0.0)
