from collections.abc import Iterator

import numpy as np

from pxl.color.rgba import to_hex
from pxl.diagnostics import Finding
from pxl.geometry.mask import Mask
from pxl.rules.bitmap import Bitmap, Colors, unpacked
from pxl.rules.registry import rule


@rule("pixels", recommended=True)
def odd_color(image: Bitmap) -> Iterator[Finding]:
    """A colour is used for one pixel only, and that pixel interrupts a straight edge.

    It is usually a click with the wrong colour. A lone dot on a flat face, such as an eye, is left alone.

    Example:
        { type: "sprite", name: "s", palette: { ink: "#000", sky: "#8cf", slip: "#f00" },
          legend: { o: "ink", s: "sky", x: "slip" }, map: ["ooxoo", "sssss", "sssss"] }
    """
    colors, counts = image.histogram
    once = colors[(counts == 1) & image.is_visible(colors)]
    for color in once if len(once) <= image.few else ():
        where = Mask.of(image.colors == color)
        patch = image.around(*where.points(1)[0], reach=2)
        if (_interrupts_row(patch) or _interrupts_row(patch.T)) and not image.others_have(color):
            message = f"{to_hex(unpacked(color))} is used only once, and breaks a straight edge at {image.at(where)}"
            yield image.finding("odd_color", where, message, "give it the colour on either side of it")


def _interrupts_row(patch: Colors) -> bool:
    """Whether the middle of a 5x5 patch is all that breaks three even rows, which are not all of one colour."""
    above, row, below = patch[1, 1:4].tolist(), np.delete(patch[2], 2).tolist(), patch[3, 1:4].tolist()
    return all(len(set(line)) == 1 for line in (above, row, below)) and row[0] != 0 and above != below
