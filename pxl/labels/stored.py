"""The labels of one character: its palette, and the few frames from which all the others are derived."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pxl.color.pixels import Pixels, channels, packed, unpacked
from pxl.color.rgba import RGBA
from pxl.geometry.mask import EMPTY, Bits, Ints, Mask, renumbered
from pxl.labels.carry import NONE, Frame, Reference, References, carry
from pxl.labels.counterparts import counterparts
from pxl.labels.faces import Face, FaceTokens, compare_face
from pxl.labels.labelling import Labelling, by_color, packed_colors
from pxl.labels.new_colors import replaced_colors, with_new_colors
from pxl.semantics.asset import Doubt
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette, Relation, Relationship, Role
from pxl.semantics.parts import other_side, part_of

# Limits on the size of the one frame that is stored even if it could be derived.
_MOST_SAMPLE_PIXELS = 64 * 64
_LARGEST_SAMPLE_CANVAS = 256 * 256
_MOST_GUESSED = 0.1  # A frame is stored if a larger share of its pixels would have to be guessed.


class _Derived(NamedTuple):
    tokens: Ints  # -1 where the palette lacks the colour.
    expected: Ints  # The token that the most similar stored frame has at each pixel's place.
    doubt: Doubt
    guarded_eyes: Mask = EMPTY  # The eyes whose loss would be reported if they were painted over.
    guessed_count: int = 0  # How many pixels of shared colours lie elsewhere than in the stored frame.
    shows_stored_frame: bool = True  # At least half of the most similar stored frame is found in it.


class Labels:
    def __init__(self, palette: Palette, maps: Sequence[Ints] = ()) -> None:
        self.palette = palette
        self.references = References()
        self._stored_by_pixels: dict[tuple[int, bytes], Ints] = {}  # The keys are a frame's height and its bytes.
        # The last colour is that of an empty pixel, whose token is -1.
        self.token_colors = packed_colors([*palette.colors.values(), (0, 0, 0, 0)])
        self._face_tokens = FaceTokens(palette)
        self._recolored: dict[tuple[tuple[str, RGBA], ...], Labels] = {}
        for tokens in maps:
            self.store(tokens)

    def store(self, tokens: Ints) -> None:
        colors = self.token_colors[tokens]
        self.references.add(Reference(colors, tokens, in_mirror=self._in_mirror))
        self._stored_by_pixels.setdefault((len(colors), colors.tobytes()), tokens)

    def in_colors(self, colors: Mapping[str, RGBA]) -> "Labels":
        """Return the same stored frames, with these tokens in other colours."""
        key = tuple(colors.items())
        if key not in self._recolored:
            palette = replace(self.palette, colors={**self.palette.colors, **colors})
            self._recolored[key] = Labels(palette, [reference.labels for reference in self.references.all])
        return self._recolored[key]

    @cached_property
    def _in_mirror(self) -> Ints:
        """For each token, the one that it becomes in a mirrored frame."""
        colors = self.palette.colors
        indexes = []
        for name, color in colors.items():
            twin = other_side(name)  # This swaps left and right in the name.
            has_twin_of_same_color = colors.get(twin) == color
            indexes.append(self.palette.indexes[twin if has_twin_of_same_color else name])
        return np.array(indexes, np.int32)

    @cached_property
    def _is_shared(self) -> Bits:
        """For each token, whether another token has its colour. A last entry stands for an empty pixel."""
        tokens_by_color = self.palette.tokens_by_color
        return np.array([len(tokens_by_color[color]) > 1 for color in self.palette.colors.values()] + [False])

    @cached_property
    def _shares_color_with_other_part(self) -> Bits:
        """For each token, whether its colour could mean another part, and not just another shade of its own ramp."""
        palette = self.palette
        ramps = {
            name: name if palette.roles.get(name) is Role.ANCHOR else palette.base_of(name) for name in palette.colors
        }
        ramps_of_color = [{ramps[name] for name in palette.tokens_by_color[color]} for color in palette.colors.values()]
        return np.array([len(names) > 1 for names in ramps_of_color] + [False])

    @cached_property
    def _shared_anchors(self) -> frozenset[str]:
        """The names of the anchors whose colour another token has too."""
        tokens = zip(self.palette.tokens, self._is_shared)
        return frozenset(token.name for token, is_shared in tokens if is_shared and token.role is Role.ANCHOR)

    def read(self, frames: Sequence[Pixels], recolorable: Collection[str] = ()) -> Labelling:
        """Label any frames of the character. Colours that the palette lacks get new tokens.

        A `recolorable` token whose colour was replaced in all these frames takes the new colour.
        """
        replacements = self._replacements(frames)
        known: dict[tuple[int, bytes], _Derived] = {}
        results = []
        for frame in frames:
            height_and_bytes = len(frame), frame.tobytes()
            if height_and_bytes not in known:
                known[height_and_bytes] = self._read_recolored(frame, replacements)
            results.append(known[height_and_bytes])
        token_maps = [result.tokens for result in results]
        labelling = Labelling(self.palette, token_maps, [result.doubt for result in results])
        labelling = with_new_colors(labelling, frames, [result.expected for result in results], recolorable)
        doubts = []
        for frame, result, doubt in zip(frames, results, labelling.doubts):
            is_redrawn = not result.shows_stored_frame and self._is_mostly_unsure(result.tokens, frame, doubt)
            doubts.append(doubt._replace(redrawn=is_redrawn))
        return replace(labelling, doubts=doubts)

    def _is_mostly_unsure(self, tokens: Ints, frame: Pixels, doubt: Doubt) -> bool:
        """Whether most of a frame is unsure. The outline is not counted, since any two figures may share its colour."""
        is_outline = np.array([token.role is Role.BOUNDARY for token in self.palette.tokens] + [False])
        inside = Mask.of((frame[..., 3] > 0) & ~is_outline[tokens])
        return len(doubt.unsure & inside) > len(inside) / 2

    def _replacements(self, frames: Sequence[Pixels]) -> list[tuple[str, int]]:
        """Return each token and its new colour, as seen in the frames that are a stored frame in new colours."""
        changed = []  # The frames that show a colour which the palette lacks.
        for frame, tokens in zip(frames, by_color(self.palette, frames)):
            alpha = frame[..., 3]
            if alpha[tokens == NONE].any():
                changed.append(frame)
        stored = [channels(reference.colors) for reference in self.references.all] if changed else []
        replacements = []
        for index, before in counterparts(changed, stored).items():
            tokens = self._stored_by_pixels[len(before), before.tobytes()]
            replacements += replaced_colors(self.palette, tokens, packed(changed[index]))
        return list(dict.fromkeys(replacements))

    def _read_recolored(self, frame: Pixels, replacements: Sequence[tuple[str, int]]) -> _Derived:
        """Label a frame. If it has colours that replaced others, the stored frames are first given those too."""
        colors = packed(frame)
        new_colors = {name: unpacked(color) for name, color in replacements if color in colors}
        if not new_colors:
            return self._read_frame(frame)
        derived = self.in_colors(new_colors)._read_frame(frame)
        [default_tokens] = by_color(self.palette, [frame])
        has_old_color = self.token_colors[derived.tokens] == colors
        # The default token of a new colour is NONE. `with_new_colors` later makes a token for it from `expected`.
        tokens = np.where(has_old_color, derived.tokens, default_tokens)
        expected = np.where(derived.tokens == NONE, derived.expected, derived.tokens)
        return derived._replace(tokens=tokens, expected=expected)

    def _read_frame(self, frame: Pixels) -> _Derived:
        tokens = self._stored_by_pixels.get((len(frame), frame.tobytes()))
        return self._derive(frame) if tokens is None else _Derived(tokens, expected=tokens, doubt=Doubt())

    def _derive(self, pixels: Pixels) -> _Derived:
        """Label a frame that is not stored."""
        frame = Frame(packed(pixels))
        [usual] = by_color(self.palette, [pixels])  # The token that each pixel's colour has by default.
        has_shared_color = self._is_shared[usual]
        matches = self.references.best_matches(frame) if frame.counts else []  # A blank frame has no colour counts.
        if not matches:
            doubt = Doubt(unsure=Mask.of(has_shared_color), unchecked=self._shared_anchors)
            return _Derived(usual, expected=np.full_like(usual, NONE), doubt=doubt, shows_stored_frame=False)
        best_match, *other_matches = matches
        carried = carry(best_match, frame)
        tokens = carried.labels
        unsure = carried.unsure
        # The most similar frame may lack a colour, as a back view lacks that of the eyes.
        for next_match in other_matches:
            undecided = has_shared_color & (tokens == NONE)
            if undecided.any():
                fallback = carry(next_match, frame)
                tokens = np.where(undecided, fallback.labels, tokens)
                unsure = np.where(undecided, fallback.unsure, unsure)
        unsure = unsure | (has_shared_color & (tokens == NONE))
        tokens = np.where(tokens == NONE, usual, tokens)

        face = compare_face(best_match, frame, tokens, self._face_tokens)
        guessed = int(np.count_nonzero(self._is_shared[tokens] & ~carried.in_place))
        doubt = self._doubt(tokens, unsure, face)
        stored_area = sum(best_match.reference.counts.values())
        larger_area = max(stored_area, sum(frame.counts.values()))
        found_area = best_match.score * larger_area  # The score is the share of the larger figure that matches.
        return _Derived(
            tokens,
            expected=carried.under,
            doubt=doubt,
            guarded_eyes=face.eyes,
            guessed_count=guessed,
            shows_stored_frame=found_area >= stored_area / 2,
        )

    def _doubt(self, tokens: Ints, unsure: Bits, face: Face) -> Doubt:
        """Return what is uncertain in a derived frame, including the tokens whose relationships are not checked."""
        names = list(self.palette.colors)
        unchecked = {names[index] for index in np.unique(tokens[unsure]).tolist()}
        # If the face is as in the stored frame, its anchors are known even if one has moved. Else they are guessed.
        if face.is_same:
            unchecked -= self._shared_anchors
        else:
            unchecked |= self._shared_anchors
        if face.retouched:  # An artist may narrow one eye, which must not fail a relationship that was only guessed.
            unchecked.update(link.subject for link in self.palette.relationships if is_guessed_eye_link(link))
        lost_eyes = {names[index]: place for index, place in face.lost.items()}
        could_be_other_part = self._shares_color_with_other_part[tokens]  # This has a bool for each pixel.
        unsure_pixels = Mask.of(unsure & could_be_other_part)
        return Doubt(unsure_pixels, frozenset(unchecked), lost=lost_eyes, retouched=face.retouched)

    def can_derive(self, drawing: Drawing) -> bool:
        """Return whether the frame is derived exactly and with no doubt, and an erased eye would be noticed in it."""
        tokens = drawing.token_map
        derived = self._derive(channels(self.token_colors[tokens]))
        # A frame that is only derived by luck would lose its labels when it is next redrawn.
        painted_count = int(np.count_nonzero(tokens >= 0))
        has_few_guesses = derived.guessed_count <= _MOST_GUESSED * painted_count
        has_doubt = derived.doubt.unsure or derived.doubt.lost or derived.doubt.retouched
        eyes = Mask.of(self._face_tokens.eyes(tokens))
        are_eyes_guarded = derived.guarded_eyes.holds(eyes)
        return has_few_guesses and not has_doubt and are_eyes_guarded and np.array_equal(derived.tokens, tokens)


def storable_palette(guessed: Palette) -> Palette:
    """Keep only the guessed relationships that survive a new pose: ramps, and those between eyes."""
    links = list(guessed.derivations)  # These tie each shade to its base colour.
    for link in guessed.relationships:
        if _is_between_eyes(link):
            links.append(link._replace(optional=True))
    return replace(guessed, relationships=links)


def _is_between_eyes(link: Relationship) -> bool:
    return link.type is not Relation.DERIVES_FROM and part_of(link.subject) == part_of(link.target) == "eye"


def is_guessed_eye_link(link: Relationship) -> bool:
    """Return whether this is a relationship of the kind that `storable_palette` keeps from the network's guess."""
    return link.optional and _is_between_eyes(link)


def frames_to_store(drawings: Sequence[Drawing], merges: Sequence[Mapping[RGBA, RGBA]] = ()) -> list[Drawing]:
    """Choose frames from which the rest can be derived, sorted by name. `drawings` must differ and share a palette.

    `merges` holds the `merged_colors` of each swap. With fewer colours to go by, a swap may need more frames.
    """
    palette = drawings[0].palette
    drawings = sorted(drawings, key=lambda drawing: drawing.name)
    stored: set[Drawing] = set()
    # The first frame is stored as a sample, unless it is large. A repaint in new colours then keeps its parts.
    sample = drawings[0].token_map
    if np.count_nonzero(sample >= 0) <= _MOST_SAMPLE_PIXELS and sample.size <= _LARGEST_SAMPLE_CANVAS:
        stored.add(drawings[0])
    palettes = [palette]  # The original's palette, and then each different one that a swap makes of it.
    for merged in merges:
        colors = {name: merged.get(color, color) for name, color in palette.colors.items()}
        if all(colors != earlier.colors for earlier in palettes):
            palettes.append(replace(palette, colors=colors))
    last_map_ids_by_palette: list[dict[Drawing, list[int]]] = [{} for _ in palettes]
    # A frame that is added may become the most similar reference for another, so all are tried until none is added.
    while True:
        count_before = len(stored)
        for coloring, last_map_ids in zip(palettes, last_map_ids_by_palette):
            _store_underivable(coloring, drawings, stored, last_map_ids)
        if len(stored) == count_before:
            return [drawing for drawing in drawings if drawing in stored]


def _store_underivable(
    palette: Palette, drawings: Sequence[Drawing], stored: set[Drawing], last_map_ids: dict[Drawing, list[int]]
) -> None:
    """Add to `stored` each drawing that cannot be derived in this palette's colours."""
    labels = Labels(palette, [drawing.token_map for drawing in drawings if drawing in stored])
    for drawing in drawings:
        if drawing in stored:
            continue
        # A frame is tried again only if its references have changed. The ids of their token maps identify them.
        frame = Frame(labels.token_colors[drawing.token_map])
        token_maps = [reference.labels for reference in labels.references.likeliest(frame)]
        map_ids = [id(token_map) for token_map in token_maps]
        if last_map_ids.get(drawing) != map_ids and not labels.can_derive(drawing):
            stored.add(drawing)
            labels.store(drawing.token_map)
        last_map_ids[drawing] = map_ids


def map_in(palette: Palette, drawing: Drawing) -> Ints:
    """Return a drawing's tokens as indexes into a palette that has all of them."""
    new_indexes = [palette.indexes.get(token.name, NONE) for token in drawing.tokens]
    return renumbered(drawing.token_map, new_indexes)
