"""Hide-and-seek on a grid, with a room in one corner whose doors can be blocked with boxes.

Seekers wait, blind, while hiders prepare. After that each step pays the hiders if none of them is
seen, and the seekers otherwise. Walking into a box pushes it, unless it is locked; only the side
that locked a box can unlock it.
"""

import numpy as np
from gymnasium import spaces

from envs.arrays import Array
from envs.compiled import EVERYONE, TERMINATED, Rules, grid, pick, rule
from envs.compiled.grid import AGENT, AGENTS, CLOCK, EMPTY, STRIDES, THING, WALL, cell_at
from envs.compiled.moves import MOVE_NAMES, RIGHT, STAY, UP, toward
from envs.errors import check_range
from envs.spec import Agent, GameSpec

ACTION_NAMES = (*MOVE_NAMES, "lock", "unlock")
LOCK, UNLOCK = len(MOVE_NAMES), len(MOVE_NAMES) + 1
UNLOCKED, HIDERS, SEEKERS = range(3)
BOX = THING  # Plus its number.
MAX_TEAM, MAX_BOXES, MAX_DOORS = 4, 4, 2
# The room's floor runs from 1 to ROOM. Door 0 is in its right wall, and door 1 in its top wall.
ROOM = 4
EXITS = np.array([RIGHT, UP])
# The state, after the grid's. The screen is a free wall three cells long, given by its middle.
DOORS = grid.GAME_STATE
SCREEN, SCREEN_UPRIGHT, BOXES = DOORS + MAX_DOORS, DOORS + MAX_DOORS + 1, DOORS + MAX_DOORS + 2
LOCKS = BOXES + MAX_BOXES
# An entity's features. Only an agent's own row holds the two clocks.
IS_SELF, IS_HIDER, IS_SEEKER, IS_BOX, IS_DOOR, IS_SCREEN, X, Y, DX, DY = range(10)
UPRIGHT, LOCKED_BY_HIDERS, LOCKED_BY_SEEKERS, PREPARATION_LEFT, TIME_LEFT, FEATURES = range(10, 16)


@rule
def can_see(state: Array, cell: int, other: int, sight: int) -> bool:
    dx, dy = grid.displacement(cell, other)
    return dx * dx + dy * dy <= sight * sight and grid.in_sight(state, cell, other)


@rule
def _lock_at(state: Array, cell: int) -> int:
    """Return who has locked the box on a cell, or -1 if there is no box."""
    return int(state[LOCKS + state[cell] - BOX]) if state[cell] >= BOX else -1


@rule
def _push(state: Array, cell: int, move: int) -> None:
    if _lock_at(state, cell) == UNLOCKED and state[cell + STRIDES[move]] == EMPTY:
        state[BOXES + state[cell] - BOX] = cell + STRIDES[move]
        state[cell + STRIDES[move]], state[cell] = state[cell], EMPTY


@rule
def _relock(state: Array, cell: int, old: int, new: int) -> None:
    for move in range(1, len(STRIDES)):
        if _lock_at(state, cell + STRIDES[move]) == old:
            state[LOCKS + state[cell + STRIDES[move]] - BOX] = new


@rule
def _barricade(state: Array, here: int, door: int, moves: Array) -> int:
    """Return the next action toward locking box `door` across that door, or STAY if none helps."""
    box, outward = state[BOXES + door], STRIDES[EXITS[door]]
    lock, beside = _lock_at(state, box), grid.walking_distance(here, box) == 1
    if state[DOORS + door] - box in (0, outward):
        return STAY if lock != UNLOCKED else LOCK if beside else int(moves[box])
    if lock != UNLOCKED:
        return STAY if lock == SEEKERS else UNLOCK if beside else int(moves[box])
    dx, dy = grid.displacement(box, state[DOORS + door])
    lining_up = toward(dx * door, dy * (1 - door), 0)
    move = lining_up if lining_up != STAY else EXITS[door]
    if state[box + STRIDES[move]] > AGENT:
        move = EXITS[door]
    behind = box - STRIDES[move]
    if state[box + STRIDES[move]] > AGENT or state[behind] > AGENT:
        return STAY
    return int(move if here == behind else moves[behind])


def hide_and_seek(
    hiders: int = 2,
    seekers: int = 2,
    boxes: int = 2,
    doors: int = 2,
    size: int = 10,
    sight: int = 6,
    preparation: int = 15,
    seeking: int = 35,
) -> Rules:
    check_range("hiders", hiders, 1, MAX_TEAM)
    check_range("seekers", seekers, 1, MAX_TEAM)
    check_range("boxes", boxes, 0, MAX_BOXES)
    check_range("doors", doors, 1, MAX_DOORS)
    check_range("size", size, 10, grid.MAX_SIZE)
    check_range("sight", sight, 1, 20)
    check_range("preparation", preparation, 0, 10_000)
    check_range("seeking", seeking, 1, 10_000)
    agents, steps = hiders + seekers, preparation + seeking
    entities = agents + boxes + doors + 1
    middle, scale = (size + 1) / 2, 2 / size
    far = size - 1
    patrol = np.array([(2, ROOM), (2, far), (far, far + 1), (far, 2), (ROOM, 2)]) @ (1, grid.WIDTH)

    @rule
    def side_of(agent: int) -> int:
        return HIDERS if agent < hiders else SEEKERS

    @rule
    def waits(state: Array, agent: int) -> bool:
        return bool(agent >= hiders and state[CLOCK] < preparation)

    def start(state: Array, chance: Array) -> None:
        grid.fence(state, size)
        for at in range(1, ROOM + 2):
            state[cell_at(ROOM + 1, at)] = state[cell_at(at, ROOM + 1)] = WALL
        for door in range(doors):
            at = 1 + pick(chance, ROOM - 1)
            cell = cell_at(at, ROOM + 1) if door else cell_at(ROOM + 1, at)
            state[DOORS + door], state[cell] = cell, EMPTY
        upright, room = pick(chance, 2), size - ROOM - 4
        cell = cell_at(ROOM + 3 + pick(chance, room), ROOM + 3 + pick(chance, room))
        state[SCREEN], state[SCREEN_UPRIGHT] = cell, upright
        for at in range(-1, 2):
            state[cell + at * STRIDES[UP if upright else RIGHT]] = WALL
        for index in range(agents + boxes):
            box, agent = index, index - boxes
            # Boxes start clear of the walls, and two at most in the room, so that they can move.
            if box < min(boxes, MAX_DOORS):
                thing, first, last = BOX + box, cell_at(2, 2), cell_at(ROOM - 1, ROOM - 1)
            elif box < boxes:
                thing, first, last = BOX + box, cell_at(ROOM + 3, 2), cell_at(far, far)
            elif agent < hiders:
                thing, first, last = AGENT, cell_at(1, 1), cell_at(ROOM, ROOM)
            else:
                first = cell_at(ROOM + 3, 1) if pick(chance, 2) else cell_at(1, ROOM + 3)
                thing, last = AGENT, cell_at(size, size)
            at = BOXES + box if box < boxes else AGENTS + agent
            state[at] = grid.place(state, thing, first, last, chance)

    def turn(state: Array) -> int:
        return TERMINATED if state[CLOCK] >= steps else EVERYONE

    def legal(state: Array, agent: int, mask: Array) -> None:
        mask[STAY] = True
        if not waits(state, agent):
            for move in range(1, len(STRIDES)):
                cell = state[AGENTS + agent] + STRIDES[move]
                mask[move] = state[cell] != WALL
                mask[LOCK] |= _lock_at(state, cell) == UNLOCKED
                mask[UNLOCK] |= _lock_at(state, cell) == side_of(agent)

    def apply(state: Array, actions: Array, rewards: Array, chance: Array) -> None:
        order = grid.draw_order(chance, agents)
        for position in range(agents):
            agent = grid.in_order(order, agents, position)
            action, here, side = actions[agent], state[AGENTS + agent], side_of(agent)
            if action < LOCK:
                _push(state, here + STRIDES[action], action)
                grid.walk(state, agent, action)
            else:
                old, new = (UNLOCKED, side) if action == LOCK else (side, UNLOCKED)
                _relock(state, here, old, new)
        state[CLOCK] += 1
        if state[CLOCK] > preparation:
            seen = False
            for seeker in range(hiders, agents):
                for hider in range(hiders):
                    eye = state[AGENTS + seeker]
                    seen = seen or can_see(state, eye, state[AGENTS + hider], sight)
            for agent in range(agents):
                rewards[agent] = (1 - 2 * seen) * (1 if agent < hiders else -hiders / seekers)

    @rule
    def describe(observation: Array, row: int, kind: int, here: int, cell: int) -> int:
        at, (x, y), (dx, dy) = row * FEATURES, grid.coordinates(cell), grid.displacement(here, cell)
        observation[at + kind] = 1
        observation[at + X], observation[at + Y] = (x - middle) * scale, (y - middle) * scale
        observation[at + DX], observation[at + DY] = dx * scale, dy * scale
        return at

    def observe(state: Array, agent: int, observation: Array) -> None:
        """Team-mates and the layout are always known; opponents and boxes only while in sight."""
        here, awake = state[AGENTS + agent], not waits(state, agent)
        for other in range(agents):
            cell, side = state[AGENTS + other], side_of(other)
            if side == side_of(agent) or (awake and can_see(state, here, cell, sight)):
                describe(observation, other, IS_HIDER if side == HIDERS else IS_SEEKER, here, cell)
        own = agent * FEATURES
        observation[own + IS_SELF] = 1
        observation[own + PREPARATION_LEFT] = max(preparation - state[CLOCK], 0) / max(
            preparation, 1
        )
        observation[own + TIME_LEFT] = 1 - state[CLOCK] / steps
        for box in range(boxes):
            if awake and can_see(state, here, state[BOXES + box], sight):
                at = describe(observation, agents + box, IS_BOX, here, state[BOXES + box])
                observation[at + LOCKED_BY_HIDERS] = state[LOCKS + box] == HIDERS
                observation[at + LOCKED_BY_SEEKERS] = state[LOCKS + box] == SEEKERS
        for door in range(doors):
            at = describe(observation, agents + boxes + door, IS_DOOR, here, state[DOORS + door])
            observation[at + UPRIGHT] = door == 0
        at = describe(observation, entities - 1, IS_SCREEN, here, state[SCREEN])
        observation[at + UPRIGHT] = state[SCREEN_UPRIGHT]

    def scripted(state: Array, agent: int, _: Array) -> int:
        """Hiders block the doors, then stand back. Seekers patrol, and chase on sight."""
        if waits(state, agent):
            return STAY
        here = state[AGENTS + agent]
        lengths, moves = grid.routes(state, here)
        if agent < hiders:
            for door in range(agent, min(doors, boxes), hiders):
                action = _barricade(state, here, door, moves)
                if action != STAY:
                    return action
            goal = cell_at(ROOM - agent, ROOM - agent)
        else:
            leg = (state[CLOCK] - preparation) // size + (agent - hiders) * (len(patrol) - 1)
            goal = patrol[leg % len(patrol)]
            for hider in range(hiders):
                if can_see(state, here, state[AGENTS + hider], sight):
                    goal = state[AGENTS + hider]
            if lengths[goal] == grid.UNREACHABLE:  # Shut out: try the box behind a door.
                door = agent % doors
                outward = STRIDES[EXITS[door]]
                goal = state[DOORS + door] - outward * (state[state[DOORS + door]] < BOX)
        return int(moves[goal])

    seen = spaces.Box(-2, 2, (entities, FEATURES), np.float32)
    actions = spaces.Discrete(len(ACTION_NAMES))
    spec = GameSpec(
        agents=tuple(
            Agent(f"{role}_{seat}", role, seen, actions, f"{role}s")
            for role, count in (("hider", hiders), ("seeker", seekers))
            for seat in range(count)
        ),
        setting="adversarial",
        turn_based=False,
        entity_sets=True,
        steps_per_second=5,
        action_names=ACTION_NAMES,
        summary="Hiders push and lock boxes to keep out of the seekers' sight",
    )
    return Rules(
        spec=spec,
        state_size=LOCKS + MAX_BOXES,
        state_dtype=np.int16,
        start=start,
        turn=turn,
        legal=legal,
        apply=apply,
        observe=observe,
        scripted=scripted,
        painter="envs.painters.hide_and_seek:HideAndSeekPainter",
    )
