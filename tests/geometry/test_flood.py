"""The hand-written flood, held against scikit-image."""

import numpy as np
import pytest
from skimage import measure, segmentation

from pxl.geometry.flood import count_pieces, enclosed, is_one_piece, number_pieces, number_pieces_by_value, pieces
from pxl.geometry.mask import Mask


def noise():
    chance = np.random.default_rng(2)
    for most in [18] * 250 + [150] * 12:  # Small and large masks are flooded in different ways.
        yield chance.random(chance.integers(1, most, 2)) < chance.choice([0, 0.2, 0.45, 0.6, 0.8, 1])


@pytest.mark.parametrize("corners", [False, True])
def test_labels_and_pieces(corners):
    for bits in noise():
        expected, count = measure.label(bits, connectivity=1 + corners, return_num=True)
        labels, found = number_pieces(bits, corners=corners)
        assert found == count
        assert np.array_equal(labels, expected)
        parts = [Mask.of(expected == number, -3, 5) for number in range(1, count + 1)]
        assert list(pieces(Mask.of(bits, -3, 5), corners=corners)) == parts


def test_pieces_join_at_corners():
    for bits in noise():
        assert count_pieces(Mask.of(bits)) == measure.label(bits, connectivity=2).max()


def test_enclosure():
    for bits in noise():
        padded = np.pad(bits, 1)
        outside = segmentation.flood(padded.astype(np.uint8), (0, 0), connectivity=1)
        assert enclosed(Mask.of(bits, 4, -2)) == Mask.of(~outside & ~padded, 3, -3)


@pytest.mark.parametrize("corners", [False, True])
def test_labels_of_several_values(corners):
    chance = np.random.default_rng(3)
    for bits in [*noise(), chance.random((256, 256)) < 0.7]:
        values = bits * chance.integers(1, chance.integers(2, 5), bits.shape)
        assert np.array_equal(
            number_pieces_by_value(values, corners=corners), measure.label(values, connectivity=1 + corners)
        )


def test_one_piece():
    for bits in noise():
        assert is_one_piece(bits) == (measure.label(bits, connectivity=2).max() == 1)
