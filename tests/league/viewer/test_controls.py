import numpy as np
import pygame
import pytest

from envs.games.tic_tac_toe import MARKS
from league.viewer import panel, timeline
from tests.league.viewer.players import HUMAN, RANDOM, Viewer, first_legal, steered_tic_tac_toe


@pytest.fixture
def viewer():
    return Viewer("tic_tac_toe", [RANDOM, RANDOM])


def test_time_moves_the_match_at_the_chosen_speed_unless_paused(viewer):
    viewer.wait(1.2)
    assert viewer.place == (0, 1)
    viewer.press(pygame.K_SPACE)
    viewer.wait(5)
    assert viewer.place == (0, 1)
    viewer.press(pygame.K_SPACE, pygame.K_UP, pygame.K_UP, pygame.K_MINUS)
    viewer.wait(1.2)
    assert viewer.place == (0, 3)


def test_stepping_back_and_forth_shows_the_same_moments(viewer):
    pictures = []
    for _ in range(14):
        viewer.press(pygame.K_RIGHT)
        pictures.append(viewer.picture().pixels)
    assert viewer.place[0] > 0
    viewer.press(*[pygame.K_LEFT] * 20)
    assert viewer.place == (0, 0)
    for picture in pictures:
        viewer.press(pygame.K_PERIOD)
        assert np.array_equal(viewer.picture().pixels, picture)


def test_only_the_recent_past_is_kept(monkeypatch):
    monkeypatch.setattr(timeline, "MAX_BYTES", 1)
    viewer = Viewer("tic_tac_toe", [RANDOM, RANDOM])
    viewer.press(*[pygame.K_RIGHT] * 4, *[pygame.K_LEFT] * 4)
    assert viewer.place == (0, 3)


def test_skipping_episodes_leaves_the_match_as_the_seed_has_it():
    skipped, watched = (Viewer("leduc", [RANDOM, RANDOM], seed=4) for _ in range(2))
    skipped.press(*[pygame.K_n] * 5)
    while watched.place != (5, 0):
        watched.timeline.forward()
    assert np.array_equal(skipped.picture().pixels, watched.picture().pixels)


def test_the_view_cycles_through_the_agents_but_not_for_a_human():
    for seats, expected in ([RANDOM, RANDOM], [0, 1, None]), ([RANDOM, HUMAN], [1, 1, 1]):
        viewer, views = Viewer("leduc", seats), []
        for _ in range(3):
            viewer.press(pygame.K_v)
            views.append(viewer.timeline.view)
        assert views == expected


def test_the_window_closes_after_the_last_episode():
    viewer = Viewer("tic_tac_toe", [first_legal(), first_legal()], episodes=2)
    viewer.wait(19)
    assert not viewer.controls.closed
    viewer.wait(2)
    assert viewer.controls.closed
    assert viewer.match.now.score.wins.tolist() == [2, 0]


def test_the_game_waits_for_a_legal_click_on_the_present_position():
    viewer, centre = Viewer("tic_tac_toe", [HUMAN, first_legal()]), (334, 270)
    viewer.wait(5)
    viewer.press(pygame.K_RIGHT)
    viewer.click((2, 2))
    assert viewer.place == (0, 0)
    viewer.click(centre)
    viewer.wait(5)
    viewer.click(centre)
    assert viewer.timeline.now.snapshot[MARKS:].tolist() == [1 << 4, 1 << 0]
    viewer.press(pygame.K_LEFT, pygame.K_LEFT)
    viewer.click((480, 420))
    assert viewer.match.now.step == 2


def test_buttons_offer_the_legal_actions():
    viewer = Viewer("leduc", [HUMAN, first_legal()])
    buttons = viewer.picture().buttons
    assert list(buttons) == [1, 2]
    viewer.click(buttons[2].centre)
    viewer.wait(1.2)
    assert viewer.match.now.score.totals.tolist() == [1, -1]


def test_scrolling_reaches_every_page_of_buttons(monkeypatch):
    monkeypatch.setattr(panel, "BUTTONS_PER_PAGE", 4)
    viewer, reached = Viewer("tic_tac_toe", [HUMAN, RANDOM]), []
    for _ in range(3):
        reached += viewer.picture().buttons
        viewer.send(pygame.MOUSEWHEEL, y=-1)
    assert reached == list(range(9))


def test_keys_steer_a_real_time_game_which_waits_for_the_first():
    viewer = Viewer(steered_tic_tac_toe(), [HUMAN, first_legal()])
    viewer.wait(3)
    assert viewer.place == (0, 0)
    viewer.press(pygame.K_w, pygame.K_LEFT)  # Both are let go before the step.
    viewer.wait(0.55)
    assert viewer.timeline.now.snapshot[MARKS] == 1 << 2
    viewer.wait(0.2)
    assert viewer.timeline.now.snapshot[MARKS] == 1 << 2 | 1 << 8
    viewer.send(pygame.KEYDOWN, key=pygame.K_SPACE, unicode=" ")
    viewer.wait(0.2)
    assert viewer.timeline.now.snapshot[MARKS] == 1 << 2 | 1 << 8 | 1 << 7
