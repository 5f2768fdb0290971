"""Labels follow frames that are redrawn or new, and guard their eyes."""

from pathlib import Path

import numpy as np
import pytest
from characters import BACK, BOY_INKS, FRONT, STEP, painted
from labelled import BLOND, LEFT_EYE, RIGHT_EYE, SIDE, VIEWS, boy, crouching, errors, parts, redrawn, tokens

from helpers import pxl, rgba, save, write


@pytest.mark.parametrize(
    "change",
    [
        crouching,
        lambda plane: plane[:, ::-1],
        lambda plane: crouching(plane, 1)[:, ::-1],
        lambda plane: np.roll(plane, 1, 1),
    ],
    ids=["crouching", "mirrored", "both", "moved"],
)
@pytest.mark.parametrize("name", ["boy_front.png", "boy_duck.png", "boy_victory.png"])
def test_a_redrawn_or_new_frame_keeps_its_labels_and_passes(change, name):
    front = boy()[0]
    expected = change(parts(front))
    image = save(f"art/{name}", change(rgba(front)).copy())
    assert parts(image).tolist() == expected.tolist()
    assert errors(image) == []


def test_a_new_colour_passes_and_its_pixels_are_named_as_unsure():
    image = save(boy()[0], redrawn(FRONT, {"X": [(8, 15), (9, 15)]}))
    run = pxl("validate", "--strict", "--ignore", "recommended", image)
    assert (run.status, "unsure of the part of 2 changed pixels: (8, 15), (9, 15)" in run.err) == (0, True)
    assert "keep the guess with pxl label" in run.err
    assert pxl("show", image, "--json").json["sprites"][0]["unsure"] == [[8, 15], [9, 15]]
    pxl("label", "art")
    assert "unsure" not in pxl("validate", image).err


def test_hair_that_is_repainted_in_new_colours_stays_hair():
    images = boy()
    before = [tokens(image).tolist() for image in images]
    for image, names in zip(images, map(np.array, before)):
        pixels = rgba(image)
        pixels[np.char.startswith(names, "hair")] ^= np.uint8([0, 64, 128, 0])
        save(image, pixels)
    assert [tokens(image).tolist() for image in images] == before
    pxl("label", "art")
    assert [tokens(image).tolist() for image in images] == before


@pytest.mark.parametrize(
    ("view", "rows", "points"),
    [
        ("front", FRONT, LEFT_EYE),
        ("front", FRONT, LEFT_EYE + RIGHT_EYE),
        ("side", SIDE, RIGHT_EYE),
        ("front_walk", STEP, RIGHT_EYE),
    ],
)
def test_an_erased_eye_is_one_finding_in_any_view(view, rows, points):
    boy()
    write("pxl.toml", '[validate]\nselect = ["recommended"]\n')
    assert errors() == []
    image = save(f"art/boy_{view}.png", redrawn(rows, {"S": points}))
    assert errors() == errors(image) == errors("art/boy.labels.pxl") == ["lost_anchor"]
    assert pxl("validate", "--accept").status == 0
    assert errors() == []


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("boy_front.png", {"S": [(5, 8), (6, 8), (11, 8), (12, 8)], "#": [(5, 9), (6, 9), (11, 9), (12, 9)]}),
        ("boy_front.png", {"E": [(5, 8), (5, 9)], "W": [(6, 8), (6, 9)]}),
        ("boy_front.png", {"X": [(6, 8), (6, 9), (11, 8), (11, 9)]}),
        ("boy_blink.png", {"S": LEFT_EYE + RIGHT_EYE}),
    ],
    ids=["lids", "a glance", "another eye colour", "a new blink"],
)
def test_honest_changes_to_the_eyes_pass(name, changes):
    boy()
    assert errors(save(f"art/{name}", redrawn(FRONT, changes)), "--ignore", "recommended") == []


@pytest.mark.parametrize(
    ("points", "level"),
    [
        ([(5, 8), (6, 8)], "notes"),
        ([(5, 8), (6, 8), (11, 8), (12, 8)], "notes"),
        ([(5, 9), (6, 9)], "errors"),
        ([(6, 8), (6, 9), (11, 8), (11, 9)], "errors"),
    ],
    ids=["one narrowed", "both narrowed", "only lashes left", "no pupils left"],
)
def test_an_eye_that_still_shows_is_only_a_note(points, level):
    image = save(boy()[0], redrawn(FRONT, {"S": points}))
    report = pxl("validate", "--strict", "--json", image).json
    assert [finding["type"] for finding in report[level]] == ["lost_anchor"]
    assert report["valid"] == (level == "notes")


@pytest.mark.parametrize(("optional", "expected"), [("true", []), ("false", ["not_paired"])])
def test_a_narrowed_eye_breaks_only_a_pair_that_was_demanded(optional, expected):
    inks = {"skin": BOY_INKS["S"], "eye-left": BOY_INKS["E"], "eye-right": BOY_INKS["E"]}
    pair = f'{{ type: "paired-with", target: "eye-right", optional: {optional} }}'
    write(
        "face.labels.pxl",
        f"""{{ type: "labels", name: "face", version: 1, images: ["face.png"], palette: "face" }}
        {{ type: "palette", name: "face", colors: {inks}, roles: {{ "eye-left": "anchor", "eye-right": "anchor" }},
           relationships: {{ "eye-left": {pair} }} }}
        {{ type: "sprite", name: "face", palette: "face", legend: {{ s: "skin", l: "eye-left", r: "eye-right" }},
           map: ["ssssssss", "sllssrrs", "sllssrrs", "ssssssss"] }}""",
    )
    image = save("face.png", painted("SSSSSSSS SSSSSEES SEESSEES SSSSSSSS"))
    assert errors(image) == expected
    assert pxl("label", image).status == 0
    assert errors(image) == expected


def test_views_that_are_added_later_need_no_refresh():
    boy(views=["front"])
    back, side = save("art/boy_back.png", painted(BACK)), save("art/boy_side.png", painted(SIDE))
    assert errors("art") == []
    assert (parts(back)[22, 5], parts(back)[10, 5], parts(side)[8, 12]) == ("shoes", "hair", "eye")


def test_only_naming_its_image_accepts_an_erased_eye():
    front, back, *_ = boy()
    save(front, redrawn(FRONT, {"S": LEFT_EYE}))
    assert "keeps its old labels" in pxl("label", "art").said
    assert pxl("edit", back, "--rename", "shoes=boots").status == 0
    assert errors(front) == ["lost_anchor"]
    assert "boots" in parts(front)
    assert "pxl label" in pxl("edit", front, "--piece", "8,3=hat").said
    assert pxl("label", front).status == 0
    assert errors(front) == []


def test_a_stated_relationship_is_never_dropped_by_a_refresh():
    front = boy()[0]
    assert pxl("edit", front, "--relate", "pupil:adjacent-to:eye").status == 0
    save("art/boy_front_jump.png", crouching(redrawn(FRONT, {"S": LEFT_EYE + RIGHT_EYE, "E": [(8, 11)]})))
    assert pxl("label", "art").status == 0
    assert "adjacent-to" in Path("art/boy.labels.pxl").read_text()


def test_a_part_of_ones_own_is_dyed_in_a_view_where_it_was_repainted():
    front, back, *_ = boy()
    assert pxl("edit", front, "--rename", "hair=mane").status == 0
    save(back, painted(BACK, BLOND))
    assert pxl("recolor", back, "--set", "mane=#2040e0", "-o", "blue.png").status == 0
    mane = rgba("blue.png")[parts(back) == "mane"].astype(int)
    assert len(mane) > 50
    assert (mane[:, 2] > mane[:, 0]).all()


@pytest.mark.parametrize("name", ["boy", "lad"], ids=["original", "swap"])
def test_frames_in_new_colours_keep_their_labels_by_place(name):
    expected = [parts(image).tolist() for image in boy()]
    for view, rows in VIEWS.items():
        save(f"art/lad_{view}.png", painted(rows, BOY_INKS | {"T": "#d03090", "t": "#902060"}))
    assert pxl("label", "art").status == 0
    # Few old colours are left by which to tell the views apart, and the boots share the hair's new colours.
    inks = {"H": "#c7a900", "h": "#746e0d", "G": "#ffd100", "S": "#805838", "s": "#604028", "#": "#101040"}
    inks |= {"T": "#20a0a0", "t": "#107070"}
    images = [save(f"art/{name}_{view}.png", painted(rows, BOY_INKS | inks)) for view, rows in VIEWS.items()]
    assert [parts(image).tolist() for image in images] == expected
    assert errors(*images) == []


@pytest.mark.parametrize("view", ["front", "front_walk"])
def test_an_anchor_with_a_new_name_stays_guarded(view):
    front = boy()[0]
    run = pxl("edit", front, "--piece", "6,8=glasses")
    assert (run.status, "no longer an anchor" in run.err, errors("art")) == (0, False, [])
    assert errors(save(f"art/boy_{view}.png", redrawn(VIEWS[view], {"S": [(6, 8), (6, 9)]}))) == ["lost_anchor"]


def test_an_anchor_that_becomes_a_material_is_reported():
    assert '"pupil" are no longer an anchor' in pxl("edit", boy()[0], "--piece", "6,8=hair").err
