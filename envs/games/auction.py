"""A sealed-bid auction of one item, which each bidder values privately. Ties are drawn by lot."""

from typing import Literal

import numpy as np
from gymnasium import spaces

from envs.arrays import Array
from envs.compiled import EVERYONE, TERMINATED, Rules, pick
from envs.errors import check_range
from envs.spec import Agent, GameSpec

MAX_BIDDERS, MAX_VALUE = 10, 100
# The state. Bidder b's value is at VALUES + b, and once SOLD its bid is at VALUES + bidders + b.
SOLD, WINNER, PRICE, VALUES = range(4)


def auction(
    bidders: int = 2, max_value: int = 10, price: Literal["first", "second"] = "first"
) -> Rules:
    """Values are uniform on the whole numbers from 0 to `max_value`, and action n bids n.

    The highest bidder pays the highest or the second-highest bid, and receives its value.
    """
    check_range("bidders", bidders, 2, MAX_BIDDERS)
    check_range("max_value", max_value, 1, MAX_VALUE)
    amounts, pays_own_bid = max_value + 1, price == "first"

    def start(state: Array, chance: Array) -> None:
        for bidder in range(bidders):
            state[VALUES + bidder] = pick(chance, amounts)

    def turn(state: Array) -> int:
        return TERMINATED if state[SOLD] else EVERYONE

    def apply(state: Array, bids: Array, rewards: Array, chance: Array) -> None:
        highest = second = tied = 0
        for bidder in range(bidders):
            state[VALUES + bidders + bidder] = bids[bidder]
            highest, second = max(highest, bids[bidder]), max(second, min(highest, bids[bidder]))
        for bidder in range(bidders):
            tied += bids[bidder] == highest
        lot = pick(chance, tied)
        winner = passed = 0
        for bidder in range(bidders):
            passed += bids[bidder] == highest
            winner += passed <= lot
        state[SOLD], state[WINNER], state[PRICE] = 1, winner, highest if pays_own_bid else second
        rewards[winner] = state[VALUES + winner] - state[PRICE]

    def observe(state: Array, agent: int, observation: Array) -> None:
        observation[state[VALUES + agent]] = 1

    def scripted(state: Array, agent: int, _: Array) -> int:
        """The equilibrium for real-valued bids, rounded down."""
        value = int(state[VALUES + agent])
        return value * (bidders - 1) // bidders if pays_own_bid else value

    seen = spaces.Box(0, 1, (amounts,), np.int8)
    names = [f"bidder_{seat}" for seat in range(bidders)]
    spec = GameSpec(
        agents=tuple(Agent(name, "bidder", seen, spaces.Discrete(amounts)) for name in names),
        setting="competitive",
        turn_based=False,
        perfect_recall=True,
        action_names=tuple(f"bid {amount}" for amount in range(amounts)),
        summary="Sealed bids with private values, at first or second price",
    )
    return Rules(
        spec=spec,
        state_size=VALUES + 2 * bidders,
        start=start,
        turn=turn,
        apply=apply,
        observe=observe,
        scripted=scripted,
        painter="envs.painters.auction:AuctionPainter",
    )
