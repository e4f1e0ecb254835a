import zlib

import numpy as np
import pyspiel
import pytest
import torch
from open_spiel.python import policy as openspiel_policy
from open_spiel.python.algorithms import exploitability as openspiel_exploitability

from envs import load_game
from envs.errors import UnsupportedError
from envs.tree import build_tree
from league.evaluation.arena import Arena, facing
from marl.networks.network import Network
from marl.networks.policy import NetworkPolicy
from marl.policies.fixed import ScriptedPolicy, UniformPolicy
from marl.policies.mixture import Mixture
from marl.settings import NetworkSettings
from marl.solvers.best_response import evaluate, evaluate_plan
from marl.solvers.cfr import solve
from marl.solvers.plans import plan_of, table_policy

slow = pytest.mark.slow


def arbitrary(agent, observation, mask):
    """A random policy that is a function of the view alone, so both libraries can be given it."""
    seed = zlib.crc32(np.asarray(observation, np.float32).tobytes() + bytes([agent]))
    weights = np.random.default_rng(seed).random(len(mask)) ** 3 * mask
    return weights / weights.sum()


class Arbitrary(openspiel_policy.Policy):
    def action_probabilities(self, state, player_id=None):
        player = state.current_player() if player_id is None else player_id
        mask = np.array(state.legal_actions_mask(player))
        weights = arbitrary(player, state.information_state_tensor(player), mask)
        return {action: weights[action] for action in state.legal_actions(player)}


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("kuhn", "kuhn_poker"),
        ("kuhn(players=3)", "kuhn_poker(players=3)"),
        pytest.param("leduc", "leduc_poker", marks=slow),
        pytest.param("liars_dice(sides=3)", "liars_dice(dice_sides=3)", marks=slow),
        pytest.param("openspiel:goofspiel(num_cards=3)", "goofspiel(num_cards=3)", marks=slow),
        pytest.param(
            "openspiel:first_sealed_auction(max_value=4)",
            "first_sealed_auction(max_value=4)",
            marks=slow,
        ),
        pytest.param("openspiel:tiny_hanabi", "tiny_hanabi", marks=slow),
        pytest.param(
            "openspiel:dark_hex(num_rows=2,num_cols=2)",
            "dark_hex(num_rows=2,num_cols=2)",
            marks=slow,
        ),
    ],
)
def test_nash_conv_agrees_with_openspiel_on_a_random_policy(ours, theirs):
    tree, game = build_tree(load_game(ours)), pyspiel.load_game(theirs)
    views = zip(tree.view_agents, tree.view_observations, tree.view_masks, strict=True)
    result = evaluate(tree, np.array([arbitrary(*view) for view in views]))
    policy = Arbitrary(game, list(range(game.num_players())))
    expected = openspiel_exploitability.nash_conv(game, policy, return_only_nash_conv=False)
    assert result.gains == pytest.approx(expected.player_improvements, abs=1e-6)
    assert result.nash_conv > 0.01


@pytest.mark.parametrize(
    ("game", "nash_conv"),
    [
        ("kuhn", 0.916667),
        ("kuhn(players=3)", 2.0625),
        ("leduc", 4.747222),
        ("rps", 0),
        pytest.param("liars_dice", 1.561489, marks=slow),
        pytest.param("tic_tac_toe", 0.994792 + 0.924868, marks=slow),
    ],
)
def test_uniform_play_has_its_known_nash_conv(game, nash_conv):
    tree = build_tree(load_game(game))
    assert evaluate_plan(tree, plan_of(tree, UniformPolicy())).nash_conv == pytest.approx(
        nash_conv, abs=2e-6
    )


def test_cfr_finds_the_value_of_kuhn_poker():
    tree = build_tree(load_game("kuhn"))
    result = evaluate_plan(tree, plan_of(tree, table_policy(tree, solve(tree, 1e-4, 10_000))))
    assert result.gains.mean() < 1.1e-4
    assert result.returns == pytest.approx([-1 / 18, 1 / 18], abs=2e-4)


def pure(tree, action):
    return table_policy(tree, (tree.sequence_actions == action).astype(float))


def test_mixture_is_judged_by_its_members_and_not_by_their_average():
    tree = build_tree(load_game("rps(rounds=2)"))
    mixture = Mixture([pure(tree, action) for action in range(3)], np.full((2, 3), 1 / 3))
    # Its first move gives its second away, though on average it plays uniformly.
    assert evaluate_plan(tree, plan_of(tree, mixture)).gains == pytest.approx([1, 1])


def sharp_network(spec, **options):
    network = Network.for_game(spec, NetworkSettings(width=16, **options), seed=0)
    generator = torch.Generator().manual_seed(1)
    for weights in network.parameters():
        weights.data.normal_(std=0.5, generator=generator)
    return NetworkPolicy(network)


@pytest.mark.parametrize("kind", ["recurrent", "stacked", "mixture"])
def test_exact_figures_of_a_policy_with_memory_are_what_play_gives(kind):
    game = load_game("rps(rounds=3,memory=1)")
    spec, tree, rng = game.spec, build_tree(game), np.random.default_rng(0)
    recurrent, stacked = sharp_network(spec, recurrent=True), sharp_network(spec, stack=2)
    mixture = Mixture(
        [recurrent, stacked, pure(tree, 0)], np.array([[0.2, 0.3, 0.5], [0.5, 0.5, 0]])
    )
    policy = {"recurrent": recurrent, "stacked": stacked, "mixture": mixture}[kind]
    exact = evaluate_plan(tree, plan_of(tree, policy))
    chosen = np.zeros(len(tree.sequence_actions))
    chosen[exact.responses] = 1
    lineups = [
        [policy] * 2,
        *(facing(table_policy(tree, chosen), [seat], policy, 2) for seat in (0, 1)),
    ]
    own, *responses = Arena(game).play(lineups, [40_000] * 3, rng)
    assert own.means == pytest.approx(exact.returns, abs=0.03)
    earned = [tally.means[seat] for seat, tally in enumerate(responses)]
    assert earned == pytest.approx(exact.returns + exact.gains, abs=0.03)


def test_policy_without_probabilities_is_refused():
    with pytest.raises(UnsupportedError, match="exact probabilities"):
        plan_of(build_tree(load_game("kuhn")), ScriptedPolicy())


@pytest.mark.parametrize(
    ("game", "nodes"),
    [("connect_four", 5_000_000), ("leduc", 9000), ("openspiel:liars_dice(numdice=2)", 5_000_000)],
)
def test_tree_past_its_budget_is_refused(game, nodes):
    with pytest.raises(UnsupportedError, match="budget"):
        build_tree(load_game(game), nodes)
