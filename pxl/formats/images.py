"""The table of image formats, and reading and writing through it."""

import io
import re
import struct
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from pxl import limits
from pxl.color.pixels import Pixels
from pxl.diagnostics import PxlError, listed, quoted
from pxl.formats.aseprite import read_aseprite
from pxl.formats.binary import damaged
from pxl.formats.files import about, read_bytes, unreadable
from pxl.formats.gif import read_gif, write_gif
from pxl.formats.picture import Frames, Picture, Warn
from pxl.formats.pillow import pixels_of as pixels_of
from pxl.formats.pillow import read_with_pillow
from pxl.formats.png import encode_png, read_png, write_apng
from pxl.formats.webp import encode_webp, read_webp, write_webp
from pxl.geometry.mask import Box
from pxl.semantics.animation import DEFAULT_DURATION


class Format(NamedTuple):
    suffixes: tuple[str, ...]  # What a folder is searched for, and what an output may be called.
    signature: bytes  # A regular expression for the start of the file.
    read: Callable[[bytes], Picture]
    encode_still: Callable[[Pixels], bytes] | None = None
    write_animation: Callable[[IO[bytes], Frames, Box, bool, Warn], None] | None = None


def _encode_bmp(pixels: Pixels) -> bytes:
    """With a version 4 header. Pillow writes an older one, whose alpha readers ignore."""
    height, width = pixels.shape[:2]
    rows = pixels[::-1, :, [2, 1, 0, 3]].tobytes()
    masks = (0xFF0000, 0xFF00, 0xFF, 0xFF000000)
    header = struct.pack("<IiiHHII16x4I4s48x", 108, width, height, 1, 32, 3, len(rows), *masks, b"BGRs")
    start = 14 + len(header)
    return struct.pack("<2sI4xI", b"BM", start + len(rows), start) + header + rows


FORMATS = (
    Format((".png", ".apng"), rb"\x89PNG\r\n\x1a\n", read_png, encode_png, write_apng),
    Format((".gif",), rb"GIF8[79]a", read_gif, None, write_gif),
    Format((".webp",), rb"RIFF....WEBP", read_webp, encode_webp, write_webp),
    Format((".aseprite", ".ase"), rb"....\xe0\xa5(.{126}\xfa\xf1|.{,126}\Z)", read_aseprite),
    Format((".bmp",), rb"BM", partial(read_with_pillow, kind="BMP", count=1), _encode_bmp),
    Format((), rb"\xff\xd8\xff", partial(read_with_pillow, kind="JPEG", count=1)),
)
_BY_SUFFIX = {suffix: one for one in FORMATS for suffix in one.suffixes}
IMAGE_SUFFIXES = (".png", ".apng", ".gif", ".webp", ".bmp", ".aseprite", ".ase")
STILL_SUFFIXES = IMAGE_SUFFIXES[:5]
ANIMATION_SUFFIXES = (".gif", ".apng", ".png", ".webp")
# Pillow has no one error for a file that it cannot decode.
_DECODING_ERRORS = (OSError, ValueError, SyntaxError, EOFError, IndexError, OverflowError, struct.error)


def format_of(data: bytes) -> Format | None:
    return next((one for one in FORMATS if re.match(one.signature, data, re.DOTALL)), None)


def read_image(path: Path) -> Picture:
    return decode_image(read_bytes(path, limits.IMAGE_BYTES), path)


def decode_image(data: bytes, name: object) -> Picture:
    """The format is told from the content. `name` is the file that a PxlError names."""
    if found := format_of(data):
        with about(name):
            try:
                return found.read(data)
            except _DECODING_ERRORS:
                raise damaged("its pixels cannot be decoded") from None
    if data.startswith(b"version https://git-lfs"):
        raise unreadable(name, "this is a Git LFS pointer, not the image itself", "run git lfs pull")
    if data.startswith(b"ASEF"):
        raise unreadable(name, "this is an Adobe swatch file, not an Aseprite sprite", "save the palette as .gpl")
    cause = "this is not a PNG, GIF, WebP, BMP, JPEG or Aseprite image" if data else "this file is empty"
    raise unreadable(name, cause, "save it as PNG")


def encode_still(pixels: Pixels, suffix: str, warn: Warn | None = None) -> bytes:
    if encode := _BY_SUFFIX[suffix].encode_still:
        return encode(pixels)
    return encode_animation([(pixels, DEFAULT_DURATION)], suffix, loop=False, warn=warn)


def write_animation(file: IO[bytes], frames: Frames, suffix: str, *, loop: bool, warn: Warn | None = None) -> None:
    """Write frames of one size to a seekable file. `warn` hears once of each thing that the format cannot hold."""
    found = _BY_SUFFIX.get(suffix.lower())
    if not (found and found.write_animation):
        raise PxlError(f"a {quoted(suffix)} file cannot hold an animation", f"use {listed(ANIMATION_SUFFIXES)}")
    rest = iter(frames)
    if (first := next(rest, None)) is None:
        raise PxlError("an animation needs one frame or more")
    height, width = first[0].shape[:2]
    limits.check_size("the image", width, height, limits.IMAGE_SIDE)
    canvas, warn_once = Box(0, 0, width, height), cache(warn or (lambda message: None))
    found.write_animation(file, _copied(chain([first], rest), canvas), canvas, loop, warn_once)


def encode_animation(frames: Frames, suffix: str, *, loop: bool, warn: Warn | None = None) -> bytes:
    buffer = io.BytesIO()
    write_animation(buffer, frames, suffix, loop=loop, warn=warn)
    return buffer.getvalue()


def _copied(frames: Frames, canvas: Box) -> Iterator[tuple[Pixels, int]]:
    """Copies, as the caller may go on painting on the array that it gave."""
    for pixels, duration in frames:
        if pixels.shape != (canvas.height, canvas.width, 4):
            raise PxlError(f"every frame must be {canvas.width}x{canvas.height}, as the first is")
        yield np.array(pixels, np.uint8, order="C"), int(duration)
