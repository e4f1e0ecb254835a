import numpy as np
import pytest
import torch
from gymnasium import spaces

from envs import Agent, GameSpec, load_game
from envs.errors import UserError
from marl.learners.learner import Setup
from marl.learners.ppo import Ppo
from marl.networks.blueprint import Blueprint
from marl.networks.distributions import Categorical, Gaussian
from marl.networks.encoders import Cnn
from marl.networks.network import Network
from marl.networks.normaliser import Moments
from marl.networks.policy import NetworkPolicy
from marl.policy import Decisions
from marl.settings import NetworkSettings, PpoSettings

BYTES = {"low": 0, "high": 255, "dtype": np.uint8}


def spec_of(seen, actions=3, **traits):
    return GameSpec(
        (Agent("a", "a", seen, spaces.Discrete(actions)),), "cooperative", True, **traits
    )


def decisions_of(observations, actions=3):
    count = len(observations)
    masks, agents = np.ones((count, actions), bool), np.zeros(count, np.int32)
    return Decisions(
        observations.reshape(count, -1), masks, agents, np.zeros((count, 0), np.float32)
    )


@pytest.mark.parametrize(
    ("seen", "encoders"),
    [
        (spaces.Box(0, 1, (7,)), ["mlp"]),
        (spaces.Box(0, 1, (3, 3, 2)), ["mlp"]),
        (spaces.Box(0, 1, (6, 7, 2)), ["cnn"]),
        (spaces.Box(0, 1, (3, 6, 7)), ["cnn"]),
        (spaces.Box(shape=(457, 120, 3), **BYTES), ["cnn"]),
        (spaces.Box(shape=(40, 3), **BYTES), ["cnn"]),
        (spaces.Box(0, 1, (8, 8)), ["mlp"]),
        (
            spaces.Tuple([spaces.Discrete(3), spaces.MultiBinary(2), spaces.Box(0, 1, (9, 9, 1))]),
            ["mlp", "cnn"],
        ),
    ],
)
def test_encoder_is_chosen_from_the_space_and_reads_it(seen, encoders):
    spec = spec_of(seen)
    network = Network.for_game(spec, NetworkSettings(), seed=0)
    assert [part.encoder for part in network.blueprint.paths[0].parts] == encoders
    observations = spaces.flatten(seen, seen.sample()).astype(spec.observation_dtype)[None]
    assert NetworkPolicy(network).probabilities(decisions_of(observations)).sum() == pytest.approx(
        1
    )


@pytest.mark.parametrize(
    ("encoder", "message"), [("cnn", "needs an image"), ("atention", "attention")]
)
def test_unfit_or_mistyped_encoder_is_refused(encoder, message):
    with pytest.raises(UserError, match=message):
        Blueprint.for_game(spec_of(spaces.Box(0, 1, (7,))), NetworkSettings(encoder=encoder))


def test_own_encoder_is_given_a_multi_discrete_observation_whole():
    spec, settings = spec_of(spaces.MultiDiscrete([4, 4])), NetworkSettings(encoder="my.py:make")
    assert Blueprint.for_game(spec, settings).paths[0].parts[0].shape == (8,)


def test_attention_ignores_the_order_of_entities_but_not_their_features():
    spec = spec_of(spaces.Box(-9, 9, (5, 4)), entity_sets=True)
    network, rng = Network.for_game(spec, NetworkSettings(), seed=0), np.random.default_rng(0)
    tables = rng.normal(size=(3, 5, 4)).astype(np.float32)
    tables[0, 3] = 0
    tables[1] = tables[0][rng.permutation(5)]
    network.track(decisions_of(tables))
    values = network.forward(decisions_of(tables)).policy[:, 0].mul(100).tolist()
    assert values[0] == pytest.approx(values[1], abs=1e-5)
    assert values[0] != pytest.approx(values[2], abs=1e-3)


def test_one_legal_action_of_thousands_is_certain_and_has_finite_gradients():
    logits = torch.randn(1, 4672, generator=torch.Generator().manual_seed(0)).requires_grad_()
    policy = Categorical(logits, torch.arange(4672)[None] == 77)
    assert policy.probabilities[0, 77] == 1
    assert policy.sample(np.random.default_rng(0))[0].tolist() == [77]
    loss = policy.entropy() + policy.log_probability(torch.tensor([77])) + policy.divergence(policy)
    assert torch.autograd.grad(loss.sum(), logits)[0].isfinite().all()


def test_gaussian_agrees_with_torch():
    first, second, actions = torch.randn(3, 5, 4, generator=torch.Generator().manual_seed(0))
    ours = [Gaussian(outputs, 2) for outputs in (first, second)]
    theirs = [torch.distributions.Normal(one[:, :2], one[:, 2:].exp()) for one in (first, second)]
    torch.testing.assert_close(
        ours[0].log_probability(actions), theirs[0].log_prob(actions[:, :2]).sum(1)
    )
    torch.testing.assert_close(ours[0].entropy(), theirs[0].entropy().sum(1))
    torch.testing.assert_close(
        ours[0].divergence(ours[1]), torch.distributions.kl_divergence(*theirs).sum(1)
    )


def test_moments_of_batches_are_those_of_the_whole():
    values, moments = (
        torch.randn(100, 3, generator=torch.Generator().manual_seed(0)) * 4 + 9,
        Moments(3),
    )
    for batch in values.split([7, 60, 33]):
        moments.update(batch)
    torch.testing.assert_close(moments.mean, values.mean(0))
    torch.testing.assert_close(moments.variance, values.var(0, correction=0))


def test_repeated_observations_get_the_outputs_that_they_would_alone():
    network = Network.for_game(spec_of(spaces.Box(0, 1, (4,))), NetworkSettings(), seed=0)
    many = decisions_of(np.random.default_rng(0).integers(2, size=(500, 4)).astype(np.float32))
    alone = [network.forward(many.rows(slice(at, at + 1))).policy for at in range(0, 500, 25)]
    torch.testing.assert_close(network.forward(many).policy[::25], torch.cat(alone))


def test_making_a_network_leaves_torchs_generator_alone():
    before = torch.get_rng_state()
    Network.for_game(spec_of(spaces.Box(0, 1, (4,))), NetworkSettings(), seed=3)
    assert torch.equal(torch.get_rng_state(), before)


def test_frozen_player_does_not_move_as_the_learner_and_its_normaliser_do():
    game, rng = load_game("spread"), np.random.default_rng(0)
    ppo = Ppo(Setup(game), PpoSettings(rollout=512))
    ppo.iterate(0, rng, lambda steps: False)
    frozen, asked = ppo.freeze(), decisions_of(rng.normal(size=(4, 18)).astype(np.float32), 5)
    before, shift = (
        frozen.probabilities(asked),
        ppo.policy.network.ends[0].encoders[0].normaliser.shift,
    )
    shift_before = shift.clone()
    ppo.iterate(0, rng, lambda steps: False)
    assert not torch.equal(shift, shift_before)
    assert not np.array_equal(ppo.policy.probabilities(asked), before)
    assert np.array_equal(frozen.probabilities(asked), before)


@pytest.mark.parametrize("shape", [(6, 7, 2), (3, 6, 7), (5, 5)])
def test_unrolled_board_gives_the_outputs_and_gradients_of_its_convolution(shape):
    encoder, boards = Cnn(shape, 8), torch.rand(40, np.prod(shape))
    unrolled = encoder(boards)
    assert encoder.unrolling is not None
    encoder.unrolling = None
    both = unrolled, encoder(boards)
    torch.testing.assert_close(*both)
    gradients = [torch.autograd.grad(one.square().mean(), encoder.filters[0]) for one in both]
    torch.testing.assert_close(*gradients)
