"""The labels of one character: its palette, and the few frames from which all the others are derived."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pxl.color.pixels import Pixels, packed
from pxl.geometry.mask import EMPTY, Bits, Ints, Mask
from pxl.labels.carry import NONE, Frame, Reference, References, carry
from pxl.labels.faces import FaceTokens, compare_face
from pxl.labels.labelling import Labelling, by_color, packed_colors, renumbered
from pxl.labels.new_colors import with_new_colors
from pxl.semantics.asset import Doubt
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette, Relation, Relationship, Role
from pxl.semantics.parts import other_side, part_of

# One frame is stored even if the palette alone labels it, so that a repaint in new colours keeps its parts.
_MOST_SAMPLE_PIXELS, _LARGEST_SAMPLE_CANVAS = 64 * 64, 256 * 256
_MOST_GUESSED = 0.1


class _Derived(NamedTuple):
    tokens: Ints  # -1 where the palette lacks the colour.
    under: Ints  # The token that the most similar stored frame has at each pixel's place.
    doubt: Doubt
    guarded: Mask = EMPTY  # The eyes that would be missed if they were painted over.
    guessed: int = 0  # How many pixels of shared colours lie elsewhere than in the stored frame.


class Labels:
    def __init__(self, palette: Palette, maps: Sequence[Ints] = ()) -> None:
        self.palette = palette
        self.references = References()
        self._exact: dict[tuple[int, bytes], Ints] = {}
        self._inks = packed_colors([*palette.colors.values(), (0, 0, 0, 0)])
        self._kinds = FaceTokens(palette)
        for tokens in maps:
            self.store(tokens)

    def store(self, tokens: Ints) -> None:
        colors = self._inks[tokens]
        self.references.add(Reference(colors, tokens, self._in_mirror))
        self._exact.setdefault((len(colors), colors.tobytes()), tokens)

    @cached_property
    def _in_mirror(self) -> Ints:
        """For each token, the one that it becomes in a mirrored frame."""
        colors, indexes = self.palette.colors, self.palette.indexes
        others = [other_side(name) if colors.get(other_side(name)) == colors[name] else name for name in colors]
        return np.array([indexes[name] for name in others], np.int32)

    @cached_property
    def _is_shared(self) -> Bits:
        """For each token, and last for none: whether another token has its colour."""
        tokens_by_color = self.palette.tokens_by_color
        return np.array([len(tokens_by_color[color]) > 1 for color in self.palette.colors.values()] + [False])

    @cached_property
    def _shared_anchors(self) -> frozenset[str]:
        tokens = zip(self.palette.tokens, self._is_shared)
        return frozenset(token.name for token, is_shared in tokens if is_shared and token.role is Role.ANCHOR)

    def read(self, frames: Sequence[Pixels], recolorable: Collection[str] = ()) -> Labelling:
        """Label any frames of the character. Colours that the palette lacks get new tokens.

        A `recolorable` token whose colour was replaced in all these frames takes the new colour.
        """
        known: dict[tuple[int, bytes], _Derived] = {}
        derived = []
        for frame, usual in zip(frames, by_color(self.palette, frames)):
            key = len(frame), frame.tobytes()
            if key not in known:
                is_stored = key in self._exact
                known[key] = _unchanged(self._exact[key]) if is_stored else self._derive(Frame(packed(frame)), usual)
            derived.append(known[key])
        labelling = Labelling(self.palette, [frame.tokens for frame in derived], [frame.doubt for frame in derived])
        return with_new_colors(labelling, frames, [frame.under for frame in derived], recolorable)

    def _derive(self, frame: Frame, usual: Ints) -> _Derived:
        matches = self.references.best_matches(frame) if frame.counts else []
        if not matches:
            doubt = Doubt(Mask.of(self._is_shared[usual]), self._shared_anchors)
            return _Derived(usual, np.full_like(usual, NONE), doubt)
        carried = carry(matches[0], frame)
        tokens, unsure = carried.labels, carried.unsure
        # The most similar frame may lack a colour, as a back view lacks that of the eyes.
        for other in matches[1:]:
            waiting = self._is_shared[usual] & (tokens == NONE)
            if waiting.any():
                more = carry(other, frame)
                tokens, unsure = np.where(waiting, more.labels, tokens), np.where(waiting, more.unsure, unsure)
        unsure = unsure | (self._is_shared[usual] & (tokens == NONE))
        tokens = np.where(tokens == NONE, usual, tokens)

        names = list(self.palette.colors)
        face = compare_face(matches[0], frame, tokens, self._kinds)
        unchecked = {names[index] for index in np.unique(tokens[unsure]).tolist()}
        # On the same face the anchors are known, even if one has slipped. On a new pose their places are guessed.
        if face.is_same:
            unchecked -= self._shared_anchors
        else:
            unchecked |= self._shared_anchors
        if face.retouched:  # These are the relationships that were guessed, and an artist may narrow one eye.
            unchecked |= {
                link.subject for link in self.palette.relationships if link.optional and is_between_eyes(link)
            }
        lost = {names[index]: place for index, place in face.lost.items()}
        doubt = Doubt(Mask.of(unsure), frozenset(unchecked), lost=lost, retouched=face.retouched)
        guessed = int(np.count_nonzero(self._is_shared[tokens] & ~carried.in_place))
        return _Derived(tokens, carried.under, doubt, face.eyes, guessed)

    def can_derive(self, drawing: Drawing) -> bool:
        """Whether the frame is derived exactly and with no doubt, and an erased eye would be noticed in it."""
        tokens = drawing.token_map
        derived = self._derive(Frame(self._inks[tokens]), by_color(self.palette, [drawing.pixels])[0])
        # A frame that is only derived by luck would lose its labels when it is next redrawn.
        is_near = derived.guessed <= _MOST_GUESSED * int(np.count_nonzero(tokens >= 0))
        is_certain = is_near and not (derived.doubt.unsure or derived.doubt.lost or derived.doubt.retouched)
        is_guarded = derived.guarded.holds(Mask.of(self._kinds.is_eye[tokens]))
        return is_certain and is_guarded and np.array_equal(derived.tokens, tokens)


def _unchanged(tokens: Ints) -> _Derived:
    return _Derived(tokens, tokens, Doubt())


def storable_palette(guessed: Palette) -> Palette:
    """Keep only the guessed relationships that survive a new pose: ramps, and those between eyes."""
    links = list(guessed.derivations)
    for link in guessed.relationships:
        if is_between_eyes(link):
            links.append(link._replace(optional=True))
    return replace(guessed, relationships=links)


def is_between_eyes(link: Relationship) -> bool:
    return link.type is not Relation.DERIVES_FROM and part_of(link.subject) == part_of(link.target) == "eye"


def frames_to_store(drawings: Sequence[Drawing]) -> list[Drawing]:
    """Those of these distinct frames from which all can be derived, by name. They have one palette."""
    drawings, palette = sorted(drawings, key=lambda drawing: drawing.name), drawings[0].palette
    stored: set[Drawing] = set()
    sample = drawings[0].token_map
    if np.count_nonzero(sample >= 0) <= _MOST_SAMPLE_PIXELS and sample.size <= _LARGEST_SAMPLE_CANVAS:
        stored.add(drawings[0])
    frames = {drawing: Frame(packed(drawing.pixels)) for drawing in drawings}
    derived_from: dict[Drawing, list[int]] = {}  # The stored frames that each was last compared with.
    # A frame that is added may become the most similar one for another, so all are tried again until none is added.
    while True:
        labels, count = Labels(palette, [drawing.token_map for drawing in drawings if drawing in stored]), len(stored)
        for drawing in (drawing for drawing in drawings if drawing not in stored):
            compared = [id(reference.labels) for reference in labels.references.likeliest(frames[drawing])]
            if derived_from.get(drawing) != compared and not labels.can_derive(drawing):
                stored.add(drawing)
                labels.store(drawing.token_map)
            derived_from[drawing] = compared
        if len(stored) == count:
            return [drawing for drawing in drawings if drawing in stored]


def map_in(palette: Palette, drawing: Drawing) -> Ints:
    """A drawing's tokens as indexes into a palette that has all of them."""
    return renumbered(drawing.token_map, [palette.indexes.get(token.name, NONE) for token in drawing.tokens])
