"""Values on their way between a driver and its own workers. They are never written to a run."""

import io
import pickle
import sys
from functools import lru_cache
from typing import Any, NamedTuple

import cloudpickle
import ray


class Parcel(NamedTuple):
    """Ray leaves the bytes unopened, so a worker can first lay out the code that they name."""

    data: bytes
    references: list[Any]
    """Kept outside the bytes, where Ray can count them and free what they point to."""


def packed(value: Any) -> Parcel:
    data = io.BytesIO()
    packer = _Packer(data)
    packer.dump(value)
    return Parcel(data.getvalue(), packer.references)


def unpacked(parcel: Parcel) -> Any:
    return _Unpacker(parcel).load()


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.references: list[Any] = []

    def persistent_id(self, value: Any) -> int | None:
        if type(value) is not ray.ObjectRef:
            return None
        self.references.append(value)
        return len(self.references) - 1

    def reducer_override(self, value: Any) -> Any:
        compiled = sys.modules.get("envs.compiled.game")  # Workers for Python envs skip Numba.
        if compiled and type(value) is compiled.CompiledGame:
            return _compiled_game, (cloudpickle.dumps(value.rules),)
        return super().reducer_override(value)


class _Unpacker(pickle.Unpickler):
    def __init__(self, parcel: Parcel) -> None:
        super().__init__(io.BytesIO(parcel.data))
        self._references = parcel.references

    def persistent_load(self, number: int) -> Any:
        return self._references[number]


@lru_cache(maxsize=16)
def _compiled_game(rules: bytes) -> Any:
    """Only the rules travel. Each worker compiles them once, or finds them in its cache."""
    from envs.compiled.game import CompiledGame

    return CompiledGame(pickle.loads(rules))
