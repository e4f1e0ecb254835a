from contextlib import closing

import numpy as np
import pytest

from envs import load_game
from envs.errors import UnsupportedError, UserError
from league.evaluation.arena import Arena
from marl.errors import DivergedError
from marl.learners.learner import Setup
from marl.learners.ppo import Ppo
from marl.policies.restoring import restore
from marl.settings import NetworkSettings, PpoSettings
from tests import tiny_games as tiny

pytestmark = pytest.mark.slow


def learn(game, iterations, network=None, seed=0, **options):
    """Return each agent's mean return after training, by a player that was stored and restored."""
    game, rng = load_game(game), np.random.default_rng(seed)
    settings = PpoSettings(**{"rollout": 512, "envs": 32, "minibatch": 128} | options)
    network = NetworkSettings(**{"width": 32} | (network or {}))
    with closing(Ppo(Setup(game, network=network, seed=seed, workers=0), settings)) as ppo:
        for at in range(iterations):
            ppo.iterate(at / iterations, rng, lambda steps: False)
        policy = restore(ppo.freeze().stored(), game.spec, [network.encoder])
    with Arena(game, workers=0) as arena:
        return arena.play([[policy] * len(game.spec.agents)], [400], rng)[0].means


def test_memory_game_is_not_solved_without_memory():
    assert learn(tiny.Memory, 25)[0] < 0.6


@pytest.mark.parametrize("network", [{"recurrent": True}, {"stack": 2}], ids=str)
def test_memory_game_is_solved_with_memory(network):
    assert learn(tiny.Memory, 25, network)[0] > 0.9


def test_role_game_fails_without_the_role_input():
    assert learn(tiny.Roles, 15, {"role_input": False})[0] < 0.6
    assert learn(tiny.Roles, 15)[0] > 0.9


@pytest.mark.parametrize("sharing", ["role", "none"])
def test_separate_networks_need_no_role_input(sharing):
    assert learn(tiny.Roles, 15, {"role_input": False, "sharing": sharing})[0] > 0.9


def test_pixel_game_is_solved():
    assert learn(tiny.Pixels, 15)[0] > 0.9


def test_continuous_game_is_solved_only_with_normalised_observations():
    assert learn(tiny.Aim, 80)[0] > -1.2
    assert learn(tiny.Aim, 80, {"normalise": False})[0] < -1.8


def test_entity_game_is_solved_by_attention():
    assert learn(tiny.Entities, 30, {"encoder": "attention"})[0] > 0.9


@pytest.mark.parametrize("network", [{}, {"recurrent": True, "stack": 1}], ids=str)
def test_agents_with_different_spaces_share_one_network(network):
    assert learn(tiny.Mixed, 30, network, rollout=768).min() > 0.8


def test_fairness_lifts_the_worst_off_agent_and_the_sum_does_not():
    assert learn(tiny.Shares, 40, objective="team").min() < 0.3
    assert learn(tiny.Shares, 40, objective="fairness", discount=1.0).min() > 2.4


def test_counterfactual_baseline_learns_faster_than_a_shared_advantage():
    def mean_return(critic):
        options = {"critic": critic, "envs": 8, "rollout": 96, "minibatch": 48}
        network = {"width": 64}
        game = (
            "tests.tiny_games:Crowd(roles={"
            + ",".join(f"'agent_{n}':'r{n}'" for n in range(12))
            + "})"
        )
        # Halfway, since by 60 iterations both have often solved it.
        return np.mean([learn(game, 30, network, seed, **options)[0] for seed in range(4)])

    assert mean_return("counterfactual") > mean_return("own") + 0.06


def test_central_critic_learns_a_turn_based_and_a_simultaneous_game():
    assert learn(tiny.Roles, 15, critic="central")[0] > 0.9
    assert learn("signal", 40, critic="central", rollout=2048, envs=256)[0] > 0.5


def test_joint_controller_uses_the_whole_teams_observations():
    assert learn(tiny.Secrets, 15)[0] < 0.6
    assert learn(tiny.Secrets, 15, joint=True)[0] > 0.9


def test_joint_controllers_face_each_other_in_a_team_game_that_truncates():
    returns = learn("tag(chasers=2,runners=1)", 2, joint=True)
    assert returns[0] == pytest.approx(returns[1])


def test_users_encoder_is_trained(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import torch\n"
        "def make(shape, width):\n"
        "    return torch.nn.Sequential(torch.nn.Conv2d(32, 4, 1), torch.nn.Flatten(),\n"
        "                               torch.nn.LayerNorm(384), torch.nn.Linear(384, width))\n"
    )
    assert learn(tiny.Pixels, 15, {"encoder": f"{tmp_path}/mine.py:make"})[0] > 0.6


def test_shaping_steers_training_and_is_left_out_of_evaluation(tmp_path):
    (tmp_path / "mine.py").write_text("def spite(step):\n    return -2 * step.rewards\n")
    assert 0 <= learn(tiny.Roles, 15, shaping=f"{tmp_path}/mine.py:spite")[0] < 0.1


def test_nan_update_stops_with_its_cause():
    with pytest.raises(DivergedError), np.errstate(all="ignore"):
        learn("matrix(payoffs=[[1e30,-1e30],[-1e30,1e30]])", 3, reward_scale=1e9)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"critic": "counterfactual"}, "simultaneous"), ({"joint": True}, "simultaneous")],
)
def test_unfit_game_is_refused(options, message):
    with pytest.raises(UnsupportedError, match=message):
        learn("kuhn", 1, **options)


def test_oversized_rollout_is_refused_before_it_is_allocated():
    with pytest.raises(UserError, match="GiB"):
        learn(tiny.Pixels, 1, rollout=1 << 24)
