"""Champions of different groups, played against each other where no exact figure ranks them."""

import time
from collections.abc import Sequence

import numpy as np

from league.evaluation.arena import Arena
from league.evaluation.payoffs import Pair, Payoffs, lineups_for, play_pairs
from league.players import Player

ROUNDS = 2, 8, 32, 128, 512
"""Episodes for each lineup. The last round that can be afforded is the one that counts."""
ENOUGH_DECISIONS = {True: 150_000, False: 2_000}
"""By whether the game is compiled."""
ENOUGH_SECONDS = 3.0
"""Of a round, for players that search. The first is let off, since it may have to compile."""


def duel(players: Sequence[Player], pairs: Sequence[Pair]) -> tuple[Payoffs, int]:
    """Return the payoffs, with players numbered by their places, and the episodes behind them."""
    game, rng = players[0].game, np.random.default_rng(0)
    sides = len(game.spec.sides)
    with Arena(game, workers=0) as arena:
        for each in ROUNDS:
            episodes, began = each * len(lineups_for(pairs, sides)), time.perf_counter()
            results = play_pairs(arena, pairs, lambda at: players[at].policy, episodes, rng)
            slow = each > ROUNDS[0] and time.perf_counter() - began > ENOUGH_SECONDS
            if slow or arena.steps * game.spec.slots > ENOUGH_DECISIONS[game.compiled]:
                break
    return Payoffs(results, sides), episodes
