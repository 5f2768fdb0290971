"""What the scaler's network and its exact cases give, through the API and the command line."""

import hashlib
from dataclasses import replace

import numpy as np
import pytest
from artwork import SLIME
from scipy import ndimage

import pxl as api
from pxl.progress import shown_by
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette
from pxl.transforms.scale import redraw
from pxl.transforms.scale.methods import scale_drawings, scaled_size
from pxl.transforms.scale.rotation import rotate_drawings

from .test_promises import COAT, COLORS, FUR, PALETTE, ROLES, creature, drawn, is_closed, shows
from helpers import EXAMPLES, picture, pxl, rgba, save, write

UNRELATED = replace(PALETTE, relationships=[])


def test_the_pixels_are_the_same_on_every_platform():
    source = creature(1)
    results = [scale_drawings([source], scaled_size(source.size, by))[0] for by in (0.4, 0.75, 1.5)]
    results += rotate_drawings([source], 30)
    digest = hashlib.sha256(b"".join(result.drawing.pixels.tobytes() for result in results))
    assert digest.hexdigest()[:16] == "af286ad64e8063e5"


@pytest.mark.parametrize(("times", "by"), [(2, 1 / 2), (3, 1 / 3), (6, 1 / 6), (6, 1 / 2), (4, 3 / 4), (2, 3 / 2)])
def test_enlarged_art_is_scaled_by_its_own_pixels(times, by):
    original = picture(SLIME)
    result = api.scale(original.repeat(times, 0).repeat(times, 1), by).drawings[0]
    kept = round(times * by)
    assert np.array_equal(result.pixels, original.repeat(kept, 0).repeat(kept, 1))


@pytest.mark.parametrize(("by", "method"), [(4, "smooth"), (2, "thin"), (0.75, "roles"), (1.5, "roles")])
def test_a_seamless_tile_stays_seamless(by, method):
    write("pxl.toml", '[artwork."tile.png"]\nseamless = "xy"\n')
    ys, xs = np.indices((16, 16))
    save("tile.png", np.where(((xs + ys) % 8 < 4)[..., None], (60, 120, 50, 255), (130, 190, 80, 255)).astype(np.uint8))
    assert pxl("scale", "tile.png", "--by", by, "--method", method, "-o", "out.png").status == 0
    is_dark = rgba("out.png")[..., 0] == 60
    # The stripes move on by a pixel in each row, from the last row to the first as between any other two.
    for lines in (is_dark, is_dark.T):
        faults = (np.roll(lines, 1, axis=0) != np.roll(lines, 1, axis=1)).sum(axis=1)
        assert faults[0] <= max(2, faults[2:-2].max())


def test_an_opaque_picture_stays_opaque():
    flat = np.where(np.random.default_rng(0).random((24, 24)) < 0.2, COAT, FUR).astype(np.int32)
    for by in (0.3, 0.5, 0.7, 1.3):
        result = scale_drawings([Drawing("wall", (24, 24), UNRELATED, flat=flat)], scaled_size((24, 24), by))[0]
        assert (result.drawing.token_map >= 0).all(), by


def test_at_three_quarters_the_eyes_keep_their_size():
    names = [f"eye-{name}" if name in ("left", "right") else name for name in PALETTE.colors]
    palette = Palette("eyed", dict(zip(names, COLORS.values())), dict(zip(names, ROLES.values())), [])
    for seed in range(16):
        source = replace(creature(seed), palette=palette)
        result = scale_drawings([source], scaled_size(source.size, 0.75))[0].drawing
        assert shows(result, "eye-left").sum() == shows(source, "eye-left").sum(), seed


def test_a_straight_edge_stays_straight_when_enlarged():
    for seed in range(6):
        source = creature(seed)
        for by in (1.3, 1.67):
            painted = scale_drawings([source], scaled_size(source.size, by))[0].drawing.token_map >= 0
            top_row = painted[painted.any(axis=1).argmax()]
            assert ndimage.label(top_row)[1] == 1, (seed, by)


def test_a_doubled_ball_is_round_and_thinly_outlined():
    ys, xs = np.indices((15, 15)) - 7
    disc = xs**2 + ys**2 <= 42
    inside = ndimage.binary_erosion(disc)
    ball = drawn(*("".join(row) for row in np.where(inside, "f", np.where(disc, "#", "."))))
    result = scale_drawings([ball], (30, 30), "thin")[0].drawing
    painted = result.token_map >= 0
    assert np.array_equal(shows(result, "outline"), painted & ~ndimage.binary_erosion(painted))
    radii = np.hypot(*(np.argwhere(shows(result, "outline")) - 14.5).T)
    assert np.ptp(radii) < 1.6


@pytest.mark.parametrize("degrees", [20, 45, 70])
def test_a_turned_wheel_is_the_same_upside_down(degrees):
    wheel = drawn("..#####..", ".#fffff#.", "#ffcffff#", "#fffcfff#", "#ffffcff#", ".#fffff#.", "..#####..")
    result = rotate_drawings([wheel], degrees)[0].drawing
    assert np.array_equal(result.pixels, result.pixels[::-1, ::-1])
    assert is_closed(result)


@pytest.mark.parametrize("by", [1.1, 1.25, 1.5, 2.5, 4.5])
@pytest.mark.parametrize("name", ["hero.pxl", "slime.pxl", "game/art/cast/wizard.png", "game/art/cast/girl.png"])
def test_enlarging_loses_no_anchor(name, by):
    assert "anchor" not in pxl("scale", EXAMPLES / name, "--by", by, "-o", "large.png").err


def test_equal_cells_are_drawn_once_and_keep_their_own_names(monkeypatch):
    sketched = []
    sketch = redraw.Painter.sketch
    monkeypatch.setattr(redraw.Painter, "sketch", lambda painter: sketched.append(painter) or sketch(painter))
    source = creature(1)
    cells = [replace(source, name=f"cell-{number}", origin=(2 * number, 0)) for number in range(5)]
    results = scale_drawings(cells, (source.size[0] // 2, 3), share_grid=False)
    assert len(sketched) == 1
    assert [result.drawing.name for result in results] == [cell.name for cell in cells]
    assert len({result.drawing.origin for result in results}) == 5
    assert all(f'"cell-{number}"' in result.losses[0].message for number, result in enumerate(results))


def test_a_sheet_shows_how_far_its_cells_are():
    totals = []
    figure = creature(1)
    cells = [replace(figure, flat=np.roll(figure.flat, shift, 1)) for shift in (0, 1, -1, 0)]
    with shown_by(lambda items, total: totals.append(total) or items):
        scale_drawings(cells, (12, 12), share_grid=False)
    assert totals == [3]


def test_a_scene_is_drawn_in_tiles_that_keep_the_outlines_closed():
    flat = np.tile(creature(1).flat, (13, 13))
    scene = Drawing("scene", flat.shape[::-1], UNRELATED, flat=flat)
    result, losses = scale_drawings([scene], scaled_size(scene.size, 0.75))[0]
    assert is_closed(result)
    assert ndimage.label(shows(result, "left"))[1] == 13 * 13
    assert not losses
