import numpy as np
from coloraide import Color

from pxl.color.oklab import from_oklch, oklch


def test_every_colour_comes_back():
    corners = [(r, g, b) for r in (0, 1, 255) for g in (0, 1, 255) for b in (0, 1, 255)]
    colors = np.vstack([np.random.default_rng(0).integers(256, size=(20_000, 3)), corners])
    assert np.array_equal(from_oklch(oklch(colors)), colors)


def test_the_inverse_agrees_with_coloraide_and_gives_up_only_chroma():
    aims, inside = np.random.default_rng(1).uniform((0.2, 0, 0), (0.98, 0.3, 360), (400, 3)), 0
    for aim, rgb in zip(aims.tolist(), from_oklch(aims)):
        theirs = Color("oklch", aim).convert("srgb")
        if theirs.in_gamut():
            inside += 1
            assert abs(np.array(theirs.coords()) * 255 - rgb).max() < 0.6
        else:
            ours = Color("srgb", (rgb / 255).tolist()).convert("oklch")
            assert rgb.min() == 0 or rgb.max() == 255
            assert ours["c"] < aim[1] + 0.005
            assert ours.distance(Color("oklch", [aim[0], ours["c"], aim[2]]), space="oklab") < 0.008
    assert 50 < inside < 350
