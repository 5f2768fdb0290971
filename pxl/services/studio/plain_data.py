"""Drawings as the page paints them: a grid of token numbers, and a table of tokens that drawings share."""

import base64
import json
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from pxl.color.names import color_name
from pxl.color.oklab import lightness
from pxl.color.rgba import TRANSPARENT, to_hex
from pxl.formats.png import data_url, shrunk_to_fit
from pxl.formats.role_sheet import ROLE_COLORS
from pxl.semantics.drawing import Drawing, Pixels
from pxl.semantics.palette import Palette, Token
from pxl.semantics.parts import MATERIALS, part_of
from pxl.workspace.discovery import is_source
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.image_reading import read_file
from pxl.workspace.loader import pictures
from pxl.workspace.workspace import Workspace

Data = dict[str, Any]

_THUMBNAIL_SIDE = 128

VOCABULARY = {
    "parts": [*MATERIALS, "eye", "mouth", "outline"],
    "roles": {str(role or "none"): to_hex(color) for role, color in ROLE_COLORS.items()},
}


def drawings_data(drawings: Iterable[Drawing]) -> Data:
    """Describe drawings for the page. Drawings with equal tokens share one table of tokens.

    A drawing's map has two bytes for each pixel: 0 if it is empty, or else the token's place in its table, from 1.
    """
    table_numbers: dict[str, int] = {}  # Each distinct table, as JSON, with its number.
    json_cache: dict[object, str] = {}  # This saves making a table again for each drawing.
    described = []
    for drawing in drawings:
        palette_key = drawing.palette, drawing.tokens
        if palette_key not in json_cache:
            json_cache[palette_key] = json.dumps([_token_data(token, drawing.palette) for token in drawing.tokens])
        table_json = json_cache[palette_key]
        if table_json not in table_numbers:
            table_numbers[table_json] = len(table_numbers)
        table = table_numbers[table_json]
        map_bytes = (drawing.token_map + 1).astype("<u2").tobytes()
        token_map = base64.b64encode(map_bytes).decode()
        width, height = drawing.size
        described.append({"name": drawing.name, "width": width, "height": height, "map": token_map, "table": table})
    return {"drawings": described, "tables": [json.loads(table_json) for table_json in table_numbers]}


def picture_data(pixels: Pixels) -> Data:
    height, width = pixels.shape[:2]
    return {"width": width, "height": height, "rgba": base64.b64encode(pixels.tobytes()).decode()}


def _token_data(token: Token, palette: Palette) -> Data:
    base = palette.base_of(token.name)
    return {
        "name": token.name,
        "color": to_hex(token.color, always_alpha=True),
        "lightness": round(lightness(token.color), 3),
        "role": token.role or "none",
        "base": base,
        "part": part_of(token.name) or named_part(base, palette),
    }


def named_part(base: str, palette: Palette) -> str | None:
    """Return the name of a ramp's part, or None if the ramp is only named after its colour."""
    first_word, _, _ = base.partition("-")
    if base in palette.colors and first_word == color_name(palette.colors[base]):
        return None
    return part_of(base) or base


def thumbnail(workspace: Workspace, path: Path) -> str | None:
    pixels = _first_picture(workspace, path)
    return None if pixels is None else data_url(shrunk_to_fit(pixels, _THUMBNAIL_SIDE))


def _first_picture(workspace: Workspace, path: Path) -> Pixels | None:
    if not is_source(path):
        image = read_file(workspace, path, ImageOptions())
        return image.frames[0] if image.frames else None
    module = workspace.open(path)
    if not module.document.pictures:
        return _swatch_grid(module.document.palettes.values())
    _, drawn = next(pictures(module))
    return drawn.drawing.pixels if drawn.drawing and drawn.is_valid else None


def _swatch_grid(palettes: Iterable[Palette]) -> Pixels | None:
    """Return a roughly square picture with one pixel for each colour of these palettes."""
    colors = [color for palette in palettes for color in palette.colors.values()]
    if not colors:
        return None
    width = math.ceil(math.sqrt(len(colors)))
    height = math.ceil(len(colors) / width)
    padding = [TRANSPARENT] * (height * width - len(colors))
    return np.array(colors + padding, np.uint8).reshape(height, width, 4)
