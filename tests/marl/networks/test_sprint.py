import numpy as np
import pytest
import torch

from envs import GameError, load_game
from envs.compiled.batch import CompiledBatch
from marl.errors import DivergedError
from marl.networks.network import Network
from marl.networks.policy import NetworkPolicy
from marl.objectives import Objective
from marl.opponents import SelfPlay
from marl.rollout import Rollout
from marl.settings import NetworkSettings
from tests.envs.compiled import toys

pytestmark = pytest.mark.slow

ENVS = 5


class Walker(NetworkPolicy):
    sprints = False


def rollout_of(name, kind=NetworkPolicy, weight=0.3):
    game = load_game(name)
    network = Network.for_game(game.spec, NetworkSettings(width=24, separate_critic=True), seed=0)
    generator = torch.Generator().manual_seed(0)
    for weights in network.requires_grad_(False).parameters():
        weights.add_(weight * torch.randn(weights.shape, generator=generator))
    network.returns.follow(torch.tensor([1.0, 4.0]), [])
    size = 150 * ENVS * game.spec.slots
    return Rollout(game.batch(ENVS, 0), kind(network), SelfPlay(), Objective(game.spec), size)


@pytest.mark.parametrize("game", ["spread", "tic_tac_toe"])
def test_sprint_collects_exactly_what_single_steps_do(game, monkeypatch):
    drives, drive = [], CompiledBatch.drive
    monkeypatch.setattr(CompiledBatch, "drive", lambda *given: drives.append(1) or drive(*given))
    pair = [(rollout_of(game, kind), np.random.default_rng(1)) for kind in (NetworkPolicy, Walker)]
    for budget in 10**9, 10**9, 101 * ENVS:
        quick, slow = (one.collect(rng, lambda n, most=budget: n >= most) for one, rng in pair)
        np.testing.assert_equal(quick, slow)
    assert quick[2] == 101 * ENVS
    assert drives


def test_sprint_of_a_diverged_network_says_so():
    with pytest.raises(DivergedError):
        rollout_of("spread", weight=np.nan).collect(np.random.default_rng(0), lambda _: False)


def test_error_in_the_rules_comes_through_a_sprint():
    rollout = rollout_of(toys.toy(apply=toys.apply_out_of_bounds))
    with pytest.raises(GameError, match="raised IndexError") as caught:
        rollout.collect(np.random.default_rng(0), lambda _: False)
    assert "drive" in [entry.name for entry in caught.traceback]
