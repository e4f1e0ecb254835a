"""Playing the real-time games in tests: whole episodes, staged positions, and mpe2's originals."""

import importlib

import numpy as np
import pytest

import envs
from envs.compiled import grid
from envs.compiled.bodies import VX, X
from envs.names import split_options
from envs.painters.rendering import painter_of


def started(game, num_envs=1, seed=0, *, restart=False):
    batch = envs.load_game(game).batch(num_envs, seed, restart=restart)
    batch.threads = 1
    batch.reset()
    return batch


def play(batch, scripted=()):
    """Yield each step until all envs have ended. Seats that are not `scripted` act at random."""
    seats = list(scripted)
    while batch.current.alive.any():
        actions = batch.random_actions()
        if seats:
            actions[:, seats] = batch.scripted_actions()[:, seats]
        yield batch.step(actions)


def returns(game, scripted=(), episodes=200):
    return sum(step.rewards.copy() for step in play(started(game, episodes), scripted))


def act(batch, *actions):
    """Step a single env whose state was staged, so that its masks may be out of date."""
    batch.current.masks[:] = True
    return batch.step(np.array([actions]))


def assert_mean_is_zero(values):
    assert abs(values.mean()) < 4 * values.std() / np.sqrt(len(values))


def assert_refused(game, message):
    with pytest.raises(envs.UserError, match=message):
        envs.load_game(game)


def painter(game):
    return painter_of(envs.load_game(game).rules)


def same_picture(game, state, other, view):
    return np.array_equal(*(painter(game).picture(one, view, 160) for one in (state, other)))


def floor_of(state):
    """Return a grid game's cells, indexed [y, x]."""
    return state[: grid.CELLS].reshape(-1, grid.WIDTH)


def stand(state, *places):
    """Put the agents of a grid game on these (x, y)."""
    floor = floor_of(state)
    floor[floor == grid.AGENT] = grid.EMPTY
    for agent, (x, y) in enumerate(places):
        floor[y, x], state[grid.AGENTS + agent] = grid.AGENT, y * grid.WIDTH + x


def places(state, agents):
    return [divmod(int(cell), grid.WIDTH)[::-1] for cell in state[grid.AGENTS :][:agents]]


def assert_plays_as_its_twin(game, bodies, fixed_bodies, episodes=12):
    """Check spaces, observations, rewards and endings against mpe2; return the rewards."""
    batch = started(game)
    name, options = split_options(batch.spec.twins[0])
    module = importlib.import_module(name.replace("mpe/", "mpe2.").replace("-", "_"))
    original, agents = module.parallel_env(**options), batch.spec.agents
    assert original.possible_agents == list(batch.spec.agent_names)
    for agent in agents:
        assert original.observation_space(agent.name) == agent.observation_space
        assert original.action_space(agent.name) == agent.action_space
    world, state, paid = original.unwrapped.world, batch.states[0], []
    for episode in range(episodes):
        original.reset(seed=episode)
        batch.reset()
        while original.agents:
            for entity, body in zip(world.entities, bodies + fixed_bodies, strict=True):
                entity.state.p_pos = state[body + X : body + X + 2].astype(float)
            for entity, body in zip(world.agents, bodies, strict=True):
                entity.state.p_vel = state[body + VX : body + VX + 2].astype(float)
            actions = batch.random_actions()
            if episode % 2:  # Scripted chasers make contacts, which random play seldom does.
                actions[:, :-1] = batch.scripted_actions()[:, :-1]
            step = batch.step(actions)
            seen, rewards, terminated, truncated, _ = original.step(
                dict(zip(original.agents, actions[0].tolist(), strict=True))
            )
            ours = step.final_observations if step.done[0] else step.observations
            for seat, agent in enumerate(agents):
                observation = ours[0, seat, : agent.observation_size]
                np.testing.assert_allclose(observation, seen[agent.name], atol=2e-5)
                assert step.rewards[0, seat] == pytest.approx(rewards[agent.name], abs=2e-5)
                assert step.terminated[0, seat] == terminated[agent.name]
                assert step.truncated[0, seat] == truncated[agent.name]
            paid.append(step.rewards[0].copy())
    return np.array(paid)
