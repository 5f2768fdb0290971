"""Finding a piece of one frame in the character's other frames and views."""

from collections.abc import Sequence

import numpy as np

from pxl.color.oklab import Floats
from pxl.color.pixels import packed
from pxl.geometry.flood import label
from pxl.geometry.mask import Bits, Ints, Mask, grow
from pxl.labels.carry import Carried, Frame, Reference, References, carry
from pxl.labels.likeness import likeness
from pxl.labels.pointing import face_of, showing
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Role

_REACH = 1 / 8  # How far a piece may move between frames, as a share of the figure's size.
_MOSTLY, _PARTLY = 0.7, 0.3
_SAME_POSE = 0.95  # With this share of its pixels in place, a frame need not be compared with any other.


def find_in_frames(shown: Drawing, chosen: Sequence[Mask], drawings: Sequence[Drawing]) -> list[list[Mask]]:
    """For each drawing, what corresponds there to each chosen mask. Two masks are the left and the right of a pair.

    Each frame is compared with the most similar one that has been searched, so a piece is followed as a figure turns.
    """
    marked = np.zeros(shown.token_map.shape, np.int32)
    for number, mask in enumerate(chosen, 1):
        marked[mask.window(shown.canvas)] = number
    # In a mirrored frame, the masks 1 and 2 change places.
    in_mirror = np.array([0, *range(len(chosen), 0, -1)], np.int32)
    first = Reference(packed(shown.pixels), marked, in_mirror)
    tokens = {shown.tokens[index].name for index in np.unique(shown.token_map[marked > 0]).tolist()}
    colors = set(first.colors[marked > 0].tolist())
    is_of_face = face_of(shown)[marked > 0].any()

    frames = {drawing: Frame(packed(drawing.pixels)) for drawing in drawings if drawing is not shown}
    searched, found = References(), {shown: marked}
    searched.add(first)
    by_pixels = {(len(first.colors), first.colors.tobytes()): marked}
    for drawing in sorted(frames, key=lambda drawing: -likeness(first.counts, frames[drawing].counts)):
        frame = frames[drawing]
        key = len(frame.colors), frame.colors.tobytes()
        if key not in by_pixels and not colors.isdisjoint(frame.counts):
            carried = carry(searched.best_matches(frame, _SAME_POSE)[0], frame)
            by_pixels[key] = _tidied(carried, drawing, tokens)
            # What was misread in a back view lies where the front view has its face.
            if not is_of_face:
                by_pixels[key][face_of(drawing) & ~carried.in_place] = 0
            # A frame that lacks the piece would only teach the next that it lacks it too.
            if by_pixels[key].any():
                searched.add(Reference(frame.colors, by_pixels[key], in_mirror))
        found[drawing] = by_pixels.get(key, np.zeros((1, 1), np.int32))
    return [[Mask.of(found[drawing] == number) for number in range(1, len(chosen) + 1)] for drawing in drawings]


def _tidied(carried: Carried, drawing: Drawing, tokens: set[str]) -> Ints:
    """The carried marks, without those that lie far from the piece's place or on something else."""
    figure = Mask.of(drawing.token_map >= 0).box
    place = near = carried.under > 0
    for _ in range(max(1, round(_REACH * max(figure.width, figure.height)))):
        near = grow(near, corners=True)
    marked, is_same = carried.labels > 0, showing(drawing, tokens)
    taken = marked & carried.in_place

    pieces = label(is_same, corners=True)[0]
    share = _share_of_piece(marked, pieces)
    # Some of these joined pixels are known to lie outside the piece, so it was cut here too.
    was_cut = _share_of_piece(carried.in_place & ~marked, pieces) > 0
    is_whole = ~was_cut & (share >= _MOSTLY)
    is_partial = ~was_cut & ~is_whole & ((share > _PARTLY) | (_share_of_piece(taken, pieces) > 0))
    taken |= was_cut & marked & grow(place)
    taken |= _touching(is_whole | (is_partial & marked), near)

    # Another view may have been read differently. There the piece must lie where it did.
    is_material = ~drawing.has_role(Role.ANCHOR, Role.BOUNDARY)
    pieces = label(marked & ~is_same & is_material, corners=True)[0]
    taken |= _share_of_piece(place, pieces) >= _MOSTLY
    return np.where(taken, np.maximum(carried.labels, 1), 0).astype(np.int32)


def _share_of_piece(bits: Bits, pieces: Ints) -> Floats:
    """For each pixel, how much of its numbered piece is set. It is 0 outside the pieces."""
    sizes = np.bincount(pieces.ravel())
    shares = np.bincount(pieces[bits], minlength=len(sizes)) / np.maximum(sizes, 1)
    shares[0] = 0
    of_pixels: Floats = shares[pieces]
    return of_pixels


def _touching(bits: Bits, near: Bits) -> Bits:
    numbers = label(bits, corners=True)[0]
    return bits & np.isin(numbers, numbers[near & bits])
