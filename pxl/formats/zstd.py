"""Zstandard compression, with a limit on the size of what is decompressed."""

import sys

from pxl.diagnostics import PxlError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_LARGE = 1 << 20


def compress(data: bytes | bytearray | memoryview) -> bytes:
    # On large pictures the higher level costs seconds and saves little.
    return zstd.compress(data, level=15 if len(data) < _LARGE else 6)


def decompress(data: bytes | memoryview, max_bytes: int) -> bytes:
    """Decompress one Zstandard frame of at most `max_bytes` bytes. Errors name no file, so the caller must add it.

    >>> decompress(compress(b"pxl"), 3)
    b'pxl'
    """
    unpacker = zstd.ZstdDecompressor()
    try:
        raw = unpacker.decompress(data, max_bytes + 1)  # The extra byte shows whether there is too much.
    except zstd.ZstdError:
        raise PxlError("its data cannot be unpacked", rule="unreadable_file") from None
    if len(raw) > max_bytes:
        raise PxlError(f"its data unpacks to more than {max_bytes:,} bytes", rule="unreadable_file")
    if not unpacker.eof or unpacker.unused_data:
        raise PxlError("its data is cut short, or runs on", rule="unreadable_file")
    return raw
