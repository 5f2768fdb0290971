"""`pxl import`, as an artist meets it."""

import os
from pathlib import Path

import numpy as np
import pytest
from artwork import FACE, SLIME, drawn, edited, roles, save_gif, shown, tokens_at
from image_files import aseprite, cel, layer
from PIL import Image

from helpers import CORPUS, INKS, needs_corpus, picture, pxl, rgba, save, write


def blotches(random):
    """A picture of overlapping boxes and specks, mirrored half of the time."""
    height, width = random.integers(1, 20, 2)
    inks = np.array([*INKS.values(), (9, 9, 9, 128)], np.uint8)
    cells = np.zeros((height, width), int)
    for _ in range(random.integers(1, 25)):
        x, y, (w, h) = random.integers(width), random.integers(height), random.integers(1, random.choice([2, 3, 12]), 2)
        cells[y : y + h, x : x + w] = random.integers(len(inks))
    return inks[np.hstack([cells, cells[:, ::-1]]) if random.random() < 0.5 else cells]


@pytest.mark.parametrize("style", ["regions", "map"])
@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 25))))
def test_an_import_is_exact_and_passes_as_source_and_on_its_picture(seed, style):
    pixels = blotches(np.random.default_rng(seed))
    assert pxl("import", save("a.png", pixels), "--analyze", "--style", style).status == 0
    assert np.array_equal(drawn("a.pxl"), pixels)
    for check in (["a.pxl"], ["a.png", "--palette", "a.pxl"]):
        run = pxl("validate", "--strict", *check)
        assert run.status == 0, run.said


@pytest.mark.parametrize("style", ["regions", "map"])
@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 10))))
def test_an_update_to_any_picture_is_exact(seed, style):
    random = np.random.default_rng(seed)
    pxl("import", save("a.png", blotches(random)), "--analyze", "--hints", "--style", style)
    run = pxl("import", save("a.png", pixels := blotches(random)), "--update")
    assert run.status == 0, run.said
    assert np.array_equal(drawn("a.pxl"), pixels)


def test_the_four_plain_cases():
    pxl("import", save("slime.png", SLIME), "--analyze")
    assert roles("slime.pxl") == {
        "outline": "boundary",
        "green": "fill",
        "green-shadow": "shadow",
        "green-highlight": "highlight",
        "eye-left": "anchor",
        "eye-right": "anchor",
    }
    links = {(link["subject"], link["type"], link["target"]) for link in shown("slime.pxl")["relationships"]}
    assert {("green-shadow", "derives-from", "green"), ("eye-left", "paired-with", "eye-right")} <= links


@pytest.mark.parametrize("ink", "#wr")
def test_a_one_pixel_edge_of_any_colour_is_a_boundary_and_a_lone_speck_an_anchor(ink):
    box = "oooooooo oggggggo oggggggo oggbgggo oggggggo oggggggo oooooooo".replace("o", ink)
    sprite = shown(save("box.png", box))
    found = [sprite["tokens"][sprite["map"][y][x]]["role"] for x, y in ((0, 0), (1, 1), (3, 3))]
    assert found == ["boundary", "fill", "anchor"]


def test_without_analyze_there_are_names_and_no_roles():
    pxl("import", save("slime.png", SLIME), "-n", "blob")
    assert shown("slime.pxl")["name"] == "blob"
    assert roles("slime.pxl")["green"] is None


def test_hints_are_comments_and_confidence_leaves_things_out():
    save("slime.png", SLIME)
    pxl("import", "slime.png", "--hints", "-o", "hinted.pxl")
    assert "% of the rim" in Path("hinted.pxl").read_text("utf-8")
    pxl("import", "slime.png", "--analyze", "--confidence", "1", "-o", "sure.pxl")
    assert set(roles("sure.pxl").values()) == {None}
    assert np.array_equal(drawn("sure.pxl"), picture(SLIME))


def test_a_source_is_replaced_only_with_force_and_by_the_same_bytes():
    pxl("import", save("a.png", FACE), "--analyze")
    first = Path("a.pxl").read_bytes()
    write("a.pxl", "// mine")
    assert pxl("import", "a.png", "--analyze").status == 1
    assert Path("a.pxl").read_text("utf-8") == "// mine"
    pxl("import", "a.png", "--analyze", "--force")
    assert Path("a.pxl").read_bytes() == first


def test_a_damaged_file_does_not_stop_the_batch():
    write("art/bad.png", save("art/good.png", FACE).read_bytes()[:60])
    run = pxl("import", "art", "-o", "out/")
    assert (run.status, [path.name for path in Path("out").iterdir()]) == (1, ["good.pxl"])
    assert "bad.png" in run.err


@pytest.mark.parametrize("stem", ["my hero (1)", "héros 勇者", "it's", "@pico8", "{x}", "a.b", "1", "a#b", " a"])
def test_odd_file_names(stem):
    assert pxl("import", save(f"art/{stem}.png", FACE), "--analyze").status == 0
    for check in ([f"art/{stem}.pxl"], [f"art/{stem}.png", "--palette", f"art/{stem}.pxl"]):
        run = pxl("validate", "--strict", *check)
        assert run.status == 0, run.said
    assert np.array_equal(drawn(f"art/{stem}.pxl"), picture(FACE))


def test_a_photo_is_exact_with_a_warning_and_too_many_colours_are_refused():
    noise = np.random.default_rng(0).integers(0, 256, (300, 300, 4), np.uint8) | np.array([0, 0, 0, 255], np.uint8)
    assert "doesn't look like pixel art" in pxl("import", save("a.png", noise[:20, :20]), "--analyze").err
    assert np.array_equal(drawn("a.pxl"), noise[:20, :20])
    run = pxl("import", save("b.png", noise))
    assert run.status == 1
    assert "--max-colors" in run.err
    pxl("import", "a.png", "--max-colors", "4", "--force")
    assert len(roles("a.pxl")) == 4


def test_indexed_transparency_survives():
    image = Image.fromarray(np.array([[0, 1, 2]], np.uint8)).convert("P")
    image.putpalette([255, 0, 0, 0, 255, 0, 0, 0, 255])
    image.save("a.png", transparency=bytes([255, 0, 128]))
    pxl("import", "a.png")
    assert drawn("a.pxl").tolist() == [[[255, 0, 0, 255], [0, 0, 0, 0], [0, 0, 255, 128]]]


def test_empty_cells_go_and_empty_frames_stay():
    face = picture(FACE)
    save("sheet.png", np.hstack([face, 0 * face, face]))
    pxl("import", "sheet.png", "--grid", "{1}x{0}".format(*face.shape))
    assert [one["name"] for one in pxl("show", "sheet.pxl", "--json").json["sprites"]] == ["sheet-0", "sheet-1"]
    pxl("import", save_gif("walk.gif", [face, 0 * face, face], [100, 200, 50]), "--analyze")
    frames = pxl("show", "walk.pxl", "--json").json["animations"][0]["frames"]
    assert [(one["sprite"], one["duration"]) for one in frames] == [("walk-0", 100), ("walk-1", 200), ("walk-2", 50)]
    assert pxl("validate", "--strict", "walk.pxl").status == 0


def test_palette_out_is_shared_and_sprites_come_only_with_o():
    save("art/face.png", FACE), save("art/slime.png", SLIME)
    assert pxl("import", "art", "--analyze", "--palette-out", "cast.pxl").status == 0
    assert list(Path().rglob("*.pxl")) == [Path("cast.pxl")]
    assert pxl("validate", "--strict", "art", "--palette", "cast.pxl").status == 0
    assert pxl("import", "art", "--analyze", "--palette-out", "p/cast.pxl", "-o", "src/").status == 0
    assert "@include:../p/cast.pxl" in Path("src/face.pxl").read_text("utf-8")
    assert np.array_equal(drawn("src/face.pxl"), picture(FACE))


def test_a_refused_palette_out_writes_no_sprite_that_needs_it():
    write("cast.pxl", '{type: "palette", name: "mine", colors: {a: "#123"}}')
    assert pxl("import", save("a.png", FACE), "--palette-out", "cast.pxl", "-o", "src/").status == 1
    assert not Path("src/a.pxl").exists()


def test_a_given_palette_names_the_tokens():
    pxl("import", save("a.png", SLIME), "--analyze", "--palette-out", "p.pxl")
    write("p.pxl", Path("p.pxl").read_text("utf-8").replace("green", "goo").replace("eye", "dot"))
    pxl("import", "a.png", "--palette", "p.pxl")
    assert tokens_at("a.pxl", (3, 4), (8, 4), (5, 4)) == ["dot-left", "dot-right", "goo"]
    run = pxl("import", save("b.png", edited(SLIME, r=[(5, 5)])), "--palette", "p.pxl")
    assert "off_palette" in run.said
    assert np.array_equal(drawn("b.pxl"), rgba("b.png"))


@needs_corpus
@pytest.mark.parametrize("name", ["anim_flag.gif", "sheet_ninja-character.png"])
def test_real_art_passes_its_own_palette(name):
    art = [CORPUS / "artwork" / name, *["--grid", "16x16"] * name.startswith("sheet")]
    pxl("import", *art, "--analyze", "-o", "a.pxl")
    assert pxl("validate", "--strict", *art, "--palette", "a.pxl").status == 0


def test_layer_names_give_names_and_roles():
    names = [layer("Tunic"), layer("Eyes"), layer("Line art")]
    body, eyes, line = " ".join(["g" * 9 + "."] * 7), "dd.dd dd.dd", " ".join(["b" * 9])
    write("a.aseprite", aseprite((10, 7), [*names, cel(0, body), cel(1, eyes, x=2, y=2), cel(2, line, y=6)]))
    pxl("import", "a.aseprite", "--analyze")
    assert roles("a.pxl") == {"outline": "boundary", "tunic": "fill", "eyes-left": "anchor", "eyes-right": "anchor"}


def test_dark_eyes_in_the_ramp_of_the_body_are_still_a_pair():
    pixels = picture(SLIME)
    pixels[4:6, [3, 8]] = 20, 70, 45, 255
    pxl("import", save("a.png", pixels), "--analyze")
    assert "paired-with" in {link["type"] for link in shown("a.pxl")["relationships"]}


def test_a_glint_at_one_eye_does_not_unpair_the_eyes():
    face = FACE.replace("wbwsssswbw", "wwwsssswww")
    pixels = edited(face, b=[(4, 3)], s=[(11, 3)])
    pxl("import", save("a.png", pixels), "--analyze")
    run = pxl("validate", "--strict", "a.pxl")
    assert run.status == 0, run.said
