from dataclasses import replace

import numba
import numpy as np
import pytest
from gymnasium import spaces

import envs
from envs.compiled import flip
from envs.conformance import check_game
from envs.painters.painter import Painter
from tests.envs.compiled import toys
from tests.envs.compiled.toys import FIRST, LAST, MOVES, SECRET, agents, toy

pytestmark = pytest.mark.slow


def pays_both(state, actions, rewards, chance):
    state[MOVES] += 1
    rewards[0] = rewards[1] = 1


def rarely_pays_one(state, actions, rewards, chance):
    state[MOVES] += 1
    rewards[0] = flip(chance, 1e-9)


def pays_infinity(state, actions, rewards, chance):
    state[MOVES] += 1
    rewards[0] = np.inf


def never_ends(state, actions, rewards, chance):
    pass


def draws_from_numpy(state, chance):
    state[SECRET] = np.random.randint(2)


def scribbles_while_observing(state, agent, observation):
    state[FIRST] += 1


def overflows_only_at_the_end(state, agent, observation):
    observation[0] = 4 * (state[MOVES] == 3)


class BlankPainter(Painter):
    def paint(self, canvas, state, view):
        pass


class FailingPainter(Painter):
    def paint(self, canvas, state, view):
        state[LAST + 1]


def second_agent(**changes):
    return {"agents": (agents()[0], replace(agents()[1], **changes))}


FAULTS = {
    "IndexError": toy(apply=toys.apply_out_of_bounds),
    "player_1 must act but has no legal action": toy(legal=toys.stuck_second_player),
    r"returns \[3. 3.\] do not sum to zero": toy(apply=pays_both),
    "some returns do not sum to zero": toy(apply=rarely_pays_one),
    "not a finite number": toy(apply=pays_infinity),
    "did not end": toy(apply=never_ends),
    "one seed gave two results": toy(start=draws_from_numpy),
    r"observe\(\) changes the state": toy(observe=scribbles_while_observing),
    "observes 4 at index 0, outside its space": toy(observe=overflows_only_at_the_end),
    "illegal action 2": toy(scripted=lambda state, agent, chance: 2),
    "declares perfect_recall, but player_0": toy({"perfect_recall": True}),
    "declares perfect_information": toy({"perfect_information": True}),
    "setting must be one of": toy({"setting": "friendly"}),
    "3 actions, but 1 names": toy({"action_names": ("go",)}),
    "share a role, but not their spaces": toy(second_agent(action_space=spaces.Discrete(2))),
    "allowed actions it lacks": toy(second_agent(role="other", action_space=spaces.Discrete(2))),
    "observes more than its space holds": toy(
        second_agent(role="other", observation_space=spaces.Box(0, 3, (1,), np.int8))
    ),
    "painter draws nothing": toy(painter=BlankPainter),
    "painter of .* raised IndexError": toy(painter=FailingPainter),
}


def test_a_sound_game_passes_without_a_word(capsys):
    check_game(toy())
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_caught_and_named(fault, monkeypatch):
    monkeypatch.setattr("envs.conformance.playouts.MAX_STEPS", 100)
    with pytest.raises(envs.GameError, match=fault):
        check_game(FAULTS[fault])


def test_forgetting_that_random_play_misses_is_found_in_the_tree():
    with pytest.raises(envs.GameError, match="declares perfect_recall"):
        check_game(toy({"perfect_recall": True}), episodes=1)


def test_bounds_are_checked_even_where_this_process_does_not(monkeypatch):
    monkeypatch.delenv("NUMBA_BOUNDSCHECK")
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", None)
    with pytest.raises(envs.GameError, match="IndexError"):
        check_game(toy(apply=toys.apply_out_of_bounds))
    with pytest.raises(envs.UserError, match="players must be from 2"):
        check_game("kuhn", players=1)


def test_a_game_that_is_not_compiled_is_refused():
    with pytest.raises(envs.UnsupportedError, match="not a compiled game"):
        check_game("classic/tictactoe-v3")
