from dataclasses import replace

import numpy as np
import pytest

import league
from envs.errors import UnsupportedError, UserError
from marl.recordings import load_recording
from marl.tabular.dynamic_programming import value_iteration
from marl.tabular.inverse import maximum_entropy
from tests.marl.tabular.toys import CLIFF, LAKE, game, model

pytestmark = pytest.mark.slow


def demonstrated(probabilities, folder, episodes):
    player = league.Player("expert", model(LAKE).policy(probabilities), game(LAKE))
    league.match(player, episodes=episodes, workers=0, record=folder / "games")
    return load_recording(folder / "games")


@pytest.mark.parametrize("wanted", [15, 7])
def test_the_recovered_reward_gives_the_demonstrators_policy(wanted, tmp_path):
    """The second demonstrator seeks a hole, for which the env pays nothing."""
    mdp = model(LAKE)
    aim = replace(mdp, rewards=(mdp.endings @ np.eye(16)[wanted]).reshape(16, 4))
    expert = value_iteration(aim).probabilities
    recording = demonstrated(expert, tmp_path, 200)
    found, shown = maximum_entropy(mdp, recording), np.unique(mdp.states_of(recording.decisions()))
    actions = value_iteration(found.mdp).probabilities.argmax(axis=1)
    assert len(shown) >= 4
    assert (expert[shown, actions[shown]] > 0).all()


def test_a_softly_optimal_demonstrators_weights_are_recovered(tmp_path):
    mdp, values, weights = model(LAKE), np.zeros(16), np.array([-4.0, 10.0])
    features = np.c_[np.isin(range(16), [5, 7, 11, 12]), np.arange(16) == 15].astype(float)
    true = replace(mdp, rewards=(mdp.endings @ features @ weights).reshape(16, 4))
    for _ in range(300):
        values = np.log(np.exp(true.action_values(values, 0.9)).sum(axis=1))
    recording = demonstrated(
        np.exp(true.action_values(values, 0.9) - values[:, None]), tmp_path, 500
    )
    found = maximum_entropy(mdp, recording, features=features, discount=0.9)
    assert found.weights == pytest.approx(weights, abs=2.5)

    with pytest.raises(UserError, match="does not have"):
        maximum_entropy(model(CLIFF), recording)
    with pytest.raises(UserError, match="features must"):
        maximum_entropy(mdp, recording, features=features[:3])
    with pytest.raises(UnsupportedError, match="one agent"):
        maximum_entropy(model("tic_tac_toe"), recording)
