"""The silhouette, its outline and what fills it: all of a result but the details."""

import numpy as np
from numpy.typing import NDArray

from pxl.geometry.flood import label
from pxl.geometry.mask import Bits, Ints, framed, grow, rim
from pxl.transforms.scale.connections import bridges, footprints, ranked_pieces, spread
from pxl.transforms.scale.grid import Places
from pxl.transforms.scale.parts import Parts
from pxl.transforms.scale.views import View, Voting

_ALIKE = 22  # Colours this near are steps of one material.
_SIDES = (np.s_[0, :], np.s_[-1, :], np.s_[:, 0], np.s_[:, -1])


def edge_of(solid: Bits) -> Bits:
    """The pixels of `solid` beside one that is not, or beside the end of the canvas."""
    edge = rim(solid)
    for side in _SIDES:
        edge[side] |= solid[side]
    return edge


class Figure:
    """A source, sorted into its outline and what that holds."""

    def __init__(self, parts: Parts, ground: Ints) -> None:
        """`ground` is the source with its details painted over."""
        self.parts, self.ground = parts, ground
        self.painted, self.ink = parts.top >= 0, parts.is_ink[parts.top]
        self.pieces, self.ink_pieces = ranked_pieces(self.painted), ranked_pieces(self.ink)
        self.rim = rim(self.painted)
        self.frame = edge_of(np.ones(ground.shape, bool)) & self.painted
        self.is_closed = bool((self.rim & self.ink).any() and not (self.rim & ~self.ink).any())
        self.shell, self.depth = _shell(self.painted, self.ink)
        self.inside = (ground >= 0) & ~self.shell
        self.is_fill = self.inside & ~parts.is_ink[ground]
        # A line one pixel wide has nothing to spare, so it has a larger vote.
        votes = np.where(self.is_fill, 10, 11) + 3 * _is_thin(parts.shade[ground])
        self.votes: Ints = (votes * self.inside).astype(np.int32)


class Body:
    """`top` is the result so far. Details are set into it afterwards, and may ask for room."""

    def __init__(self, figure: Figure, view: View) -> None:
        self.parts, self.view = figure.parts, view
        parts, voting = figure.parts, Voting(view)
        self.prints, self.ink_prints = footprints(figure.pieces, view), footprints(figure.ink_pieces, view)
        self._find_duties(figure, voting)
        self.cover, fullness = voting.share(figure.ground >= 0), voting.share(figure.inside)
        electors = figure.votes, figure.is_fill, figure.shell if figure.shell.any() else figure.ink
        filling, fill, ink = voting.typical(figure.ground, electors, parts)
        # What each pixel would be as fill, and as outline, were it asked to be.
        self.fill, self.ink = spread(fill, 3), spread(ink, 4)
        if figure.ink.any():
            self.ink[self.ink < 0] = np.bincount(parts.top[figure.ink]).argmax()
        solid = self._silhouette(fullness, parts.shade[filling])
        outline = self.closing(solid) | (solid & (filling < 0) & (self.ink_prints > 0))
        outline |= edge_of(solid) & (self.cover > 2 * fullness)
        for _ in range(int(figure.depth * min(view.zoom) + 0.35) - 1):
            outline |= solid & grow(outline) & (fullness < 0.6)
        if figure.depth > 1:  # A thick outline can spare the pixel that rounds a corner of the body.
            beside = framed(outline)
            is_corner = (beside[:-2, 1:-1] ^ beside[2:, 1:-1]) & (beside[1:-1, :-2] ^ beside[1:-1, 2:])
            outline |= solid & is_corner & (fullness <= 0.5)
        filling = np.where(filling >= 0, filling, np.where(self.fill >= 0, self.fill, self.ink))
        self.top: Ints = np.where(solid, np.where(outline & (self.ink >= 0), self.ink, filling), -1).astype(np.int32)
        self._trim()

    def _find_duties(self, figure: Figure, voting: Voting) -> None:
        """Where the outline must be closed: wherever the source's edge near there is mostly outline."""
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

    def _silhouette(self, fullness: Places, shades: NDArray[np.intp]) -> Bits:
        solid: Bits = self.cover >= 0.5
        if not solid.any() and self.prints.any():
            solid = (self.prints > 0) & (self.cover == self.cover[self.prints > 0].max())
        # A gentle bulge of the outline that just tips one pixel would become a thorn.
        if (slight := solid & (self.cover <= 0.5) & (fullness == 0) & _between(~solid & (self.cover > 0))).any():
            solid &= ~(slight & _thorns(solid))
        # An outline takes more room at a smaller size. Where it would eat the body, it moves outwards.
        eaten = self.closing(solid) & ~self.closes_border & (fullness >= 0.5)
        is_cheap = ~grow(~solid & (self.cover < 0.4))
        pushed = grow(eaten & is_cheap) | solid
        solid = solid | (pushed & ~_tips(pushed))
        remains = solid & ~self.closing(solid) & (fullness > 0)
        # A horn or a hand is the last of its colour there, and is worth a bump in the silhouette.
        kept, is_limb = np.where(remains, shades, self.parts.shade[-1]), eaten & ~remains
        ys, xs = is_limb.nonzero()
        rows, columns = (np.clip(at[:, None] + (-1, 0, 1), 0, side - 1) for at, side in zip((ys, xs), kept.shape))
        around = kept[rows[:, :, None], columns[:, None, :]]
        is_limb[ys, xs] = (self.parts.apart[shades[ys, xs, None, None], around] > _ALIKE).all((1, 2))
        solid |= grow(is_limb)
        if self.view.mirror:  # Where one side has no room to grow, the other may not either.
            width, twice = solid.shape[1], self.view.mirror[1]
            unmatched = (np.arange(width) >= twice) | (np.arange(width) < twice - width)
            solid &= ~(unmatched & (self.cover == 0))
        return solid | bridges(solid, self.prints, self.prints > 0)

    def _trim(self) -> None:
        """Take off the outer corners that the outline does not need, which would make the figure boxy."""
        solid, ink = self.top >= 0, self.parts.is_ink[self.top]
        inner = solid & ~edge_of(solid)
        spare = ink & grow(inner, corners=True) & ~grow(inner) & (self.cover <= 0.75)
        spare &= ~grow(solid & ~grow(inner, corners=True), corners=True)  # A tail or an antenna may hang from it.
        spare &= ~grow(_tips(solid & ~spare) & ~_tips(solid)) | (self.cover < 0.5)
        if spare.any() and label(solid & ~spare, corners=True)[1] <= label(solid, corners=True)[1]:
            self.top[spare] = -1

    def close(self, spared: Bits) -> None:
        """Close the outline again after other changes, without touching `spared`."""
        gaps = self.closing(self.top >= 0) & ~spared & ~self.parts.is_ink[self.top] & (self.ink >= 0)
        self.top[gaps] = self.ink[gaps]

    def join_silhouette(self) -> None:
        if (added := bridges(self.top >= 0, self.prints, self.prints > 0)).any():
            self.top[added] = np.where(self.fill >= 0, self.fill, np.maximum(self.ink, spread(self.top, 8)))[added]

    def join_ink(self, spared: Bits) -> None:
        """Scraps of inner lines are dropped, and what is left of a line is joined to the rest."""
        for smallest_kept in (3, self.top.size):
            ink = self.parts.is_ink[self.top]
            labels, count = label(ink, corners=True)
            origins, sizes = np.zeros(count + 1, np.int32), np.bincount(labels.ravel(), minlength=count + 1)
            np.maximum.at(origins, labels[ink], self.ink_prints[ink])
            if len(set(origins[1:].tolist())) == count:
                return
            largest = np.zeros(int(origins.max()) + 1, int)
            np.maximum.at(largest, origins[1:], sizes[1:] * (count + 1) + np.arange(1, count + 1))
            is_scrap = (sizes < smallest_kept) & (largest[origins] % (count + 1) != np.arange(count + 1))
            is_scrap[labels[self.closing(self.top >= 0)]] = is_scrap[0] = False
            scraps = is_scrap[labels] & (self.fill >= 0)
            self.top[scraps] = self.fill[scraps]
            added = bridges(ink & ~scraps, self.ink_prints, ~spared & ((self.top >= 0) | (self.prints > 0)))
            self.top[added] = self.ink[added]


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
    tips, thorns = _tips(solid), np.zeros(solid.shape, bool)
    for lines, found in ((solid, thorns), (solid.T, thorns.T)) if tips.any() else ():
        padded = framed(lines, width=2)[:, 1:-1]
        is_flat = padded[1:-3] & padded[2:-2] & padded[3:-1] & (padded[:-4] | padded[4:])
        found |= is_flat[:, :-2] | is_flat[:, 2:]
    return thorns & tips


def _near(shares: Places) -> Places:
    """Each value plus half of those round it."""
    total = shares.copy()
    for lines in (total, total.T):
        halves = lines / 2
        lines[1:] += halves[:-1]
        lines[:-1] += halves[1:]
    return total.round(6)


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


def _is_thin(shades: NDArray[np.intp]) -> Bits:
    """The pixels of level or upright lines one pixel wide."""
    level, upright = np.zeros((2, *shades.shape), bool)
    level[1:-1] = (shades[1:-1] != shades[:-2]) & (shades[1:-1] != shades[2:])
    upright[:, 1:-1] = (shades[:, 1:-1] != shades[:, :-2]) & (shades[:, 1:-1] != shades[:, 2:])
    is_thin: Bits = level ^ upright
    return is_thin
