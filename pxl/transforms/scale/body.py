"""The silhouette, its outline and what fills it: all of a result but the details."""

import numpy as np
from numpy.typing import NDArray

from pxl.geometry.mask import Bits, Ints, framed, grow, rim
from pxl.transforms.scale.connections import blur, bridges, count_pieces, footprints, label, ranked_pieces, spread
from pxl.transforms.scale.grid import Places
from pxl.transforms.scale.layers import Layers
from pxl.transforms.scale.views import View, Voting

_ALIKE = 22  # Colours this near are steps of one material.
_FILL_VOTE, _INK_VOTE, _THIN_LINE_VOTE = 10, 11, 3
_SIDES = (np.s_[0, :], np.s_[-1, :], np.s_[:, 0], np.s_[:, -1])


def edge_of(solid: Bits) -> Bits:
    """The pixels of `solid` beside one that is not, or beside the end of the canvas."""
    edge = rim(solid)
    for side in _SIDES:
        edge[side] |= solid[side]
    return edge


class Figure:
    """A source, sorted into its outline and what that holds."""

    def __init__(self, layers: Layers, background: Ints) -> None:
        """`background` is the source with its details painted over."""
        self.layers, self.background = layers, background
        self.painted, self.ink = layers.image >= 0, layers.is_ink[layers.image]
        self.pieces, self.ink_pieces = ranked_pieces(self.painted), ranked_pieces(self.ink)
        self.rim = rim(self.painted)
        self.frame = edge_of(np.ones(background.shape, bool)) & self.painted
        self.is_closed = bool((self.rim & self.ink).any() and not (self.rim & ~self.ink).any())
        self.shell, self.depth = _shell(self.painted, self.ink)
        self.inside = (background >= 0) & ~self.shell
        self.is_fill = self.inside & ~layers.is_ink[background]
        # A line one pixel wide has nothing to spare, so it has a larger vote.
        votes = np.where(self.is_fill, _FILL_VOTE, _INK_VOTE) + _THIN_LINE_VOTE * _is_thin(layers.color_id[background])
        self.votes: Ints = (votes * self.inside).astype(np.int32)


class Body:
    """`image` is the result so far. Details are set into it afterwards, and may ask for room."""

    def __init__(self, figure: Figure, view: View) -> None:
        self.layers, self.view = figure.layers, view
        layers, voting = figure.layers, Voting(view)
        self.footprint, self.ink_footprint = footprints(figure.pieces, view), footprints(figure.ink_pieces, view)
        self._find_closed_edges(figure, voting)
        self.cover, inside_share = voting.share(figure.background >= 0), voting.share(figure.inside)
        vote_masks = figure.votes, figure.is_fill, figure.shell if figure.shell.any() else figure.ink
        filling, fill, ink = voting.majority(figure.background, vote_masks, layers)
        # What each pixel would be as fill, and as outline, were it asked to be.
        self.fill, self.ink = spread(fill, 3), spread(ink, 4)
        if figure.ink.any():
            self.ink[self.ink < 0] = np.bincount(layers.image[figure.ink]).argmax()
        solid = self._silhouette(inside_share, layers.color_id[filling])
        outline = self.closing(solid) | (solid & (filling < 0) & (self.ink_footprint > 0))
        outline |= edge_of(solid) & (self.cover > 2 * inside_share)
        for _ in range(int(figure.depth * min(view.zoom) + 0.35) - 1):
            outline |= solid & grow(outline) & (inside_share < 0.6)
        if figure.depth > 1:  # A thick outline can spare the pixel that rounds a corner of the body.
            beside = framed(outline)
            is_corner = (beside[:-2, 1:-1] ^ beside[2:, 1:-1]) & (beside[1:-1, :-2] ^ beside[1:-1, 2:])
            outline |= solid & is_corner & (inside_share <= 0.5)
        filling = np.where(filling >= 0, filling, np.where(self.fill >= 0, self.fill, self.ink))
        self.image: Ints = np.where(solid, np.where(outline & (self.ink >= 0), self.ink, filling), -1).astype(np.int32)
        self._trim()

    def _find_closed_edges(self, figure: Figure, voting: Voting) -> None:
        """Find where the outline must be closed: wherever the source's edge near there is mostly outline."""
        inked, bare = (_near(voting.share(figure.rim & where)) for where in (figure.ink, ~figure.ink))
        self.must_close: Bits = (inked > 2 * bare) | figure.is_closed
        # The canvas edge is a matter of its own, as an outline is often left open there.
        self.closes_border = np.zeros(self.must_close.shape, bool)
        inked, bare = (_near(voting.share(figure.frame & where)) for where in (figure.ink, ~figure.ink))
        closes = np.where(bare > 0, inked > 2 * bare, self.must_close | (inked > 0))
        for side in _SIDES:
            self.closes_border[side] = closes[side]

    def closing(self, solid: Bits) -> Bits:
        """The pixels that must be outline."""
        return (rim(solid) & self.must_close) | (solid & self.closes_border)

    def _silhouette(self, inside_share: Places, color_ids: NDArray[np.intp]) -> Bits:
        solid: Bits = self.cover >= 0.5
        if not solid.any() and self.footprint.any():
            solid = (self.footprint > 0) & (self.cover == self.cover[self.footprint > 0].max())
        # A gentle bulge of the outline that just tips one pixel would become a thorn.
        if (slight := solid & (self.cover <= 0.5) & (inside_share == 0) & _between(~solid & (self.cover > 0))).any():
            solid &= ~(slight & _thorns(solid))
        # An outline takes more room at a smaller size. Where it would eat the body, it moves outwards.
        eaten = self.closing(solid) & ~self.closes_border & (inside_share >= 0.5)
        is_cheap = ~grow(~solid & (self.cover < 0.4))
        pushed = grow(eaten & is_cheap) | solid
        solid = solid | (pushed & ~_tips(pushed))
        remains = solid & ~self.closing(solid) & (inside_share > 0)
        # A horn or a hand is the last of its colour there, and is worth a bump in the silhouette.
        kept, is_limb = np.where(remains, color_ids, self.layers.color_id[-1]), eaten & ~remains
        ys, xs = is_limb.nonzero()
        rows, columns = (np.clip(at[:, None] + (-1, 0, 1), 0, side - 1) for at, side in zip((ys, xs), kept.shape))
        around = kept[rows[:, :, None], columns[:, None, :]]
        is_limb[ys, xs] = (self.layers.distance[color_ids[ys, xs, None, None], around] > _ALIKE).all((1, 2))
        solid |= grow(is_limb)
        if self.view.mirror:  # Where one side has no room to grow, the other may not either.
            width, twice = solid.shape[1], self.view.mirror[1]
            unmatched = (np.arange(width) >= twice) | (np.arange(width) < twice - width)
            solid &= ~(unmatched & (self.cover == 0))
        return solid | bridges(solid, self.footprint, self.footprint > 0)

    def _trim(self) -> None:
        """Take off the outer corners that the outline does not need, which would make the figure boxy."""
        solid, ink = self.image >= 0, self.layers.is_ink[self.image]
        inner = solid & ~edge_of(solid)
        spare = ink & grow(inner, corners=True) & ~grow(inner) & (self.cover <= 0.75)
        spare &= ~grow(solid & ~grow(inner, corners=True), corners=True)  # A tail or an antenna may hang from it.
        spare &= ~grow(_tips(solid & ~spare) & ~_tips(solid)) | (self.cover < 0.5)
        if spare.any() and count_pieces(solid & ~spare) <= count_pieces(solid):
            self.image[spare] = -1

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
            origins, sizes = np.zeros(count + 1, np.int32), np.bincount(labels.ravel(), minlength=count + 1)
            np.maximum.at(origins, labels[ink], self.ink_footprint[ink])
            if len(set(origins[1:].tolist())) == count:
                return
            largest = np.zeros(int(origins.max()) + 1, int)
            np.maximum.at(largest, origins[1:], sizes[1:] * (count + 1) + np.arange(1, count + 1))
            is_scrap = (sizes < smallest_kept) & (largest[origins] % (count + 1) != np.arange(count + 1))
            is_scrap[labels[self.closing(self.image >= 0)]] = is_scrap[0] = False
            scraps = is_scrap[labels] & (self.fill >= 0)
            self.image[scraps] = self.fill[scraps]
            added = bridges(ink & ~scraps, self.ink_footprint, ~spared & ((self.image >= 0) | (self.footprint > 0)))
            self.image[added] = self.ink[added]


def _tips(solid: Bits) -> Bits:
    """The pixels that hold on by one edge alone."""
    padded = framed(solid).view(np.int8)
    holds: NDArray[np.int8] = padded[:-2, 1:-1] + padded[2:, 1:-1] + padded[1:-1, :-2] + padded[1:-1, 2:]
    return solid & (holds <= 1)


def _between(bits: Bits) -> Bits:
    """The pixels with one of `bits` on both sides, or both above and below."""
    padded = framed(bits)
    between: Bits = (padded[:-2, 1:-1] & padded[2:, 1:-1]) | (padded[1:-1, :-2] & padded[1:-1, 2:])
    return between


def _thorns(solid: Bits) -> Bits:
    """The tips that stand out from a flat side of four pixels or more. On a shorter one, a tip is a true point."""
    thorns = np.zeros(solid.shape, bool)
    for lines, found in ((solid, thorns), (solid.T, thorns.T)):
        padded = framed(lines, width=2)[:, 1:-1]
        is_flat = padded[1:-3] & padded[2:-2] & padded[3:-1] & (padded[:-4] | padded[4:])
        found |= is_flat[:, :-2] | is_flat[:, 2:]
    return thorns & _tips(solid)


def _near(shares: Places) -> Places:
    """Each value plus half of those beside it."""
    return (4 * blur(shares)).round(6)


def _shell(painted: Bits, ink: Bits) -> tuple[Bits, int]:
    """The outline proper, without the lines that it draws inside the figure, and how thick it is."""
    ring = edge_of(painted) & ink
    shell, depth = ring, 1
    while depth < 64:
        ring = grow(ring) & painted & ~shell
        if (ring & ink).sum() < max(1, 0.7 * ring.sum()):
            break
        ring &= ink
        shell, depth = shell | ring, depth + 1
    return (grow(shell) & ink if depth > 1 else shell), depth


def _is_thin(color_ids: NDArray[np.intp]) -> Bits:
    """The pixels of level or upright lines one pixel wide."""
    level, upright = np.zeros((2, *color_ids.shape), bool)
    level[1:-1] = (color_ids[1:-1] != color_ids[:-2]) & (color_ids[1:-1] != color_ids[2:])
    upright[:, 1:-1] = (color_ids[:, 1:-1] != color_ids[:, :-2]) & (color_ids[:, 1:-1] != color_ids[:, 2:])
    is_thin: Bits = level ^ upright
    return is_thin
