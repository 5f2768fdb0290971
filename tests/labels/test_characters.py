"""Which images are one character, and that a file reads the same in any call."""

import re
from pathlib import Path

import numpy as np
import pytest
from characters import BACK, BOY_INKS, FRONT, GIRL_INKS, STEP, painted
from labelled import boy, parts, tokens

import pxl as api

from helpers import CORPUS, needs_corpus, pxl, rgba, save, write

FRAMES = [painted(rows) for rows in (FRONT, STEP, BACK)]


def groups():
    assert pxl("label", ".").status == 0
    return sorted(len(re.findall(r'\.png"', path.read_text())) for path in Path().rglob("*.labels.pxl"))


@pytest.mark.parametrize(
    "names",
    [
        ["boy_front", "boy_front_walk.001", "boy_back"],
        ["boy/idle/1", "boy/run/1", "boy/run/2"],
        ["BoyDown", "BoyWalkDown", "BoyUp"],
        ["walk_1", "walk_2", "walk_3"],
        ["boy", "boy_victory", "boy-back"],
    ],
)
def test_names_that_differ_by_view_action_or_frame_are_one_character(names):
    for name, pixels in zip(names, FRAMES):
        save(f"art/{name}.png", pixels)
    assert groups() == [3]


@pytest.mark.parametrize(("views", "expected"), [(["back", "front"], [1, 1]), (["back", "front", "side"], [3])])
def test_a_side_view_joins_a_front_and_a_back_that_are_unlike(views, expected):
    back = painted(BACK)
    front = painted(FRONT, GIRL_INKS | {"T": "#a040c0", "t": "#702890"})
    pictures = {"back": back, "front": front, "side": np.hstack([back[:, :9], front[:, 9:]])}
    for view in views:
        save(f"art/jester_{view}.png", pictures[view])
    assert groups() == expected


def test_unlike_images_are_joined_on_request():
    images = [save("boy.png", painted(FRONT)), save("disguise.png", painted(BACK, GIRL_INKS))]
    assert "Labelled the parts of 1 character" in pxl("label", "--join", *images).said
    assert groups() == [2]


@pytest.mark.parametrize("folder", ["tiles", "art/cast"])
def test_numbers_that_lie_far_apart_are_no_frames(folder):
    for number, pixels in zip((87, 99, 110), FRAMES):
        save(f"{folder}/tile-{number}.png", pixels)
    assert groups() == [1, 1, 1]


def test_different_people_with_like_names_and_colours_are_not():
    for number, shirt in enumerate([BOY_INKS["T"], BOY_INKS["S"], "#a040c0"], 1):
        rows = (FRONT, STEP, FRONT.replace("G", "H"))[number - 1]
        save(f"npc_{number}.png", painted(rows, BOY_INKS | {"T": shirt}))
    assert groups() == [1, 1, 1]


@needs_corpus
def test_three_villagers_of_one_pack_are_corrected_apart():
    images = [
        write(name, (CORPUS / "characters" / name).read_bytes())
        for name in ("kenney_085.png", "kenney_088.png", "kenney_099.png")
    ]
    before = [tokens(image).tolist() for image in images[1:]]
    assert pxl("edit", images[0], "--piece", "7,3=mane").status == 0
    assert [tokens(image).tolist() for image in images[1:]] == before
    assert groups() == [1, 1, 1]


def test_a_file_reads_the_same_whichever_others_are_in_the_call():
    front, back = save("boy_front.png", FRAMES[0]), save("boy_back.png", FRAMES[2])
    girl = save("girl.png", painted(STEP, GIRL_INKS))
    alone = pxl("show", back, "--json").json["sprites"]
    assert pxl("show", back, front, girl, "--json").json["sprites"][:1] == alone
    pxl("scale", front, "--by", 0.5), pxl("recolor", back, "--hues", 3)
    assert pxl("show", back, "--json").json["sprites"] == alone


@pytest.mark.parametrize("is_labelled", [False, True])
def test_a_colour_is_mapped_alike_in_every_frame(is_labelled):
    images = [save(f"walk_{number}.png", pixels) for number, pixels in enumerate(FRAMES)]
    if is_labelled:
        pxl("label", ".")
    became = set()
    for image in images:
        pxl("recolor", image, "--to-palette", "pico8", "-o", "out/")
        became |= set(zip(tokens(image).ravel().tolist(), map(bytes, rgba(f"out/{image}").reshape(-1, 4))))
    assert len(became) == len({token for token, _ in became})


def test_a_list_of_files_is_one_character():
    images = [save("a.png", FRAMES[0]), save("elsewhere/b.png", FRAMES[2])]
    front, back = api.analyze(images).drawings
    assert (front.name, back.name, front.tokens) == ("a", "b", back.tokens)
    with pytest.raises(api.PxlError, match="one image or more"):
        api.analyze([])


def test_a_list_of_labelled_files_is_recoloured_by_its_labels():
    images = boy()
    for image, drawing in zip(images, api.recolor(images, {"hair": "#0f0"}).drawings, strict=True):
        assert np.array_equal((drawing.pixels != rgba(image)).any(-1), parts(image) == "hair")


@pytest.mark.parametrize("suffix", [".png", ".pxl"])
def test_lookalikes_are_mapped_onto_a_palette_alike_whatever_their_names(suffix):
    frames = {
        "contact": painted(FRONT),
        "passing": painted(STEP),
        "recoil": painted(FRONT.replace("G", "H").replace("l", "t")),
    }
    for name, pixels in frames.items():
        save(f"art/{name}.png", pixels)
        assert pxl("import", f"art/{name}.png", "--analyze").status == 0
    assert (
        pxl("recolor", *(f"art/{name}{suffix}" for name in frames), "--to-palette", "gameboy", "-o", "out/").status == 0
    )
    pairs = set()
    for name, pixels in frames.items():
        mapped = api.load(f"out/{name}{suffix}").pixels
        pairs |= set(zip(map(bytes, pixels.reshape(-1, 4)), map(bytes, mapped.reshape(-1, 4))))
    assert len(pairs) == len({old for old, _ in pairs})
