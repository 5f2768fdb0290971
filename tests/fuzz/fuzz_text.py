"""Colours, paths, palette files and pxl.toml."""

import json
import re
import tomllib
from functools import cache
from pathlib import Path

from fuzz.harness import command, damaged, reworded, sample_folders, samples
from fuzz.mutation import NUMBERS, TEXTS, Mutator
from PIL import ImageColor

from pxl.color.css import Variables
from pxl.formats.palette_files import PALETTE_SUFFIXES, palette_file_text, read_palette_file
from pxl.language.regions import read_path

from helpers import save, write

WORD = re.compile(r"-?[\d.]+|[\w-]+|\s+|.")
VOCABULARY = [*map(str, NUMBERS), *TEXTS, *'()[],;/%#="\t\r\x1a\xa0\ufeff', "1e999", "9" * 400]
COLORS = ["#f80", "#ff880080", "tomato", "rgb(255, 136, 0)", "rgb(255 136 0 / 50%)", "hsl(30, 80%, 50%)"]
COLORS += ["hwb(30 10% 10%)", "oklch(70% 0.15 60deg)", "lab(60 30 50)", "color(display-p3 1 0.5 0)", "var(--b, #222)"]
COLORS += ["color-mix(in oklch longer hue, tomato 70%, black)", "color-mix(in srgb, 20% var(--a), hsl(var(--h) 9% 9%))"]
COLOR_WORDS = ["none", "var(", "var(--a)", "var(--b)", "color-mix(", "hsl", "lch", "xyz", "hct", "turn", "calc("]
PATHS = ["M0 0 h4 v4 Z", "m1.5,2 3-1 .5.5 l-2e0 4 z L9 9 V0", "M 1 1 H 5 V 5 Z M2 2 L3 2 3 3z"]
PALETTES = [
    (".gpl", b"GIMP Palette\nName: Pond\nColumns: 2\n#\n 16  32  48\tDeep Blue\n255 255 255 Untitled\n0 0 0 _\n"),
    (".gpl", b"GIMP Palette\nChannels: RGBA\n#\n1 2 3 0 Clear\n9 8 7 128 Mist\n9 8 7 255 Mist\n"),
    (".pal", b"JASC-PAL\r\n0100\r\n2\r\n16 32 48\r\n255 0 0 128\r\n"),
    (".hex", b"102030\n#ff000080 ; red\n"),
    (".txt", b"; paint.net Palette File\nFF102030\n80FF0000\n"),
]


def colors(chance):
    def color():
        return reworded(WORD.findall(chance.choice(COLORS)), chance.choice([VOCABULARY, COLOR_WORDS]), chance)

    text = color()
    found = Variables({"--a": chance.choice(COLORS), "--b": color(), "--h": "150"}).color(text)
    assert [type(channel) is int and 0 <= channel <= 255 for channel in found] == [True] * 4
    if re.fullmatch(r"#\w+|[a-z]+|rgb\(\d+, \d+, \d+\)", text) and text != "transparent" and len(text) < 100:
        expected = ImageColor.getcolor(text, "RGBA")
        assert max(expected) > 255 or found == expected


def paths(chance):
    text = reworded(WORD.findall(chance.choice(PATHS)), chance.choice([VOCABULARY, [*"MmLlHhVvZzCe+-. ,"]]), chance)
    rings = read_path(text)
    assert read_path(" ".join("M" + " ".join(f"{x},{y}" for x, y in ring) for ring in rings)) == rings


def palette_files(chance):
    suffix, data = chance.choice(PALETTES + samples(*PALETTE_SUFFIXES))
    text = reworded(WORD.findall(data.decode(errors="replace")), VOCABULARY, chance)
    path = write(f"a{suffix}", damaged(data, chance) if chance.random() < 0.4 else text.encode())
    palette, other = read_palette_file(path), chance.choice(PALETTE_SUFFIXES)
    again = read_palette_file(write(f"b{other}", palette_file_text(palette, other)))
    assert list(again.colors.values()) == [color for color in palette.colors.values() if color[3]]
    if chance.random() < 0.1:
        assert command("palettes", "import", path, "-o", "a.pxl").status == 0
        assert command("validate", "a.pxl").status == 0


def toml_text(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{toml_text(key)} = {toml_text(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml_text, value)) + "]"
    return (
        "2001-02-03"
        if value is None
        else repr(value)
        if type(value) is float
        else json.dumps(value, ensure_ascii=False)
    )


@cache
def settings():
    text = (sample_folders[0] / "pxl.toml").read_text("utf-8")
    return text, tomllib.loads(text), Mutator(tomllib.loads(text))


def config(chance):
    text, tables, mutator = settings()
    match chance.randrange(5):
        case 0:
            data = damaged(text.encode(), chance)
        case 1:
            data = reworded(WORD.findall(text), VOCABULARY, chance)
        case _:
            tables = mutator.mutated(tables, chance)
            data = "\n".join(f"{toml_text(key)} = {toml_text(value)}" for key, value in tables.items())
    write("game/pxl.toml", data)
    write("game/a.pxl", '{type: "sprite", name: "s", palette: "@1bit", legend: {w: "white"}, map: ["ww"]}\n')
    write("game/b.pxl", '{type: "animation", name: "idle", frames: ["s", "s"]}')
    save("game/c.png", "rgrg bwbw")
    run = command("validate", "--json", "game")
    assert run.json["valid"] == (run.status == 0)
    # The flags keep the build inside this folder, wherever the damaged settings lead.
    built = command("build", "game", "--src", "game", "--out", "game/out")
    assert [path.name for path in Path().iterdir()] == ["game"]
    return built.status == 0
