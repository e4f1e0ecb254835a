"""Kuhn poker: one card each from a deck one larger than the table, and one round of betting."""

import numpy as np
from gymnasium import spaces

from envs.arrays import Array
from envs.compiled import TERMINATED, Rules, pick, rule
from envs.errors import check_range
from envs.spec import Agent, GameSpec

PASS, BET = range(2)
MAX_PLAYERS = 10
# The state. Bit i of BETS is set if move i was a bet; player p makes moves p and p + players.
TURN, MOVES, BETS, LAST_MOVE, CARDS = range(5)


def kuhn(players: int = 2) -> Rules:
    check_range("players", players, 2, MAX_PLAYERS)
    deck, longest = players + 1, 2 * players - 1

    @rule
    def has_bet(state: Array, player: int) -> int:
        return int((state[BETS] >> player | state[BETS] >> (player + players)) & 1)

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
        move = state[MOVES]
        # Everyone else answers the first bet once.
        state[LAST_MOVE] += move * ((actions[0] == BET) & (state[BETS] == 0))
        state[BETS] |= actions[0] << move
        state[MOVES] += 1
        state[TURN] = move + 1 - players * (move + 1 >= players)
        if move == state[LAST_MOVE]:
            state[TURN] = TERMINATED
            winner, best, pot = 0, -1, 0
            for player in range(players):
                bet = has_bet(state, player)
                strength = state[CARDS + player] + deck * bet
                winner, best = (player, strength) if strength > best else (winner, best)
                rewards[player] = -1 - bet
                pot += 1 + bet
            rewards[winner] += pot

    def observe(state: Array, agent: int, observation: Array) -> None:
        observation[agent] = 1
        observation[players + state[CARDS + agent]] = 1
        moves, bets = state[MOVES], state[BETS]
        for move in range(longest):
            observation[players + deck + 2 * move + (bets >> move & 1)] = move < moves

    seen = spaces.Box(0, 1, (players + deck + 2 * longest,), np.int8)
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
