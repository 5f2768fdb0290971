"""Arrays of RGBA pixels."""

import hashlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pxl.color.rgba import RGBA

Pixels = NDArray[np.uint8]
Colors = NDArray[np.uint32]  # RGBA, packed into one number each.
Size = tuple[int, int]

PACKED_TRANSPARENT = 0


def size_of(pixels: Pixels) -> Size:
    return pixels.shape[1], pixels.shape[0]


def array_key(array: NDArray[np.generic]) -> tuple[int, bytes]:
    """Return a hashable key that two frames, or two token maps, share if they are equal."""
    return len(array), array.tobytes()


def packed(pixels: Pixels) -> Colors:
    """Pack each pixel into one number. The result is a view, if the channels are contiguous."""
    contiguous = pixels if pixels.strides[-1] == 1 else np.ascontiguousarray(pixels)
    return contiguous.view("<u4")[..., 0]  # The four bytes become one little-endian number, on an axis of length 1.


def unpacked(color: int | np.integer) -> RGBA:
    red, green, blue, alpha = int(color).to_bytes(4, "little")
    return red, green, blue, alpha


def channels(colors: Colors) -> Pixels:
    """The reverse of `packed`."""
    return np.ascontiguousarray(colors, "<u4")[..., None].view(np.uint8)


def channel_distances(colors: Colors, others: Colors) -> NDArray[np.int16]:
    """Return the largest difference in any channel between each of `colors` and each of `others`."""
    # The channels are put on the first axis, over which the maximum is quickest.
    own = channels(colors).T.astype(np.int16, order="C")
    theirs = channels(others).T.astype(np.int16, order="C")
    distances: NDArray[np.int16] = np.abs(own[:, :, None] - theirs[:, None, :]).max(axis=0)
    return distances


def as_colors(rows: Pixels) -> list[RGBA]:
    return [(red, green, blue, alpha) for red, green, blue, alpha in rows.reshape(-1, 4).tolist()]


def distinct_colors(frames: Sequence[Pixels]) -> Colors:
    """Return the packed colours of the frames, sorted, each once."""
    return np.unique(np.concatenate([np.unique(packed(frame)) for frame in frames]))


def color_counts(pixels: Pixels) -> dict[int, int]:
    """How many pixels have each packed colour. Transparent ones are left out."""
    colors, counts = np.unique(packed(pixels)[pixels[..., 3] > 0], return_counts=True)
    return dict(zip(colors.tolist(), counts.tolist()))


def picture_hash(pixels: Pixels) -> str:
    """SHA-256 of the size, as "16x16" and a line feed, and then the RGBA bytes."""
    digest = hashlib.sha256(b"%dx%d\n" % size_of(pixels))
    digest.update(np.ascontiguousarray(pixels).data)
    return digest.hexdigest()


def clear_hidden_colors(pixels: Pixels) -> Pixels:
    """Set every channel of each transparent pixel to 0, in place."""
    packed(pixels)[pixels[..., 3] == 0] = 0  # `packed` gives a view, so this changes `pixels`.
    return pixels
