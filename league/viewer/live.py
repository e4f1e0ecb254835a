"""The window's loop."""

import pygame

from envs.painters.window import show
from league.viewer.controls import Controls
from league.viewer.scene import Scene
from league.viewer.timeline import Timeline

FRAMES_PER_SECOND = 60
REPEAT_AFTER_MS, REPEAT_EVERY_MS = 350, 60


def run_window(window: pygame.Window, timeline: Timeline, scene: Scene, controls: Controls) -> None:
    """Draw whenever something has changed, until the controls close the window."""
    pygame.key.set_repeat(REPEAT_AFTER_MS, REPEAT_EVERY_MS)
    clock, drawn_moment, drawn = pygame.Clock(), None, None
    while not controls.closed:
        wanted = timeline.view, window.size, controls.overlay
        if timeline.now is not drawn_moment or wanted != drawn:
            drawn_moment, drawn = timeline.now, wanted
            picture = scene.draw(drawn_moment, *drawn)
            show(window, picture.pixels)
        for event in pygame.event.get():
            controls.handle(event, picture)
            if event.type == pygame.WINDOWEXPOSED:
                drawn = None
        controls.tick(clock.tick(FRAMES_PER_SECOND) / 1000)
