"""Where pxl chooses a name, it replaces only its own unedited output."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from projects import WALK, block, built, data, outputs, project
from replay_files import drawn

import pxl as api

from helpers import picture, pxl, rgba, save, write

# Each command, and a file whose name it chooses.
COMMANDS = {
    "scale a.png --by 2": "a@2x.png",
    "scale a.gif --by 2": "a@2x.gif",
    "scale a.webp --by 2": "a@2x.webp",
    "scale a.bmp --by 2": "a@2x.bmp",
    "rotate a.png --degrees 90 -o out/": "out/a.png",
    "recolor a.png --set #dc3232=#00f": "a_recolored.png",
    "render a.pxl": "a_one.png",
    "render a.pxl -o out/x.png": "out/x_two.png",
    "render a.pxl --gif -o out/": "out/both.gif",
    "render a.pxl --format atlas": "a_atlas.png",
    "render a.pxl --format atlas -o out/x.png": "out/x.json",
    "palettes export a.pxl -o out/": "out/p.gpl",
    "show a.png -o out/": "out/a_show.png",
    "show a.png -o out/x.png": "out/x.png",
    "diff a.png b.png -o out/x.png": "out/x.png",
    "replay render a.json -o out/": "out/a.png",
    "replay scan a.json -o out/": "out/index.html",
}
every_command = pytest.mark.parametrize(("command", "output"), COMMANDS.items())


def draw_inputs(row):
    for suffix in ("png", "gif", "webp", "bmp"):
        Image.fromarray(picture(row)[..., :3]).save(f"a.{suffix}", lossless=True)
    save("b.png", "w")
    drawn(picture(f"{row[:3]} ... ..."))
    sprite = '{type: "sprite", name: "%s", palette: "p", legend: {x: "x"}, map: ["%s"]}\n'
    text = f'{{type: "palette", name: "p", colors: {{x: "#{len(row)}00"}}}}\n'
    text += sprite % ("one", "x" * len(row)) + sprite % ("two", "x")
    write("a.pxl", text + '{type: "animation", name: "both", frames: ["one", "one"]}')


@every_command
def test_a_script_can_be_run_again_in_a_clone_after_its_input_has_changed(command, output, monkeypatch, tmp_path):
    monkeypatch.chdir(write("first/notes", "").parent)
    draw_inputs("rgb")
    assert pxl(*command.split()).status == 0
    before = Path(output).read_bytes()
    assert pxl(*command.split()).status == 0
    assert Path(output).read_bytes() == before
    monkeypatch.chdir(shutil.copytree(".", tmp_path / "clone", copy_function=shutil.copyfile))
    if output.endswith((".json", ".gpl", ".html")):
        write(output, before.replace(b"\n", b"\r\n"))  # As git checks text out on Windows.
    draw_inputs("bgrr")
    run = pxl(*command.split())
    assert run.status == 0, run.said
    assert Path(output).read_bytes() != before or "scan" in command


@every_command
@pytest.mark.parametrize("is_edit", [False, True])
def test_a_hand_made_or_edited_file_needs_force(command, output, is_edit):
    draw_inputs("rgb")
    if is_edit:
        assert pxl(*command.split()).status == 0
        made = Path(output).read_bytes()
        # The stamp at the end is kept, as by an editor that keeps all metadata.
        mine = made[:20] + bytes([made[20] ^ 1]) + made[21:]
        draw_inputs("bgrr")
    else:
        mine = save("mine.png", "ww ww").read_bytes()
    write(output, mine)
    run = pxl(*command.split())
    assert run.status == 1 and "--force" in run.err
    assert Path(output).read_bytes() == mine
    assert pxl(*command.split(), "--force").status == 0
    assert Path(output).read_bytes() != mine


@pytest.mark.parametrize("suffix", ["png", "apng", "gif", "webp", "bmp"])
def test_other_programs_read_a_stamped_image_and_its_stamp_is_not_passed_on(suffix):
    save("a.png", "rg bw")
    assert pxl("scale", "a.png", "--by", 1, "-o", f"b.{suffix}").status == 0
    assert np.array_equal(rgba(f"b.{suffix}"), picture("rg bw"))
    assert pxl("scale", f"b.{suffix}", "--by", 1, "--strict", "-o", f"c.{suffix}").status == 0
    assert Path(f"c.{suffix}").read_bytes().count(b"pxl stamp") == 1


def test_a_picture_that_the_user_names_is_replaced_but_not_by_a_report():
    save("a.png", "rg")
    save("b.png", "w")
    assert pxl("scale", "a.png", "--by", 2, "-o", "b.png").status == 0
    assert pxl("show", "a.png", "-o", "b.png").status == 1
    assert rgba("b.png").shape == (2, 4, 4)


def test_an_artists_file_is_spared_even_if_it_shows_the_same_picture():
    save("a.png", "r")
    Image.fromarray(picture("rr rr")).quantize().save("a@2x.png")
    assert pxl("scale", "a.png", "--by", 2).status == 1


def test_save_spares_a_hand_made_file_with_the_name_of_a_sprite():
    draw_inputs("rgb")
    save("x_two.png", "w")
    with pytest.raises(api.PxlError, match="not pxl's own"):
        api.save("a.pxl", "x.png")
    assert not Path("x_one.png").exists()


def test_save_refuses_two_sprites_that_would_share_a_file():
    sprite = '{type: "sprite", name: "%s", palette: {x: "#f00"}, legend: {x: "x"}, map: ["x"]}\n'
    with pytest.raises(api.PxlError, match="would be written to"):
        api.save(write("a.pxl", sprite % "up/left" + sprite % "up_left"), "x.png")


EXPORTS = "".join(f"[export.{name}]\nenabled = true\n" for name in ("generic", "godot", "unity", "libgdx", "pixi"))


@pytest.mark.parametrize("has_record", [True, False])
@pytest.mark.parametrize("name", ["game.png", "game.json", "godot/game_frames.tres", "unity/game.png.meta"])
def test_a_build_spares_an_edited_output(name, has_record):
    project(EXPORTS, cast=WALK)
    built()
    if name.endswith(".png"):
        save(f"build/{name}", "r")
    else:
        write(f"build/{name}", Path("build", name).read_text() + " ")
    if not has_record:
        shutil.rmtree("build/.pxl-build")
    before = outputs()
    run = pxl("build")
    assert run.status == 1 and f"{Path('build', name)}: error" in run.err and outputs() == before
    built("--force")
    assert outputs()[name][1] != before[name][1]


def test_a_build_knows_outputs_that_were_pulled_from_a_teammate():
    project(EXPORTS, cast=WALK)
    built()
    shutil.move("build/.pxl-build", "record")
    project(EXPORTS, items=block("coin"))
    built()
    shutil.rmtree("build/.pxl-build")
    shutil.move("record", "build/.pxl-build")
    project(EXPORTS, items=block("gem"))
    built()
    assert "gem" in data("build/game.json")["frames"]


def test_a_build_from_its_cache_gives_the_same_bytes():
    project(EXPORTS, cast=WALK.replace("loop: false", "fps: 8"))
    built()
    before = {name: content for name, (_, content) in outputs().items()}
    Path("build/game.png").unlink()
    assert "Read 0 of" in built().err
    assert {name: content for name, (_, content) in outputs().items()} == before
