"""The table of image formats, and reading and writing through it."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import IO

import numpy as np

from pxl import limits
from pxl.color.pixels import Pixels
from pxl.diagnostics import PxlError, listed, quoted
from pxl.formats.aseprite.compositor import read_aseprite
from pxl.formats.aseprite.repaint import repaint_aseprite
from pxl.formats.aseprite.writer import encode_aseprite
from pxl.formats.binary import damaged
from pxl.formats.bmp import encode_bmp, read_bmp, repaint_bmp
from pxl.formats.files import FETCH_FROM_LFS, about, read_bytes, unreadable
from pxl.formats.gif import read_gif, repaint_gif, write_gif
from pxl.formats.indexed import MOST_COLORS, with_indexes
from pxl.formats.keeping import kept_chunks, losses
from pxl.formats.picture import CannotRepaint, Change, Format, Frames, Picture, Warn
from pxl.formats.pillow import DECODING_ERRORS, read_with_pillow
from pxl.formats.pillow import pixels_of as pixels_of
from pxl.formats.png import encode_png, fits_mode, repaint_png, write_apng
from pxl.formats.png_reader import read_png
from pxl.formats.stamp import split_stamp
from pxl.formats.webp import encode_webp, read_webp, repaint_webp, write_webp
from pxl.geometry.mask import Box
from pxl.semantics.animation import DEFAULT_DURATION
from pxl.semantics.metadata import AS_SAVED, LayerChoice, Metadata

_ALL = ("palette", "text", "pixel ratio")
_ASEPRITE = rb"....\xe0\xa5(.{126}\xfa\xf1|.{,126}\Z)"
_BMP = rb"BM(?!..\xe0\xa5.{126}\xfa\xf1)"
FORMATS = (
    Format("PNG", (".png", ".apng"), rb"\x89PNG\r\n\x1a\n", read_png, _ALL, repaint_png, encode_png, write_apng),
    Format("GIF", (".gif",), rb"GIF8[79]a", read_gif, _ALL, repaint_gif, write_animation=write_gif),
    Format("WebP", (".webp",), rb"RIFF....WEBP", read_webp, ["text"], repaint_webp, encode_webp, write_webp),
    Format(
        "BMP",
        (".bmp",),
        _BMP,
        read_bmp,
        ["palette", "pixel ratio"],
        repaint_bmp,
        encode_bmp,
    ),
    Format(
        "Aseprite",
        (".aseprite", ".ase"),
        _ASEPRITE,
        read_aseprite,
        _ALL,
        repaint_aseprite,
        encode_whole=encode_aseprite,
    ),
    Format("JPEG", (), rb"\xff\xd8\xff", partial(read_with_pillow, kind="JPEG", count=1)),
)
_BY_SUFFIX = {suffix: one for one in FORMATS for suffix in one.suffixes}
IMAGE_SUFFIXES = tuple(_BY_SUFFIX)
LAYERED_SUFFIXES = tuple(suffix for suffix, one in _BY_SUFFIX.items() if one.encode_whole)
STILL_SUFFIXES = tuple(suffix for suffix in IMAGE_SUFFIXES if suffix not in LAYERED_SUFFIXES)
ANIMATION_SUFFIXES = (".gif", ".apng", ".png", ".webp")


def format_of(data: bytes) -> Format | None:
    return next((one for one in FORMATS if re.match(one.signature, data, re.DOTALL)), None)


def read_image(path: Path) -> Picture:
    return decode_image(read_bytes(path, limits.IMAGE_BYTES), path)


def _read(target: Format, data: bytes, layers: LayerChoice) -> Picture:
    return read_aseprite(data, layers) if target.read is read_aseprite else target.read(data)


def decode_image(data: bytes, name: object, layers: LayerChoice = AS_SAVED) -> Picture:
    """The format is told from the content. `name` is the file that a PxlError names."""
    if found := format_of(data):
        data = split_stamp(data)[0]
        with about(name):
            try:
                picture = _read(found, data, layers)
            except DECODING_ERRORS:
                raise damaged("its pixels cannot be decoded") from None
        return replace(picture, metadata=replace(picture.metadata, format=found.name, source=data))
    if data.startswith(b"version https://git-lfs"):
        raise unreadable(name, "this is a Git LFS pointer, not the image itself", FETCH_FROM_LFS)
    if data.startswith(b"ASEF"):
        raise unreadable(name, "this is an Adobe swatch file, not an Aseprite sprite", "save the palette as .gpl")
    cause = "this is not a PNG, GIF, WebP, BMP, JPEG or Aseprite image" if data else "this file is empty"
    raise unreadable(name, cause, "save it as PNG")


def repaint_image(before: Picture, frames: Sequence[Pixels]) -> bytes:
    """The file that a picture was read from, showing `frames`, with all else as it was. Raises CannotRepaint."""
    data = before.metadata.source
    target = format_of(data)
    if not (target and target.repaint):
        raise CannotRepaint("pxl writes no JPEG")
    if [frame.shape for frame in frames] != [frame.shape for frame in before.frames]:
        raise CannotRepaint("its frames are not those of the new picture")
    if all(map(np.array_equal, before.frames, frames)):
        return data
    try:
        result = target.repaint(data, Change(before, frames))
        # Each format makes the plain change. Only reading it back shows whether that was enough.
        is_right = all(map(np.array_equal, _read(target, result, before.metadata.layer_choice).frames, frames))
    except (PxlError, *DECODING_ERRORS):  # Such as a damaged layer that is hidden, and so was not read before.
        is_right = False
    if not is_right:
        raise CannotRepaint("its colour mode, or the way that it stores its frames, cannot hold the new pixels")
    return result


def repainted(metadata: Metadata, frames: Sequence[Pixels], suffix: str) -> bytes | None:
    """The file that was read, showing `frames`. None if it is of another format, or cannot be repainted."""
    if metadata.source and metadata.format == _BY_SUFFIX[suffix.lower()].name:
        with suppress(CannotRepaint):
            return repaint_image(decode_image(metadata.source, suffix, metadata.layer_choice), frames)
    return None


def encode_picture(picture: Picture, suffix: str, *, indexed: bool = False, warn: Warn | None = None) -> bytes:
    """A new file, with all that the picture says of itself but what `left_out` names. `warn` hears of any rounding."""
    target, warn, old = _BY_SUFFIX[suffix.lower()], cache(warn or _ignore), picture.metadata

    def encoded(new: Metadata) -> bytes:
        chunks = list(kept_chunks(picture, new, warn)) if old.format == target.name else []
        return _encoded(replace(picture, metadata=replace(new, chunks=chunks)), target, suffix, warn)

    if indexed:
        if "palette" not in target.holds:
            raise PxlError(f"a {suffix} file cannot be indexed", "write a .png, or leave out --indexed")
        if not (found := with_indexes(old, picture.frames)):
            message = f"an indexed image holds {MOST_COLORS} colours, and this has more"
            raise PxlError(message, "leave out --indexed, or reduce them with `pxl recolor --to-palette`")
        return encoded(found)
    if old.format == target.name and old.mode != "P" and all(fits_mode(frame, old) for frame in picture.frames):
        return encoded(old if target.encode_whole else replace(old, palette=()))
    if old.format == target.name and old.mode == "P" and old.palette:
        found = with_indexes(old, picture.frames)
        if found:
            with suppress(PxlError):  # Not every format has room in its palette for transparency.
                return encoded(found)
        warn("its palette cannot hold the new pixels, so it was left out")
    return encoded(replace(old, mode="RGBA", depth=8, palette=(), indexes=(), key=None))


def left_out(picture: Picture, suffix: str) -> str | None:
    """A sentence on what the picture says of itself that a new file of this format cannot hold."""
    lost = list(losses(picture, _BY_SUFFIX[suffix.lower()]))
    return f"the {suffix} file leaves out {', '.join(lost)}" if lost else None


def _ignore(message: str) -> None:
    pass


def _encoded(picture: Picture, target: Format, suffix: str, warn: Warn) -> bytes:
    if target.encode_whole:
        return target.encode_whole(picture, warn)
    if target.encode_still and not picture.durations:
        return target.encode_still(picture.frames[0], picture.metadata)
    frames = zip(picture.frames, picture.durations or [DEFAULT_DURATION])
    loop = picture.loop and bool(picture.durations)
    return encode_animation(frames, suffix, loop=loop, warn=warn, metadata=picture.metadata)


def write_animation(
    file: IO[bytes],
    frames: Frames,
    suffix: str,
    *,
    loop: bool,
    warn: Warn | None = None,
    metadata: Metadata | None = None,
) -> None:
    """Write frames of one size to a seekable file. `warn` hears once of each thing that the format cannot hold."""
    target = _BY_SUFFIX.get(suffix.lower())
    if not (target and target.write_animation):
        raise PxlError(f"a {quoted(suffix)} file cannot hold an animation", f"use {listed(ANIMATION_SUFFIXES)}")
    rest = iter(frames)
    if (first := next(rest, None)) is None:
        raise PxlError("an animation needs one frame or more")
    height, width = first[0].shape[:2]
    limits.check_size("the image", width, height, limits.IMAGE_SIDE)
    canvas, metadata = Box(0, 0, width, height), metadata or Metadata()
    plays = 0 if loop else metadata.repeat
    target.write_animation(file, _copied(chain([first], rest), canvas), canvas, metadata, plays, cache(warn or _ignore))


def encode_animation(
    frames: Frames, suffix: str, *, loop: bool, warn: Warn | None = None, metadata: Metadata | None = None
) -> bytes:
    buffer = io.BytesIO()
    write_animation(buffer, frames, suffix, loop=loop, warn=warn, metadata=metadata)
    return buffer.getvalue()


def _copied(frames: Frames, canvas: Box) -> Iterator[tuple[Pixels, int]]:
    """Copies, as the caller may go on painting on the array that it gave."""
    for pixels, duration in frames:
        if pixels.shape != (canvas.height, canvas.width, 4):
            raise PxlError(f"every frame must be {canvas.width}x{canvas.height}, as the first is")
        yield np.array(pixels, np.uint8, order="C"), int(duration)
