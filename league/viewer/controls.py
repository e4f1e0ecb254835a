"""What the keys, the mouse and the passing of time do to a match in a window."""

import pygame

from envs.painters.canvas import Point
from league.viewer.scene import Overlay, Picture
from league.viewer.stage import Stage
from league.viewer.timeline import Timeline

SPEEDS = (1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8, 16)
# After a stall the game carries on from where it was, and does not race to catch up.
LONGEST_TICK = 0.1
GAME_KEYS = {
    **dict.fromkeys((pygame.K_UP, pygame.K_w), "up"),
    **dict.fromkeys((pygame.K_DOWN, pygame.K_s), "down"),
    **dict.fromkeys((pygame.K_LEFT, pygame.K_a), "left"),
    **dict.fromkeys((pygame.K_RIGHT, pygame.K_d), "right"),
    **dict.fromkeys((pygame.K_LSHIFT, pygame.K_RSHIFT), "shift"),
    pygame.K_SPACE: "space",
    pygame.K_e: "e",
    pygame.K_x: "x",
    pygame.K_z: "z",
}


class Controls:
    def __init__(self, timeline: Timeline, stage: Stage, quick_steps: bool) -> None:
        """With `quick_steps`, skipping an episode can afford to play it out."""
        self._timeline, self._stage = timeline, stage
        humans = timeline.match.humans
        self._play_out = quick_steps and not humans
        self._steering = bool(humans) and self._steered(humans[0], set()) is not None
        self.closed = False
        self._paused = self._steering  # A real-time game waits for its human to be ready.
        self._speed = SPEEDS.index(1)
        self._shown_for = 0.0
        self._focus = self._page = 0
        self._pointer: Point = (-1, -1)
        self._held: set[int] = set()
        self._tapped: set[int] = set()  # A tap between two steps must count too.

    @property
    def overlay(self) -> Overlay:
        timeline, speed = self._timeline, SPEEDS[self._speed]
        status = ["paused" if self._paused else "" if timeline.live else "replay"]
        status += [] if speed == 1 else [f"{speed:g}×" if speed > 1 else f"1/{1 / speed:g}×"]
        chooser = None if self._steering else timeline.waiting_for
        pointer = self._pointer if chooser is not None else (-1, -1)
        shown = " ".join(status).strip(), self._hints(), self._focus
        return Overlay(*shown, chooser, self._page, pointer)

    def handle(self, event: pygame.Event, picture: Picture) -> None:
        if event.type in (pygame.QUIT, pygame.WINDOWCLOSE):
            self.closed = True
        elif event.type == pygame.KEYDOWN and self._steering and event.key in GAME_KEYS:
            if event.key not in self._held:  # A held key repeats.
                self._paused &= GAME_KEYS[event.key] == "shift"  # Shift also types a plus.
                self._held.add(event.key)
                self._tapped.add(event.key)
        elif event.type == pygame.KEYDOWN:
            self._press(event.key, event.unicode)
        elif event.type == pygame.KEYUP:
            self._held.discard(event.key)
        elif event.type == pygame.MOUSEMOTION:
            self._pointer = event.pos
        elif event.type == pygame.MOUSEWHEEL:
            self._page -= event.y
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            self._click(event.pos, picture)

    def tick(self, seconds: float) -> None:
        """Let time pass. The window closes once the last episode's end has been shown."""
        if self._paused:
            return
        self._shown_for += min(seconds, LONGEST_TICK) * SPEEDS[self._speed]
        while self.overlay.chooser is None:
            left = self._shown_for - self._stage.seconds(self._timeline.now)
            if left < 0:
                return
            if self._timeline.ended:
                self.closed = True
                return
            self._forward()
            self._shown_for = left

    def _press(self, key: int, character: str) -> None:
        timeline = self._timeline
        if key in (pygame.K_ESCAPE, pygame.K_q):
            self.closed = True
        elif key in (pygame.K_SPACE, pygame.K_p):
            self._paused = not self._paused
        elif key == pygame.K_LEFT or character == ",":
            self._paused, self._shown_for = True, 0
            timeline.back()
        elif key == pygame.K_RIGHT or character == ".":
            self._paused, self._shown_for = True, 0
            self._forward()
        elif key == pygame.K_UP or character in ("+", "="):
            self._speed = min(self._speed + 1, len(SPEEDS) - 1)
        elif key == pygame.K_DOWN or character == "-":
            self._speed = max(self._speed - 1, 0)
        elif key == pygame.K_n:
            self._shown_for = 0
            timeline.next_episode(self._play_out)
        elif key == pygame.K_v:
            timeline.next_view()
        elif key == pygame.K_TAB:
            self._focus = (self._focus + 1) % len(self._stage.spec.agents)

    def _click(self, pixel: Point, picture: Picture) -> None:
        agent, moment = self.overlay.chooser, self._timeline.now
        # Without buttons, the picture that was clicked did not yet ask for a move.
        if agent is None or not picture.buttons:
            return
        point, on_board = picture.layout.locate(pixel), picture.board.locate(pixel)
        action = next((each for each, box in picture.buttons.items() if box.holds(point)), None)
        if picture.board.area.holds(on_board):
            action = self._stage.painter.clicked(self._stage.state(moment), agent, on_board)
        if action in moment.legal[agent]:
            self._paused, self._shown_for, self._page = False, 0, 0
            self._timeline.forward(action)
            picture.buttons.clear()

    def _forward(self) -> None:
        agent, action = self._timeline.waiting_for, None
        if agent is not None and self._steering:
            legal = self._timeline.now.legal[agent]
            wishes = self._steered(agent, self._held | self._tapped), self._steered(agent, set())
            action = next((wish for wish in wishes if wish in legal), legal[0])
        self._tapped.clear()
        self._timeline.forward(action)

    def _steered(self, agent: int, keys: set[int]) -> int | None:
        state = self._stage.state(self._timeline.now)
        return self._stage.painter.held(state, agent, {GAME_KEYS[key] for key in keys})

    def _hints(self) -> tuple[str, ...]:
        spec, playing = self._stage.spec, bool(self._timeline.match.humans)
        keys = ["P: pause", "comma, period: step", "+ −: speed"]
        if not self._steering:
            keys = ["Space: pause", "Left, Right: step", "Up, Down: speed"]
        keys += ["N: next episode"] + ["V: view"] * (not playing)
        keys += ["Tab: panel"] * (not playing and spec.slots > 1) + ["Esc: quit"]
        how = self._stage.painter.help or "Click a button to move."
        if self._steering and self._paused:
            how += "   Move to play on."
        return (how,) * playing + ("      ".join(keys),)
