import pytest

from tests.envs.games.originals import assert_plays_like_pettingzoo, tree_of, uniform_play


def test_plays_like_pettingzoo():
    results = assert_plays_like_pettingzoo("tic_tac_toe", episodes=150)
    assert min(results.values()) > 5


@pytest.mark.slow
def test_best_responses_to_uniform_play_earn_the_known_values():
    tree = tree_of("tic_tac_toe")
    result = uniform_play(tree)
    assert len(tree.view_agents) == 4520
    assert result.returns + result.gains == pytest.approx([0.994792, 0.924868], abs=1e-6)
