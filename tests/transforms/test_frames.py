"""Animations stay steady: what only moves between frames only moves in the result."""

from dataclasses import replace

import numpy as np
import pytest

from pxl.geometry.mask import Mask
from pxl.transforms.scale.methods import scale_drawings, scaled_size
from pxl.transforms.scale.rotation import rotate_drawings

from .test_promises import COAT, creature, is_closed, shows

SEEDS = range(1, 7)


def padded(seed):
    figure = creature(seed)
    flat = np.pad(figure.flat, 4, constant_values=-1)
    return replace(figure, size=flat.shape[::-1], flat=flat)


def bobbing(seed):
    """The coat shortens and lengthens under a head that stays the same, and the last frame is the first again."""
    figure = padded(seed)
    waist = np.flatnonzero((figure.flat == COAT).any(1))[-1]
    lower = np.vstack([figure.flat[:1], np.delete(figure.flat, waist, 0)])
    higher = np.insert(figure.flat, waist, figure.flat[waist], 0)[1:]
    return [replace(figure, flat=flat) for flat in (figure.flat, lower, np.roll(lower, 1, 1), higher, figure.flat)]


def cropped(drawing):
    return drawing.token_map[Mask.of(drawing.token_map >= 0).box.slices]


def head(drawing):
    """Down to the eyes."""
    rows = drawing.token_map[: Mask.of(shows(drawing, "left")).box.bottom]
    return rows[Mask.of(rows >= 0).box.slices].tolist()


@pytest.mark.parametrize(("factor", "is_animation"), [(0.5, True), (0.5, False), (0.75, False), (1.5, True)])
def test_a_head_that_bobs_keeps_its_pixels_and_the_feet_their_ground(factor, is_animation):
    for seed in SEEDS:
        frames = bobbing(seed)
        size = scaled_size(frames[0].size, factor)
        results = [one.drawing for one in scale_drawings(frames, size, share_grid=is_animation)]
        boxes = [Mask.of(one.token_map >= 0).box for one in results]
        assert all(head(one) == head(results[0]) and is_closed(one) for one in results), seed
        assert len({box.bottom for box in boxes}) == 1, seed
        assert boxes[3].top < boxes[1].top, seed
        assert np.array_equal(results[0].pixels, results[-1].pixels), seed


def test_a_head_that_bobs_up_to_the_border_is_not_cut_off():
    for seed in SEEDS:
        _, lower, _, higher, _ = bobbing(seed)
        top = Mask.of(higher.flat >= 0).box.top
        frames = [replace(frame, size=frame.flat[top:].shape[::-1], flat=frame.flat[top:]) for frame in (lower, higher)]
        results = [one.drawing for one in scale_drawings(frames, scaled_size(frames[0].size, 0.75))]
        assert all(head(one) == head(results[0]) for one in results), seed


@pytest.mark.parametrize("degrees", [20, 45])
def test_a_figure_that_only_moves_is_turned_alike(degrees):
    for seed in SEEDS[:4]:
        figure = padded(seed)
        frames = [replace(figure, flat=np.roll(figure.flat, shift, (0, 1))) for shift in ((0, 0), (1, 0), (2, -3))]
        first, *others = (one.drawing for one in rotate_drawings(frames, degrees))
        assert all(np.array_equal(cropped(first), cropped(other)) for other in others), seed
        assert not np.array_equal(first.pixels, others[-1].pixels)


def test_unlike_cells_of_a_sheet_do_not_affect_each_other():
    figure = padded(1)
    other = replace(figure, flat=np.where(figure.flat > 0, COAT, figure.flat)[::-1].copy())
    size = scaled_size(figure.size, 0.5)
    together = scale_drawings([other, figure], size, share_grid=False)[1].drawing
    assert np.array_equal(together.pixels, scale_drawings([figure], size)[0].drawing.pixels)
