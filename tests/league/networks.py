"""Network players with strong and arbitrary opinions, made without training."""

import numpy as np
import torch

from envs.loading import load_game
from league.players import Player
from marl.networks.network import Network
from marl.networks.policy import NetworkPolicy
from marl.policies.mixture import Mixture
from marl.settings import NetworkSettings


def opinionated(game, seed=0, greedy=False, strength=100, **settings):
    game = load_game(game)
    network = Network.for_game(game.spec, NetworkSettings(width=16, **settings), seed)
    network.requires_grad_(False)
    generator = torch.Generator().manual_seed(seed)
    for ends in network.ends:
        ends.head.mul_(strength)
        ends.value_head().normal_(generator=generator)
    network.returns.update(torch.tensor([[1.0], [7.0]]))
    return Player(f"network {seed}", NetworkPolicy(network, greedy), game)


def kuhn_mixture():
    members = [opinionated("kuhn", 1, strength=500), opinionated("kuhn", 2, recurrent=True)]
    weights = np.array([[0.3, 0.7], [0.6, 0.4]])
    return Player("mixture", Mixture([one.policy for one in members], weights), members[0].game)
