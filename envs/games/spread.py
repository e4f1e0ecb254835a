"""Spread: agents cover as many landmarks as there are of them, without bumping into each other."""

import numpy as np
from gymnasium import spaces

from envs.arrays import Array
from envs.compiled import EVERYONE, TRUNCATED, Rules, particles, rule
from envs.compiled.bodies import X, Y, scatter, squared_distance
from envs.compiled.moves import MOVE_NAMES, toward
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

RADIUS = 0.15
REACH, FORCE = np.float32(2 * RADIUS), np.float32(5)


@rule
def _assigned_landmark(state: Array, agents: int, agent: int) -> int:
    """Swap landmarks between agents while that shortens their ways. All reach the same answer."""
    ways = np.empty((agents, agents))
    for one in range(agents):
        x, y = resting_point(state, body(one))
        for index in range(agents):
            mark = landmark(agents, index)
            ways[one, index] = (state[mark + X] - x) ** 2 + (state[mark + Y] - y) ** 2
    goals, swapped = np.arange(agents), True
    while swapped:
        swapped = False
        for one in range(agents):
            for other in range(one):
                mine, theirs = goals[one], goals[other]
                if ways[one, theirs] + ways[other, mine] < ways[one, mine] + ways[other, theirs]:
                    goals[one], goals[other], swapped = theirs, mine, True
    return landmark(agents, goals[agent])


def spread(agents: int = 3, local_ratio: float = 0.5, steps: int = 25) -> Rules:
    check_range("agents", agents, 1, 100)
    check_range("local_ratio", local_ratio, 0, 1)
    check_range("steps", steps, 1, 100_000)
    bump_cost, distance_cost = np.float32(local_ratio), np.float32(1 - local_ratio)

    def start(state: Array, chance: Array) -> None:
        for index in range(agents):
            scatter(state, body(index), 1.0, chance)
            scatter(state, landmark(agents, index), 1.0, chance)

    def turn(state: Array) -> int:
        return TRUNCATED if state[CLOCK] >= steps else EVERYONE

    def apply(state: Array, actions: Array, rewards: Array, _: Array) -> None:
        state[CLOCK] += np.float32(1)
        for agent in range(agents):
            for other in range(agent):
                repel(state, body(agent), body(other), REACH, True)
        for agent in range(agents):
            thrust(state, body(agent), actions[agent], FORCE)
            integrate(state, body(agent))
        uncovered = np.float32(0)
        for index in range(agents):
            nearest = np.float32(np.inf)
            for agent in range(agents):
                squared = squared_distance(state, body(agent), landmark(agents, index))
                nearest = squared if squared < nearest else nearest
            uncovered += np.sqrt(nearest)
        for agent in range(agents):
            rewards[agent] = -distance_cost * uncovered
            for other in range(agent):
                bumped = squared_distance(state, body(agent), body(other)) < REACH * REACH
                rewards[agent] -= bump_cost * np.float32(bumped)
                rewards[other] -= bump_cost * np.float32(bumped)

    def observe(state: Array, agent: int, observation: Array) -> None:
        x, y = observe_self(state, body(agent), observation)
        for index in range(agents):
            observe_other(state, landmark(agents, index), x, y, observation, index)
        for index in range(agents - 1):
            observe_other(state, body(index + (index >= agent)), x, y, observation, agents + index)
        # The rest is the original's channel for speech, which its agents never use.

    def scripted(state: Array, agent: int, _: Array) -> int:
        goal = _assigned_landmark(state, agents, agent)
        x, y = resting_point(state, body(agent))
        return toward(state[goal + X] - x, state[goal + Y] - y, 0.06)

    seen, moves = particles.unbounded(6 * agents), spaces.Discrete(len(MOVE_NAMES))
    original = particles.original(
        "simple_spread-v4", N=(agents, 3), local_ratio=(local_ratio, 0.5), max_cycles=(steps, 25)
    )
    spec = GameSpec(
        agents=tuple(Agent(f"agent_{seat}", "agent", seen, moves) for seat in range(agents)),
        setting="cooperative",
        turn_based=False,
        steps_per_second=particles.STEPS_PER_SECOND,
        action_names=MOVE_NAMES,
        twins=(original,),
        summary="Cover every landmark without bumping into each other",
    )
    return Rules(
        spec=spec,
        state_size=particles.state_size(agents, agents),
        state_dtype=np.float32,
        start=start,
        turn=turn,
        apply=apply,
        observe=observe,
        scripted=scripted,
        painter="envs.painters.spread:SpreadPainter",
    )
