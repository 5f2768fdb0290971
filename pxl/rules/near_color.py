from collections.abc import Iterator

import numpy as np

from pxl.color.pixels import channel_distances, unpacked
from pxl.color.rgba import to_hex
from pxl.diagnostics import Finding
from pxl.geometry.mask import Mask
from pxl.rules.bitmap import FAINT, Bitmap, alpha_of
from pxl.rules.registry import rule

_NEAR = 3  # Of 255, on every channel.
_GRADIENT_STEP = 8
_TIMES_AS_COMMON = 8
_MOST_PAIRS = 3  # Art with more pairs of close colours has gradients.
_MOST_COLORS = 256


@rule("pixels", recommended=True, note=True)
def near_color(image: Bitmap) -> Iterator[Finding]:
    """A few pixels have nearly, but not quite, a colour that is common.

    No eye can tell them apart, but a palette swap or a fill misses them. The colours differ by at most
    3 of 255 on each channel. Art with smooth gradients is left alone, and so is a colour that an image's
    palette declares. `--fix` uses the common colour.

    Example:
        { type: "sprite", name: "s", palette: { skin: "#ffd5b4", slip: "#fed5b5" },
          legend: { s: "skin", x: "slip" }, map: ["sss", "sxs", "sss"] }
    """
    colors, counts = image.histogram
    if not 1 < len(colors) <= _MOST_COLORS:
        return
    distance = channel_distances(colors, colors)
    np.fill_diagonal(distance, 255)  # A colour must not count as near to itself.
    is_near = distance <= _NEAR  # For each pair of colours, whether they are near.
    if not is_near.any():
        return
    has_close_color = (distance <= _GRADIENT_STEP).any(axis=1)
    close_pairs = np.count_nonzero(has_close_color) / 2
    limit_by_area = image.max_slips - 2  # `max_slips` is 3 for a small sprite, which may thus have 1 pair.
    has_gradients = close_pairs > min(limit_by_area, _MOST_PAIRS)
    is_suspect = is_near.any(axis=1) & (alpha_of(colors) > FAINT)
    for index in np.flatnonzero(is_suspect):
        common_index = np.where(is_near[index], counts, 0).argmax()  # This is the commonest of the near colours.
        color, common = colors[index], colors[common_index]
        if image.other_frames:  # In an animation, a colour that only this frame has is a slip even among gradients.
            is_slip = not image.other_frames_have(color) and image.other_frames_have(common)
        else:
            is_slip = not has_gradients and counts[common_index] >= _TIMES_AS_COMMON * counts[index]
        if is_slip and unpacked(color) not in image.declared:
            where = Mask.of(image.colors == color)
            wanted = unpacked(common)
            message = f"{to_hex(unpacked(color))} is nearly {to_hex(wanted)}: {image.describe(where)}"
            advice = f"paint it {to_hex(wanted)}"
            yield image.finding("near_color", where, message, advice, fix=(advice, wanted))
