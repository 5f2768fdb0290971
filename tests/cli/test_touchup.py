"""Painting over scaled art, and keeping it."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from projects import WALK, built, data, frame, outputs, project

from helpers import EXAMPLES, pxl, rgba, save, write

HALF = "[defaults]\nsizes = [1, 0.5]\n"
RUN = '[artwork."run*"]\nsequence = true\n'
TOUCHUP = "art/run@0.5x.touchup.png"
WHITE, RED, BLUE = (255, 255, 255, 255), (220, 50, 50, 255), (40, 80, 220, 255)


def paint(path, x, y, color):
    pixels = rgba(path).copy()
    pixels[y, x] = color
    Image.fromarray(pixels).save(path)


def started(settings=""):
    """Two frames of 2x2 side by side, of which the second is painted."""
    project(HALF + RUN + settings)
    save("art/run_1.png", "rrrr rrrr bbbb bbbb")
    save("art/run_2.png", "bbbb bbbb rrrr rrrr")
    assert pxl("touchup", "art/run_1.png").status == 0
    paint(TOUCHUP, 2, 0, WHITE)


def corner(name):
    return tuple(frame("build/game@0.5x", name)[0, 0])


def test_the_build_uses_it_and_does_not_pack_it():
    started()
    assert "touchup" not in built().err
    assert corner("run_2") == WHITE
    assert np.array_equal(frame("build/game", "run_2"), rgba("art/run_2.png"))
    assert set(data("build/game.json")["frames"]) == {"run_1", "run_2"}
    assert "Read 0 of" in built().err
    paint(TOUCHUP, 2, 0, RED)
    built()
    assert corner("run_2") == RED
    Path(TOUCHUP).unlink()
    built()
    assert corner("run_2") == BLUE


def test_variants_recolour_it_and_its_new_shades():
    started('[variants.moss]\nset = { "#dc3232" = "#00c000" }')
    paint(TOUCHUP, 3, 0, RED)
    paint(TOUCHUP, 3, 1, (170, 35, 40, 255))
    built()
    (white, red), (_, shade) = frame("build/game@0.5x", "run_2_moss").tolist()
    assert (tuple(white), red) == (WHITE, [0, 192, 0, 255])
    assert max(shade[0], shade[2]) < shade[1] < 192


def test_it_is_stale_until_it_is_confirmed():
    started()
    painted = Path(TOUCHUP).read_bytes()
    paint("art/run_2.png", 3, 3, BLUE)
    for _ in range(2):
        assert 'warning[stale_touchup]: "run_2" changed' in built().err
    assert corner("run_2") == WHITE
    for named in ("art", "art/run_2.png", TOUCHUP):
        run = pxl("validate", "--strict", named)
        assert run.status == 1 and f"pxl touchup --confirm {TOUCHUP}" in run.out
    assert pxl("touchup", "--confirm", TOUCHUP).status == 0
    assert "stale_touchup" not in built().err + pxl("validate", "art").out
    assert Path(TOUCHUP).read_bytes() == painted


def test_a_cell_that_was_not_painted_follows_its_original():
    started()
    save("art/run_1.png", "bbbb bbbb bbbb bbbb")
    assert "stale_touchup" not in built().err
    assert (corner("run_1"), corner("run_2")) == (BLUE, WHITE)


def test_it_follows_a_frame_that_gets_another_number():
    started()
    Path("art/run_2.png").rename("art/run_3.png")
    save("art/run_2.png", "rrrr rrrr rrrr rrrr")
    assert "stale_touchup" not in built().err
    assert (corner("run_2"), corner("run_3")) == (RED, WHITE)
    assert pxl("touchup", "art").status == 0
    assert rgba("art/run@0.5x-2.touchup.png").shape == (2, 2, 4)


def test_it_follows_a_frame_that_was_both_renumbered_and_repainted():
    started()
    save("art/run_1.png", "bbbb bbbb rrrr grrr")
    save("art/run_2.png", "rrrr rrrr bbbb gbbb")
    assert 'warning[stale_touchup]: "run_1" changed' in built().err
    assert (corner("run_1"), corner("run_2")) == (WHITE, RED)


def test_it_survives_an_import():
    started()
    pxl("import", "art/run_1.png")
    assert "stale_touchup" not in built().err
    assert corner("run_2") == WHITE


def test_an_original_of_another_size_or_none():
    started()
    for number in (1, 2):
        save(f"art/run_{number}.png", "rrrrrr rrrrrr")
    assert 'what was painted for "run_2" is not used' in built().err
    assert corner("run_2") == RED
    for number in (1, 2):
        Path(f"art/run_{number}.png").rename(f"art/dash_{number}.png")
    assert "there is no art called run beside" in built().err


def test_nothing_overwrites_it():
    started()
    painted = Path(TOUCHUP).read_bytes()
    assert "there already" in pxl("touchup", "art/run_2.png").err
    assert "never replaces" in pxl("scale", "art/run_1.png", "--no-sequence", "--by", 2, "-o", TOUCHUP, "--force").err
    built("--force")
    assert Path(TOUCHUP).read_bytes() == painted


def test_a_result_of_scale_becomes_one_by_its_name():
    project(HALF + '[artwork."hero.png"]\ngrid = "2x2"\nspacing = 1')
    save("art/hero.png", "rr.bb rr.bb")
    pxl("scale", "art/hero.png", "--by", 0.5, "-o", "art/hero@0.5x.touchup.png")
    paint("art/hero@0.5x.touchup.png", 2, 0, WHITE)
    assert "there is no hero@0.5x.touchup.json" in built().err
    assert corner("hero-1") == WHITE
    pxl("touchup", "--confirm", "art/hero.png")
    assert "touchup" not in built().err


def test_one_sprite_of_a_source_keeps_its_origin():
    project(HALF, cast=WALK)
    built()
    before = data("build/game@0.5x.json")["frames"]["a"]["origin"]
    pxl("touchup", "art/cast/cast.pxl", "--sprite", "a")
    paint("art/cast/cast@0.5x.touchup.png", 0, 0, WHITE)
    built()
    assert corner("a") == WHITE and data("build/game@0.5x.json")["frames"]["a"]["origin"] == before


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda: save(TOUCHUP, "r"), "this touch-up is 1x1, and must be 4x2"),
        (lambda: write("art/run@0.5x.touchup.json", '{"version": 2}'), "has version 2"),
        (lambda: write("art/run@0.5x.touchup.json", "<<<<<<<"), "not the record of a touch-up"),
        (lambda: save("art/run.touchup.png", "r"), "does not tell its size"),
    ],
)
def test_a_broken_one_leaves_the_last_good_output(damage, said):
    started()
    built()
    before = outputs()
    damage()
    run = pxl("build")
    assert run.status == 1 and said in run.err and outputs() == before
    assert said in pxl("validate", "art").out


def test_a_loss_is_told_once_for_all_frames_until_they_are_painted():
    project("[defaults]\nsizes = [0.125]\n" + RUN)
    for number in (1, 2, 3):
        pxl("render", EXAMPLES / "hero.pxl", "-o", f"art/run_{number}.png")
    said = built().err
    assert "likewise in 2 other frames" in said and "pxl touchup art/run_1.png --by 0.125" in said
    pxl("touchup", "art/run_1.png")
    picture = rgba("art/run@0.125x.touchup.png")
    Image.fromarray(np.full_like(picture, 255)).save("art/run@0.125x.touchup.png")
    assert "lost_promise" not in built().err


def test_a_size_with_many_digits():
    project("[defaults]\nsizes = [0.66666667]")
    save("art/bat.png", "rrr rrr rrr")
    pxl("touchup", "art/bat.png")
    paint("art/bat@0.666667x.touchup.png", 0, 0, WHITE)
    built()
    assert tuple(frame("build/game@0.666667x", "bat")[0, 0]) == WHITE


def test_a_size_is_written_as_for_scale():
    project(HALF)
    save("art/run.png", "rrrr rrrr bbbb bbbb")
    assert pxl("touchup", "art/run.png", "--by", "50%").status == 0
    assert Path(TOUCHUP).is_file()


def test_a_factor_of_one_is_refused():
    run = pxl("touchup", save("gem.png", "rr bb"), "--by", 1)
    assert run.status == 2 and "1 scales nothing" in run.err
