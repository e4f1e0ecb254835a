"""The commons: apples regrow from those left in their patch, so a stripped patch stays bare."""

import numpy as np
from gymnasium import spaces

from envs.arrays import Array
from envs.compiled import EVERYONE, TERMINATED, TRUNCATED, Rules, flip, grid, pick, rule
from envs.compiled.grid import AGENT, AGENTS, CLOCK, EMPTY, STRIDES, THING, cell_at
from envs.compiled.moves import MOVE_NAMES, STAY
from envs.errors import check_range
from envs.spec import Agent, GameSpec

SIZE, PATCH_SIZE = 10, 9
CORNERS = ((2, 2), (7, 7), (7, 2), (2, 7))
PATCH_CELLS = np.array(
    [[(y + at // 3) * grid.WIDTH + x + at % 3 for at in range(PATCH_SIZE)] for x, y in CORNERS]
)
RESERVE = 5  # The scripted player leaves this many: a patch grows fastest when half full.
APPLE = THING  # Plus the number of its patch.
APPLE_CHANNEL, AGENT_CHANNEL, WALL_CHANNEL, CHANNELS = range(4)
# The state, after the grid's: how many apples each patch holds.
STOCKS = grid.GAME_STATE


def commons(
    agents: int = 4, patches: int = 4, regrowth: float = 0.01, sight: int = 3, steps: int = 100
) -> Rules:
    """Each step, a free cell of a patch grows an apple with chance `regrowth` per apple there."""
    check_range("agents", agents, 1, grid.MAX_AGENTS)
    check_range("patches", patches, 1, len(CORNERS))
    check_range("regrowth", regrowth, 0, 0.1)
    check_range("sight", sight, 1, SIZE - 1)
    check_range("steps", steps, 1, 30_000)
    window = 2 * sight + 1

    def start(state: Array, chance: Array) -> None:
        grid.fence(state, SIZE)
        for patch in range(patches):
            state[STOCKS + patch] = PATCH_SIZE
            for at in range(PATCH_SIZE):
                state[PATCH_CELLS[patch, at]] = APPLE + patch
        for agent in range(agents):
            cell = grid.place(state, AGENT, cell_at(1, 1), cell_at(SIZE, SIZE), chance)
            state[AGENTS + agent] = cell

    def turn(state: Array) -> int:
        left = 0
        for patch in range(patches):
            left += state[STOCKS + patch]
        return TERMINATED if left == 0 else TRUNCATED if state[CLOCK] >= steps else EVERYONE

    def apply(state: Array, actions: Array, rewards: Array, chance: Array) -> None:
        state[CLOCK] += 1
        order = grid.draw_order(chance, agents)
        for position in range(agents):
            agent = grid.in_order(order, agents, position)
            ahead = state[AGENTS + agent] + STRIDES[actions[agent]]
            if state[ahead] >= APPLE:
                state[STOCKS + state[ahead] - APPLE] -= 1
                state[ahead], rewards[agent] = EMPTY, 1
            grid.walk(state, agent, actions[agent])
        for patch in range(patches):
            fertility = regrowth * state[STOCKS + patch]
            for at in range(PATCH_SIZE):
                cell = PATCH_CELLS[patch, at]
                if flip(chance, fertility * (state[cell] == EMPTY)):
                    state[cell] = APPLE + patch
                    state[STOCKS + patch] += 1

    def observe(state: Array, agent: int, observation: Array) -> None:
        """Write the window around the agent as an image, whose first row is the top one."""
        own_x, own_y = grid.coordinates(state[AGENTS + agent])
        for row in range(window):
            y = min(max(own_y + sight - row, 0), SIZE + 1)
            for column in range(window):
                found = state[cell_at(min(max(own_x - sight + column, 0), SIZE + 1), y)]
                at = (row * window + column) * CHANNELS
                observation[at + APPLE_CHANNEL] = found >= APPLE
                observation[at + AGENT_CHANNEL] = found == AGENT
                observation[at + WALL_CHANNEL] = found == grid.WALL

    @rule
    def can_spare(state: Array, cell: int) -> bool:
        """Whether an apple is here, in a patch that has more than its reserve."""
        return bool(state[cell] >= APPLE and state[STOCKS + state[cell] - APPLE] > RESERVE)

    def scripted(state: Array, agent: int, chance: Array) -> int:
        """Harvest with restraint."""
        lengths, moves = grid.routes(state, state[AGENTS + agent])
        best, least = STAY, grid.UNREACHABLE
        for patch in range(patches):
            for at in range(PATCH_SIZE):
                cell = PATCH_CELLS[patch, at]
                if can_spare(state, cell) and lengths[cell] < least:
                    best, least = moves[cell], lengths[cell]
        if best == STAY:  # Wander, since nothing grows underfoot.
            move = pick(chance, len(STRIDES))
            return move if state[state[AGENTS + agent] + STRIDES[move]] == EMPTY else STAY
        return best

    seen = spaces.Box(0, 1, (window, window, CHANNELS), np.int8)
    actions = spaces.Discrete(len(MOVE_NAMES))
    spec = GameSpec(
        agents=tuple(Agent(f"picker_{seat}", "picker", seen, actions) for seat in range(agents)),
        setting="competitive",
        turn_based=False,
        steps_per_second=6,
        action_names=MOVE_NAMES,
        summary="Harvest apples that regrow unless a patch is stripped",
    )
    return Rules(
        spec=spec,
        state_size=STOCKS + patches,
        state_dtype=np.int16,
        start=start,
        turn=turn,
        apply=apply,
        observe=observe,
        scripted=scripted,
        painter="envs.painters.commons:CommonsPainter",
    )
