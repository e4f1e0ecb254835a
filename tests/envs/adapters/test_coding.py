import numpy as np
import pytest
from gymnasium import spaces

from envs import GameError, UnsupportedError, UserError, load_game
from tests.envs.adapters.toy_envs import Echo, Scripted

PIXELS = spaces.Box(0, 255, (4, 3, 3), np.uint8)
NESTED = spaces.Dict(
    z=spaces.Tuple([spaces.Discrete(3, start=-1), spaces.Box(-1, 1, (2, 2))]),
    a=spaces.MultiDiscrete([2, 3], start=[1, 5]),
)


def received(actions, given, mask=None):
    """Return what an env is handed when a batch is given each action in turn."""
    log = []
    with load_game(lambda: Echo(actions=actions, mask=mask, received=log)).batch(1) as batch:
        batch.reset()
        log.clear()
        for action in given:
            batch.step(batch.random_actions() if action is None else [action])
    assert all(actions.contains(action) for action in log)
    return [np.asarray(action).tolist() for action in log]


@pytest.mark.parametrize(
    ("space", "dtype"),
    [
        (PIXELS, np.uint8),
        (NESTED, np.float32),
        (spaces.Box(-5, 5, (), np.float64), np.float32),
        (spaces.Discrete(4, start=2), np.int8),
        (spaces.MultiBinary([2, 3]), np.int8),
        (spaces.Tuple([PIXELS, spaces.Discrete(2)]), np.uint8),
        (spaces.Text(5), np.float32),
        (spaces.OneOf([spaces.Discrete(2), spaces.Box(0, 1, (3,))]), np.float32),
    ],
)
def test_an_observation_is_laid_out_as_gymnasium_flattens_it(space, dtype):
    space.seed(0)
    shown = space.sample()
    observed = load_game(lambda: Echo(space, shown=shown)).batch(1).reset().observations
    assert observed.dtype == dtype
    assert observed[0, 0] == pytest.approx(spaces.flatten(space, shown))


def test_a_mask_is_taken_out_of_a_dict_whose_other_parts_keep_their_order():
    space = spaces.Dict(
        [*NESTED.items(), ("action_mask", spaces.MultiBinary(2))],
    )
    space.seed(0)
    shown = space.sample() | {"action_mask": np.array([0, 1])}
    game = load_game(lambda: Echo(space, shown=shown))
    step = game.batch(1).reset()
    assert game.spec.agents[0].observation_space == NESTED
    assert step.observations[0, 0] == pytest.approx(spaces.flatten(NESTED, shown))
    assert step.masks.tolist() == [[[False, True]]]


def test_a_board_game_has_the_spaces_and_roles_of_its_compiled_twin():
    assert load_game("classic/tictactoe-v3").spec.agents == load_game("tic_tac_toe").spec.agents


def test_choices_count_from_the_start_of_their_space():
    assert received(spaces.Discrete(3, start=-1), [0, 2]) == [-1, 1]
    grid = spaces.MultiDiscrete([[2, 3], [4, 5]], start=[[0, 10], [20, 30]])
    assert received(grid, [[1, 2, 3, 4]]) == [[[1, 12], [23, 34]]]
    assert received(spaces.MultiBinary(3), [[1, 0, 1]]) == [[1, 0, 1]]


def test_a_box_action_is_clipped_and_an_integer_one_rounded():
    assert received(spaces.Box(-1, 1, (2, 1)), [[-3, 0.5]]) == [[[-1], [0.5]]]
    assert received(spaces.Box(0, 5, (2,), np.int64), [[2.7, 9]]) == [[3, 5]]


def test_random_box_actions_fill_their_bounds_and_survive_having_none():
    space = spaces.Box(np.float32([2, -np.inf, 0]), np.float32([4, np.inf, np.inf]))
    drawn = np.array(received(space, [None] * 200))
    assert drawn.mean(axis=0)[:2] == pytest.approx([3, 0], abs=0.2)
    assert drawn.std(axis=0)[:2] == pytest.approx([1 / 3**0.5, 1], abs=0.15)


@pytest.mark.parametrize(
    ("space", "mask", "legal"),
    [
        (spaces.MultiDiscrete([2, 3]), (np.int8([0, 1]), np.int8([1, 0, 1])), {(1, 0), (1, 2)}),
        (spaces.MultiDiscrete([2, 3]), np.int8([0, 1, 1, 0, 1]), {(1, 0), (1, 2)}),
        (spaces.MultiBinary(3), np.int8([0, 1, 2]), {(0, 1, 0), (0, 1, 1)}),
    ],
)
def test_random_actions_are_exactly_those_that_a_mask_allows(space, mask, legal):
    assert set(map(tuple, received(space, [None] * 40, mask))) == legal


def test_one_legal_action_among_thousands_is_always_drawn():
    assert set(received(spaces.Discrete(4672), [None] * 5, np.arange(4672) == 4000)) == {4000}


@pytest.mark.parametrize("action", [[0, 0], [1, 3], [1, 0.5], [1, -1], [1, np.nan]])
def test_a_masked_or_impossible_part_is_illegal(action):
    with pytest.raises(UserError, match=r"Illegal action .* by agent_0"):
        received(spaces.MultiDiscrete([2, 3]), [action], np.int8([0, 1, 1, 1, 1]))


def test_agents_may_act_in_different_kinds_of_space():
    log = []

    class Mixed(Scripted):
        def action_space(self, agent):
            return spaces.Discrete(3) if agent == "a" else spaces.Box(-1, 1, (2,))

    batch = load_game(lambda: Mixed(on_step=lambda env: log.append(env.actions))).batch(1)
    batch.reset()
    batch.step([[[2, 0], [0.5, -4]]])
    assert (log[-1]["a"], log[-1]["b"].tolist()) == (2, [0.5, -1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"observations": spaces.Sequence(PIXELS)}, "agent_0 observes Sequence"),
        ({"observations": spaces.Dict(a=spaces.Graph(PIXELS, None))}, "agent_0 observes .*Graph"),
        ({"observations": spaces.Discrete(10**9)}, "agent_0 observes Discrete"),
        ({"actions": spaces.Tuple([spaces.Discrete(2)])}, "agent_0 acts in Tuple"),
        ({"actions": spaces.Discrete(10**9)}, "agent_0 acts in Discrete"),
    ],
)
def test_a_space_that_no_policy_fits_is_refused_at_loading(options, message):
    with pytest.raises(UnsupportedError, match=message):
        load_game(lambda: Echo(**options))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"observations": PIXELS}, "observation of agent_0 does not fit"),
        ({"observations": spaces.Discrete(3), "shown": -1}, "observation of agent_0 does not fit"),
        ({"shown": np.array([np.nan])}, "observation of agent_0 holds NaN"),
        ({"mask": [1, 1, 1]}, "mask of agent_0 has 3 entries"),
    ],
)
def test_a_value_that_breaks_its_space_is_reported(options, message):
    with pytest.raises(GameError, match=message):
        load_game(lambda: Echo(**options))
