"""Images checked against a palette."""

import numpy as np
import pytest
from artwork import FACE, SLIME, edited, save_gif

from helpers import picture, pxl, save, write

CROOKED = edited(SLIME, g=[(3, 4)], k=[(3, 5)])
FACE_PALETTE = """{ type: "palette", name: "face",
  colors: { outline: "#181425", skin: "#f6c9a0", eye: "#fff", pupil: "#2850dc" },
  relationships: { pupil: { type: "contained-within", target: "eye" } } }"""
TWO_WHITES = FACE_PALETTE.replace("skin:", 'tooth: "#fff", skin:').replace("eye", "patch")


def found(*arguments):
    errors = pxl("validate", "--strict", "--json", *arguments).json["errors"]
    return [(error["type"], error.get("sprite")) for error in errors]


@pytest.mark.parametrize(
    ("art", "change", "rule"),
    [
        (FACE, edited(FACE, w=[(4, 4)], b=[(4, 7)]), "not_contained"),
        (SLIME, CROOKED, "not_paired"),
        (SLIME, edited(SLIME, k=[(3, 5)]), "not_paired"),
        (SLIME, edited(SLIME, g=[(3, 4)]), "missing_partner"),
        (SLIME, edited(SLIME, r=[(5, 7)]), "off_palette"),
    ],
)
def test_a_slip_is_caught_by_the_imported_palette(art, change, rule):
    pxl("import", save("a.png", art), "--analyze", "--palette-out", "p.pxl")
    assert found("a.png", "--palette", "p.pxl") == []
    assert (rule, "a") in found(save("a.png", change), "--palette", "p.pxl")


def test_a_slip_is_caught_and_its_frame_named_where_other_frames_have_no_eyes():
    front, back = picture(SLIME), edited(SLIME, g=[(3, 4), (8, 4)])
    side = edited(SLIME, g=[(3, 4)])
    save("a.png", np.hstack([front, back, side, front]))
    pxl("import", "a.png", "--grid", "12x11", "--analyze", "--palette-out", "p.pxl")
    assert found("a.png", "--grid", "12x11", "--palette", "p.pxl") == []
    save("a.png", np.hstack([front, back, side, CROOKED]))
    assert found("a.png", "--grid", "12x11", "--palette", "p.pxl") == [("not_paired", "a-3")]


def test_tokens_that_cannot_be_told_apart_are_reported():
    write("p.pxl", TWO_WHITES)
    assert found(save("a.png", FACE), "--palette", "p.pxl") == [("unchecked", "a")]


def test_what_cannot_be_checked_is_told_once_for_a_sheet():
    write("p.pxl", TWO_WHITES)
    run = pxl("validate", save("a.png", np.hstack([picture(FACE)] * 3)), "--grid", "16x12", "--palette", "p.pxl")
    assert run.out.count("[unchecked]") == 1
    assert "likewise in 2 other frames" in run.out


def test_tokens_of_one_colour_and_ramp_need_no_telling_apart():
    kin = 'relationships: { glint: { type: "derives-from", target: "eye" },'
    write("p.pxl", FACE_PALETTE.replace("skin:", 'glint: "#fff", skin:').replace("relationships: {", kin))
    assert found(save("a.png", FACE), "--palette", "p.pxl") == []
    slipped = save("a.png", edited(FACE, w=[(4, 4)], b=[(4, 7)]))
    assert found(slipped, "--palette", "p.pxl") == [("not_contained", "a")]


def test_an_image_without_a_palette_does_not_pass_in_silence():
    assert found(save("a.png", FACE)) == []
    dusty = picture(FACE)
    dusty[0, 0] = (9, 9, 9, 2)
    assert found(save("a.png", dusty)) == [("faint_pixel", "a")]


def test_a_project_names_palette_grid_and_ignored_frames():
    slipped = edited(FACE, w=[(4, 4)], b=[(4, 7)])
    save("cast/a.png", np.hstack([picture(FACE), slipped, slipped]))
    save("screenshot.png", SLIME)
    write("p.pxl", FACE_PALETTE)
    write("pxl.toml", '[artwork."cast/*.png"]\npalette = "p.pxl"\ngrid = "16x12"\nignore = { not_contained = [1] }')
    for paths in (["."], ["cast/a.png", "screenshot.png"], ["p.pxl"], ["pxl.toml"]):
        assert found(*paths) == [("not_contained", "a-2")], paths


def test_an_anchor_that_flickers():
    frames = [picture(SLIME), edited(SLIME, g=[(3, 4), (8, 4)]), edited(SLIME, l=[(7, 1)])]
    assert set(found(save_gif("a.gif", frames), "--select", "anchor_flicker")) == {("anchor_flicker", "a-1")}


@pytest.mark.parametrize("text", ["", "\n", "// Nothing yet.\n", "[]"])
def test_an_empty_source_is_a_warning(text):
    assert found(write("a.pxl", text)) == [("empty_region", None)]
    assert pxl("validate", "a.pxl").status == 0


@pytest.mark.parametrize(
    ("inks", "rules"),
    [({"l": [(1, 6)]}, ["outline_gap"]), ({"l": [(0, 6)]}, []), ({"l": [(6, 11)]}, ["outline_gap"])],
)
def test_a_break_in_an_outline_but_not_a_spark_outside_it(inks, rules):
    framed = " ".join(["." * 14, *(f".{row}." for row in SLIME.split()), "." * 14])
    pxl("import", save("a.png", framed), "--analyze")
    save("a.png", edited(framed, **inks))
    assert [rule for rule, _ in found("a.png", "--palette", "a.pxl", "--select", "outline_gap")] == rules


@pytest.mark.parametrize(("count", "findings"), [(2, 1), (9, 0)])
def test_a_gradient_is_not_a_slip(count, findings):
    colors = ", ".join(f'c{step}: "#8080{0x80 + step:x}"' for step in range(count))
    write("p.pxl", f'{{type: "palette", name: "p", colors: {{{colors}}}}}')
    assert len(found("p.pxl", "--select", "similar_colors")) == findings


def test_the_role_picture_of_a_long_sheet_runs_on_in_columns():
    save("a.png", np.hstack([picture(SLIME)] * 32))
    assert pxl("show", "a.png", "--grid", "12x11", "--roles", "-o", "roles.png").status == 0


def test_pixels_of_a_cell_count_from_its_origin():
    palette = write("inks.hex", "181425\n5ab450\n")
    [finding] = pxl("validate", save("a.png", "#g#g g#gr"), "--grid", "2x2", "--palette", palette, "--json").json[
        "warnings"
    ]
    assert (finding["type"], finding["pixels"], finding["origin"]) == ("off_palette", [[1, 1]], [2, 0])


def test_a_guess_fails_no_image_of_a_project_with_old_palettes():
    pxl("import", save("a.png", SLIME), "--analyze", "--palette-out", "palettes/a.pxl")
    write("pxl.toml", '[artwork]\n"a.png" = { palette = "palettes/a.pxl" }\n')
    report = pxl("validate", "--strict", "--json", save("a.png", CROOKED)).json
    assert (report["errors"], [note["type"] for note in report["notes"]]) == ([], ["not_paired"])
