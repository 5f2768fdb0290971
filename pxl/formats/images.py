"""Reading an image file of any format."""

import io
import struct
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from pxl import limits
from pxl.color.pixels import cleared
from pxl.diagnostics import PxlError
from pxl.formats.binary import Cursor, damaged
from pxl.formats.files import about, read_bytes, unreadable
from pxl.formats.picture import Picture
from pxl.semantics.animation import DEFAULT_DURATION
from pxl.semantics.drawing import Pixels

if TYPE_CHECKING:
    from PIL.Image import Image

IMAGE_SUFFIXES = (".png", ".apng", ".gif", ".webp", ".bmp", ".aseprite", ".ase")
_SHORTEST_GIF_DELAY = 20  # Browsers play a shorter one as the default.
# Pillow has no one error for a file that it cannot decode.
_DECODING_ERRORS = (OSError, ValueError, SyntaxError, EOFError, IndexError, OverflowError, struct.error)


def read_image(path: Path) -> Picture:
    return decode_image(read_bytes(path, limits.IMAGE_BYTES), path)


def decode_image(data: bytes, name: object) -> Picture:
    """The format is told from the content. `name` is the file that a PxlError names."""
    with about(name):
        try:
            return _decode(data, name)
        except _DECODING_ERRORS:
            raise damaged("its pixels cannot be decoded") from None


def _decode(data: bytes, name: object) -> Picture:
    if data.startswith(b"\x89PNG\r\n\x1a\n"):
        from pxl.formats.png_reader import read_png

        return read_png(data)
    if data.startswith((b"GIF87a", b"GIF89a")):
        return _read_with_pillow(data, "GIF", _count_gif_frames(data))
    if data.startswith(b"RIFF") and data[8:12] == b"WEBP":
        if data[12:16] == b"VP8X":  # Merely opening it allocates the canvas.
            limits.check_frames(1, *(int.from_bytes(data[at : at + 3], "little") + 1 for at in (24, 27)))
        return _read_with_pillow(data, "WEBP")
    if data[4:6] == b"\xe0\xa5" and data[132:134] in (b"\xfa\xf1", b""):
        from pxl.formats.aseprite import read_aseprite

        return read_aseprite(data)
    if data.startswith((b"BM", b"\xff\xd8\xff")):
        return _read_with_pillow(data, "BMP" if data.startswith(b"BM") else "JPEG", 1)
    if data.startswith(b"version https://git-lfs"):
        raise unreadable(name, "this is a Git LFS pointer, not the image itself", "run git lfs pull")
    if data.startswith(b"ASEF"):
        raise unreadable(name, "this is an Adobe swatch file, not an Aseprite sprite", "save the palette as .gpl")
    cause = "this is not a PNG, GIF, WebP, BMP, JPEG or Aseprite image" if data else "this file is empty"
    raise unreadable(name, cause, "save it as PNG")


def _count_gif_frames(data: bytes) -> int:
    """Walk the blocks, for Pillow takes a file that is cut short for a shorter animation."""
    cursor, count = Cursor(data), 0

    def skip_palette(flags: int) -> None:
        cursor.take(6 << (flags & 7) if flags & 0x80 else 0)

    width, height, flags = cursor.read("6xHHB2x")
    skip_palette(flags)
    while (kind := bytes(cursor.take(1))) != b";":
        if kind == b",":
            left, top, across, down, flags = cursor.read("HHHHB")
            width, height, count = max(width, left + across), max(height, top + down), count + 1
            skip_palette(flags)
        elif kind == b"\0":  # Some writers pad between blocks.
            continue
        elif kind != b"!":
            raise damaged("it holds a block of no known kind")
        cursor.take(1)
        while length := cursor.take(1)[0]:
            cursor.take(length)
    limits.check_frames(count, width, height)
    if not count:
        raise damaged("it has no frames")
    return count


def _read_with_pillow(data: bytes, kind: str, count: int | None = None) -> Picture:
    from PIL import Image

    frames, durations = [], []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Of large images and odd metadata; the limits here are lower.
        try:
            image = Image.open(io.BytesIO(data), formats=[kind])
        except Image.DecompressionBombError:
            side = limits.IMAGE_SIDE
            raise limits.exceeded(f"this image is larger than the limit of {side}x{side}") from None
        count, (width, height) = count or int(getattr(image, "n_frames", 1)), image.size
        limits.check_frames(count, width, height)
        loop = image.info.get("loop") == 0
        for index in range(count):
            image.seek(index)
            frames.append(np.ascontiguousarray(pixels_of(image)[:height, :width]))
            delay = int(image.info.get("duration", 0))
            durations.append(delay if delay >= (_SHORTEST_GIF_DELAY if kind == "GIF" else 1) else DEFAULT_DURATION)
    return Picture(frames, durations, loop) if count > 1 else Picture(frames)


def pixels_of(image: "Image | NDArray[Any]") -> Pixels:
    """A new RGBA array, from a Pillow image or an array of RGB or RGBA bytes."""
    if not isinstance(image, np.ndarray) and hasattr(image, "convert"):
        limits.check_frames(1, *image.size)
        if not image.mode.startswith("I;16"):
            return pixels_of(np.asarray(image.convert("RGBA")))
        deep = np.asarray(image)  # Pillow would clip these, not scale them.
        grey, alpha = np.rint(deep / 257), 255 * (deep != image.info.get("transparency", -1))
        return pixels_of(np.dstack([grey, grey, grey, alpha]).astype(np.uint8))
    array = np.asarray(image)
    if array.ndim != 3 or array.shape[2] not in (3, 4) or not array.size:
        raise PxlError(f"an image must have the shape (height, width, 3 or 4), not {array.shape}")
    limits.check_frames(1, array.shape[1], array.shape[0])
    if array.dtype != np.uint8 and (array.dtype.kind not in "iu" or array.min() < 0 or array.max() > 255):
        raise PxlError("an image must hold whole numbers from 0 to 255", "convert it to uint8")
    pixels = np.full((*array.shape[:2], 4), 255, np.uint8)
    pixels[..., : array.shape[2]] = array
    return cleared(pixels)
