import pytest
from PIL import Image

from examples import hide_and_seek, pong_from_pixels, soccer


@pytest.mark.slow
@pytest.mark.parametrize(
    ("example", "printed"),
    [
        (soccer, "The striker stands at"),
        (hide_and_seek, "| Hiders main-000 |"),
        (pong_from_pixels, "Against scripted"),
    ],
)
def test_example_runs_on_a_small_budget(example, printed, tmp_path, capsys):
    example.main(str(tmp_path), "0.5")
    assert printed in capsys.readouterr().out
    (film,) = tmp_path.glob("*.gif")
    assert Image.open(film).n_frames > 1
