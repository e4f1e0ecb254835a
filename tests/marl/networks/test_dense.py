import numpy as np
import pytest
import torch

from marl.networks.dense import LINEAR, NORMED_RELU, RELU, TANH, Layer, dense, matrix, unfused
from marl.networks.network import seeded


@pytest.mark.parametrize("seed", range(20))
def test_fused_layers_give_torchs_outputs_and_gradients_at_any_size(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.choice([1, 3, 16, 17, 48, 128, 150], size=rng.integers(2, 6)).tolist()
    rows = int(rng.choice([1, 15, 64, 65, 700, 3000]))
    with seeded(seed):
        kinds = [
            int(rng.choice([LINEAR, RELU, TANH, NORMED_RELU][: 3 + (size > 3)]))
            for size in sizes[1:]
        ]
        layers = [Layer(matrix(*sizes[at : at + 2]), kind) for at, kind in enumerate(kinds)]
        inputs, weights = torch.randn(rows, sizes[0]), torch.randn(rows, sizes[-1]) / rows
    wanted = [layer.matrix for layer in layers] + [inputs.requires_grad_(bool(seed % 2))] * (
        seed % 2
    )

    ours, theirs = dense(inputs, layers), unfused(inputs, layers)
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-4)
    gradients = [
        torch.autograd.grad((outputs * weights).sum(), wanted) for outputs in (ours, theirs)
    ]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)
    with torch.no_grad():
        assert torch.equal(dense(inputs, layers), ours)
        assert torch.equal(dense(inputs[-1:], layers), ours[-1:])


def test_tanh_is_close_everywhere():
    inputs = torch.linspace(-30, 30, 60_001)[:, None]
    outputs = dense(inputs, [Layer(torch.tensor([[1.0], [0.0]]), TANH)])
    torch.testing.assert_close(outputs, inputs.tanh(), atol=1e-5, rtol=0)


def test_nan_is_not_hidden_by_a_relu():
    layers = [Layer(matrix(4, 32), 2), Layer(matrix(32, 32), 1), Layer(matrix(32, 2), 0)]
    outputs = dense(torch.tensor([[0.0, 1, 2, 3], [0, 1, torch.nan, 3]]), layers)
    assert outputs.isnan().tolist() == [[False, False], [True, True]]
