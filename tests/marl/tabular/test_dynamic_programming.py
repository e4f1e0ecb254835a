import gymnasium
import numpy as np
import pytest

import league
from envs.errors import UnsupportedError, UserError
from marl.policies.fixed import UniformPolicy
from marl.tabular.dynamic_programming import policy_evaluation, policy_iteration, value_iteration
from marl.tabular.mdp import Mdp
from tests.marl.tabular.toys import CLIFF, LAKE, game, model, path

SOLVERS = pytest.mark.parametrize("solve", [policy_iteration, value_iteration])


def lake_arrays():
    moves, rewards = np.zeros((16, 4, 16)), np.zeros((16, 4))
    for state, row in gymnasium.make("FrozenLake-v1").unwrapped.P.items():
        for action, outcomes in row.items():
            for chance, after, reward, ended in outcomes:
                moves[state, action, after] += chance * (not ended)
                rewards[state, action] += chance * reward
    return moves, rewards


def solved_linearly(policy, discount):
    moves, rewards = lake_arrays()
    onward = discount * np.einsum("sa,sat->st", policy, moves)
    return np.linalg.solve(np.eye(16) - onward, (policy * rewards).sum(axis=1))


@pytest.mark.parametrize("discount", [0.9, 1.0])
def test_policy_evaluation_equals_a_linear_solve(discount):
    policy = np.random.default_rng(0).dirichlet(np.ones(4), 16)
    values = policy_evaluation(model(LAKE), policy, discount)
    assert values == pytest.approx(solved_linearly(policy, discount), abs=1e-10)


@SOLVERS
def test_the_solution_of_frozen_lake_cannot_be_improved(solve):
    (values, policy), (moves, rewards) = solve(model(LAKE), 0.99), lake_arrays()
    assert values == pytest.approx(solved_linearly(policy, 0.99), abs=1e-9)
    assert values == pytest.approx((rewards + 0.99 * moves @ values).max(axis=1), abs=1e-9)


@SOLVERS
def test_without_a_discount_the_lake_is_crossed_14_times_in_17(solve):
    values, policy = solve(model(LAKE), 1.0)
    assert values[0] == pytest.approx(14 / 17)
    assert solved_linearly(policy, 1 - 1e-12)[0] == pytest.approx(14 / 17)


@SOLVERS
def test_the_cliff_takes_13_steps(solve):
    assert len(path(CLIFF, solve(model(CLIFF)).probabilities)) == 1 + 13


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "played"), [("value_iteration", "gymnasium:Taxi-v4"), ("policy_iteration", LAKE)]
)
def test_the_player_earns_in_the_env_what_the_table_promises(name, played, tmp_path):
    league.train(game(played), tmp_path, learner=name, steps=300, freezes=1, workers=0)
    player, mdp = league.load_player(tmp_path, game(played)), model(played)
    policy, values = mdp.probabilities(player.policy), np.zeros(len(mdp.starts))
    for _ in range(100):  # The lake's time limit, and far more than the taxi needs.
        values = (policy * mdp.action_values(values, 1.0)).sum(axis=1)
    low, high = league.match(player, episodes=200, workers=0).intervals[0]
    assert 0.6 < low < mdp.starts @ values < high


@pytest.mark.slow
@SOLVERS
def test_tic_tac_toe_is_solved_by_minimax(solve):
    mdp = model("tic_tac_toe")
    player = league.Player("solved", mdp.policy(solve(mdp, 1.0).probabilities), game("tic_tac_toe"))
    assert len(mdp.starts) == 4520
    assert league.exploitability(player, method="exact").exploitability == pytest.approx(
        0, abs=1e-6
    )


@pytest.mark.slow
@pytest.mark.parametrize(("seat", "value"), [(1, 0.994792), (0, -0.924868)])
def test_against_a_fixed_opponent_the_value_is_the_best_responses(seat, value):
    mdp = model("tic_tac_toe").against(UniformPolicy(), seat)
    assert mdp.starts @ value_iteration(mdp, 1.0).values == pytest.approx(value, abs=1e-6)


@pytest.mark.slow
def test_values_that_never_settle_are_refused():
    with pytest.raises(UserError, match="Lower the discount"):
        policy_evaluation(model(CLIFF), np.eye(4)[np.zeros(48, int)])


@pytest.mark.parametrize("table", [np.ones((16, 4)), np.full((4, 4), 0.25)])
def test_a_table_that_is_no_policy_is_refused(table):
    with pytest.raises(UserError, match="policy must"):
        policy_evaluation(model(LAKE), table)


def lake_with(change):
    def make():
        env = gymnasium.make("FrozenLake-v1")
        return change(env) or env

    return make


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("kuhn", "perfect information"),
        ("connect_four", "too large"),
        (lake_with(lambda env: gymnasium.wrappers.TransformReward(env, abs)), "wrappers change"),
        (lake_with(lambda env: env.unwrapped.P[5][0].clear()), "do not sum to 1"),
    ],
)
def test_a_game_without_a_true_small_model_is_refused(source, reason):
    with pytest.raises(UnsupportedError, match=reason):
        Mdp.of(source)
