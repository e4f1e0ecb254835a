import numpy as np
import torch

from envs import load_game
from marl.networks.natural_gradient import conjugate_gradient, fisher
from marl.networks.network import Network
from marl.networks.optimiser import flat_gradient, flatten
from marl.policy import Decisions
from marl.settings import NetworkSettings


def test_fisher_product_is_that_of_the_expected_outer_product_of_scores():
    spec, rng = load_game("leduc").spec, np.random.default_rng(0)
    network = Network.for_game(spec, NetworkSettings(width=16), seed=0)
    weights = flatten(network)
    weights += torch.tensor(rng.normal(0, 0.2, len(weights)), dtype=torch.float32)
    views = rng.integers(2, size=(12, spec.observation_size)).astype(spec.observation_dtype)
    masks = np.c_[rng.random(12) < 0.5, np.ones((12, 2), np.bool_)]
    decisions = Decisions(views, masks, np.zeros(12, np.int32), np.empty((12, 0), np.float32))

    def policy():
        return network.distribution(network.forward(decisions), decisions)

    vector = torch.tensor(rng.normal(size=len(weights)), dtype=torch.float32)
    expected = torch.zeros_like(vector)
    for row, action in np.argwhere(masks):
        log = policy().log_probability(torch.full((12,), action))[row]
        score = flat_gradient(log, network)
        expected += log.exp().item() * score * (score @ vector) / 12

    before = weights.clone()
    found = fisher(network, weights, policy, damping=0.5)(vector) - 0.5 * vector
    assert (found - expected).norm() < 0.01 * expected.norm()
    assert torch.equal(weights, before)


def test_conjugate_gradient_agrees_with_a_linear_solve():
    rng = np.random.default_rng(0)
    root, target = torch.tensor(rng.normal(size=(6, 6))), torch.tensor(rng.normal(size=6))
    matrix = root @ root.T + torch.eye(6)
    found = conjugate_gradient(lambda vector: matrix @ vector, target, steps=6)
    assert torch.allclose(found, torch.linalg.solve(matrix, target), atol=1e-5)
