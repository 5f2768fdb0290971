"""`--key`: a solid background that stands for transparency."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from helpers import picture, pxl, rgba, save

WHITE, CREAM, GREY, BLACK = (255, 255, 255, 255), (250, 245, 225, 255), (128, 128, 128, 255), (0, 0, 0, 255)
MAGENTA = (255, 0, 255, 255)
# Its eyes are holes, to be filled with the colour of the backdrop.
SLIME = picture("...##... ..#gg#.. .#gggg#. #g.gg.g# #gggggg# .#gggg#. ..#dd#.. ...##...")


def filled(pixels, color):
    return np.where(pixels[..., 3:] > 0, pixels, np.array(color, np.uint8))


def with_eyes(color):
    pixels = SLIME.copy()
    pixels[3, [2, 5]] = color
    return pixels


def padded(pixels, by=3):
    return np.pad(pixels, ((by, by), (by, by), (0, 0)))


def imported(*flags):
    assert pxl("import", "a.png", *flags).status == 0
    assert pxl("render", "a.pxl", "-o", "out/").status == 0
    return [rgba(path) for path in sorted(Path("out").iterdir())]


@pytest.mark.parametrize("backdrop", [WHITE, CREAM, GREY, BLACK])
def test_details_in_the_colour_of_a_backdrop_stay(backdrop):
    save("a.png", filled(padded(SLIME), backdrop))
    assert_array_equal(imported("--key", "auto"), [padded(with_eyes(backdrop))])


@pytest.mark.parametrize(("color", "key"), [(MAGENTA, "auto"), (WHITE, "white")])
def test_a_true_key_goes_from_enclosed_gaps_too(color, key):
    save("a.png", filled(padded(SLIME), color))
    assert_array_equal(imported("--key", key), [padded(SLIME)])


def test_the_backdrop_goes_from_between_figures_that_touch():
    save("a.png", filled(padded(np.tile(SLIME, (2, 2, 1))), WHITE))
    assert_array_equal(imported("--key", "auto", "--grid", "8x8", "--margin", 3), [with_eyes(WHITE)] * 4)


def test_an_update_keys_the_image_as_the_import_did():
    save("a.png", filled(padded(SLIME), WHITE))
    imported("--key", "auto")
    assert_array_equal(imported("--update"), [padded(with_eyes(WHITE))])


def test_the_hint_offers_the_flag_that_spares_details():
    save("a.png", filled(padded(SLIME, 25), WHITE))
    assert "--key auto" in pxl("import", "a.png").said


def test_a_transform_puts_the_backdrop_back():
    before = rgba(save("a.png", filled(padded(SLIME), WHITE)))
    assert pxl("recolor", "a.png", "--key", "auto", "--set", "#327846=#503278", "--strict", "-o", "b.png").status == 0
    assert_array_equal((rgba("b.png") == WHITE).all(-1), (before == WHITE).all(-1))
    assert rgba("b.png")[9, 6].tolist() == [0x50, 0x32, 0x78, 255]
