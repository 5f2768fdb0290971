"""A small sound project, of which each case damages one part."""

import json
import tomllib
from contextlib import chdir
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from fuzz.harness import command, damaged

from helpers import picture, save, write

SETTINGS = """[validate]
select = ["faint_pixel"]

[artwork."run_*.png"]
palette = "inks.pxl"
sequence = true
duration = [80, 90, 100]
loop = false
frames = 3
size = ["4x4", "8x8"]
multiple_of = 2
required_tokens = ["hair"]

[artwork."bat.png"]
grid = "4x4"
max_colors = 9
max_cell_colors = 8
max_tile_colors = 8
tile = "2x2"
partial_alpha = true
indexed = false
credit = false
ignore = { seam = "all", speck = [1] }
seamless = "x"
animations.fly = { row = 0, duration = 50 }
animations.fall = { column = 1, cells = "0-1, 0", loop = false }

[atlases.cast]
sources = ["**"]
sizes = [1]
method = "nearest"
variants = "copies"
trim = true

[variants.blue]
sources = ["run_*.png"]
exclude = ["old/**"]
set = { hair = "#33c", "#181425" = "#000" }

[variants.dusk]
sources = ["gem.pxl"]
hue = 40
tokens = ["stone"]
to_palette = "@pico8"
"""
INKS = {
    "type": "palette",
    "name": "inks",
    "colors": {"ink": "#181425", "hair": "#dc3232", "shoes": "#dc3232", "skin": "#f6c9a0"},
    "roles": {"ink": "boundary", "hair": "fill", "shoes": "fill", "skin": "fill"},
    "pieces": [{"token": "shoes", "at": [1, 3], "feet": [2, 4], "map": ["xx"]}],
}
GEM = """// Author: Ada
{ type: "palette", name: "gem", colors: { edge: "#203", stone: "#c2f", glint: "#fff" }, roles: { edge: "boundary" } }
{ type: "sprite", name: "gem", palette: "gem", legend: { "#": "edge", s: "stone" }, map: [".##.", "#ss#", ".##."] }
{ type: "sprite", name: "chip", size: [4, 3], palette: "gem", regions: { stone: { rect: [0, 0, 2, 2] } } }
{ type: "animation", name: "shine", frames: ["gem", "chip"] }
"""
FRAMES = [".rr. #ss# .##. .rr.", ".rr. #ss# ###. .rr.", ".rr. #ss# .### .rr."]
BAT = "#..##..# .bb..bb. .bb..ww. ........ ....#... .bb..bb. .bb..bb. #..#...#"


@cache
def tables():
    return tomllib.loads(SETTINGS)


@cache
def _files():
    with TemporaryDirectory() as folder, chdir(folder):
        write("pxl.toml", SETTINGS)
        write("inks.pxl", json.dumps(INKS))
        write("gem.pxl", GEM)
        for number, frame in enumerate(FRAMES, 1):
            save(f"run_{number}.png", frame)
        bat = picture(BAT)
        bat[3, 0] = 9, 9, 9, 2
        save("bat.png", bat)
        assert command("touchup", "run_1.png", "--by", 2).status == 0
        assert command("validate", "--strict", "--accept", ".").status == 0
        return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


def game(*names):
    """Write these of its files, or all, into the current folder."""
    files = {name: data for name, data in _files().items() if not names or name.startswith(names)}
    for name, data in files.items():
        write(name, data)
    return files


def spoil(files, chance):
    """Now and then one of the files is broken, as while someone is typing in it."""
    if chance.random() < 0.3:
        name = chance.choice(["pxl.toml", chance.choice(sorted(files))])
        files[name] = chance.choice([b"[artwork", b"", damaged(files.get(name, b"a = 1"), chance)])
        write(name, files[name])
        return True
    return False


def unchanged(files):
    return all(Path(name).read_bytes() == data for name, data in files.items())
