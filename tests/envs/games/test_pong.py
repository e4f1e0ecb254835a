import numpy as np
import pytest

from envs.games import pong
from envs.games.pong import BALL_VX, BALL_VY, BALL_X, BALL_Y, CLOCK, PADDLES, SCORES, STAY
from tests.envs.games import real_time as rt

PIXELS = "pong(pixels=True,points=3)"


def staged(x, y, vx, vy, game="pong"):
    batch = rt.started(game)
    batch.states[0, [BALL_X, BALL_Y, BALL_VX, BALL_VY]] = x, y, vx, vy
    return batch


def test_is_zero_sum_and_favours_no_side():
    returns = rt.returns("pong", episodes=4000)
    assert (returns.sum(axis=1) == 0).all()
    assert (abs(returns) == 1).all()
    rt.assert_mean_is_zero(returns[:, 0])


@pytest.mark.parametrize("game", ["pong", pytest.param(PIXELS, marks=pytest.mark.slow)])
def test_each_player_sees_what_the_other_would_in_a_mirror(game):
    batch, mirror = rt.started(game, 50), rt.started(game, 50)
    for _ in range(60):
        mirror.states[:] = batch.states
        mirror.states[:, [BALL_X, BALL_VX]] *= -1
        for pair in PADDLES, SCORES:
            mirror.states[:, pair : pair + 2] = batch.states[:, [pair + 1, pair]]
        actions = batch.random_actions()
        step, mirrored = batch.step(actions), mirror.step(actions[:, ::-1])
        np.testing.assert_array_equal(step.rewards, mirrored.rewards[:, ::-1])
        rally = step.rewards[:, 0] == 0  # A serve is random.
        np.testing.assert_array_equal(step.observations[rally], mirrored.observations[rally, ::-1])


def test_ball_and_paddles_stay_between_the_walls():
    batch = rt.started("pong", 200)
    for step in rt.play(batch, [0]):
        assert abs(batch.states[:, BALL_Y]).max() <= pong.HEIGHT - pong.BALL_SIZE
        assert abs(batch.states[:, PADDLES : PADDLES + 2]).max() <= pong.HEIGHT - pong.PADDLE_LENGTH
        assert abs(step.observations).max() <= 2


@pytest.mark.parametrize("y", [-0.15, 0, 0.15])
def test_even_the_fastest_ball_bounces_off_a_paddle_at_an_angle_set_by_where_it_struck(y):
    batch = staged(0.88, y, pong.TOP_SPEED, 0)
    assert not rt.act(batch, STAY, STAY).rewards.any()
    assert batch.states[0, BALL_VX] == -pong.TOP_SPEED
    assert np.sign(batch.states[0, BALL_VY]) == np.sign(y)


def test_a_miss_scores_for_the_other_player():
    step = rt.act(staged(0.88, 0.3, 0.2, 0), STAY, STAY)
    assert step.rewards.tolist() == [[1, -1]]
    assert step.terminated.all()


def test_the_unseen_time_limit_truncates():
    batch = rt.started("pong")
    batch.states[0, CLOCK] = 999
    assert rt.act(batch, STAY, STAY).truncated.all()


@pytest.mark.slow
def test_a_match_goes_on_until_someone_has_the_points():
    batch = rt.started(PIXELS, 20)
    won = sum((step.rewards > 0).astype(int) for step in rt.play(batch))
    assert (won.max(axis=1) == 3).all()
    assert (won.min(axis=1) < 3).all()


@pytest.mark.slow
def test_one_image_tells_where_the_ball_is_and_how_it_moves():
    batch = staged(0.21, -0.33, -0.08, 0.05, PIXELS)
    image = rt.act(batch, STAY, STAY).observations[0, 0].reshape(24, 32, 3)
    assert image.dtype == np.uint8
    rows, columns = np.indices((24, 32)) + 0.5
    ball, trail = (
        np.array([np.average(axis, weights=image[..., channel]) for axis in (columns, rows)])
        for channel in (pong.BALL_CHANNEL, pong.TRAIL_CHANNEL)
    )
    np.testing.assert_allclose((ball - (16, 12)) / (16, -16), (0.13, -0.28), atol=0.002)
    np.testing.assert_allclose((ball - trail) / (32, -32), (-0.08, 0.05), atol=0.002)
    assert not rt.same_picture(PIXELS, batch.snapshot(), rt.started(PIXELS).snapshot(), 1)


@pytest.mark.parametrize("seat", [0, 1])
def test_scripted_beats_random(seat):
    assert rt.returns("pong", [seat])[:, seat].mean() > 0.65


@pytest.mark.parametrize(
    ("options", "message"),
    [("points=0", "1 to 21"), ("steps=0", "1 to 100,000"), ("pixels=2", "true or false")],
)
def test_bad_options_name_the_valid_range(options, message):
    rt.assert_refused(f"pong({options})", message)
