"""Making a scan's record of one replay, with the signals that order a person's review. No signal is a verdict.

The first seven signals are those of Pixie Engine's archive, by its names and rules. The last three are ours.
"""

import base64
import json
import struct
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

from pxl import limits
from pxl.color.pixels import Size, picture_hash, size_of
from pxl.diagnostics import Finding, PxlError, finding_json
from pxl.formats.files import open_input, read_bytes
from pxl.formats.png import encode_png, shrunk_to_fit
from pxl.replay import RECORDING_SUFFIX
from pxl.replay.model import Replay
from pxl.replay.origins import trace_origins
from pxl.replay.pixie.v0 import Strokes
from pxl.replay.pixie.v1 import History
from pxl.replay.reader import open_replay, read_pixie
from pxl.replay.recording.records import VERSION

SEVERITIES = {
    "empty": 2,
    "no-edits": 1,
    "single-stroke": 1,
    "single-op": 1,
    "single-resize-upload": 1,
    "large-canvas": 1,
    "no-replay": 1,
    "blank-result": 2,
    "large-start": 1,
    "mostly-pasted": 1,
}
DISCLAIMER = "Signals only order a person's review. None is a verdict, and nothing is removed."
FIRST_ID_WITH_REPLAY = 110_000
_LARGE_SIDE = 256
_MOSTLY_PASTED_SHARE = 0.9
Record = dict[str, Any]
ORIGINAL = "original.png"  # In the archive, it lies beside each replay.json.
_THUMBNAIL_SIDE = 96
_PNG_START = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"  # Every PNG begins with these bytes, and then its width and height.
_PNG_HEADER = struct.Struct(">16sII")


def _signal(name: str, reason: str) -> Record:
    return {"name": name, "severity": SEVERITIES[name], "reason": reason}


def _structure_signals(pixie: Strokes | History) -> Iterator[Record]:
    """Yield the signals that need no pixels to be unpacked."""
    if isinstance(pixie, Strokes):
        if len(pixie) == 0:
            yield _signal("empty", "it has no strokes; it may be blank, or an unchanged copy of its parent")
        elif len(pixie) == 1:
            yield _signal("single-stroke", "it has one stroke")
        return
    if len(pixie) == 0:
        yield _signal("no-edits", "it has no ops; a sprite may have been loaded and saved again")
    elif len(pixie) == 1:
        yield _signal("single-op", "it has one op")
    # An entry is one op. A "Resize" entry has the resize itself as its first command.
    resizes = [(number, entry.commands[0]) for number, entry in enumerate(pixie.entries, 1) if entry.name == "Resize"]
    if resizes and len(pixie) == 1:
        _, resize = resizes[0]
        how = "with an image, as opening a file gives" if resize.image else "without an image, so not an upload"
        # The signal has this one name whether or not the resize is an upload.
        yield _signal("single-resize-upload", f"its only op is a resize {how}")
    for number, resize in resizes:
        size = resize.size
        if size and max(size) > _LARGE_SIDE:
            yield _signal("large-canvas", f"op {number} resizes it to {size[0]}x{size[1]}")
            break


def _start_signals(size: Size | None) -> Iterator[Record]:
    if size and max(size) > _LARGE_SIDE:
        yield _signal("large-start", f"it starts at {size[0]}x{size[1]}")


def missing_record(sprite_id: int) -> Record:
    signal = _signal("no-replay", "the server has no replay, though sprites with such ids usually have one")
    return {"missing": True, "signals": [signal] if sprite_id >= FIRST_ID_WITH_REPLAY else []}


def png_size(data: bytes) -> Size | None:
    if len(data) < _PNG_HEADER.size:
        return None
    start, width, height = _PNG_HEADER.unpack_from(data)
    return (width, height) if start == _PNG_START and width and height else None


def failure(source: str, error: PxlError) -> Record:
    return {"source": source, "error": error.message, "signals": []}


@dataclass(frozen=True)
class Scanner:
    pixels: bool = True  # Whether each replay is played, to see what its pixels show.
    thumbnails: bool = False

    def stamp(self, *inputs: object) -> str:
        """Return a hash of the options and the inputs that a record is made from, to detect a stale record."""
        return sha256(json.dumps([self.pixels, self.thumbnails, *inputs]).encode()).hexdigest()[:16]

    def file_stamp(self, source: str) -> str | None:
        """Return the stamp of a file's contents, or None if it is unreadable. File times are not trusted."""
        path = Path(source)
        try:
            content_hash = sha256(read_bytes(path, limits.REPLAY_BYTES)).hexdigest()
            return self.stamp(content_hash, _original_size(path))
        except PxlError:
            return None

    def __call__(self, source: str) -> Record:
        """Scan a file. An error is returned in the record, and is not raised."""
        # The stamp is taken first, so that a file which changes during the scan is scanned again next time.
        stamp = self.file_stamp(source)
        record = self._scan_file(source)
        return record | {"stamp": stamp} if stamp else record

    def _scan_file(self, source: str) -> Record:
        path = Path(source)
        try:
            if path.suffix.lower() == RECORDING_SUFFIX:
                return self._scan_recording(source, open_replay(path))
            return self.pixie(source, read_bytes(path, limits.REPLAY_BYTES), lambda: _original_size(path))
        except PxlError as error:
            return failure(source, error)
        except MemoryError:
            return failure(source, PxlError("there is not enough memory for this"))

    def pixie(self, source: str, data: bytes, size_of_original: Callable[[], Size | None]) -> Record:
        """Scan the bytes of a Pixie file. A v0 file stores no size, so `size_of_original` is asked for it."""
        pixie = read_pixie(data, source)
        start_size: Size | None
        if isinstance(pixie, History):
            version = 1
            start_size, size = pixie.start_size, pixie.size
            replay = pixie.replay(source) if self.pixels else None
        else:
            version = 0
            start_size = size_of_original()
            size = start_size or pixie.extent
            replay = pixie.replay(source, start_size, parent=None) if self.pixels else None
        head = {"source": source, "format": f"pixie-v{version}", "version": version, "ops": len(pixie)}
        head |= {"size": list(size), "size_guessed": start_size is None}
        signals = [*_structure_signals(pixie), *_start_signals(start_size)]
        return self._complete_record(head, replay, signals, pixie.warnings)

    def _scan_recording(self, source: str, replay: Replay) -> Record:
        head = {"source": source, "format": replay.format, "version": VERSION, "ops": len(replay)}
        head |= {"size": None, "size_guessed": False}
        signals = list(_start_signals(size_of(replay.start)))
        return self._complete_record(head, replay if self.pixels else None, signals, replay.warnings)

    def _complete_record(
        self, head: Record, replay: Replay | None, signals: list[Record], warnings: Iterable[Finding]
    ) -> Record:
        """Return `head` with the signals and warnings. If a replay is given, play it and add what its pixels show."""
        record = head | {"pixels": None, "pasted_share": None, "inherited_share": None, "picture_sha256": None}
        if replay is not None:
            origins = trace_origins(replay)
            pasted_share = origins.pasted / max(1, origins.visible)
            if not origins.visible:
                signals.append(_signal("blank-result", "the last canvas is empty"))
            elif pasted_share >= _MOSTLY_PASTED_SHARE:
                reason = f"{pasted_share:.0%} of its pixels came from op {origins.paste_op}, in several colours"
                signals.append(_signal("mostly-pasted", reason))
            record |= {
                "size": list(size_of(origins.canvas)),
                "pixels": origins.visible,
                "pasted_share": round(pasted_share, 4),
                "inherited_share": round(origins.inherited / max(1, origins.visible), 4),
                "picture_sha256": picture_hash(origins.canvas),
            }
            if self.thumbnails:
                thumbnail = encode_png(shrunk_to_fit(origins.canvas, _THUMBNAIL_SIDE))
                record["thumbnail"] = base64.b64encode(thumbnail).decode()
        signals.sort(key=lambda signal: signal["severity"], reverse=True)
        return record | {"signals": signals, "warnings": list(map(finding_json, warnings))}


def _original_size(path: Path) -> Size | None:
    """Return the size of the finished picture that lies beside a replay of the archive, or None if there is none."""
    if path.name != "replay.json":
        return None
    try:
        with open_input(path.with_name(ORIGINAL)) as file:
            return png_size(file.read(_PNG_HEADER.size))
    except (PxlError, OSError):
        return None
