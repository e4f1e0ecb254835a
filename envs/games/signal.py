"""A signalling game: the speaker sees a target and says a symbol, and the listener must guess.

No symbol means anything at first, so the two have to settle on a code.
"""

import numpy as np
from gymnasium import spaces

from envs.arrays import Array
from envs.compiled import TERMINATED, Rules, pick
from envs.errors import check_range
from envs.spec import Agent, GameSpec

SPEAKER, LISTENER = range(2)
MAX_TARGETS = MAX_SYMBOLS = 26
NOT_YET = -1
TURN, TARGET, SYMBOL, GUESS = range(4)  # The state.


def turn(state: Array) -> int:
    return int(state[TURN])


def apply(state: Array, actions: Array, rewards: Array, _: Array) -> None:
    if state[TURN] == SPEAKER:
        state[TURN], state[SYMBOL] = LISTENER, actions[0]
    else:
        state[TURN], state[GUESS] = TERMINATED, actions[0]
        rewards[SPEAKER] = rewards[LISTENER] = state[GUESS] == state[TARGET]


def observe(state: Array, agent: int, observation: Array) -> None:
    seen = state[TARGET] if agent == SPEAKER else state[SYMBOL]
    if seen != NOT_YET:
        observation[seen] = 1


def signal(targets: int = 4, symbols: int = 5) -> Rules:
    check_range("targets", targets, 2, MAX_TARGETS)
    check_range("symbols", symbols, 2, MAX_SYMBOLS)

    def start(state: Array, chance: Array) -> None:
        state[TARGET] = pick(chance, targets)
        state[SYMBOL] = state[GUESS] = NOT_YET

    def scripted(state: Array, agent: int, _: Array) -> int:
        """Symbol n stands for target n."""
        return int(state[TARGET] % symbols if agent == SPEAKER else state[SYMBOL] % targets)

    target, symbol = spaces.Box(0, 1, (targets,), np.int8), spaces.Box(0, 1, (symbols,), np.int8)
    spec = GameSpec(
        agents=(
            Agent("speaker_0", "speaker", target, spaces.Discrete(symbols)),
            Agent("listener_0", "listener", symbol, spaces.Discrete(targets)),
        ),
        setting="cooperative",
        turn_based=True,
        perfect_recall=True,
        summary="A speaker invents a code for a listener",
    )
    return Rules(
        spec=spec,
        state_size=GUESS + 1,
        start=start,
        turn=turn,
        apply=apply,
        observe=observe,
        scripted=scripted,
        painter="envs.painters.signal:SignalPainter",
    )
