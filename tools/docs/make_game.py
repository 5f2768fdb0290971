"""Renders examples/game, a game of flat PNGs, and docs/mistakes, later saves of three of them."""

from pathlib import Path

import pxl

SOURCE = Path(__file__).resolve().parent / "game.pxl"
ROOT = SOURCE.parents[2]
FOLDERS = {
    "cast/boy": ["walk_1", "walk_2", "walk_3", "walk_4"],
    "cast": ["girl", "wizard"],
    "items": ["heart", "potion"],
}
# The pixels that are repainted, and their new colour.
MISTAKES = {
    "walk_3": ([(14, 9), (15, 9), (14, 10), (15, 10)], "#f6c9a0"),  # An eye is painted over.
    "potion": ([(7, 11)], "#e4444f"),  # Nearly the potion's red.
    "wizard": ([(11, 5), (12, 5)], "#3fd6c0"),  # A gem on the hat, which is meant.
}


def make_game() -> None:
    for folder, names in FOLDERS.items():
        for name in names:
            image = pxl.load(SOURCE, name).to_image()
            path = ROOT / "examples/game/art" / folder / f"{name}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            image.save(path)
            if name in MISTAKES:
                points, color = MISTAKES[name]
                for x, y in points:
                    image.paste(color, (x, y, x + 1, y + 1))
                image.save(ROOT / "docs/mistakes" / path.name)
