"""Writes examples/replay.json, in which the slime is drawn, and its picture."""

import numpy as np
from PIL import Image
from replay_files import drawn

import pxl
from pxl import Role
from pxl.formats.role_sheet import BACKDROP
from pxl.geometry.flood import number_pieces

from helpers import ROOT

ORDER = [Role.BOUNDARY, Role.FILL, Role.SHADOW, Role.HIGHLIGHT, Role.ANCHOR, None]
ZOOM = 5


def stages():
    """The outline, a flood of the whole body, and then each other colour over it."""
    slime = pxl.load(ROOT / "examples" / "slime.pxl", "slime")
    colors, roles = {one.name: one.color for one in slime.tokens}, {one.name: one.role for one in slime.tokens}
    canvas = np.zeros_like(slime.pixels)
    for token in sorted(colors, key=lambda token: ORDER.index(roles.get(token))):
        where = (slime.pixels == colors[token]).all(-1) & (slime.pixels[..., 3] > 0)
        if roles.get(token) is Role.FILL:
            rooms = number_pieces(canvas[..., 3] == 0, corners=False)[0]
            where = (canvas[..., 3] == 0) & np.isin(rooms, rooms[where]) & (slime.pixels[..., 3] > 0)
        if (canvas[where] != colors[token]).any():
            canvas[where] = colors[token]
            yield canvas.copy()


def make_replay() -> None:
    pictures = list(stages())
    drawn(*pictures, name=ROOT / "examples" / "replay.json")
    strip = Image.fromarray(np.hstack([np.pad(one, ((2, 2), (2, 2), (0, 0))) for one in pictures]))
    sheet = Image.alpha_composite(Image.new("RGBA", strip.size, BACKDROP), strip)
    sheet = sheet.resize((sheet.width * ZOOM, sheet.height * ZOOM), Image.Resampling.NEAREST)
    sheet.save(ROOT / "docs" / "pictures" / "replay.png", optimize=True)
