"""The one way in: a file of any replay format to the model."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from pxl import limits
from pxl.color.pixels import Size, size_of
from pxl.diagnostics import PxlError
from pxl.formats.files import about, read_bytes
from pxl.formats.images import IMAGE_SUFFIXES, decode_image
from pxl.replay import RECORDING_SUFFIX
from pxl.replay.findings import Kind
from pxl.replay.model import Replay
from pxl.replay.pixie.v0 import Strokes, read_strokes
from pxl.replay.pixie.v1 import History, read_history
from pxl.replay.pixie.values import broken, parse_json
from pxl.semantics.drawing import Pixels

Read = Callable[[Path, int], bytes]  # A file, if it has no more than so many bytes.


def open_replay(
    path: Path,
    *,
    size: Size | None = None,
    parent: Path | None = None,
    saved: Callable[[], Pixels] | None = None,
    track: str | None = None,
    read: Read = read_bytes,
) -> Replay:
    """Raises PxlError. `size`, `parent` and the size of the `saved` picture supply what a Pixie v0 file leaves out."""
    data = read(path, limits.REPLAY_BYTES)
    with about(path):
        replay = _read(data, str(path), size, parent, saved, read)
        if replay.format != "pixie-v0" and (size or parent):
            unused = "it stores its own starting canvas, so --size and --parent are not used"
            replay = replace(replay, warnings=[*replay.warnings, Kind.UNUSED_FLAG.warning(path, unused)])
        return replay if track is None else replay.only(track)


def _read(
    data: bytes, name: str, size: Size | None, parent: Path | None, saved: Callable[[], Pixels] | None, read: Read
) -> Replay:
    if data.startswith(b"\x89PXLR") or name.lower().endswith(RECORDING_SUFFIX):
        from pxl.replay.recording.reader import read_recording

        return read_recording(data, name)
    pixie = read_pixie(data, name)
    if isinstance(pixie, History):
        return pixie.replay(name)
    size = size or (size_of(saved()) if saved else None)
    start = decode_image(read(parent, limits.IMAGE_BYTES), parent).frames[0] if parent else None
    return pixie.replay(name, size, start)


def read_pixie(data: bytes, name: str) -> Strokes | History:
    """A Pixie file's structure, with no image unpacked."""
    try:
        value = parse_json(data, name)
        return read_strokes(value, name) if isinstance(value, list) else read_history(value, name)
    except PxlError:
        _refuse_art(name)
        raise


def _refuse_art(name: str) -> None:
    if Path(name).suffix.lower() in (*IMAGE_SUFFIXES, ".pxl", ".jsonl"):
        advice = (
            "`pxl replay record FILE` records its saves from now on,"
            " and `pxl replay convert FILE --git -o OUT.pxlr` makes a replay of its commits"
        )
        raise broken("this is a picture, not a replay", advice) from None
