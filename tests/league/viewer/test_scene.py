from dataclasses import replace

import numpy as np
import pytest

from envs.games import GAMES
from envs.loading import load_game
from league.viewer import Seat
from tests.league.viewer.players import HUMAN, RANDOM, SIZE, Viewer, first_legal


def film(game, seats, view=None):
    """Return every picture of an episode, in which a human plays its lowest legal action."""
    viewer = Viewer(game, seats, view, episodes=1)
    pictures = [viewer.picture().pixels.tobytes()]
    while not viewer.timeline.ended:
        human = viewer.timeline.waiting_for
        viewer.timeline.forward(None if human is None else viewer.timeline.now.legal[human][0])
        pictures.append(viewer.picture().pixels.tobytes())
    return pictures


@pytest.mark.parametrize("claims", [{"lean": 3.0}, {"value": 0.5}])
def test_only_the_full_view_and_its_own_show_what_a_policy_thinks(claims):
    def differs(me, view):
        usual, other = first_legal(), first_legal(**claims)
        return film("leduc", [me, usual], view) != film("leduc", [me, other], view)

    assert differs(first_legal(), None)
    assert differs(first_legal(), 1)
    assert not differs(first_legal(), 0)
    assert not differs(HUMAN, None)


@pytest.mark.slow
def test_a_player_cannot_count_the_others_unseen_tries():
    class Tries:
        memory_size = 1

        def __init__(self, *cells):
            self.cells = np.array(cells)

        def act(self, decisions, rng):
            return self.cells[decisions.memory[:, 0].astype(int)], decisions.memory + 1

    def before_the_end(view, *cells):
        return film("phantom_ttt", [first_legal(), Seat("tries", Tries(*cells))], view)[:-1]

    assert before_the_end(0, 8, 7) == before_the_end(0, 0, 8, 1, 7)
    assert len(before_the_end(None, 0, 8, 1, 7)) == len(before_the_end(None, 8, 7)) + 2


@pytest.mark.slow
def test_others_returns_are_hidden_until_the_episode_ends():
    viewer = Viewer("auction", [RANDOM, RANDOM])

    def shows_return(view):
        moments = (replace(viewer.timeline.now, returns=np.array([0, each])) for each in (1, 2))
        return not np.array_equal(*(viewer.scene.draw(each, view, SIZE).pixels for each in moments))

    assert [shows_return(view) for view in (None, 0, 1)] == [True, False, True]
    viewer.timeline.forward()
    assert shows_return(0)


def test_a_long_name_stays_in_its_row():
    names = "random", "runs/" + "x" * 300 + "\n[bold]@main"
    short, long = (Viewer("leduc", [Seat(n, RANDOM.policy), RANDOM]).picture() for n in names)
    rows, columns = np.nonzero((short.pixels != long.pixels).any(axis=2))
    assert np.ptp(rows) < 20
    assert np.ptp(columns) < 150


@pytest.mark.slow
@pytest.mark.parametrize("name", GAMES)
def test_every_game_is_drawn_at_any_size(name):
    viewer = Viewer(name, [RANDOM] * len(load_game(name).spec.agents))
    for size in (320, 200), (401, 777), (1920, 1080):
        before = viewer.picture(size)
        viewer.timeline.forward()
        viewer.timeline.next_view()
        after = viewer.picture(size)
        assert after.pixels.shape == (size[1], size[0], 3)
        assert not np.array_equal(before.pixels, after.pixels)


@pytest.mark.slow
def test_an_outside_envs_frame_is_shown_only_in_the_full_view():
    def uses_frame(seats, view):
        viewer = Viewer("classic/tictactoe-v3", seats, view)
        usual = viewer.picture().pixels
        viewer.timeline.now.snapshot[:] = 99
        return not np.array_equal(usual, viewer.picture().pixels)

    assert uses_frame([RANDOM, RANDOM], None)
    assert not uses_frame([RANDOM, RANDOM], 1)
    assert not uses_frame([HUMAN, RANDOM], None)
