"""The table of image formats, and reading and writing through it."""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from pxl import limits
from pxl.color.pixels import Pixels, cleared
from pxl.diagnostics import PxlError, listed, quoted
from pxl.formats.aseprite.compositor import read_aseprite
from pxl.formats.aseprite.writer import encode_aseprite
from pxl.formats.binary import damaged
from pxl.formats.bmp import encode_bmp, read_bmp
from pxl.formats.files import about, read_bytes, unreadable
from pxl.formats.gif import read_gif, write_gif
from pxl.formats.indexed import MOST_COLORS, with_indexes
from pxl.formats.picture import Frames, Picture, Warn
from pxl.formats.pillow import DECODING_ERRORS, read_with_pillow
from pxl.formats.pillow import pixels_of as pixels_of
from pxl.formats.png import LAYOUT_CHUNKS, encode_png, fits_mode, write_apng
from pxl.formats.png_reader import read_png
from pxl.formats.stamp import split_stamp
from pxl.formats.webp import encode_webp, read_webp, write_webp
from pxl.geometry.mask import Box
from pxl.semantics.animation import DEFAULT_DURATION
from pxl.semantics.metadata import XMP, Metadata


class Format(NamedTuple):
    name: str
    suffixes: tuple[str, ...]  # What a folder is searched for, and what an output may be called.
    signature: bytes  # A regular expression for the start of the file.
    read: Callable[[bytes], Picture]
    holds: Sequence[str] = ()  # Of a palette, credit and a pixel ratio.
    encode_still: Callable[[Pixels, Metadata], bytes] | None = None
    # It is told how often the animation plays, which is 0 for a loop.
    write_animation: Callable[[IO[bytes], Frames, Box, Metadata, int, Warn], None] | None = None
    encode_whole: Callable[[Picture, Warn], bytes] | None = None  # With its layers, tags and slices.


_ALL = ("palette", "credit", "pixel ratio")
_ASEPRITE = rb"....\xe0\xa5(.{126}\xfa\xf1|.{,126}\Z)"
FORMATS = (
    Format("PNG", (".png", ".apng"), rb"\x89PNG\r\n\x1a\n", read_png, _ALL, encode_png, write_apng),
    Format("GIF", (".gif",), rb"GIF8[79]a", read_gif, _ALL, write_animation=write_gif),
    Format("WebP", (".webp",), rb"RIFF....WEBP", read_webp, ["credit"], encode_webp, write_webp),
    Format("BMP", (".bmp",), rb"BM(?!..\xe0\xa5.{126}\xfa\xf1)", read_bmp, ["palette", "pixel ratio"], encode_bmp),
    Format("Aseprite", (".aseprite", ".ase"), _ASEPRITE, read_aseprite, _ALL, encode_whole=encode_aseprite),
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


def decode_image(data: bytes, name: object) -> Picture:
    """The format is told from the content. `name` is the file that a PxlError names."""
    if found := format_of(data):
        with about(name):
            try:
                picture = found.read(split_stamp(data)[0])
            except DECODING_ERRORS:
                raise damaged("its pixels cannot be decoded") from None
        return replace(picture, metadata=replace(picture.metadata, format=found.name))
    if data.startswith(b"version https://git-lfs"):
        raise unreadable(name, "this is a Git LFS pointer, not the image itself", "run git lfs pull")
    if data.startswith(b"ASEF"):
        raise unreadable(name, "this is an Adobe swatch file, not an Aseprite sprite", "save the palette as .gpl")
    cause = "this is not a PNG, GIF, WebP, BMP, JPEG or Aseprite image" if data else "this file is empty"
    raise unreadable(name, cause, "save it as PNG")


def encode_picture(picture: Picture, suffix: str, *, indexed: bool = False, warn: Warn | None = None) -> bytes:
    """A new file, with all that the picture says of itself but what `left_out` names. `warn` hears of any rounding."""
    target, warn = _BY_SUFFIX[suffix.lower()], cache(warn or _ignore)
    old = picture.metadata
    chunks = [chunk for chunk in old.chunks if old.format == target.name and chunk[0] not in LAYOUT_CHUNKS]
    metadata = _as_rgba(old)
    if indexed:
        if "palette" not in target.holds:
            raise PxlError(f"a {suffix} file cannot be indexed", "write a .png, or leave out --indexed")
        if not (found := with_indexes(old, picture.frames)):
            message = f"an indexed image holds {MOST_COLORS} colours, and this has more"
            raise PxlError(message, f"add --max-colors {MOST_COLORS - 1}, or leave out --indexed")
        metadata = found
    return _encoded(replace(picture, metadata=replace(metadata, chunks=chunks)), target, suffix, warn)


def left_out(picture: Picture, suffix: str) -> str | None:
    """A sentence on what the picture says of itself that the format cannot hold."""
    lost = list(_losses(picture, _BY_SUFFIX[suffix.lower()]))
    return f"the {suffix} file leaves out {', '.join(lost)}" if lost else None


def rewrite_image(data: bytes, frames: Sequence[Pixels], name: object) -> bytes:
    """The file `data` with new pixels in its frames, and all else as it was.

    Its mode is widened only if the pixels need it. Raises PxlError where anything would be lost.
    """
    picture, target = decode_image(data, name), format_of(data)
    frames = [cleared(np.array(frame, np.uint8)) for frame in frames]

    def refuse(cause: str) -> None:
        with about(name):
            raise PxlError(f"this file cannot be changed in place: {cause}", "change it in your editor")

    if not (target and (target.encode_still or target.write_animation)):
        refuse("its layers would be lost" if target and target.encode_whole else "pxl writes no JPEG")
    assert target
    metadata = picture.metadata
    if metadata.unread:
        refuse(f"it would lose {', '.join(metadata.unread)}")
    kept = with_indexes(metadata, frames) if metadata.mode == "P" else None
    if metadata.mode != "P" and all(fits_mode(frame, metadata) for frame in frames):
        kept = metadata
    if not kept or (kept.mode, kept.depth) != (metadata.mode, metadata.depth):
        chunks = [chunk for chunk in metadata.chunks if chunk[0] not in LAYOUT_CHUNKS]
        kept = replace(kept or _as_rgba(metadata), chunks=chunks)
    return _encoded(replace(picture, frames=frames, metadata=kept), target, target.suffixes[0], refuse)


def _ignore(message: str) -> None:
    pass


def _as_rgba(metadata: Metadata) -> Metadata:
    return replace(metadata, mode="RGBA", depth=8, palette=(), indexes=(), key=None)


def _losses(picture: Picture, target: Format) -> Iterator[str]:
    metadata, credit = picture.metadata, picture.metadata.credit
    if target.name == "WebP" and XMP in metadata.text:  # Its one place for text is taken.
        credit = {key: value for key, value in credit.items() if key in metadata.text and metadata.format != "WebP"}
    elif "credit" in target.holds:
        credit = {}
    if credit:
        yield f"the text {listed(list(credit))}"
    if metadata.pixel_ratio != (1, 1) and "pixel ratio" not in target.holds:
        yield "the pixel ratio of {}:{}".format(*metadata.pixel_ratio)
    if not target.encode_whole:
        if picture.tags:
            yield f"the tags {listed(list(picture.tags))}"
        if any(picture.origins):
            yield "the origin"
        if names := list(dict.fromkeys(name for boxes in picture.boxes for name in boxes)):
            yield f"the boxes {listed(names)}"
        if any(picture.borders):
            yield "the nine-slice borders"
    yield from metadata.unread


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
