"""Drawing and checking many actions at once, for every kind of action space."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from envs.arrays import Array, Bools
from envs.batch import Step
from envs.spec import Agent, GameSpec


def draw(agent: Agent, masks: Bools, rng: np.random.Generator) -> Array:
    """Return (M, action_size) uniformly random legal actions; an unbounded part is normal."""
    if agent.choices:
        parts = np.split(masks[:, : sum(agent.choices)], np.cumsum(agent.choices[:-1]), axis=1)
        return np.stack([_draw_choice(part, rng) for part in parts], axis=1)
    space: Any = agent.action_space
    shape = len(masks), agent.action_size
    low, high = space.low.ravel().astype(np.float64), space.high.ravel().astype(np.float64)
    bounded = np.isfinite(low) & np.isfinite(high)
    uniform = rng.uniform(np.where(bounded, low, 0), np.where(bounded, high, 0), shape)
    drawn: Array = np.where(bounded, uniform, np.clip(rng.normal(size=shape), low, high))
    return drawn


def random_actions(spec: GameSpec, step: Step, rng: np.random.Generator) -> Array:
    if spec.discrete:
        return _draw_choice(step.masks, rng).astype(np.int32)
    actions = np.zeros((*step.actors.shape, *spec.action_shape), np.float32)
    for agent, slots in _slots_by_agent(spec, step):
        actions[slots, : agent.action_size] = draw(agent, step.masks[slots], rng)
    return actions


def first_illegal_slot(spec: GameSpec, step: Step, actions: Array) -> int:
    """Return the first slot whose actor's action is masked, out of range or NaN; else -1."""
    if spec.discrete:
        from envs.compiled.stepping import first_illegal  # Workers start sooner without Numba.

        return first_illegal(0, len(actions), actions, step)
    illegal = np.zeros(step.actors.shape, np.bool_)
    for agent, slots in _slots_by_agent(spec, step):
        chosen, masks = actions[slots, : agent.action_size], step.masks[slots]
        legal, start = np.isfinite(chosen).all(axis=1), 0
        for part, count in enumerate(agent.choices):
            legal &= _allowed(masks[:, start : start + count], chosen[:, part])
            start += count
        illegal[slots] = ~legal
    return int(illegal.argmax()) if illegal.any() else -1


def _slots_by_agent(spec: GameSpec, step: Step) -> Iterator[tuple[Agent, Bools]]:
    for index, agent in enumerate(spec.agents):
        yield agent, step.actors == index


def _draw_choice(masks: Bools, rng: np.random.Generator) -> Array:
    passed = masks.cumsum(axis=-1, dtype=np.int32)
    ranks = rng.random(masks.shape[:-1]) * passed[..., -1]
    return np.asarray((passed > ranks[..., None]).argmax(axis=-1))


def _allowed(masks: Bools, choices: Array) -> Bools:
    count = masks.shape[-1]
    indices = np.where((choices >= 0) & (choices < count), choices, 0).astype(np.intp)
    marked = masks.take(np.arange(0, masks.size, count) + indices.ravel())
    return np.asarray(marked.reshape(choices.shape) & (indices == choices))
