"""Leduc poker: six cards in three ranks, one private and one public, and two rounds of betting."""

import numpy as np
from gymnasium import spaces

from envs.arrays import Array
from envs.compiled import TERMINATED, Rules, pick, rule
from envs.spec import Agent, GameSpec

FOLD, CALL, RAISE = range(3)
DECK, MAX_RAISES, ROUND_LENGTH = 6, 2, 4
NO_CARD = -1
BETTING_SIZE = 2 * ROUND_LENGTH * 2
# The state. A card's rank is card // 2. FOLDED is 1 + the player who folded. BETTING holds a
# (called, raised) pair of flags for each move of each round.
TURN, ROUND, MOVES, RAISES, FOLDED, PUBLIC = range(6)
CARDS, STAKES, BETTING = 6, 8, 10


def start(state: Array, chance: Array) -> None:
    first, second = pick(chance, DECK), pick(chance, DECK - 1)
    state[CARDS], state[CARDS + 1] = first, second + (second >= first)
    state[STAKES] = state[STAKES + 1] = 1
    state[PUBLIC] = NO_CARD


def turn(state: Array) -> int:
    return int(state[TURN])


def legal(state: Array, agent: int, mask: Array) -> None:
    mask[FOLD] = state[STAKES + agent] < state[STAKES + 1 - agent]
    mask[CALL] = True
    mask[RAISE] = state[RAISES] < MAX_RAISES


@rule
def _strength(state: Array, player: int) -> int:
    rank = int(state[CARDS + player]) >> 1
    return rank + DECK * int(rank == state[PUBLIC] >> 1)


@rule
def _reveal(state: Array, chance: Array) -> None:
    card = pick(chance, DECK - 2)
    card += card >= min(state[CARDS], state[CARDS + 1])
    card += card >= max(state[CARDS], state[CARDS + 1])
    state[PUBLIC], state[ROUND] = card, 1
    state[TURN] = state[MOVES] = state[RAISES] = 0


def apply(state: Array, actions: Array, rewards: Array, chance: Array) -> None:
    player, action, move = state[TURN], actions[0], state[MOVES]
    if action == FOLD:
        state[TURN], state[FOLDED] = TERMINATED, 1 + player
        rewards[player], rewards[1 - player] = -state[STAKES + player], state[STAKES + player]
        return
    raised = action - CALL
    state[BETTING + 2 * (state[ROUND] * ROUND_LENGTH + move) + raised] = 1
    state[STAKES + player] = state[STAKES + 1 - player] + raised * (2 + 2 * state[ROUND])
    state[RAISES] += raised
    state[MOVES], state[TURN] = move + 1, 1 - player
    if (action == CALL) & (move > 0):
        if state[ROUND] == 0:
            _reveal(state, chance)
        else:
            won = np.sign(_strength(state, 0) - _strength(state, 1)) * state[STAKES]
            state[TURN], rewards[0], rewards[1] = TERMINATED, won, -won


def observe(state: Array, agent: int, observation: Array) -> None:
    observation[agent] = 1
    observation[2 + state[CARDS + agent]] = 1
    observation[2 + DECK + max(state[PUBLIC], 0)] = state[PUBLIC] != NO_CARD
    for at in range(BETTING_SIZE):
        observation[2 + 2 * DECK + at] = state[BETTING + at]


def leduc() -> Rules:
    seen = spaces.Box(0, 1, (2 + 2 * DECK + BETTING_SIZE,), np.int8)
    names = "player_0", "player_1"
    spec = GameSpec(
        agents=tuple(Agent(name, name, seen, spaces.Discrete(3)) for name in names),
        setting="adversarial",
        turn_based=True,
        perfect_recall=True,
        action_names=("fold", "call", "raise"),
        twins=("openspiel:leduc_poker",),
        summary="Poker with a private card, a public card and two betting rounds",
    )
    return Rules(
        spec=spec,
        state_size=BETTING + BETTING_SIZE,
        start=start,
        turn=turn,
        legal=legal,
        apply=apply,
        observe=observe,
        painter="envs.painters.leduc:LeducPainter",
    )
