import numpy as np
import pytest
from scipy import stats

import league
from envs import load_game
from envs.errors import UserError
from league.evaluation.arena import Arena
from league.evaluation.estimates import Tally
from league.evaluation.lineups import rotations
from league.evaluation.payoffs import Payoffs, play_pairs


def leaning(action, weight=1):
    return f"tests.league.bots:leaning(toward={action},weight={weight})"


def test_tallies_add_up_to_students_interval_of_all_episodes():
    returns, shares = np.random.default_rng(0).normal(size=(12, 2)), np.eye(2)
    tally = Tally.of(returns[:5], shares) + Tally.of(returns[5:], shares)
    expected = stats.ttest_1samp(returns @ [1, -2], 0).confidence_interval()
    assert tally.estimate(np.array([1, -2])).interval == pytest.approx(tuple(expected))
    assert tally.wins[0] == (returns[:, 0] > returns[:, 1]).sum()


def test_seats_rotate_and_are_reported_apart():
    result = league.match(leaning(0), leaning(1), game="matrix(payoffs=[[0,3],[1,0]])", episodes=10)
    assert result.episodes == 10
    assert result.by_seat[0] == {"player_0": 3, "player_1": -1}
    assert result.returns == [1, -1]


def test_random_tic_tac_toe_has_its_textbook_first_player_advantage():
    result = league.match("random", game="tic_tac_toe", episodes=100_000)
    low, high = result.by_seat_intervals[0]["player_1"]
    assert low < (737 - 363) / 1260 < high < low + 0.02


def test_same_seed_gives_the_same_match():
    first, again, other = (league.match("random", "cfr", game="kuhn", seed=n) for n in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("players", [1, 2, 3, 4])
def test_every_player_has_every_seat_equally_often(players):
    lineups = np.array(rotations(load_game("kuhn(players=3)").spec, players, {}))
    counts = {(lineups[:, seat] == player).sum() for seat in range(3) for player in range(players)}
    assert len(counts) == 1


def test_narrower_placement_wins_and_the_rest_rotate():
    spec = load_game("soccer(team_size=2)").spec
    team = next(iter(spec.sides))
    assert rotations(spec, 1, {spec.agent_names[0]: 1, team: 2}) == [[1, 2, 0, 0]]
    with pytest.raises(UserError, match="No player is given"):
        rotations(spec, 0, {team: 0})


def test_episodes_go_where_the_order_is_least_sure():
    sources = leaning(0, 0.9), leaning(1, 0.9), leaning(0, 0.8)
    policies = [league.load_player(source, game="rps").policy for source in sources]
    arena, rng = Arena(load_game("rps")), np.random.default_rng(0)
    results = play_pairs(arena, [(1, 2), (1, 3)], lambda one: policies[one - 1], 2000, rng)
    clear, close = Payoffs(results, 2).episodes[:2]
    assert close > 2 * clear


def test_table_of_a_run_holds_only_players_who_have_all_met(kuhn_run):
    ranked, run = league.standings(kuhn_run), league.load_player(kuhn_run).run
    ids = {member.name: member.id for member in run.members}
    met = {result[:2] for result in run.results()}
    assert 2 < len(ranked.table.players) < len(ranked.players)
    assert all((ids[a], ids[b]) in met for a in ranked.table.players for b in ranked.table.players)
    assert ranked.players[0].rating > next(p.rating for p in ranked.players if p.name == "main-000")


def test_record_counts_wins_draws_and_losses():
    result = league.match("random", "random", game="tic_tac_toe", episodes=10_000)
    first, second = result.records
    assert (first["wins"], first["draws"], sum(first.values())) == (
        second["losses"],
        second["draws"],
        10_000,
    )
    assert first["draws"] / 10_000 == pytest.approx(8 / 63, abs=0.01)


def test_few_equal_returns_do_not_give_a_certain_mean():
    low, _ = league.match(leaning(1), leaning(0), game="rps", episodes=8).intervals[0]
    assert low < 0.5
