import numpy as np
import pytest

import envs
from envs.compiled import grid
from envs.compiled.moves import LEFT, RIGHT, STAY, UP
from envs.games import hide_and_seek as game
from envs.games.hide_and_seek import BOX, BOXES, DOORS, FEATURES, LOCK, LOCKS, UNLOCK
from tests.envs.games import real_time as rt

NAME, PREPARATION = "hide_and_seek", 15
UNEVEN = "hide_and_seek(hiders=1,seekers=4,boxes=4,doors=1,size=14,sight=20,preparation=0)"
slow = pytest.mark.slow


def staged(places, boxes, clock=PREPARATION):
    """Return a game whose doors are at (5, 2) and (2, 5), with no screen."""
    batch = rt.started(NAME)
    state = batch.states[0]
    floor = rt.floor_of(state)
    floor[1:11, 1:11] = grid.EMPTY
    floor[5, 1:6] = floor[1:6, 5] = grid.WALL
    floor[2, 5] = floor[5, 2] = grid.EMPTY
    state[DOORS : DOORS + 2], state[grid.CLOCK] = (2 * grid.WIDTH + 5, 5 * grid.WIDTH + 2), clock
    rt.stand(state, *places)
    for box, (x, y) in enumerate(boxes):
        floor[y, x], state[BOXES + box] = BOX + box, y * grid.WIDTH + x
    return batch, state


def first_box(state):
    return divmod(int(state[BOXES]), grid.WIDTH)[::-1]


def visible(state, eye, cell, sight):
    """Line of sight by sampling points along the line between two cells' centres."""
    start, end = (np.array(divmod(int(one), grid.WIDTH)) for one in (eye, cell))
    if np.hypot(*(end - start)) > sight:
        return False
    line = np.linspace(start, end, 2003)
    solid = state[: grid.CELLS] >= grid.WALL
    solid[cell] = False
    if solid[np.rint(line).astype(int) @ (grid.WIDTH, 1)][abs(line % 1 - 0.5).min(1) > 1e-6].any():
        return False
    # Where the line goes through a corner, it is cut if both cells beside that corner are solid.
    parts = max(np.gcd(*(end - start)), 1)
    stride = (end - start) // parts
    if (stride % 2).all():
        for part in range(parts):
            corner, half = start + (part + 0.5) * stride, np.sign(stride) * (0.5, -0.5)
            if solid[np.rint([corner + half, corner - half]).astype(int) @ (grid.WIDTH, 1)].all():
                return False
    return True


@slow
@pytest.mark.parametrize("name", [NAME, UNEVEN])
def test_observations_and_rewards_follow_the_line_of_sight(name):
    batch = rt.started(name, 4)
    options, agents = batch.spec.options, len(batch.spec.agents)
    hiders, outcomes = options["hiders"], set()
    for step in rt.play(batch, [agents - 1]):
        for env in np.flatnonzero(step.alive[:, 0]):
            state, seen = batch.states[env], False
            cells = [*state[grid.AGENTS :][:agents], *state[BOXES:][: options["boxes"]]]
            for agent in range(agents):
                rows = step.observations[env, agent].reshape(-1, FEATURES)
                awake = agent < hiders or state[grid.CLOCK] >= options["preparation"]
                for row, cell in enumerate(cells):
                    mate = row < agents and (row < hiders) == (agent < hiders)
                    known = mate or (awake and visible(state, cells[agent], cell, options["sight"]))
                    assert rows[row].any() == known
                    seen |= known and row < hiders <= agent
            seeking = state[grid.CLOCK] > options["preparation"]
            assert step.rewards[env, 0] == (-1 if seen else 1) * seeking
            assert step.rewards[env].sum() == 0
            outcomes.add(step.rewards[env, 0])
    assert outcomes >= {-1, 1}


@slow
def test_moving_hidden_things_changes_neither_observation_nor_mask_nor_picture():
    seekers = (8, 8), (9, 9)
    one, state = staged([(1, 1), (2, 1), *seekers], [(2, 2), (3, 3)])
    two, other = staged([(4, 4), (1, 3), *seekers], [(3, 1), (2, 3)])
    other[LOCKS] = game.HIDERS
    first, second = rt.act(one, *[STAY] * 4), rt.act(two, *[STAY] * 4)
    np.testing.assert_array_equal(first.observations[0, 2:], second.observations[0, 2:])
    np.testing.assert_array_equal(first.masks[0, 2:], second.masks[0, 2:])
    assert rt.same_picture(NAME, state, other, 2)
    assert not rt.same_picture(NAME, state, other, None)


@slow
def test_an_entity_row_holds_its_kind_place_and_lock():
    batch, _ = staged([(2, 2), (1, 1), (9, 9), (8, 9)], [(3, 2), (4, 4)])
    rows = rt.act(batch, LOCK, STAY, STAY, STAY).observations[0, 0].reshape(-1, FEATURES)
    expected = np.zeros(FEATURES)
    expected[[game.IS_BOX, game.LOCKED_BY_HIDERS]] = 1
    expected[[game.X, game.Y, game.DX]] = -0.5, -0.7, 0.2
    np.testing.assert_allclose(rows[4], expected, atol=1e-6)
    assert rows[:, game.IS_SELF].tolist() == [1] + [0] * 8


@slow
def test_seekers_wait_out_the_preparation_and_the_observed_clock_terminates():
    batch = rt.started(NAME, 20)
    for clock, step in enumerate(rt.play(batch), 1):
        if clock < PREPARATION:
            assert not step.masks[:, 2:, 1:].any()
        elif clock < 50:
            assert step.masks[:, 2:, 1:].any(axis=2).all()
        assert step.rewards.any() == (clock > PREPARATION)
        assert step.terminated.all() == (clock == 50)


@slow
def test_a_box_is_pushed_until_it_meets_a_wall_or_another_box():
    batch, state = staged([(2, 3), (1, 1), (9, 9), (8, 9)], [(3, 3), (4, 4)])
    for _ in range(2):
        rt.act(batch, RIGHT, STAY, STAY, STAY)
        assert (rt.places(state, 1)[0], first_box(state)) == ((3, 3), (4, 3))
    rt.stand(state, (4, 2), (1, 1), (9, 9), (8, 9))
    rt.act(batch, UP, STAY, STAY, STAY)
    assert (rt.places(state, 1)[0], first_box(state)) == ((4, 2), (4, 3))


@slow
def test_a_locked_box_holds_until_its_own_side_unlocks_it():
    batch, state = staged([(4, 3), (1, 1), (5, 2), (9, 9)], [(4, 2), (2, 4)])
    step = rt.act(batch, LOCK, STAY, STAY, STAY)
    assert step.masks[0, [0, 2], LOCK:].tolist() == [[False, True], [False, False]]
    for attempt in UNLOCK, LOCK, LEFT:
        assert rt.act(batch, STAY, STAY, attempt, STAY).rewards.tolist() == [[1, 1, -1, -1]]
        assert (first_box(state), state[LOCKS]) == ((4, 2), game.HIDERS)
    rt.act(batch, UNLOCK, STAY, STAY, STAY)
    assert rt.act(batch, STAY, STAY, LEFT, STAY).rewards.tolist() == [[-1, -1, 1, 1]]
    assert first_box(state) == (3, 2)


@slow
@pytest.mark.parametrize("name", [NAME, UNEVEN])
def test_nothing_passes_through_a_wall_or_shares_a_cell(name):
    batch = rt.started(name, 100)
    agents, boxes = len(batch.spec.agents), batch.spec.options["boxes"]
    things = [*range(grid.AGENTS, grid.AGENTS + agents), *range(BOXES, BOXES + boxes)]
    walls, before = batch.states[:, : grid.CELLS] == grid.WALL, batch.states[:, things]
    for _ in rt.play(batch, [0, agents - 1]):
        cells = batch.states[:, things]
        assert ((batch.states[:, : grid.CELLS] == grid.WALL) == walls).all()
        assert not np.take_along_axis(walls, cells, axis=1).any()
        assert np.diff(np.sort(cells)).all()
        assert np.isin(abs(cells - before)[:, :agents], (0, 1, grid.WIDTH)).all()
        before = cells


@slow
def test_scripted_beats_random_on_both_sides():
    assert abs(rt.returns(NAME)[:, 0].mean()) < 10
    assert rt.returns(NAME, (0, 1))[:, 0].mean() > 25
    assert rt.returns(NAME, (2, 3))[:, 2].mean() > 22


def test_declares_teams_and_a_set_of_entities():
    spec = envs.load_game(NAME).spec
    assert spec.sides == {"hiders": (0, 1), "seekers": (2, 3)}
    assert spec.entity_sets
    assert spec.agents[0].observation_space.shape == (9, FEATURES)


@pytest.mark.parametrize(
    ("options", "message"),
    [("hiders=0", "1 to 4"), ("boxes=5", "0 to 4"), ("doors=3", "1 to 2"), ("size=9", "10 to 14")],
)
def test_bad_options_name_the_valid_range(options, message):
    rt.assert_refused(f"{NAME}({options})", message)
