from collections.abc import Iterator

import numpy as np

from pxl.color.oklab import distances
from pxl.color.pixels import channels
from pxl.diagnostics import Finding, xy
from pxl.geometry.mask import Mask
from pxl.rules.bitmap import Bitmap
from pxl.rules.registry import rule

_SMALLEST_FIGURE = 40
_LARGE_FIGURE = 200  # On a smaller figure, an odd pixel in a colour that is used elsewhere may be meant, like a buckle.
_SHADING = 0.2  # In OKLab. A smaller difference between the sides is light falling from one of them.


@rule("pixels", recommended=True, note=True)
def broken_symmetry(image: Bitmap) -> Iterator[Finding]:
    """The two halves of the figure mirror each other exactly, but for one pixel.

    That is often an edit made on one side only. A slight difference in shade is left alone, and so
    is one at the very middle, as on a nose.

    Example:
        { type: "sprite", name: "s", palette: "@1bit", legend: { o: "black", w: "white" },
          map: [".ooooooo", "owwwwwwo", "owwwwwwo", "owwwwwwo", "owwwwwwo", "oooooooo"] }
    """
    if image.area < _SMALLEST_FIGURE:
        return
    box = image.figure.box
    colors = image.colors[box.slices]
    differs = colors != colors[:, ::-1]
    if np.count_nonzero(differs) != 2:  # One wrong pixel makes both it and its mirror image differ.
        return
    where = Mask.of(differs, box.left, box.top)
    counts = [image.color_counts.get(color) for color in colors[differs].tolist()]  # Transparent gets None.
    is_color_used_elsewhere = [count is not None and count > 1 for count in counts]
    if image.area < _LARGE_FIGURE and all(is_color_used_elsewhere):
        return
    is_at_middle = where.box.width <= 2
    left_color, right_color = channels(colors[differs])
    if not is_at_middle and distances(left_color, right_color).item() > _SHADING:
        left, right = map(xy, where.moved(*image.origin).points())
        message = f"the figure is symmetric, but for the pixels at {left} and {right}"
        yield image.finding("broken_symmetry", where, message, "give both the same colour")
