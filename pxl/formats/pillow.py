"""Pixels from Pillow: of the formats that it decodes well, and of images in memory."""

import io
import warnings
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from pxl import limits
from pxl.color.pixels import Pixels, cleared
from pxl.diagnostics import PxlError
from pxl.formats.picture import Picture
from pxl.semantics.animation import DEFAULT_DURATION

if TYPE_CHECKING:
    from PIL.Image import Image


def read_with_pillow(data: bytes, kind: str, count: int | None = None, shortest_delay: int = 1) -> Picture:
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
            durations.append(delay if delay >= shortest_delay else DEFAULT_DURATION)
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
