import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from projects import INK, WALK, block, built, cut, data, frame, outputs, project

from helpers import EXAMPLES, picture, pxl, rgba, save, write

TWO = '[atlases.cast]\nsources = ["cast/**"]\n[atlases.items]\nsources = ["items/**"]\n'
GOLD, RED, BLUE = (255, 215, 0, 255), (255, 0, 0, 255), (0, 0, 255, 255)


def two_atlases():
    project(TWO, items=block("coin"))
    save("art/cast/bat.png", "rg gr")
    built()
    return outputs()


def changed(before):
    now = outputs()
    return {name for name in before.keys() | now.keys() if before.get(name) != now.get(name)}


def test_extruded_tiles_are_ringed_by_their_own_edge():
    """https://github.com/aseprite/aseprite/issues/1890"""
    project("[defaults]\nextrude = 1", tiles=block("red", "red") + block("blue", "blue"))
    built()
    for name, color in (("red", RED), ("blue", BLUE)):
        x, y, w, h = data("build/game.json")["frames"][name].values()
        assert (w, h) == (4, 4)
        assert np.array_equal(cut("build/game.png", x - 1, y - 1, 6, 6), np.full((6, 6, 4), color))


@pytest.mark.parametrize("file", ["hero.pxl", "hero.png"])
def test_sizes_are_what_scale_gives(file):
    project("[defaults]\nsizes = [0.75, 2]")
    if file.endswith(".pxl"):
        shutil.copy(EXAMPLES / file, "art")
    else:
        pxl("render", EXAMPLES / "hero.pxl", "-o", "art/hero.png")
    built()
    for size in (0.75, 2):
        pxl("scale", f"art/{file}", "--by", size, "-o", "scaled.png")
        assert np.array_equal(frame(f"build/game@{size}x", "hero"), rgba("scaled.png"))
    assert "game.png" not in outputs()


def test_scale_enlarges_origins_and_boxes():
    project("[defaults]\nscale = 3", hero=WALK)
    built()
    a = data("build/game.json")["frames"]["a"]
    assert (a["w"], a["h"], a["origin"], a["boxes"]) == (12, 18, [3, 18], {"hit": {"x": 0, "y": 3, "w": 6, "h": 9}})


def test_sheets_and_animated_images():
    project('[artwork."sheet.png"]\ngrid = "2x1"')
    save("art/sheet.png", "rrgg")
    first, second = (Image.fromarray(picture(rows)) for rows in ("rb", "br"))
    first.save("art/spin.gif", save_all=True, append_images=[second], duration=[50, 200], loop=0)
    built()
    assert np.array_equal(frame("build/game", "sheet-1"), picture("gg"))
    spin = {"frames": ["spin-0", "spin-1"], "fps": 8, "durations": [50, 200], "loop": True}
    assert data("build/game.json")["animations"] == {"spin": spin}
    write("pxl.toml", Path("pxl.toml").read_text().replace("2x1", "1x1"))
    built()
    assert np.array_equal(frame("build/game", "sheet-1"), picture("r"))


def test_an_idle_build_reads_and_writes_nothing_even_after_a_move():
    before = two_atlases()
    Path("art/ink.pxl").touch()
    assert "Read 0 of 2" in built().err
    assert not changed(before)
    shutil.copytree(".", "../moved", dirs_exist_ok=True)
    run = built("../moved")
    shutil.rmtree("../moved")
    assert (run.out, run.err.split(".")[0]) == ("", "Read 0 of 2 sources")


def test_a_palette_rebuilds_only_what_uses_it():
    before = two_atlases()
    write("art/ink.pxl", INK.replace("#ffd700", "#ff0000"))
    assert "Read 1 of 2" in built().err
    assert changed(before) == {"items.png"}
    assert (frame("build/items", "coin") == RED).all()


def test_the_palette_of_artwork_is_a_dependency():
    project('[artwork."*.png"]\npalette = "colors.hex"')
    save("art/a.png", "r")
    write("colors.hex", "dc3232\n")
    built()
    write("colors.hex", "dc3232\n000000\n")
    assert "Read 1 of" in built().err


def test_an_incremental_build_equals_a_fresh_one():
    project("[defaults]\nsizes = [1, 0.5]\n[export.godot]\nenabled = true", hero=WALK, items=block("coin"))
    built()
    write("art/items/items.pxl", block("gem", "red"))
    assert "Read 1 of 3" in built().err
    built("--out", "fresh")
    kept, fresh = ({name: file[1] for name, file in outputs(out).items()} for out in ("build", "fresh"))
    assert kept == fresh


def test_a_failed_build_changes_nothing_and_fails_again():
    before = two_atlases()
    save("art/cast/bat.png", "bb")
    write("art/items/items.pxl", block("coin")[:-9])
    for _ in range(2):
        run = pxl("build")
        assert run.status == 1 and "items.pxl" in run.err
        assert not changed(before)
    write("art/items/items.pxl", block("coin"))
    built()
    assert changed(before) == {"cast.png", "cast.json"}


def test_an_output_that_cannot_be_written_holds_back_the_others():
    before = two_atlases()
    save("art/cast/bat.png", "bb")
    write("pxl.toml", Path("pxl.toml").read_text() + "[export.libgdx]\nenabled = true")
    Path("build/libgdx/items.atlas").mkdir(parents=True)
    run = pxl("build")
    assert run.status == 1 and "it is a folder" in run.err
    assert not changed(before)


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"{}")])
def test_lost_outputs_and_lost_state_are_made_again(damage):
    before = two_atlases()
    Path("build/items.png").unlink()
    for files in (".pxl-build/*.part", ".pxl-build/*.json"):
        for path in Path("build").glob(files):
            damage(path)
        Path("build/cast.png").unlink(missing_ok=True)
        built()
        assert [outputs()[name][1] for name in before] == [file[1] for file in before.values()]


def test_only_its_own_stale_outputs_are_removed():
    two_atlases()
    write("build/notes.txt", "mine")
    write("build/cast.json", "edited since")
    project('[atlases.items]\nsources = ["items/**"]')
    assert "Removed: " in built().out
    assert set(outputs()) == {"items.png", "items.json", "notes.txt", "cast.json"}


def test_a_record_that_names_a_file_outside_the_output_removes_nothing():
    two_atlases()
    shutil.copy("build/cast.png", "keep.png")
    record = data("build/.pxl-build/record.json")
    mark = record["targets"]["cast"]["files"]["cast.png"]
    record["targets"]["old"] = {"key": "", "files": {"../keep.png": mark, str(Path("keep.png").resolve()): mark}}
    write("build/.pxl-build/record.json", json.dumps(record))
    built()
    assert Path("keep.png").exists()


def test_dry_run_and_force():
    project(TWO, items=block("coin"), cast=WALK)
    assert built("--dry-run").out.count("Would save: ") == 4
    assert not Path("build").exists()
    built()
    before = outputs()
    assert "Read 2 of 2" in built("--force").err
    assert changed(before) == set(before)


def test_outputs_are_never_taken_for_sources():
    write("pxl.toml", '[project]\nname = "game"')
    save("bat.png", "r")
    for arguments in ((), ("--out", "other"), (), ("--out", "other")):
        assert " of 1 source." in built(*arguments).err


def test_art_in_the_output_folder_is_not_replaced():
    project(hero=WALK)
    save("art/old/game.png", "r")
    run = pxl("build", "--out", "art/old")
    assert run.status == 1 and "not pxl's own" in run.err
    assert np.array_equal(rgba("art/old/game.png"), picture("r"))


def test_another_source_folder_and_a_build_from_below(monkeypatch):
    project('[artwork."bat.png"]\ngrid = "1x1"')
    save("elsewhere/bat.png", "rg")
    monkeypatch.chdir("art")
    built("--src", "../elsewhere")
    assert list(data("../build/game.json")["frames"]) == ["bat-0", "bat-1"]


def test_a_name_used_twice():
    project()
    for folder in ("bat", "rat"):
        save(f"art/{folder}/idle.png", "r")
    run = pxl("build")
    assert run.status == 1 and all(str(Path(f"art/{one}/idle.png")) in run.err for one in ("bat", "rat"))
    project('[atlases.game]\nsources = ["**"]\nnames = "path"', hero=WALK)
    built()
    assert {"bat/idle", "rat/idle", "hero/hero/a"} < set(data("build/game.json")["frames"])
    assert data("build/game.json")["animations"]["hero/hero/walk"]["frames"][0] == "hero/hero/a"


def test_names_stay_inside_the_output_folder():
    project('[atlases."../up"]\nsources = ["**"]\n[export.godot]\nenabled = true', hero=block("../../x"))
    built()
    assert {path.name for path in Path().iterdir()} == {"art", "build", "pxl.toml"}
    assert len(outputs()) == 4


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ("[atlases.a]", 'the atlas "a" has no sources'),
        ('[atlases.a]\nsources = ["heros/**"]', 'matches "heros/**"'),
        ('[atlases.a]\nsources = ["ink.pxl"]', "hold no sprite"),
        ("[defaults]\nmax_size = [6, 6]\nextrude = 1", '"a" is 6x8 with its extruded edge'),
        ("[defaults]\nsizes = [nan]", "a list of factors"),
        ("[defaults]\nsizes = []", "a list of factors"),
        ("[defaults]\npadding = -1", "a whole number from 0"),
        ('out = "art"', "both the source folder and the output folder"),
        ('out = "pxl.toml"', "cannot write it"),
        (
            '[atlases.a]\nsources = ["**"]\n[atlases.A]\nsources = ["**"]',
            'both the atlas "a" and the atlas "A" would be written',
        ),
        ("[validate]\nstrict = true\n[defaults]\nextrud = 1", 'did you mean "extrude"'),
        ("[atlases", "this is not TOML"),
    ],
)
def test_bad_settings(settings, said):
    project(settings, hero=WALK)
    run = pxl("build")
    assert run.status == 1 and said in run.err
    assert not outputs()


def test_no_project():
    run = pxl("build")
    assert run.status == 1 and "pxl init" in run.err


@pytest.mark.parametrize(("layout", "size"), [("horizontal", (16, 6)), ("vertical", (4, 24)), ("grid", (8, 12))])
def test_animation_sheets(layout, size):
    project(f'[animations]\npreview = true\npreview_scale = 2\nsheet_layout = "{layout}"', animations=WALK)
    built()
    sheet = rgba("build/animations/walk.png")
    assert (sheet.shape[1::-1], tuple(sheet[0, 0]), tuple(sheet[-1, -1])) == (size, RED, GOLD)
    with Image.open("build/animations/walk.gif") as preview:
        assert (preview.size, preview.n_frames) == ((8, 12), 4)


@pytest.mark.parametrize("preset", ["minimal", "game"])
def test_a_new_project_is_sound_and_builds(preset):
    assert pxl("init", "new", "--name", 'my "game"\\', "--preset", preset).status == 0
    assert pxl("validate", "--strict", "new").status == 0
    built("new")
    assert list(data("new/build/sprites.json")["animations"]) == ["bounce"]
    assert Path("new/build/godot").exists() == (preset == "game")
    assert pxl("init", "new").status == 1


def test_init_adopts_the_art_that_is_there():
    for folder in ("bat", "rat"):
        save(f"{folder}/idle.png", "r")
    assert pxl("init").out == "Saved: pxl.toml\nSaved: .gitignore\n"
    built()
    assert list(data("build/sprites.json")["frames"]) == ["bat/idle", "rat/idle"]
