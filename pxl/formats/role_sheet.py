"""A picture of drawings beside their roles, with a legend."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pxl import limits
from pxl.color.rgba import RGBA, TRANSPARENT
from pxl.formats.cells import in_rows
from pxl.semantics.drawing import Drawing, Pixels
from pxl.semantics.palette import Role

BACKDROP: RGBA = (128, 134, 146, 255)
# Told apart by lightness as well as by hue.
ROLE_COLORS: dict[Role | None, RGBA] = {
    Role.BOUNDARY: (22, 22, 30, 255),
    Role.ANCHOR: (255, 45, 120, 255),
    Role.FILL: (110, 200, 160, 255),
    Role.SHADOW: (45, 85, 165, 255),
    Role.HIGHLIGHT: (255, 240, 160, 255),
    None: (190, 190, 190, 255),
}
_PAPER = (244, 244, 240, 255)
_GAP, _LINE, _PANEL, _LETTER, _MOST_LETTERS, _MOST_LINES = 12, 16, 256, 6, 80, 48


class Caption(NamedTuple):
    text: str
    swatches: Sequence[RGBA] = ()
    is_alarm: bool = False
    beside: int = 0  # It lies no higher than this row of the panels' pixels.


class Row(NamedTuple):
    title: str
    panels: Sequence[Pixels]
    captions: Sequence[Caption] = ()
    zoom: int = 0  # By default, the panels are enlarged to about 256 pixels.


def role_pixels(drawing: Drawing) -> Pixels:
    return np.array([*(ROLE_COLORS[token.role] for token in drawing.tokens), TRANSPARENT], np.uint8)[drawing.token_map]


def draw_sheet(rows: Sequence[Row], advice: str = "choose one with --sprite") -> Pixels:
    """Each row's panels side by side, enlarged alike, with its captions to their right. `advice` is for too many."""
    from PIL import Image, ImageDraw, ImageFont

    rows = [
        row._replace(captions=[*row.captions[:_MOST_LINES], *[Caption("...")] * (len(row.captions) > _MOST_LINES)])
        for row in rows
    ]
    sides = [max((max(panel.shape[:2]) for panel in row.panels), default=1) for row in rows]
    zooms = [row.zoom or max(1, _PANEL // side) for row, side in zip(rows, sides)]
    widths = [sum(panel.shape[1] * zoom + _GAP for panel in row.panels) for row, zoom in zip(rows, zooms)]
    heights = [
        _LINE + _GAP + max([_LINE * len(row.captions), *(len(panel) * zoom for panel in row.panels)])
        for row, zoom in zip(rows, zooms)
    ]
    column_width = _GAP + max(map(_width_with_text, rows, widths))
    most_columns = max(1, min(len(rows), limits.IMAGE_SIDE // column_width))
    layouts = (in_rows(column_width, heights, columns) for columns in range(1, most_columns + 1))
    corners, (width, height) = min(layouts, key=lambda layout: max(layout[1][0], layout[1][1] + _GAP))  # The squarest.
    size = width, height + _GAP
    limits.check_size("the picture", *size, limits.IMAGE_SIDE, advice)
    sheet = Image.new("RGBA", size, _PAPER)
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default_imagefont()

    def write(x: int, y: int, text: str, color: str = "black") -> None:
        letters = text.encode("latin-1", "replace").decode("latin-1")[:_MOST_LETTERS]
        pen.text((x, y), letters.replace("\n", " "), color, font)

    for row, zoom, (left, top) in zip(rows, zooms, corners):
        left, top = left + _GAP, top + _GAP
        write(left, top, row.title)
        for panel in row.panels:
            large = Image.fromarray(panel.repeat(zoom, 0).repeat(zoom, 1))
            sheet.paste(Image.alpha_composite(Image.new("RGBA", large.size, BACKDROP), large), (left, top + _LINE))
            left += large.width + _GAP
        y = top
        for caption in row.captions:
            y = max(y, top + caption.beside * zoom) + _LINE
            for place, color in enumerate(caption.swatches):
                pen.rectangle((left + place * _LINE, y, left + place * _LINE + 12, y + 12), color[:3], "black")
            write(left + _LINE * len(caption.swatches), y + 1, caption.text, "#c00020" if caption.is_alarm else "black")
    return np.asarray(sheet)


def _width_with_text(row: Row, panels_width: int) -> int:
    captions = [_LINE * len(caption.swatches) + _LETTER * len(caption.text[:_MOST_LETTERS]) for caption in row.captions]
    return max(panels_width + max(captions, default=0), _LETTER * len(row.title[:_MOST_LETTERS])) + _GAP
