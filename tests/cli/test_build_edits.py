"""After any run of edits, a build gives what a first build would."""

import random
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from projects import built, outputs, project

from helpers import EXAMPLES, pxl, rgba


def repaint(path, chance):
    pixels = rgba(path).copy()
    drawn = np.argwhere(pixels[..., 3] > 0).tolist()
    (y, x), source = chance.choice(drawn), chance.choice(drawn)
    pixels[y, x] = pixels[tuple(source)]
    Image.fromarray(pixels).save(path)


def edit(chance):
    frames = sorted(Path("art").glob("hero_?.png"))
    kind = chance.choice(["paint", "add", "remove", "touch up", "confirm", "settings", "other pose"])
    if kind == "paint":
        repaint(chance.choice(sorted(Path("art").glob("*.png"))), chance)
    elif kind == "add":
        Path(f"art/hero_{len(frames) + 1}.png").write_bytes(chance.choice(frames).read_bytes())
    elif kind == "remove" and len(frames) > 1:
        frames[-1].unlink()
    elif kind == "touch up":
        pxl("touchup", frames[0], "--by", 0.5)
        repaint(chance.choice(sorted(Path("art").glob("*.touchup.png"))), chance)
    elif kind == "confirm":
        pxl("touchup", "--confirm", "art")
    elif kind == "other pose":
        Path("art/hero_idle.png").write_bytes(chance.choice(frames).read_bytes())
    else:
        settings(chance)


def settings(chance):
    project(
        f'[artwork."*"]\nsequence = {chance.choice(["true", "true", "false"])}\nduration = {chance.choice([50, 80])}\n'
        f'[defaults]\nsizes = {chance.choice([[1, 0.5], [0.5]])}\nvariants = "{chance.choice(["copies", "indexed"])}"\n'
        f'[variants.other]\nsources = ["*.png"]\nhue = {chance.choice([90, 180])}'
    )


@pytest.mark.parametrize("seed", range(2))
def test_an_incremental_build_equals_a_fresh_one(seed):
    chance = random.Random(seed)
    settings(chance)
    for number in (1, 2):
        pxl("render", EXAMPLES / "hero.pxl", "-o", f"art/hero_{number}.png")
    for step in range(6):
        edit(chance)
        built()
        built("-o", f"fresh{step}")
        made, fresh = ({name: file[1] for name, file in outputs(out).items()} for out in ("build", f"fresh{step}"))
        assert made == fresh
