import numpy as np
import pytest

from envs.errors import UserError
from marl.policies.fixed import UniformPolicy
from marl.tabular.monte_carlo import first_visit
from marl.tabular.temporal_difference import td_zero
from tests.marl.tabular.toys import CLIFF, game, path, random_walk, trained


@pytest.mark.parametrize("limit", [np.inf, 4])
@pytest.mark.parametrize("predict", [td_zero, pytest.param(first_visit, marks=pytest.mark.slow)])
def test_the_random_walks_values_are_found_even_if_episodes_are_truncated(predict, limit):
    found = predict(random_walk(limit), UniformPolicy(), 400_000)
    assert [found.of(at) for at in range(1, 6)] == pytest.approx(np.arange(1, 6) / 6, abs=0.025)


@pytest.mark.slow
def test_each_seat_has_its_own_values():
    """With uniform play in Kuhn poker, the opener's first view is worth 1/8 on average."""
    found = td_zero("kuhn", UniformPolicy(), 500_000)
    opening = [np.r_[1, 0, np.eye(3)[card], np.zeros(6)] for card in range(3)]
    assert np.mean([found.of(view, "player_0") for view in opening]) == pytest.approx(
        1 / 8, abs=0.04
    )
    with pytest.raises(UserError, match="whose value"):
        found.of(opening[0])
    with pytest.raises(UserError, match="observes"):
        found.of([1], "player_0")


@pytest.mark.slow
def test_on_the_cliff_sarsa_takes_the_safe_path_and_q_learning_the_short_one():
    options = {"exploration": 0.1, "last_exploration": 0.1, "discount": 1.0, "greedy": True}
    short, safe = (
        path(CLIFF, trained(name, game(CLIFF), 30_000, **options).freeze())
        for name in ("q_learning", "sarsa")
    )
    edge = range(24, 36)
    assert short == [36, *edge, 47]
    assert safe[-1] == 47
    assert not set(safe) & set(edge[2:-2])
