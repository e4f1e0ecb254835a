"""Files that appear whole or not at all, and arrays that are named by their content."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from envs.arrays import Array
from envs.errors import UserError
from marl.state import well_formed

DRAFTS = ".*.draft"
_HEADER = "header.json"


def inside(folder: Path, *parts: str) -> Path:
    """Return a path in a run's folder, refusing a link that leads out of it, a pipe or a device."""
    path = folder.joinpath(*parts)
    # Path.resolve would raise on a loop of links.
    if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder)):
        raise UserError(f"{path} is a link that leads out of the run, so it is not opened.")
    if os.path.lexists(path) and not (path.is_file() or path.is_dir()):
        raise UserError(f"{path} is not an ordinary file, so it is not opened.")
    return path


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Name the file in an error, such as a full disk's, that comes without one."""
    try:
        yield
    except OSError as error:
        error.filename = error.filename or str(path)
        raise


def write_whole(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{path.name}.draft")
    draft.unlink(missing_ok=True)
    try:
        with writing(path), draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    if os.name == "posix":  # The new name is durable only once its folder is synced.
        descriptor = os.open(path.parent, os.O_RDONLY)
        os.fsync(descriptor)
        os.close(descriptor)


def write_arrays(folder: Path, shelf: str, header: Any, arrays: Mapping[str, Array]) -> str:
    """Store arrays with a JSON header, and return the file's SHA-256."""
    text = np.frombuffer(json.dumps(header, sort_keys=True).encode(), np.uint8)
    packed = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    content = safetensors.numpy.save(packed | {_HEADER: text})
    sha256 = hashlib.sha256(content).hexdigest()
    inside(folder, shelf).mkdir(exist_ok=True)
    write_whole(inside(folder, shelf, f"{sha256}.safetensors"), content)
    return sha256


def read_arrays(folder: Path, shelf: str, sha256: str) -> tuple[Any, dict[str, Array]]:
    if not re.fullmatch("[0-9a-f]{64}", str(sha256)):
        raise UserError(f"The index of {folder} is damaged: {sha256!r} is not a SHA-256.")
    path = inside(folder, shelf, f"{sha256}.safetensors")
    if not path.is_file():
        raise UserError(f"{path} is missing.")
    content = path.read_bytes()
    if hashlib.sha256(content).hexdigest() != sha256:
        raise UserError(f"{path} is truncated or altered: its content does not match its name.")
    with well_formed(str(path), safetensors.SafetensorError):
        arrays = safetensors.numpy.load(content)
        return json.loads(arrays.pop(_HEADER).tobytes()), arrays
