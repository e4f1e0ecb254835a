"""Pig, a dice game, written outside the package.

    python examples/custom_game.py
    league train "examples/custom_game.py:pig(goal=30)" --out runs/pig --seconds 30

Roll as often as you dare, adding each roll to a pot, then hold to bank it. A one loses the pot.
"""

import numpy as np
from gymnasium import spaces

import envs
from envs.compiled import TERMINATED, TRUNCATED, Rules, pick, rule
from envs.conformance import check_game
from envs.errors import check_range

ROLL, HOLD = range(2)
MAX_MOVES = 1000
TURN, MOVES, POT, SCORES = range(4)  # Where things are in the state. Each player has a score.


@rule
def pass_the_die(state):
    state[TURN], state[POT] = 1 - state[TURN], 0


def pig(goal: int = 50) -> Rules:
    check_range("goal", goal, 2, 100)

    def start(state, chance):
        state[TURN] = pick(chance, 2)

    def turn(state):
        if max(state[SCORES], state[SCORES + 1]) >= goal:
            return TERMINATED
        return TRUNCATED if state[MOVES] == MAX_MOVES else state[TURN]

    def legal(state, agent, mask):
        mask[ROLL], mask[HOLD] = True, state[POT] > 0

    def apply(state, actions, rewards, chance):
        player = state[TURN]
        state[MOVES] += 1
        if actions[0] == HOLD:
            state[SCORES + player] += state[POT]
            pass_the_die(state)
            return
        roll = 1 + pick(chance, 6)
        if roll == 1:
            pass_the_die(state)
        elif state[SCORES + player] + state[POT] + roll < goal:
            state[POT] += roll
        else:
            state[SCORES + player], state[POT] = goal, 0
            rewards[player], rewards[1 - player] = 1, -1

    def observe(state, agent, observation):
        observation[0] = state[SCORES + agent] / goal
        observation[1] = state[SCORES + 1 - agent] / goal
        observation[2] = state[POT] / goal

    def scripted(state, agent, chance):
        return HOLD if state[POT] >= 20 else ROLL

    seen, acts = spaces.Box(0, 1, (3,), np.float32), spaces.Discrete(2)
    spec = envs.GameSpec(
        agents=tuple(envs.Agent(f"player_{seat}", "player", seen, acts) for seat in range(2)),
        setting="adversarial",
        turn_based=True,
        win_or_lose=True,
        action_names=("roll", "hold"),
    )
    return Rules(
        spec=spec,
        state_size=SCORES + 2,
        state_dtype=np.int16,
        start=start,
        turn=turn,
        legal=legal,
        apply=apply,
        observe=observe,
        scripted=scripted,
    )


if __name__ == "__main__":
    check_game(pig)
    batch = envs.make_batch(pig, num_envs=4096, seed=0)
    step, wins = batch.reset(), np.zeros(2)
    for _ in range(1000):
        step = batch.step(
            np.where(step.actors == 0, batch.scripted_actions(), batch.random_actions())
        )
        wins += (step.rewards > 0).sum(axis=0)
    print(f"Pig passes its checks. Holding at 20 beats random play in {wins[0] / wins.sum():.0%}.")
