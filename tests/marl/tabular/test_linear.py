from dataclasses import replace

import numpy as np
import pytest
from gymnasium import spaces

import league
from envs.distinct import view_keys
from envs.errors import UserError
from marl.errors import DivergedError
from marl.policies.fixed import UniformPolicy
from marl.policies.linear import restored
from marl.policies.table import TablePolicy
from marl.tabular.features import MOST_FEATURES, Features
from marl.tabular.linear import semi_gradient_td
from tests.marl.tabular.toys import LAKE, ArrayGame, game, model, quick, random_walk, trained


def spec_seeing(space):
    spec = random_walk().spec
    return replace(spec, agents=(replace(spec.agents[0], observation_space=space),))


def test_fourier_features_are_cosines_of_the_scaled_observation():
    features = Features.of(spec_seeing(spaces.Box(-2, 2, (2,))), "fourier", 3)
    found = features(np.array([[-1.0, 0.4]]), np.zeros(1, int))[0]
    expected = [np.cos(np.pi * (0.25 * a + 0.6 * b)) for a in range(4) for b in range(4)]
    assert sorted(found) == pytest.approx(sorted(expected), abs=1e-5)


def test_radial_features_are_gaussians_that_sum_to_one():
    features = Features.of(spec_seeing(spaces.Box(0, 10, (1,))), "radial", 2)
    bumps = np.exp(-((0.3 - np.array([0, 0.5, 1])) ** 2) / (2 * 0.25**2))
    found = features(np.array([[3.0]]), np.zeros(1, int))[0]
    assert found == pytest.approx(bumps / bumps.sum(), abs=1e-5)


@pytest.mark.parametrize("basis", ["fourier", "radial", "plain"])
def test_many_unbounded_inputs_get_a_bounded_basis_that_tells_them_apart(basis):
    features = Features.of(spec_seeing(spaces.Box(-np.inf, np.inf, (30,))), basis)
    found = features(np.array([[0.0] * 30, [1.0] * 30, [-1e30] * 30]), np.zeros(3, int))
    assert found.shape == (3, features.size)
    assert features.size <= MOST_FEATURES
    assert np.abs(found).max() <= 1
    assert len(np.unique(found, axis=0)) == 3


@pytest.mark.slow
@pytest.mark.parametrize("basis", ["fourier", "radial"])
def test_semi_gradient_td_fits_the_random_walk(basis):
    line = Features.of(spec_seeing(spaces.Box(0, 6, (1,))), basis)

    def features(observations, agents):
        return line(observations.argmax(axis=1)[:, None], agents)

    weights = semi_gradient_td(random_walk(), UniformPolicy(), features, 400_000)
    values = features(np.eye(7)[1:6], np.zeros(5, int)) @ weights[0]
    assert values == pytest.approx(np.arange(1, 6) / 6, abs=0.03)


def staying(chance):
    keys = view_keys(np.eye(2, dtype=np.int8), np.ones((2, 2), bool), np.zeros(2, int))
    return TablePolicy(keys, np.array([[chance, 1 - chance]] * 2), np.dtype(np.int8), False)


def theta_after(steps, behaviour):
    """A state worth θ leads to one worth 2θ, where action 1 ends the episode. Nothing pays."""

    def move(states, actions, rng):
        return np.ones_like(states), 0, (states == 1) & (actions == 1)

    toy = ArrayGame(2, 2, lambda envs: np.zeros(envs, int), move)
    options = {"discount": 0.99, "behaviour": behaviour, "weights": np.ones(1)}
    return semi_gradient_td(toy, staying(0.95), lambda seen, _: seen @ [[1], [2]], steps, **options)


@pytest.mark.slow
def test_theta_to_two_theta_diverges_off_policy_and_not_on_policy():
    assert abs(theta_after(50_000, None).item()) < 1e-3
    assert theta_after(10_000, staying(0.3)).item() > 10
    with pytest.raises(DivergedError):
        theta_after(1_000_000, staying(0.3))


@pytest.mark.slow
def test_features_of_the_wrong_shape_are_refused():
    with pytest.raises(UserError, match="must have shape"):
        semi_gradient_td(random_walk(), UniformPolicy(), lambda seen, _: seen[:, 0], 100)


@pytest.mark.slow
@pytest.mark.parametrize("basis", ["fourier", "radial"])
def test_linear_sarsa_drives_the_car_up_the_mountain(basis):
    car = game("gymnasium:MountainCar-v0")
    policy = trained("linear_sarsa", car, 100_000, basis=basis, envs=16).freeze()
    result = league.match(league.Player("car", policy, car), episodes=16, workers=0)
    assert result.returns[0] > -165  # Random play never arrives, and gets −200.


@pytest.mark.slow
def test_a_stored_linear_player_acts_the_same_and_fits_only_its_game():
    mdp, policy = model(LAKE), trained("linear_sarsa", quick(LAKE), 20_000, envs=64).freeze()
    again = restored(policy.stored(), game(LAKE).spec, ())
    assert policy.weights.any()
    assert np.array_equal(mdp.probabilities(again), mdp.probabilities(policy))
    with pytest.raises(ValueError, match="expected bounds"):
        restored(policy.stored(), random_walk().spec, ())
