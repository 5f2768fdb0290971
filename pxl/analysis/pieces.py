"""What the network makes of each pixel, summed up over sets of pixels of one colour."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pxl.analysis.beliefs import DETAIL, EYE
from pxl.analysis.mosaic import Indexes, Mosaic, means, number_rows, sums
from pxl.color.oklab import Floats
from pxl.geometry.contacts import contacts
from pxl.geometry.flood import label_alike, sides_of
from pxl.geometry.mask import Bits

_MOSTLY = 0.6
_STANDS_OUT = 0.3


class Patches:
    """Sets of pixels, each of one colour. `of_pixel` numbers them; the other arrays have a row for each."""

    def __init__(self, mosaic: Mosaic, beliefs: Floats, of_pixel: Indexes) -> None:
        self.mosaic, self.of_pixel = mosaic, of_pixel
        self.size = np.bincount(of_pixel)
        self.count = len(self.size)
        self.color = self.any_of(mosaic.color)
        self.lab = mosaic.lab[self.color]
        self.beliefs = self.mean(beliefs)
        self.labels = mosaic.spread(of_pixel)

    def mean(self, of_pixel: NDArray[Any]) -> Floats:
        mean: Floats = (sums(self.of_pixel, of_pixel).T / self.size).T
        return mean

    def are_mostly(self, of_pixel: Bits) -> Bits:
        return self.mean(of_pixel) > _MOSTLY if of_pixel.any() else np.zeros(self.count, bool)

    @cached_property
    def share_of_figures(self) -> Floats:
        """How much each patch covers of the figures that have it."""
        figure, sizes = self.mosaic.figure, self.mosaic.figure_size
        if len(sizes) == 1:
            return self.size / int(sizes[0])
        first = np.unique(number_rows(self.of_pixel, figure), return_index=True)[1]
        share: Floats = self.size / sums(self.of_pixel[first], sizes[figure[first]])
        return share

    def any_of(self, of_pixel: NDArray[Any]) -> NDArray[Any]:
        """A value that all the pixels of a patch share."""
        values = np.empty(self.count, of_pixel.dtype)
        values[self.of_pixel] = of_pixel
        return values

    def commonest(self, of_pixel: Indexes) -> Indexes:
        """The number that most of each patch's pixels have, or -1."""
        alike = number_rows(self.of_pixel, of_pixel)
        is_most = np.bincount(alike)[alike] > _MOSTLY * self.size[self.of_pixel]
        found = np.full(self.count, -1)
        found[self.of_pixel[is_most]] = of_pixel[is_most]
        return found

    @cached_property
    def contacts(self) -> tuple[Indexes, Indexes, Indexes]:
        """Each patch, each other patch beside it, and the number of edges that they share."""
        patch, other, edges = contacts(self.labels, self.labels)
        return patch[other >= 0], other[other >= 0], edges[other >= 0]

    def around(self, of_contact: NDArray[Any], weights: NDArray[Any] | float = 1) -> Floats:
        """The mean of a value of each contact, over each patch's edges."""
        patch, _, edges = self.contacts
        return means(patch, of_contact, edges * weights, self.count)

    @cached_property
    def sides(self) -> Indexes:
        """Left, top, right and bottom, in the mosaic."""
        return sides_of(self.labels, self.count).astype(np.intp)


def find_pieces(mosaic: Mosaic, inks: Indexes, beliefs: Floats) -> Patches:
    """The parts of each ink that edges connect. An eye that touches a large piece of its ink is cut out of it."""

    def numbered(values: Indexes) -> Indexes:
        labels: Indexes = label_alike(mosaic.spread(values) + 1, corners=False)[mosaic.painted].astype(np.intp) - 1
        return labels

    whole = numbered(inks)
    standing_out = np.maximum(beliefs[:, DETAIL], beliefs[:, EYE])
    is_plain = means(whole, standing_out).round(6) < _STANDS_OUT
    is_cut_out = (standing_out >= _STANDS_OUT) & is_plain[whole]
    return Patches(mosaic, beliefs, numbered(2 * inks + is_cut_out) if is_cut_out.any() else whole)
