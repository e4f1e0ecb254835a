import numpy as np
import pytest
from open_spiel.python import policy as openspiel
from open_spiel.python.algorithms.expected_game_score import policy_value

import league
from envs.errors import UnsupportedError, UserError
from league.cli.estimate import main
from league.evaluation.off_policy import estimate
from league.outside.openspiel import OpenSpielPolicy
from tests.league.bots import dithering, leaning, rock
from tests.league.networks import kuhn_mixture, opinionated
from tests.tiny_games import Aim


@pytest.fixture
def file(tmp_path):
    return tmp_path / "games"


def against_uniform(player):
    """OpenSpiel's exact return for the player in each seat."""
    ours = OpenSpielPolicy(player.policy, player.game)
    uniform, start = openspiel.UniformRandomPolicy(ours.game), ours.game.new_initial_state()
    return [policy_value(start, [ours, uniform])[0], policy_value(start, [uniform, ours])[1]]


@pytest.mark.parametrize(
    "make",
    [lambda: league.load_player("cfr", "kuhn"), lambda: opinionated("kuhn", stack=1), kuhn_mixture],
)
def test_estimates_find_the_exact_value_in_kuhn(file, make):
    league.match("random", game="kuhn", episodes=100_000, record=file)
    result, exact = estimate(make(), file), against_uniform(make())
    figures = [*result.by_seat.values(), result]
    for found, wanted in zip(figures, [*exact, np.mean(exact)], strict=True):
        margin = found.plain_interval[1] - found.plain
        assert abs(found.plain - wanted) < 1.5 * margin < 0.03
        assert found.clipped == found.plain


@pytest.mark.slow
def test_intervals_hold_the_exact_value_95_times_in_100_and_clipping_shows_its_bias(tmp_path):
    player = league.load_player("cfr", "kuhn")
    exact, results = np.mean(against_uniform(player)), []
    for seed in range(200):
        league.match("random", game="kuhn", episodes=500, seed=seed, record=tmp_path / str(seed))
        results.append(estimate(player, tmp_path / str(seed), clip=1.5))
    plain, clipped = np.array([(one.plain, one.clipped) for one in results]).T
    assert (
        180 <= sum(one.plain_interval[0] < exact < one.plain_interval[1] for one in results) < 199
    )
    assert sum(one.clipped_interval[0] < exact < one.clipped_interval[1] for one in results) >= 190
    assert clipped.std() < plain.std()
    assert abs(clipped.mean() - exact) > 3 * abs(plain.mean() - exact)


def test_a_player_can_take_every_seat_at_once(file):
    league.match("random", game="kuhn", episodes=100_000, record=file)
    both = estimate("cfr", file, seats=["player_0", "player_1"])
    assert (both.plain, list(both.by_seat)) == (0, ["player_0+player_1"])
    assert both.effective_episodes < estimate("cfr", file).effective_episodes < 100_000


def test_replacing_a_player_meets_only_its_opponents(file):
    league.match(rock, "random", game="rps", episodes=6000, record=file)
    paper = leaning(1, 1.0)
    result = estimate(paper, file, replace="random")
    assert result.plain == pytest.approx(1, abs=0.06)
    assert [one.episodes for one in result.by_seat.values()] == [3000, 3000]
    with pytest.raises(UnsupportedError, match=r"does not cover play as player_0: in about 50\.0%"):
        estimate(paper, file)


def test_continuous_actions_are_weighed_by_their_density(file):
    recorded, other = (opinionated(Aim, strength=1) for _ in range(2))
    other.policy.network.ends[0].log_spread -= 0.7
    league.match(recorded, episodes=2000, record=file, workers=0)
    low, high = estimate(other, file).plain_interval
    own = league.match(other, episodes=2000, workers=0).returns[0]
    assert low - 0.06 < own < high + 0.06
    assert high - low < 0.4
    with pytest.raises(UserError, match="run only if you name it"):
        estimate("random", file)


@pytest.mark.parametrize(
    ("recorded", "game", "player", "cause"),
    [
        (dithering, "kuhn", "random", "lacks the probabilities of dithering"),
        ("random", "kuhn", dithering, "dithering cannot be estimated"),
        (leaning(0, 0.99999), "rps", "random", "nothing in it is like about 66.7%"),
        ("random", "connect_four", lambda _, mask, agent: mask.argmax(), "barely covers"),
    ],
)
def test_what_the_games_cannot_tell_is_refused(file, recorded, game, player, cause):
    league.match(recorded, game=game, episodes=200, record=file)
    with pytest.raises(UnsupportedError, match=cause):
        estimate(player, file)


def test_the_command_gives_a_players_own_games_their_mean(file, capsys):
    played = league.match("random", game="kuhn", episodes=1000, record=file)
    main(["random", str(file), "--seat", "player_1"])
    (row,) = [line for line in capsys.readouterr().out.splitlines() if "player_1" in line]
    assert f"{played.by_seat[0]['player_1']:+.3f} ±" in row
    assert "1,000 of 1,000" in row
