"""All that is inferred of a set of frames, step by step. Nothing here has a name yet.

Frames hold figures, and figures that look alike are one character. The network reads each figure. Its pieces are
scored as anchors; the colours of each character are split into swatches by part; and swatches are joined into ramps.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pxl.analysis import anchors, network, ramps
from pxl.analysis.characters import group_looks, look_of
from pxl.analysis.clues import Clues
from pxl.analysis.figures import Figures
from pxl.analysis.kinds import kind_features
from pxl.analysis.mosaic import Indexes, Mosaic, means, number_rows, sums
from pxl.analysis.pieces import EYE, MOSTLY, MOUTH, OTHER, OUTLINE, PART_COLUMNS, Patches, find_pieces, pixel_beliefs
from pxl.analysis.scorers import Features, Scorers, shipped_scorers
from pxl.analysis.swatches import Splits, outline_features
from pxl.color.oklab import Floats
from pxl.color.rgba import RGBA
from pxl.geometry.mask import Bits, Ints
from pxl.semantics.asset import DEFAULT_CONFIDENCE
from pxl.semantics.drawing import Pixels
from pxl.semantics.evidence import Evidence
from pxl.semantics.palette import Role
from pxl.semantics.parts import MATERIALS

# Past this many colours a picture is not indexed art, and its roles are not inferred.
MOST_COLORS = 2048
SURE = 0.99  # What a layer's name or a history says.
CHARACTER, THING = range(2)

# A swatch's slot is its part, or one of these, or a layer's number after LAYERS.
DETAILS, EYES, LAYERS = len(network.PARTS), len(network.PARTS) + 1, len(network.PARTS) + 4

_LEAST_SPLIT = 0.5
_LEAST_SPLIT_SHARE = 0.012  # Of the character. A token too many is a chore to correct, so crumbs are not split off.
_MOST_OUTLINE = 0.75  # More of a figure than this is its body, as in a silhouette.


@dataclass
class Structure:
    colors: list[RGBA]
    frames: Sequence[Ints]
    evidence: Sequence[Evidence] = ()
    least: float = DEFAULT_CONFIDENCE
    unsplit: Collection[RGBA] = ()  # Colours that have a name already.
    # Fitting puts others in the place of these.
    predict: Callable[[Sequence[Pixels]], list[network.Prediction]] = network.predict
    scorers: Scorers | None = None

    def _score(self, decision: str, features: Features) -> Floats:
        return (self.scorers or shipped_scorers()).probability(decision, features)

    # Figures and characters.

    @cached_property
    def figures(self) -> Figures:
        return Figures(self.frames)

    @cached_property
    def mosaic(self) -> Mosaic:
        return Mosaic(self.colors, [figure.picture for figure in self.figures.all])

    @cached_property
    def clues(self) -> Clues:
        return Clues(self.mosaic, self.figures.all, self.evidence)

    @cached_property
    def _predictions(self) -> tuple[Floats, Floats]:
        inks = np.array([*self.colors, (0, 0, 0, 0)], np.uint8)
        predictions = self.predict([inks[figure.picture] for figure in self.figures.all])
        return pixel_beliefs(self.mosaic, predictions), np.array([prediction.kind for prediction in predictions])

    @property
    def beliefs(self) -> Floats:
        return self._predictions[0]

    @cached_property
    def _lookalikes(self) -> Indexes:
        figures = self.figures.all
        if len(figures) == 1:
            return np.arange(len(figures))
        looks = [look_of([figure.picture], empty=-1) for figure in figures]
        firsts = group_looks(looks, lambda one, other: not (figures[one].is_tile or figures[other].is_tile))
        return number_rows(np.array(firsts))

    @cached_property
    def kind_features(self) -> Features:
        return kind_features(self.pieces, self._predictions[1])

    @cached_property
    def kinds(self) -> Floats:
        """For each figure, the probability that it is a CHARACTER and a THING, which it shares with its lookalikes."""
        kinds = np.column_stack([self._score(kind, self.kind_features) for kind in ("character", "thing")])
        kinds[[figure.is_tile for figure in self.figures.all]] = 0, 1
        return means(self._lookalikes, kinds)[self._lookalikes].round(6)

    @cached_property
    def is_thing(self) -> Bits:
        return self.kinds[:, THING] > 0.5

    @cached_property
    def character_of_figure(self) -> Indexes:
        """Things have no parts to keep apart, so they are read together, and the tiles of a set share their ramps."""
        return number_rows(np.where(self.is_thing, len(self.kinds), self._lookalikes))

    @cached_property
    def character_of_pixel(self) -> Indexes:
        characters: Indexes = self.character_of_figure[self.mosaic.figure]
        return characters

    # Pieces, and which of them are anchors.

    @cached_property
    def pieces(self) -> Patches:
        return find_pieces(self.mosaic, self.beliefs)

    @cached_property
    def anchor_features(self) -> Features:
        return anchors.anchor_features(self.pieces, self.kinds)

    def _piece_confidence(self, decision: str, is_possible: Bits, is_drawn_so: Bits) -> Floats:
        pieces, clues = self.pieces, self.clues
        candidates = anchors.could_be_anchors(pieces) & is_possible[pieces.any_of(self.mosaic.figure)]
        candidates &= ~pieces.are_mostly(clues.walls)
        probability = np.zeros(pieces.count)
        if candidates.any():
            probability = self._score(decision, self.anchor_features) * candidates
            probability = anchors.steadied(pieces, self._lookalikes, probability)
        return np.where(pieces.are_mostly(is_drawn_so), SURE, probability)

    @cached_property
    def eye_confidence(self) -> Floats:
        """For each piece."""
        on_eyes = self.clues.on_layers([layer.is_eyes for layer in self.clues.layers])
        confidence = self._piece_confidence("eye", ~self.is_thing, on_eyes)
        # A layer of eyes holds them all, and another layer of details holds none.
        is_ruled_out = self.pieces.are_mostly(~on_eyes if on_eyes.any() else self.clues.drawn_as(Role.ANCHOR))
        return np.where(is_ruled_out, 0, confidence)

    @cached_property
    def anchor_confidence(self) -> Floats:
        may_have_anchors = np.array([not figure.is_sample for figure in self.figures.all])
        confidence = self._piece_confidence("anchor", may_have_anchors, self.clues.drawn_as(Role.ANCHOR))
        return np.maximum(confidence, self.eye_confidence)

    @cached_property
    def eye_sides(self) -> Indexes:
        return anchors.eye_sides(
            self.pieces, self.pieces.any_of(self.character_of_pixel), self.eye_confidence, self.least
        )

    @cached_property
    def _is_anchor_pixel(self) -> Bits:
        is_anchor: Bits = (self.anchor_confidence >= self.least) & (self.anchor_confidence > 0)
        return is_anchor[self.pieces.of_pixel]

    # Swatches.

    @cached_property
    def parts(self) -> Floats:
        """For each pixel, the probability of each part but the face's, evened out over its piece."""
        parts = (self.beliefs + self.pieces.beliefs[self.pieces.of_pixel])[:, PART_COLUMNS] / 2
        parts[:, [EYE, MOUTH]] = 0
        has_no_parts = (self.is_thing | (self.kinds[:, CHARACTER] < self.least / 2))[self.mosaic.figure]
        parts[has_no_parts, OTHER] = parts[has_no_parts, 1:].sum(1)
        parts[has_no_parts, 1:OTHER] = 0
        parts[self._is_drawn_as_outline] = np.eye(len(network.PARTS))[OUTLINE]
        return parts.round(6)

    @cached_property
    def _is_drawn_as_outline(self) -> Bits:
        return self.clues.drawn_as(Role.BOUNDARY) | self.clues.walls

    @cached_property
    def splits(self) -> Splits:
        colors = number_rows(self.character_of_pixel, self.mosaic.color)
        return Splits(self.pieces, self.parts, colors, ~self._is_anchor_pixel)

    @cached_property
    def _slot_of_pixel(self) -> Indexes:
        splits, clues, pieces, characters = self.splits, self.clues, self.pieces, self.character_of_pixel
        may_split = np.array([color not in self.unsplit for color in self.colors])[self.mosaic.color]
        share = sums(splits.of_pixel, may_split / np.bincount(characters)[characters]).round(6)
        is_kept = splits.is_minor & (share >= _LEAST_SPLIT_SHARE)
        if is_kept.any():
            is_kept &= self._score("split", splits.features(characters)) >= _LEAST_SPLIT
        slots = splits.parts_with(is_kept)
        is_named = clues.on_layers([not (layer.role or layer.is_broad) for layer in clues.layers])
        slots = np.where(is_named & may_split & (slots != OUTLINE), LAYERS + clues.layer, slots)
        of_piece = np.where(pieces.beliefs[:, MOUTH] >= self.anchor_confidence / 2, MOUTH, DETAILS)
        of_piece = np.where(self.eye_sides == anchors.NO_EYE, of_piece, EYES + self.eye_sides - anchors.ONLY)
        return np.where(self._is_anchor_pixel, of_piece[pieces.of_pixel], slots)

    @cached_property
    def swatches(self) -> Patches:
        layer = np.where(self.clues.drawn_as(Role.ANCHOR), self.clues.layer, -1)
        numbers = number_rows(self.character_of_pixel, self.mosaic.color, self._slot_of_pixel, layer)
        return Patches(self.mosaic, self.beliefs, numbers)

    @cached_property
    def slot(self) -> Indexes:
        """This and all that follow have a row for each swatch."""
        return self.swatches.any_of(self._slot_of_pixel)

    @cached_property
    def character(self) -> Indexes:
        return self.swatches.any_of(self.character_of_pixel)

    @cached_property
    def is_anchor(self) -> Bits:
        return self.swatches.any_of(self._is_anchor_pixel)

    @cached_property
    def is_eye(self) -> Bits:
        return (self.slot >= EYES) & (self.slot < LAYERS)

    def commonest(self, of_pixel: Indexes) -> Indexes:
        """The number that most of each swatch's pixels have, or -1."""
        swatches = self.swatches
        found = np.full(swatches.count, -1)
        if of_pixel.max() < 0:
            return found
        alike = number_rows(swatches.of_pixel, of_pixel)
        is_most = np.bincount(alike)[alike] > MOSTLY * swatches.size[swatches.of_pixel]
        found[swatches.of_pixel[is_most]] = of_pixel[is_most]
        return found

    @cached_property
    def under(self) -> Indexes:
        """The colour that each was painted over, or -1."""
        return self.commonest(self.clues.under)

    @cached_property
    def outline_features(self) -> Features:
        return outline_features(self.swatches, self.character)

    def _outline_confidence(self, decision: str) -> Floats:
        is_drawn_so = self.swatches.are_mostly(self._is_drawn_as_outline)
        confidence = np.where(is_drawn_so, SURE, self._score(decision, self.outline_features))
        is_solid = self.swatches.share_of_figures.round(6) > _MOST_OUTLINE
        return np.where(self.is_anchor | (is_solid & ~is_drawn_so), 0, confidence)

    @cached_property
    def outline_confidence(self) -> Floats:
        """That it is an outline, shared or a material's own."""
        return self._outline_confidence("outline")

    @cached_property
    def is_outline(self) -> Bits:
        return self.outline_confidence >= max(0.5, self.least)

    @cached_property
    def is_shared_outline(self) -> Bits:
        if not self.is_outline.any():
            return self.is_outline
        is_shared: Bits = self.is_outline & (self._outline_confidence("shared") >= self.outline_confidence / 2)
        return is_shared

    # Ramps.

    @cached_property
    def links(self) -> tuple[Indexes, Indexes]:
        return ramps.possible_links(self.swatches, self.character, ~(self.is_shared_outline | self.is_eye))

    @cached_property
    def link_features(self) -> Features:
        return ramps.link_features(self.swatches, *self.links, self.swatches.mean(self.parts), self.is_anchor)

    @cached_property
    def link_confidence(self) -> Floats:
        (dark, pale), color, slot = self.links, self.swatches.color, self.slot
        confidence = self._score("link", self.link_features)
        # Eyes and spots are painted over a base too, and that does not make them its shades.
        is_coat = (self.under[dark] == color[pale]) | (self.under[pale] == color[dark])
        is_coat &= ~(self.is_anchor[dark] | self.is_anchor[pale])
        odds = 8 * confidence / (1 - confidence)
        confidence = np.where(is_coat, np.minimum(SURE, odds / (1 + odds)).round(4), confidence)
        on_two_layers = (np.minimum(slot[dark], slot[pale]) >= LAYERS) & (slot[dark] != slot[pale])
        was_split = (color[dark] == color[pale]) & ~(self.is_anchor[dark] | self.is_anchor[pale])
        return np.where(on_two_layers | was_split, 0, confidence)

    @cached_property
    def ramp(self) -> Indexes:
        return ramps.join_ramps(self.swatches.size, *self.links, self.link_confidence, self.least)

    @cached_property
    def shade_confidence(self) -> Floats:
        """That it belongs with the others of its ramp."""
        (dark, pale), ramp = self.links, self.ramp
        within = ramp[dark] == ramp[pale]
        ends, others = np.append(dark[within], pale[within]), np.append(pale[within], dark[within])
        return means(ends, np.tile(self.link_confidence[within], 2), self.swatches.size[others], len(ramp)).round(4)

    @cached_property
    def base_features(self) -> Features:
        return ramps.base_features(self.swatches, self.ramp, self.outline_confidence)

    @cached_property
    def bases(self) -> Indexes:
        """For each ramp, the swatch that was painted first, or else that looks most like its base."""
        ramp, color = self.ramp, self.swatches.color
        coats = set(zip(ramp.tolist(), self.under.tolist()))
        members = set(zip(ramp.tolist(), color.tolist()))
        is_ground = [
            (number, own) in coats and (number, below) not in members
            for number, own, below in zip(ramp.tolist(), color.tolist(), self.under.tolist())
        ]
        order = np.lexsort(
            (self._score("base", self.base_features), np.array(is_ground), ~self.is_outline, ~self.is_anchor, ramp)
        )
        bases: Indexes = order[np.bincount(ramp).cumsum() - 1]
        return bases

    @cached_property
    def part_features(self) -> Features:
        kinds = self.swatches.mean(self.kinds[self.mosaic.figure])
        return ramps.part_features(self.swatches, self.ramp, self.character, kinds)

    @cached_property
    def part_confidence(self) -> Floats:
        """For each ramp, the probability that it is each of MATERIALS."""
        has_parts = sums(self.ramp[self.swatches.of_pixel], self.parts[:, 1:OTHER].sum(1)) > 0
        if not has_parts.any():
            return np.zeros((len(has_parts), len(MATERIALS)))
        confidence: Floats = self._score("part", self.part_features).reshape(-1, len(MATERIALS)) * has_parts[:, None]
        return confidence
