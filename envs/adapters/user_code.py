"""Importing a user's factory from a file or a module, and naming one so that it loads again."""

import builtins
import hashlib
import importlib
import importlib.util
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from envs.adapters.containment import printing_to_stderr
from envs.adapters.failures import loading_failure
from envs.errors import UserError, unknown
from envs.paths import user_path

UNNAMED = "<python>"
_ALIAS = "_league_user_"
_OURS = Path(__file__).resolve().parents[1]
OUR_PACKAGES = "envs", "marl", "league"

_mirror = Path("/")
"""The folder that stands for the root of the disk on which the user's files were named."""


@dataclass(frozen=True)
class NamedFactory:
    """A factory that a worker process imports for itself."""

    name: str

    def __call__(self, **options: Any) -> Any:
        return imported_factory(self.name)(**options)


def absolute_name(name: str) -> str:
    """Return a name that gives the same factory from any working folder, where there is one."""
    place, _, attribute = name.rpartition(":")
    if place.endswith(".py"):
        return f"{user_path(place).resolve()}:{attribute}"
    if place.partition(".")[0] == _OURS.name and Path(_OURS.name).resolve() != _OURS:
        path = Path(*place.split(".")).resolve()
        for file in path.with_suffix(".py"), path / "__init__.py":
            if file.is_file():
                return f"{file}:{attribute}"
    return name


@cache
def imported_factory(name: str) -> Callable[..., Any]:
    place, _, attribute = name.rpartition(":")
    if place == UNNAMED:
        raise UserError(
            f"'{attribute}' is a Python function that cannot be imported again. "
            "Pass that function itself, or put it in a file and name it as FILE.py:FUNCTION."
        )
    if place.endswith(".py") and not _copy_of(Path(place)).is_file():
        raise UserError(f"There is no file {place}.")
    try:
        with printing_to_stderr():
            _search(Path.cwd())
            found: Any = _file(_copy_of(Path(place))) if place.endswith(".py") else _module(place)
    except Exception as error:
        raise loading_failure(name, error) from error
    for part in attribute.split("."):
        if not hasattr(found, part):
            functions = [key for key, value in vars(found).items() if callable(value)]
            raise unknown(f"function in {place},", part, functions)
        found = getattr(found, part)
    if not callable(found):
        raise UserError(f"{name} must be a function, not a {type(found).__name__}.")
    return found  # type: ignore[no-any-return]


def name_of(factory: Callable[..., Any]) -> str:
    """Return the GAME that imports a factory, or one that says why none does.

    The running script counts as beyond import, since importing it would run it again.
    """
    module = sys.modules.get(getattr(factory, "__module__", None) or "")
    path = getattr(factory, "__qualname__", type(factory).__name__)
    found: Any = reduce(lambda owner, part: getattr(owner, part, None), path.split("."), module)
    if module is None or module.__name__ == "__main__" or found != factory:
        return f"{UNNAMED}:{path.rpartition('.')[2].strip('<>')}"
    return f"{module.__file__ if is_alias(module.__name__) else module.__name__}:{path}"


def is_alias(module: str) -> bool:
    return module.startswith(_ALIAS)


def import_from_copies(mirror: Path, roots: Sequence[Path]) -> None:
    """In a worker on another machine, find the user's files under `mirror`, by the same names."""
    global _mirror
    _mirror = mirror
    for root in map(_copy_of, roots):
        _alias(root)
        _search(root)


def _copy_of(path: Path) -> Path:
    return _mirror / path.relative_to(path.anchor) if path.is_absolute() else path


def _module(name: str) -> ModuleType:
    if not all(part.isidentifier() for part in name.split(".")):
        raise UserError(f"'{name}' is neither a module nor a file that ends in .py.")
    return importlib.import_module(name)


def _file(path: Path) -> ModuleType:
    """Import a file as part of its package, under an alias that no other module has."""
    root = path.parent
    while root != root.parent and (
        (root / "__init__.py").is_file() or _OURS.name in (root.name, root.parent.name)
    ):
        root = root.parent
    _search(root)
    _search(path.parent)
    package = ".".join([_alias(root), *path.parent.relative_to(root).parts])
    parent = importlib.import_module(package)
    if path.stem == "__init__":
        return parent
    name = f"{package}.{path.stem.replace('.', '_')}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec is not None
        assert spec.loader is not None
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


@cache
def _alias(root: Path) -> str:
    """Return the name of a package whose contents are the folder's."""
    original = "/" / root.relative_to(_mirror) if root.is_relative_to(_mirror) else root
    name = _ALIAS + hashlib.sha256(bytes(original)).hexdigest()[:12]
    sys.modules[name] = importlib.util.module_from_spec(ModuleSpec(name, None, is_package=True))
    sys.modules[name].__path__ = [str(root)]
    return name


def _search(folder: Path) -> None:
    """Let imports find a folder's modules, though never in place of an installed one."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    importlib.invalidate_caches()
    theirs = folder / _OURS.name
    if theirs.is_dir() and theirs.resolve() != _OURS:
        _redirect_imports(folder)


@cache
def _redirect_imports(root: Path) -> None:
    """Make `import envs.x`, in the user's files, mean their own folder `envs` wherever it has x.

    Our package of that name is already imported, so Python alone would never look in theirs.
    """
    ordinary, theirs = builtins.__import__, root / _OURS.name

    def redirected(
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: Mapping[str, Any] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        top, _, rest = name.partition(".")
        if top == _OURS.name and not level and _is_users(globals or {}, root):
            alias, part = _alias(root), rest.partition(".")[0]
            if not part or (theirs / part).is_dir() or (theirs / f"{part}.py").is_file():
                module = ordinary(f"{alias}.{name}", globals, locals, fromlist, 0)
                if not fromlist:
                    return sys.modules[f"{alias}.{top}"]
                if part or all(item == "*" or hasattr(module, item) for item in fromlist):
                    return module
        return ordinary(name, globals, locals, fromlist, level)

    builtins.__import__ = redirected


def _is_users(namespace: Mapping[str, Any], root: Path) -> bool:
    package = str(namespace.get("__name__")).partition(".")[0]
    file = Path(namespace.get("__file__") or "")
    return package not in OUR_PACKAGES and file.is_relative_to(root)
