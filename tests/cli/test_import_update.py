"""`pxl import --update` keeps what a person wrote."""

from pathlib import Path

import numpy as np
import pytest
from artwork import FACE, SLIME, drawn, edited, roles, save_gif, tokens_at

from helpers import EXAMPLES, INKS, picture, pxl, save, write

MOVED = edited(SLIME, g=[(3, 4), (8, 4)], k=[(3, 5), (8, 5)])


def text(name="a.pxl"):
    return Path(name).read_bytes().decode()


def corrected(*flags, image="a.png"):
    pxl("import", image if Path(image).exists() else save(image, SLIME), "--analyze", *flags)
    mine = text().replace("green", "goo").replace("detail", "eye").replace('"highlight"', '"fill"')
    write("a.pxl", "// Mine.\n" + mine.replace("  size:", "  // Keep it small.\n  size:"))


def update(pixels, name="a.png"):
    run = pxl("import", save(name, pixels) if name.endswith("png") else save_gif(name, pixels), "--update")
    assert run.status == 0, run.said
    return run


@pytest.mark.parametrize("style", ["regions", "map"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_moved_eyes_keep_names_roles_comments_and_line_ends(style, line_end):
    corrected("--style", style)
    write("a.pxl", text().replace("\n", line_end))
    update(MOVED)
    assert np.array_equal(drawn("a.pxl"), MOVED)
    assert tokens_at("a.pxl", (3, 5), (8, 5)) == ["eye-left", "eye-right"]
    assert roles("a.pxl")["goo-highlight"] == "fill"
    assert "// Mine." in text() and "// Keep it small." in text()
    assert text().count("\n") == text().count(line_end)
    assert ("map:" in text()) == (style == "map")
    assert pxl("validate", "--strict", "a.pxl").status == 0


def test_an_unchanged_picture_changes_nothing():
    corrected()
    before = text()
    assert "Saved" not in update(picture(SLIME)).said
    assert text() == before


def test_a_recoloured_shade_changes_one_value():
    corrected()
    before, pixels = text(), picture(SLIME)
    pixels[(pixels == INKS["d"]).all(-1)] = 0x20, 0x60, 0x50, 255
    assert "1 sprite changed" in update(pixels).said
    assert text() == before.replace("#327846", "#206050")


def test_a_new_colour_gets_a_token_and_a_role():
    corrected()
    update(edited(SLIME, r=[(5, 6), (6, 6)]))
    assert roles("a.pxl")[tokens_at("a.pxl", (5, 6))[0]] == "anchor"


def test_an_edit_that_breaks_a_relationship_is_written_and_reported():
    corrected()
    pixels = edited(SLIME, g=[(3, 4)], k=[(3, 5)])
    assert "not_paired" in update(pixels).said
    assert np.array_equal(drawn("a.pxl"), pixels)


def frames():
    return [one["sprite"] for one in pxl("show", "a.pxl", "--json").json["animations"][0]["frames"]]


def test_frames_come_and_go():
    first, third = picture(SLIME), edited(SLIME, l=[(7, 1)])
    corrected(image=str(save_gif("a.gif", [first, MOVED])))
    update([first, MOVED, third], "a.gif")
    assert frames() == ["a-0", "a-1", "a-2"]
    assert np.array_equal(drawn("a.pxl", "-s", "a-2"), third)
    update([third, first], "a.gif")
    assert frames() == ["a-2", "a-0"] and "a-1" not in text()
    update([first], "a.gif")
    assert frames() == ["a-0"]
    assert pxl("validate", "--strict", "a.pxl").status == 0


def test_renamed_frames_keep_their_names_when_others_come_and_go():
    first, third = picture(SLIME), edited(SLIME, l=[(7, 1)])
    corrected(image=str(save_gif("a.gif", [first, MOVED])))
    write("a.pxl", text().replace("a-0", "idle").replace("a-1", "duck"))
    update([first, MOVED, third], "a.gif")
    assert frames() == ["idle", "duck", "a-2"]
    update([first, third], "a.gif")
    assert frames() == ["idle", "a-2"]


def test_a_renamed_sprite_and_region_are_kept():
    corrected()
    head, _, sprite = text().partition('type: "sprite"')
    write("a.pxl", head + _ + sprite.replace('name: "a"', 'name: "blob"').replace("goo: {", 'body: { token: "goo",'))
    update(MOVED)
    assert 'name: "blob"' in text() and "body: {" in text()
    assert np.array_equal(drawn("a.pxl"), MOVED)


def test_hand_written_shapes_that_the_edit_does_not_touch_stay_as_written():
    write("hero.pxl", before := (EXAMPLES / "hero.pxl").read_text("utf-8"))
    pixels = drawn("hero.pxl").copy()
    pixels[16, 15:17], pixels[15, 15:17] = pixels[15, 15:17].copy(), pixels[16, 15:17].copy()
    update(pixels, "hero.png")
    assert np.array_equal(drawn("hero.pxl"), pixels)
    assert text("hero.pxl") == before.replace("rect: [15, 15, 2, 1]", "rect: [15, 16, 2, 1]")


def test_a_new_silhouette_for_hand_written_source():
    write("hero.pxl", (EXAMPLES / "hero.pxl").read_text("utf-8"))
    pixels = np.roll(drawn("hero.pxl"), 1, 1)
    update(pixels, "hero.png")
    assert np.array_equal(drawn("hero.pxl"), pixels)
    assert tokens_at("hero.pxl", (8, 23), (24, 23)) == ["left-hand", "right-hand"]
    run = pxl("validate", "--strict", "hero.pxl")
    assert run.status == 0, run.said


def test_a_shared_palette_is_not_changed():
    pxl("import", save("a.png", SLIME), "--analyze", "--palette-out", "p.pxl", "-o", "a.pxl")
    update(MOVED)
    before = text(), text("p.pxl")
    run = pxl("import", save("a.png", edited(SLIME, r=[(5, 6)])), "--update")
    assert run.status == 1 and "#dc3232" in run.err
    assert (text(), text("p.pxl")) == before


@pytest.mark.parametrize("source", ["", "{ type: ", '{type: "palette", name: "p", colors: {a: "#000"}}'])
def test_a_source_with_nothing_to_update_is_left_alone(source):
    write("a.pxl", source)
    assert pxl("import", save("a.png", SLIME), "--update").status == 1
    assert text() == source


def test_a_pupil_that_left_its_eye_is_not_covered_up():
    pxl("import", save("a.png", FACE), "--analyze")
    assert "not_contained" in update(edited(FACE, w=[(4, 4)], b=[(4, 7)])).said


def test_an_eye_and_its_pupil_move_together():
    pxl("import", save("a.png", FACE), "--analyze")
    pixels = picture(FACE)
    pixels[2:10] = np.roll(pixels[2:10], 2, 0)
    update(pixels)
    assert pxl("validate", "--strict", "a.pxl").status == 0


def test_a_background_becomes_a_region():
    regions = "regions: {s: {points: [[0, 0]]}}"
    write(
        "a.pxl", f'{{type: "sprite", name: "a", size: [3, 1], palette: {{s: "#f6c9a0"}}, background: "s", {regions}}}'
    )
    update(picture("s.s"))
    assert np.array_equal(drawn("a.pxl"), picture("s.s"))


DOT = '{type: "sprite", name: "dot", palette: {r: "#dc3232"}, legend: {r: "r"}, map: ["r."]}\n'
FLIPPED = '{type: "sprite", name: "left", source: "dot", transform: ["mirror-h"]}\n'


@pytest.mark.parametrize(
    ("source", "count", "cause"),
    [
        (DOT + FLIPPED.replace("left", "a"), 1, '"a" computes its pixels'),
        (DOT.replace('"dot"', '"a", transform: ["mirror-h"]'), 1, '"a" computes its pixels'),
        (DOT + FLIPPED, 2, '"left" cannot be updated'),
        (DOT + FLIPPED + '{type: "animation", name: "a", frames: ["dot", "left", "dot"]}', 3, "computes its frames"),
        (DOT + '{type: "animation", name: "a", keyframes: {from: {sprite: "dot"}}}', 2, "computes its frames"),
        (DOT + '{type: "variant", name: "a", base: "dot", palette: {r: "#00f"}}', 1, '"a" computes its pixels'),
    ],
)
def test_what_is_computed_is_not_updated(source, count, cause):
    write("a.pxl", source)
    run = pxl("import", save_gif("a.gif", [picture(row) for row in ["rr", ".r", "rg"][:count]]), "--update")
    assert run.status == 1 and cause in run.err, run.said
    assert text() == source


def test_a_still_picture_updates_the_sprite_of_its_name_and_not_the_animation_that_plays_it():
    blink = '{type: "animation", name: "blink", frames: ["dot", "a"]}\n'
    write("a.pxl", DOT + DOT.replace("dot", "a") + blink)
    update(picture(".r"))
    assert np.array_equal(drawn("a.pxl", "-s", "a"), picture(".r"))
    assert text().startswith(DOT) and frames() == ["dot", "a"]


def test_a_sprite_with_no_regions_yet_gets_its_first():
    write("a.pxl", '{ type: "sprite", name: "a", size: [2, 1], palette: { skin: "#f6c9a0" } }')
    update(picture("s."))
    assert np.array_equal(drawn("a.pxl"), picture("s."))


def test_an_anchor_that_was_painted_over_is_not_left_beneath():
    corrected()
    update(edited(SLIME, r=[(x, y) for x in range(2, 10) for y in (3, 4, 5)]))
    assert "hidden_anchor" not in pxl("validate", "a.pxl").out
    assert '"eye-left": { points' not in text()
