"""Draw the pictures of the README and the manual from examples/. Run `python docs/make_pictures.py`."""

import subprocess
import sys
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

import pxl
from pxl.formats.role_sheet import BACKDROP, role_pixels

PICTURES = Path(__file__).resolve().parent / "pictures"
EXAMPLES = PICTURES.parent.parent / "examples"
GAP, ZOOM = 2, 6
METHODS = {"nearest": "nearest", "pxl": "roles"}


def draw_cast() -> None:
    hero = pxl.load(EXAMPLES / "hero.pxl", "hero")
    others = (("slime.pxl", "slime"), ("items.pxl", "potion"), ("items.pxl", "coin"))
    panels = [hero.to_image(), Image.fromarray(role_pixels(hero))]
    panels += [pxl.load(EXAMPLES / file, name).to_image() for file, name in others]
    width, height = GAP + sum(panel.width + GAP for panel in panels), max(panel.height for panel in panels) + 2 * GAP
    sheet, left = Image.new("RGBA", (width, height), BACKDROP), GAP
    for panel in panels:
        sheet.alpha_composite(panel, (left, height - GAP - panel.height))
        left += panel.width + GAP
    sheet.resize((width * ZOOM, height * ZOOM), Image.Resampling.NEAREST).save(PICTURES / "cast.png", optimize=True)


def draw_scaling() -> None:
    """Each sprite at its own size, then by nearest neighbour and by pxl at two smaller ones, all shown as large."""
    sprites = [pxl.load(EXAMPLES / file, name) for file, name in (("hero.pxl", "hero"), ("slime.pxl", "slime"))]
    columns = [("source", 1, "nearest")]
    columns += [(f"{name} x{by}", by, method) for by in (0.75, 0.5) for name, method in METHODS.items()]
    cell, top = 32 * ZOOM, 24
    sheet = Image.new("RGBA", (cell * len(columns), top + sum(one.size[1] * ZOOM + 12 for one in sprites)), BACKDROP)
    for column, (title, by, method) in enumerate(columns):
        ImageDraw.Draw(sheet).text((column * cell + 60, 6), title, "white", ImageFont.load_default_imagefont())
        y = top
        for sprite in sprites:
            width, height = (side * ZOOM for side in sprite.size)
            panel = pxl.scale(sprite, by=by, method=method).to_image().resize((width, height), Image.Resampling.NEAREST)
            sheet.alpha_composite(panel, (column * cell + (cell - width) // 2, y))
            y += height + 12
    sheet.save(PICTURES / "scaling.png", optimize=True)


def draw_roles() -> None:
    arguments = ["show", EXAMPLES / "hero.pxl", "--sprite", "hero", "--roles", "-o", PICTURES / "roles.png"]
    subprocess.run([sys.executable, "-m", "pxl", *arguments], check=True)


def draw_meadow() -> None:
    arguments = ["render", EXAMPLES / "meadow.pxl", "--scale", "4", "-o", PICTURES / "meadow.png"]
    subprocess.run([sys.executable, "-m", "pxl", *arguments], check=True)


if __name__ == "__main__":
    draw_cast()
    draw_scaling()
    draw_roles()
    draw_meadow()
