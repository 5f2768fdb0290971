"""Choosing an Aseprite file's layers by name, and the user data of its cels as events."""

from pathlib import Path

import numpy as np
import pytest
from image_files import aseprite, cel, layer, linked, user_data
from projects import built, data, frame, outputs, project

import pxl as api

from helpers import picture, pxl, rgba, save, write

HIDDEN = 0


def hero(name="hero.aseprite", flags=1):
    """Each layer has one pixel of a row. The group `arms` holds a sword, and an axe that is hidden."""
    layers = [
        layer("body"),
        layer("arms", group=True),
        layer("sword", level=1),
        layer("old axe", HIDDEN, level=1),
        layer("guide"),
    ]
    cels = [cel(0, "g"), cel(2, "w", x=1), cel(3, "b", x=2), cel(4, "r", x=3)]
    return write(name, aseprite((4, 1), [*layers, *cels], flags=flags))


def flattened(*flags):
    run = pxl("scale", "hero.aseprite", "--by", 1, "-o", "flat.png", *flags)
    assert run.status == 0, run.said
    return rgba("flat.png")


@pytest.mark.parametrize("header_flags", [1, 3], ids=["plain", "composed groups"])
@pytest.mark.parametrize(
    ("flags", "shown"),
    [
        ([], "gw.r"),
        (["--ignore-layer", "guide"], "gw.."),
        (["--ignore-layer", "arms", "--ignore-layer", "guide"], "g..."),
        (["--layer", "arms"], ".w.."),
        (["--layer", "body", "--layer", "old axe"], "g.b."),
        (["--layer", "arms/old axe", "--ignore-layer", "arms"], "..b."),
        (["--layer", "arms", "--ignore-layer", "arms/sword"], "...."),
    ],
)
def test_flags_choose_layers(flags, shown, header_flags):
    hero(flags=header_flags)
    assert np.array_equal(flattened(*flags), picture(shown))


def test_settings_choose_layers_for_every_command_and_flags_go_over_them():
    hero()
    write("pxl.toml", '[artwork."*.aseprite"]\nignore_layers = ["guide", "old axe"]')
    assert np.array_equal(flattened("--strict"), picture("gw.."))
    assert np.array_equal(flattened("--layer", "guide"), picture("...r"))
    assert np.array_equal(api.load("hero.aseprite").pixels, picture("gw.."))
    assert np.array_equal(api.load("hero.aseprite", layers="body").pixels, picture("g..."))


@pytest.mark.parametrize(
    "call",
    [
        "scale . --by 2",
        "show hero.aseprite",
        "explain hero.aseprite",
        "validate",
        "label .",
        "diff hero.aseprite a.png",
    ],
)
def test_a_flag_for_a_layer_that_no_input_has(call):
    hero()
    hero("twin.aseprite")
    run = pxl(*call.split(), "--ignore-layer", "gide")
    assert run.status == 2 and run.err.count('layer "gide"') == 1 and 'did you mean "guide"' in run.err


def test_the_api_refuses_a_layer_that_no_input_has():
    with pytest.raises(api.PxlError, match="only Aseprite files have layers"):
        api.load(save("a.png", "r"), layers=["body"])


@pytest.mark.parametrize("table", ['[artwork."*.aseprite"]', '[atlases.game]\nsources = ["*.aseprite"]'])
def test_a_setting_for_a_layer_that_no_file_has(table):
    hero("art/hero.aseprite")
    write("art/rock.aseprite", aseprite((1, 1), [layer("rock"), cel(0, "d")]))
    project(f'{table}\nignore_layers = ["guide"]')
    built()
    assert np.array_equal(frame("build/game", "hero"), picture("gw.."))
    assert np.array_equal(frame("build/game", "rock"), picture("d"))
    before = outputs()
    project(f'{table}\nignore_layers = ["gide"]')
    for call in (["build"], ["validate"], ["scale", "art", "--by", 2, "-o", "big/"]):
        run = pxl(*call)
        assert run.status == 1 and run.said.count("error[") == 1 and 'did you mean "guide"' in run.said
    assert outputs() == before


def test_each_atlas_may_take_one_piece_of_a_paper_doll():
    hero("art/hero.aseprite")
    atlases = {"body": 'ignore_layers = ["arms"]', "axe": 'layers = ["old axe"]', "whole": ""}
    tables = "".join(f'[atlases.{name}]\nsources = ["*.aseprite"]\n{line}\n' for name, line in atlases.items())
    variant = '[variants.x]\nset = { "#5ab450" = "#dc3232" }\n'
    project(f'[artwork."*"]\nignore_layers = ["guide"]\n{variant}{tables}')
    built()
    for atlas, shown, recolored in [("body", "g...", "r..."), ("axe", "..b.", "..b."), ("whole", "gw..", "rw..")]:
        assert np.array_equal(frame(f"build/{atlas}", "hero"), picture(shown))
        assert np.array_equal(frame(f"build/{atlas}", "hero_x"), picture(recolored))
    assert "Read 0 of" in built().err


def test_a_recolour_keeps_the_layers_that_were_left_out_as_they_are():
    write("two.aseprite", aseprite((2, 1), [layer("hat"), layer("cape"), cel(0, "r"), cel(1, "r", x=1)]))
    run = pxl(
        "recolor", "two.aseprite", "--layer", "hat", "--set", "#dc3232=#2850dc", "-o", "hero.aseprite", "--strict"
    )
    assert run.status == 0, run.said
    assert np.array_equal(flattened(), picture("br"))
    assert np.array_equal(flattened("--layer", "cape"), picture(".r"))


def test_an_import_remembers_its_layers():
    project()
    hero("art/hero.aseprite")
    assert pxl("import", "art/hero.aseprite", "--layer", "body", "--layer", "old axe").status == 0
    assert pxl("import", "art/hero.aseprite", "--update").status == 0
    built()
    assert np.array_equal(frame("build/game", "hero"), picture("g.b."))


def test_labels_keep_their_layers_in_the_settings():
    hero()
    assert pxl("label", "hero.aseprite", "--ignore-layer", "guide").status == 0
    assert np.array_equal(flattened(), picture("gw.."))


def test_numbered_files_take_the_flags():
    hero("walk_1.aseprite")
    hero("walk_2.aseprite")
    assert pxl("scale", "walk_1.aseprite", "--sequence", "--by", 1, "--layer", "body", "-o", "w.gif").status == 0
    assert np.array_equal(rgba("w.gif")[..., 3], picture("g...")[..., 3])


def test_the_user_data_of_a_cel_is_an_event_of_its_frame():
    layers = [layer("body"), user_data("a note on the layer"), layer("sounds", HIDDEN)]
    frames = [
        [*layers, cel(0, "gg")],
        [cel(0, "gg"), user_data("hit"), cel(1, "r"), user_data('step "left"')],
        [cel(0, "rr"), linked(1, 1)],
    ]
    write("art/walk.aseprite", aseprite((2, 1), *frames))
    exports = "".join(f"[export.{name}]\nenabled = true\n" for name in ("aseprite", "pixi", "godot", "unity"))
    project(f"[defaults]\nsizes = [1, 2]\n[variants.x]\nhue = 90\n{exports}")
    built()
    events = [None, ["hit", 'step "left"'], ['step "left"']]
    for file in ("game", "game@2x", "aseprite/game", "pixi/game"):
        sheet = data(f"build/{file}.json")
        for animation in (sheet["animations"]["walk"], sheet["animations"]["walk_x"]):
            names = animation["frames"] if isinstance(animation, dict) else animation
            assert [sheet["frames"][name].get("events") for name in names] == events
    assert [sprite.get("events") for sprite in data("build/unity/game.json")["sprites"][:3]] == events
    assert r'PackedStringArray("hit", "step \"left\"")' in Path("build/godot/game/walk-1.tres").read_text()
