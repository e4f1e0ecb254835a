"""Soccer on a walled pitch. Players run, barge, and kick the ball straight away from themselves.

The left team attacks toward +x. The right team sees and acts in a mirror, so that it does too.
"""

import numpy as np
from gymnasium import spaces

from envs.arrays import Array
from envs.compiled import EVERYONE, TERMINATED, Rules, rule, uniform
from envs.compiled.bodies import (
    BODY,
    VX,
    VY,
    X,
    Y,
    accelerate,
    collide,
    confine,
    drift,
    limit_speed,
    offset,
    push,
    squared_distance,
)
from envs.errors import check_range
from envs.spec import Agent, GameSpec

ACTION_NAMES = (
    *("stay", "back", "forward", "down", "up"),
    *("back down", "back up", "forward down", "forward up", "kick"),
)
STAY, KICK = 0, ACTION_NAMES.index("kick")
DIAGONAL = 0.5**0.5
RUN_X = np.array([0, -1, 1, 0, 0, -DIAGONAL, -DIAGONAL, DIAGONAL, DIAGONAL, 0])
RUN_Y = np.array([0, 0, 0, -1, 1, -DIAGONAL, DIAGONAL, -DIAGONAL, DIAGONAL, 0])

ROLES = ("keeper", "defender", "striker")
KEEPER, DEFENDER, STRIKER = range(3)
LINE_UPS = {
    1: (STRIKER,),
    2: (KEEPER, STRIKER),
    3: (KEEPER, DEFENDER, STRIKER),
    4: (KEEPER, DEFENDER, STRIKER, STRIKER),
    5: (KEEPER, DEFENDER, DEFENDER, STRIKER, STRIKER),
}
# By role: the keeper is the largest, the defender kicks hardest and the striker runs fastest.
RADII = np.array([0.075, 0.065, 0.055])
TOP_SPEEDS = np.array([0.04, 0.048, 0.055])
KICK_SPEEDS = np.array([0.14, 0.16, 0.14])
START_DEPTHS = np.array([0.82, 0.55, 0.27])

# Speeds are per step. In a substep the ball moves less than a player's radius, so it hits them.
SUBSTEPS, PLAYER_KEPT, BALL_KEPT = 3, 0.82, 0.99
BALL_RADIUS, BALL_TOP_SPEED, KICK_REACH, CORNER = 0.035, 0.16, 0.06, 0.18
# The state. SCORES holds each team's goals; bodies follow, the left team's before the right's.
CLOCK, SCORES, BALL, PLAYERS = 0, 1, 3, 3 + BODY


def pitch(team_size: int) -> tuple[float, float, float]:
    """Return half of the pitch's length, of its width and of a goal's width."""
    length = 0.8 + 0.1 * team_size
    return length, 0.62 * length, 0.32 * length


@rule
def body(agent: int) -> int:
    return PLAYERS + BODY * agent


@rule
def _can_kick(state: Array, agent: int, role: int) -> bool:
    reach = RADII[role] + BALL_RADIUS + KICK_REACH
    return bool(squared_distance(state, body(agent), BALL) < reach * reach)


@rule
def _unit(x: float, y: float) -> tuple[float, float]:
    scale = 1 / max(np.sqrt(x * x + y * y), 1e-9)
    return x * scale, y * scale


@rule
def _mirrored(state: Array, which: int, facing: int, ahead: float) -> tuple[float, float]:
    """Return where a body is heading, `ahead` steps on, in the frame of a team."""
    x, y = state[which + X], state[which + Y]
    return facing * (x + ahead * state[which + VX]), y + ahead * state[which + VY]


@rule
def _run(dx: float, dy: float) -> int:
    best, most = STAY, 0.025
    for action in range(KICK):
        gain = RUN_X[action] * dx + RUN_Y[action] * dy
        best, most = (action, gain) if gain > most else (best, most)
    return best


def soccer(team_size: int = 2, goals: int = 1, steps: int = 150) -> Rules:
    check_range("team_size", team_size, 1, max(LINE_UPS))
    check_range("goals", goals, 1, 100)
    check_range("steps", steps, 1, 100_000)
    agents, line_up = 2 * team_size, LINE_UPS[team_size]
    length, width, mouth = pitch(team_size)
    corner = (length + width - CORNER) * DIAGONAL
    roles = np.array(2 * line_up)
    # Two players of one role take a wing each.
    wings = [
        line_up[:seat].count(r) - line_up[seat + 1 :].count(r) for seat, r in enumerate(line_up)
    ]
    lanes = 0.4 * width * np.array(2 * wings)

    @rule
    def facing_of(agent: int) -> int:
        return 1 if agent < team_size else -1

    @rule
    def kick_off(state: Array, chance: Array) -> None:
        for at in range(BALL, body(agents)):
            state[at] = 0
        state[BALL + Y] = width * uniform(chance, -0.3, 0.3)
        for agent in range(agents):
            depth = START_DEPTHS[roles[agent]] + uniform(chance, -0.07, 0.07)
            state[body(agent) + X] = -facing_of(agent) * length * depth
            state[body(agent) + Y] = lanes[agent] + width * uniform(chance, -0.3, 0.3)

    @rule
    def turn(state: Array) -> int:
        over = max(state[SCORES], state[SCORES + 1]) >= goals or state[CLOCK] >= steps
        return TERMINATED if over else EVERYONE

    @rule
    def keep_in(state: Array, which: int, radius: float, bounciness: float, ends: bool) -> None:
        if ends:
            confine(state, which, 1.0, 0.0, length - radius, bounciness)
        confine(state, which, 0.0, 1.0, width - radius, bounciness)
        confine(state, which, DIAGONAL, DIAGONAL, corner - radius, bounciness)

    @rule
    def substep(state: Array, actions: Array) -> None:
        for agent in range(agents):
            own, radius, action = body(agent), RADII[roles[agent]], actions[agent]
            effort = TOP_SPEEDS[roles[agent]] * (1 - PLAYER_KEPT)
            push(state, own, facing_of(agent) * RUN_X[action] * effort, RUN_Y[action] * effort)
            collide(state, own, BALL, radius + BALL_RADIUS, 0.9, 0.4)
            for other in range(agent):
                collide(state, own, body(other), radius + RADII[roles[other]], 0.5, 0.0)
        for agent in range(agents):
            accelerate(state, body(agent), PLAYER_KEPT)
            drift(state, body(agent), 1 / SUBSTEPS)
            keep_in(state, body(agent), RADII[roles[agent]], 0.0, True)
        accelerate(state, BALL, BALL_KEPT)
        limit_speed(state, BALL, BALL_TOP_SPEED)
        drift(state, BALL, 1 / SUBSTEPS)
        keep_in(state, BALL, BALL_RADIUS, 0.8, abs(state[BALL + Y]) > mouth)

    def apply(state: Array, actions: Array, rewards: Array, chance: Array) -> None:
        state[CLOCK] += 1
        kicked = False
        for agent in range(agents):
            if _can_kick(state, agent, roles[agent]) and actions[agent] == KICK:
                dx, dy = offset(state, body(agent), BALL)
                x, y = _unit(dx, dy)
                push(state, BALL, x * KICK_SPEEDS[roles[agent]], y * KICK_SPEEDS[roles[agent]])
                kicked = True
        accelerate(state, BALL, 0.0 if kicked else 1.0)
        for _ in range(SUBSTEPS):
            substep(state, actions)
            if abs(state[BALL + X]) > length:
                scorers = 1 if state[BALL + X] > 0 else -1
                state[SCORES + (scorers < 0)] += 1
                for agent in range(agents):
                    rewards[agent] = scorers * facing_of(agent)
                if turn(state) == EVERYONE:
                    kick_off(state, chance)
                break

    def observe(state: Array, agent: int, observation: Array) -> None:
        own, facing, team = body(agent), facing_of(agent), int(agent >= team_size)
        observation[roles[agent]] = 1
        observation[3] = 1 - state[CLOCK] / steps
        observation[4] = state[SCORES + team] / goals
        observation[5] = state[SCORES + 1 - team] / goals
        observation[6] = _can_kick(state, agent, roles[agent])
        dx, dy = offset(state, own, BALL)
        observation[7], observation[8] = _unit(facing * dx, dy)
        observation[9], observation[10] = facing * state[BALL + X], state[BALL + Y]
        # Then a place and a velocity for itself and, relative to it, the ball, mates and opponents.
        for index in range(agents + 1):
            seat = index - 2 + (index - 2 >= agent - team * team_size) + team * team_size
            which = own if index == 0 else BALL if index == 1 else body(seat % agents)
            x, y = offset(state, own, which) if index else (state[own + X], state[own + Y])
            at = 11 + 4 * index
            observation[at], observation[at + 1] = facing * x, y
            observation[at + 2] = facing * 10 * state[which + VX]
            observation[at + 3] = 10 * state[which + VY]

    @rule
    def first_to_ball(state: Array, agent: int) -> bool:
        """Whether no outfield team-mate is nearer to the ball."""
        first, own = team_size * int(agent >= team_size), squared_distance(state, body(agent), BALL)
        for mate in range(first, first + team_size):
            if roles[mate] != KEEPER and squared_distance(state, body(mate), BALL) < own:
                return False
        return True

    def scripted(state: Array, agent: int, chance: Array) -> int:
        """The nearest player gets behind the ball and shoots; the others hold their positions."""
        facing, role = facing_of(agent), roles[agent]
        x, y = _mirrored(state, body(agent), facing, 1.5)
        ball_x, ball_y = _mirrored(state, BALL, facing, 2.0)
        aim_x, aim_y = _unit(length - ball_x, mouth * uniform(chance, -0.7, 0.7) - ball_y)
        dx, dy = offset(state, body(agent), BALL)
        kick_x, kick_y = _unit(facing * dx, dy)
        shoots, clears = kick_x * aim_x + kick_y * aim_y > 0.9, ball_x < 0 and kick_x > 0.3
        if _can_kick(state, agent, role) and (shoots or clears):
            return KICK
        if first_to_ball(state, agent) and (role != KEEPER or ball_x < -0.5 * length):
            behind = (ball_x - x) * aim_x + (ball_y - y) * aim_y
            aside = (ball_x - x) * aim_y - (ball_y - y) * aim_x
            detour = np.copysign(0.16, aside) if behind < 0.03 else 0.0
            to_x, to_y = -0.09 * aim_x - detour * aim_y, -0.09 * aim_y + detour * aim_x
            return _run(ball_x + to_x - x, ball_y + to_y - y)
        if role == KEEPER:
            out_x, out_y = _unit(ball_x + length, ball_y)
            return _run(0.2 * out_x - length - x, 0.2 * out_y - y)
        post = (ball_x - length) / 2 if role == DEFENDER else ball_x - 0.2
        return _run(post - x, lanes[agent] + ball_y / 2 - y)

    seen = spaces.Box(-3, 3, (11 + 4 * (agents + 1),), np.float32)
    moves = spaces.Discrete(len(ACTION_NAMES))
    spec = GameSpec(
        agents=tuple(
            Agent(f"{team}_{seat}", ROLES[role], seen, moves, team)
            for team in ("left", "right")
            for seat, role in enumerate(line_up)
        ),
        setting="adversarial",
        turn_based=False,
        win_or_lose=True,
        steps_per_second=12,
        action_names=ACTION_NAMES,
        summary="Teams of keepers, defenders and strikers on a walled pitch",
    )
    return Rules(
        spec=spec,
        state_size=PLAYERS + BODY * agents,
        state_dtype=np.float32,
        start=kick_off,
        turn=turn,
        apply=apply,
        observe=observe,
        scripted=scripted,
        painter="envs.painters.soccer:SoccerPainter",
    )
