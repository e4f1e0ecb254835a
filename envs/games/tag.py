"""Tag: slow chasers are paid for touching quick runners, among round obstacles."""

import numpy as np
from gymnasium import spaces

from envs.arrays import Array
from envs.compiled import EVERYONE, TRUNCATED, Rules, particles, rule
from envs.compiled.bodies import (
    VX,
    VY,
    X,
    Y,
    limit_speed,
    scatter,
    squared_distance,
)
from envs.compiled.moves import MOVE_NAMES, MOVE_X, MOVE_Y, STAY
from envs.compiled.particles import (
    CLOCK,
    body,
    integrate,
    landmark,
    observe_other,
    observe_self,
    repel,
    resting_point,
    thrust,
)
from envs.errors import check_range
from envs.spec import Agent, GameSpec

# A chaser's, then a runner's.
RADII = np.array([0.075, 0.05], np.float32)
FORCES = np.array([3, 4], np.float32)
TOP_SPEEDS = np.array([1, 1.3], np.float32)
OBSTACLE_RADIUS = np.float32(0.2)
TAG_REACH, TAG_REWARD = RADII.sum(), 10


@rule
def _straying_cost(coordinate: float) -> float:
    """There are no walls: a runner pays for nearing or leaving the edge of the unit square."""
    distance = abs(coordinate)
    if distance < 1:
        return max(distance - 0.9, 0.0) * 10
    return float(min(np.exp(2 * distance - 2), 10.0))


def tag(chasers: int = 3, runners: int = 1, obstacles: int = 2, steps: int = 25) -> Rules:
    check_range("chasers", chasers, 1, 32)
    check_range("runners", runners, 1, 32)
    check_range("obstacles", obstacles, 0, 16)
    check_range("steps", steps, 1, 100_000)
    agents = chasers + runners
    velocities = 4 + 2 * obstacles + 2 * (agents - 1)

    def start(state: Array, chance: Array) -> None:
        for agent in range(agents):
            scatter(state, body(agent), 1.0, chance)
        for index in range(obstacles):
            scatter(state, landmark(agents, index), 0.9, chance)

    def turn(state: Array) -> int:
        return TRUNCATED if state[CLOCK] >= steps else EVERYONE

    def apply(state: Array, actions: Array, rewards: Array, _: Array) -> None:
        state[CLOCK] += 1
        for agent in range(agents):
            own, kind = body(agent), int(agent >= chasers)
            thrust(state, own, actions[agent], FORCES[kind])
            for other in range(agent):
                repel(state, own, body(other), RADII[kind] + RADII[int(other >= chasers)], True)
            for index in range(obstacles):
                repel(state, own, landmark(agents, index), RADII[kind] + OBSTACLE_RADIUS, False)
        for agent in range(agents):
            integrate(state, body(agent))
            limit_speed(state, body(agent), TOP_SPEEDS[int(agent >= chasers)])
        all_tags = 0
        for runner in range(chasers, agents):
            own, tags = body(runner), 0
            for chaser in range(chasers):
                tags += squared_distance(state, own, body(chaser)) < TAG_REACH * TAG_REACH
            straying = _straying_cost(state[own + X]) + _straying_cost(state[own + Y])
            rewards[runner] = -TAG_REWARD * tags - straying
            all_tags += tags
        for chaser in range(chasers):
            rewards[chaser] = TAG_REWARD * all_tags

    def observe(state: Array, agent: int, observation: Array) -> None:
        x, y = observe_self(state, body(agent), observation)
        for index in range(obstacles):
            observe_other(state, landmark(agents, index), x, y, observation, index)
        for index in range(agents - 1):
            other = body(index + (index >= agent))
            observe_other(state, other, x, y, observation, obstacles + index)
        at = velocities
        for runner in range(chasers, agents):
            if runner != agent:
                observation[at] = state[body(runner) + VX]
                observation[at + 1] = state[body(runner) + VY]
                at += 2

    @rule
    def badness(state: Array, agent: int, x: float, y: float) -> float:
        """How little an agent wants to head for (x, y), given where the others are heading."""
        chasing, nearest, cost = agent < chasers, np.inf, 0.0
        for other in range(chasers if chasing else 0, agents if chasing else chasers):
            other_x, other_y = resting_point(state, body(other))
            distance = np.hypot(other_x - x, other_y - y)
            nearest = min(nearest, distance)
            cost += 0 if chasing else 0.3 / (distance + 0.05)
        for index in range(obstacles):
            mark = landmark(agents, index)
            cost += max(0.3 - np.hypot(state[mark + X] - x, state[mark + Y] - y), 0.0)
        return cost + (nearest if chasing else _straying_cost(x) + _straying_cost(y))

    def scripted(state: Array, agent: int, _: Array) -> int:
        x, y = resting_point(state, body(agent))
        best, least = STAY, np.inf
        for move in range(len(MOVE_X)):
            cost = badness(state, agent, x + 0.12 * MOVE_X[move], y + 0.12 * MOVE_Y[move])
            if cost < least:
                best, least = move, cost
        return best

    moves = spaces.Discrete(len(MOVE_NAMES))
    seats = [
        Agent(f"{role}_{index}", role, particles.unbounded(velocities + 2 * watched), moves, team)
        for role, team, count, watched in (
            ("adversary", "chasers", chasers, runners),
            ("agent", "runners", runners, runners - 1),
        )
        for index in range(count)
    ]
    original = particles.original(
        "simple_tag-v4",
        num_adversaries=(chasers, 3),
        num_good=(runners, 1),
        num_obstacles=(obstacles, 2),
        max_cycles=(steps, 25),
    )
    spec = GameSpec(
        agents=tuple(seats),
        setting="competitive",
        turn_based=False,
        steps_per_second=particles.STEPS_PER_SECOND,
        action_names=MOVE_NAMES,
        twins=(original,),
        summary="Slow chasers hunt quick runners among obstacles",
    )
    return Rules(
        spec=spec,
        state_size=particles.state_size(agents, obstacles),
        state_dtype=np.float32,
        start=start,
        turn=turn,
        apply=apply,
        observe=observe,
        scripted=scripted,
        painter="envs.painters.tag:TagPainter",
    )
