"""All that is inferred of a set of frames, step by step. Nothing here has a name yet.

Frames hold figures, and figures that look alike are one character. The network reads each character's figures
together. Some pieces are anchors; each colour is split into swatches by part; and swatches are joined into ramps.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pxl.analysis import anchors, ramps
from pxl.analysis.beliefs import DETAIL, EYE, MOUTH, OTHER, OUTLINE, PART_COLUMNS, TONE_COLUMNS, Beliefs
from pxl.analysis.characters import group_figures
from pxl.analysis.clues import Clues
from pxl.analysis.figures import Figures
from pxl.analysis.mosaic import Indexes, Mosaic, means, number_rows, sums
from pxl.analysis.network import KINDS, PARTS
from pxl.analysis.parts import choose_parts, evened_out
from pxl.analysis.pieces import Patches, find_pieces
from pxl.color.oklab import Floats
from pxl.color.rgba import RGBA
from pxl.geometry.mask import Bits, Ints
from pxl.networks import ExactArithmetic
from pxl.semantics.asset import DEFAULT_CONFIDENCE
from pxl.semantics.evidence import Evidence
from pxl.semantics.palette import Role

# Past this many colours a picture is not indexed art, and its roles are not inferred.
MOST_COLORS = 2048
SURE = 0.99  # What a layer's name or a history says.
CHARACTER, THING = KINDS.index("character"), KINDS.index("thing")

# A swatch's slot is its part, or one of these, or a layer's number after LAYERS.
DETAILS, EYES, LAYERS = len(PARTS), len(PARTS) + 1, len(PARTS) + 4

# Parts that are left unnamed cost more than a creature that is given some. But a bone or a bottle must get none.
_LEAST_CHARACTER, _LEAST_CHARACTER_WITH_EYES = 0.5, 0.15
_LEAST_LINK = 0.2
_LEAST_OUTLINE = 0.35
_ENOUGH_IN_COMMON = 0.5
_COAT_ODDS = 8  # How much likelier a colour is to be a shade of one that it was painted over.
_DETAIL_ODDS = 1.5  # A detail that is lost costs more than one too many.
_MOST_OUTLINE = 0.75  # More of a figure than this is its body, as in a silhouette.


@dataclass
class Structure:
    colors: list[RGBA]
    frames: Sequence[Ints]
    evidence: Sequence[Evidence] = ()
    least: float = DEFAULT_CONFIDENCE
    unsplit: Collection[RGBA] = ()  # Colours that have a name already.
    is_one_character: bool = False
    network: ExactArithmetic | None = None  # Training tries others than the one that ships.

    def keeps(self, role: Role, confidence: float) -> bool:
        """By default, a material keeps its best guess however unsure that is."""
        return confidence >= self.least or (role is Role.FILL and self.least <= DEFAULT_CONFIDENCE)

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
    def _lookalikes(self) -> Indexes:
        figures = self.figures.all
        if self.is_one_character and not self.figures.has_crowd:
            return number_rows(np.array([number if figure.is_tile else -1 for number, figure in enumerate(figures)]))
        colors = [{} if figure.is_tile else figure.color_counts for figure in figures]
        return number_rows(np.array(group_figures(colors)))

    @cached_property
    def beliefs(self) -> Beliefs:
        return Beliefs(self.mosaic, self._lookalikes, self.network)

    @cached_property
    def kinds(self) -> Floats:
        """For each figure, the probability of each kind, which it shares with its lookalikes.

        From behind, a creature may look like a thing. So a view counts as far as it looks alive.
        """
        own = self.beliefs.kinds
        kinds = means(self._lookalikes, own, 1.01 - own[:, THING])[self._lookalikes].round(6)
        kinds[[figure.is_tile for figure in self.figures.all]] = np.eye(len(KINDS))[THING]
        return kinds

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
        return find_pieces(self.mosaic, self.clues.ink, self.beliefs.of_pixel)

    def _piece_confidence(self, probability: Floats, is_possible: Bits, is_drawn_so: Bits) -> Floats:
        pieces, clues = self.pieces, self.clues
        candidates = anchors.could_be_anchors(pieces) & is_possible[pieces.any_of(self.mosaic.figure)]
        candidates &= ~pieces.are_mostly(clues.walls)
        probability = anchors.steadied(pieces, self._lookalikes, probability.round(4) * candidates)
        return np.where(pieces.are_mostly(is_drawn_so), SURE, probability)

    @cached_property
    def eye_confidence(self) -> Floats:
        """For each piece."""
        on_eyes = self.clues.on_layers([layer.is_eyes for layer in self.clues.layers])
        confidence = self._piece_confidence(anchors.whole_eyes(self.pieces), ~self.is_thing, on_eyes)
        # A layer of eyes holds them all, and another layer of details holds none.
        is_ruled_out = self.pieces.are_mostly(~on_eyes if on_eyes.any() else self.clues.drawn_as(Role.ANCHOR))
        return np.where(is_ruled_out, 0, confidence)

    @cached_property
    def anchor_confidence(self) -> Floats:
        may_have_anchors = np.array([not figure.is_sample for figure in self.figures.all])
        probability = anchors.favoured(self.pieces.beliefs[:, DETAIL], _DETAIL_ODDS)
        confidence = self._piece_confidence(probability, may_have_anchors, self.clues.drawn_as(Role.ANCHOR))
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
    def _has_parts(self) -> Bits:
        """For each pixel, whether its figure is a character."""
        figure, characters = self.mosaic.figure, self.character_of_pixel
        is_eye = (self.eye_confidence >= DEFAULT_CONFIDENCE)[self.pieces.of_pixel]
        has_eyes = (sums(characters, is_eye) > 0)[characters]
        least = np.where(has_eyes, _LEAST_CHARACTER_WITH_EYES, _LEAST_CHARACTER)
        has_parts: Bits = ~self.is_thing[figure] & (self.kinds[figure, CHARACTER] >= least)
        return has_parts

    def _are_shades(self, patches: Patches, ones: Indexes, others: Indexes) -> Floats:
        """For pairs of one character's patches, the probability that their colours are of one ramp."""
        characters, color = patches.any_of(self.character_of_pixel), patches.color
        probability = self.beliefs.same_ramp(self.character_of_figure, characters[ones], color[ones], color[others])
        changed_by = patches.commonest(self.clues.changed_by)
        return anchors.favoured(probability, self.clues.odds_of_one_material(changed_by[ones], changed_by[others]))

    @cached_property
    def parts(self) -> Floats:
        """For each pixel, the probability of each part but the face's."""
        piece, beside, _ = self.pieces.contacts
        are_shades = self._are_shades(self.pieces, piece, beside)
        parts = evened_out(self.beliefs.of_pixel[:, PART_COLUMNS], self.pieces, are_shades) + 1e-4
        parts[:, [EYE, MOUTH]] = 0
        has_parts = self._has_parts
        parts[~has_parts, OTHER] = parts[~has_parts, 1:].sum(axis=1)
        parts[~has_parts, 1:OTHER] = 0
        parts[has_parts & ~self.is_see_through, OTHER] = 0
        parts[self._is_no_outline, OTHER] += parts[self._is_no_outline, OUTLINE]
        parts[self._is_no_outline, OUTLINE] = 0
        parts[self._is_drawn_as_outline] = np.eye(len(PARTS))[OUTLINE]
        shares: Floats = parts / parts.sum(axis=1, keepdims=True)
        return shares.round(6)

    @cached_property
    def _colors_of_characters(self) -> Patches:
        numbers = number_rows(self.character_of_pixel, self.clues.ink)
        return Patches(self.mosaic, self.beliefs.of_pixel, numbers)

    @cached_property
    def is_see_through(self) -> Bits:
        """For each pixel, whether it lets the ground show although most of its figure does not."""
        is_clear = np.array(self.colors)[self.mosaic.color, 3] < 255
        is_exception: Bits = is_clear & (means(self.mosaic.figure, is_clear) < 0.5)[self.mosaic.figure]
        return is_exception

    @cached_property
    def _is_no_outline(self) -> Bits:
        colors = self._colors_of_characters
        return self.is_see_through | (colors.share_of_figures.round(6) > _MOST_OUTLINE)[colors.of_pixel]

    @cached_property
    def _is_drawn_as_outline(self) -> Bits:
        """For each pixel. A colour that runs all round a figure, and lies nowhere else, is an outline in any hue."""
        colors, on_rim = self._colors_of_characters, self.mosaic.on_rim
        whole_rim = sums(self.character_of_pixel, on_rim)[colors.any_of(self.character_of_pixel)]
        is_the_rim = (colors.size == whole_rim) & (colors.mean(on_rim) == 1)
        is_ring: Bits = is_the_rim[colors.of_pixel] & ~self._is_no_outline
        return is_ring | self.clues.drawn_as(Role.BOUNDARY) | self.clues.walls

    @cached_property
    def _slot_of_pixel(self) -> Indexes:
        clues, pieces, characters = self.clues, self.pieces, self.character_of_pixel
        may_split = np.array([color not in self.unsplit for color in self.colors])[self.mosaic.color]
        shares = (may_split & ~self._is_anchor_pixel) / np.bincount(characters)[characters]
        slots = choose_parts(self.parts, self._colors_of_characters.of_pixel, shares)
        is_named = clues.on_layers([not (layer.role or layer.is_broad) for layer in clues.layers])
        slots = np.where(is_named & may_split & (slots != OUTLINE), LAYERS + clues.layer, slots)
        of_piece = np.where(pieces.beliefs[:, MOUTH] >= self.anchor_confidence / 2, MOUTH, DETAILS)
        of_piece = np.where(self.eye_sides == anchors.NO_EYE, of_piece, EYES + self.eye_sides - anchors.ONLY)
        return np.where(self._is_anchor_pixel, of_piece[pieces.of_pixel], slots)

    @cached_property
    def swatches(self) -> Patches:
        layer = np.where(self.clues.drawn_as(Role.ANCHOR), self.clues.layer, -1)
        numbers = number_rows(self.character_of_pixel, self.mosaic.color, self._slot_of_pixel, layer)
        return Patches(self.mosaic, self.beliefs.of_pixel, numbers)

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

    @cached_property
    def under(self) -> Indexes:
        """The colour that each was painted over, or -1."""
        return self.swatches.commonest(self.clues.under)

    @cached_property
    def outline_confidence(self) -> Floats:
        """That it is an outline, shared or a material's own."""
        swatches = self.swatches
        confidence = np.maximum(swatches.beliefs[:, TONE_COLUMNS][:, 0], swatches.mean(self.parts[:, OUTLINE]))
        confidence[self.is_anchor | swatches.are_mostly(self._is_no_outline)] = 0
        confidence[~self.is_anchor & swatches.are_mostly(self._is_drawn_as_outline)] = SURE
        return confidence.round(4)

    @cached_property
    def is_outline(self) -> Bits:
        is_outline: Bits = (self.slot == OUTLINE) | (self.outline_confidence >= max(_LEAST_OUTLINE, self.least))
        return is_outline

    # Ramps.

    def same_ramp(self, ones: Indexes, others: Indexes) -> Floats:
        """For pairs of one character's swatches, the probability that they are of one ramp."""
        color = self.swatches.color
        confidence = self._are_shades(self.swatches, ones, others)
        # Eyes and spots are painted over a base too, and that does not make them its shades.
        is_coat = (self.under[ones] == color[others]) | (self.under[others] == color[ones])
        is_coat &= ~(self.is_anchor[ones] | self.is_anchor[others])
        return np.where(is_coat, np.minimum(SURE, anchors.favoured(confidence, _COAT_ODDS)), confidence)

    @cached_property
    def _links(self) -> tuple[Indexes, Indexes, Floats]:
        is_material = ~self.is_anchor & (self.slot != OUTLINE)
        ones, others = ramps.possible_links(self.swatches, self.character, is_material)
        slot, color, parts = self.slot, self.swatches.color, self.swatches.mean(self.parts)
        # A shade that was given another part than its base may join it, if the network is unsure of either.
        in_common = np.minimum(parts[ones], parts[others]).sum(axis=1).round(6)
        on_two_layers = np.minimum(slot[ones], slot[others]) >= LAYERS
        may_cross = (in_common >= _ENOUGH_IN_COMMON) & (color[ones] != color[others]) & ~on_two_layers
        may_join = (slot[ones] == slot[others]) | may_cross
        return ones, others, may_join * self.same_ramp(ones, others)

    @cached_property
    def ramp(self) -> Indexes:
        least = self.least if self.least > DEFAULT_CONFIDENCE else _LEAST_LINK
        return ramps.join_ramps(self.swatches.size, *self._links, least)

    @cached_property
    def shade_confidence(self) -> Floats:
        """That it belongs with the others of its ramp."""
        (ones, others, confidence), ramp = self._links, self.ramp
        within = ramp[ones] == ramp[others]
        ends, far_ends = np.append(ones[within], others[within]), np.append(others[within], ones[within])
        return means(ends, np.tile(confidence[within], 2), self.swatches.size[far_ends], len(ramp)).round(4)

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
        merit = ramps.merit_as_base(self.swatches, ramp, self.is_outline)
        order = np.lexsort((merit, np.array(is_ground), ~self.is_outline, ramp))
        bases: Indexes = order[np.bincount(ramp).cumsum() - 1]
        return bases

    @cached_property
    def part_confidence(self) -> Floats:
        """For each ramp, the probability of each part."""
        return means(self.ramp[self.swatches.of_pixel], self.parts).round(4)

    @cached_property
    def material_of_detail(self) -> dict[int, int]:
        """For a detail that is a shade of a material that it touches, such as a glint: that material's base."""
        detail, beside, _ = self.swatches.contacts
        is_fill = ~(self.is_anchor | self.is_outline)
        is_candidate = (self.slot[detail] == DETAILS) & is_fill[beside]
        detail, beside = detail[is_candidate], beside[is_candidate]
        confidence = self.same_ramp(detail, beside)
        surest_last = [pair for pair in np.argsort(confidence, kind="stable") if confidence[pair] >= _LEAST_LINK]
        return {int(detail[pair]): int(self.bases[self.ramp[beside[pair]]]) for pair in surest_last}
