"""Liar's dice: two players bid on how many of all the dice show a face. The top face is wild."""

import numpy as np
from gymnasium import spaces

from envs.arrays import Array
from envs.compiled import TERMINATED, Rules, pick
from envs.errors import check_range
from envs.names import join_options
from envs.spec import Agent, GameSpec

MAX_DICE, MAX_SIDES = 5, 12
# The state. Bid b claims b // sides + 1 dice of face b % sides, and faces count from 0. BIDS_USED
# is 1 + the highest bid. Player p's dice lie in order from DICE + p * dice. After all the dice
# comes a flag for each action that was taken: the bids, then the call. Player 0 bids first.
TURN, BIDS_USED, WINNER, DICE = range(4)


def liars_dice(dice: int = 1, sides: int = 6) -> Rules:
    """Each player rolls `dice` dice."""
    check_range("dice", dice, 1, MAX_DICE)
    check_range("sides", sides, 2, MAX_SIDES)
    liar = 2 * dice * sides
    taken = DICE + 2 * dice

    def start(state: Array, chance: Array) -> None:
        for hand in DICE, DICE + dice:
            for rolled in range(dice):
                face = pick(chance, sides)
                for at in range(hand, hand + rolled):
                    state[at], face = min(state[at], face), max(state[at], face)
                state[hand + rolled] = face

    def turn(state: Array) -> int:
        return int(state[TURN])

    def legal(state: Array, _: int, mask: Array) -> None:
        lowest = state[BIDS_USED]
        for bid in range(liar):
            mask[bid] = bid >= lowest
        mask[liar] = lowest > 0

    def apply(state: Array, actions: Array, rewards: Array, _: Array) -> None:
        player, action = state[TURN], actions[0]
        state[taken + action] = 1
        if action != liar:
            state[TURN], state[BIDS_USED] = 1 - player, action + 1
            return
        bid, matches = state[BIDS_USED] - 1, 0
        for at in range(DICE, taken):
            matches += (state[at] == bid % sides) | (state[at] == sides - 1)
        winner = 1 - player if matches > bid // sides else player
        state[TURN], state[WINNER] = TERMINATED, winner
        rewards[winner], rewards[1 - winner] = 1, -1

    def observe(state: Array, agent: int, observation: Array) -> None:
        observation[agent] = 1
        for die in range(dice):
            observation[2 + die * sides + state[DICE + agent * dice + die]] = 1
        for action in range(liar + 1):
            observation[2 + dice * sides + action] = state[taken + action]

    seen = spaces.Box(0, 1, (2 + dice * sides + liar + 1,), np.int8)
    names = "player_0", "player_1"
    changed = ({"numdice": dice} if dice != 1 else {}) | (
        {"dice_sides": sides} if sides != 6 else {}
    )
    spec = GameSpec(
        agents=tuple(Agent(name, name, seen, spaces.Discrete(liar + 1)) for name in names),
        setting="adversarial",
        turn_based=True,
        perfect_recall=True,
        win_or_lose=True,
        action_names=(*(f"{bid // sides + 1}×{bid % sides + 1}" for bid in range(liar)), "liar"),
        twins=(join_options("openspiel:liars_dice", changed),),
        summary="Raise the bid on hidden dice, or call it a lie",
    )
    return Rules(
        spec=spec,
        state_size=taken + liar + 1,
        start=start,
        turn=turn,
        legal=legal,
        apply=apply,
        observe=observe,
        painter="envs.painters.liars_dice:LiarsDicePainter",
    )
