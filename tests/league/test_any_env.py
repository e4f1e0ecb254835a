import pytest

import league
from docs import compatibility

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("name", "encoder"),
    [
        ("classic/connect_four-v3", "cnn"),  # Turns and masks.
        ("classic/rps-v2", "mlp"),  # Discrete observations.
        ("classic/texas_holdem_no_limit-v6", "mlp"),  # An agent acts twice in a row.
        ("mpe/simple_speaker_listener-v4", "mlp"),  # Agents with different spaces.
        ("butterfly/cooperative_pong-v6(max_cycles=20)", "cnn"),  # Pixels.
        ("butterfly/knights_archers_zombies-v11(max_cycles=200)", "mlp"),  # Deaths.
        ("sisl/multiwalker-v10(max_cycles=20)", "mlp"),  # Continuous actions.
        ("openspiel:goofspiel(num_cards=4)", "mlp"),  # Simultaneous moves and chance.
        ("gymnasium:CartPole-v1", "mlp"),  # One agent.
    ],
)
def test_env_trains_freezes_plays_and_draws(name, encoder):
    row = compatibility.check(name, steps=400)
    assert (row[2], row[-1]) == (encoder, "yes")


def test_agents_that_join_in_mid_episode_train(tmp_path):
    game = "pettingzoo.test.example_envs.generated_agents_env_v0:env"
    assert league.train(game, tmp_path, steps=1500, freezes=2, workers=0).players == 3
    assert league.match(tmp_path, "random", game=game, episodes=4, workers=0).episodes == 4


def test_env_whose_episodes_never_end_trains_and_stays_unrated(tmp_path):
    game = "pettingzoo.test.example_envs.generated_agents_parallel_v0:parallel_env"
    league.train(game, tmp_path, steps=1500, freezes=2, workers=0)
    assert [player.rating for player in league.standings(tmp_path).players] == [None] * 3


def test_cartpole_is_learned_as_a_game_with_one_agent(tmp_path):
    league.train("gymnasium:CartPole-v1", tmp_path, steps=100_000, freezes=2, workers=0)
    assert league.match(tmp_path, episodes=20, workers=0).returns[0] > 150
