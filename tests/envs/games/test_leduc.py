import pytest

from envs.games.leduc import CARDS, PUBLIC
from tests.envs.games.originals import assert_plays_like_openspiel, tree_of, uniform_play

pytestmark = pytest.mark.slow


def test_plays_like_openspiel():
    assert_plays_like_openspiel("leduc", lambda state: state[[CARDS, CARDS + 1, PUBLIC]], 1000)


def test_tree_has_the_known_values():
    tree = tree_of("leduc")
    assert len(tree.set_views) == 936
    assert uniform_play(tree).nash_conv == pytest.approx(4.747222, abs=1e-6)
