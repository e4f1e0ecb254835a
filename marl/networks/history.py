"""An agent's memory under a network: the recurrent state, then its last frames and actions.

Frames keep their own bytes inside the float32 memory, so pixels take no more room than in a batch.
"""

import numpy as np

from envs.arrays import Array, Floats
from marl.networks.blueprint import Blueprint, Path


def recall(blueprint: Blueprint, memory: Floats) -> tuple[Array, Floats]:
    """Return (M, stack, D) frames and (M, stack, 1 + action size) flagged actions, newest first."""
    past = np.ascontiguousarray(memory[:, blueprint.hidden_size :])
    past = past.reshape(len(memory), blueprint.settings.stack, -1)
    frames = past[:, :, : blueprint.frame_words].view(blueprint.observation_dtype)
    return frames[:, :, : blueprint.observation_size], past[:, :, blueprint.frame_words :]


def push(
    blueprint: Blueprint, memory: Floats, hidden: Floats, observations: Array, actions: Array
) -> Floats:
    """Return the memory after a decision."""
    if not blueprint.settings.stack:
        return hidden
    frame = np.zeros((len(memory), blueprint.frame_words), np.float32)
    frame.view(blueprint.observation_dtype)[:, : blueprint.observation_size] = observations
    newest: list[Array] = [frame, np.ones((len(memory), 1)), actions.reshape(len(memory), -1)]
    older = memory[:, blueprint.hidden_size : -sum(column.shape[1] for column in newest)]
    return np.concatenate([hidden, *newest, older], axis=1, dtype=np.float32)


def action_codes(path: Path, flagged: Floats) -> Floats:
    """Return past actions as inputs: one-hot if discrete, and zeros where there was none yet."""
    taken, actions = flagged[:, :, :1], flagged[:, :, 1 : 1 + path.action_size]
    if path.choices:
        codes = [actions[:, :, [at]] == np.arange(count) for at, count in enumerate(path.choices)]
        actions = np.concatenate(codes, axis=2)
    return (actions * taken).reshape(len(flagged), -1)
