"""Giving each pixel of artwork its token in an existing palette, where a colour may have several.

Where the pixels allow a reading in which the palette's relationships hold, that reading is taken. So honest art
passes, and what fails has no such reading.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from pxl.analysis.anchors import NO_EYE
from pxl.analysis.meanings import Meanings, Pair
from pxl.analysis.mosaic import Indexes
from pxl.analysis.network import PARTS
from pxl.analysis.pieces import MOUTH, OUTLINE
from pxl.analysis.structure import MOST_COLORS, Structure
from pxl.color.oklab import Floats
from pxl.geometry.flood import pieces
from pxl.geometry.mask import Bits, Ints, Mask, union
from pxl.semantics.asset import DEFAULT_CONFIDENCE
from pxl.semantics.palette import Match, Palette
from pxl.semantics.parts import MATERIALS, part_of
from pxl.semantics.relations import paired

# A piece this likely is taken for an eye where the palette says that there must be one.
_PLAUSIBLE = 0.06
_UNMISTAKABLE = 0.8
_MOST_CANDIDATES = 48


class Matched(NamedTuple):
    flats: list[Ints]  # Each frame as indexes into the palette.
    unsettled: list[set[str]]  # For each frame, the tokens that share a colour and could not be told apart.


class _Candidate(NamedTuple):
    """Pixels that might be an anchor, and how likely they are to be one, an eye and a mouth."""

    mask: Mask
    anchor: float
    eye: float
    mouth: float

    def likelihood(self, token: str) -> float:
        part = part_of(token)
        return self.eye if part == "eye" else min(self.anchor, 2 * self.mouth) if part == "mouth" else self.anchor


def match_tokens(structure: Structure, palette: Palette) -> Matched:
    """The palette has all the structure's colours."""
    meanings, figures, colors = Meanings(palette), structure.figures, structure.colors
    shared = [index for index, color in enumerate(colors) if len(meanings.by_color[color]) > 1]
    usual = np.array([palette.indexes[meanings.usual(color)] for color in colors], np.int32)
    everything = {name for index in shared for name in meanings.by_color[colors[index]]}
    if not shared or len(colors) > MOST_COLORS:
        table = np.append(usual, -1).astype(np.int32)
        return Matched([table[frame] for frame in structure.frames], [set(everything) for _ in structure.frames])
    unsettled = [set(everything) if index in figures.unread else set() for index in range(len(structure.frames))]
    pictures = []
    if figures.all:
        matcher = _Matcher(structure, meanings, usual)
        for color in shared:
            matcher.share_out(color)
        pictures = [matcher.grid[box.slices] for box in structure.mosaic.boxes]
        for figure, unsure in zip(figures.all, matcher.unsure):
            for index, _ in figure.places:
                unsettled[index] |= unsure
    backdrops = np.array([palette.indexes[meanings.usual(color, is_backdrop=True)] for color in colors], np.int32)
    return Matched(figures.paint(pictures, usual, backdrops), unsettled)


class _Matcher:
    """Fills `grid`, a mosaic of indexes into the palette, one shared colour at a time."""

    def __init__(self, structure: Structure, meanings: Meanings, usual: Ints) -> None:
        self.structure, self.meanings, self.mosaic = structure, meanings, structure.mosaic
        self.grid = self.mosaic.spread(usual[self.mosaic.color])
        self.unsure: list[set[str]] = [set() for _ in self.mosaic.boxes]
        self._numbers = {color: index for index, color in enumerate(structure.colors)}
        self._places = np.flatnonzero(self.mosaic.painted)

    @cached_property
    def _has_color(self) -> Floats:
        """For each character and each colour, and last for a colour that the picture lacks."""
        has = np.zeros((self.structure.character_of_figure.max() + 1, len(self.structure.colors) + 1))
        has[self.structure.character_of_pixel, self.mosaic.color] = 1
        return has

    @cached_property
    def _chances(self) -> Floats:
        """For each piece, those of a _Candidate."""
        structure = self.structure
        return np.column_stack(
            [structure.anchor_confidence, structure.eye_confidence, structure.pieces.beliefs[:, MOUTH]]
        )

    def _fit(self, names: list[str]) -> Floats:
        """For each figure and token: 1 or a little more if its character has the token's company, and less if not."""
        fits = []
        for name in names:
            has = self._has_color[:, [self._numbers.get(color, -1) for color in self.meanings.company(name)]]
            fits.append(0.01 ** (1 - has.mean(1)) * (1 + has.sum(1) / 100))
        fit: Floats = np.column_stack(fits).round(6)[self.structure.character_of_figure]
        return fit

    def share_out(self, color: int) -> None:
        meanings, rgba = self.meanings, self.structure.colors[color]
        pixels = np.flatnonzero(self.mosaic.color == color)
        figures = np.unique(self.mosaic.figure[pixels]).tolist()
        plain = meanings.plain(rgba)
        if len(plain) > 1:
            self._share_among_plain(pixels, figures, plain)
        anchors = [name for name in meanings.by_color[rgba] if meanings.is_anchor(name)]
        if not anchors:
            return
        anchors = [name for name in anchors if name not in meanings.pairs or meanings.pairs[name].left == name]
        fit = self._fit(anchors)
        for figure in figures:
            if not self.structure.figures.all[figure].is_sample:
                self._share_among_anchors(figure, color, self._likeliest(figure, anchors, fit[figure]), bool(plain))

    def _share_among_plain(self, pixels: Indexes, figures: list[int], names: list[str]) -> None:
        structure, parts = self.structure, [self.meanings.part(name) for name in names]
        beliefs = (structure.beliefs[pixels] + structure.pieces.beliefs[structure.pieces.of_pixel[pixels]]) / 2
        of_part = {part: beliefs[:, PARTS.index(part)] + 0.001 for part in MATERIALS if part in parts}
        if "other" in parts:
            of_part["other"] = np.maximum(0.001, 1 - beliefs[:, OUTLINE] - sum(of_part.values()))
        # Whatever is no outline is shared among the materials on offer.
        scale = (1.001 - beliefs[:, OUTLINE]) / np.maximum(0.001, sum(of_part.values()))
        chances = np.column_stack(
            [beliefs[:, OUTLINE] if part == "outline" else of_part[part] * scale for part in parts]
        )
        fit = self._fit(names)
        best = (chances * fit[self.mosaic.figure[pixels]]).round(6).argmax(1)
        self.grid.flat[self._places[pixels]] = np.array([self.meanings.palette.indexes[name] for name in names])[best]
        for one, other in combinations(range(len(names)), 2):
            if parts[one] == parts[other] and not self.meanings.placed.isdisjoint((names[one], names[other])):
                for figure in figures:
                    if min(fit[figure, [one, other]]) >= 1:
                        self.unsure[figure] |= {names[one], names[other]}

    def _likeliest(self, figure: int, names: list[str], fit: Floats) -> list[str]:
        """Of tokens that the pixels cannot tell apart, the one whose company the figure has. Eyes come first."""
        alike: dict[tuple[bool, bool, bool], list[int]] = {}
        for index, name in enumerate(names):
            part = part_of(name)
            alike.setdefault((part != "eye", name not in self.meanings.pairs, part != "mouth"), []).append(index)
        chosen = []
        for _, indexes in sorted(alike.items()):
            best = [index for index in indexes if fit[index] == fit[indexes].max()]
            chosen.append(names[best[0]])
            for name in (names[index] for index in best if len(best) > 1):
                pair = self.meanings.pairs.get(name)
                self.unsure[figure] |= {pair.left, pair.right} if pair else {name}
        return chosen

    def _share_among_anchors(self, figure: int, color: int, names: list[str], has_plain: bool) -> None:
        box = self.mosaic.boxes[figure]
        free = Mask.of(self.mosaic.grid[box.slices] == color, box.left, box.top)
        if not has_plain:
            self._paint(free, names[-1])
        for name in names:
            pair = self.meanings.pairs.get(name)
            if not free:
                break
            if not has_plain and len(names) == 1:
                found = _halves(free) if pair else [free]
            else:
                found = self._find(name, free, figure)
            if pair:
                sides = [pair.left, pair.right]
                if len(found) == 1 and found[0].box.left + found[0].box.right >= box.left + box.right:
                    sides.reverse()
                for mask, side in zip(sorted(found, key=lambda mask: mask.box[:2]), sides):
                    self._paint(mask, side)
            else:
                self._paint(union(found), name)
            free -= union(found)

    def _paint(self, mask: Mask, name: str) -> None:
        self.grid[mask.box.slices][mask.bits] = self.meanings.palette.indexes[name]

    def _find(self, name: str, free: Mask, figure: int) -> list[Mask]:
        """The pieces that look like anchors mostly serve. If they do not, every small piece is tried."""
        structure, pair = self.structure, self.meanings.pairs.get(name)
        numbers = structure.pieces.labels[free.box.slices]

        def where(chosen: Bits) -> Mask:
            return Mask.of(free.bits & chosen, free.box.left, free.box.top)

        sides = structure.eye_sides[numbers]
        eyes = [where(sides == side) for side in np.unique(sides[free.bits]) if side != NO_EYE]
        if pair and part_of(name) == "eye" and len(eyes) == 2:
            is_home = self._lies_in_home(eyes[0], pair.left) and self._lies_in_home(eyes[1], pair.right)
            if pair.match is None or (is_home and paired(eyes[0], eyes[1], pair.match)):
                return eyes
        masks = [*eyes, *pieces(where(structure.anchor_confidence[numbers] >= DEFAULT_CONFIDENCE))]
        if not pair:
            sure = self._inside(name, self._candidates(masks, figure), DEFAULT_CONFIDENCE)
            if sure or name not in self.meanings.placed:
                return [one.mask for one in sure]
        candidates = self._candidates([*masks, *pieces(free), *pieces(free, corners=False)], figure)
        return self._find_pair(pair, candidates) if pair else self._find_single(name, candidates)

    def _candidates(self, masks: list[Mask], figure: int) -> list[_Candidate]:
        """The likeliest of those that are small enough."""
        largest = max(3, self.mosaic.figure_size[figure] // 6)
        small = {(mask.box, mask.bits.tobytes()): mask for mask in masks if 0 < len(mask) <= largest}
        candidates = []
        for mask in small.values():
            own = self.structure.pieces.labels[mask.box.slices][mask.bits]
            candidates.append(_Candidate(mask, *(self._chances[own].sum(0) / len(own)).round(4).tolist()))
        return sorted(candidates, key=lambda one: -one.anchor)[:_MOST_CANDIDATES]

    def _inside(self, name: str, candidates: list[_Candidate], least: float) -> list[_Candidate]:
        return [one for one in candidates if one.likelihood(name) >= least and self._lies_in_home(one.mask, name)]

    def _lies_in_home(self, mask: Mask, name: str) -> bool:
        """Whether half of its neighbours have the colours of what the token must lie in, if it must lie in any."""
        if not (home := self.meanings.homes.get(name)):
            return True
        homes, halo = self.meanings.homes, mask.halo()
        around = self.mosaic.grid[halo.box.slices][halo.bits]
        inner = [self.meanings.palette.colors.get(one) for one, outer in homes.items() if outer in (name, home)]
        own = [self._numbers.get(color, -2) for color in self.meanings.material(home)]
        ignored = [self._numbers.get(color, -2) for color in inner if color and len(self.meanings.by_color[color]) == 1]
        return sum(1 if color in own else 0 if color in ignored else -1 for color in around.tolist()) >= 0

    def _find_single(self, name: str, candidates: list[_Candidate]) -> list[Mask]:
        """Where no sure piece lies in its place: a plausible one that does, or else the sure ones that do not."""
        is_eye = part_of(name) == "eye"
        if name in self.meanings.required and (plausible := self._inside(name, candidates, _PLAUSIBLE * is_eye)):
            return [max(plausible, key=lambda one: one.likelihood(name)).mask]
        least = DEFAULT_CONFIDENCE if is_eye else _UNMISTAKABLE
        return [one.mask for one in candidates if one.likelihood(name) >= least]

    def _find_pair(self, pair: Pair, candidates: list[_Candidate]) -> list[Mask]:
        """Two pieces, or one, or none."""
        is_eye = part_of(pair.left) == "eye"
        ranked = sorted(candidates, key=lambda one: -one.likelihood(pair.left))
        sure = _apart([one.mask for one in ranked if one.likelihood(pair.left) >= DEFAULT_CONFIDENCE])
        options = []
        for one, other in _side_by_side(ranked, pair.match or Match.SYMMETRIC):
            likelihood = min(one.likelihood(pair.left), other.likelihood(pair.left))
            has_sure_one = one.mask in sure or other.mask in sure
            if is_eye and likelihood < _PLAUSIBLE and not has_sure_one:
                continue
            is_home = self._lies_in_home(one.mask, pair.left) and self._lies_in_home(other.mask, pair.right)
            if is_eye and (likelihood >= _PLAUSIBLE or (len(sure) == 1 and is_home)):
                options.append((has_sure_one, is_home, likelihood, [one.mask, other.mask]))
            elif not is_eye and (is_home or not pair.is_optional):
                options.append((is_home, True, likelihood, [one.mask, other.mask]))
        if options:
            best = max(options, key=lambda option: option[:3])
            if best[0] or len(sure) < 2 or not is_eye:
                return best[3]
        if not pair.is_optional:
            return sure[:2]
        # One eye may be hidden or turned away, but two alike that are out of line have slipped.
        for first in sure[:1]:
            for one in ranked:
                is_alike = one.mask != first and paired(first, one.mask, Match.SHAPE) and not one.mask & first
                if pair.match and is_alike and (one.eye >= DEFAULT_CONFIDENCE or (len(first) > 2 and is_eye)):
                    return [first, one.mask]
        return sure[:1] if is_eye else []


def _side_by_side(candidates: list[_Candidate], match: Match) -> Iterator[tuple[_Candidate, _Candidate]]:
    """The candidates that match, each two with the left one first."""
    for one, other in combinations(sorted(candidates, key=lambda one: one.mask.box.left), 2):
        is_beside = one.mask.box.right <= other.mask.box.left
        is_level = match is not Match.SYMMETRIC or one.mask.box.top == other.mask.box.top
        if is_beside and is_level and paired(one.mask, other.mask, match):
            yield one, other


def _apart(masks: list[Mask]) -> list[Mask]:
    """Those that overlap none before them."""
    kept: list[Mask] = []
    for mask in masks:
        if not any(mask & earlier for earlier in kept):
            kept.append(mask)
    return kept


def _halves(mask: Mask) -> list[Mask]:
    """All the pixels of a colour that only a pair has: its one or two pieces, or else parted at the widest gap."""
    parts = list(pieces(mask))
    columns = np.flatnonzero(mask.bits.any(0))
    gaps = np.diff(columns)
    if len(parts) <= 2 or gaps.max(initial=1) == 1:
        return parts if len(parts) <= 2 else [parts[0], union(parts[1:])]
    left = mask.clipped(mask.box._replace(right=mask.box.left + int(columns[gaps.argmax()]) + 1))
    return [left, mask - left]
