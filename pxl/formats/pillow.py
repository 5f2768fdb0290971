"""Getting pixels from Pillow, for the formats that it decodes well and for images in memory."""

import io
import struct
import warnings
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from pxl import limits
from pxl.color.pixels import Pixels, as_colors, clear_hidden_colors
from pxl.diagnostics import PxlError
from pxl.formats.picture import Picture
from pxl.semantics.animation import DEFAULT_DURATION
from pxl.semantics.metadata import XMP, Metadata

if TYPE_CHECKING:
    from PIL.Image import Image

# Pillow has no one error for a file that it cannot decode.
DECODING_ERRORS = (OSError, ValueError, SyntaxError, EOFError, IndexError, OverflowError, struct.error)


def read_with_pillow(data: bytes, kind: str, frame_count: int | None = None) -> Picture:
    from PIL import Image

    frames, durations = [], []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Pillow warns of odd metadata, and of sizes that pxl refuses anyway.
        try:
            image = Image.open(io.BytesIO(data), formats=[kind])
        except Image.DecompressionBombError:
            side = limits.IMAGE_SIDE
            raise limits.exceeded(f"this image is larger than the limit of {side}x{side}") from None
        frame_count = frame_count or int(getattr(image, "n_frames", 1))
        limits.check_frames(frame_count, *image.size)
        loop = image.info.get("loop") == 0  # Pillow's "loop" is a number of plays, and 0 means endless.
        metadata = _metadata(image)
        for index in range(frame_count):
            image.seek(index)
            frames.append(_rgba(image))
            durations.append(int(image.info.get("duration", 0)) or DEFAULT_DURATION)
    if frame_count > 1:
        return Picture(frames, durations, loop, metadata=metadata)
    return Picture(frames, metadata=metadata)


def _metadata(image: "Image") -> Metadata:
    """Return an image's text, colour profile and EXIF data, and its palette and indexes if it has them."""
    info = image.info
    text = exif_credit(info.get("exif", b""))
    for pillow_key, key in (("comment", "Comment"), ("xmp", XMP)):
        value = info.get(key) or info.get(pillow_key)
        if isinstance(value, bytes | str):
            text[key] = value.decode(errors="replace") if isinstance(value, bytes) else value
    chunk_names = {"icc_profile": b"ICCP", "exif": b"EXIF"}
    chunks = [(name, info[pillow_key]) for pillow_key, name in chunk_names.items() if info.get(pillow_key)]
    mode = image.mode if image.mode in ("RGB", "L") else "RGBA"
    lost_in_other_formats = ["the EXIF data"] if info.get("exif") else []
    if info.get("icc_profile") and not is_srgb(info["icc_profile"]):
        lost_in_other_formats.append("the colour profile")
    repeat = info.get("loop") or 1
    metadata = Metadata(mode=mode, text=text, repeat=repeat, chunks=chunks, format_only=lost_in_other_formats)
    if image.mode != "P":
        return metadata
    with_alpha = image.copy()
    with_alpha.apply_transparency()  # This moves the transparency from `info` into the palette.
    palette = as_colors(np.array(with_alpha.getpalette("RGBA") or [], np.uint8))
    indexes = np.array(image)
    if indexes.max() >= len(palette):
        return metadata
    return replace(metadata, mode="P", palette=palette, indexes=[indexes])


def is_srgb(profile: bytes) -> bool:
    """Return whether a colour profile is named sRGB, in ASCII or UTF-16. sRGB is what files have by default."""
    return b"sRGB" in profile.replace(b"\0", b"")


def exif_credit(data: bytes) -> dict[str, str]:
    """Return the author and the copyright from EXIF data. Damaged data is ignored, as the pixels do not need it."""
    if not data:
        return {}
    from PIL import ExifTags, Image

    exif = Image.Exif()
    tags = {"Author": ExifTags.Base.Artist, "Copyright": ExifTags.Base.Copyright}
    with warnings.catch_warnings(action="ignore"), suppress(*DECODING_ERRORS):
        exif.load(data)
        return {key: exif[tag] for key, tag in tags.items() if isinstance(exif.get(tag), str)}
    return {}


def picture_of(image: "Image | NDArray[Any]") -> Picture:
    """Return a Picture of an image in memory, with the palette and the text that Pillow knows of."""
    pixels = pixels_of(image)
    if isinstance(image, np.ndarray) or not hasattr(image, "convert"):
        return Picture([pixels])
    metadata = _metadata(image)
    text = {key: str(value) for key, value in getattr(image, "text", {}).items()}
    return Picture([pixels], metadata=replace(metadata, text={**metadata.text, **text}))


def pixels_of(image: "Image | NDArray[Any]") -> Pixels:
    """Return a new RGBA array, from a Pillow image or an array of RGB or RGBA bytes."""
    if isinstance(image, np.ndarray) or not hasattr(image, "convert"):
        return _from_array(np.asarray(image))
    limits.check_frames(1, *image.size)
    try:
        return _rgba(image)
    except (*DECODING_ERRORS, AssertionError, AttributeError) as error:  # A closed file causes the last two.
        cause = str(error) if isinstance(error, DECODING_ERRORS) else "its file is closed"
        advice = "pass an image that is whole, and call its load() before its file is closed"
        raise PxlError(f"Pillow cannot read this image: {cause}", advice, rule="unreadable_file") from None


def _rgba(image: "Image") -> Pixels:
    image.load()
    if image.mode == "F":
        raise PxlError("this image holds floating-point numbers", "scale them to 0-255, and convert it to RGBA")
    if not image.mode.startswith("I"):
        return _from_array(np.asarray(image.convert("RGBA")))
    # Mode "I" has 32-bit greys, and the modes "I;16..." have 16-bit greys.
    values = np.asarray(image)
    if image.mode == "I" and values.size and not 0 <= values.min() <= values.max() <= 255:
        raise PxlError("this image holds 32-bit numbers outside 0-255", "scale them to 0-255, and convert it to RGBA")
    grey = values  # 32-bit greys have no fixed range, so they are taken as they are.
    if image.mode != "I":  # 16-bit greys are scaled here, because Pillow would clip them.
        grey = np.rint(values / 257)  # 65535 becomes 255.
    transparent_value = image.info.get("transparency", -1)  # No pixel has the value -1.
    alpha = np.where(values == transparent_value, 0, 255)
    return _from_array(np.dstack([grey, grey, grey, alpha]).astype(np.uint8))


def _from_array(array: NDArray[Any]) -> Pixels:
    if array.ndim != 3 or array.shape[2] not in (3, 4) or not array.size:
        raise PxlError(f"an image must have the shape (height, width, 3 or 4), not {array.shape}")
    height, width, channel_count = array.shape
    limits.check_frames(1, width, height)
    holds_integers = array.dtype.kind in "iu"  # The kinds are signed and unsigned.
    if array.dtype != np.uint8 and (not holds_integers or array.min() < 0 or array.max() > 255):
        raise PxlError("an image must hold whole numbers from 0 to 255", "convert it to uint8")
    pixels = np.full((height, width, 4), 255, np.uint8)
    pixels[..., :channel_count] = array
    return clear_hidden_colors(pixels)
