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

    def one_step(carried, _):
        # Splitting the key here runs faster than scanning over keys that were split beforehand.
        key, choosing, dealing = jax.random.split(carried[1], 3)
        states = carried[0]
        # This needs one random number an env, where `jax.random.categorical` draws one an action.
        totals = states.legal_action_mask.cumsum(axis=1)
        ranks = jax.random.uniform(choosing, (envs,)) * totals[:, -1]
        actions = (totals > ranks[:, None]).argmax(axis=1)
        states = restarting_step(states, actions, jax.random.split(dealing, envs))
        # XLA would skip whatever is not returned, and a learner needs these at every step.
        needed = states.observation, states.legal_action_mask, states.rewards, states.terminated
        return (states, key), needed

    @jax.jit
    def many_steps(states, key):
        return jax.lax.scan(one_step, (states, key), length=horizon)

    key = jax.random.PRNGKey(0)
    states = jax.jit(jax.vmap(game.init))(jax.random.split(key, envs))

    def work() -> int:
        nonlocal key, states
        (states, key), _ = jax.block_until_ready(many_steps(states, key))
        return envs * horizon

    work()  # The first states are weakly typed, so the next call can compile again.
    return work


if __name__ == "__main__":
    result = at_best(partial(prepare, pgx.make(sys.argv[1])), SETTINGS, float(sys.argv[2]))
    print(json.dumps(result | {"peer": f"Pgx {pgx.__version__}"}))
