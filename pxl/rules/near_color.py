from collections.abc import Iterator

import numpy as np

from pxl.color.pixels import channel_distances, unpacked
from pxl.color.rgba import to_hex
from pxl.diagnostics import Finding
from pxl.geometry.mask import Mask
from pxl.rules.bitmap import Bitmap
from pxl.rules.registry import rule

_NEAR = 3  # Of 255, on every channel.
_GRADIENT_STEP = 8
_TIMES_AS_COMMON = 8
_MOST_PAIRS = 3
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
    apart = channel_distances(colors, colors)
    np.fill_diagonal(apart, 255)
    if apart.min() > _NEAR:
        return
    is_smooth = np.count_nonzero((apart <= _GRADIENT_STEP).any(1)) > 2 * min(image.few - 2, _MOST_PAIRS)
    for rare in np.flatnonzero((apart <= _NEAR).any(1) & image.is_visible(colors)):
        common = np.where(apart[rare] <= _NEAR, counts, 0).argmax()
        if image.others:  # A slip is in this frame alone, however smooth the art.
            is_slip = not image.others_have(colors[rare]) and image.others_have(colors[common])
        else:
            is_slip = not is_smooth and counts[common] >= _TIMES_AS_COMMON * counts[rare]
        if is_slip and unpacked(colors[rare]) not in image.declared:
            where, wanted = Mask.of(image.colors == colors[rare]), unpacked(colors[common])
            message = f"{to_hex(unpacked(colors[rare]))} is nearly {to_hex(wanted)}: {image.count_at(where)}"
            advice = f"paint it {to_hex(wanted)}"
            yield image.finding("near_color", where, message, advice, mend=(advice, wanted))
