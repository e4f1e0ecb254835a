"""GIF and MP4 files, written frame by frame so that a long match takes no more memory."""

from collections.abc import Iterable
from contextlib import closing
from itertools import chain
from pathlib import Path

import numpy as np
from PIL import GifImagePlugin, Image

from envs.arrays import Array

Film = Iterable[tuple[Array, float]]
"""Each frame, with the second at which it ends."""

FRAMES_PER_SECOND = 30
_CLEAR, _KEEP_LAST_FRAME = 255, 1


def write_gif(path: Path, film: Film) -> None:
    """Each frame holds only the pixels that changed, in a palette of their own."""
    previous, shown = None, 0
    with path.open("wb") as file:
        for frame, until in film:
            if previous is None:
                header, _ = GifImagePlugin.getheader(
                    Image.new("P", frame.shape[1::-1]), info={"loop": 0}
                )
                file.writelines(header)
            patch, corner = _changes(previous, frame)
            previous, started, shown = frame, shown, round(until * 100)
            file.writelines(
                GifImagePlugin.getdata(
                    patch,
                    corner,
                    duration=10 * (shown - started),
                    disposal=_KEEP_LAST_FRAME,
                    include_color_table=True,
                    **({"transparency": _CLEAR} if started else {}),
                )
            )
        file.write(b";")


def _changes(previous: Array | None, frame: Array) -> tuple[Image.Image, tuple[int, int]]:
    changed = np.ones(frame.shape[:2], np.bool_)
    if previous is not None:
        differs = frame != previous
        changed = differs[..., 0] | differs[..., 1] | differs[..., 2]
        changed[0, 0] |= not changed.any()  # A frame cannot be empty.
    rows, columns = np.flatnonzero(changed.any(axis=1)), np.flatnonzero(changed.any(axis=0))
    crop = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    colours = Image.fromarray(frame[crop][changed[crop]][None]).quantize(_CLEAR)
    indices = np.full(changed[crop].shape, _CLEAR, np.uint8)
    indices[changed[crop]] = np.asarray(colours)[0]
    patch = Image.fromarray(indices)
    patch.putpalette(bytes(colours.getpalette() or ()).ljust(3 * 256, b"\0"))
    return patch, (int(columns[0]), int(rows[0]))


def write_mp4(path: Path, film: Film) -> None:
    import imageio_ffmpeg

    frames, written = iter(film), 0
    first = next(frames)
    size = first[0].shape[1::-1]
    options = {"fps": FRAMES_PER_SECOND, "quality": 7, "macro_block_size": 2}
    writer = imageio_ffmpeg.write_frames(str(path), size, ffmpeg_log_level="error", **options)
    with closing(writer):
        writer.send(None)
        for frame, until in chain([first], frames):
            while written < round(until * FRAMES_PER_SECOND):
                writer.send(frame)
                written += 1
    if imageio_ffmpeg.count_frames_and_secs(str(path))[0] != written:  # Closing reports nothing.
        raise OSError("ffmpeg did not write the whole film.")
