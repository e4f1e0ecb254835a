import pytest

from marl.tabular.dynamic_programming import policy_evaluation
from tests.marl.tabular.toys import CLIFF, LAKE, model, path, quick, trained

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("seed", range(3))
def test_planning_solves_the_cliff_with_a_third_of_the_steps_that_fail_q_learning(seed):
    def length(name, steps, **options):
        learner = trained(name, quick(CLIFF), steps, seed=seed, envs=1, **options)
        return len(path(CLIFF, learner.freeze())) - 1

    assert length("dyna_q", 1000, planning=50) == 13
    assert length("q_learning", 3000) > 13


def test_the_model_holds_chance_outcomes_in_their_proportions():
    policy = trained("dyna_q", quick(LAKE), 100_000, envs=64).freeze()
    assert policy_evaluation(model(LAKE), policy, 0.99)[0] > 0.52  # The best is 0.542.
