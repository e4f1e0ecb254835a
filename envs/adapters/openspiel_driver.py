"""An OpenSpiel game as a driver. Chance is drawn here, and agents see information states."""

import random
from typing import Any

import numpy as np
import pyspiel
from gymnasium import spaces

from envs.adapters.coding import MASK
from envs.adapters.driver import AgentId, Turn
from envs.arrays import Array

# A game that samples its own chance keeps the random stream itself, under one of these names.
_SEED_PARAMETERS = "rng_seed", "seed"


def samples_chance(game: Any) -> bool:
    return bool(game.get_type().chance_mode == pyspiel.GameType.ChanceMode.SAMPLED_STOCHASTIC)


def legal_choices(state: Any) -> dict[int, list[int]]:
    """Return the legal actions of each player who must act, where chance does not."""
    if state.is_terminal():
        return {}
    if not state.is_simultaneous_node():
        return {state.current_player(): state.legal_actions()}
    players = range(state.num_players())
    return {player: legal for player in players if (legal := state.legal_actions(player))}


def play(state: Any, actions: dict[Any, int]) -> None:
    if state.is_simultaneous_node():
        players = range(state.num_players())
        state.apply_actions([actions.get(player, pyspiel.INVALID_ACTION) for player in players])
    else:
        state.apply_action(actions[state.current_player()])


class OpenSpielDriver:
    """Agent ids are player numbers."""

    def __init__(self, name: str, parameters: dict[str, Any], render: bool = False) -> None:
        self.env: Any = pyspiel.load_game(name, parameters)
        self._name, self._parameters, self._renders = name, parameters, render
        kind = self.env.get_type()
        self.turn_based: bool = kind.dynamics == pyspiel.GameType.Dynamics.SEQUENTIAL
        self.sees_information_states: bool = kind.provides_information_state_tensor
        self._players: list[AgentId] = list(range(self.env.num_players()))
        self._choices: int = self.env.num_distinct_actions()
        seeds = set(_SEED_PARAMETERS) & set(kind.parameter_specification) - set(parameters)
        self._seed_parameters = seeds if samples_chance(self.env) else set()
        self._random = random.Random()
        self._paid: list[float] = []
        self._moves: list[str] = []
        self.state: Any = None

    def possible_agents(self) -> list[AgentId]:
        return self._players

    def spaces(self, agent: AgentId) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
        if self.sees_information_states:
            shape = self.env.information_state_tensor_shape()
        else:
            shape = self.env.observation_tensor_shape()
        return spaces.Box(-np.inf, np.inf, tuple(shape)), spaces.Discrete(self._choices)

    def tensor(self, state: Any, player: int) -> Array:
        if self.sees_information_states:
            return np.array(state.information_state_tensor(player), np.float32)
        return np.array(state.observation_tensor(player), np.float32)

    def reset(self, seed: int) -> Turn:
        self._random.seed(seed)
        self._moves = []
        if self._seed_parameters:
            seeded = self._parameters | dict.fromkeys(self._seed_parameters, seed)
            self.env = pyspiel.load_game(self._name, seeded)
        self.state, self._paid = self.env.new_initial_state(), [0.0] * len(self._players)
        return self._settle(pay=False)

    def step(self, actions: dict[AgentId, Any]) -> Turn:
        if self._renders:
            word = self.state.action_to_string
            self._moves = [f"player_{p} played {word(p, action)}" for p, action in actions.items()]
        play(self.state, actions)
        return self._settle(pay=True)

    def render(self) -> str:
        state = self.state
        lines = [str(state).rstrip(), "", *self._moves]
        if state.is_terminal():
            lines.append("Returns: " + ", ".join(f"{value:+g}" for value in state.returns()))
        elif not state.is_simultaneous_node():
            lines.append(f"To move: player_{state.current_player()}")
        return "\n".join(lines)

    def close(self) -> None:
        """OpenSpiel holds nothing that needs releasing."""

    def _settle(self, pay: bool) -> Turn:
        state = self.state
        while state.is_chance_node():
            outcomes, chances = zip(*state.chance_outcomes(), strict=True)
            state.apply_action(self._random.choices(outcomes, chances)[0])
        rewards: dict[AgentId, float] = {}
        if pay:  # By returns, since rewards() forgets what was paid before a chance move.
            paid, self._paid = self._paid, state.returns()
            rewards = {player: now - paid[player] for player, now in enumerate(self._paid)}
        if state.is_terminal():
            return Turn({}, [], rewards, self._players)
        views: dict[AgentId, tuple[Any, Any]] = {}
        for player, legal in legal_choices(state).items():
            mask = np.zeros(self._choices, np.bool_)
            mask[legal] = True
            views[player] = self.tensor(state, player), {MASK: mask}
        return Turn(views, self._players, rewards)
