import numpy as np
import pytest

from marl.policies.fixed import UniformPolicy
from marl.tabular.dynamic_programming import policy_evaluation, value_iteration
from marl.tabular.monte_carlo import first_visit
from tests.marl.tabular.toys import LAKE, ArrayGame, model, quick, trained

pytestmark = pytest.mark.slow
GOING_ON = [0, 1, 2, 3, 4, 6, 8, 9, 10, 13, 14]


def test_first_visit_prediction_reaches_dynamic_programmings_values():
    mdp = model(LAKE)
    policy = mdp.policy(0.8 * value_iteration(mdp).probabilities + 0.05)
    found = first_visit(quick(LAKE), policy, 1_000_000, discount=0.95)
    expected = policy_evaluation(mdp, policy, 0.95)[GOING_ON]
    assert [found.of(state) for state in GOING_ON] == pytest.approx(expected, abs=0.012)
    assert np.isnan(found.of(5))


def test_only_an_episodes_first_visit_counts():
    """Episodes stay in state 1 for exactly three steps, so every visit's mean would be 2."""
    clock = iter(range(1, 10**6))

    def move(states, actions, rng):
        return states, 1, np.full(len(states), next(clock) % 3 == 0)

    toy = ArrayGame(2, 1, lambda envs: np.ones(envs, int), move)
    assert first_visit(toy, UniformPolicy(), 500).of(1) == pytest.approx(3)


@pytest.mark.parametrize("off_policy", [False, True])
def test_control_reaches_the_best_soft_policys_values_or_off_policy_the_optimal_ones(off_policy):
    """The lake is less slippery, since the weights of long episodes need far more samples."""
    lake, epsilon = f"{LAKE}(success_rate=0.8)", 0.3
    mdp, values = model(lake), np.zeros(16)
    for _ in range(300):
        soft = mdp.action_values(values, 0.9)
        values = (1 - epsilon) * soft.max(axis=1) + epsilon * soft.mean(axis=1)
    optimal = mdp.action_values(value_iteration(mdp, 0.9).values, 0.9)
    options = {"exploration": epsilon, "last_exploration": epsilon, "off_policy": off_policy}
    rates = {"discount": 0.9, "step_size": 0.002}
    table = trained("monte_carlo", quick(lake), 2_000_000, envs=1024, **options, **rates).table
    learned = table["values"][table.find(mdp.views)]
    assert np.abs(soft - optimal)[GOING_ON].mean() > 0.1
    assert np.abs(learned - (optimal if off_policy else soft))[GOING_ON].mean() < 0.015
