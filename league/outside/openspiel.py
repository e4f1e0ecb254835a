"""A player as an OpenSpiel policy."""

from typing import Any

import numpy as np
import pyspiel
from open_spiel.python import policy as openspiel  # type: ignore[import-untyped]

from envs.adapters.coding import MASK, Codec
from envs.adapters.openspiel import OpenSpielGame
from envs.adapters.openspiel_driver import OpenSpielDriver, legal_choices, play, samples_chance
from envs.arrays import Floats
from envs.errors import UnsupportedError, UserError
from envs.game import Game
from envs.loading import load_game
from envs.names import OPENSPIEL
from league.outside.actor import decisions_from
from marl.policies.blend import foreseeable, probabilities_of
from marl.policy import Decisions, Policy, Remembering, Stochastic
from marl.sampling import normalised


class OpenSpielPolicy(openspiel.Policy):  # type: ignore[misc]
    """Plays every seat of `self.game`: the OpenSpiel game that the player knows, or its twin."""

    def __init__(self, policy: Policy, game: Game) -> None:
        self._spec, self._driver = game.spec, _driver_for(game)
        self._policy, self._codecs = foreseeable(policy), [Codec(one) for one in game.spec.agents]
        if not isinstance(self._policy, Stochastic):
            raise UnsupportedError("An OpenSpiel policy needs a player with known probabilities.")
        if self._policy.memory_size and samples_chance(self._driver.env):
            raise UnsupportedError(
                f"{game.spec.name} cannot replay a history, which a player with memory needs."
            )
        super().__init__(self._driver.env, self._driver.possible_agents())

    def action_probabilities(self, state: Any, player_id: int | None = None) -> dict[int, float]:
        if not (legal := legal_choices(state)):
            raise UserError("No player acts in this state: it is terminal.")
        player = state.current_player() if player_id is None else player_id
        if player < 0 or player not in legal:
            raise UserError("Give the player_id of a player who must act in this state.")
        decisions = self._decision(state, player).with_memory(self._memory(state, player))
        table = probabilities_of(self._policy, decisions).astype(np.float64)
        chances = normalised(table, decisions.masks)[0]
        return {action: float(chances[action]) for action in legal[player]}

    def _decision(self, state: Any, player: int) -> Decisions:
        mask = np.zeros(self._spec.mask_size, np.bool_)
        mask[state.legal_actions(player)] = True
        view = self._driver.tensor(state, player), {MASK: mask}
        return decisions_from(self._spec, self._codecs, {player: view})

    def _memory(self, state: Any, player: int) -> Floats:
        """Replay the history, since OpenSpiel asks about states in any order."""
        memory: Floats = np.zeros((1, self._policy.memory_size), np.float32)
        if not memory.size or not isinstance(self._policy, Remembering):
            return memory
        past, history = self.game.new_initial_state(), state.history()
        while (done := len(past.history())) < len(history):
            movers = self.player_ids if past.is_simultaneous_node() else [past.current_player()]
            actions = dict(zip(movers, history[done:], strict=False))
            if actions.get(player, pyspiel.INVALID_ACTION) != pyspiel.INVALID_ACTION:
                decisions = self._decision(past, player).with_memory(memory)
                memory = self._policy.remember(decisions, np.array([actions[player]], np.int32))
            play(past, actions)
        return memory


def _driver_for(game: Game) -> OpenSpielDriver:
    names = [name for name in (game.spec.name, *game.spec.twins) if name.startswith(OPENSPIEL)]
    if not names:
        raise UnsupportedError(f"{game.spec.name} is not an OpenSpiel game, or the twin of one.")
    twin = game if isinstance(game, OpenSpielGame) else load_game(names[0])
    assert isinstance(twin, OpenSpielGame)
    driver = twin.plan.make()
    assert isinstance(driver, OpenSpielDriver)
    return driver
