import pytest

import envs
from envs.games.liars_dice import DICE
from tests.envs.games.originals import assert_plays_like_openspiel, tree_of, uniform_play

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", ["liars_dice", "liars_dice(dice=3,sides=4)"])
def test_plays_like_openspiel(name):
    assert_plays_like_openspiel(name, lambda state: state[DICE:], 1000)


def test_tree_has_the_known_values():
    tree = tree_of("liars_dice")
    assert len(tree.set_views) == 24_576
    assert uniform_play(tree).nash_conv == pytest.approx(1.561489, abs=1e-6)


def test_sorting_a_hand_keeps_the_dice_fair():
    batch = envs.make_batch("liars_dice(dice=3,sides=4)", 20_000)
    faces = batch.reset().observations[:, 0, 2:14].reshape(-1, 3, 4).sum(axis=1)
    assert faces.mean(axis=0) == pytest.approx([0.75] * 4, abs=0.02)
    assert (faces == 3).any(axis=1).mean() == pytest.approx(1 / 16, abs=0.007)


def test_bad_options_name_the_range():
    with pytest.raises(envs.UserError, match="dice must be from 1 to 5"):
        envs.load_game("liars_dice(dice=0)")
