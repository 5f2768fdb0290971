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
    """Return True if the start of the data does not look like text in any Unicode encoding."""
    start = data[:1024].rstrip(b"\0")
    for encoding in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"):
        text = start.decode(encoding, "replace")
        # Almost any bytes decode as UTF-16 or UTF-32, but real text in those encodings has some ASCII.
        ascii_count = len(text.encode("ascii", "ignore"))
        has_some_ascii = ascii_count > len(text) / 10
        has_few_controls = len(_CONTROL.findall(text)) <= max(1, len(text) / 50)
        if has_few_controls and (has_some_ascii or encoding == "utf-8"):
            return False
    return True


class Chunk(NamedTuple):
    name: bytes
    body: memoryview
    place: slice  # Where the whole chunk lies in its file.


class Cursor:
    """Reads fields in turn, and never past the end."""

    def __init__(self, data: bytes | memoryview, order: str = "<") -> None:
        self.data = memoryview(data)
        self.order = order
        self.position = 0

    @property
    def left(self) -> int:
        return len(self.data) - self.position

    def take(self, count: int) -> memoryview:
        if not 0 <= count <= self.left:
            raise damaged("it is cut short")
        self.position += count
        return self.data[self.position - count : self.position]

    def read(self, fields: str) -> tuple[Any, ...]:
        layout = self.order + fields
        return struct.unpack(layout, self.take(struct.calcsize(layout)))


def inflated(data: bytes | memoryview, size: int) -> bytes:
    """Decompress the first `size` bytes of a zlib stream, and ignore the rest."""
    try:
        raw = zlib.decompressobj().decompress(data, size + 1)  # The extra byte makes zlib read the checksum.
    except zlib.error:
        raise damaged("its pixels cannot be unpacked") from None
    if len(raw) < size:
        raise damaged("some of its pixels are missing")
    return raw[:size]


def overwrite(file: IO[bytes], position: int, data: bytes) -> None:
    end = file.tell()
    file.seek(position)
    file.write(data)
    file.seek(end)


def spliced(data: bytes, edits: Iterable[tuple[slice, bytes]]) -> bytes:
    """Return the data with each edit's slice replaced by that edit's bytes."""
    parts = []
    position = 0
    for place, replacement in sorted(edits, key=lambda edit: edit[0].start):
        parts += [data[position : place.start], replacement]
        position = place.stop
    return b"".join([*parts, data[position:]])
