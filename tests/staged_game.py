"""A small game in git, and what `pxl validate` finds in its changes."""

import shlex

import numpy as np
from PIL import Image
from repositories import commit, git

from helpers import INKS, picture, pxl, save, write

SETTINGS = '[validate]\nselect = ["recommended"]\n'
BLOB = np.pad(picture(".########. " + "#ggggggdd# " * 4 + "#gllgggdd# " * 4 + ".########."), ((3, 3), (3, 3), (0, 0)))
DUST, CLEAR = (0, 0, 0, 3), (0, 0, 0, 0)


def painted(color, *points, on=BLOB):
    pixels = on.copy()
    for x, y in points:
        pixels[y, x] = color
    return pixels


def recolored(pixels):
    return pixels[..., [1, 0, 2, 3]]


def found(*flags, level="errors"):
    report = pxl("validate", "--strict", "--json", *flags).json
    return sorted((finding["file"], finding["type"]) for finding in report[level])


def staged(level="errors"):
    git("add", "-A")
    return found("--staged", level=level)


def run_offered(output):
    (line,) = [line for line in output.splitlines() if line.startswith("    pxl ")]
    return pxl(*shlex.split(line)[1:])


def start_game(monkeypatch):
    for name in ("GIT_INDEX_FILE", "GIT_DIR", "PRE_COMMIT"):
        monkeypatch.delenv(name, raising=False)
    git("init", "-q", "-b", "main")
    write("pxl.toml", SETTINGS)
    for name in ("ant", "bat", "cat"):
        save(f"art/{name}.png", BLOB)
    commit("art")


def blurred(pixels):
    image = Image.fromarray(pixels)
    return np.array(image.resize((32, 32), Image.Resampling.BILINEAR).resize(image.size, Image.Resampling.BILINEAR))


FLAWS = {
    "hole": painted(CLEAR, (7, 6)),
    "speck": painted(INKS["g"], (0, 0)),
    "broken_outline": painted(INKS["g"], (3, 6)),
    "near_color": painted((91, 180, 80, 255), (7, 6)),
    "stray_alpha": painted((60, 40, 40, 90), (2, 6)),
    "resampled": blurred(BLOB),
}
