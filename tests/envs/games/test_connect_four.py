import numpy as np
import pyspiel
import pytest

import envs
from tests.envs.games.originals import assert_plays_like_pettingzoo, play

pytestmark = pytest.mark.slow


def test_plays_like_pettingzoo():
    results = assert_plays_like_pettingzoo("connect_four", episodes=100)
    assert min(results[-1], results[1]) > 20


def test_wins_and_draws_agree_with_openspiel_over_many_games():
    batch = envs.load_game("connect_four").batch(5000, restart=False)
    step, moves, returns = batch.reset(), [], 0
    while step.alive.any():
        moves.append(np.where(step.alive[:, 0], batch.random_actions()[:, 0], -1))
        step = batch.step(moves[-1])
        returns += step.rewards
    original = pyspiel.load_game("connect_four")
    for columns, result in zip(np.transpose(moves), returns, strict=True):
        state = original.new_initial_state()
        for column in columns[columns >= 0].tolist():
            assert not state.is_terminal()
            state.apply_action(column)
        assert state.is_terminal()
        assert state.returns() == result.tolist()
    assert (returns[:, 0] == 0).any()


def test_a_line_does_not_wrap_round_the_board():
    # The first player holds the last two cells of one row and the first two of the next.
    assert not play("connect_four", 0, 5, 1, 6, 5, 3, 6).done[0]
