"""A replay wherever an image is taken, and its history as evidence."""

from pathlib import Path

import numpy as np
import pytest
from PIL import ImageColor
from replay_files import drawn, put, resize, v0, v1

import pxl as api

from helpers import picture, pxl, rgba, save

STAGES = ["r... .... .... ....", "rr.. rr.. .... ....", "rr.. rr.. ..bb ..bb"]


@pytest.mark.parametrize(("flags", "stage"), [((), 2), (("--at", 2), 1)])
def test_import_show_and_scale_take_the_canvas_at_any_op(flags, stage):
    drawn(*STAGES), save("same/a.png", STAGES[stage])
    assert pxl("import", "a.json", "--analyze", *flags).status == 0
    assert pxl("render", "a.pxl", "--strict", "-o", "again.png").status == 0
    assert np.array_equal(rgba("again.png"), picture(STAGES[stage]))
    assert pxl("show", "a.json", *flags).out == pxl("show", "same/a.png").out
    assert pxl("scale", "a.json", "--by", 2, "--method", "nearest", *flags).status == 0
    assert np.array_equal(rgba("a@2x.png"), picture(STAGES[stage]).repeat(2, 0).repeat(2, 1))


def test_validate_checks_a_replay_against_a_palette():
    pxl("import", drawn(*STAGES), "--at", 2)
    assert pxl("validate", "--strict", "a.json", "--palette", "a.pxl", "--at", 2).status == 0
    assert "off_palette" in pxl("validate", "--strict", "a.json", "--palette", "a.pxl").out


def test_v0_takes_a_size_and_a_parent():
    v0([[(0, 0, "transparent")]]), save("parent.png", "rg")
    assert "give --size" in pxl("show", "a.json").err
    scale = ("scale", "a.json", "--by", 1, "--size", "3x1", "--parent", "parent.png", "-o")
    assert pxl(*scale, "b.png").status == 0
    assert np.array_equal(rgba("b.png"), picture(".g."))
    assert np.array_equal(api.load("a.json", size=(3, 1), parent="parent.png", at=0).pixels, picture("rg."))
    assert pxl(*scale, "parent.png").status == pxl("show", "a.json", *scale[4:], "parent.png").status == 1
    assert np.array_equal(rgba("parent.png"), picture("rg"))


def test_what_goes_wrong_is_named():
    drawn(*STAGES), v1([put(0, 0, "r"), {"name": "Resize"}], name="bad.json"), save("in/b.png", "r")
    assert "there is no op 9" in pxl("import", "a.json", "--at", 9).err
    assert pxl("import", "a.json", "--size", "x").status == 2
    run = pxl("import", "bad.json", "a.json")
    assert (run.status, "bad.json" in run.err, "op 2" in run.err, Path("a.pxl").exists()) == (1, True, True, True)
    assert "not a replay, so --at is not used" in pxl("show", "in/b.png", "--at", 1).err


def test_a_folders_json_files_are_not_taken_for_replays():
    v1([], name="in/atlas.json"), save("in/b.png", "r")
    assert [sprite["name"] for sprite in pxl("show", "in", "--json").json["sprites"]] == ["b"]


def painted(*coats):
    """The stages of a 16x16 picture. A coat is a colour and its boxes, as left, top, width and height."""
    canvas, stages = np.zeros((16, 16, 4), np.uint8), []
    for color, *boxes in coats:
        for x, y, width, height in boxes:
            canvas[y : y + height, x : x + width] = ImageColor.getcolor(color, "RGBA")
        stages.append(canvas.copy())
    return stages


def meaning(file):
    """Roles and relationships, in terms of colours."""
    (sprite,) = pxl("show", file, "--json").json["sprites"]
    color = {token["name"]: token["color"][:7] for token in sprite["tokens"]}
    links = {(color[one["subject"]], one["type"], color[one["target"]]) for one in sprite["relationships"]}
    return {(token["color"][:7], token["role"]) for token in sprite["tokens"]} | links


def flat_and_history(*coats):
    stages = painted(*coats)
    return meaning(save("a.png", stages[-1])), meaning(drawn(*stages))


def test_a_shade_derives_from_what_it_was_painted_over():
    """One picture drawn in two ways, so that no reading of the pixels alone could be right both times."""
    light, dark = "#5ab450", "#3c8238"
    _, shaded = flat_and_history((light, (2, 2, 12, 12)), (dark, (2, 7, 12, 7)))
    first = rgba("a.png")
    _, lit = flat_and_history((dark, (2, 2, 12, 12)), (light, (2, 2, 12, 5)))
    assert np.array_equal(first, rgba("a.png"))
    assert {(dark, "derives-from", light), (dark, "shadow")} <= shaded
    assert {(light, "derives-from", dark), (light, "highlight")} <= lit


def test_a_flooded_stroke_is_a_boundary_though_it_is_pale_and_inside():
    wall = "#f0e0a0"
    ring = (wall, (4, 4, 8, 1), (4, 11, 8, 1), (4, 4, 1, 8), (11, 4, 1, 8))
    flat, history = flat_and_history(("#2850dc", (1, 1, 14, 14)), ring, ("#dc3232", (5, 5, 6, 6)))
    assert (wall, "boundary") in history - flat


def test_a_pupil_belongs_to_the_eye_that_lay_under_it():
    skin, eye, pupil = "#d08850", "#ffffff", "#101030"
    face, dot = (skin, (1, 1, 14, 14)), (pupil, (8, 5, 1, 1))
    _, on_the_eye = flat_and_history(face, (eye, (6, 5, 3, 3)), dot)
    _, beside_it = flat_and_history(face, (eye, (6, 5, 2, 1), (6, 6, 3, 2)), dot)
    assert (pupil, "contained-within", eye) in on_the_eye - beside_it


def test_a_spot_is_no_shade_for_having_been_painted_over_its_base():
    cap, spot = "#dc3232", "#fff0e0"
    flat, history = flat_and_history((cap, (1, 1, 14, 14)), (spot, (7, 5, 2, 2)))
    assert (spot, "contained-within", cap) in flat & history


def test_evidence_follows_a_resize_and_a_change_of_colour():
    first, light, dark = "#dc3232", "#5ab450", "#3c8238"
    coats = painted((first, (2, 2, 12, 12)), (dark, (2, 5, 12, 9)), (light, (2, 2, 12, 3)))
    v1([*(put(0, 0, stage) for stage in coats), resize(20, 15)], np.zeros((16, 16, 4), np.uint8))
    assert (dark, "derives-from", light) in meaning("a.json") - meaning(save("a.png", coats[-1]))
