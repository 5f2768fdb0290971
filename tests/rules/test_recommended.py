"""The rules that need no set-up: each finds its mistake in an image, and leaves alone what artists do on purpose."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pxl.services.check.checker import Checker, check_paths
from pxl.services.requests import Selection, Workspace

from helpers import INKS, picture, pxl, save, write

HERO = """
    ................
    ....########....
    ...#llgggggg#...
    ...#lggggggg#...
    ...#gssssssg#...
    ...#gsbssbsg#...
    ...#gssssssg#...
    ...#gssssssd#...
    ...#gggggggd#...
    ...#gggggggd#...
    ...#gggggggd#...
    ...#ggggggdd#...
    ...#dddddddd#...
    ....########....
    ................
    ................
"""
CLEAR, GREEN, SKIN = INKS["."], INKS["g"], INKS["s"]


def hero(*changes):
    pixels = picture(HERO)
    for x, y, color in changes:
        pixels[y, x] = color
    return pixels


def found(*paths):
    report = pxl("validate", "--json", "--select", "recommended", *paths).json
    return report["errors"] + report["warnings"] + report["notes"]


def spots(*paths):
    return [(one["type"], [tuple(pixel) for pixel in one.get("pixels", [])]) for one in found(*paths)]


def on_backdrop(color):
    pixels = hero()
    pixels[pixels[..., 3] == 0] = color
    return pixels


def resized(side, method, pixels=None):
    return np.array(Image.fromarray(hero() if pixels is None else pixels).resize((side, side), method))


def walk(second, count=4):
    for number in range(1, count + 1):
        save(f"walk_{number}.png", second if number == 2 else hero((5 + number, 11, INKS["d"])))
    return "walk_2.png"


@pytest.mark.parametrize(
    ("rule", "changes"),
    [
        ("faint_pixel", [(2, 5, (200, 0, 0, 3))]),
        ("stray_alpha", [(2, 5, (60, 40, 40, 90))]),
        ("near_color", [(7, 9, (91, 180, 82, 255))]),
        ("speck", [(0, 15, GREEN), (1, 15, GREEN)]),
        ("hole", [(7, 9, CLEAR)]),
        ("broken_outline", [(3, 9, GREEN)]),
        ("odd_color", [(8, 13, INKS["r"])]),
    ],
)
def test_a_mistake_is_one_finding_with_its_pixels(rule, changes):
    assert spots(save("hero.png", hero(*changes))) == [(rule, [change[:2] for change in changes])]


@pytest.mark.parametrize(
    "changes",
    [
        pytest.param([], id="nothing"),
        pytest.param([(x, y, (0, 0, 0, 20)) for x in range(3, 13) for y in (14, 15)], id="a faint shadow"),
        pytest.param([(x, 14, (0, 0, 0, 100)) for x in range(3, 13)], id="a shadow"),
        pytest.param([(0, 0, GREEN), (14, 3, GREEN), (1, 8, GREEN)], id="sparks"),
        pytest.param([(7, 9, INKS["r"])], id="a gem"),
        pytest.param([(6, 13, SKIN), (9, 13, SKIN)], id="open feet"),
        pytest.param([(3, 9, SKIN), (12, 9, SKIN)], id="two hands"),
        pytest.param([(x, 9, (90 + x - 4, 180, 80, 255)) for x in range(5, 11)], id="a gradient"),
        pytest.param(
            [(7, 9, CLEAR), *((7 + x, 9 + y, INKS["#"]) for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1)))], id="a gap"
        ),
    ],
)
def test_what_is_meant_is_left_alone(changes):
    assert found(save("hero.png", hero(*changes))) == []


def test_one_pixel_breaks_a_symmetry():
    half = hero()[:, :8]
    pixels = np.hstack([half, half[:, ::-1]])
    assert found(save("even.png", pixels)) == []
    pixels[9, 5] = INKS["r"]
    assert spots(save("odd.png", pixels)) == [("broken_symmetry", [(5, 9), (10, 9)])]


@pytest.mark.parametrize(("color", "expected"), [(INKS["w"], ["solid_backdrop"]), (INKS["b"], [])])
def test_a_backdrop_is_told_from_the_ground_of_a_tile(color, expected):
    assert [one["type"] for one in found(save("hero.png", on_backdrop(color)))] == expected


def test_resizing():
    noisy = np.random.default_rng(0).choice(np.array([INKS[ink] for ink in "gdlb"], np.uint8), (24, 24))
    for side, expected in ((24, []), (48, []), (36, ["resampled"]), (55, ["resampled"])):
        assert [one["type"] for one in found(save("a.png", resized(side, Image.NEAREST, noisy)))] == expected
    assert [one["type"] for one in found(save("a.png", resized(20, Image.BILINEAR)))] == ["resampled"]


@pytest.mark.parametrize(
    ("rule", "second"),
    [
        ("blank_frame", hero() * 0),
        ("frame_size", np.pad(hero(), ((0, 0), (0, 1), (0, 0)))),
        ("frame_color", hero((7, 9, INKS["r"]))),
        ("solid_backdrop", on_backdrop(INKS["r"])),
        ("lost_detail", hero((6, 5, SKIN), (9, 5, SKIN))),
        ("lost_detail", hero((6, 5, SKIN), (6, 6, INKS["b"]))),
        ("off_ground", np.roll(hero(), 1, 0)),
    ],
)
def test_one_numbered_file_is_compared_with_its_siblings(rule, second):
    findings = found(walk(second))
    assert {(one["type"], one["file"]) for one in findings} == {(rule, "walk_2.png")}
    assert all(one["pixels"] for one in findings)
    assert found(".") == findings


def test_numbered_files_that_are_no_animation_are_not_compared():
    for number, ink in enumerate("grb", 1):
        save(f"rock_{number}.png", np.full((4, 4, 4), INKS[ink], np.uint8))
    assert found(save("rock_4.png", np.full((6, 5, 4), GREEN, np.uint8))) == []


def test_the_tiles_of_one_terrain_are_not_frames():
    for number in range(4):
        save(f"ground_{number}.png", "...... dddddd " + "gggggg " * 4)
    assert found(save("ground_4.png", "gggggg " * 4 + "ggrggg gggggg")) == []


def test_a_project_can_say_that_files_are_no_sequence():
    write("pxl.toml", '[artwork."*.png"]\nsequence = false')
    assert found(walk(hero() * 0)) == []


def test_a_damaged_sibling_gets_one_message_and_the_rest_go_on():
    walk(hero() * 0, count=5)
    write("walk_4.png", b"\x89PNG\r\n\x1a\n broken")
    assert [(one["type"], one["file"]) for one in found(".")] == [
        ("unreadable_file", "walk_4.png"),
        ("blank_frame", "walk_2.png"),
    ]


def test_the_cells_of_a_sheet_are_frames_and_pixels_are_those_of_the_file():
    row = [hero(), hero() * 0, hero((7, 9, CLEAR)), hero(), hero(), hero() * 0]
    findings = dict(spots(save("sheet.png", np.hstack(row)), "--grid", "16x16"))
    assert set(findings) == {"blank_frame", "hole"}
    assert findings["hole"] == [(39, 9)]
    assert {x // 16 for x, _ in findings["blank_frame"]} == {1}


def test_an_animated_file_names_the_frame():
    frames = [Image.fromarray(hero((5 + n, 11, INKS["d"]), *[(7, 9, CLEAR)] * (n == 2))) for n in range(4)]
    frames[0].save("walk.png", save_all=True, append_images=frames[1:])
    [finding] = found("walk.png")
    assert (finding["type"], finding["pixels"]) == ("hole", [[7, 9]])
    assert finding["message"].endswith("(frame 2)")


def test_a_fix_is_in_the_terms_of_the_file():
    pixels = hero((7, 9, (91, 180, 82, 255)), (2, 5, (200, 0, 0, 3)))
    pixels[pixels[..., 3] == 0] = (255, 0, 255, 255)
    save("big.png", pixels.repeat(2, 0).repeat(2, 1))
    write("pxl.toml", '[validate]\nselect = ["recommended"]\n[artwork."*.png"]\nkey = "#f0f"\npixel_size = 2')
    report = check_paths(Checker(Workspace(), Selection()), [Path("big.png")])
    fixes = {one.rule: set(one.fix.pixels) for one in report.findings}
    assert fixes == {
        "faint_pixel": {(x, y, (255, 0, 255, 255)) for x in (4, 5) for y in (10, 11)},
        "near_color": {(x, y, GREEN) for x in (14, 15) for y in (18, 19)},
    }


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (2, 2), (3, 3), (20, 17)])
def test_any_pixels_at_all_can_be_checked(shape):
    chance = np.random.default_rng(sum(shape))
    inks = np.array([CLEAR, GREEN, SKIN, (0, 0, 0, 5), (9, 9, 9, 99), (91, 180, 80, 255)], np.uint8)
    for kinds in range(1, 7):
        base = chance.choice(inks[:kinds], shape)
        for number in range(4):
            pixels = base.copy()
            pixels[chance.integers(shape[0]), chance.integers(shape[1])] = chance.choice(inks)
            save(f"f{number}.png", pixels)
        assert pxl("validate", "--select", "recommended", ".").status == 0


def test_an_image_with_no_palette_gets_the_group_unasked():
    assert pxl("validate", "--strict", save("good.png", hero())).status == 0
    run = pxl("validate", "--strict", save("bad.png", hero((7, 9, CLEAR))))
    assert run.status == 0 and "note[hole]" in run.out


@pytest.mark.parametrize(
    "settings",
    [
        '[validate]\nignore = ["unchecked"]',
        '[validate]\nselect = ["stray_pixel"]',
        '[artwork."*.png"]\nignore = { unchecked = "all" }',
        '[artwork."*.png"]\nignore = { unchecked = [0] }',
        '[artwork."other/*.png"]\ngrid = "8x8"',
        '[artwork."*.png"]\npalette = "inks.hex"',
    ],
)
def test_a_hook_that_passed_gains_no_rule(settings):
    write("pxl.toml", settings)
    write("inks.hex", "".join(f"{bytes(color[:3]).hex()}\n" for color in INKS.values()))
    run = pxl("validate", "--strict", save("bad.png", hero((7, 9, CLEAR))))
    assert run.status == 0 and "[hole]" not in run.out


def test_skipped_images_are_counted_and_never_called_sound():
    write("pxl.toml", '[validate]\nexclude = ["shots/**"]')
    for name in ("art/a.png", "art/b.png", "shots/c.png"):
        save(name, hero((7, 9, CLEAR)))
    run = pxl("validate", "--strict")
    assert run.status == 0 and "all sound" not in run.out
    assert "2 images" in run.out and "--select recommended" in run.out and "1 image" in run.out
    assert pxl("validate", "--json").json["skipped"] == {"no_rules": 2, "excluded": 1}
    assert [one["file"] for one in found()] == ["art/a.png", "art/b.png"]


def test_similar_colors_is_run_on_an_image_with_no_palette():
    save("a.png", hero((7, 9, (91, 180, 82, 255))))
    [finding] = pxl("validate", "--json", "--select", "similar_colors", "a.png").json["warnings"]
    assert (finding["type"], finding["file"]) == ("similar_colors", "a.png")
