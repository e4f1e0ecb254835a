import numpy as np
import pytest

from envs.compiled import grid
from envs.compiled.moves import DOWN, LEFT, RIGHT, STAY, UP
from envs.games.foraging import FOOD, FOOD_CELLS, STRENGTHS, WEIGHTS
from tests.envs.games import real_time as rt

slow = pytest.mark.slow


def staged(*places, num_envs=1):
    """Return a game with agents of strengths 3, 1 and 2, and one food, of weight 4, at (4, 4)."""
    batch = rt.started("foraging", num_envs)
    for state in batch.states:
        floor = rt.floor_of(state)
        floor[floor == FOOD] = grid.EMPTY
        rt.stand(state, *places)
        floor[4, 4], state[FOOD_CELLS] = FOOD, 4 * grid.WIDTH + 4
        state[STRENGTHS : STRENGTHS + 3], state[WEIGHTS:] = (3, 1, 2), (4, 0, 0)
    return batch


@slow
def test_no_food_can_be_lifted_alone_and_all_can_be_together():
    states = rt.started("foraging", 500).states
    strengths, weights = states[:, STRENGTHS : STRENGTHS + 3], states[:, WEIGHTS:]
    assert (weights > strengths.max(axis=1, keepdims=True)).all()
    assert (weights <= strengths.sum(axis=1, keepdims=True)).all()


@slow
def test_food_waits_for_enough_strength_and_is_shared_by_it():
    batch = staged((3, 4), (6, 4), (1, 1))
    assert not rt.act(batch, STAY, STAY, STAY).rewards.any()
    step = rt.act(batch, STAY, LEFT, STAY)
    assert step.rewards.tolist() == [[3, 1, 0]]
    assert step.terminated.all()


@slow
def test_a_crew_that_is_too_weak_or_stands_diagonally_lifts_nothing():
    assert not rt.act(staged((3, 3), (5, 4), (4, 5)), STAY, STAY, STAY).rewards.any()


@slow
def test_walls_food_and_agents_block_the_way():
    batch = staged((1, 1), (4, 3), (1, 2))
    rt.act(batch, LEFT, UP, DOWN)
    assert rt.places(batch.states[0], 3) == [(1, 1), (4, 3), (1, 2)]


@slow
def test_a_contested_cell_goes_to_either_agent_equally_often():
    batch = staged((1, 1), (3, 1), (7, 7), num_envs=1000)
    batch.step(np.tile([RIGHT, LEFT, STAY], (1000, 1)))
    winners = batch.states[:, grid.AGENTS : grid.AGENTS + 2] == grid.WIDTH + 2
    assert (winners.sum(axis=1) == 1).all()
    rt.assert_mean_is_zero(winners[:, 0] - 0.5)


@slow
def test_an_agent_sees_the_others_and_the_food_that_is_left():
    seen = rt.act(staged((1, 4), (6, 4), (1, 1)), STAY, STAY, STAY).observations[0, 0]
    expected = [(-3, 0, 3), (5, 0, 1), (0, -3, 2), (3, 0, 4), (0, 0, 0), (0, 0, 0)]
    np.testing.assert_allclose(seen.reshape(-1, 3) * (3.5, 3.5, 3), expected, atol=1e-5)


@slow
def test_scripted_lifts_nearly_all_and_random_some():
    weights = rt.started("foraging", 200).states[:, WEIGHTS:].sum()
    assert 0.97 * weights < rt.returns("foraging", range(3)).sum() < weights + 0.01
    assert 0.02 * weights < rt.returns("foraging").sum() < 0.2 * weights


@slow
def test_the_unseen_time_limit_truncates():
    batch = staged((1, 1), (2, 1), (3, 1))
    ends = [rt.act(batch, STAY, STAY, STAY).truncated.all() for _ in range(30)]
    assert ends == [False] * 29 + [True]


@pytest.mark.parametrize(
    ("options", "message"),
    [("agents=1", "2 to 8"), ("size=15", "5 to 14"), ("food=4", "size 7, must be from 1 to 3")],
)
def test_bad_options_name_the_valid_range(options, message):
    rt.assert_refused(f"foraging({options})", message)
