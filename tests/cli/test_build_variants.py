"""Variants in pxl.toml, and the atlas settings `method` and `trim`."""

from pathlib import Path

import numpy as np
import pytest
from projects import WALK, block, built, cut, data, frame, outputs, project

from helpers import picture, pxl, rgba, save, write

GREEN = (0, 128, 0, 255)
MOSS = '[variants.moss]\nsources = ["cast/**"]\nset = { red = "green" }\n'


def colors(pixels):
    return {tuple(color) for color in pixels.reshape(-1, 4).tolist()}


def test_a_variant_has_every_sprite_and_animation_at_every_size():
    project(
        f"[defaults]\nsizes = [1, 0.5]\n{MOSS}[export.aseprite]\nenabled = true", cast=WALK, items=block("gem", "red")
    )
    built()
    for atlas in ("build/game", "build/game@0.5x"):
        made = data(f"{atlas}.json")
        assert set(made["frames"]) == {"a", "b", "c", "a_moss", "b_moss", "c_moss", "gem"}
        assert made["animations"]["walk_moss"]["frames"] == ["a_moss", "b_moss", "a_moss", "c_moss"]
        assert made["frames"]["a_moss"]["origin"] == made["frames"]["a"]["origin"]
        assert colors(frame(atlas, "a_moss")) == {GREEN}
        assert made["frames"]["b_moss"] == made["frames"]["b"]
    assert "walk_moss.end" in [tag["name"] for tag in data("build/aseprite/game.json")["meta"]["frameTags"]]


@pytest.mark.parametrize(
    ("setting", "flags"),
    [
        ('set = { "#dc3232" = "#123456" }', ["--set", "#dc3232=#123456"]),
        ('to_palette = "@gameboy"', ["--to-palette", "@gameboy"]),
    ],
)
def test_a_variant_is_what_recolor_gives(setting, flags):
    project(f"[variants.other]\n{setting}")
    save("art/bat.png", "rg br")
    built()
    pxl("recolor", "art/bat.png", *flags, "-o", "other.png")
    assert np.array_equal(frame("build/game", "bat_other"), rgba("other.png"))
    assert not np.array_equal(rgba("other.png"), rgba("art/bat.png"))


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ('[variants.x]\nset = { gould = "red" }', 'no sprite of the variant "x" has "gould"'),
        ('[variants.x]\nset = { "#fe0101" = "red" }', 'the nearest is #ff0000, of "red"'),
        ('[variants.x]\nset = { gold = "#12" }', 'the variant "x"'),
        ('[variants.x]\nsources = ["cats/**"]\nhue = 90', 'matches "cats/**"'),
        ("[variants.x]", "changes nothing"),
        ('[variants.x]\nto_palette = "lost.gpl"', 'there is no file "lost.gpl"'),
    ],
)
def test_a_bad_variant_leaves_the_last_good_output(settings, said):
    project(cast=WALK)
    built()
    before = outputs()
    project(settings)
    for _ in range(2):
        run = pxl("build")
        assert run.status == 1 and said in run.err and "pxl.toml:" in run.err
    assert outputs() == before


def test_a_variant_that_takes_the_name_of_a_sprite():
    project(MOSS, cast=block("a", "red") + block("a_moss"))
    run = pxl("build")
    assert run.status == 1 and '"a_moss" is also in' in run.err


def test_a_changed_variant_reads_only_its_own_art_again():
    settings = '[variants.x]\nsources = ["cast/**"]\nto_palette = "few.hex"'
    project(settings, cast=block("a", "red"), items=block("coin"))
    write("few.hex", "112233\n")
    built()
    assert "Read 0 of" in built().err
    write("few.hex", "008000\n")
    assert "Read 1 of" in built().err
    assert colors(frame("build/game", "a_x")) == {GREEN}
    project()
    built()
    assert set(data("build/game.json")["frames"]) == {"a", "coin"}


def test_the_index_texture_and_its_palettes_give_every_variant():
    variants = MOSS + "[variants.night]\nhue = 200\n[defaults]\ntrim = true\nextrude = 1\n"
    project(variants, cast=WALK, items=block("gem", "red", (4, 6)))
    save("art/cast/bat.png", "... rg. .b.")
    built("-o", "copies")
    project(variants + 'variants = "indexed"')
    built()
    strip, rows = rgba("build/game.palettes.png"), data("build/game.palettes.json")["rows"]
    frames = data("build/game.json")["frames"]
    assert set(frames) == {"a", "b", "c", "gem", "bat"} and rows == {"moss": 1, "night": 2}
    for name, box in frames.items():
        indexes = cut("build/game.index.png", *(box[key] for key in "xywh"))[..., 0]
        assert np.array_equal(frame("build/game", name), frame("copies/game", name))
        assert np.array_equal(strip[0][indexes], frame("copies/game", name))
        assert np.array_equal(strip[1][indexes], frame("copies/game", name if name == "gem" else f"{name}_moss"))
        assert np.array_equal(strip[2][indexes], frame("copies/game", f"{name}_night"))


def test_more_colours_than_one_byte_can_number():
    from PIL import Image

    project('[defaults]\nvariants = "indexed"\n[variants.x]\nto_palette = "@1bit"')
    pixels = np.array([[(x * 12, y * 12, 7, 255) for x in range(20)] for y in range(20)], np.uint8)
    Image.fromarray(pixels).save("art/sky.png")
    built()
    indexes = rgba("build/game.index.png").astype(int)
    assert np.array_equal(rgba("build/game.palettes.png")[0][indexes[..., 0] + 256 * indexes[..., 1]], pixels)


def test_trim():
    project("[defaults]\ntrim = true")
    save("art/bat.png", "... .r. .g.")
    built()
    assert np.array_equal(frame("build/game", "bat"), picture("r g"))
    assert data("build/game.json")["frames"]["bat"]["source"] == {"x": 1, "y": 1, "w": 3, "h": 3}


def test_each_atlas_has_its_own_method():
    atlases = (
        '[atlases.a]\nsources = ["*.png"]\nmethod = "nearest"\n[atlases.b]\nsources = ["*.png"]\nmethod = "smooth"'
    )
    project(f"[defaults]\nsizes = [2]\n{atlases}")
    save("art/bat.png", "r... rr.. rrr. rrrr")
    built()
    for atlas, method in (("a", "nearest"), ("b", "smooth")):
        pxl("scale", "art/bat.png", "--by", 2, "--method", method, "-o", f"{method}.png")
        assert np.array_equal(frame(f"build/{atlas}@2x", "bat"), rgba(f"{method}.png"))
    assert Path("nearest.png").read_bytes() != Path("smooth.png").read_bytes()


def test_art_that_lacks_a_part_is_named_and_still_gets_its_copy():
    project('[variants.x]\nset = { "#dc3232" = "blue" }')
    save("art/front.png", "r")
    save("art/back.png", "g")
    assert 'the variant "x" finds no "#dc3232" in "back.png"' in built().err
    assert np.array_equal(frame("build/game", "back_x"), picture("g"))
