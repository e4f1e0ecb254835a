"""Policy-space response oracles: each player is a new best response to the table's Nash mixture."""

from collections.abc import Sequence

import numpy as np

from envs.arrays import Floats
from league.evaluation.nash import general_sum_mixtures, zero_sum_mixture
from league.evaluation.payoffs import Payoffs
from league.schemes.scheme import MAIN, MIXTURE, Entrant, Scheme
from league.store.origin import Traits


def nash_by_side(payoffs: Payoffs, players: Sequence[int], traits: Traits) -> Floats:
    """Two sides get a mixture each. More share the symmetric one of the side-averaged table."""
    rows, zero_sum = payoffs.rows(players), traits.setting == "adversarial"
    if len(traits.sides) == 2:
        tables = list(np.moveaxis(payoffs.by_side[rows], 2, 0))
    else:
        means = payoffs.means[rows]
        tables = [means - means.T if zero_sum else means]
    mixtures = (
        [zero_sum_mixture(one) for one in tables] if zero_sum else general_sum_mixtures(*tables)
    )
    return np.broadcast_to(mixtures, (len(traits.sides), len(players)))


PSRO = Scheme(
    (Entrant(MAIN, lambda field, rng: MIXTURE, reset_chance=1, responding=True),),
    match_share=0.4,
    panel_size=23,
    mixture=nash_by_side,
)
