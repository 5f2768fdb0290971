from collections.abc import Iterator

import numpy as np

from pxl.color.pixels import Colors, channel_distances, unpacked
from pxl.color.rgba import to_hex
from pxl.diagnostics import Finding
from pxl.geometry.mask import Mask
from pxl.rules.bitmap import Bitmap
from pxl.rules.registry import rule

_NEAR = 8  # Two colours are near if no channel differs by more than this.
_MOST_COLORS = 256
_MOST_NEAR_COLORS = 6  # A character with more has smooth gradients.


@rule("pixels", recommended=True, note=True)
def view_color(image: Bitmap) -> Iterator[Finding]:
    """One view of a character has a colour slightly off.

    It was picked anew, or left over from an older palette, so a swap or a fill misses it. Most of the character's
    frames have a colour within 8 of 255 on each channel, and this frame has its own in that colour's place.
    It needs a label file. Art with smooth gradients is left alone.
    """
    frame_counts = image.frames_with_color  # For each colour of the character, how many of its frames have it.
    if not frame_counts or len(frame_counts) > _MOST_COLORS:
        return
    character_colors = np.array(sorted(frame_counts), np.uint32)
    near_counts = (channel_distances(character_colors, character_colors) <= _NEAR).sum(axis=1)
    if np.count_nonzero(near_counts > 1) > _MOST_NEAR_COLORS:  # Every colour is near to itself, hence the 1.
        return
    own_colors, _ = image.histogram
    for own_index, usual_index in np.argwhere(channel_distances(own_colors, character_colors) <= _NEAR):
        color, usual = int(own_colors[own_index]), int(character_colors[usual_index])
        is_rarer = frame_counts.get(color, 1) <= frame_counts[usual] / 2
        is_in_palette = unpacked(color) in image.declared
        if is_rarer and usual not in image.color_counts and not is_in_palette:
            where = Mask.of(image.colors == color)
            wanted = to_hex(unpacked(usual))
            message = f"{to_hex(unpacked(color))} is nearly the {wanted} of the other views: {image.describe(where)}"
            yield image.finding("view_color", where, message, f"paint it {wanted}")


def has_near_colors(colors: Colors, known: Colors) -> bool:
    """Return whether any of `colors` is near to a known colour that `colors` lacks."""
    if max(len(colors), len(known)) > _MOST_COLORS:
        return False
    lacking = known[~np.isin(known, colors)]
    return bool((channel_distances(colors, lacking) <= _NEAR).any())
