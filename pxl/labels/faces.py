"""Comparing a frame's face with that of a labelled frame, to find eyes that were painted over."""

from typing import NamedTuple

import numpy as np

from pxl.color.oklab import oklab
from pxl.color.pixels import Colors, channels
from pxl.diagnostics import Point
from pxl.geometry.alignment import shifted
from pxl.geometry.flood import pieces
from pxl.geometry.mask import EMPTY, Bits, Ints, Mask, grow, union
from pxl.labels.carry import Frame, Match
from pxl.labels.pointing import pieces_touching
from pxl.semantics.palette import Palette, Role
from pxl.semantics.parts import part_of

_SAME_FACE = 0.8  # The share of the pixels around an eye that must be unchanged.
_MOST_FEATURES = 64
_MOST_OF_AN_EYE = 3 / 4
_MUCH_OF_AN_EYE = 1 / 4
_LARGEST_RETOUCH = 2  # This many pixels of one eye may change while the other eye stays the same.


class FaceTokens:
    """Each array has an entry for each token, and a last one for an empty pixel."""

    def __init__(self, palette: Palette) -> None:
        tokens = palette.tokens
        self.is_anchor = np.array([token.role is Role.ANCHOR for token in tokens] + [False])
        self.is_eye = self.is_anchor & np.array([part_of(token.name) == "eye" for token in tokens] + [False])
        self.has_own_name = self.is_anchor & np.array([not part_of(token.name) for token in tokens] + [False])
        self.is_skin = ~self.is_anchor & np.array([part_of(token.name) == "skin" for token in tokens] + [False])
        # Ink is any token that an eyelid or an eye could be drawn with: an anchor or an outline.
        self.is_ink = self.is_anchor | np.array([token.role is Role.BOUNDARY for token in tokens] + [False])

    def eyes(self, tokens: Ints) -> Bits:
        """Return the pixels of the eyes. They include anchors in the face that have other names, such as `glasses`."""
        eyes, others = self.is_eye[tokens], self.has_own_name[tokens]
        if not others.any():
            return np.asarray(eyes)
        at_eye_level = eyes.any(axis=1, keepdims=True) | ~eyes.any()
        return pieces_touching(eyes | others, near=eyes | (at_eye_level & grow(self.is_skin[tokens])))

    def features(self, tokens: Ints) -> list[Mask]:
        """Return each eye. If there is none, return each anchor beside the skin, which may be a mislabelled eye."""
        if self.is_eye[tokens].any():
            return list(pieces(Mask.of(self.eyes(tokens))))
        anchors = Mask.of(self.is_anchor[tokens])
        near_skin = Mask.of(grow(self.is_skin[tokens]))
        if not anchors or not near_skin:
            return []
        return [piece for piece in pieces(anchors) if piece & near_skin]


class Face(NamedTuple):
    is_same: bool  # The pixels around every eye are as they were.
    eyes: Mask  # Where the reference's eyes lie in this frame, as far as their surroundings were found.
    lost: dict[int, Mask]  # The place of each eye that was painted over, by the index of its token.
    retouched: Mask = EMPTY  # What is painted over in eyes that still show, if none is lost.


class _Eye(NamedTuple):
    token: int
    place: Mask
    changed: Mask
    is_covered: bool  # The changed pixels all have one colour, which the reference has too, and the eye has not moved.
    has_lid: bool
    has_pupil: bool  # Some of its darkest colour is left.

    def is_lost(self, is_other_unchanged: bool) -> bool:
        """Return whether this eye was painted over, rather than closed or narrowed."""
        is_blinking = self.has_lid and not is_other_unchanged
        if not self.is_covered or is_blinking:
            return False
        # An eye narrows from above. What is left above an erased eye is only its lashes or its brow.
        keeps_lowest_row = self.changed.box.bottom < self.place.box.bottom
        is_lopsided = is_other_unchanged and len(self.changed) > _LARGEST_RETOUCH
        may_be_narrowed = keeps_lowest_row and not is_lopsided
        share_if_lost = _MOST_OF_AN_EYE if may_be_narrowed else _MUCH_OF_AN_EYE
        return not self.has_pupil or len(self.changed) >= share_if_lost * len(self.place)


def compare_face(found: Match, frame: Frame, tokens: Ints, face_tokens: FaceTokens) -> Face:
    """Find the reference's eyes in the frame, and say how they have changed. `tokens` are the frame's labels."""
    reference = found.reference
    features = face_tokens.features(reference.labels)
    if not 0 < len(features) <= _MOST_FEATURES:
        return Face(is_same=False, eyes=EMPTY, lost={})
    eyes = []
    for feature in features:
        in_eye = feature.window(reference.canvas)
        within_two_pixels = grow(grow(in_eye, corners=True), corners=True)
        surroundings = within_two_pixels & ~face_tokens.is_anchor[reference.labels]
        shift = _matching_shift(surroundings, found, frame)
        if shift is None:
            continue
        commonest_token = int(np.bincount(reference.labels[in_eye]).argmax())
        before = shifted(reference.colors, shift, outside=0, shape=tokens.shape)
        # Eyes and lids are drawn with ink tokens. But a pixel with a colour of the face is neither, whatever its token.
        face_pixels = surroundings & ~face_tokens.is_ink[reference.labels]
        has_face_color = np.isin(frame.colors, reference.colors[face_pixels])
        may_be_eye_or_lid = face_tokens.is_ink[tokens] & ~has_face_color
        eyes.append(_compare_eye(commonest_token, feature.moved(*shift), before, frame, may_be_eye_or_lid))
    is_any_unchanged = any(not eye.changed for eye in eyes)
    lost = {eye.token: eye.place for eye in eyes if eye.is_lost(is_any_unchanged)}
    retouched = EMPTY
    if not lost:
        retouched = union(eye.changed for eye in eyes if eye.is_covered and not eye.has_lid)
    is_same = len(eyes) == len(features)
    return Face(is_same, union(eye.place for eye in eyes), lost, retouched)


def _matching_shift(surroundings: Bits, found: Match, frame: Frame) -> Point | None:
    """Return the first shift under which nearly all these pixels of the reference are found in the frame."""
    wanted = found.reference.colors[surroundings]
    for dx, dy in found.shifts:
        seen = shifted(frame.colors, (-dx, -dy), outside=0, shape=surroundings.shape)[surroundings]
        if np.count_nonzero(seen == wanted) >= _SAME_FACE * len(wanted):
            return dx, dy
    return None


def _compare_eye(token: int, place: Mask, before: Colors, frame: Frame, may_be_eye_or_lid: Bits) -> _Eye:
    """Describe how the eye at `place` has changed. `before` is the reference's colours, shifted onto the frame."""
    inside = place.window(frame.canvas)
    differs = frame.colors != before
    changed = differs & inside
    new_colors = np.unique(frame.colors[changed])
    is_one_known_color = len(new_colors) == 1 and new_colors[0] in before
    beside_eye = grow(inside, corners=True) & ~inside
    has_moved = (beside_eye & differs & may_be_eye_or_lid).any()  # The eye seems to be drawn beside its old place.
    if not is_one_known_color or has_moved:
        return _Eye(token, place, Mask.of(changed), is_covered=False, has_lid=False, has_pupil=True)
    eye_colors = before[inside]
    lightness = oklab(channels(eye_colors))[:, 0]
    darkest = eye_colors[lightness.argmin()]
    has_lid = bool((changed & may_be_eye_or_lid).any())
    has_pupil = darkest in frame.colors[inside]
    return _Eye(token, place, Mask.of(changed), is_covered=True, has_lid=has_lid, has_pupil=has_pupil)
