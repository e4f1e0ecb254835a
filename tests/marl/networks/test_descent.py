import numpy as np
import pytest
import torch

from envs import load_game
from marl.errors import DivergedError
from marl.networks.adam import Adam
from marl.networks.descent import Descent
from marl.networks.network import Network
from marl.networks.optimiser import BETAS
from marl.policy import Decisions
from marl.settings import NetworkSettings


@pytest.mark.parametrize(
    "settings",
    [{"depth": 1}, {"depth": 3}, {"activation": "tanh", "separate_critic": True}],
    ids=str,
)
@pytest.mark.parametrize(("rows", "kinds"), [(70, 70), (3000, 3000), (3000, 40)])
def test_direct_pass_gives_autograds_outputs_and_gradient(monkeypatch, settings, rows, kinds):
    spec, rng = load_game("leduc").spec, np.random.default_rng(0)
    network = Network.for_game(spec, NetworkSettings(width=40, **settings), seed=0)
    views = rng.integers(2, size=(kinds, spec.observation_size)).astype(spec.observation_dtype)
    agents, masks = rng.integers(2, size=rows, dtype=np.int32), np.ones((rows, 3), np.bool_)
    decisions = Decisions(views[np.arange(rows) % kinds], masks, agents, np.empty((rows, 0), "f"))
    trainer, slopes = Descent(network, "adam", 1.0), rng.standard_normal((rows, 4), np.float32)

    (outputs, gradient_of), untaped = trainer.outputs(decisions), network.outputs(decisions)
    monkeypatch.setattr(network, "shortcut", lambda: None)
    expected, expected_of = trainer.outputs(decisions)
    assert np.allclose([outputs, untaped], expected, atol=1e-6)
    assert torch.allclose(gradient_of(slopes), expected_of(slopes), atol=1e-4)


def test_adam_follows_torchs_with_clipped_gradients():
    module, rng = torch.nn.Linear(3, 2), np.random.default_rng(0)
    ours = Adam(module, max_norm=2.0)
    weights = ours.weights.clone().requires_grad_()
    theirs = torch.optim.Adam([weights], 0.1, BETAS)
    for gradient in torch.tensor(rng.standard_normal((20, 8), np.float32)):
        weights.grad = gradient.clone()
        torch.nn.utils.clip_grad_norm_(weights, 2.0)
        theirs.step()
        ours.descend(gradient, 0.1)
    assert torch.allclose(module.bias, weights[6:], atol=1e-5)

    with pytest.raises(DivergedError):
        ours.descend(torch.full((8,), torch.nan), 0.1)
    assert torch.allclose(ours.weights, weights, atol=1e-5)
