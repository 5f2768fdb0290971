from collections.abc import Iterator

import numpy as np

from pxl.color.oklab import distances
from pxl.color.pixels import Colors, unpacked
from pxl.color.rgba import to_hex
from pxl.diagnostics import Finding
from pxl.geometry.mask import Mask
from pxl.rules.bitmap import Bitmap
from pxl.rules.registry import rule

# What an editor starts with, and what old engines took for transparent. Other colours may be a tile's ground.
_BACKDROPS = ((255, 255, 255, 255), (255, 0, 255, 255), (0, 255, 0, 255), (0, 255, 255, 255))
_BORDER_SHARE = 0.75
_SAME_FIGURE = 0.7
_PLAIN_CONTRAST = 0.25  # In OKLab, where black to white is 1.


@rule("pixels", recommended=True)
def solid_backdrop(image: Bitmap) -> Iterator[Finding]:
    """The figure stands on a solid colour, where it should be transparent.

    The background layer was showing when it was exported. Alone, an image must have a backdrop of pure
    white, magenta, green or cyan. Among frames that are transparent, any colour counts.

    Example:
        { type: "sprite", name: "s", palette: { key: "#f0f", ink: "#000" },
          legend: { k: "key", o: "ink" }, map: ["kkkkk", "kkokk", "koook", "kkokk", "kkkkk"] }
    """
    if image.alpha.min() < 255:
        return
    others_have_transparency = bool(image.other_frames) and all(0 in other.alpha for other in image.other_frames)
    color = _color_behind_figure(image, image.other_frames[0]) if others_have_transparency else _color_of_border(image)
    if color:
        hex_color = to_hex(unpacked(color))
        advice = 'export it without its background, or if the game keys it out, set key = "auto" in [artwork]'
        message = f"the figure stands on a solid {hex_color} backdrop"
        yield image.finding("solid_backdrop", Mask.of(image.colors == color), message, advice)


def _color_behind_figure(image: Bitmap, other: Bitmap) -> int | None:
    """The commonest colour where another frame is transparent, if this one shows the same figure."""
    shared_pixels = sum(min(count, image.color_counts.get(color, 0)) for color, count in other.color_counts.items())
    behind = image.colors[~other.figure.window(image.canvas)]
    return _commonest(behind) if behind.size and shared_pixels >= _SAME_FIGURE * other.area else None


def _color_of_border(image: Bitmap) -> int | None:
    colors = image.colors
    border = np.concatenate([colors[0], colors[-1], colors[:, 0], colors[:, -1]])
    color = _commonest(border)
    if unpacked(color) not in _BACKDROPS or np.mean(border == color) < _BORDER_SHARE:
        return None
    figure = colors != color
    cropped_figure = Mask.of(figure).bits  # A mask keeps only the box round its pixels.
    if cropped_figure.all():  # An empty or rectangular figure is a plain tile or a framed picture.
        return None
    # A figure that hardly stands out is texture, such as the marks on a tile of snow.
    contrast = np.median(distances(unpacked(color), image.pixels[figure]))
    return color if contrast > _PLAIN_CONTRAST else None


def _commonest(colors: Colors) -> int:
    found, counts = np.unique(colors, return_counts=True)
    return int(found[counts.argmax()])
