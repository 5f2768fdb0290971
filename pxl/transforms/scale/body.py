"""The silhouette, its outline and what fills it: all of a result but the details."""

import numpy as np

from pxl.geometry.mask import Bits, Ints, grow, rim
from pxl.transforms.scale.figure import Figure
from pxl.transforms.scale.neighbours import BORDERS, Floats, blur, bridges, edge_of, label, spread, sum_of_sides
from pxl.transforms.scale.views import View
from pxl.transforms.scale.votes import elected, majority

_HALF = 0.48  # A pixel is core from this share on, so that a tie goes to the core.
_THIN = 0.8  # How much of what a thin limb loses by shrinking is made up to it.
_SPILL = 1.2  # Against a pixel whose outline would fall where the source is empty.
_SHARPEN = 0.5
_SPUR, _OPEN = 0.15, 0.25  # The share that keeps a whisker, and a stretch of an outline that is not closed.
_BUMP, _DENT = 0.6, 0.55  # The share that a lone pixel needs to stick out, and that fills a notch.


class Body:
    """`image` is the result so far. Details are set into it afterwards, and may ask for room."""

    def __init__(self, figure: Figure, view: View) -> None:
        self.layers, self.view = figure.layers, view
        layers = figure.layers
        self.footprint, self.ink_footprint = view.highest(figure.pieces), view.highest(figure.ink_pieces)
        self.cover = view.share(figure.painted)
        self.thickness = max(1, int(figure.thickness * min(view.zoom) + 0.35))
        self._find_closed_edges(figure)
        # What each pixel would be as outline, were it asked to be.
        self.ink = spread(
            majority(view, layers.image, figure.outline if figure.outline.any() else figure.ink, layers), 3
        )
        if figure.ink.any():
            self.ink[self.ink < 0] = np.bincount(layers.image[figure.ink]).argmax()
        core = self._core(figure)
        solid = core | (grow(core) & (self.must_close | self.closes_border))
        for _ in range(int(figure.thickness * min(view.zoom) + 0.6) - 1 if figure.thickness > 1 else 0):
            solid |= grow(solid) & (self.cover >= 0.5)
        solid |= (self.cover >= 0.5) & (view.share(figure.spurs) >= _SPUR)
        solid |= grow(core) & (self.cover >= 0.5) & (view.share(figure.outline) >= _OPEN)
        if not solid.any() and self.footprint.any():
            solid = (self.footprint > 0) & (self.cover == self.cover[self.footprint > 0].max())
        solid |= bridges(solid, self.footprint, self.footprint > 0)
        if figure.is_closed and not np.ptp(outermost := layers.image[figure.rim & figure.ink]):
            self.ink[rim(solid) | ~solid] = outermost[0]  # Of two rings, as on a sticker, the outer stays whole.
        self.must_close &= ~(core & rim(solid)) | figure.is_closed
        filling = elected(view, figure.background, figure.core, core, np.where(solid, self.ink, -1), layers)
        self.fill = spread(np.where(layers.is_ink[filling], -1, filling), 3)
        filling = np.where(core, spread(filling, 4), self.ink)
        if (filling[solid] < 0).any():
            filling = np.where(filling < 0, spread(majority(view, layers.image, figure.painted, layers)), filling)
        self.image: Ints = np.where(solid, filling, -1).astype(np.int32)

    def _find_closed_edges(self, figure: Figure) -> None:
        """The outline must be closed wherever the source's edge near there is mostly outline."""
        self.must_close: Bits = np.full(self.cover.shape, figure.is_closed)
        self.closes_border = np.zeros(self.cover.shape, bool)
        if not figure.ink.any():
            return
        if not figure.is_closed:
            inked, bare = (_near(self.view.share(figure.rim & where)) for where in (figure.ink, ~figure.ink))
            self.must_close = inked > 1.5 * bare
        # The canvas edge is a matter of its own, as an outline is often left open there.
        closes = self.must_close
        if figure.border.any():
            on_border = (figure.border & figure.looks_inked, figure.border & ~figure.looks_inked)
            inked, bare = (_near(self.view.share(where)) for where in on_border)
            closes = np.where(bare > 0, inked > 2 * bare, self.must_close | (inked > 0))
        for side in BORDERS:
            self.closes_border[side] = closes[side]

    def _core(self, figure: Figure) -> Bits:
        """What the outline is drawn round. It is decided first, so that the outline cannot eat it."""
        share = self.view.share(figure.core)
        # By the votes, so that a thin limb that lies across two lines goes to the one that picked it.
        thin = (self.view.samples(figure.thin) * self.view.votes).sum(0, np.float32) / self.view.total
        thin *= max(0, 1 / min(self.view.zoom) - 1)
        core = core_of(share, thin, self.cover, self.must_close) & ~self.closes_border
        # A pixel that barely tips the balance would put a bump or a dent in the outline.
        neighbours = sum_of_sides(core)
        core &= (neighbours > 1) | (share >= _BUMP) | (thin > 0)
        core |= (neighbours >= 3) & (share >= _DENT) & ~self.closes_border
        # A limb too thin for that is still no less than its outline shows.
        core |= (self.cover >= 0.5) & (thin > 0) & ~grow(core, corners=True) & ~self.closes_border
        if min(self.view.zoom) > 1:  # The outline stays thin, and the core takes the room that it leaves.
            inner = self.cover >= 0.5
            for _ in range(self.thickness):
                inner &= ~self.closing(inner) if figure.thickness == 1 else ~edge_of(inner)
            core = inner & grow(core, corners=True)
        footprint = self.view.highest(figure.core_pieces)
        return core | bridges(core, footprint, (share >= 0.2) & ~self.closes_border)

    def closing(self, solid: Bits) -> Bits:
        """The pixels that must be outline."""
        return (rim(solid) & self.must_close) | (solid & self.closes_border)

    def close(self, spared: Bits) -> None:
        """Close the outline again after other changes, without touching `spared`."""
        gaps = self.closing(self.image >= 0) & ~spared & ~self.layers.is_ink[self.image] & (self.ink >= 0)
        self.image[gaps] = self.ink[gaps]

    def join_silhouette(self) -> None:
        if (added := bridges(self.image >= 0, self.footprint, self.footprint > 0)).any():
            self.image[added] = np.where(self.fill >= 0, self.fill, np.maximum(self.ink, spread(self.image, 8)))[added]

    def join_ink(self, spared: Bits) -> None:
        """Scraps of inner lines are dropped, and what is left of a line is joined to the rest."""
        for smallest_kept in (3, self.image.size):
            ink = self.layers.is_ink[self.image]
            labels, count = label(ink)
            if count < 2:
                return
            origins, sizes = np.zeros(count + 1, np.int32), np.bincount(labels.ravel(), minlength=count + 1)
            np.maximum.at(origins, labels[ink], self.ink_footprint[ink])
            if len(set(origins[1:].tolist())) == count:
                return
            largest = np.zeros(int(origins.max()) + 1, int)
            np.maximum.at(largest, origins[1:], sizes[1:] * (count + 1) + np.arange(1, count + 1))
            is_scrap = (sizes < smallest_kept) & (largest[origins] % (count + 1) != np.arange(count + 1))
            is_scrap[labels[self.closing(self.image >= 0)]] = is_scrap[0] = False
            scraps = is_scrap[labels] & (self.fill >= 0) & ~spared
            self.image[scraps] = self.fill[scraps]
            added = bridges(ink & ~scraps, self.ink_footprint, ~spared & ((self.image >= 0) | (self.footprint > 0)))
            self.image[added] = self.ink[added]


def core_of(share: Floats, thin: Floats, cover: Floats, is_outlined: Bits | bool) -> Bits:
    """The pixels that see enough of the source's core. Sharpening lifts a thin limb, and sinks a narrow gap."""
    spills = sum_of_sides(is_outlined * np.maximum(0, 0.5 - cover)) * (thin == 0)
    score = share + _SHARPEN * (share - blur(share, repeats_edge=True)) + _THIN * thin - _SPILL * spills
    return np.asarray(score.round(4) >= _HALF)


def _near(shares: Floats) -> Floats:
    return blur(shares).round(4)
