import csv

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from pxl.analysis import sheets
from pxl.analysis.sheets import Grid
from pxl.diagnostics import PxlError
from pxl.formats.images import pixels_of, read_image
from pxl.geometry.mask import Box, Mask, rim

from helpers import CORPUS, INKS, needs_corpus, picture


def figure(width, height, seed=0):
    """An outlined, speckled egg that reaches the sides of its cell."""
    chance = np.random.default_rng(seed)
    y, x = np.mgrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    body = (x * chance.uniform(0.95, 1.3)) ** 2 + (y * chance.uniform(0.95, 1.2)) ** 2 <= 1
    pixels = picture("gggdl")[0][chance.integers(5, size=body.shape)] * body[..., None]
    pixels[rim(np.pad(body, 1))[1:-1, 1:-1]] = INKS["#"]
    return pixels


def sheet(grid, columns, rows):
    width, height = (
        2 * grid.margin + n * (side + grid.spacing) - grid.spacing for n, side in zip((columns, rows), grid)
    )
    pixels = np.zeros((height, width, 4), np.uint8)
    for seed, box in enumerate(sheets.grid_cells(grid, width, height)):
        pixels[box.slices] = figure(grid.width, grid.height, seed)
    return pixels


def noise(side):
    return pixels_of(np.random.default_rng(0).integers(256, size=(side, side, 3)))


def enlarged(pixels, size):
    return pixels.repeat(size, 0).repeat(size, 1)


def test_cells_are_whole_and_in_reading_order():
    cells = sheets.grid_cells(Grid(2, 3, 1, 1), 8, 8)
    assert cells == [Box(1, 1, 3, 4), Box(4, 1, 6, 4), Box(1, 5, 3, 8), Box(4, 5, 6, 8)]


@pytest.mark.parametrize(("grid", "message"), [(Grid(2000, 8), "no cell"), (Grid(0, 8), "1x1"), (Grid(1, 1), "limit")])
def test_impossible_grids(grid, message):
    with pytest.raises(PxlError, match=message):
        sheets.grid_cells(grid, 1024, 1024)


@pytest.mark.parametrize("counts", [(4, 3), (6, 1), (1, 5), (2, 1)])
@pytest.mark.parametrize("grid", [Grid(16, 16), Grid(24, 32), Grid(16, 16, 0, 1), Grid(32, 32, 2, 2), Grid(19, 27)])
def test_grids_are_detected(grid, counts):
    assert sheets.detect_grid(sheet(grid, *counts)) == grid


@pytest.mark.parametrize(("cell", "counts", "side"), [((12, 15), (17, 1), (256, 16)), ((25, 22), (9, 2), (256, 64))])
def test_the_grid_of_a_sheet_that_is_padded_to_a_power_of_two(cell, counts, side):
    art = np.tile(sheet(Grid(*cell), counts[0], 1), (counts[1], 1, 1))
    grid, is_sure = sheets.guess_grid(np.pad(art, ((0, side[1] - len(art)), (0, side[0] - art.shape[1]), (0, 0))))
    assert (is_sure, grid.width, grid.margin, grid.spacing) == (True, cell[0], 0, 0)
    assert grid.height == cell[1] or (counts[1] == 1 and grid.height > cell[1])


def test_the_grid_of_an_enlarged_sheet():
    assert sheets.detect_grid(enlarged(sheet(Grid(16, 16, 0, 1), 4, 3), 3)) == Grid(48, 48, 0, 3)


def test_a_tileset_has_a_grid_and_a_scene_of_its_tiles_has_none():
    chance = np.random.default_rng(0)
    tiles = chance.integers(200, size=(24, 1, 1, 3)) + 20 * chance.integers(2, size=(24, 16, 16, 1))

    def laid(numbers):
        return pixels_of(np.vstack([np.hstack(tiles[row]) for row in numbers]))

    assert sheets.detect_grid(laid(np.arange(24).reshape(4, 6))) == Grid(16, 16)
    assert sheets.detect_grid(laid(chance.integers(4, size=(8, 8)))) is None


@pytest.mark.parametrize(
    "pixels",
    [figure(32, 32), figure(64, 48), noise(64), np.zeros((40, 40, 4), np.uint8), picture("r"), picture("r" * 40)],
)
def test_the_detectors_are_quiet_on_other_pictures(pixels):
    assert (sheets.detect_grid(pixels), sheets.detect_key(pixels), sheets.detect_pixel_size([pixels])) == (
        None,
        None,
        1,
    )


def test_a_key_surrounds_the_art_and_a_sky_does_not():
    art = sheet(Grid(16, 16), 3, 2)
    backed = np.where(art[..., 3:], art, picture("b"))
    assert sheets.detect_key(backed) == INKS["b"]
    assert_array_equal(sheets.without_key(backed, INKS["b"]), art)
    backed[-3:] = INKS["d"]
    assert sheets.detect_key(backed) is None


def test_props_keep_their_sparks():
    pixels = np.zeros((60, 70, 4), np.uint8)
    pixels[8:28, 2:22], pixels[2:28, 30:60], pixels[40:52, 4:16] = figure(20, 20), figure(30, 26), figure(12, 12)
    pixels[5, 12] = pixels[14, 63] = INKS["r"]
    parts = [Box(0, 0, 26, 32), Box(26, 0, 70, 32), Box(0, 32, 70, 60)]
    whole = Mask.of(pixels[..., 3] > 0)
    assert sheets.split_pieces(pixels) == [whole.clipped(box) for box in parts]
    assert sheets.split_pieces(picture(".. ..")) == []


@pytest.mark.parametrize(("size", "cut"), [(2, 0), (3, 1), (4, 0), (6, 5)])
def test_enlarged_art_comes_back(size, cut):
    art = figure(12, 9)
    large = enlarged(art, size)[cut:, : 12 * size - cut]
    assert sheets.detect_pixel_size([large]) == size
    assert_array_equal(sheets.native_frames([large, 0 * large], size), [art, 0 * art])


def test_a_pixel_size_must_fit_every_frame():
    assert sheets.detect_pixel_size([enlarged(figure(6, 6), 4), enlarged(figure(12, 12), 2)]) == 2


def test_the_first_mixed_block_is_named():
    large = enlarged(figure(8, 8), 3)
    large[8, 4] = large[6, 20] = INKS["r"]
    with pytest.raises(PxlError, match=r"the 3x3 block at \(3, 6\) is not one colour"):
        sheets.native_frames([large], 3)


def test_photos_and_resampled_art_are_told_from_pixel_art():
    art = sheet(Grid(16, 16), 3, 3)
    assert sheets.looks_like_pixel_art(art)
    assert not sheets.looks_like_pixel_art(noise(64))
    assert not sheets.looks_like_pixel_art(pixels_of(Image.radial_gradient("L")))
    assert not sheets.looks_like_pixel_art(pixels_of(Image.fromarray(art).resize((70, 70), Image.BICUBIC)))


@pytest.mark.parametrize("most", [1, 7, 300])
def test_reduced_frames_share_their_own_colours(most):
    frames = [noise(40), noise(40)[::-1] * (figure(40, 40)[..., 3:] > 0)]
    reduced = sheets.reduce_colors(frames, most)
    before, after = ({*map(tuple, np.reshape(all_, (-1, 4)).tolist())} - {INKS["."]} for all_ in (frames, reduced))
    assert len(after) == most
    assert after <= before
    assert_array_equal(reduced[1], reduced[0][::-1] * (frames[1][..., 3:] > 0))


def test_reducing_merges_near_colours_and_keeps_a_rare_one():
    pixels = picture("gggggggg gggggggg dddddddd dddd.ddr")
    assert_array_equal(sheets.reduce_colors([pixels], 3), [pixels])
    speckled = pixels.copy()
    speckled[0, :3, 0] += 3
    assert_array_equal(sheets.reduce_colors([speckled], 3), [pixels])


@needs_corpus
def test_published_sheets():
    rows = list(csv.DictReader((CORPUS / "artwork/sheets.tsv").read_text().splitlines(), delimiter="\t"))
    assert rows
    for row in rows:
        pixels = read_image(CORPUS / "artwork" / row["file"]).frames[0]
        key = sheets.detect_key(pixels)
        assert ("#" + bytes(key[:3]).hex() if key else "") == row["key_colour"]
        pixels = sheets.without_key(pixels, key) if key else pixels
        found = sheets.detect_grid(pixels)
        if not row["cell_w"]:
            assert (found, len(sheets.split_pieces(pixels))) == (None, 6)
            continue
        stated = Grid(*(int(row[name]) for name in ("cell_w", "cell_h", "margin", "spacing")))
        ours, theirs = (sheets.grid_cells(grid, *pixels.shape[1::-1]) for grid in (found, stated))
        assert [box for box in ours if pixels[box.slices].any()] == [box for box in theirs if pixels[box.slices].any()]
