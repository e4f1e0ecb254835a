"""Small policies, games and a windowless viewer for the tests."""

from dataclasses import replace

import numpy as np
import pygame

from envs.compiled.game import CompiledGame
from envs.loading import load_game
from envs.painters.tic_tac_toe import TicTacToePainter
from league.viewer import Seat
from league.viewer.controls import Controls
from league.viewer.match import Match
from league.viewer.scene import Scene
from league.viewer.stage import Stage
from league.viewer.timeline import Timeline
from marl.policies.fixed import UniformPolicy

HUMAN, RANDOM = Seat("human", None), Seat("random", UniformPolicy())
SIZE = 960, 600


class FirstLegal:
    """Plays the lowest legal action, whatever it claims to think."""

    memory_size = 0

    def __init__(self, lean=1.0, value=None):
        self.lean, self.value = lean, value

    def act(self, decisions, rng):
        return decisions.masks.argmax(axis=1), decisions.memory

    def probabilities(self, decisions):
        weights = decisions.masks * self.lean ** np.arange(decisions.masks.shape[1])
        return weights / weights.sum(axis=1, keepdims=True)

    def values(self, decisions):
        return None if self.value is None else np.full(len(decisions.agents), self.value)


def first_legal(**claims):
    return Seat("first", FirstLegal(**claims))


class SteeredPainter(TicTacToePainter):
    keys = ("up left", 2), ("up", 5), ("space", 7), ("", 8)


def steered_tic_tac_toe():
    """A real-time game whose every action leaves a mark."""
    rules = load_game("tic_tac_toe").rules
    spec = replace(rules.spec, steps_per_second=10)
    return CompiledGame(replace(rules, spec=spec, painter=SteeredPainter))


class Viewer:
    """The window's parts, driven by hand."""

    def __init__(self, game, seats, view=None, episodes=None, seed=0):
        game = load_game(game)
        batch = game.batch(1, seed, restart=False, workers=0, render=True)
        self.stage, self.match = Stage(game), Match(batch, seats, seed, episodes)
        self.timeline = Timeline(self.match, self.stage, view)
        self.scene = Scene(self.stage, seats, episodes)
        self.controls = Controls(self.timeline, self.stage, game.compiled)

    @property
    def place(self):
        return self.timeline.now.episode, self.timeline.now.step

    def picture(self, size=SIZE):
        return self.scene.draw(self.timeline.now, self.timeline.view, size, self.controls.overlay)

    def send(self, kind, **fields):
        self.controls.handle(pygame.Event(kind, **fields), self.picture())

    def press(self, *keys):
        for key in keys:
            self.send(pygame.KEYDOWN, key=key, unicode=chr(key) if key < 128 else "")
            self.send(pygame.KEYUP, key=key)

    def click(self, pixel):
        self.send(pygame.MOUSEBUTTONDOWN, button=pygame.BUTTON_LEFT, pos=pixel)

    def wait(self, seconds):
        for _ in range(round(seconds * 100)):
            self.controls.tick(0.01)
