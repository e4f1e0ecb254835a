"""AlphaStar's league: a main learner, an exploiter of it, and an exploiter of the whole league."""

from functools import partial

import numpy as np

from league.schemes.pfsp import capped, even, hard
from league.schemes.scheme import CURRENT_MAIN, MAIN, SELF, Entrant, Field, Scheme

MAIN_EXPLOITER, LEAGUE_EXPLOITER = "main_exploiter", "league_exploiter"
HOPELESS, LOSING, BEATEN = 0.2, 0.3, 0.7
YOUNGEST = 0.5
"""Periods that an exploiter trains at least, so that easy wins don't flood the league."""


def _for_main(field: Field, rng: np.random.Generator) -> int:
    roll = rng.random()
    if roll < 0.5:
        return hard(field, field.frozen(), rng)
    if roll < 0.65:
        exploiters, past = field.frozen(MAIN_EXPLOITER), field.frozen(MAIN)
        threats = exploiters[field.win_rates(exploiters) < LOSING]
        # Forgotten: it does worse against this player than against a later one, and not well.
        rates = field.win_rates(past)
        best_later = np.maximum.accumulate(rates[::-1])[::-1]
        forgotten = past[(rates < BEATEN) & (rates < best_later)]
        if len(weak_spots := np.concatenate([threats, forgotten])):
            return hard(field, weak_spots, rng)
    return SELF


def _against_main(field: Field) -> float:
    return float(field.win_rates(np.array([CURRENT_MAIN]))[0])


def _for_main_exploiter(field: Field, rng: np.random.Generator) -> int:
    # Even then it meets the main now and again, or its win rate could never recover.
    if _against_main(field) < HOPELESS and rng.random() < 0.75:
        return even(field, field.frozen(MAIN), rng)
    return CURRENT_MAIN


def _beats_main(field: Field) -> bool:
    return field.age >= YOUNGEST and _against_main(field) > BEATEN


def _for_league_exploiter(field: Field, rng: np.random.Generator) -> int:
    return capped(field, field.frozen(), rng)


def _beats_all(field: Field) -> bool:
    return field.age >= YOUNGEST and bool(field.win_rates(field.frozen()).min() > BEATEN)


_exploiter = partial(Entrant, lifetime=4, responding=True)

ALPHASTAR = Scheme(
    (
        Entrant(MAIN, _for_main, share=4),
        _exploiter(MAIN_EXPLOITER, _for_main_exploiter, ready=_beats_main, reset_chance=1),
        _exploiter(LEAGUE_EXPLOITER, _for_league_exploiter, ready=_beats_all, reset_chance=0.25),
    ),
    panel_size=8,
)
