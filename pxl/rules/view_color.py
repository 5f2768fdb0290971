from collections.abc import Iterator

import numpy as np

from pxl.color.pixels import Colors, channel_distances, unpacked
from pxl.color.rgba import to_hex
from pxl.diagnostics import Finding
from pxl.geometry.mask import Mask
from pxl.rules.bitmap import Bitmap
from pxl.rules.registry import rule

_NEAR = 8  # Of 255, on every channel.
_MOST_COLORS = 256
_MOST_NEAR_COLORS = 6  # A character with more has smooth gradients.


@rule("pixels", recommended=True, note=True)
def view_color(image: Bitmap) -> Iterator[Finding]:
    """One view of a character has a colour slightly off.

    It was picked anew, or left over from an older palette, so a swap or a fill misses it. Most of the character's
    frames have a colour within 8 of 255 on each channel, and this frame has its own in that colour's place.
    It needs a label file. Art with smooth gradients is left alone.
    """
    frames_with = image.frames_with_color
    if not frames_with or len(frames_with) > _MOST_COLORS:
        return
    known = np.array(sorted(frames_with), np.uint32)
    has_near_color = (channel_distances(known, known) <= _NEAR).sum(1) > 1
    if np.count_nonzero(has_near_color) > _MOST_NEAR_COLORS:
        return
    colors = image.histogram[0]
    for own, other in np.argwhere(channel_distances(colors, known) <= _NEAR):
        color, usual = int(colors[own]), int(known[other])
        is_rarer = 2 * frames_with.get(color, 1) <= frames_with[usual]
        if is_rarer and usual not in image.color_counts and unpacked(color) not in image.declared:
            where, wanted = Mask.of(image.colors == color), to_hex(unpacked(usual))
            message = f"{to_hex(unpacked(color))} is nearly the {wanted} of the other views: {image.count_at(where)}"
            yield image.finding("view_color", where, message, f"paint it {wanted}")


def has_near_colors(colors: Colors, known: Colors) -> bool:
    """Whether any of these is nearly a known colour that is not among them."""
    if max(len(colors), len(known)) > _MOST_COLORS:
        return False
    return bool((channel_distances(colors, known[~np.isin(known, colors)]) <= _NEAR).any())
