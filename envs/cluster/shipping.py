"""Carrying the user's own files to workers that share no disk with the driver."""

import hashlib
import logging
import site
import sys
import sysconfig
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from envs.adapters import user_code

MAX_FILE_BYTES, MAX_FOLDER_BYTES = 1 << 20, 1 << 24

_log = logging.getLogger(__name__)


class Shipment(NamedTuple):
    files: dict[Path, bytes]
    roots: list[Path]
    """The folders from which the modules were imported."""
    digest: str


def users_files() -> Shipment:
    """Return every imported module that is not installed, and the small files beside each."""
    installed = [*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib")]
    prefixes = tuple(f"{folder}/" for folder in installed)
    modules, roots = set[Path](), dict[Path, None]()
    for name, module in list(sys.modules.items()):
        file, parts = getattr(module, "__dict__", {}).get("__file__"), name.split(".")
        if not isinstance(file, str) or file.startswith(prefixes) or not file.endswith(".py"):
            continue
        path = Path(file)
        # What the running script defines is pickled whole.
        ours = parts[0] in (*user_code.OUR_PACKAGES, "__main__", "__mp_main__")
        depth = len(parts) - (path.stem != "__init__") - user_code.is_alias(parts[0])
        if not ours and path.is_absolute() and path.is_file() and depth < len(path.parents):
            modules.add(path)
            roots[path.parents[depth]] = None
    beside = (file for folder in {path.parent for path in modules} for file in _small_files(folder))
    files = {path: path.read_bytes() for path in sorted({*modules, *beside})}
    digest = hashlib.sha256()
    for path, content in files.items():
        digest.update(bytes(path) + hashlib.sha256(content).digest())
    return Shipment(files, list(roots), digest.hexdigest()[:24])


def lay_out(shipment: Shipment, folder: Path) -> None:
    """Write the files under `folder`, once for all its workers, and import from the copies."""
    mirror = folder / shipment.digest
    if not mirror.exists():
        folder.mkdir(exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=folder))
        for path, content in shipment.files.items():
            copy = draft / path.relative_to(path.anchor)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(content)
        try:
            draft.rename(mirror)
        except OSError:
            if not mirror.exists():  # Otherwise another worker was quicker.
                raise
    user_code.import_from_copies(mirror, shipment.roots)


def _small_files(folder: Path) -> list[Path]:
    sizes = {}
    for path in folder.iterdir():
        with suppress(OSError):  # What cannot be read here, the env cannot need.
            if path.name[0] != "." and path.is_file() and path.stat().st_size <= MAX_FILE_BYTES:
                path.open("rb").close()
                sizes[path] = path.stat().st_size
    if sum(sizes.values()) > MAX_FOLDER_BYTES:
        _warn_once(folder)
        return []
    return list(sizes)


@cache
def _warn_once(folder: Path) -> None:
    _log.warning(
        "%s holds over %d MiB of small files, so Ray's workers get only its imported modules.",
        folder,
        MAX_FOLDER_BYTES >> 20,
    )
