"""A boy in three views whose labels are set by hand, so that no test depends on what the network makes of him."""

from pathlib import Path

import numpy as np
from characters import BACK, BOY_INKS, FRONT, GIRL_INKS, STEP, painted

from pxl.language.layout import object_text

from helpers import pxl, save, write

# The boy from the side, with one eye.
SIDE = " ".join(
    row[:2] + row[2:9].replace("S", "H").replace("W", "H").replace("E", "H").replace("s", "h") + row[9:]
    if 6 <= y <= 10
    else row
    for y, row in enumerate(FRONT.split())
)
VIEWS = {"front": FRONT, "back": BACK, "side": SIDE, "front_walk": STEP}
TOKENS = {
    "#": "outline", "H": "hair", "h": "hair-shadow", "G": "hair-highlight", "S": "skin", "s": "skin-shadow",
    "T": "shirt", "t": "shirt-shadow", "L": "legs", "l": "legs-shadow", "W": "eye", "E": "pupil",
}  # fmt: skip
BOOTS = {"B": "shoes", "b": "shoes-shadow"}
LEFT_EYE, RIGHT_EYE = [(5, 8), (6, 8), (5, 9), (6, 9)], [(11, 8), (12, 8), (11, 9), (12, 9)]
BLOND = BOY_INKS | {key: GIRL_INKS[key] for key in "HhG"}


def label_files():
    return sorted(path.as_posix() for path in Path().rglob("*.labels.pxl"))


def _role(name):
    fixed = {"outline": "boundary", "eye": "anchor", "pupil": "anchor"}
    return fixed.get(name) or name.partition("-")[2] or "fill"


def _map(rows, has_boots):
    rows = rows.split()
    return [row.replace("H", "B").replace("h", "b") if has_boots and y > 18 else row for y, row in enumerate(rows)]


def boy(folder="art", has_boots=True, views=tuple(VIEWS)):
    """Without `has_boots`, his boots are labelled as hair, whose colours they have. Returns the images."""
    legend = TOKENS | (BOOTS if has_boots else {})
    inks = BOY_INKS | {"B": BOY_INKS["H"], "b": BOY_INKS["h"]}
    shades = [name for name in legend.values() if "-" in name]
    palette = {
        "type": "palette",
        "name": "boy",
        "colors": {name: inks[key] for key, name in legend.items()},
        "roles": {name: _role(name) for name in legend.values()},
        "relationships": {name: {"type": "derives-from", "target": name.partition("-")[0]} for name in shades},
    }
    images = [save(f"{folder}/boy_{view}.png", painted(VIEWS[view])) for view in views]
    head = {"type": "labels", "name": "boy", "version": 1, "images": [one.name for one in images], "palette": "boy"}
    sprites = [
        {
            "type": "sprite",
            "name": f"boy_{view}",
            "palette": "boy",
            "legend": legend,
            "map": _map(VIEWS[view], has_boots),
        }
        for view in views
    ]
    write(f"{folder}/boy.labels.pxl", "\n".join(map(object_text, [head, palette, *sprites])))
    assert pxl("label", folder).status == 0
    return images


def tokens(path, *flags):
    """The name of each pixel's token, with "" where it is empty."""
    run = pxl("show", path, "--json", *flags)
    assert run.status == 0, run.said
    sprites = run.json["sprites"]
    sprite = next((one for one in sprites if one["name"] == Path(path).stem), sprites[0])
    return np.array([*(token["name"] for token in sprite["tokens"]), ""])[np.array(sprite["map"])]


def parts(path, *flags):
    return np.char.partition(tokens(path, *flags), "-")[..., 0]


def errors(*paths):
    return [finding["type"] for finding in pxl("validate", "--strict", "--json", *paths).json["errors"]]


def redrawn(rows, changes):
    """Pixels of these rows, with other inks at some points."""
    grid = [list(row) for row in rows.split()]
    for ink, points in changes.items():
        for x, y in points:
            grid[y][x] = ink
    return painted(" ".join(map("".join, grid)), BOY_INKS | {"X": "#20e0d0"})


def crouching(plane, by=3):
    """All above the legs sinks, on a wider canvas."""
    moved = np.zeros_like(np.concatenate([plane, plane[:, :6]], 1))
    moved[18 + by :, 2:-4], moved[by : 18 + by, 2:-4] = plane[18 + by :], plane[:18]
    return moved
