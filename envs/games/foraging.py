"""Foraging: food is lifted when the strengths of the agents beside it add up to its weight.

No food is light enough for one agent. The lifters share its weight as reward, by their strengths.
"""

import numpy as np
from gymnasium import spaces

from envs.arrays import Array
from envs.compiled import EVERYONE, TERMINATED, TRUNCATED, Rules, grid, pick, rule
from envs.compiled.grid import AGENT, AGENTS, CLOCK, EMPTY, THING, cell_at, walking_distance
from envs.compiled.moves import MOVE_NAMES, STAY
from envs.errors import check_range
from envs.spec import Agent, GameSpec

MAX_STRENGTH, MAX_LIFTERS, MAX_FOOD = 3, 3, 16
FOOD, RESERVED = THING, THING + 1
# The state, after the grid's. Food that has been lifted weighs 0.
STRENGTHS = grid.GAME_STATE
FOOD_CELLS = STRENGTHS + grid.MAX_AGENTS
WEIGHTS = FOOD_CELLS + MAX_FOOD


@rule
def _beside(state: Array, agent: int, item: int) -> bool:
    return walking_distance(state[AGENTS + agent], state[FOOD_CELLS + item]) == 1


@rule
def _replace_around(state: Array, cell: int, old: int, new: int) -> None:
    for dy in range(-1, 2):
        for dx in range(-1, 2):
            if state[cell + cell_at(dx, dy)] == old:
                state[cell + cell_at(dx, dy)] = new


def foraging(agents: int = 3, food: int = 3, size: int = 7, steps: int = 30) -> Rules:
    check_range("agents", agents, 2, grid.MAX_AGENTS)
    check_range("size", size, 5, grid.MAX_SIZE)
    # Food keeps off the edge and off other food, so each item takes up to 9 of the inner cells.
    check_range(f"food, at size {size},", food, 1, -((size - 2) ** 2 // -9))
    check_range("steps", steps, 1, 30_000)
    middle, reach = (size + 1) / 2, 2 / size

    def start(state: Array, chance: Array) -> None:
        grid.fence(state, size)
        for item in range(food):
            cell = grid.place(state, FOOD, cell_at(2, 2), cell_at(size - 1, size - 1), chance)
            state[FOOD_CELLS + item] = cell
            _replace_around(state, cell, EMPTY, RESERVED)
        for item in range(food):
            _replace_around(state, state[FOOD_CELLS + item], RESERVED, EMPTY)
        strongest = together = 0
        for agent in range(agents):
            cell = grid.place(state, AGENT, cell_at(1, 1), cell_at(size, size), chance)
            state[AGENTS + agent] = cell
            state[STRENGTHS + agent] = 1 + pick(chance, MAX_STRENGTH)
            strongest = max(strongest, state[STRENGTHS + agent])
        lifters = 0
        for strength in range(MAX_STRENGTH, 0, -1):
            for agent in range(agents):
                if state[STRENGTHS + agent] == strength and lifters < MAX_LIFTERS:
                    together, lifters = together + strength, lifters + 1
        for item in range(food):
            state[WEIGHTS + item] = strongest + 1 + pick(chance, together - strongest)

    def turn(state: Array) -> int:
        left = 0
        for item in range(food):
            left += state[WEIGHTS + item]
        return TERMINATED if left == 0 else TRUNCATED if state[CLOCK] >= steps else EVERYONE

    def apply(state: Array, actions: Array, rewards: Array, chance: Array) -> None:
        state[CLOCK] += 1
        order = grid.draw_order(chance, agents)
        for position in range(agents):
            agent = grid.in_order(order, agents, position)
            grid.walk(state, agent, actions[agent])
        for item in range(food):
            weight, effort = state[WEIGHTS + item], 0
            for agent in range(agents):
                effort += state[STRENGTHS + agent] * _beside(state, agent, item)
            if 0 < weight <= effort:
                for agent in range(agents):
                    own = state[STRENGTHS + agent] * _beside(state, agent, item)
                    rewards[agent] += weight * own / effort
                state[WEIGHTS + item], state[state[FOOD_CELLS + item]] = 0, EMPTY

    def observe(state: Array, agent: int, observation: Array) -> None:
        here = state[AGENTS + agent]
        x, y = grid.coordinates(here)
        observation[0], observation[1] = (x - middle) * reach, (y - middle) * reach
        observation[2] = state[STRENGTHS + agent] / MAX_STRENGTH
        for index in range(agents - 1 + food):
            if index < agents - 1:
                other = index + (index >= agent)
                cell, level = state[AGENTS + other], state[STRENGTHS + other]
            else:
                item = index - (agents - 1)
                cell, level = state[FOOD_CELLS + item], state[WEIGHTS + item]
            if level:
                (dx, dy), at = grid.displacement(here, cell), 3 + 3 * index
                observation[at], observation[at + 1] = dx * reach, dy * reach
                observation[at + 2] = level / MAX_STRENGTH

    def scripted(state: Array, agent: int, chance: Array) -> int:
        """Everyone gathers at the food that is nearest to them all."""
        goal, least = 0, grid.CELLS * agents
        for item in range(food):
            total = 0
            for other in range(agents):
                total += walking_distance(state[AGENTS + other], state[FOOD_CELLS + item])
            if state[WEIGHTS + item] and total < least:
                goal, least = item, total
        if not _beside(state, agent, goal):
            return int(grid.routes(state, state[AGENTS + agent])[1][state[FOOD_CELLS + goal]])
        # The food is still there, so this crew is too weak. A weak member of a full one makes room.
        crew, weakest = 0, MAX_STRENGTH
        for other in range(agents):
            if _beside(state, other, goal):
                crew, weakest = crew + 1, min(weakest, state[STRENGTHS + other])
        if crew == 4 and state[STRENGTHS + agent] == weakest:
            return 1 + pick(chance, 4)
        return STAY

    seen = spaces.Box(-3, 3, (3 * (agents + food),), np.float32)
    moves = spaces.Discrete(len(MOVE_NAMES))
    spec = GameSpec(
        agents=tuple(Agent(f"forager_{seat}", "forager", seen, moves) for seat in range(agents)),
        setting="cooperative",
        turn_based=False,
        steps_per_second=5,
        action_names=MOVE_NAMES,
        summary="Lift food that is too heavy for one, and share it by strength",
    )
    return Rules(
        spec=spec,
        state_size=WEIGHTS + food,
        state_dtype=np.int16,
        start=start,
        turn=turn,
        apply=apply,
        observe=observe,
        scripted=scripted,
        painter="envs.painters.foraging:ForagingPainter",
    )
