"""All that is inferred of a set of frames, in terms of colours and pieces. Nothing here has a name yet."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pxl.analysis import anchors
from pxl.analysis.mosaic import Indexes, Mosaic, packed
from pxl.analysis.outline import Inference, find_backdrop, find_outline
from pxl.analysis.pieces import Pieces
from pxl.analysis.ramps import group_colors
from pxl.color.oklab import Floats
from pxl.geometry.mask import Bits, Ints
from pxl.semantics.evidence import Evidence
from pxl.semantics.palette import Role

# Past this many colours a picture is not indexed art, and its roles are not inferred.
MOST_COLORS = 2048
PLAIN, DETAIL, LEFT, RIGHT = range(4)


_ROLE_WORDS = {
    Role.ANCHOR: "eye pupil iris mouth nose brow eyebrow button detail gem buckle anchor",
    Role.BOUNDARY: "outline line lineart linework ink contour border boundary",
    Role.SHADOW: "shadow shade shading",
    Role.HIGHLIGHT: "highlight light lighting shine",
}
_SAYS_NOTHING = re.compile(
    r"(layer|background|bg|base|main|flattened|tilemap|colou?rs?|fill|sprite|image)?[-\d]*(copy)?[-\d]*"
)


class Layer(NamedTuple):
    name: str  # Fit for a token.
    role: Role | None
    pixels: Bits  # In the mosaic.


def named_layers(mosaic: Mosaic, evidence: Sequence[Evidence]) -> list[Layer]:
    """The layers whose names mean something."""
    layers = []
    for written in list(dict.fromkeys(name for frame in evidence for name in frame.layers))[:64]:
        words = re.findall(r"[^\W_]+", written.lower())
        name = "-".join(words)[:40]
        if _SAYS_NOTHING.fullmatch(name):
            continue
        stems = {word.removesuffix("s") for word in words}
        role = next((role for role, known in _ROLE_WORDS.items() if stems & set(known.split())), None)
        pixels = np.zeros(mosaic.grid.shape, bool)
        for frame, box in zip(evidence, mosaic.boxes):
            if mask := frame.layers.get(written):
                mask.stamp(pixels[box.slices], box.moved(-box.left, -box.top))
        layers.append(Layer(name, role, pixels & (mosaic.grid >= 0)))
    return layers


def mostly_in(mosaic: Mosaic, pixels: Bits) -> list[int]:
    """The colours that lie for the most part in these pixels."""
    return np.flatnonzero(mosaic.tally(pixels & (mosaic.grid >= 0)) > 0.6 * mosaic.counts).tolist()


def painted_over(mosaic: Mosaic, evidence: Sequence[Evidence]) -> dict[int, int]:
    """For each colour that was for the most part painted over one other, that other."""
    if all(frame.under is None for frame in evidence):
        return {}
    numbers = packed(np.array(mosaic.colors, np.uint8))
    under = mosaic.laid([None if frame.under is None else packed(frame.under) for frame in evidence], np.uint32)
    below = np.minimum(numbers.searchsorted(under), len(numbers) - 1)
    known = (mosaic.grid >= 0) & (numbers[below] == under) & (below != mosaic.grid)
    pairs, counts = np.unique(mosaic.grid[known] * len(numbers) + below[known], return_counts=True)
    tops, bottoms = np.divmod(pairs, len(numbers))
    most = counts > 0.6 * mosaic.counts[tops]
    return dict(zip(tops[most].tolist(), bottoms[most].tolist()))


class Structure:
    def __init__(self, mosaic: Mosaic, evidence: Sequence[Evidence] = ()) -> None:
        self.mosaic = mosaic
        self.layers = named_layers(mosaic, evidence)
        self.painted_over = painted_over(mosaic, evidence)
        self.backdrop = find_backdrop(mosaic)
        self.outline = find_outline(mosaic, self.backdrop)
        for layer in self.layers:
            # A layer of line art holds a colour or two; one that holds most of the picture is misnamed.
            if layer.role is Role.BOUNDARY and layer.pixels.sum() < 0.7 * mosaic.counts.sum():
                reason = Inference(0.99, f'drawn on the layer "{layer.name}"')
                self.outline |= dict.fromkeys(mostly_in(mosaic, layer.pixels), reason)
        walls = None
        if any(frame.walls is not None for frame in evidence):
            walls = mosaic.laid([frame.walls for frame in evidence], bool)
            reason = Inference(0.95, "a thin closed stroke, whose inside was flooded afterwards")
            self.outline |= dict.fromkeys(mostly_in(mosaic, walls), reason)
        self.backdrop_colors = np.flatnonzero(2 * mosaic.tally(self.backdrop) > mosaic.counts).tolist()
        no_ramp = {*self.outline, *self.backdrop_colors}
        self.ramps = group_colors(mosaic, no_ramp, {})
        self.pieces = Pieces(mosaic, self.backdrop, self.outline)
        self.candidates = anchors.small_enough(self.pieces)
        if walls is not None:
            self.candidates &= ~(self.pieces.is_ink[self.pieces.color] & (self.pieces.share_of(walls) > 0.6))
        self.pairs = anchors.find_pairs(self.pieces, self.candidates)
        if self.painted_over:
            self.ramps = group_colors(mosaic, no_ramp, self._painted_as_shades())

    def _painted_as_shades(self) -> dict[int, int]:
        """Eyes and spots are painted over a base too, and that does not make them its shades."""
        pieces, counts = self.pieces, self.mosaic.counts
        is_detail = self._weigh_details() >= anchors.DEFAULT_CONFIDENCE
        in_details = np.bincount(pieces.color, pieces.size * is_detail, len(counts))
        return {top: base for top, base in self.painted_over.items() if 2 * in_details[top] < counts[top]}

    @cached_property
    def detail_layer(self) -> Indexes:
        """For each piece, the index of the layer of details that it was drawn on, or -1."""
        found = np.full(self.pieces.count, -1)
        for index, layer in enumerate(self.layers):
            if layer.role is Role.ANCHOR and layer.pixels.sum() < 0.5 * self.mosaic.counts.sum():
                found[self.pieces.share_of(layer.pixels) > 0.6] = index
        return found

    @cached_property
    def confidence(self) -> Floats:
        """How sure it is that each piece is a detail."""
        return self._weigh_details()

    def _weigh_details(self) -> Floats:
        ramp_of = np.arange(len(self.mosaic.colors))
        for ramp in self.ramps:
            ramp_of[list(ramp)] = min(ramp)
        return np.where(
            self.detail_layer >= 0, 0.99, anchors.detail_confidence(self.pieces, self.pairs, self.candidates, ramp_of)
        )

    def kinds(self, is_detail: Bits) -> Indexes:
        """PLAIN, DETAIL, LEFT or RIGHT for each piece. In a frame, each colour has one left and one right at most."""
        pieces, partner = self.pieces, self.pairs.partner
        kinds = np.where(is_detail, DETAIL, PLAIN)
        lefts = np.flatnonzero(
            self.pairs.is_exact & is_detail & is_detail[partner] & (pieces.left < pieces.left[partner])
        )
        # Eyes stand above nostrils and are no smaller, so they are the pair that is named.
        lefts = lefts[np.argsort(pieces.top[lefts] - pieces.size[lefts] - 10 * self.confidence[lefts], kind="stable")]
        groups = pieces.frame[lefts] * len(self.mosaic.colors) + pieces.color[lefts]
        _, firsts, pairs = np.unique(groups, return_index=True, return_counts=True)
        chosen = lefts[firsts[pairs <= 2]]  # More pairs than two are a pattern, or a crowd.
        kinds[chosen], kinds[partner[chosen]] = LEFT, RIGHT
        return kinds

    def painted(self, of_piece: Indexes, of_color: Indexes) -> list[Ints]:
        """Each frame with its pieces replaced by these numbers. The backdrop, which is no piece, goes by its colour."""
        grid = np.append(of_piece, -1).astype(np.int32)[self.pieces.labels]
        grid[self.backdrop] = of_color[self.mosaic.grid[self.backdrop]]
        return [grid[box.slices].copy() for box in self.mosaic.boxes]
