"""Random legal play in Pgx: `python -m peers.pgx_play GAME SECONDS`."""

import json
import sys
from functools import partial

import jax
import pgx
from pgx.experimental import auto_reset
from timing import Work, at_best

SETTINGS = [
    {"envs": envs, "horizon": horizon}
    for envs in (1024, 4096, 16_384, 65_536)
    for horizon in (2, 8, 32)
]


def prepare(game: pgx.Env, envs: int, horizon: int) -> Work:
    """One call is `horizon` steps of every env, fused by XLA into one program."""
    restarting_step = jax.vmap(auto_reset(game.step, game.init))

    def one_step(states, key):
        choosing, dealing = jax.random.split(key)
        # This needs one random number an env, where `jax.random.categorical` draws one an action.
        totals = states.legal_action_mask.cumsum(axis=1)
        ranks = jax.random.uniform(choosing, (envs,)) * totals[:, -1]
        actions = (totals <= ranks[:, None]).sum(axis=1)
        states = restarting_step(states, actions, jax.random.split(dealing, envs))
        # XLA would skip whatever is not returned, and a learner needs these at every step.
        needed = states.observation, states.legal_action_mask, states.rewards, states.terminated
        return states, needed

    @jax.jit
    def many_steps(states, key):
        keys = jax.random.split(key, horizon + 1)
        return keys[0], *jax.lax.scan(one_step, states, keys[1:])

    key = jax.random.PRNGKey(0)
    states = jax.jit(jax.vmap(game.init))(jax.random.split(key, envs))
    compiled = many_steps.lower(*jax.device_get((states, key))).compile()

    def work() -> int:
        nonlocal key, states
        key, states, _ = jax.block_until_ready(compiled(states, key))
        return envs * horizon

    return work


if __name__ == "__main__":
    result = at_best(partial(prepare, pgx.make(sys.argv[1])), SETTINGS, float(sys.argv[2]))
    print(json.dumps(result | {"peer": f"Pgx {pgx.__version__}"}))
