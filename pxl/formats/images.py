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
from pxl.formats.files import FETCH_FROM_LFS, errors_located_in, read_bytes, unreadable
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

_HOLDS_ALL = ("palette", "text", "pixel ratio")
# An Aseprite file has a magic number after its 4-byte size, and another in its first frame, unless it is cut short.
_ASEPRITE = rb"....\xe0\xa5(.{126}\xfa\xf1|.{,126}\Z)"
_BMP = rb"BM(?!..\xe0\xa5.{126}\xfa\xf1)"  # The size of an Aseprite file can happen to spell "BM".
FORMATS = (
    Format("PNG", (".png", ".apng"), rb"\x89PNG\r\n\x1a\n", read_png, _HOLDS_ALL, repaint_png, encode_png, write_apng),
    Format("GIF", (".gif",), rb"GIF8[79]a", read_gif, _HOLDS_ALL, repaint_gif, write_animation=write_gif),
    Format("WebP", (".webp",), rb"RIFF....WEBP", read_webp, ["text"], repaint_webp, encode_webp, write_webp),
    Format("BMP", (".bmp",), _BMP, read_bmp, ["palette", "pixel ratio"], repaint_bmp, encode_bmp),
    Format(
        "Aseprite",
        (".aseprite", ".ase"),
        _ASEPRITE,
        read_aseprite,
        _HOLDS_ALL,
        repaint_aseprite,
        encode_whole=encode_aseprite,
    ),
    Format("JPEG", (), rb"\xff\xd8\xff", partial(read_with_pillow, kind="JPEG", frame_count=1)),
)
_BY_SUFFIX = {suffix: image_format for image_format in FORMATS for suffix in image_format.suffixes}
IMAGE_SUFFIXES = tuple(_BY_SUFFIX)
LAYERED_SUFFIXES = tuple(suffix for suffix, image_format in _BY_SUFFIX.items() if image_format.encode_whole)
STILL_SUFFIXES = tuple(suffix for suffix in IMAGE_SUFFIXES if suffix not in LAYERED_SUFFIXES)
ANIMATION_SUFFIXES = (".gif", ".apng", ".png", ".webp")


def format_of(data: bytes) -> Format | None:
    return next((image_format for image_format in FORMATS if re.match(image_format.signature, data, re.DOTALL)), None)


def read_image(path: Path) -> Picture:
    return decode_image(read_bytes(path, limits.IMAGE_BYTES), path)


def _read(target: Format, data: bytes, layers: LayerChoice) -> Picture:
    """Read the data in this format. Only an Aseprite file has layers to choose from."""
    return read_aseprite(data, layers) if target.read is read_aseprite else target.read(data)


def decode_image(data: bytes, name: object, layers: LayerChoice = AS_SAVED) -> Picture:
    """Decode an image, whose format is recognised by its content. `name` is the file to name in errors."""
    if image_format := format_of(data):
        data, _ = split_stamp(data)
        with errors_located_in(name):
            try:
                picture = _read(image_format, data, layers)
            except DECODING_ERRORS:
                raise damaged("its pixels cannot be decoded") from None
        return replace(picture, metadata=replace(picture.metadata, format=image_format.name, file_bytes=data))
    if data.startswith(b"version https://git-lfs"):
        raise unreadable(name, "this is a Git LFS pointer, not the image itself", FETCH_FROM_LFS)
    if data.startswith(b"ASEF"):
        raise unreadable(name, "this is an Adobe swatch file, not an Aseprite sprite", "save the palette as .gpl")
    cause = "this is not a PNG, GIF, WebP, BMP, JPEG or Aseprite image" if data else "this file is empty"
    raise unreadable(name, cause, "save it as PNG")


def repaint_image(before: Picture, frames: Sequence[Pixels]) -> bytes:
    """Return the picture's original file with `frames` as its pixels and no other change, or raise CannotRepaint."""
    data = before.metadata.file_bytes
    target = format_of(data)
    if not (target and target.repaint):  # JPEG is the only format that pxl reads but cannot repaint.
        raise CannotRepaint("pxl writes no JPEG")
    if [frame.shape for frame in frames] != [frame.shape for frame in before.frames]:
        raise CannotRepaint("its frames are not those of the new picture")
    if all(map(np.array_equal, before.frames, frames)):
        return data
    try:
        result = target.repaint(data, Change(before, frames))
        # A format's repaint function does not check its result, so the result is read back and compared.
        read_back = _read(target, result, before.metadata.layer_choice)
        is_right = all(map(np.array_equal, read_back.frames, frames))
    except (PxlError, *DECODING_ERRORS):  # For example, a hidden layer that was not read before may be damaged.
        is_right = False
    if not is_right:
        raise CannotRepaint("its colour mode, or the way that it stores its frames, cannot hold the new pixels")
    return result


def repainted_file(metadata: Metadata, frames: Sequence[Pixels], suffix: str) -> bytes | None:
    """Return the original file with `frames` as its pixels, or None if it has another format or cannot take them."""
    if metadata.file_bytes and metadata.format == _BY_SUFFIX[suffix.lower()].name:
        with suppress(CannotRepaint):
            original = decode_image(metadata.file_bytes, name=suffix, layers=metadata.layer_choice)
            return repaint_image(original, frames)
    return None


def encode_picture(picture: Picture, suffix: str, *, indexed: bool = False, warn: Warn | None = None) -> bytes:
    """Encode a new file with all the metadata that its format can hold. `warn` is called for anything rounded."""
    target = _BY_SUFFIX[suffix.lower()]
    warn_once = _without_repeats(warn)
    original = picture.metadata
    is_same_format = original.format == target.name

    def encode_with(metadata: Metadata) -> bytes:
        chunks = list(kept_chunks(picture, metadata, warn_once)) if is_same_format else []
        return _encoded(replace(picture, metadata=replace(metadata, chunks=chunks)), target, suffix, warn_once)

    if indexed:
        return encode_with(_require_indexes(picture, target, suffix))
    # A file of the same format keeps its colour mode, if the new pixels fit that mode.
    if is_same_format and original.mode != "P" and all(fits_mode(frame, original) for frame in picture.frames):
        stores_unused_palette = target.encode_whole is not None  # Only Aseprite's format does.
        return encode_with(original if stores_unused_palette else replace(original, palette=()))
    if is_same_format and original.mode == "P" and original.palette:  # Mode "P" is indexed.
        if indexed_metadata := with_indexes(original, picture.frames):
            with suppress(PxlError):  # Not every format has room in its palette for transparency.
                return encode_with(indexed_metadata)
        warn_once("its palette cannot hold the new pixels, so it was left out")
    return encode_with(replace(original, mode="RGBA", depth=8, palette=(), indexes=(), key=None))


def _require_indexes(picture: Picture, target: Format, suffix: str) -> Metadata:
    """Return the picture's metadata as an indexed image, or raise PxlError if it cannot be indexed."""
    if "palette" not in target.holds:
        raise PxlError(f"a {suffix} file cannot be indexed", "write a .png, or leave out --indexed")
    metadata = with_indexes(picture.metadata, picture.frames)
    if not metadata:
        message = f"an indexed image holds {MOST_COLORS} colours, and this has more"
        raise PxlError(message, "leave out --indexed, or reduce them with `pxl recolor --to-palette`")
    return metadata


def describe_losses(picture: Picture, suffix: str) -> str | None:
    """Return a sentence that lists the metadata which a new file of this format would lose, or None."""
    lost = list(losses(picture, _BY_SUFFIX[suffix.lower()]))
    return f"the {suffix} file leaves out {', '.join(lost)}" if lost else None


def _without_repeats(warn: Warn | None) -> Warn:
    """Return a function that passes each distinct message to `warn` once. The cache drops the repeated calls."""
    return cache(warn or (lambda message: None))


def _encoded(picture: Picture, target: Format, suffix: str, warn: Warn) -> bytes:
    if target.encode_whole:
        return target.encode_whole(picture, warn)
    if target.encode_still and not picture.durations:
        return target.encode_still(picture.frames[0], picture.metadata)
    # A GIF has no encoder for stills, so a still is written as an animation of one frame.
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
    """Write frames of one size to a seekable file. `warn` is called once for each thing that the format loses."""
    target = _BY_SUFFIX.get(suffix.lower())
    if not (target and target.write_animation):
        raise PxlError(f"a {quoted(suffix)} file cannot hold an animation", f"use {listed(ANIMATION_SUFFIXES)}")
    remaining = iter(frames)
    first = next(remaining, None)
    if first is None:
        raise PxlError("an animation needs one frame or more")
    first_pixels, _ = first
    height, width = first_pixels.shape[:2]
    limits.check_size("the image", width, height, limits.IMAGE_SIDE)
    canvas = Box(0, 0, width, height)
    metadata = metadata or Metadata()
    plays = 0 if loop else metadata.repeat  # In every format, 0 means an endless loop.
    copies = _checked_copies(chain([first], remaining), canvas)
    warn_once = _without_repeats(warn)
    target.write_animation(file, copies, canvas, metadata, plays, warn_once)


def encode_animation(
    frames: Frames, suffix: str, *, loop: bool, warn: Warn | None = None, metadata: Metadata | None = None
) -> bytes:
    buffer = io.BytesIO()
    write_animation(buffer, frames, suffix, loop=loop, warn=warn, metadata=metadata)
    return buffer.getvalue()


def _checked_copies(frames: Frames, canvas: Box) -> Iterator[tuple[Pixels, int]]:
    """Yield a copy of each frame, because the caller may go on painting on the array that it gave."""
    for pixels, duration in frames:
        if pixels.shape != (canvas.height, canvas.width, 4):
            raise PxlError(f"every frame must be {canvas.width}x{canvas.height}, as the first is")
        yield np.array(pixels, np.uint8, order="C"), int(duration)
