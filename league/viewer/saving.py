"""A match as a file, made without a display."""

import importlib.util
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image

from envs.errors import UserError
from league.viewer.films import FRAMES_PER_SECOND, write_gif, write_mp4
from league.viewer.match import Moment
from league.viewer.scene import Scene
from league.viewer.timeline import Timeline

FILMS = {".gif": write_gif, ".mp4": write_mp4}
STILL = ".png"
# Seconds of play. Unless episodes are asked for, none begins after ENOUGH, and USUAL cuts one.
ENOUGH, USUAL, LONGEST = 20, 60, 600
MAX_EPISODES = 200


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """Refuse a path that cannot be saved to, or yield one that replaces it when all went well."""
    if path.suffix.lower() not in (*FILMS, STILL):
        raise UserError(f"Cannot save '{path}': the name must end in .gif, .png or .mp4.")
    if path.suffix.lower() == ".mp4" and importlib.util.find_spec("imageio_ffmpeg") is None:
        raise UserError('MP4 needs the video extra: pip install ".[video]"')
    try:
        if path.is_dir():
            raise UserError(f"Cannot save '{path}': it is a folder.")
        if not path.parent.is_dir():
            raise UserError(f"Cannot save '{path}': there is no folder '{path.parent}'.")
        target = path.resolve()
        folder = tempfile.TemporaryDirectory(prefix=".saving-", dir=target.parent)
    except OSError as error:
        raise UserError(f"Cannot save '{path}': {error.strerror}.") from None
    with folder:
        draft = Path(folder.name, f"match{path.suffix.lower()}")
        yield draft
        draft.replace(target)


def save_match(path: Path, timeline: Timeline, scene: Scene, size: tuple[int, int]) -> None:
    """A still shows the last moment of what a film would show."""
    shots = shots_of(timeline, scene)
    if path.suffix == STILL:
        for _ in shots:
            pass
        Image.fromarray(scene.draw(timeline.now, timeline.view, size).pixels).save(path)
    else:
        film = ((scene.draw(moment, timeline.view, size).pixels, until) for moment, until in shots)
        FILMS[path.suffix](path, film)


def shots_of(timeline: Timeline, scene: Scene) -> Iterator[tuple[Moment, float]]:
    """Yield the moments to show, each with the second at which it ends. Too brief ones merge."""
    enough, limit = (LONGEST, LONGEST) if timeline.match.episodes else (ENOUGH, USUAL)
    shown = until = 0.0
    while True:
        moment = timeline.now
        until += scene.stage.seconds(moment)
        last = timeline.ended or until >= (enough if moment.done else limit)
        if last or until - shown > 0.99 / FRAMES_PER_SECOND:
            shown = until
            yield moment, until
        if last:
            return
        timeline.forward()
