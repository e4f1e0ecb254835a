import pytest

import envs
from envs.compiled.bodies import VX
from envs.compiled.particles import body, landmark
from tests.envs.games import real_time as rt


@pytest.mark.slow
@pytest.mark.parametrize("game", ["tag", "tag(chasers=2,runners=3,obstacles=1,steps=30)"])
def test_plays_step_for_step_as_mpe2(game):
    spec = envs.load_game(game).spec
    count = len(spec.agents)
    obstacles = [landmark(count, index) for index in range(spec.options["obstacles"])]
    paid = rt.assert_plays_as_its_twin(game, [body(seat) for seat in range(count)], obstacles)
    assert (paid[:, 0] > 0).any(), "no tag was compared"
    assert (paid[:, -1] % 10).any(), "no straying was compared"


def test_declares_its_teams_and_its_twin():
    spec = envs.load_game("tag(runners=2)").spec
    assert spec.sides == {"chasers": (0, 1, 2), "runners": (3, 4)}
    assert spec.twins == ("mpe/simple_tag-v4(num_good=2)",)


@pytest.mark.slow
def test_scripted_beats_random_on_both_sides():
    random = rt.returns("tag").mean(axis=0)
    assert rt.returns("tag", range(3))[:, 0].mean() > random[0] + 30
    assert rt.returns("tag", [3])[:, 3].mean() > random[3] + 8


@pytest.mark.slow
def test_a_runners_picture_hides_the_chasers_velocities():
    state = rt.started("tag").snapshot()
    moving = state.copy()
    moving[body(0) + VX] = 1
    assert rt.same_picture("tag", state, moving, 3)
    assert not rt.same_picture("tag", state, moving, None)


@pytest.mark.parametrize(
    ("options", "message"),
    [("chasers=0", "1 to 32"), ("runners=33", "1 to 32"), ("obstacles=-1", "0 to 16")],
)
def test_bad_options_name_the_valid_range(options, message):
    rt.assert_refused(f"tag({options})", message)
