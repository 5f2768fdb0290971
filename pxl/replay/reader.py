"""Opening a file of any replay format as a `Replay`."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from pxl import limits
from pxl.color.pixels import Size, size_of
from pxl.diagnostics import PxlError
from pxl.formats.files import errors_located_in, read_bytes
from pxl.formats.images import IMAGE_SUFFIXES, decode_image
from pxl.replay import RECORDING_SUFFIX
from pxl.replay.findings import Kind
from pxl.replay.model import Replay
from pxl.replay.pixie.v0 import Strokes, read_strokes
from pxl.replay.pixie.v1 import History, read_history
from pxl.replay.pixie.values import damage_error, parse_json
from pxl.semantics.drawing import Pixels

Read = Callable[[Path, int], bytes]  # Reads a file, given the most bytes that it may have.


def open_replay(
    path: Path,
    *,
    size: Size | None = None,
    parent: Path | None = None,
    saved: Callable[[], Pixels] | None = None,
    track: str | None = None,
    read: Read = read_bytes,
) -> Replay:
    """Read a replay, or raise PxlError. With `track`, keep only that author's ops.

    A Pixie v0 file stores no size and no starting picture. Its size is `size`, or else that of the finished picture,
    which calling `saved` loads. Its starting picture is the image `parent`.
    """
    data = read(path, limits.REPLAY_BYTES)
    name = str(path)
    with errors_located_in(path):
        contents = _read_any(data, name)
        if isinstance(contents, Strokes):
            if not size and saved:
                size = size_of(saved())
            parent_image = decode_image(read(parent, limits.IMAGE_BYTES), parent) if parent else None
            replay = contents.replay(name, size, parent=None if parent_image is None else parent_image.frames[0])
        elif size or parent:
            unused = "it stores its own starting canvas, so --size and --parent are not used"
            replay = replace(contents, warnings=[*contents.warnings, Kind.UNUSED_FLAG.warning(path, unused)])
        else:
            replay = contents
        return replay if track is None else replay.only(track)


def _read_any(data: bytes, name: str) -> Replay | Strokes:
    """Return the file's replay. A Pixie v0 file gives only its strokes, as it stores no canvas."""
    has_recording_signature = data.startswith(b"\x89PXLR")
    if has_recording_signature or name.lower().endswith(RECORDING_SUFFIX):
        from pxl.replay.recording.reader import read_recording

        return read_recording(data, name)
    pixie = read_pixie(data, name)
    return pixie.replay(name) if isinstance(pixie, History) else pixie


def read_pixie(data: bytes, name: str) -> Strokes | History:
    """Return a Pixie file's structure, with no image unpacked."""
    try:
        value = parse_json(data, name)
        return read_strokes(value, name) if isinstance(value, list) else read_history(value, name)
    except PxlError:
        is_picture_file = Path(name).suffix.lower() in (*IMAGE_SUFFIXES, ".pxl", ".jsonl")
        if not is_picture_file:
            raise
        advice = (
            "`pxl replay record FILE` records its saves from now on,"
            " and `pxl replay convert FILE --git -o OUT.pxlr` makes a replay of its commits"
        )
        raise damage_error("this is a picture, not a replay", advice) from None
