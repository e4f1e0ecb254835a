import pytest

from tests.envs.games.originals import assert_plays_like_openspiel, play

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", ["phantom_ttt", "phantom_ttt(abrupt=true)"])
def test_plays_like_openspiel(name):
    assert_plays_like_openspiel(name, dealt=None, episodes=500)


def test_the_first_move_is_hidden_from_the_second_player():
    steps = [play("phantom_ttt", cell) for cell in range(9)]
    assert len({step.observations.tobytes() + step.masks.tobytes() for step in steps}) == 1
