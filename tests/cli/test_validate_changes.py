"""`pxl validate --staged`: which changes to an image stop a commit."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageFilter
from repositories import commit, needs_git
from staged_game import BLOB, CLEAR, DUST, FLAWS, SETTINGS, found, painted, recolored, staged, start_game

from helpers import INKS, picture, pxl, save, write

pytestmark = needs_git


@pytest.fixture(autouse=True)
def game(in_scratch_folder, monkeypatch):
    start_game(monkeypatch)


@pytest.mark.parametrize("rule", FLAWS)
def test_a_flaw_stops_a_commit_only_in_an_image_that_lacked_it(rule):
    save("art/bat.png", FLAWS[rule]), save("art/new.png", FLAWS[rule])
    assert staged() == [("art/bat.png", rule)]
    assert {file for file, _ in staged("notes")} >= {"art/new.png"}
    assert found() == []
    commit("flawed")
    save("art/bat.png", painted(INKS["d"], (9, 10), on=FLAWS[rule]))
    assert staged() == []


def shaded(pixels):
    """Every green pixel gets a shade of its own."""
    pixels = pixels.copy()
    is_green = (pixels == INKS["g"]).all(axis=-1)
    pixels[is_green, 0] += np.arange(is_green.sum(), dtype=np.uint8)
    return pixels


REDRAWN = np.where(BLOB[..., 3:], [220, 40, 230, 255], 0).astype(np.uint8)
REDRAWN[5:11, 5:11, 1] += np.arange(36, dtype=np.uint8).reshape(6, 6) * 5  # A glow.


@pytest.mark.parametrize(
    "pixels",
    [REDRAWN, np.pad(REDRAWN, ((0, 0), (0, 1), (0, 0))), shaded(BLOB)],
    ids=["redrawn", "redrawn on a wider canvas", "shaded"],
)
def test_a_redraw_of_like_size_stops_no_commit(pixels):
    save("art/bat.png", pixels)
    assert staged() == []


@pytest.mark.parametrize(
    "resample",
    [
        lambda image: image.filter(ImageFilter.GaussianBlur(1)),
        lambda image: image.resize((24, 24), Image.Resampling.BILINEAR),
        lambda image: image.resize((14, 14), Image.Resampling.BICUBIC).crop((0, 0, 16, 16)),
    ],
    ids=["blurred", "enlarged", "shrunk on its canvas"],
)
def test_the_same_picture_resampled_stops_a_commit(resample):
    save("art/bat.png", np.array(resample(Image.fromarray(BLOB))))
    assert ("art/bat.png", "resampled") in staged()


def test_the_advice_of_a_note_allows_that_it_is_meant():
    save("art/new.png", FLAWS["hole"])
    assert "help: if it is not meant, paint it in" in pxl("validate").out


def test_the_summary_counts_only_the_accepted_findings_that_it_left_out():
    save("art/ant.png", painted(DUST, (0, 0))), save("art/bat.png", painted(DUST, (1, 0)))
    assert "accepted 2 findings" in pxl("validate", "--accept").said
    assert "(not counting 1 finding that the baseline accepts)" in pxl("validate", "art/bat.png").out


PLAIN = np.pad(picture(".########. " + "#gggggggg# " * 8 + ".########."), ((3, 3), (3, 3), (0, 0)))
OLD_FLAWS = {
    "hole": painted(CLEAR, (6, 6), on=PLAIN),
    "broken_outline": painted(INKS["g"], (3, 6), on=PLAIN),
    "speck": painted(INKS["g"], (0, 7), on=PLAIN),
}


@pytest.mark.parametrize("rule", OLD_FLAWS)
@pytest.mark.parametrize("is_edited", [False, True], ids=["as it was", "edited"])
@pytest.mark.parametrize("change", ["mirrored", "moved", "renumbered"])
def test_an_old_flaw_stops_no_commit_that_only_puts_it_elsewhere(change, is_edited, rule):
    flawed = OLD_FLAWS[rule]
    save("art/slime_1.png", PLAIN), save("art/slime_2.png", flawed), commit("slime")
    if is_edited:
        flawed = painted(INKS["#"], (10, 11), (11, 11), on=flawed)
    if change == "renumbered":
        save("art/slime_1.png", flawed), Path("art/slime_2.png").unlink()
    else:
        save("art/slime_2.png", flawed[:, ::-1] if change == "mirrored" else np.roll(flawed, 1, axis=0))
    assert staged() == []
    assert rule in [noted for _, noted in staged("notes")]


def test_cells_may_change_places_but_gain_no_flaw():
    write("pxl.toml", SETTINGS + '[artwork."art/sheet.png"]\ngrid = "16x16"\n')
    save("art/sheet.png", np.hstack([PLAIN, OLD_FLAWS["hole"]])), commit("sheet")
    save("art/sheet.png", np.hstack([OLD_FLAWS["hole"], PLAIN]))
    assert staged() == []
    save("art/sheet.png", np.hstack([OLD_FLAWS["hole"], painted(CLEAR, (9, 9), on=PLAIN)]))
    assert staged().count(("art/sheet.png", "hole")) == 1


def test_a_blank_frame_that_changes_too_excuses_no_flaw():
    save("art/bat_1.png", np.zeros_like(BLOB)), commit("blank")
    save("art/bat_1.png", BLOB), save("art/bat.png", FLAWS["hole"])
    assert staged() == [("art/bat.png", "hole")]


def test_frames_of_several_sizes_may_be_renumbered():
    wider = np.pad(BLOB, ((0, 0), (0, 1), (0, 0)))
    save("art/bee_1.png", BLOB), save("art/bee_2.png", wider), commit("bee")
    save("art/bee_1.png", wider), save("art/bee_2.png", BLOB)
    assert staged() == []


def test_an_accepted_flaw_stays_accepted_in_the_mirror_and_hides_no_other():
    dusty = painted(DUST, (1, 5), on=PLAIN)
    save("art/bat.png", dusty), pxl("validate", "--accept"), commit("accepted")
    save("art/bat.png", np.roll(dusty[:, ::-1], 1, axis=1))
    assert staged() == found() == []
    save("art/bat.png", painted(DUST, (14, 5), on=dusty))
    assert staged() == [("art/bat.png", "faint_pixel")]


def test_a_flaw_in_a_redrawn_image_is_a_note():
    save("art/bat.png", recolored(FLAWS["hole"]))
    assert (staged(), staged("notes")) == ([], [("art/bat.png", "hole")])


def test_repainting_a_small_detail_in_one_frame_is_a_note():
    for number in (1, 2, 3):
        save(f"art/walk_{number}.png", painted(INKS["w"], (6, 5)))
    commit("walk"), save("art/walk_2.png", BLOB)
    assert (staged(), staged("notes")) == ([], [("art/walk_2.png", "lost_detail")])


def test_the_settings_can_make_a_note_fail():
    write("pxl.toml", SETTINGS + 'error = ["hole"]\n'), save("art/new.png", FLAWS["hole"])
    assert staged() == [("art/new.png", "hole")]


def test_a_blanked_image_stops_a_commit():
    save("art/bat.png", np.zeros_like(BLOB))
    assert staged() == [("art/bat.png", "blank_frame")]


def test_another_canvas_stops_a_commit_unless_those_beside_it_have_it_too():
    wider = np.pad(BLOB, ((0, 0), (0, 1), (0, 0)))
    save("art/bat.png", wider)
    assert staged() == [("art/bat.png", "frame_size")]
    save("art/ant.png", wider), save("art/cat.png", wider)
    assert staged() == []


def test_what_was_only_inferred_is_no_demand():
    table = '[artwork."art/**"]\nsize = "16x16"\npalette = "p.hex"\n'
    write("p.hex", "181425\n5ab450\n327846\na0dc78\n"), write("pxl.toml", SETTINGS + table + "inferred = true\n")
    save("art/new.png", painted(INKS["r"], (6, 6), (7, 6), (8, 6), (9, 6))[1:])
    broken = [("art/new.png", "off_palette"), ("art/new.png", "wrong_size")]
    assert (staged(), staged("notes")) == ([], broken)
    write("pxl.toml", SETTINGS + table)
    assert staged() == broken
