import numpy as np
import pytest

import envs
from envs.compiled.bodies import VX
from envs.compiled.particles import body, landmark
from tests.envs.games import real_time as rt


@pytest.mark.parametrize(
    "game",
    ["spread", pytest.param("spread(agents=5,local_ratio=0.2,steps=9)", marks=pytest.mark.slow)],
)
def test_plays_step_for_step_as_mpe2(game):
    count = envs.load_game(game).spec.options["agents"]
    seats = range(count)
    paid = rt.assert_plays_as_its_twin(
        game, [body(seat) for seat in seats], [landmark(count, seat) for seat in seats]
    )
    assert np.ptp(paid, axis=1).any(), "no bump was compared"


def test_names_its_twin_with_matching_options():
    assert envs.load_game("spread").spec.twins == ("mpe/simple_spread-v4",)
    twins = envs.load_game("spread(agents=4,steps=50)").spec.twins
    assert twins == ("mpe/simple_spread-v4(N=4,max_cycles=50)",)


def test_scripted_returns_about_minus_eight_and_random_far_less():
    assert rt.returns("spread", range(3), 1000).mean() == pytest.approx(-8, abs=0.4)
    assert rt.returns("spread").mean() < -23


def test_agents_on_the_very_same_spot_stay_finite():
    batch = rt.started("spread")
    batch.states[0, body(1) : body(2)] = batch.states[0, body(0) : body(1)]
    assert np.isfinite(rt.act(batch, 0, 0, 0).observations).all()


def test_an_agents_picture_hides_the_others_velocities():
    state = rt.started("spread").snapshot()
    moving = state.copy()
    moving[body(1) + VX] = 1
    assert rt.same_picture("spread", state, moving, 0)
    assert not rt.same_picture("spread", state, moving, 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [("agents=0", "1 to 100"), ("local_ratio=1.5", "0 to 1"), ("steps=0", "1 to 100,000")],
)
def test_bad_options_name_the_valid_range(options, message):
    rt.assert_refused(f"spread({options})", message)
