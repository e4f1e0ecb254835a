import pytest

import envs
from envs.games.kuhn import CARDS
from tests.envs.games.originals import assert_plays_like_openspiel, tree_of, uniform_play


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize("players", [2, slow(3), slow(4), slow(10)])
def test_plays_like_openspiel(players):
    assert_plays_like_openspiel(f"kuhn(players={players})", lambda state: state[CARDS:])


@pytest.mark.parametrize(("players", "sets", "nash_conv"), [(2, 12, 11 / 12), slow(3, 48, 2.0625)])
def test_tree_has_the_known_values(players, sets, nash_conv):
    tree = tree_of(f"kuhn(players={players})")
    assert len(tree.set_views) == sets
    assert uniform_play(tree).nash_conv == pytest.approx(nash_conv)


@pytest.mark.parametrize("players", [1, 11])
def test_a_bad_player_count_names_the_range(players):
    with pytest.raises(envs.UserError, match="players must be from 2 to 10"):
        envs.load_game("kuhn", players=players)
