"""Finding a piece of one frame in the character's other frames and views."""

from collections.abc import Sequence

import numpy as np

from pxl.color.oklab import Floats
from pxl.color.pixels import array_key, packed
from pxl.geometry.alignment import align
from pxl.geometry.flood import number_pieces
from pxl.geometry.mask import Bits, Ints, Mask, grow
from pxl.labels.carry import Carried, Frame, Match, Reference, References, carry
from pxl.labels.likeness import likeness
from pxl.labels.pointing import eyes_of, face_of, pieces_touching, showing
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Role

_REACH = 1 / 8  # How far a piece may move between frames, as a share of the figure's size.
_MOSTLY = 0.7
_PARTLY = 0.3
_SAME_POSE = 0.95  # With this share of its pixels in place, a frame need not be compared with any other.


def find_in_frames(shown: Drawing, chosen: Sequence[Mask], drawings: Sequence[Drawing]) -> list[list[Mask]]:
    """Return, for each drawing, the pixels that correspond to each chosen mask of `shown`.

    If two masks are chosen, they are the left and the right of a pair.

    Each frame is compared with the most similar frame searched so far, so a piece is followed as a figure turns.
    """
    # A map of marks has the number of a chosen mask at each of its pixels, counted from 1, and 0 elsewhere.
    numbers = range(1, len(chosen) + 1)
    first_marks = np.zeros(shown.token_map.shape, np.int32)
    for number, mask in zip(numbers, chosen):
        first_marks[mask.window(shown.canvas)] = number
    in_mirror = np.array([0, *reversed(numbers)], np.int32)  # In a mirrored frame, left and right change places.
    first = Reference(packed(shown.pixels), first_marks, in_mirror)
    is_chosen = first_marks > 0
    tokens = {shown.tokens[index].name for index in np.unique(shown.token_map[is_chosen]).tolist()}
    colors = set(first.colors[is_chosen].tolist())
    is_in_face = face_of(shown)[is_chosen].any()
    brow_height = _brow_height(shown, is_chosen)

    frames = {drawing: Frame(packed(drawing.pixels)) for drawing in drawings if drawing is not shown}
    searched = References()
    searched.add(first)
    marks_by_drawing = {shown: first_marks}
    marks_by_pixels = {array_key(first.colors): first_marks}
    no_marks: Ints = np.zeros((1, 1), np.int32)
    most_alike_first = sorted(frames, key=lambda drawing: -likeness(first.counts, frames[drawing].counts))
    for drawing in most_alike_first:
        frame = frames[drawing]
        pixels_key = array_key(frame.colors)  # Identical frames are searched only once.
        has_chosen_color = not colors.isdisjoint(frame.counts)
        if has_chosen_color and pixels_key not in marks_by_pixels:
            best_match = searched.best_matches(frame, _SAME_POSE)[0]
            carried = carry(best_match, frame)
            marks = _clean_marks(carried, drawing, tokens)
            if not marks.any():
                # Try the shown frame, unmirrored. A pose may be mirrored while a detail on it stays on the same side.
                shifts, _ = align(first, frame)
                carried = carry(Match(first, shifts, score=0), frame)
                old_place = carried.under > 0  # These are the chosen pixels, when `shown` is laid over this frame.
                new_place = carried.labels > 0
                if np.array_equal(new_place, old_place):
                    marks = _clean_marks(carried, drawing, tokens)
            # Hair that is corrected in a back view must not be carried onto the face of a front view.
            if not is_in_face:
                marks[face_of(drawing) & ~carried.in_place] = 0
            # Nor is a beard carried onto the back of the head, where the piece reaches higher than the eyes were.
            if brow_height and not eyes_of(drawing):
                top_of_head = frame.painted.copy()
                top_of_head[frame.box.top + brow_height :] = False
                back_of_head = pieces_touching(showing(drawing, tokens), near=top_of_head)
                marks[back_of_head & ~carried.in_place] = 0
            # A frame that lacks the piece is no use as a reference for the next frame.
            if marks.any():
                searched.add(Reference(frame.colors, marks, in_mirror))
            marks_by_pixels[pixels_key] = marks
        marks_by_drawing[drawing] = marks_by_pixels.get(pixels_key, no_marks)
    return [[Mask.of(marks_by_drawing[drawing] == number) for number in numbers] for drawing in drawings]


def _brow_height(drawing: Drawing, piece: Bits) -> int:
    """If the piece touches the face and lies wholly below the brow, return how many rows are above the eyes, or 0."""
    eyes = eyes_of(drawing)
    if not eyes or piece[: eyes.box.top].any() or not (grow(face_of(drawing)) & piece).any():
        return 0
    return eyes.box.top - Mask.of(drawing.token_map >= 0).box.top


def _clean_marks(carried: Carried, drawing: Drawing, tokens: set[str]) -> Ints:
    """Return the carried marks, extended to whole pieces, and without those that lie far from the piece's old place."""
    figure = Mask.of(drawing.token_map >= 0).box
    old_place = carried.under > 0  # These pixels are marked in the reference, when it is laid over this frame.
    reach = max(1, round(_REACH * max(figure.width, figure.height)))
    is_marked = carried.labels > 0
    kept = is_marked & carried.in_place  # A mark is sure where the pixel and its surroundings are unchanged.

    has_same_token = showing(drawing, tokens)
    pieces, _ = number_pieces(has_same_token, corners=True)
    marked_share = _share_of_piece(is_marked, pieces)
    has_sure_mark = _share_of_piece(kept, pieces) > 0
    # If some pixels of a piece are known not to be marked, only a portion of it was chosen, so it is not extended.
    was_cut = _share_of_piece(carried.in_place & ~is_marked, pieces) > 0
    kept |= was_cut & is_marked & grow(old_place)  # Such a piece keeps only the marks in or beside the old place.
    is_whole = ~was_cut & (marked_share >= _MOSTLY)
    is_partial = ~was_cut & ~is_whole & ((marked_share > _PARTLY) | has_sure_mark)
    candidates = is_whole | (is_partial & is_marked)
    # A piece above or below the old place counts only if it has left that place, as a lifted boot has.
    still_occupied = pieces_touching(old_place, near=candidates)
    vacated = old_place & ~still_occupied
    at_same_height = _within(old_place, reach) & old_place.any(axis=1, keepdims=True)
    likely_places = at_same_height | _within(vacated, reach)
    kept |= pieces_touching(candidates, near=likely_places)

    # Another view may have other tokens for the piece. Those pixels count only if they lie mostly in the old place.
    is_material = ~drawing.has_role(Role.ANCHOR, Role.BOUNDARY)
    other_pieces, _ = number_pieces(is_marked & ~has_same_token & is_material, corners=True)
    kept |= _share_of_piece(old_place, other_pieces) >= _MOSTLY
    return np.where(kept, np.maximum(carried.labels, 1), 0).astype(np.int32)  # A pixel that was added gets mark 1.


def _within(bits: Bits, reach: int) -> Bits:
    for _ in range(reach):
        bits = grow(bits, corners=True)
    return bits


def _share_of_piece(bits: Bits, pieces: Ints) -> Floats:
    """For each pixel, return the share of its piece that lies in `bits`. `pieces` numbers the pieces from 1."""
    sizes = np.bincount(pieces.ravel())
    shares = np.bincount(pieces[bits], minlength=len(sizes)) / np.maximum(sizes, 1)
    shares[0] = 0  # Number 0 is the background.
    of_pixels: Floats = shares[pieces]
    return of_pixels
