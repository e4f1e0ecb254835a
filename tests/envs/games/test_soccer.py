import numpy as np
import pytest

import envs
from envs.compiled.bodies import BODY, VX, VY, X, Y
from envs.games import soccer
from envs.games.soccer import ACTION_NAMES, BALL, CLOCK, KICK, PLAYERS, SCORES, STAY, body
from tests.envs.games import real_time as rt

LENGTH, WIDTH, MOUTH = soccer.pitch(2)
LARGE = "soccer(team_size=5,goals=2)"
slow = pytest.mark.slow


def staged(x, y, vx=0, vy=0, game="soccer"):
    """Return a game with the ball here, and the players out of its way along the top wall."""
    batch = rt.started(game)
    state = batch.states[0]
    state[BALL : BALL + 4] = x, y, vx, vy
    for agent in range(len(batch.spec.agents)):
        state[body(agent) + X], state[body(agent) + Y] = 0.16 * agent - 0.7, 0.5
    return batch, state


@slow
@pytest.mark.parametrize("scripted", [(), range(4)])
def test_is_zero_sum_and_favours_no_side(scripted):
    returns = rt.returns("soccer", scripted, 1000)
    assert (returns == returns[:, :1] * [1, 1, -1, -1]).all()
    assert (returns[:, 0] != 0).mean() > 0.15
    rt.assert_mean_is_zero(returns[:, 0])


@slow
@pytest.mark.parametrize("game", ["soccer", LARGE])
def test_each_team_sees_and_does_what_the_other_would_in_a_mirror(game):
    batch, mirror = rt.started(game, 40), rt.started(game, 40)
    size = batch.spec.options["team_size"]
    for _ in range(100):
        mirror.states[:] = batch.states
        mirror.states[:, PLAYERS:] = np.roll(batch.states[:, PLAYERS:], size * BODY, axis=1)
        mirror.states[:, SCORES : SCORES + 2] = batch.states[:, [SCORES + 1, SCORES]]
        mirror.states[:, BALL + X :: BODY] *= -1
        mirror.states[:, BALL + VX :: BODY] *= -1
        actions = batch.scripted_actions()
        step, mirrored = batch.step(actions), mirror.step(np.roll(actions, size, axis=1))
        np.testing.assert_array_equal(step.rewards, np.roll(mirrored.rewards, size, axis=1))
        going = step.rewards[:, 0] == 0  # A kick-off is random.
        swapped = np.roll(mirrored.observations, size, axis=1)
        np.testing.assert_allclose(step.observations[going], swapped[going], atol=1e-3)


@slow
@pytest.mark.parametrize("game", ["soccer", LARGE])
def test_nothing_passes_through_a_wall(game):
    batch = rt.started(game, 100)
    length, width, mouth = soccer.pitch(batch.spec.options["team_size"])
    for step in rt.play(batch, range(3)):
        x, y = abs(batch.states[:, BALL + X :: BODY]), abs(batch.states[:, BALL + Y :: BODY])
        assert (y < width).all()
        assert (x + y < length + width - soccer.CORNER).all()
        assert (x[:, 1:] < length).all()
        assert (y[x[:, 0] > length, 0] <= mouth).all()
        assert abs(step.observations).max() <= 3


@slow
def test_a_ball_in_the_mouth_is_a_goal_and_one_beside_it_bounces():
    batch, _ = staged(LENGTH - 0.05, MOUTH - 0.05, 0.1)
    step = rt.act(batch, *[STAY] * 4)
    assert step.rewards.tolist() == [[1, 1, -1, -1]]
    assert step.terminated.all()
    batch, state = staged(LENGTH - 0.05, -MOUTH - 0.05, 0.1)
    assert not rt.act(batch, *[STAY] * 4).rewards.any()
    assert state[BALL + VX] < 0


@slow
def test_play_restarts_from_the_middle_until_a_team_has_the_goals():
    batch, state = staged(-1.29, 0, -0.1, game=LARGE)
    step = rt.act(batch, *[STAY] * 10)
    assert step.rewards.tolist() == [[-1] * 5 + [1] * 5]
    assert not step.done[0]
    assert (state[BALL + X], *state[SCORES : SCORES + 2]) == (0, 0, 1)


@slow
@pytest.mark.parametrize(("gap", "kicked"), [(0.12, True), (0.2, False)])
def test_a_kick_sends_a_ball_in_reach_straight_away(gap, kicked):
    batch, state = staged(0, 0)
    state[body(1) + X], state[body(1) + Y] = -0.6 * gap, -0.8 * gap
    rt.act(batch, STAY, KICK, STAY, STAY)
    expected = np.array([0.6, 0.8]) * 0.136 * kicked
    np.testing.assert_allclose(state[[BALL + VX, BALL + VY]], expected, atol=0.002)


@slow
@pytest.mark.parametrize("start", np.linspace(-0.3, -0.14, 5))
def test_the_fastest_ball_does_not_pass_through_a_player(start):
    batch, state = staged(start, 0, soccer.BALL_TOP_SPEED)
    state[body(3) + X] = state[body(3) + Y] = 0
    for _ in range(4):
        rt.act(batch, *[STAY] * 4)
    assert state[BALL + VX] < 0


@slow
def test_the_clock_is_observed_so_running_out_of_time_is_a_draw():
    batch, state = staged(0, 0)
    state[CLOCK] = 148
    assert rt.act(batch, *[STAY] * 4).observations[0, 0, 3] == pytest.approx(1 / 150)
    step = rt.act(batch, *[STAY] * 4)
    assert step.terminated.all()
    assert not step.rewards.any()


@slow
@pytest.mark.parametrize("team", [(0, 1), (2, 3)])
def test_scripted_beats_random(team):
    assert rt.returns("soccer", team)[:, team].mean() > 0.85


def test_declares_teams_and_roles():
    spec = envs.load_game("soccer(team_size=3)").spec
    assert spec.sides == {"left": (0, 1, 2), "right": (3, 4, 5)}
    assert [agent.role for agent in spec.agents] == ["keeper", "defender", "striker"] * 2


@pytest.mark.parametrize(
    ("agent", "keys", "action"),
    [
        (0, {"right"}, "forward"),
        (2, {"right"}, "back"),
        (2, {"left", "up"}, "forward up"),
        (0, {"left", "right"}, "stay"),
        (0, {"down", "space"}, "kick"),
    ],
)
def test_keys_go_by_the_screen_for_both_teams(agent, keys, action):
    assert ACTION_NAMES[rt.painter("soccer").held(None, agent, keys)] == action


@pytest.mark.parametrize(
    ("options", "message"),
    [("team_size=6", "1 to 5"), ("goals=0", "1 to 100"), ("steps=0", "1 to 100,000")],
)
def test_bad_options_name_the_valid_range(options, message):
    rt.assert_refused(f"soccer({options})", message)
