"""Patches: sets of a mosaic's pixels that have one colour, with the network's predictions averaged over each."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pxl.analysis.mosaic import Indexes, Mosaic, first_of_each_group, group_numbers, means_by_group, sums_by_group
from pxl.analysis.predictions import DETAIL, EYE
from pxl.color.oklab import Floats
from pxl.geometry.contacts import contacts
from pxl.geometry.flood import bounding_sides, number_pieces_by_value
from pxl.geometry.mask import Bits

_MOSTLY = 0.6  # More than this share of a patch's pixels is a clear majority.
_STANDS_OUT = 0.3  # A pixel stands out if it is at least this likely to be an eye or another detail.


class Patches:
    """Sets of pixels, each of one colour. `of_pixel` numbers them; the other arrays have a row for each."""

    def __init__(self, mosaic: Mosaic, predicted: Floats, of_pixel: Indexes) -> None:
        self.mosaic = mosaic
        self.of_pixel = of_pixel
        self.size = np.bincount(of_pixel)
        self.count = len(self.size)
        self.color = self.from_any_pixel(mosaic.color)
        self.lab = mosaic.lab[self.color]
        self.predicted = self.mean(predicted)
        self._grid = mosaic.to_grid(of_pixel)

    def mean(self, pixel_values: NDArray[Any]) -> Floats:
        """Given a value for each pixel, return the mean of each patch."""
        mean: Floats = (sums_by_group(self.of_pixel, pixel_values).T / self.size).T  # Each row is divided by its size.
        return mean

    def are_mostly(self, is_pixel_set: Bits) -> Bits:
        return self.mean(is_pixel_set) > _MOSTLY

    @cached_property
    def share_of_figures(self) -> Floats:
        """The share that each patch covers of the figures in which it shows."""
        figure = self.mosaic.figure
        samples = first_of_each_group(group_numbers(self.of_pixel, figure))  # A pixel of each patch in each figure.
        figure_sizes = self.mosaic.figure_size[figure[samples]]
        share: Floats = self.size / sums_by_group(self.of_pixel[samples], figure_sizes)
        return share

    def from_any_pixel(self, pixel_values: NDArray[Any]) -> NDArray[Any]:
        """Given a value for each pixel, return a value for each patch. All the pixels of a patch must have the same."""
        values = np.empty(self.count, pixel_values.dtype)
        values[self.of_pixel] = pixel_values
        return values

    def commonest(self, pixel_values: Indexes) -> Indexes:
        """Return, for each patch, the value that a clear majority of its pixels have, or -1 if there is none."""
        groups = group_numbers(self.of_pixel, pixel_values)  # A group is the pixels of one patch that have one value.
        is_majority = np.bincount(groups)[groups] > _MOSTLY * self.size[self.of_pixel]
        majority = np.full(self.count, -1)
        majority[self.of_pixel[is_majority]] = pixel_values[is_majority]
        return majority

    @cached_property
    def contacts(self) -> tuple[Indexes, Indexes, Indexes]:
        """Three arrays with a row for each contact: a patch, a patch beside it, and how many edges they share."""
        patch, neighbour, edges = contacts(self._grid, self._grid)
        return patch[neighbour >= 0], neighbour[neighbour >= 0], edges[neighbour >= 0]

    def highest_of_contacts(self, of_contact: Floats) -> Floats:
        """Given a value for each contact, return the highest for each patch, or 0 for a patch that touches none."""
        patch, _, _ = self.contacts
        highest = np.zeros(self.count)
        np.maximum.at(highest, patch, of_contact)
        return highest

    def share_of_edges(self, is_counted: Bits, among: Bits) -> Floats:
        """Return the share of each patch's edges in `among` that are counted. Both have a bool for each contact."""
        patch, _, edges = self.contacts
        return means_by_group(patch, is_counted, weights=edges * among, count=self.count)

    @cached_property
    def sides(self) -> Indexes:
        """The left, top, right and bottom of each patch in the mosaic."""
        return bounding_sides(self._grid, self.count).astype(np.intp)


def find_pieces(mosaic: Mosaic, color_groups: Indexes, predicted: Floats) -> Patches:
    """Split each group of pixels into pieces joined by edges. An eye that touches a plain area is cut out of it."""

    def split_into_pieces(groups: Indexes) -> Indexes:
        # `number_pieces_by_value` takes 0 for an empty pixel, and counts from 1.
        grid = number_pieces_by_value(mosaic.to_grid(groups) + 1, corners=False)
        numbers: Indexes = grid[mosaic.painted].astype(np.intp) - 1
        return numbers

    piece = split_into_pieces(color_groups)
    detail_probability = np.maximum(predicted[:, DETAIL], predicted[:, EYE])
    is_plain_piece = means_by_group(piece, detail_probability).round(6) < _STANDS_OUT
    is_cut_out = (detail_probability >= _STANDS_OUT) & is_plain_piece[piece]
    if is_cut_out.any():
        piece = split_into_pieces(group_numbers(color_groups, is_cut_out))
    return Patches(mosaic, predicted, piece)
