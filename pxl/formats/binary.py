"""What the readers and writers of binary formats share."""

import re
import struct
import zlib
from collections.abc import Iterable
from typing import IO, Any, NamedTuple

from pxl.diagnostics import PxlError

_CONTROL = re.compile(r"[\0-\x08\x0e-\x19\x1c-\x1f]")


def damaged(cause: str) -> PxlError:
    return PxlError(f"this image is damaged: {cause}", "save or copy it again", rule="unreadable_file")


def is_binary(data: bytes) -> bool:
    """Whether its start is text in no encoding. Text has some ASCII, and hardly a control character."""
    start = data[:1024].rstrip(b"\0")
    for encoding in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"):
        text = start.decode(encoding, "replace")
        is_plausible = encoding == "utf-8" or len(text.encode("ascii", "ignore")) > len(text) / 10
        if is_plausible and len(_CONTROL.findall(text)) <= max(1, len(text) / 50):
            return False
    return True


class Chunk(NamedTuple):
    name: bytes
    body: memoryview
    place: slice  # Of the whole chunk, in its file.


class Cursor:
    """Reads fields in turn, and never past the end."""

    def __init__(self, data: bytes | memoryview, order: str = "<") -> None:
        self.data = memoryview(data)
        self.order = order
        self.at = 0

    @property
    def left(self) -> int:
        return len(self.data) - self.at

    def take(self, count: int) -> memoryview:
        if not 0 <= count <= self.left:
            raise damaged("it is cut short")
        self.at += count
        return self.data[self.at - count : self.at]

    def read(self, fields: str) -> tuple[Any, ...]:
        layout = self.order + fields
        return struct.unpack(layout, self.take(struct.calcsize(layout)))


def inflated(data: bytes | memoryview, size: int) -> bytes:
    """The first `size` bytes of a zlib stream. No more is unpacked, whatever it holds."""
    try:
        raw = zlib.decompressobj().decompress(data, size + 1)  # One more, so that the checksum is reached.
    except zlib.error:
        raise damaged("its pixels cannot be unpacked") from None
    if len(raw) < size:
        raise damaged("some of its pixels are missing")
    return raw[:size]


def overwrite(file: IO[bytes], at: int, data: bytes) -> None:
    end = file.tell()
    file.seek(at)
    file.write(data)
    file.seek(end)


def spliced(data: bytes, edits: Iterable[tuple[slice, bytes]]) -> bytes:
    """With new bytes in some places, and all others as they were."""
    parts, at = [], 0
    for place, new in sorted(edits, key=lambda edit: edit[0].start):
        parts += [data[at : place.start], new]
        at = place.stop
    return b"".join([*parts, data[at:]])
