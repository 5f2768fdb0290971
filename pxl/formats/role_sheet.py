"""A picture of drawings beside their roles, with a legend."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pxl import limits
from pxl.color.rgba import RGBA, TRANSPARENT
from pxl.formats.cells import grid_corners
from pxl.semantics.drawing import Drawing, Pixels
from pxl.semantics.palette import Role

if TYPE_CHECKING:
    from PIL.ImageDraw import ImageDraw as Pen

BACKDROP: RGBA = (128, 134, 146, 255)
# The colours differ in lightness as well as in hue.
ROLE_COLORS: dict[Role | None, RGBA] = {
    Role.BOUNDARY: (22, 22, 30, 255),
    Role.ANCHOR: (255, 45, 120, 255),
    Role.FILL: (110, 200, 160, 255),
    Role.SHADOW: (45, 85, 165, 255),
    Role.HIGHLIGHT: (255, 240, 160, 255),
    None: (190, 190, 190, 255),
}
_PAPER = (244, 244, 240, 255)
_ALARM_COLOR = "#c00020"
_GAP, _LINE_HEIGHT, _LETTER_WIDTH, _SWATCH_SIDE, _PANEL_SIDE = 12, 16, 6, 12, 256  # In pixels.
_SWATCH_SPACING = 16
_MOST_LETTERS, _MOST_LINES = 80, 48


class Caption(NamedTuple):
    text: str
    swatches: Sequence[RGBA] = ()
    is_alarm: bool = False
    panel_y: int = 0  # The caption is drawn no higher than this row of the panels, counted before they are enlarged.


class Row(NamedTuple):
    title: str
    panels: Sequence[Pixels]
    captions: Sequence[Caption] = ()
    zoom: int = 0  # By default, the panels are enlarged to about 256 pixels.


def role_pixels(drawing: Drawing) -> Pixels:
    colors = [ROLE_COLORS[token.role] for token in drawing.tokens]
    return np.array([*colors, TRANSPARENT], np.uint8)[drawing.token_map]  # An empty pixel is -1, so it is TRANSPARENT.


def draw_sheet(rows: Sequence[Row], advice: str = "choose one with --sprite") -> Pixels:
    """Draw each row's title, enlarged panels and captions. If the picture is too large, suggest `advice`."""
    from PIL import Image, ImageDraw, ImageFont

    rows = [_fitted(row) for row in rows]
    corners, size = _squarest_layout(rows)
    limits.check_size("the picture", *size, limits.IMAGE_SIDE, advice)
    sheet = Image.new("RGBA", size, _PAPER)
    pen = ImageDraw.Draw(sheet)
    pen.font = ImageFont.load_default_imagefont()
    for row, (left, top) in zip(rows, corners):
        left, top = left + _GAP, top + _GAP
        _write(pen, left, top, row.title)
        for panel in row.panels:
            large = Image.fromarray(panel.repeat(row.zoom, 0).repeat(row.zoom, 1))
            backdrop = Image.new("RGBA", large.size, BACKDROP)
            sheet.paste(Image.alpha_composite(backdrop, large), (left, top + _LINE_HEIGHT))
            left += large.width + _GAP
        _draw_captions(pen, row, left, top)
    return np.asarray(sheet)


def _fitted(row: Row) -> Row:
    """Return the row with its zoom chosen, and with too long a list of captions cut short."""
    longest_side = max((max(panel.shape[:2]) for panel in row.panels), default=1)
    if len(row.captions) > _MOST_LINES:
        row = row._replace(captions=[*row.captions[:_MOST_LINES], Caption("...")])
    return row._replace(zoom=row.zoom or max(1, _PANEL_SIDE // longest_side))


def _squarest_layout(rows: Sequence[Row]) -> tuple[list[tuple[int, int]], tuple[int, int]]:
    """Arrange the rows in the columns that give the squarest sheet. Return each row's corner and the sheet's size."""
    column_width = _GAP + max(map(_width, rows))
    heights = [_height(row) for row in rows]
    most_columns = max(1, min(len(rows), limits.IMAGE_SIDE // column_width))
    layouts = []
    for columns in range(1, most_columns + 1):
        corners, (width, height) = grid_corners(column_width, heights, columns)
        layouts.append((corners, (width, height + _GAP)))
    longest_sides = [max(size) for _, size in layouts]
    return layouts[np.argmin(longest_sides)]


def _width(row: Row) -> int:
    panels_width = sum(panel.shape[1] * row.zoom + _GAP for panel in row.panels)
    caption_widths = [_SWATCH_SPACING * len(caption.swatches) + _text_width(caption.text) for caption in row.captions]
    return max(panels_width + max(caption_widths, default=0), _text_width(row.title)) + _GAP


def _height(row: Row) -> int:
    panels_height = max((panel.shape[0] * row.zoom for panel in row.panels), default=0)
    return _LINE_HEIGHT + _GAP + max(panels_height, _LINE_HEIGHT * len(row.captions))


def _text_width(text: str) -> int:
    return _LETTER_WIDTH * min(len(text), _MOST_LETTERS)


def _draw_captions(pen: "Pen", row: Row, left: int, top: int) -> None:
    y = top
    for caption in row.captions:
        y = max(y, top + caption.panel_y * row.zoom) + _LINE_HEIGHT
        x = left
        for color in caption.swatches:
            pen.rectangle((x, y, x + _SWATCH_SIDE, y + _SWATCH_SIDE), fill=color[:3], outline="black")
            x += _SWATCH_SPACING
        _write(pen, x, y + 1, caption.text, _ALARM_COLOR if caption.is_alarm else "black")


def _write(pen: "Pen", x: int, y: int, text: str, color: str = "black") -> None:
    letters = text.encode("latin-1", "replace").decode("latin-1")  # The font has no other letters.
    pen.text((x, y), letters[:_MOST_LETTERS].replace("\n", " "), color)
