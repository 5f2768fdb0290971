"""What the analyser makes of characters and things that its network never saw."""

from pathlib import Path

import numpy as np
import pytest
from artwork import SLIME, drawn, roles, save_gif, shown
from characters import BACK, BOY_INKS, FRONT, GIRL_INKS, POTION, POTION_INKS, STEP, painted
from image_files import aseprite, cel, layer

from pxl.analysis.analyzer import infer_roles
from pxl.semantics.parts import part_of

from helpers import picture, pxl, save, write

BOY, GIRL, FLASK = painted(FRONT), painted(FRONT, GIRL_INKS), painted(POTION, POTION_INKS)
BOY_TOKENS = {
    (5, 0): "outline", (8, 7): "skin", (8, 12): "skin-shadow", (3, 3): "hair", (15, 3): "hair-shadow",
    (7, 2): "hair-highlight", (7, 14): "shirt", (7, 17): "shirt-shadow", (5, 19): "legs", (7, 19): "legs-shadow",
    (5, 22): "shoes", (7, 22): "shoes-shadow", (5, 8): "eye-left", (12, 8): "eye-right", (6, 8): "pupil",
}  # fmt: skip
# The outline round his hair is dark red, and that round his shirt dark blue.
_LINES = [row.replace("#", "r" if y < 8 else "b" if 13 <= y < 16 else "#") for y, row in enumerate(FRONT.split())]
TINTED = painted(" ".join(_LINES), BOY_INKS | {"r": "#581818", "b": "#182860"})
HAIR, SHIRT, SKIN = (3, 3), (7, 14), (2, 16)


def names(analysis, frame=0):
    """Each pixel's token, as `[x, y]`."""
    return np.array([*analysis.palette.colors, ""])[analysis.maps[frame].T]


def links(analysis):
    return {str(link) for link in analysis.palette.relationships}


def failures(*arguments):
    return {error["type"] for error in pxl("validate", "--strict", "--json", *arguments).json["errors"]}


def test_a_boy_reads_as_an_artist_would_write_him():
    analysis = infer_roles([BOY], "boy")
    assert {point: names(analysis)[point] for point in BOY_TOKENS} == BOY_TOKENS
    assert set(analysis.palette.colors) == set(BOY_TOKENS.values())
    assert {name for name, role in analysis.palette.roles.items() if role == "anchor"} == {
        "eye-left",
        "eye-right",
        "pupil",
    }
    assert links(analysis) >= {
        "eye-left paired-with eye-right",
        "eye-right contained-within skin",
        "hair-shadow derives-from hair",
        "shoes-shadow derives-from shoes",
    }


def test_a_coloured_outline_derives_from_its_material():
    analysis = infer_roles([TINTED], "")
    assert (names(analysis)[5, 0], analysis.palette.roles["hair-outline"]) == ("hair-outline", "boundary")
    assert "hair-outline derives-from hair" in links(analysis)


def test_a_potion_keeps_colour_names_and_a_creature_gets_its_eyes():
    potion, slime = infer_roles([FLASK], ""), infer_roles([picture(SLIME)], "")
    assert {part_of(name) for name in potion.palette.colors} == {"outline", None}
    assert [names(potion)[point] for point in ((5, 9), (9, 9))] == ["red", "red-shadow"]
    assert potion.palette.roles[names(potion)[2, 8]] == "anchor"  # This is the glint.
    assert [names(slime)[x, 4] for x in (0, 3, 5, 8)] == ["outline", "eye-left", "green", "eye-right"]


def test_the_frames_of_one_character_share_their_tokens_from_behind_too():
    analysis = infer_roles([BOY, painted(STEP), painted(BACK)], "")
    assert set(analysis.palette.colors) == set(BOY_TOKENS.values())
    assert [names(analysis, 2)[point] for point in ((8, 7), SHIRT, SKIN)] == ["hair", "shirt", "skin"]


@pytest.mark.parametrize("is_cut", [True, False])
def test_two_characters_that_share_a_colour_need_not_share_its_name(is_cut):
    gap = np.zeros_like(BOY)
    analysis = infer_roles([BOY, GIRL] if is_cut else [np.hstack([BOY, gap, GIRL])], "")
    boy, girl = names(analysis), names(analysis, 1) if is_cut else names(analysis)[2 * BOY.shape[1] :]
    assert analysis.palette.colors[boy[HAIR]] == analysis.palette.colors[girl[SHIRT]]
    assert [part_of(one[point]) for one in (boy, girl) for point in (HAIR, SHIRT)] == ["hair", "shirt"] * 2
    assert (boy[SKIN], girl[SKIN]) == ("skin", "skin")
    assert boy[HAIR] != girl[HAIR]


def test_files_of_one_character_share_a_reading_and_others_are_as_if_alone():
    for name, pixels in {"boy_front": BOY, "boy_back": painted(BACK), "girl": GIRL, "potion": FLASK}.items():
        save(f"art/{name}.png", pixels)
    write("art/torn.png", b"\x89PNG")
    pxl("import", "art", "--analyze", "-o", "all/")
    front, back = (
        {one["name"]: one["color"] for one in shown(f"all/boy_{side}.pxl")["tokens"]} for side in ("front", "back")
    )
    assert back == {name: color for name, color in front.items() if part_of(name) != "eye"}
    assert np.array_equal(drawn("all/boy_back.pxl"), painted(BACK))
    assert failures("all", "--select", "unused_token") == set()
    for name in ("girl", "potion"):
        pxl("import", f"art/{name}.png", "--analyze", "-o", "alone/")
        assert Path(f"all/{name}.pxl").read_bytes() == Path(f"alone/{name}.pxl").read_bytes()


def test_a_tile_and_a_large_picture_get_no_faces():
    tile = np.where(BOY[..., 3:] > 0, BOY, np.roll(BOY, 9, 1))[2:20, 3:15].copy()
    tile[tile[..., 3] == 0] = 90, 160, 90, 255
    for pixels in (tile, np.tile(tile, (20, 30, 1))):
        analysis = infer_roles([pixels], "")
        assert {part_of(name) for name in analysis.palette.colors} <= {"outline", None}
        assert np.array_equal(analysis.drawings()[0].pixels, pixels)


def test_a_figure_on_a_backdrop_is_read_without_it():
    pixels = np.pad(BOY, ((4, 4), (4, 4), (0, 0)))
    pixels[pixels[..., 3] == 0] = 255
    found = names(infer_roles([pixels], ""))
    assert [found[0, 0], found[7, 7], found[9, 12]] == ["backdrop", "hair", "eye-left"]


def test_a_layer_name_and_a_given_name_win():
    head, body = "ssssss ssssss ssssss", "bbbbbb bbbbbb ssssss"
    write("a.aseprite", aseprite((8, 8), [layer("Mask"), layer("Apron"), cel(0, head), cel(1, body, y=3)]))
    sprite = shown("a.aseprite")
    found = [sprite["tokens"][sprite["map"][y][2]]["name"] for y in (1, 3, 5)]
    assert [name.partition("-")[0] for name in found] == ["mask", "apron", "apron"]
    write("p.pxl", f'{{ type: "palette", name: "p", colors: {{ ginger: "{BOY_INKS["H"]}" }} }}')
    pxl("import", save("boy.png", BOY), "--analyze", "--palette", "p.pxl")
    assert {"ginger", "ginger-shadow", "skin"} <= roles("boy.pxl").keys()
    assert [one["name"] for one in shown("boy.pxl")["tokens"] if one["color"].startswith(BOY_INKS["H"])] == ["ginger"]


def test_a_palette_whose_colours_serve_two_parts_finds_both_in_a_new_frame():
    pxl("import", save("boy.png", BOY), "--analyze", "--palette-out", "p.pxl")
    for rows in (STEP, BACK):
        assert failures(save("new.png", painted(rows)), "--palette", "p.pxl") == set()
        sprite = pxl("show", "new.png", "--palette", "p.pxl", "--json").json["sprites"][0]
        assert [sprite["tokens"][sprite["map"][y][5]]["name"] for y in (3, 21)] == ["hair", "shoes"]


def with_dark_eyes(rows):
    return rows.replace("WE", "S#").replace("EW", "#S")


def eyes_on_the_shirt(rows):
    return without_eyes(rows).replace("#TT#TTTTTTtt#tt#", "#TT#T#TTT#tt#tt#")


def without_eyes(rows):
    return rows.replace("WE", "SS").replace("EW", "SS")


@pytest.mark.parametrize(
    "slip",
    [without_eyes, eyes_on_the_shirt, lambda rows: with_dark_eyes(rows.replace("WE", "SS"))],
    ids=["erased", "moved off the face", "one erased"],
)
def test_eyes_in_the_colour_of_the_outline_are_missed_when_they_go(slip):
    frames = [painted(with_dark_eyes(rows)) for rows in (FRONT, STEP)]
    pxl("import", save_gif("walk.gif", frames), "--analyze", "--palette-out", "p.pxl")
    assert failures(save("new.png", frames[1][:, ::-1]), "--palette", "p.pxl") == set()
    assert failures(save("new.png", painted(slip(STEP))), "--palette", "p.pxl") & {"missing_partner", "not_contained"}


def test_a_guessed_detail_is_not_held_against_the_art():
    colors = {"outline": "#", "red-detail": "H", "red": "H", "detail": "W"} | {f"c{ink}": ink for ink in "hGSsTtLlE"}
    inks = {name: BOY_INKS[ink] for name, ink in colors.items()}
    meaning = """roles: { "red-detail": "anchor" },
      relationships: { detail: { type: "contained-within", target: "red-detail" } }"""
    write("p.pxl", f'{{ type: "palette", name: "p", colors: {inks}, {meaning} }}')
    assert failures(save("boy.png", BOY), "--palette", "p.pxl") == set()
