import pytest

from envs.errors import UnsupportedError
from marl.policies.fixed import UniformPolicy
from tests.marl.learners.deep import CARTPOLE, learn, score

PENDULUM = "gymnasium:Pendulum-v1"


@pytest.mark.slow
def test_pendulum_swings_up_in_fewer_real_steps_than_without_a_model():
    planned = score(learn("cem", PENDULUM, 1600, {"width": 64}), PENDULUM, 4)
    model_free = score(learn("a2c", PENDULUM, 8000, {"width": 64}), PENDULUM, 4)
    assert planned > -450 > -800 > model_free  # Random: −1,200.


@pytest.mark.slow
def test_predicted_endings_are_enough_to_balance_the_pole():
    assert score(learn("cem", CARTPOLE, 800), CARTPOLE, 4) > 100  # Random: 22.


def test_warm_start_needs_a_planner():
    with pytest.raises(UnsupportedError, match="only from a cem player"):
        learn("cem", "kuhn", 1, setup={"init": UniformPolicy()})
