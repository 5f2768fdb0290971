"""Reading the files of an untrusted bundle: nothing outside it is read, and nothing unpacks without a limit."""

import io
import os
import re
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from pxl import limits
from pxl.color.pixels import packed
from pxl.diagnostics import PxlError, counted, quoted
from pxl.formats import zstd
from pxl.formats.files import read_bytes, unreadable
from pxl.replay.bundle import records
from pxl.replay.bundle.pixels import UNCHANGED_MARKER
from pxl.replay.bundle.records import Bundle, Manifest, Patch, Segment
from pxl.semantics.drawing import Pixels

_FILE_NAME = re.compile(r"[0-9A-Za-z][0-9A-Za-z_.-]{0,99}")
_LEFT_BY_FILE_MANAGERS = {".DS_Store", "Thumbs.db", "desktop.ini"}
_MALFORMED = msgspec.MsgspecError, UnicodeError, RecursionError
_LARGEST_VERSION = (1 << 32) - 1  # A larger number is damage, and not a future version.
_BLOB_OVERHEAD = 1 << 20  # A compressed blob may be this many bytes larger than twice its pixels.


class _AnyVersion(msgspec.Struct):
    version: int


class Folder:
    def __init__(self, path: Path) -> None:
        """Open the bundle, and check its index and manifests."""
        self.path = path
        if not os.path.lexists(path / records.INDEX):
            cause = f"this is not a bundle: it holds no {records.INDEX}"
            if not os.path.lexists(path):
                raise unreadable(path, "there is no such folder")
            if inner_indexes := sorted(path.glob(f"*/{records.INDEX}")):
                raise unreadable(path, cause, f"name one day's folder, such as {inner_indexes[0].parent}")
            raise unreadable(path, cause, "name a folder that pxl replay bundle create made")
        self._root = Path(os.path.realpath(path))
        self._files_read: set[str] = set()
        self.index: Bundle = self._decoded(records.INDEX, self._read_file(records.INDEX), Bundle)
        if self.index.sha256 != self.index.own_hash():
            raise self.damaged(records.INDEX, "its SHA-256 does not match")
        if self.index.manifests.keys() != records.STREAMS.keys():
            raise self.damaged(records.INDEX, f"its streams are not {', '.join(records.STREAMS)}")
        self.manifests = {stream: self._manifest(stream) for stream in records.STREAMS}

    def damaged(self, name: str, cause: str) -> PxlError:
        return unreadable(self.path / name, f"this bundle is damaged: {cause}", "copy it again from where it was made")

    def _read_file(self, name: str, most_bytes: int = limits.SOURCE_BYTES) -> bytes:
        """Return the bytes of a file of the bundle, unless it is longer than `most_bytes` or reached by a link."""
        full_path = self._root / name
        resolves_elsewhere = Path(os.path.realpath(full_path)) != full_path
        if resolves_elsewhere or os.path.islink(full_path):  # noqa: PTH114 (Unlike Path.is_symlink, it never raises.)
            raise unreadable(
                self.path / name,
                "this is reached by a link, which may lead outside the bundle",
                "a bundle holds only ordinary files",
            )
        if not os.path.lexists(full_path):
            raise self.damaged(name, "this file is missing")
        self._files_read.add(name)
        return read_bytes(self.path / name, most_bytes)

    def _decoded(self, name: str, data: bytes, kind: Any, where: str = "it") -> Any:
        """Decode JSON as the type `kind`. If that fails, report either a newer version or damage."""
        try:
            return msgspec.json.decode(data, type=kind)
        except _MALFORMED as error:
            cause = f"{where} is malformed ({str(error)[:100]})"
        try:
            version = msgspec.json.decode(data, type=_AnyVersion).version
        except _MALFORMED:
            version = records.VERSION  # It states no version, so it is reported as damaged.
        if records.VERSION < version <= _LARGEST_VERSION:
            message = f"this is a version {version} bundle, and this pxl reads up to version {records.VERSION}"
            raise unreadable(self.path / name, message, "upgrade pxl")
        raise self.damaged(name, cause)

    def _manifest(self, stream: str) -> Manifest:
        """Read a stream's manifest, and check its paths, its hash and its name."""
        name = f"{stream}/{records.MANIFEST}"
        data = self._read_file(name)
        manifest: Manifest = self._decoded(name, data, Manifest)
        for segment in manifest.segments:
            if not _FILE_NAME.fullmatch(segment.path):
                message = f"the path {quoted(segment.path)} may lead outside the bundle, and was not followed"
                raise unreadable(self.path / name, message, "a segment must be a file beside its manifest")
        if sha256(data).hexdigest() != self.index.manifests[stream]:
            if sha256(data.replace(b"\r\n", b"\n")).hexdigest() == self.index.manifests[stream]:
                raise self.damaged(name, "its line ends were converted, as git does to files not marked -text")
            raise self.damaged(name, f"its SHA-256 is not the one in {records.INDEX}")
        if manifest.stream != stream:
            raise self.damaged(name, f"it is the manifest of {quoted(manifest.stream)}")
        return manifest

    def _unpacked(self, name: str, data: bytes, most_bytes: int) -> bytes:
        try:
            return zstd.decompress(data, most_bytes)
        except PxlError as error:
            raise self.damaged(name, error.message) from None

    def records(self, stream: str) -> Iterator[Any]:
        for segment in self.manifests[stream].segments:
            yield from self._segment(f"{stream}/{segment.path}", segment, records.STREAMS[stream])

    def _segment(self, name: str, claimed: Segment, kind: Any) -> Iterator[Any]:
        """Yield the records of one segment's file, checking it against what its manifest claims."""
        data = self._read_file(name, most_bytes=2 * limits.SEGMENT_BYTES)  # Compression can enlarge data.
        if len(data) != claimed.bytes:
            raise self.damaged(name, f"it has {counted(len(data), 'byte')}, which is not what its manifest says")
        if sha256(data).hexdigest() != claimed.sha256:
            raise self.damaged(name, "its SHA-256 is not the one in its manifest")
        text = self._unpacked(name, data, most_bytes=limits.SEGMENT_BYTES)
        count = text.count(b"\n")
        if count != claimed.records or not text.endswith(b"\n"):
            raise self.damaged(name, f"it holds {counted(count, 'whole record')}, which is not what its manifest says")
        if claimed.gaps != records.gaps_between(self.index.gaps, claimed.first_tick, claimed.last_tick):
            raise self.damaged(name, f"its gaps are not those in {records.INDEX}")
        for number, line in enumerate(io.BytesIO(text), 1):
            record = self._decoded(name, line, kind, where=f"line {number:,}")
            is_wrong_first = number == 1 and record.tick != claimed.first_tick
            is_wrong_last = number == count and record.tick != claimed.last_tick
            if is_wrong_first or is_wrong_last:
                raise self.damaged(name, "its first or last tick is not the one in its manifest")
            yield record

    def pixels(self, patch: Patch) -> Pixels:
        """Read and check the blob of a patch, and return its pixels."""
        name = f"{records.BLOBS}/{patch.blob}.zst"
        size = 4 * patch.width * patch.height  # A pixel takes four bytes.
        compressed = self._read_file(name, most_bytes=2 * size + _BLOB_OVERHEAD)
        raw = self._unpacked(name, compressed, most_bytes=size)
        if sha256(raw).hexdigest() != patch.blob:
            raise self.damaged(name, "its SHA-256 is not its name")
        if len(raw) != size:
            raise self.damaged(name, f"it does not hold {patch.width}x{patch.height} pixels")
        pixels = np.frombuffer(raw, np.uint8).reshape(patch.height, patch.width, 4)
        transparent_colors = packed(pixels)[pixels[..., 3] == 0]
        if ((transparent_colors != 0) & (transparent_colors != UNCHANGED_MARKER)).any():
            raise self.damaged(name, "it holds a colour under alpha 0")
        return pixels

    def check_nothing_else(self) -> None:
        """Refuse any file that was not read, as no hash covers it. Call this after everything has been read."""
        folders = [*records.STREAMS, records.BLOBS]
        known = {*self._files_read, *folders}
        for folder in [self._root, *(self._root / name for name in folders)]:
            if Path(os.path.realpath(folder)) != folder:
                raise unreadable(self.path / folder.name, "this is a link, which may lead outside the bundle")
            if not os.path.lexists(folder):
                continue
            for path in sorted(folder.iterdir()):
                name = path.relative_to(self._root).as_posix()
                if name not in known and path.name not in _LEFT_BY_FILE_MANAGERS:
                    raise unreadable(self.path / name, "nothing in the bundle refers to this", "move it out")
