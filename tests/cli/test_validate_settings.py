"""`pxl validate` misses no setting that applies to nothing, and nothing that stops `pxl build`."""

import numpy as np
import pytest

from helpers import picture, pxl, save, write

TILE = picture("ggdg glgg gggg dggl")
DOT = '{ type: "sprite", name: "dot", palette: { hair: "#c33" }, legend: { h: "hair" }, map: ["h"] }'


def failing(*paths):
    return [finding["type"] for finding in pxl("validate", "--strict", "--json", *paths).json["errors"]]


@pytest.mark.parametrize(
    ("table", "rules"),
    [
        ('[artwork."heros/*"]\nsize = "4x4"', ["missing_art"]),
        ('[artwork."heros/*"]\npalette = "@pico8"', ["lost_palette"]),
        ('[artwork."{Ti,Ti}{le,le}.{png,png}"]\nsize = "8x8"', ["wrong_size"]),
        ('[atlases.a]\nsources = ["{Ti,Ty}{l,{m,n}}*"]', []),
        ('[artwork."heros/*"]\nsize = "4x4"\ninferred = true', []),
        ('[artwork."{Tile,Tyle}.png"]\nsize = "4x4"', ["missing_art"]),
        ('[artwork."*.png"]\nsize = "8x8"', ["wrong_size"]),
        ('[artwork."Tile.PNG"]\nanimations.fly = { row = 0 }', ["unknown_field"]),
        ('[artwork."Tile.PNG"]\ngrid = "3x4"', ["cell_mismatch"]),
        ('[atlases.a]\nsources = ["no/**"]', ["unknown_field"]),
        ('[variants.v]\nset = { hair = "red" }', []),
        ('[variants.v]\nset = { hiar = "red" }', ["invalid_value"]),
        ('[variants.v]\nset = { hair = "rde" }', ["invalid_value"]),
        ('[variants.v]\nto_palette = "no.gpl"', ["invalid_value"]),
        ('[variants.v]\nhue = 30\nsources = ["no/**"]', ["unknown_field"]),
    ],
)
def test_settings_are_compared_with_the_art(table, rules):
    write("pxl.toml", table), write("dot.pxl", DOT), save("Tile.PNG", TILE)
    assert failing() == failing("pxl.toml") == rules


@pytest.mark.parametrize("source", ["assets/src", ".art"])
def test_the_source_folder_is_searched_wherever_it_lies(source):
    write("pxl.toml", f'[project]\nsrc = "{source}"\nout = "assets"\n[artwork."*.png"]\nsize = "4x4"')
    save(f"{source}/tile.png", np.vstack([TILE, TILE])), save("assets/atlas.png", TILE[:1])
    assert failing() == ["wrong_size"]


def test_a_pose_past_a_limit_is_found():
    keyframes = '{ from: { sprite: "dot" }, to: { transform: "translateX(90000px)" } }'
    write("dot.pxl", DOT + f'{{ type: "animation", name: "fly", duration: 200, keyframes: {keyframes} }}')
    assert failing() == ["limit_exceeded"]


@pytest.mark.parametrize("table", ['[artwork."GLOB"]\nsize = "4x4"', '[atlases.a]\nsources = ["GLOB"]'])
@pytest.mark.parametrize("command", ["validate", "build"])
def test_braces_that_give_too_many_globs_are_refused(table, command):
    write("pxl.toml", table.replace("GLOB", "{a,b}" * 40)), save("tile.png", TILE)
    run = pxl(command)
    assert run.status != 0 and "the limit of 4,096 globs" in run.said
