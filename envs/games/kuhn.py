"""Kuhn poker: one card each from a deck one larger than the table, and one round of betting."""

import numpy as np
from gymnasium import spaces

from envs.arrays import Array
from envs.compiled import TERMINATED, Rules, pick, write_bits
from envs.errors import check_range
from envs.spec import Agent, GameSpec

PASS, BET = range(2)
MAX_PLAYERS = 10
# The state. Bit i of BETS is set if move i was a bet; player p makes moves p and p + players.
TURN, MOVES, BETS, LAST_MOVE, CARDS = range(5)


def kuhn(players: int = 2) -> Rules:
    check_range("players", players, 2, MAX_PLAYERS)
    deck, longest = players + 1, 2 * players - 1
    hand_size = players + deck

    def start(state: Array, chance: Array) -> None:
        state[LAST_MOVE] = players - 1
        dealt = 0
        for player in range(players):
            card = pick(chance, deck - player)
            for lower in range(deck):  # Count only the cards that are still in the deck.
                card += (dealt >> lower & 1) & (lower <= card)
            state[CARDS + player] = card
            dealt |= 1 << card

    def turn(state: Array) -> int:
        return int(state[TURN])

    def apply(state: Array, actions: Array, rewards: Array, _: Array) -> None:
        move, bets = state[MOVES], state[BETS]
        # Everyone else answers the first bet once.
        last_move = state[LAST_MOVE] + move * ((actions[0] == BET) & (bets == 0))
        bets |= actions[0] << move
        state[MOVES], state[BETS], state[LAST_MOVE] = move + 1, bets, last_move
        state[TURN] = move + 1 - players * (move + 1 >= players)
        if move == last_move:
            state[TURN] = TERMINATED
            bettors, best, pot = bets | bets >> players, 0, 0
            for player in range(players):
                bet = bettors >> player & 1
                # A bet outranks any card, and the lowest bits tell whose hand is best.
                best = max(best, bet << 8 | state[CARDS + player] << 4 | player)
                rewards[player] = -1 - bet
                pot += 1 + bet
            rewards[best & 15] += pot

    def observe(state: Array, agent: int, observation: Array) -> None:
        write_bits(observation, 0, hand_size, 1 << agent | 1 << players + state[CARDS + agent])
        passes = ((1 << state[MOVES]) - 1) & ~state[BETS]
        write_bits(observation, hand_size, longest, (passes, state[BETS]))

    seen = spaces.Box(0, 1, (hand_size + 2 * longest,), np.int8)
    names = [f"player_{seat}" for seat in range(players)]
    spec = GameSpec(
        agents=tuple(Agent(name, name, seen, spaces.Discrete(2)) for name in names),
        setting="adversarial",
        turn_based=True,
        perfect_recall=True,
        action_names=("pass", "bet"),
        twins=("openspiel:kuhn_poker" + (f"(players={players})" if players > 2 else ""),),
        summary="Poker with one card each and one bet",
    )
    return Rules(
        spec=spec,
        state_size=CARDS + players,
        state_dtype=np.int32,
        start=start,
        turn=turn,
        apply=apply,
        observe=observe,
        painter="envs.painters.kuhn:KuhnPainter",
    )
