"""The package as users install it: a wheel, built from the sdist."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.permissions import UNPRIVILEGED, read_only

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[1]
PACKAGES = "envs", "marl", "league"


def files_of(root):
    paths = (path for name in PACKAGES for path in (root / name).rglob("*") if path.is_file())
    return {path.relative_to(root) for path in paths if "__pycache__" not in path.parts}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A copy of the source, and the folder in which its wheel is unpacked."""
    source, site = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("site")
    for name in PACKAGES:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in "pyproject.toml", "README.md":
        shutil.copy(ROOT / name, source)
    ended = subprocess.run(
        [sys.executable, "-m", "build", "--no-isolation", source], capture_output=True, text=True
    )
    assert ended.returncode == 0, ended.stdout + ended.stderr
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        wheel.extractall(site)
    return source, site


def test_wheel_holds_every_source_and_data_file_and_nothing_else(built):
    source, site = built
    assert files_of(site) == files_of(source) >= {Path(name, "py.typed") for name in PACKAGES}
    assert {path.name for path in site.iterdir() if path.suffix != ".dist-info"} == set(PACKAGES)
    assert "league = league.cli.main:main" in next(site.glob("*/entry_points.txt")).read_text()


PLAY = """
import envs, json
batch = envs.make_batch("rps", 4)
batch.reset()
print(json.dumps([envs.__file__, batch.step(batch.random_actions()).done.tolist()]))
"""


@pytest.mark.parametrize("has_home", [True, False])
def test_wheel_plays_from_a_read_only_folder(built, tmp_path, has_home):
    site = built[1]
    home = tmp_path if has_home else site / "nowhere"
    kept = {key: text for key, text in os.environ.items() if not key.endswith(("_HOME", "_DIR"))}
    with read_only(site):
        ended = subprocess.run(
            [*UNPRIVILEGED, sys.executable, "-c", PLAY],
            cwd=tmp_path,
            env=kept | {"HOME": str(home), "PYTHONPATH": str(site)},
            capture_output=True,
            text=True,
        )
    assert ended.returncode == 0, ended.stderr
    assert json.loads(ended.stdout) == [str(site / "envs" / "__init__.py"), [True] * 4]
    assert not list(site.rglob("__pycache__"))
    assert bool(list(home.rglob("*.nbi"))) == has_home
    assert ended.stderr.count("Set NUMBA_CACHE_DIR") == (not has_home)
