"""Pong. The ball leaves a paddle faster than it came, and steeper the further out it struck."""

import numpy as np
from gymnasium import spaces

from envs.arrays import Array
from envs.compiled import EVERYONE, TERMINATED, TRUNCATED, Rules, flip, rule, uniform
from envs.errors import check_range
from envs.spec import Agent, GameSpec

STAY, DOWN, UP = range(3)
# The court spans ±1 by ±HEIGHT, with y up. Sizes are half sizes, and speeds are per step.
HEIGHT, BALL_SIZE = 0.75, 0.04
PADDLE_X, PADDLE_WIDTH, PADDLE_LENGTH, PADDLE_SPEED = 31 / 32, 1 / 32, 0.16, 0.05
SERVE_SPEED, SPEED_GAIN, TOP_SPEED, STEEPEST = 0.06, 1.18, 0.22, 1.1
FACE, CEILING = PADDLE_X - PADDLE_WIDTH - BALL_SIZE, HEIGHT - BALL_SIZE
ROWS, COLUMNS, CHANNELS, PIXELS_PER_UNIT = 24, 32, 3, 16
PADDLE_CHANNEL, BALL_CHANNEL, TRAIL_CHANNEL = range(CHANNELS)
TRAIL_STEPS = 2
# The state. Player 0 is on the left; PADDLES and SCORES hold a number for each player.
CLOCK, BALL_X, BALL_Y, BALL_VX, BALL_VY, PADDLES, SCORES, STATE_SIZE = 0, 1, 2, 3, 4, 5, 7, 9


@rule
def _serve(state: Array, chance: Array) -> None:
    state[BALL_X], state[BALL_Y] = 0, uniform(chance, -0.4, 0.4)
    state[BALL_VX] = SERVE_SPEED if flip(chance, 0.5) else -SERVE_SPEED
    state[BALL_VY] = SERVE_SPEED * uniform(chance, -0.5, 0.5)


@rule
def _move(state: Array, actions: Array) -> None:
    for player in range(2):
        shift = PADDLE_SPEED * (int(actions[player] == UP) - int(actions[player] == DOWN))
        limit = HEIGHT - PADDLE_LENGTH
        state[PADDLES + player] = min(max(state[PADDLES + player] + shift, -limit), limit)
    old_x, old_y = state[BALL_X], state[BALL_Y]
    x, y = old_x + state[BALL_VX], old_y + state[BALL_VY]
    if abs(y) > CEILING:
        y = np.copysign(2 * CEILING, y) - y
        state[BALL_VY] = -state[BALL_VY]
    if abs(old_x) <= FACE < abs(x):
        struck_y = old_y + (y - old_y) * (FACE - abs(old_x)) / abs(state[BALL_VX])
        off_centre = (struck_y - state[PADDLES + int(x > 0)]) / (PADDLE_LENGTH + BALL_SIZE)
        if abs(off_centre) <= 1:
            speed = min(abs(state[BALL_VX]) * SPEED_GAIN, TOP_SPEED)
            state[BALL_VX], state[BALL_VY] = -np.copysign(speed, x), speed * STEEPEST * off_centre
            x = np.copysign(2 * FACE, x) - x
    state[BALL_X], state[BALL_Y] = x, y


@rule
def _paint(image: Array, channel: int, x: float, y: float, width: float, height: float) -> None:
    """Shade pixels by how much of each a rectangle covers, so that small moves show too."""
    left, right = (x - width + 1) * PIXELS_PER_UNIT, (x + width + 1) * PIXELS_PER_UNIT
    top, bottom = (HEIGHT - y - height) * PIXELS_PER_UNIT, (HEIGHT - y + height) * PIXELS_PER_UNIT
    for row in range(max(int(top), 0), min(int(bottom + 1), ROWS)):
        tall = max(min(bottom, row + 1) - max(top, row), 0.0)
        for column in range(max(int(left), 0), min(int(right + 1), COLUMNS)):
            wide = max(min(right, column + 1) - max(left, column), 0.0)
            image[(row * COLUMNS + column) * CHANNELS + channel] = int(255 * tall * wide + 0.5)


def scripted(state: Array, agent: int, _: Array) -> int:
    """Follow the ball as it comes, with no thought of bounces, and otherwise wait in the middle."""
    coming = (state[BALL_VX] > 0) == (agent == 1)
    gap = (state[BALL_Y] + state[BALL_VY] if coming else 0.0) - state[PADDLES + agent]
    return STAY if abs(gap) < 0.6 * PADDLE_LENGTH else UP if gap > 0 else DOWN


def pong(pixels: bool = False, points: int = 1, steps: int = 1000) -> Rules:
    check_range("points", points, 1, 21)
    check_range("steps", steps, 1, 100_000)

    def turn(state: Array) -> int:
        if max(state[SCORES], state[SCORES + 1]) >= points:
            return TERMINATED
        return TRUNCATED if state[CLOCK] >= steps else EVERYONE

    def apply(state: Array, actions: Array, rewards: Array, chance: Array) -> None:
        state[CLOCK] += 1
        _move(state, actions)
        if abs(state[BALL_X]) > 1:
            scorer = int(state[BALL_X] < 0)
            rewards[scorer], rewards[1 - scorer] = 1, -1
            state[SCORES + scorer] += 1
            if state[SCORES + scorer] < points:
                _serve(state, chance)

    # Both views are mirrored for player 1, so that each player sees itself on the left.
    def observe_state(state: Array, agent: int, observation: Array) -> None:
        facing, own = 1 - 2 * agent, state[PADDLES + agent]
        observation[0], observation[1] = own / HEIGHT, state[PADDLES + 1 - agent] / HEIGHT
        observation[2], observation[3] = facing * state[BALL_X], state[BALL_Y] / HEIGHT
        observation[4], observation[5] = facing * state[BALL_VX] * 8, state[BALL_VY] * 8
        observation[6] = (state[BALL_Y] - own) / HEIGHT
        observation[7] = state[SCORES + agent] / points
        observation[8] = state[SCORES + 1 - agent] / points

    def observe_pixels(state: Array, agent: int, image: Array) -> None:
        facing = 1 - 2 * agent
        for player in range(2):
            side = -1 if player == agent else 1
            y, bar = state[PADDLES + player], 0.35 * state[SCORES + player] / points
            _paint(image, PADDLE_CHANNEL, side * PADDLE_X, y, PADDLE_WIDTH, PADDLE_LENGTH)
            _paint(image, PADDLE_CHANNEL, side * (0.125 + bar), HEIGHT, bar, 1 / PIXELS_PER_UNIT)
        for channel, ago in (BALL_CHANNEL, 0), (TRAIL_CHANNEL, TRAIL_STEPS):
            x, y = state[BALL_X] - ago * state[BALL_VX], state[BALL_Y] - ago * state[BALL_VY]
            # A trail that would be out of the picture stays at its edge.
            x, y = min(max(x, -1.0), 1.0), min(max(y, -CEILING), CEILING)
            _paint(image, channel, facing * x, y, 1 / PIXELS_PER_UNIT, 1 / PIXELS_PER_UNIT)

    image = spaces.Box(0, 255, (ROWS, COLUMNS, CHANNELS), np.uint8)
    seen = image if pixels else spaces.Box(-2, 2, (9,), np.float32)
    spec = GameSpec(
        agents=tuple(
            Agent(f"player_{seat}", "player", seen, spaces.Discrete(3)) for seat in (0, 1)
        ),
        setting="adversarial",
        turn_based=False,
        win_or_lose=True,
        steps_per_second=20,
        action_names=("stay", "down", "up"),
        summary="Two paddles and a ball that speeds up, seen as numbers or as pixels",
    )
    return Rules(
        spec=spec,
        state_size=STATE_SIZE,
        state_dtype=np.float64,
        start=_serve,
        turn=turn,
        apply=apply,
        observe=observe_pixels if pixels else observe_state,
        scripted=scripted,
        painter="envs.painters.pong:PongPainter",
    )
