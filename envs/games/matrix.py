"""Matrix games: everyone chooses at once, and a table says what each receives."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from gymnasium import spaces

from envs.arrays import Array, Floats
from envs.compiled import EVERYONE, TERMINATED, Rules
from envs.errors import UserError, check_range
from envs.spec import Agent, GameSpec, Setting

Preset = Literal["prisoners_dilemma", "stag_hunt", "matching_pennies", "rps", "biased_rps"]
_HANDS = "rock", "paper", "scissors"
PRESETS: dict[str, tuple[tuple[str, ...], Any]] = {
    "prisoners_dilemma": (("cooperate", "defect"), [[(3, 3), (0, 5)], [(5, 0), (1, 1)]]),
    "stag_hunt": (("stag", "hare"), [[(4, 4), (0, 3)], [(3, 0), (2, 2)]]),
    "matching_pennies": (("heads", "tails"), [[1, -1], [-1, 1]]),
    "rps": (_HANDS, [[0, -1, 1], [1, 0, -1], [-1, 1, 0]]),
    "biased_rps": (_HANDS, [[0, -0.25, 0.5], [0.25, 0, -0.05], [-0.5, 0.05, 0]]),
}
MAX_ROUNDS, MAX_ACTIONS, MAX_PAYOFFS, LARGEST_PAYOFF = 1000, 1000, 100_000, 1e30
# The state. Player p's action in round r is at HISTORY + r * players + p.
ROUND, HISTORY = range(2)


def matrix(
    preset: Preset | None = None, payoffs: Any = None, rounds: int = 1, memory: int | None = None
) -> Rules:
    """Give a `preset` or `payoffs`; with neither, the game is the prisoner's dilemma.

    `payoffs[a][b]...` lists each player's reward for the actions a, b, ... A table of single
    numbers is a zero-sum game, and holds the first player's rewards. An agent sees its seat, then
    everyone's actions in the last `memory` rounds (all, by default), the latest first.
    """
    table, action_names = _chosen(preset, payoffs)
    check_range("rounds", rounds, 1, MAX_ROUNDS)
    if memory is not None:
        check_range("memory", memory, 0, MAX_ROUNDS)
    recalled = rounds - 1 if memory is None else min(memory, rounds - 1)
    choices, players = table.shape[:-1], table.shape[-1]
    outcomes = table.reshape(-1, players).astype(np.float32)
    round_size = sum(choices)

    def start(state: Array, chance: Array) -> None:
        """No round has been played."""

    def turn(state: Array) -> int:
        return EVERYONE if state[ROUND] < rounds else TERMINATED

    def apply(state: Array, actions: Array, rewards: Array, _: Array) -> None:
        outcome = 0
        for player in range(players):
            state[HISTORY + state[ROUND] * players + player] = actions[player]
            outcome = outcome * choices[player] + actions[player]
        for player in range(players):
            rewards[player] = outcomes[outcome, player]
        state[ROUND] += 1

    def observe(state: Array, agent: int, observation: Array) -> None:
        observation[agent] = 1
        at = players
        for age in range(min(state[ROUND], recalled)):
            for player in range(players):
                observation[at + state[HISTORY + (state[ROUND] - 1 - age) * players + player]] = 1
                at += choices[player]

    seen = spaces.Box(0, 1, (players + recalled * round_size,), np.int8)
    names = [f"player_{seat}" for seat in range(players)]
    setting, stakes = _setting(table), np.unique(np.abs(table[table != 0]))
    spec = GameSpec(
        agents=tuple(
            Agent(name, name, seen, spaces.Discrete(count))
            for name, count in zip(names, choices, strict=True)
        ),
        setting=setting,
        turn_based=False,
        perfect_recall=recalled == rounds - 1,
        win_or_lose=(setting, players, rounds, len(stakes)) == ("adversarial", 2, 1, 1),
        action_names=action_names,
        summary="Any payoff table, played once or repeated",
    )
    return Rules(
        spec=spec,
        state_size=HISTORY + rounds * players,
        state_dtype=np.int16,
        start=start,
        turn=turn,
        apply=apply,
        observe=observe,
        painter="envs.painters.matrix:MatrixPainter",
    )


def rps(rounds: int = 1, memory: int | None = None) -> Rules:
    rules = matrix("rps", rounds=rounds, memory=memory)
    return replace(rules, spec=replace(rules.spec, summary="Rock, paper, scissors"))


def payoff_table(options: Mapping[str, Any]) -> Floats:
    """Return the table of a loaded `matrix` or `rps`: an axis per player, then their rewards."""
    return _chosen(options.get("preset", "rps"), options.get("payoffs"))[0]


def _chosen(preset: str | None, payoffs: Any) -> tuple[Floats, tuple[str, ...]]:
    if payoffs is None:
        action_names, payoffs = PRESETS[preset or "prisoners_dilemma"]
        return _table(payoffs), action_names
    if preset is not None:
        raise UserError("Give either preset or payoffs, not both.")
    return _table(payoffs), ()


def _table(payoffs: Any) -> Floats:
    try:
        table = np.array(payoffs, np.float64)
    except (TypeError, ValueError, OverflowError):
        raise UserError("payoffs must hold numbers, in rows of equal length.") from None
    if table.ndim == 2:
        table = np.stack([table, 0 - table], axis=-1)
    if table.ndim < 3 or table.shape[-1] != table.ndim - 1:
        raise UserError(
            "payoffs needs an axis for each player, and each cell lists every player's reward, as "
            "in [[(3,3),(0,5)],[(5,0),(1,1)]]. A zero-sum game can be written as [[1,-1],[-1,1]]."
        )
    for count in table.shape[:-1]:
        check_range("The number of actions in payoffs", count, 1, MAX_ACTIONS)
    check_range("The number of payoffs", table.size, 1, MAX_PAYOFFS)
    check_range("The size of a payoff", np.abs(table).max(), 0, LARGEST_PAYOFF)
    return table


def _setting(table: Floats) -> Setting:
    if np.abs(table.sum(axis=-1)).max() <= 1e-9 * np.abs(table).max():
        return "adversarial"
    return "cooperative" if (table == table[..., :1]).all() else "competitive"
