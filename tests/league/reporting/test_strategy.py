import numpy as np
import pytest

import league
from envs.loading import load_game
from envs.tree import build_tree
from league.reporting.strategy import naming_painter, strategy
from marl.policies.mixture import Mixture


def table_of(game, policy):
    game = load_game(game)
    return strategy(game, naming_painter(game), build_tree(game), policy)


def policy_of(player, game):
    return league.load_player(player, game=game).policy


def always(action):
    return policy_of(lambda observation, mask, agent: action, "kuhn")


def chances(found):
    return {
        (stage, history, hand): {one.name: one.probability for one in cell.choices}
        for stage, table in found.stages.items()
        for (history, _), row in table.rows.items()
        for hand, cell in row.cells.items()
    }


def test_kuhn_equilibrium_reads_as_kuhn_gave_it():
    shown = chances(table_of("kuhn", policy_of("cfr", "kuhn")))
    alpha = shown["", "", "J"]["bet"]
    truth = {
        ("", "Q", "bet"): 0,
        ("", "K", "bet"): 3 * alpha,
        ("check", "J", "bet"): 1 / 3,
        ("check", "Q", "bet"): 0,
        ("check", "K", "bet"): 1,
        ("bet", "J", "call"): 0,
        ("bet", "Q", "call"): 1 / 3,
        ("bet", "K", "call"): 1,
        ("check, bet", "J", "call"): 0,
        ("check, bet", "Q", "call"): alpha + 1 / 3,
    }
    assert len(shown) == 12
    read = {key: shown["", key[0], key[1]][key[2]] for key in truth}
    assert read == pytest.approx(truth, abs=0.01)


def test_mixture_is_shown_as_it_behaves_and_not_by_averaged_probabilities():
    passer, bettor = always(0), always(1)
    shown = chances(table_of("kuhn", Mixture([passer, bettor], np.full((2, 2), 0.5))))
    assert shown["", "", "K"] == {"check": 0.5, "bet": 0.5}
    assert shown["", "check, bet", "K"] == {"fold": 1, "call": 0}  # Only the passer checks.


def test_a_hand_that_never_gets_there_has_no_choices():
    shown = chances(table_of("kuhn", always(1)))
    assert shown["", "check, bet", "J"] == {}


@pytest.mark.slow
def test_leduc_pools_suits_and_names_both_rounds():
    def raises_a_pair_of_spades(observation, mask, agent):
        private, public = observation[2:8].argmax(), observation[8:14]
        paired = public.any() and public.argmax() // 2 == private // 2
        return 2 if mask[2] and paired and private % 2 == 0 else 1

    found = table_of("leduc", policy_of(raises_a_pair_of_spades, "leduc"))
    shown, queen = chances(found), "With Q on the table"
    assert len(shown) == 288  # The known number of information sets without suits.
    assert list(found.stages)[1:] == [f"With {rank} on the table" for rank in "JQK"]
    assert shown[queen, "check, check /", "Q"] == {"check": 0.5, "bet 4": 0.5}
    assert shown[queen, "check, check /", "K"] == {"check": 1, "bet 4": 0}
    rows = found.stages[queen].rows
    assert rows["check, check /", "player_0"].reached == pytest.approx(1 / 3)
    assert rows["check, check / bet 4", "player_1"].reached == pytest.approx(1 / 6 * 1 / 5)


@pytest.mark.slow
def test_a_larger_game_shows_its_first_moves():
    found = table_of("liars_dice", policy_of("random", "liars_dice"))
    assert found.moves == 3
    assert [len(stage.rows) for stage in found.stages.values()] == [1, 12, 66]
    assert chances(found)["After 1 bid", "2×5", "3"] == {"2×6": 0.5, "liar": 0.5}


@pytest.mark.parametrize("game", ["tic_tac_toe", "phantom_ttt", "rps"])
def test_games_whose_painters_name_no_hands_have_no_table(game):
    assert naming_painter(load_game(game)) is None
