import numpy as np
import pyspiel
import pytest

from envs import UnsupportedError, UserError, load_game
from envs.tree import build_tree
from tests.envs.adapters.play import random_play


def uniform_returns(tree, agents):
    """Each agent's expected return under uniform play, read off the sequence form."""
    reach = np.ones(tree.set_starts[-1])
    for parent, first, last in zip(
        tree.set_parents, tree.set_starts, tree.set_starts[1:], strict=False
    ):
        reach[first:last] = reach[parent] / (last - first)
    return [
        (tree.leaf_payoffs[a] * reach[tree.leaf_sequences].prod(axis=0)).sum()
        for a in range(agents)
    ]


@pytest.mark.parametrize(
    ("game", "sets", "views"),
    [
        ("kuhn_poker", 12, 12),
        ("kuhn_poker(players=3)", 48, 48),
        ("leduc_poker", 936, 936),
        ("dark_hex(num_rows=2,num_cols=2)", 134, 70),
    ],
)
def test_the_tree_has_openspiels_information_states_and_values(game, sets, views):
    tree, original = build_tree(load_game(f"openspiel:{game}")), pyspiel.load_game(game)
    assert (len(tree.set_views), len(tree.view_agents)) == (sets, views)
    uniform = pyspiel.UniformRandomPolicy(original)
    expected = pyspiel.expected_returns(original.new_initial_state(), uniform, -1, False)
    assert uniform_returns(tree, original.num_players()) == pytest.approx(expected)


def test_simultaneous_moves_give_the_tree_of_their_turn_based_form():
    game = "goofspiel(num_cards=3,imp_info=true)"
    together = build_tree(load_game(f"openspiel:{game}"))
    in_turn = build_tree(load_game(f"openspiel:turn_based_simultaneous_game(game={game})"))
    assert len(together.set_views) == len(in_turn.set_views)
    assert np.abs(together.leaf_payoffs).sum() == pytest.approx(np.abs(in_turn.leaf_payoffs).sum())


@pytest.mark.parametrize(
    ("game", "traits"),
    [
        ("leduc_poker", ("adversarial", True, False, True, False)),
        ("liars_dice", ("adversarial", True, False, True, True)),
        ("tic_tac_toe", ("adversarial", True, True, False, True)),
        ("goofspiel(num_cards=3)", ("adversarial", False, False, True, True)),
        ("dark_hex(num_rows=2,num_cols=2)", ("adversarial", True, False, False, True)),
        ("tiny_hanabi", ("cooperative", True, False, True, False)),
        ("matrix_pd", ("competitive", False, False, True, False)),
    ],
)
def test_traits_are_declared(game, traits):
    spec = load_game(f"openspiel:{game}").spec
    known = spec.perfect_information, spec.perfect_recall
    assert (spec.setting, spec.turn_based, *known, spec.win_or_lose) == traits
    assert spec.agent_names == ("player_0", "player_1")
    assert not spec.inferred


@pytest.mark.parametrize("options", ["num_cards=4", "num_cards=4,imp_info=true"])
def test_recall_is_perfect_only_where_each_tensor_is_one_information_state(options):
    game = load_game(f"openspiel:goofspiel({options},points_order=descending)")
    tree = build_tree(game)
    assert game.spec.perfect_recall == (len(tree.set_views) == len(tree.view_agents))


@pytest.mark.parametrize("game", ["connect_four", "cliff_walking"])
def test_play_matches_openspiel_move_for_move_and_pays_once(game):
    original = pyspiel.load_game(game)
    informed = original.get_type().provides_information_state_tensor
    with load_game(f"openspiel:{game}").batch(1, workers=0) as batch:
        step = batch.reset()
        for _ in range(10):
            state, returns = original.new_initial_state(), 0
            while not state.is_terminal():
                tensor = (
                    state.information_state_tensor() if informed else state.observation_tensor()
                )
                assert step.observations[0, 0].tolist() == tensor
                assert np.flatnonzero(step.masks).tolist() == state.legal_actions()
                actions = batch.random_actions()
                state.apply_action(actions[0, 0])
                step = batch.step(actions)
                returns += step.rewards[0]
                assert step.done[0] == state.is_terminal()
            assert returns.tolist() == state.returns()


def test_chance_is_drawn_by_its_probabilities():
    with load_game("openspiel:kuhn_poker").batch(300, workers=0) as batch:
        cards = sum(batch.reset().observations[:, 0, 2:5].mean(axis=0) for _ in range(5)) / 5
    assert cards == pytest.approx([1 / 3] * 3, abs=0.04)


def test_a_game_that_samples_its_own_chance_is_seeded_and_has_no_tree():
    game = load_game("openspiel:negotiation")
    first, again = (random_play(game.batch(2, workers=0), 5)[-1].observations for _ in range(2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first[0], first[1])
    with pytest.raises(UnsupportedError, match="no tree"):
        game.model()


def test_each_move_changes_a_frame_of_constant_size():
    with load_game("openspiel:leduc_poker").batch(1, render=True, restart=False) as batch:
        batch.reset()
        before = batch.snapshot()
        batch.step([1])
        after = batch.snapshot()
    assert before.shape == after.shape
    assert not np.array_equal(before, after)


def test_teams_can_be_declared():
    teams = "{ns:[player_0,player_2],ew:[player_1,player_3]}"
    spec = load_game(f"openspiel:tiny_bridge_4p(teams={teams})").spec
    assert (spec.sides, spec.teams_inferred) == ({"ns": (0, 2), "ew": (1, 3)}, False)


@pytest.mark.parametrize(
    ("game", "message"),
    [
        ("leduc_pokr", "Did you mean 'openspiel:leduc_poker'"),
        ("goofspiel(num_card=4)", "Did you mean 'num_cards'"),
        ("goofspiel(num_cards=many)", "must be a whole number"),
        ("kuhn_poker(players=1)", "OpenSpiel cannot play"),
        ("mfg_garnet", "mean-field"),
        ("liars_dice_ir", "no tensor"),
    ],
)
def test_what_cannot_be_played_is_refused(game, message):
    with pytest.raises(UserError, match=message):
        load_game(f"openspiel:{game}")
