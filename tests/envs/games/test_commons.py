import numpy as np
import pytest

from envs.compiled import grid
from envs.compiled.moves import RIGHT, STAY
from envs.games.commons import APPLE, PATCH_CELLS, STOCKS
from tests.envs.games import real_time as rt

slow = pytest.mark.slow
CORNERS = (1, 1), (10, 10), (1, 10), (10, 1)


def staged(stocks, places=CORNERS, num_envs=1):
    batch = rt.started("commons", num_envs)
    for state in batch.states:
        for patch, stock in enumerate(stocks):
            state[PATCH_CELLS[patch, stock:]], state[STOCKS + patch] = grid.EMPTY, stock
        rt.stand(state, *places)
    return batch


def apples(batch):
    return (batch.states[:, PATCH_CELLS] >= APPLE).sum(axis=2)


@slow
def test_a_patch_regrows_by_the_apples_left_in_it():
    stocks = np.array([1, 4, 8, 9])
    batch = staged(stocks, num_envs=4000)
    batch.step(np.full((4000, 4), STAY))
    grown = (apples(batch) - stocks).mean(axis=0)
    np.testing.assert_allclose(grown, 0.01 * stocks * (9 - stocks), atol=0.025)


@slow
def test_a_stripped_patch_stays_bare():
    batch = staged([0, 1, 9, 9], num_envs=50)
    for _ in range(100):
        step = batch.step(np.full((50, 4), STAY))
    assert not apples(batch)[:, 0].any()
    assert apples(batch)[:, 1].mean() > 8
    assert step.truncated.all()


@slow
def test_the_last_apple_pays_its_picker_and_ends_the_episode():
    step = rt.act(staged([1, 0, 0, 0], [(1, 2), *CORNERS[1:]]), RIGHT, STAY, STAY, STAY)
    assert step.rewards.tolist() == [[1, 0, 0, 0]]
    assert step.terminated.all()


@slow
def test_an_agent_sees_exactly_its_window():
    batch = rt.started("commons", 10)
    for step in rt.play(batch):
        assert (apples(batch) == batch.states[:, STOCKS:]).all()
        for env in np.flatnonzero(step.alive[:, 0]):
            x, y = rt.places(batch.states[env], 1)[0]
            floor = np.pad(rt.floor_of(batch.states[env])[1:11, 1:11], 3, constant_values=grid.WALL)
            window = floor[y - 1 : y + 6, x - 1 : x + 6][::-1]
            expected = np.dstack([window >= APPLE, window == grid.AGENT, window == grid.WALL])
            np.testing.assert_array_equal(step.observations[env, 0], expected.ravel())


@slow
def test_an_agents_picture_hides_what_is_outside_its_window():
    state = staged([9, 9, 9, 9]).snapshot()
    other = staged([9, 0, 3, 9], [(1, 1), (6, 6), *CORNERS[2:]]).snapshot()
    assert rt.same_picture("commons", state, other, 0)
    assert not rt.same_picture("commons", state, other, None)


@slow
def test_restraint_harvests_more_than_the_patches_hold_and_beats_random():
    scripted, random = rt.returns("commons", range(4)), rt.returns("commons", episodes=1000)
    assert scripted.sum(axis=1).mean() > 2 * 36
    assert scripted.mean() > 1.4 * random.mean()
    rt.assert_mean_is_zero(random[:, 0] - random[:, 3])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("agents=9", "1 to 8"),
        ("patches=0", "1 to 4"),
        ("regrowth=0.5", "0 to 0.1"),
        ("sight=0", "1 to 9"),
    ],
)
def test_bad_options_name_the_valid_range(options, message):
    rt.assert_refused(f"commons({options})", message)
