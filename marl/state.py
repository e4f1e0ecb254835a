"""Nesting the named arrays that make up a checkpoint or a stored policy."""

from collections.abc import Mapping

from envs.arrays import Array

State = dict[str, Array]


def nested(**parts: Mapping[str, Array]) -> State:
    return {f"{name}/{key}": array for name, part in parts.items() for key, array in part.items()}


def part(state: Mapping[str, Array], name: str) -> State:
    prefix = f"{name}/"
    return {key[len(prefix) :]: array for key, array in state.items() if key.startswith(prefix)}


def copy_into(live: Mapping[str, Array], saved: Mapping[str, Array]) -> None:
    for name, array in live.items():
        array[...] = saved[name]
