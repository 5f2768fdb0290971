"""All that is inferred of a set of frames, step by step. Nothing here has a name yet.

Frames hold figures, and figures that look alike are one character. The network reads each character's figures
together. Some pieces are anchors. Each colour of a character is split by part into swatches, and swatches are joined
into ramps. A link is a pair of swatches with the probability that they share a ramp.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pxl.analysis import anchors, ramps
from pxl.analysis.figures import Figures, group_by_character
from pxl.analysis.hints import Hints, odds_of_same_material
from pxl.analysis.mosaic import Indexes, Mosaic, group_numbers, means_by_group, sums_by_group
from pxl.analysis.network import KINDS, PARTS, TONES
from pxl.analysis.parts import choose_parts, smooth_parts
from pxl.analysis.pieces import Patches, find_pieces
from pxl.analysis.predictions import EYE, MOUTH, OTHER, OUTLINE, PART_COLUMNS, TONE_COLUMNS, Predictions
from pxl.color.oklab import Floats
from pxl.color.rgba import RGBA
from pxl.geometry.mask import Bits, Ints
from pxl.networks import ExactArithmetic
from pxl.semantics.asset import DEFAULT_CONFIDENCE
from pxl.semantics.evidence import Evidence
from pxl.semantics.palette import Role

# Past this many colours a picture is not indexed art, and its roles are not inferred.
MOST_COLORS = 2048
SURE = 0.99  # This is the confidence in what a layer's name or a drawing's history says.
CHARACTER, THING = KINDS.index("character"), KINDS.index("thing")

# A swatch's slot says what it shows. It is an index into PARTS, or else one of these.
DETAILS = len(PARTS)
EYES = DETAILS + 1  # Three slots begin here: a lone eye, the left eye and the right eye.
LAYERS = EYES + 3  # A slot for each named layer begins here.

# A figure gets parts if it is this likely to be a character. Giving parts to a creature does little harm, so a figure
# with eyes needs less.
_LEAST_CHARACTER = 0.5
_LEAST_CHARACTER_WITH_EYES = 0.15
_LEAST_THING, _LEAST_THING_WITH_EYES = 0.5, 0.9  # A box with a face is alive.
_SURELY_AN_EYE = 0.95
_LEAST_LINK = 0.2
_LEAST_OUTLINE = 0.35
_ENOUGH_IN_COMMON = 0.5
_PAINTED_OVER_ODDS = 8  # How much likelier a colour is to be a shade of one that it was painted over.
_MOST_OUTLINE = 0.75  # A colour that covers more of a figure is its body, as in a silhouette.
_LEAST_PART_PROBABILITY = 1e-4  # This keeps a pixel's total above 0 when some parts are ruled out.


@dataclass
class Structure:
    colors: list[RGBA]
    frames: Sequence[Ints]
    evidence: Sequence[Evidence] = ()
    min_confidence: float = DEFAULT_CONFIDENCE
    named_colors: Collection[RGBA] = ()  # Each of these has a name already, so it is not split by part.
    is_one_character: bool = False
    network: ExactArithmetic | None = None  # Training passes a network here in place of the shipped one.

    def keeps_role(self, role: Role, confidence: float) -> bool:
        """Return whether a guess is sure enough. A fill always is, unless the user has raised the threshold."""
        if role is Role.FILL and self.min_confidence <= DEFAULT_CONFIDENCE:
            return True
        return confidence >= self.min_confidence

    def keeps_part(self, confidence: float) -> bool:
        """Return whether a guess at a part is sure enough. It names a fill, so it is judged as a fill is."""
        return self.keeps_role(Role.FILL, confidence)

    # Figures and characters.

    @cached_property
    def figures(self) -> Figures:
        return Figures(self.frames)

    @cached_property
    def mosaic(self) -> Mosaic:
        return Mosaic(self.colors, [figure.picture for figure in self.figures.all])

    @cached_property
    def hints(self) -> Hints:
        return Hints(self.mosaic, self.figures.all, self.evidence)

    @cached_property
    def _lookalike_group(self) -> Indexes:
        """For each figure, the number of its group of figures that look like one character. A tile is alone."""
        figures = self.figures.all
        if self.is_one_character and not self.figures.has_crowd:  # All figures but the tiles share the group -1.
            groups = [number if figure.is_tile else -1 for number, figure in enumerate(figures)]
        else:  # A tile is given no colours, so it matches nothing.
            groups = group_by_character([{} if figure.is_tile else figure.color_counts for figure in figures])
        return group_numbers(np.array(groups))  # This renumbers the groups from 0.

    @cached_property
    def predicted(self) -> Predictions:
        return Predictions(self.mosaic, self._lookalike_group, self.network)

    @cached_property
    def kinds(self) -> Floats:
        """For each figure, the probability of each kind, averaged over its group of lookalikes."""
        predicted = self.predicted.kinds
        # From behind, a creature may look like a thing. So a view weighs more the more alive it looks, and never 0.
        weights = 1.01 - predicted[:, THING]
        kinds_of_group = means_by_group(self._lookalike_group, predicted, weights)
        kinds = kinds_of_group[self._lookalike_group].round(6)
        is_tile = [figure.is_tile for figure in self.figures.all]
        kinds[is_tile] = 0
        kinds[is_tile, THING] = 1
        return kinds

    @cached_property
    def is_thing(self) -> Bits:
        is_surely_eye = self.predicted.of_pixel[:, EYE].round(6) >= _SURELY_AN_EYE
        has_eye = np.isin(self._lookalike_group, self._lookalike_group[self.mosaic.figure[is_surely_eye]])
        return self.kinds[:, THING] > np.where(has_eye, _LEAST_THING_WITH_EYES, _LEAST_THING)

    @cached_property
    def character_of_figure(self) -> Indexes:
        """Each figure's character. All things count as one, so that the tiles of a set share their ramps."""
        unused_group = len(self.figures.all)
        return group_numbers(np.where(self.is_thing, unused_group, self._lookalike_group))

    @cached_property
    def character_of_pixel(self) -> Indexes:
        characters: Indexes = self.character_of_figure[self.mosaic.figure]
        return characters

    # Pieces, and which of them are anchors.

    @cached_property
    def pieces(self) -> Patches:
        return find_pieces(self.mosaic, self.hints.color_group, self.predicted.of_pixel)

    def _piece_confidence(self, probability: Floats, is_figure_allowed: Bits, is_pixel_hinted: Bits) -> Floats:
        """Turn each piece's probability of being an anchor into a confidence. A piece on a hinted layer is sure."""
        pieces = self.pieces
        figure_of_piece = pieces.from_any_pixel(self.mosaic.figure)
        is_candidate = anchors.could_be_anchors(pieces) & is_figure_allowed[figure_of_piece]
        is_candidate &= ~pieces.are_mostly(self.hints.walls)  # A wall is a stroke that was filled, so an outline.
        probability = np.where(is_candidate, probability.round(4), 0)
        probability = anchors.smooth_across_figures(pieces, self._lookalike_group, probability)
        return np.where(pieces.are_mostly(is_pixel_hinted), SURE, probability)

    @cached_property
    def eye_confidence(self) -> Floats:
        """For each piece, the confidence that it is part of an eye."""
        on_eye_layer = self.hints.on_layers([layer.is_eyes for layer in self.hints.layers])
        confidence = self._piece_confidence(anchors.eye_probability(self.pieces), ~self.is_thing, on_eye_layer)
        # If there is a layer of eyes, no eye lies elsewhere. If not, no eye lies on a layer of other details.
        is_ruled_out = ~on_eye_layer if on_eye_layer.any() else self.hints.drawn_as(Role.ANCHOR)
        return np.where(self.pieces.are_mostly(is_ruled_out), 0, confidence)

    @cached_property
    def anchor_confidence(self) -> Floats:
        """For each piece, the confidence that it is an eye or another detail."""
        may_have_anchors = np.array([not figure.is_sample for figure in self.figures.all])
        probability = anchors.detail_probability(self.pieces, self._colors_of_characters, self._same_ramp_of_contacts)
        confidence = self._piece_confidence(probability, may_have_anchors, self.hints.drawn_as(Role.ANCHOR))
        return np.maximum(confidence, self.eye_confidence)

    @cached_property
    def eye_sides(self) -> Indexes:
        character_of_piece = self.pieces.from_any_pixel(self.character_of_pixel)
        return anchors.eye_sides(self.pieces, character_of_piece, self.eye_confidence, self.min_confidence)

    @cached_property
    def _is_anchor_pixel(self) -> Bits:
        is_anchor: Bits = (self.anchor_confidence >= self.min_confidence) & (self.anchor_confidence > 0)
        return is_anchor[self.pieces.of_pixel]

    # Swatches.

    @cached_property
    def _has_parts(self) -> Bits:
        """For each pixel, whether its figure is a character."""
        figure = self.mosaic.figure
        characters = self.character_of_pixel
        is_eye = (self.eye_confidence >= DEFAULT_CONFIDENCE)[self.pieces.of_pixel]
        has_eyes = np.isin(characters, characters[is_eye])  # Whether the pixel's character has an eye in any figure.
        threshold = np.where(has_eyes, _LEAST_CHARACTER_WITH_EYES, _LEAST_CHARACTER)
        has_parts: Bits = ~self.is_thing[figure] & (self.kinds[figure, CHARACTER] >= threshold)
        return has_parts

    def _same_ramp_of_patches(self, patches: Patches, firsts: Indexes, seconds: Indexes) -> Floats:
        """Return, for pairs of one character's patches, the probability that their colours share a ramp."""
        characters = patches.from_any_pixel(self.character_of_pixel)[firsts]
        color = patches.color
        probability = self.predicted.same_ramp(self.character_of_figure, characters, color[firsts], color[seconds])
        changed_by = patches.commonest(self.hints.changed_by)  # For each patch, a bit for each swap that changes it.
        return anchors.scale_odds(probability, odds_of_same_material(changed_by[firsts], changed_by[seconds]))

    @cached_property
    def _same_ramp_of_contacts(self) -> Floats:
        """For each contact of two pieces, the probability that their colours share a ramp."""
        piece, neighbour, _ = self.pieces.contacts
        return self._same_ramp_of_patches(self.pieces, piece, neighbour)

    @cached_property
    def part_probabilities(self) -> Floats:
        """For each pixel, the probability of each part. Eyes and mouths get none, since they are found as anchors."""
        parts = smooth_parts(self.predicted.of_pixel[:, PART_COLUMNS], self.pieces, self._same_ramp_of_contacts)
        parts += _LEAST_PART_PROBABILITY
        parts[:, [EYE, MOUTH]] = 0

        # A figure without parts has only OUTLINE, which is the first column, and OTHER, which is the last.
        has_parts = self._has_parts
        parts[~has_parts, OTHER] = parts[~has_parts, OUTLINE + 1 :].sum(axis=1)
        parts[~has_parts, OUTLINE + 1 : OTHER] = 0
        # In a character, only a see-through pixel, such as one of its shadow, may belong to no part.
        parts[has_parts & ~self.is_see_through, OTHER] = 0

        parts[self._cannot_be_outline, OTHER] += parts[self._cannot_be_outline, OUTLINE]
        parts[self._cannot_be_outline, OUTLINE] = 0
        parts[self._is_drawn_as_outline] = 0
        parts[self._is_drawn_as_outline, OUTLINE] = 1
        shares: Floats = parts / parts.sum(axis=1, keepdims=True)
        return shares.round(6)

    @cached_property
    def _colors_of_characters(self) -> Patches:
        numbers = group_numbers(self.character_of_pixel, self.hints.color_group)
        return Patches(self.mosaic, self.predicted.of_pixel, numbers)

    @cached_property
    def is_see_through(self) -> Bits:
        """For each pixel, whether it lets the ground show although most of its figure does not."""
        alpha = np.array(self.colors)[:, 3]
        is_translucent = alpha[self.mosaic.color] < 255
        is_figure_solid = means_by_group(self.mosaic.figure, is_translucent) < 0.5
        is_exception: Bits = is_translucent & is_figure_solid[self.mosaic.figure]
        return is_exception

    @cached_property
    def _cannot_be_outline(self) -> Bits:
        colors = self._colors_of_characters
        is_body_color = colors.share_of_figures.round(6) > _MOST_OUTLINE
        return self.is_see_through | is_body_color[colors.of_pixel]

    @cached_property
    def _is_drawn_as_outline(self) -> Bits:
        """For each pixel, whether a hint calls it an outline, or its colour covers exactly the character's rim."""
        colors = self._colors_of_characters
        on_rim = self.mosaic.on_rim
        character_of_color = colors.from_any_pixel(self.character_of_pixel)
        rim_size = sums_by_group(self.character_of_pixel, on_rim)[character_of_color]
        is_whole_rim = (colors.size == rim_size) & (colors.mean(on_rim) == 1)
        is_ring: Bits = is_whole_rim[colors.of_pixel] & ~self._cannot_be_outline
        return is_ring | self.hints.drawn_as(Role.BOUNDARY) | self.hints.walls

    @cached_property
    def _slot_of_pixel(self) -> Indexes:
        """For each pixel, what it shows: a part, a detail, one of the eyes or a named layer."""
        is_mouth = self.pieces.predicted[:, MOUTH] >= self.anchor_confidence / 2  # If an anchor, it is likely a mouth.
        detail_slot = np.where(is_mouth, MOUTH, DETAILS)
        eye_slot = EYES + (self.eye_sides - anchors.ONLY)  # ONLY, LEFT and RIGHT have consecutive slots.
        anchor_slot = np.where(self.eye_sides == anchors.NO_EYE, detail_slot, eye_slot)
        return np.where(self._is_anchor_pixel, anchor_slot[self.pieces.of_pixel], self._material_slots())

    def _material_slots(self) -> Indexes:
        """Return the slot that each pixel has if it is not an anchor: that of its named layer, or else its part."""
        is_color_unnamed = np.array([color not in self.named_colors for color in self.colors])
        may_split = is_color_unnamed[self.mosaic.color]  # A named colour keeps one token, so it has only one part.
        character_sizes = np.bincount(self.character_of_pixel)
        share_of_character = 1 / character_sizes[self.character_of_pixel]
        # A pixel of weight 0 does not help its colour to get a second part.
        weights = np.where(may_split & ~self._is_anchor_pixel, share_of_character, 0)
        part_of_pixel = choose_parts(self.part_probabilities, self._colors_of_characters.of_pixel, weights)
        on_part_layer = self.hints.on_layers([layer.names_a_part for layer in self.hints.layers])
        has_layer_slot = on_part_layer & may_split & (part_of_pixel != OUTLINE)
        return np.where(has_layer_slot, LAYERS + self.hints.layer, part_of_pixel)

    @cached_property
    def swatches(self) -> Patches:
        anchor_layer = np.where(self.hints.drawn_as(Role.ANCHOR), self.hints.layer, -1)  # It is -1 for other pixels.
        numbers = group_numbers(self.character_of_pixel, self.mosaic.color, self._slot_of_pixel, anchor_layer)
        return Patches(self.mosaic, self.predicted.of_pixel, numbers)

    # The following arrays have a row for each swatch.

    @cached_property
    def slot(self) -> Indexes:
        return self.swatches.from_any_pixel(self._slot_of_pixel)

    @cached_property
    def character(self) -> Indexes:
        return self.swatches.from_any_pixel(self.character_of_pixel)

    @cached_property
    def is_anchor(self) -> Bits:
        return self.swatches.from_any_pixel(self._is_anchor_pixel)

    @cached_property
    def is_eye(self) -> Bits:
        return (self.slot >= EYES) & (self.slot < LAYERS)

    @cached_property
    def covered_color(self) -> Indexes:
        """For each swatch, the colour that it was painted over, or -1."""
        return self.swatches.commonest(self.hints.covered_color)

    @cached_property
    def outline_confidence(self) -> Floats:
        """For each swatch, the confidence that it is an outline, whether shared or of a single material."""
        swatches = self.swatches
        by_tone = swatches.predicted[:, TONE_COLUMNS][:, TONES.index("outline")]
        by_part = swatches.mean(self.part_probabilities[:, OUTLINE])
        confidence = np.maximum(by_tone, by_part)
        confidence[self.is_anchor | swatches.are_mostly(self._cannot_be_outline)] = 0
        confidence[~self.is_anchor & swatches.are_mostly(self._is_drawn_as_outline)] = SURE
        return confidence.round(4)

    @cached_property
    def is_outline(self) -> Bits:
        threshold = max(_LEAST_OUTLINE, self.min_confidence)
        is_outline: Bits = (self.slot == OUTLINE) | (self.outline_confidence >= threshold)
        return is_outline

    # Ramps.

    def same_ramp(self, firsts: Indexes, seconds: Indexes) -> Floats:
        """Return, for pairs of one character's swatches, the probability that they share a ramp."""
        color = self.swatches.color
        confidence = self._same_ramp_of_patches(self.swatches, firsts, seconds)
        covered = self.covered_color
        is_painted_over = (covered[firsts] == color[seconds]) | (covered[seconds] == color[firsts])
        # Eyes and spots are painted over a base too, and that does not make them its shades.
        is_painted_over &= ~(self.is_anchor[firsts] | self.is_anchor[seconds])
        raised = np.minimum(SURE, anchors.scale_odds(confidence, _PAINTED_OVER_ODDS))
        return np.where(is_painted_over, raised, confidence)

    @cached_property
    def _ramp_links(self) -> tuple[Indexes, Indexes, Floats]:
        """Three arrays with a row for each link: its two swatches, and the probability that they share a ramp."""
        slot = self.slot
        color = self.swatches.color
        is_material = ~self.is_anchor & (slot != OUTLINE)
        firsts, seconds = ramps.possible_links(self.swatches, self.character, is_material)
        # Swatches of different parts may still join, if their probabilities of the parts overlap enough.
        probabilities = self.swatches.mean(self.part_probabilities)
        overlap = np.minimum(probabilities[firsts], probabilities[seconds]).sum(axis=1).round(6)
        are_both_on_layers = (slot[firsts] >= LAYERS) & (slot[seconds] >= LAYERS)
        may_cross_parts = (overlap >= _ENOUGH_IN_COMMON) & (color[firsts] != color[seconds]) & ~are_both_on_layers
        may_join = (slot[firsts] == slot[seconds]) | may_cross_parts
        return firsts, seconds, np.where(may_join, self.same_ramp(firsts, seconds), 0)

    @cached_property
    def ramp(self) -> Indexes:
        """For each swatch, the number of its ramp. A weak link is enough, unless the user has raised the threshold."""
        threshold = self.min_confidence if self.min_confidence > DEFAULT_CONFIDENCE else _LEAST_LINK
        return ramps.join_ramps(self.swatches.size, *self._ramp_links, threshold)

    @cached_property
    def shade_confidence(self) -> Floats:
        """For each swatch, the mean of its links within its ramp, weighted by the size of the other swatch."""
        firsts, seconds, probability = self._ramp_links
        in_ramp = self.ramp[firsts] == self.ramp[seconds]
        # Each link is listed twice, once from each of its ends.
        swatch = np.append(firsts[in_ramp], seconds[in_ramp])
        partner = np.append(seconds[in_ramp], firsts[in_ramp])
        probability = np.tile(probability[in_ramp], 2)
        return means_by_group(swatch, probability, self.swatches.size[partner], count=self.swatches.count).round(4)

    @cached_property
    def bases(self) -> Indexes:
        """For each ramp, the swatch that was painted first, or else the swatch that looks most like a base."""
        # Both lists have a pair of a ramp and a colour for each swatch.
        own_colors = list(zip(self.ramp.tolist(), self.swatches.color.tolist()))
        covered_colors = list(zip(self.ramp.tolist(), self.covered_color.tolist()))
        all_own, all_covered = set(own_colors), set(covered_colors)
        lies_under_own_ramp = np.array([color in all_covered for color in own_colors])
        lies_over_own_ramp = np.array([color in all_own for color in covered_colors])
        is_painted_first = lies_under_own_ramp & ~lies_over_own_ramp
        scores = ramps.base_scores(self.swatches, self.ramp, self.is_outline)
        # The last key sorts first, so each ramp's swatches come together, and its best swatch comes last.
        order = np.lexsort((scores, is_painted_first, ~self.is_outline, self.ramp))
        last_of_ramp = np.bincount(self.ramp).cumsum() - 1
        bases: Indexes = order[last_of_ramp]
        return bases

    @cached_property
    def part_confidence(self) -> Floats:
        """For each ramp, the probability of each part."""
        return means_by_group(self.ramp[self.swatches.of_pixel], self.part_probabilities).round(4)

    @cached_property
    def material_of_detail(self) -> dict[int, int]:
        """For each detail that is a shade of a material beside it, such as a glint, that material's base swatch."""
        swatches, neighbours, _ = self.swatches.contacts  # Each has an entry for each contact.
        is_fill = ~(self.is_anchor | self.is_outline)
        is_candidate = (self.slot[swatches] == DETAILS) & is_fill[neighbours]
        details = swatches[is_candidate]
        fills = neighbours[is_candidate]
        confidence = self.same_ramp(details, fills)
        base_of_detail = {}
        for pair in np.argsort(confidence, kind="stable"):  # A surer pair comes later, and overwrites the earlier.
            if confidence[pair] >= _LEAST_LINK:
                ramp = self.ramp[fills[pair]]
                base_of_detail[int(details[pair])] = int(self.bases[ramp])
        return base_of_detail
