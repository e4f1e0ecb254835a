import numpy as np
import pytest

import envs
from envs.games.matrix import payoff_table
from marl.solvers.best_response import evaluate
from tests.envs.games.originals import play, tree_of, uniform_play


def nash_conv(name, mix):
    tree = tree_of(name)
    return evaluate(tree, np.tile(np.array(mix, float), (len(tree.view_agents), 1))).nash_conv


def test_paper_beats_rock_beats_scissors_beats_paper():
    for first in range(3):
        for second in range(3):
            won = (first - second + 1) % 3 - 1
            step = play("rps", [first, second])
            assert step.rewards.tolist() == [[won, -won]]
            assert step.terminated.all()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("preset", "equilibria", "other", "its_nash_conv"),
    [
        ("rps", [[1 / 3] * 3], [1, 0, 0], 2),
        ("biased_rps", [[1 / 16, 10 / 16, 5 / 16]], [1 / 3] * 3, 1 / 6),
        ("matching_pennies", [[0.5, 0.5]], [1, 0], 2),
        ("prisoners_dilemma", [[0, 1]], [1, 0], 4),
        ("stag_hunt", [[1, 0], [0, 1], [2 / 3, 1 / 3]], [0.5, 0.5], 0.5),
    ],
)
def test_presets_have_their_known_equilibria(preset, equilibria, other, its_nash_conv):
    name = f"matrix(preset={preset})"
    for mix in equilibria:
        assert nash_conv(name, mix) == pytest.approx(0, abs=1e-7)
    assert nash_conv(name, other) == pytest.approx(its_nash_conv)


@pytest.mark.parametrize(
    ("options", "setting", "win_or_lose"),
    [
        ("", "competitive", False),
        ("preset=matching_pennies", "adversarial", True),
        ("preset=biased_rps", "adversarial", False),
        ("preset=rps,rounds=3", "adversarial", False),
        ("payoffs=[[(2,2),(0,0)],[(0,0),(1,1)]]", "cooperative", False),
        ("payoffs=[[[(0.1,0.2,-0.3)]]]", "adversarial", False),
    ],
)
def test_traits_follow_from_the_table(options, setting, win_or_lose):
    spec = envs.load_game(f"matrix({options})").spec
    assert (spec.setting, spec.win_or_lose) == (setting, win_or_lose)


@pytest.mark.slow
def test_three_players_with_different_actions_are_paid_from_their_cell():
    table = np.arange(2 * 3 * 4 * 3).reshape(2, 3, 4, 3)
    batch = envs.make_batch("matrix", 500, payoffs=table)
    assert batch.reset().masks[0].sum(axis=1).tolist() == [2, 3, 4]
    actions = batch.random_actions()
    assert np.array_equal(batch.step(actions).rewards, table[tuple(actions.T)])
    assert np.array_equal(payoff_table(batch.spec.options), table)


@pytest.mark.slow
def test_a_repeated_game_shows_past_rounds_latest_first():
    step = play("matrix(rounds=3)", [0, 1], [1, 1])
    assert step.observations[0, 1].tolist() == [0, 1, *[0, 1, 0, 1], *[1, 0, 0, 1]]
    tree = tree_of("matrix(rounds=3)")
    assert len(tree.set_views) == len(tree.view_agents) == 2 * (1 + 4 + 16)
    assert uniform_play(tree).returns == pytest.approx([3 * 9 / 4] * 2)


@pytest.mark.slow
def test_a_short_memory_forgets_older_rounds():
    name = "matrix(rounds=3,memory=1)"
    assert not envs.load_game(name).spec.perfect_recall
    assert play(name, [0, 0], [1, 0]).observations[0, 0].tolist() == [1, 0, 0, 1, 1, 0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("preset=stag_hnut", "Did you mean 'stag_hunt'"),
        ("preset=rps,payoffs=[[1]]", "either preset or payoffs"),
        ("payoffs=[[1,2],[3]]", "rows of equal length"),
        ("payoffs=[1,2]", "an axis for each player"),
        ("payoffs=[[(1,2,3)]]", "an axis for each player"),
        ("payoffs=[[]]", "number of actions"),
        ("payoffs=[[none]]", "size of a payoff"),
        ("rounds=0", "rounds must be from 1 to 1,000"),
        ("memory=-1", "memory must be from 0"),
    ],
)
def test_bad_options_name_the_cause(options, message):
    with pytest.raises(envs.UserError, match=message):
        envs.load_game(f"matrix({options})")
