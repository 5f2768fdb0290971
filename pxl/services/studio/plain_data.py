"""Drawings as the page paints them: a grid of token numbers, and a table of tokens that drawings share."""

import base64
import json
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from pxl.color.names import color_name
from pxl.color.oklab import lightness
from pxl.color.rgba import TRANSPARENT, to_hex
from pxl.formats.png import data_url, thinned
from pxl.formats.role_sheet import ROLE_COLORS
from pxl.semantics.drawing import Drawing, Pixels
from pxl.semantics.palette import Palette, Token
from pxl.semantics.parts import MATERIALS, part_of

Data = dict[str, Any]

_THUMBNAIL_SIDE = 128

VOCABULARY = {
    "parts": [*MATERIALS, "eye", "mouth", "outline"],
    "roles": {str(role or "none"): to_hex(color) for role, color in ROLE_COLORS.items()},
}


def drawings_data(drawings: Iterable[Drawing]) -> Data:
    """A map has two bytes for each pixel: 0 where it is empty, or the token's place in its table, counted from 1."""
    tables: dict[str, int] = {}
    known: dict[object, int] = {}
    described = []
    for drawing in drawings:
        key = drawing.palette, drawing.tokens
        if key not in known:
            table = json.dumps([_token_data(token, drawing.palette) for token in drawing.tokens])
            known[key] = tables.setdefault(table, len(tables))
        grid = base64.b64encode((drawing.token_map + 1).astype("<u2").tobytes()).decode()
        width, height = drawing.size
        described.append({"name": drawing.name, "width": width, "height": height, "map": grid, "table": known[key]})
    return {"drawings": described, "tables": [json.loads(table) for table in tables]}


def _token_data(token: Token, palette: Palette) -> Data:
    base = palette.base_of(token.name)
    return {
        "name": token.name,
        "color": to_hex(token.color, always_alpha=True),
        "lightness": round(lightness(token.color), 3),
        "role": token.role or "none",
        "base": base,
        "part": part_of(token.name) or part_of(base) or _own_part(base, palette),
    }


def _own_part(base: str, palette: Palette) -> str | None:
    """A ramp that is only called after its colour is no part yet."""
    is_colour_word = base in palette.colors and base.partition("-")[0] == color_name(palette.colors[base])
    return None if is_colour_word else base


def swatch_grid(palettes: Iterable[Palette]) -> Pixels | None:
    """A pixel for each colour, in a square."""
    if not (colors := [color for palette in palettes for color in palette.colors.values()]):
        return None
    side = math.ceil(math.sqrt(len(colors)))
    return np.array(colors + [TRANSPARENT] * (-len(colors) % side), np.uint8).reshape(-1, side, 4)


def thumbnail(pixels: Pixels) -> str:
    return data_url(thinned(pixels, _THUMBNAIL_SIDE))
