"""What a command prints leads to a call that works."""

import shlex
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from projects import built
from replay_files import drawn

from helpers import picture, pxl, rgba, save, write

BLOB = np.pad(
    picture("..####.. .#gggg#. #gwggwg# #gggggg# #gddddg# #gggggg# .#gggg#. ..####.."), ((4, 4), (4, 4), (0, 0))
)
SHEET = np.tile(BLOB, (4, 4, 1))
KEYED = np.where(SHEET[..., 3:] > 0, SHEET, np.array([255, 0, 255, 255], np.uint8))
NOISE = np.random.default_rng(1).integers(0, 256, (64, 64, 3), np.uint8)


def follow(run):
    words = shlex.split(
        next(line for line in run.err.splitlines() if "; try: pxl " in line).partition("; try: pxl ")[2]
    )
    return pxl(*words)


def sprites(path):
    return pxl("show", path, "--json").json["sprites"]


@pytest.mark.parametrize(
    ("pixels", "hints", "count", "side"),
    [(SHEET, 1, 16, 16), (KEYED, 1, 16, 16), (SHEET.repeat(2, 0).repeat(2, 1), 2, 16, 16), (NOISE, 1, 1, 64)],
    ids=["sheet", "keyed", "enlarged", "photo"],
)
def test_an_import_hint_works_as_pasted(pixels, hints, count, side):
    run = pxl("import", save("my art/it's $a.png", pixels), "--analyze", "--style", "map")
    for _ in range(hints):
        run = follow(run)
        assert run.status == 0, run.said
    made = sprites("my art/it's $a.pxl")
    assert [one["size"] for one in made] == [[side, side]] * count and len(
        {token["color"] for token in made[0]["tokens"]}
    ) <= 33
    assert "map:" in Path("my art/it's $a.pxl").read_text() and "try" not in run.err


def test_a_hint_is_for_its_own_file_and_its_own_place():
    save("art/deep/a.png", SHEET), save("art/b.png", "r")
    assert follow(pxl("import", "art", "-o", "out/")).out.split() == ["Saved:", str(Path("out/deep/a.pxl"))]
    assert len(sprites("out/deep/a.pxl")) == 16


def test_a_hint_never_forces_its_way_over_an_older_source():
    write("a.pxl", "// mine")
    assert follow(pxl("import", save("a.png", SHEET))).status == 1
    assert Path("a.pxl").read_text() == "// mine"


def test_a_hint_from_scale_works_as_pasted():
    assert follow(pxl("scale", save("a.png", SHEET), "--by", 0.5, "-o", "b.pxl")).status == 0
    assert [one["size"] for one in sprites("b.pxl")] == [[8, 8]] * 16


@pytest.mark.parametrize(
    ("flags", "output", "side"),
    [
        ("--by 0.5", "a@0.5x.png", 32),
        ("--by 2 --no-sequence", "a@2x.png", 128),
        ("--by 3/8 -o out/", "out/a.png", 24),
        ("--to 24x24", "a@24x24.png", 24),
        ("--by 0.5 --grid 64x64", "a@0.5x.png", 32),
    ],
)
def test_a_hint_for_enlarged_art_gives_the_size_and_the_file_that_were_asked_for(flags, output, side):
    run = pxl("scale", save("a.png", BLOB.repeat(4, 0).repeat(4, 1)), *flags.split())
    assert follow(run).out == run.out == f"Saved: {Path(output)}\n"
    assert rgba(output).shape == (side, side, 4)


@pytest.mark.parametrize("call", ["import -o b.aseprite", "scale --by 2 -o b.aseprite", "scale --by 2 --sprite a"])
def test_a_hint_for_a_sheet_writes_the_same_file(call):
    run = pxl(*call.split(), save("a.png", SHEET))
    again = follow(run)
    assert again.status == 0 and again.out == run.out


@pytest.mark.parametrize(
    ("call", "pixels"),
    [
        ("recolor --to-palette pico8", BLOB.repeat(4, 0).repeat(4, 1)),
        ("rotate --degrees 90", BLOB.repeat(4, 0).repeat(4, 1)),
        ("scale --to 32x32", SHEET),
        ("scale --by 0.5", NOISE),
    ],
)
def test_no_command_is_offered_that_would_fail_or_give_another_size(call, pixels):
    run = pxl(*call.split(), save("a.png", pixels))
    assert run.status == 0 and " --" in run.err and "try: pxl" not in run.err


def test_a_hint_for_an_enlarged_sheet_shrinks_the_grid_that_was_given():
    assert follow(pxl("import", save("a.png", SHEET.repeat(2, 0).repeat(2, 1)), "--grid", 32)).status == 0
    assert [sprite["size"] for sprite in sprites("a.pxl")] == [[16, 16]] * 16


def test_a_slip_in_the_settings_is_not_offered_for_acceptance():
    save("a.png", BLOB), write("pxl.toml", "[bogus]")
    run = pxl("validate", "--strict")
    assert run.status == 1 and "--accept" not in run.out


def test_a_hint_from_build_is_a_setting():
    save("a.png", SHEET), write("pxl.toml", "")
    assert 'try [artwork."a.png"] with grid = "16x16"' in built().err


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ('[artwork."art/*.png"]\ngrid = "16x16"', '[artwork."art/*.png"]'),
        ('[atlases.x]\nsources = ["art"]', 'atlas "x"'),
    ],
)
def test_a_result_among_the_art_is_pointed_out(settings, said):
    write("pxl.toml", settings), save("art/a.png", BLOB)
    run = pxl("scale", "art/a.png", "--by", 2)
    assert run.status == 0 and said in run.err and "a@2x.png: warning" in run.err and "-o build" in run.err
    for elsewhere in (["-o", "build/"], ["-o", "small/"], ["-o", "art/a.png", "--force"]):
        assert "takes this for art" not in pxl("scale", "art/a.png", "--by", 2, *elsewhere).err
    assert "takes this for art" not in pxl("import", "art/a.png").err
    assert said in pxl("render", "art/a.pxl").err and said in pxl("show", "art/a.pxl", "-o", "art/b.png").err


@pytest.mark.parametrize(
    ("call", "meant"), [("scale --scale 0.5", "--by"), ("scale --factor=2", "--by"), ("rotate --angle 5", "--degrees")]
)
def test_another_tools_flag_leads_to_ours(call, meant):
    run = pxl(*call.split(), "a.png")
    assert run.status == 2 and f"Did you mean {meant}?" in run.err


def test_sprites_with_no_animation_make_a_sheet():
    cells = ["r. .r", "gg g.", "b. bb"]
    pxl("import", save("a.png", np.vstack([picture(cell) for cell in cells])), "--grid", "2x2")
    assert pxl("render", "a.pxl", "--spritesheet").status == 0
    assert np.array_equal(rgba("a_sheet.png"), np.hstack([picture(cell) for cell in cells]))
    assert pxl("render", "a.pxl", "--spritesheet", "--animation", "walk").status == 1


def test_many_sprites_are_laid_out_evenly():
    pxl("import", save("a.png", np.tile(BLOB, (7, 4, 1))), "--grid", "16x16", "--analyze")
    pxl("show", "a.pxl", "--roles", "-o", "roles.png")
    pxl("render", "a.pxl", "--spritesheet", "--scale", 32, "-o", "wide.png")
    with Image.open("roles.png") as roles, Image.open("wide.png") as wide:
        assert max(roles.size) < 1.5 * min(roles.size) and wide.size == (8192, 1024)


@pytest.mark.parametrize(
    "call",
    ["info", "play", "render -o x.png", "verify", "verify-checkpoints", "benchmark", "scan", "convert -o x.json"],
)
def test_a_listed_replay_is_found_by_its_name(call, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(Path("data").absolute()))
    kept = "data/pxl/replays"
    pxl("replay", "convert", drawn("r.. ... ..."), "-o", f"{kept}/day/hero.pxlr", "--checkpoints", 1)
    name = pxl("replay", "list").out.splitlines()[1].split()[0]
    run = pxl("replay", *call.split(), name)
    assert run.status == 0, run.said
    monkeypatch.setenv("XDG_DATA_HOME", str(Path("other").absolute()))
    for made in Path().glob("x.*"):
        made.unlink()
    assert pxl("replay", *call.split(), name).status == 1
    assert pxl("replay", *call.split(), name, "--base-dir", kept).status == 0


def test_merge_reads_from_the_replay_folder():
    pxl("replay", "convert", drawn("r.. ... ..."), "-o", "kept/hero.pxlr")
    assert "it has no times" in pxl("replay", "merge", "hero.pxlr", "-o", "x.pxlr", "--base-dir", "kept").err


def test_a_file_here_comes_before_one_in_the_replay_folder():
    name = drawn("r.. ... ...")
    write(f"kept/{name}", "broken")
    assert pxl("replay", "info", name, "--base-dir", "kept").status == 0


@pytest.mark.parametrize("call", ["info", "render -o x.gif", "convert -o x.pxlr"])
@pytest.mark.parametrize("name", ["a.png", "a.pxl"])
def test_a_picture_given_as_a_replay_leads_to_recording(call, name):
    pxl("import", save("a.png", BLOB))
    run = pxl("replay", *call.split(), name)
    assert run.status == 1 and "pxl replay record" in run.said and "--git" in run.said
