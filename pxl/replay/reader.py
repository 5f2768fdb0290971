"""The one way in: a file of any replay format to the model."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from pxl import limits
from pxl.diagnostics import PxlError
from pxl.formats.files import about, read_bytes
from pxl.replay.canvas import size_of
from pxl.replay.findings import Kind
from pxl.replay.model import Replay, Size
from pxl.replay.pixie.v0 import Strokes, read_strokes
from pxl.replay.pixie.v1 import History, read_history
from pxl.replay.pixie.values import broken, parse_json
from pxl.semantics.drawing import Pixels

RECORDING_SUFFIX = ".pxlr"
REPLAY_SUFFIXES = (".json", RECORDING_SUFFIX)


def is_replay(path: Path) -> bool:
    return path.suffix.lower() in REPLAY_SUFFIXES


def open_replay(
    path: Path,
    *,
    size: Size | None = None,
    parent: Path | None = None,
    saved: Callable[[], Pixels] | None = None,
    track: str | None = None,
) -> Replay:
    """Raises PxlError. `size`, `parent` and the size of the `saved` picture supply what a Pixie v0 file leaves out."""
    data = read_bytes(path, limits.REPLAY_BYTES)
    with about(path):
        replay = _read(data, str(path), size, parent, saved)
        if replay.format != "pixie-v0" and (size or parent):
            unused = "it stores its own starting canvas, so --size and --parent are not used"
            replay = replace(replay, warnings=[*replay.warnings, Kind.UNUSED_FLAG.warning(path, unused)])
        return replay if track is None else replay.only(track)


def _read(data: bytes, name: str, size: Size | None, parent: Path | None, saved: Callable[[], Pixels] | None) -> Replay:
    if data.startswith(b"\x89PXLR") or name.lower().endswith(RECORDING_SUFFIX):
        from pxl.replay.recording import read_recording

        return read_recording(data, name)
    pixie = read_pixie(data, name)
    if isinstance(pixie, History):
        return pixie.replay(name)
    size = size or (size_of(saved()) if saved else None)
    return pixie.replay(name, size, read_still(parent) if parent else None)


def read_pixie(data: bytes, name: str) -> Strokes | History:
    """A Pixie file's structure, with no image unpacked."""
    try:
        value = parse_json(data, name)
        return read_strokes(value, name) if isinstance(value, list) else read_history(value, name)
    except PxlError:
        _refuse_art(name)
        raise


def _refuse_art(name: str) -> None:
    from pxl.formats.images import IMAGE_SUFFIXES

    if Path(name).suffix.lower() in (*IMAGE_SUFFIXES, ".pxl", ".jsonl"):
        advice = (
            "`pxl replay record FILE` records its saves from now on,"
            " and `pxl replay convert FILE --git -o OUT.pxlr` makes a replay of its commits"
        )
        raise broken("this is a picture, not a replay", advice) from None


def read_still(path: Path) -> Pixels:
    """An image, or the first frame of an animation."""
    from pxl.formats.images import read_image

    return read_image(path).frames[0]
