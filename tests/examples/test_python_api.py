import pytest

from examples import python_api


@pytest.mark.slow
def test_tour_trains_measures_and_saves_a_match(tmp_path, capsys):
    python_api.main(str(tmp_path), "1")
    assert "raiser: 2.367 (exact)" in capsys.readouterr().out
    assert (tmp_path / "exploited.gif").stat().st_size > 0
