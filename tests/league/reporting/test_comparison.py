import numpy as np
import pytest
from scipy import stats

import league
from league.reporting.comparison import BOUND, EXACT, HEAD_TO_HEAD, pooled
from league.reporting.curves import Curve
from league.reporting.groups import grouped
from league.reporting.records import read_records
from tests.league.reporting.runs import bound, exact, learning, made_up


def seeds(folder, values, config=(), game="kuhn", **options):
    for seed, value in enumerate(values):
        lines = [value] if isinstance(value, dict) else [exact(value)] * (value is not None)
        settings = {"seed": seed, **dict(config)}
        made_up(folder / f"seed-{seed}", game, config=settings, lines=lines, **options)
    return folder


def measures(found):
    return {one.title: one for one in found.report.comparisons[0].measures}


def test_runs_are_grouped_by_all_of_their_config_but_the_seed(tmp_path):
    configs = {
        "a": {"seed": 1, "ppo": {"clip": 0.2, "epochs": 1}},
        "b": {"seed": 2, "ppo": {"clip": 0.1, "epochs": 1}},
        "c": {"seed": 3, "ppo": {"epochs": 1, "clip": 0.2}},
        "d": {"seed": 3, "learner": "regret", "regret": {"episodes": 8}},
    }
    for name, config in configs.items():
        made_up(tmp_path / name, config=config)
    groups = grouped(read_records([tmp_path]))
    assert [[one.title for one in group.records] for group in groups] == [["a", "c"], ["b"], ["d"]]
    assert [group.differences for group in groups] == [
        {"learner": "ppo", "ppo.clip": "0.2"},
        {"learner": "ppo", "ppo.clip": "0.1"},
        {"learner": "regret"},
    ]


def test_a_folder_stands_for_its_runs_and_none_counts_twice(tmp_path):
    folder = seeds(tmp_path / "all" / "ppo", [None] * 11)
    records = read_records([tmp_path / "all", folder, folder / "seed-3"])
    assert [one.title for one in records] == [f"seed-{seed}" for seed in range(11)]


def test_lower_exploitability_beats_higher(tmp_path, page):
    good, bad = [0.01, 0.02, 0.03, 0.25, 0.9], [0.1, 0.2, 0.3, 0.4]
    first, second = seeds(tmp_path / "a", good), seeds(tmp_path / "b", bad, {"learner": "dqn"})
    found = page(first, second)
    measure, a, b = measures(found)[EXACT], str(first), str(second)
    assert measure.interquartile_means[a].value == pytest.approx(0.1)
    assert measure.interquartile_means[b].value == pytest.approx(0.25)
    assert measure.beats[a][b].value == pytest.approx(stats.mannwhitneyu(bad, good).statistic / 20)
    assert measure.beats[b][a].value == pytest.approx(0.3)
    low, high = measure.beats[a][b].interval
    assert f"70% {low:.0%} to {high:.0%}" in found.text
    assert f"30% {1 - high:.0%} to {1 - low:.0%}" in found.text
    assert "learner = dqn" in found.text


def test_lower_bounds_rank_nothing_and_never_mix_with_exact_figures(tmp_path, page):
    first = seeds(tmp_path / "a", [bound(0.1, 0.3), bound(-0.1, 0.1), 0.7])
    second = seeds(tmp_path / "b", [bound(0.5, 0.6)] * 2, {"learner": "dqn"})
    found = measures(page(first, second))
    assert sorted(found[BOUND].scores.values()) == [0, 0.1, 0.5, 0.5]
    assert list(found[EXACT].scores.values()) == [0.7]
    assert found[BOUND].beats == found[EXACT].beats == {}


@pytest.mark.slow
def test_without_exact_figures_the_champions_play_each_other(tmp_path, page):
    first = seeds(tmp_path / "a", [None] * 2, game="pong", player="scripted")
    second = seeds(tmp_path / "b", [None] * 3, {"learner": "dqn"}, game="pong")
    measure, a, b = measures(page(second, first, play=True))[HEAD_TO_HEAD], str(first), str(second)
    assert (measure.beats[a][b].value, measure.beats[b][a].value) == (1, 0)
    truth = league.match("scripted", "random", game="pong", episodes=200).returns[0]
    assert measure.interquartile_means[a].value == pytest.approx(truth, rel=0.1)
    assert measure.interquartile_means[b].value == pytest.approx(-truth, rel=0.1)


def test_cooperative_runs_are_ranked_by_return(tmp_path, page):
    first = seeds(tmp_path / "a", [0.5, 0.5], game="signal", alone=2.0)
    second = seeds(tmp_path / "b", [0.0, 0.0], {"learner": "dqn"}, game="signal", alone=1.0)
    lead, stability = page(first, second).report.comparisons[0].measures
    assert lead.beats[str(first)][str(second)].value == 1
    assert lead.interquartile_means[str(first)].value == 2
    assert (stability.title, stability.beats) == (EXACT, {})


def test_unrated_champions_are_judged_by_their_last_training_returns(tmp_path, page):
    lines = [
        learning(1, **{"return": value, "interval": [value - 1, value + 1]}) for value in (3, 5)
    ]
    (measure,) = measures(page(seeds(tmp_path / "a", lines, game="signal", played=False))).values()
    assert list(measure.intervals.values()) == [(2, 4), (4, 6)]


def test_different_games_are_never_compared(tmp_path, page):
    runs = [made_up(tmp_path / game, game, lines=[exact(0.1)]) for game in ("kuhn", "rps")]
    comparisons = page(*runs).report.comparisons
    assert [(one.game, len(one.groups)) for one in comparisons] == [("kuhn", 1), ("rps", 1)]


def test_runs_that_share_a_seed_are_flagged(tmp_path, page):
    assert "share a seed" in page(made_up(tmp_path / "a"), made_up(tmp_path / "b")).text


def test_curves_are_pooled_only_where_every_run_has_figures():
    def line(start, end, slope):
        return Curve.through("", [(at, at, slope * at, None) for at in (start, end)])

    runs = [line(0, 10, 1), line(2, 9, 2), line(1, 8, 4), line(0, 20, 100)]
    curve = pooled("", runs, "steps")
    assert (curve.steps[0], curve.steps[-1]) == (2, 8)
    assert curve.values == pytest.approx(3 * curve.steps)
    assert np.all((curve.intervals[0] < curve.values) & (curve.values < curve.intervals[1]))
    assert pooled("", [line(0, 1, 1), line(2, 3, 1)], "steps") is None
