import copy

import numpy as np
import pytest
import torch
from gymnasium import spaces

from marl.networks.dense import unfused
from marl.networks.network import Network
from marl.networks.optimiser import Optimiser
from marl.settings import NetworkSettings
from tests.marl.networks.test_network import decisions_of, spec_of

SEEN = decisions_of(np.random.default_rng(0).standard_cauchy((300, 5)).astype(np.float32))


def in_torch(network):
    inputs = network.ends[0].encode(torch.from_numpy(SEEN.observations))[0]
    logits = unfused(inputs, network.stacks[0])
    return logits[:, 1:], unfused(inputs, network.critics[0] or network.stacks[0])[:, 0]


@pytest.mark.parametrize("options", [{}, {"activation": "tanh", "separate_critic": True}])
def test_few_rows_give_what_many_and_torch_do_as_the_network_learns_moves_and_is_copied(options):
    spec = spec_of(spaces.Box(-np.inf, np.inf, (5,)))
    network = Network.for_game(spec, NetworkSettings(**options), seed=0)
    with torch.no_grad():
        network.forward(SEEN.rows(slice(3)))
    optimiser, earlier = Optimiser(network, 1), copy.deepcopy(network)
    for learner in network, earlier, network:
        learner.track(SEEN)
        outputs = network.forward(SEEN)
        optimiser.step((outputs.values - 1).square().mean() + outputs.policy[:, 0].mean(), 0.01)
        with torch.no_grad():
            few, many = learner.forward(SEEN.rows(slice(3))), learner.forward(SEEN)
            assert torch.equal(few.policy, many.policy[:3])
            assert torch.equal(few.values, many.values[:3])
            torch.testing.assert_close(many[:2], in_torch(learner), atol=1e-4, rtol=1e-4)
    assert many.values.mean() > 0.1
