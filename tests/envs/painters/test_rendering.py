from dataclasses import replace

import numpy as np
import pygame
import pytest
from gymnasium import spaces

from envs.errors import UserError
from envs.games.leduc import CARDS
from envs.loading import load_game
from envs.painters.leduc import LeducPainter
from envs.painters.plain import PlainPainter
from envs.painters.rendering import Renderer, painter_of
from envs.spec import Agent, GameSpec


@pytest.fixture
def leduc():
    game = load_game("leduc")
    batch = game.batch(1)
    batch.reset()
    return game.rules, batch.snapshot()


def test_rgb_array_gives_a_new_frame_of_bytes(leduc):
    rules, state = leduc
    renderer = Renderer(rules, "rgb_array")
    frame, again = renderer.render(state), renderer.render(state)
    assert (frame.shape, frame.dtype) == ((480, 576, 3), np.uint8)
    assert np.array_equal(frame, again)
    assert not np.shares_memory(frame, again)


def test_human_mode_shows_the_same_frame_until_its_window_is_closed(leduc):
    rules, state = leduc
    renderer = Renderer(replace(rules, spec=replace(rules.spec, steps_per_second=999)), "human")
    assert renderer.render(state) is None
    window = renderer._window
    shown = pygame.surfarray.array3d(window.get_surface()).swapaxes(0, 1)
    assert np.array_equal(shown, Renderer(rules, "rgb_array").render(state))
    pygame.event.post(pygame.Event(pygame.WINDOWCLOSE, window=window))
    renderer.render(state)
    renderer.render(state)
    assert renderer._window is None


def test_an_unknown_mode_is_refused(leduc):
    with pytest.raises(UserError, match="rgb_array"):
        Renderer(leduc[0], "rgb")


def test_a_painter_may_be_given_as_a_class(leduc):
    assert isinstance(painter_of(replace(leduc[0], painter=LeducPainter)), LeducPainter)


def test_a_game_without_a_painter_shows_an_agent_only_its_observation(leduc):
    rules, state = leduc
    painter, other = painter_of(replace(rules, painter=None)), state.copy()
    state[CARDS : CARDS + 2], other[CARDS : CARDS + 2] = (0, 2), (0, 4)
    same = [np.array_equal(*(painter.picture(s, v) for s in (state, other))) for v in (0, 1, None)]
    assert same == [True, False, False]


@pytest.mark.parametrize(
    ("shape", "dtype"),
    [
        ((), np.float32),
        ((5000,), np.float32),
        ((9, 4), np.float32),
        ((6, 7, 2), np.int8),
        ((19, 19, 17), np.int8),
        ((8, 8, 111), np.int8),
        ((40, 30, 3), np.uint8),
        ((2, 3, 4, 5), np.float32),
    ],
)
def test_the_plain_picture_shows_an_observation_of_any_shape(shape, dtype):
    agent = Agent("solo", "solo", spaces.Box(0, 9, shape, dtype), spaces.Discrete(2))
    painter = PlainPainter(GameSpec((agent,), "cooperative", True), lambda state, _: state)
    empty = np.zeros(agent.observation_size, dtype)
    marked = empty.copy()
    marked[0] = 9
    assert not np.array_equal(painter.picture(empty, 0), painter.picture(marked, 0))


@pytest.mark.parametrize(
    "seen",
    [
        spaces.Discrete(5),
        spaces.MultiDiscrete([4, 4]),
        spaces.MultiDiscrete([[2, 3], [3, 2]]),
        spaces.Tuple([spaces.Discrete(2), spaces.Box(0, 1, (2, 2))]),
    ],
    ids=str,
)
def test_the_plain_picture_shows_an_observation_that_is_one_hot_when_flat(seen):
    agent = Agent("solo", "solo", seen, spaces.Discrete(2))
    painter = PlainPainter(GameSpec((agent,), "cooperative", True), lambda state, _: state)
    views = np.eye(agent.observation_size, dtype=np.float32)
    assert not np.array_equal(painter.picture(views[0], 0), painter.picture(views[-1], 0))
