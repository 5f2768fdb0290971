"""The files beside a sheet, nine-patches, and the events of an Aseprite file."""

import json
from pathlib import Path

import image_files as make
import numpy as np
import yaml
from fuzz.fuzz_projects import retyped
from fuzz.fuzz_text import VOCABULARY
from fuzz.game import unchanged
from fuzz.harness import command, damaged, sample_folders
from fuzz.mutation import TEXTS, Mutator

from pxl.services.requests import Workspace, load

from helpers import INKS, save, write

SHEET = "........g... .rg......r.. .rr.rrg..rr. .bw.bbw..bw. .b.........b"
ENGINES = ("generic", "aseprite", "libgdx", "pixi", "godot", "unity")
SETTINGS = '[atlases.all]\nsources = ["*"]\n' + "".join(f"[export.{name}]\nenabled = true\n" for name in ENGINES)
COMMANDS = [
    ["validate", "--select", "all"],
    ["import", "-o", "out/a.pxl"],
    ["render", "-o", "out/a.aseprite"],
    ["recolor", "--to-palette", "@pico8", "-o", "out/"],
    ["scale", "--by", "2", "--method", "nearest", "-o", "out/"],
]


def seed(name):
    return (sample_folders[0] / name).read_text("utf-8")


def check_image(path, chance):
    """Load an image, and then give it to one command. Source that pxl writes from it must be readable."""
    asset = load(Workspace(), path, analyze=False)
    assert asset.drawings and all(animation.frames for animation in asset.animations)
    art = {path: path.read_bytes()}
    if chance.random() < 0.4:
        write("pxl.toml", SETTINGS)
        command("build")
    else:
        command(*chance.choice(COMMANDS), path)
    if Path("out/a.pxl").exists():
        assert command("validate", "out/a.pxl").status == 0
    assert unchanged(art)


def check_sheet(name, content, chance):
    write(name, content)
    check_image(save("hero.png", SHEET), chance)


def sheet_json(chance):
    text = seed("hero.json.seed")  # With the suffix .json, it would be taken for a sample of a replay.
    data = json.loads(text)
    if chance.random() < 0.3:
        data["frames"] = [{"filename": name} | frame for name, frame in data["frames"].items()]
    content = retyped(text, chance) if chance.random() < 0.3 else json.dumps(Mutator(data).mutated(data, chance))
    check_sheet("hero.json", content, chance)


def libgdx_atlas(chance):
    words = [*VOCABULARY, "true", "180", "270", "\n\n"]
    check_sheet("hero.atlas", retyped(seed("hero.atlas"), chance, words), chance)


def tiled_tileset(chance):
    words = [*VOCABULARY, "&amp;", "&#0;", "<!-- -->", "<tile/>", "UTF-16", "topleft"]
    check_sheet("hero.tsx", retyped(seed("hero.tsx"), chance, words), chance)


def unity_meta(chance):
    text = seed("hero.png.meta")
    if chance.random() < 0.5:
        content = retyped(text, chance, [*VOCABULARY, "&a ", "*a", "!!int ", "? ", "---\n", ".5"])
    else:
        data = yaml.safe_load(text)
        content = yaml.safe_dump(Mutator(data).mutated(data, chance))
    check_sheet("hero.png.meta", content, chance)


def nine_patches(chance):
    width, height = chance.randint(1, 7), chance.randint(1, 7)
    ring_colors = [INKS["."]] * 40 + [(0, 0, 0, 255)] * 20 + [(255, 0, 0, 255), (0, 0, 0, 128)]
    pixels = np.array([chance.choices(ring_colors, k=width) for _ in range(height)], np.uint8)
    pixels[1:-1, 1:-1] = INKS[chance.choice("gg.")]
    path = save("button.9.png", pixels)
    if chance.random() < 0.2:
        write(path, damaged(path.read_bytes(), chance, "big"))
    check_image(path, chance)


def aseprite_events(chance):
    chunks = [make.layer(), make.layer("guide", flags=0), make.cel(0, "rg bw"), make.cel(1, "#")]
    frames = [chunks, [make.linked(0, 0)], [make.cel(0, "gg")]]
    for _ in range(3):
        event = make.user_data(chance.choice(TEXTS))
        if chance.random() < 0.3:
            body = damaged(event[4:], chance)
            event = (len(body) + 4).to_bytes(4, "little") + body
        frame = chance.choice(frames)
        frame.insert(chance.randint(0, len(frame)), event)
    check_image(write("hero.aseprite", make.aseprite((2, 2), *frames)), chance)
