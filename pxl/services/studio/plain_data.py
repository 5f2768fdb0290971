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
from pxl.formats.png import data_url, thinned
from pxl.formats.role_sheet import ROLE_COLORS
from pxl.semantics.drawing import Drawing, Pixels
from pxl.semantics.palette import Palette, Token
from pxl.semantics.parts import MATERIALS, part_of
from pxl.workspace.discovery import is_source
from pxl.workspace.image_frames import read_frames
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.image_reading import options_for
from pxl.workspace.loader import pictures
from pxl.workspace.workspace import Workspace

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
    """A ramp that is only called after its colour is no part yet."""
    is_colour_word = base in palette.colors and base.partition("-")[0] == color_name(palette.colors[base])
    return None if is_colour_word else part_of(base) or base


def thumbnail(workspace: Workspace, path: Path) -> str | None:
    pixels = _first_picture(workspace, path)
    return None if pixels is None else data_url(thinned(pixels, _THUMBNAIL_SIDE))


def _first_picture(workspace: Workspace, path: Path) -> Pixels | None:
    if not is_source(path):
        image = read_frames(path, workspace.files, options_for(workspace, path, ImageOptions()), hints=False)
        return image.frames[0] if image.frames else None
    module = workspace.open(path)
    if not module.document.pictures:
        return _swatch_grid(module.document.palettes.values())
    _, drawn = next(pictures(module))
    return drawn.drawing.pixels if drawn.drawing and drawn.is_whole else None


def _swatch_grid(palettes: Iterable[Palette]) -> Pixels | None:
    """A pixel for each colour, in a square."""
    colors = [color for palette in palettes for color in palette.colors.values()]
    if not colors:
        return None
    side = math.ceil(math.sqrt(len(colors)))
    return np.array(colors + [TRANSPARENT] * (-len(colors) % side), np.uint8).reshape(-1, side, 4)
