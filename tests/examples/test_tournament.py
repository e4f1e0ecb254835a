import pytest

from examples import tournament


@pytest.mark.slow
def test_every_entrant_is_ranked_and_search_is_above_random_play(tmp_path, capsys):
    tournament.main(str(tmp_path), "0.3")
    ranked = [line.split("`")[1] for line in capsys.readouterr().out.splitlines()[2:]]
    assert sorted(ranked) == sorted([*tournament.LEARNERS, "mcts", "random"])
    assert ranked.index("mcts") < ranked.index("random")
