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
from pxl.semantics.palette import Palette, Role
from pxl.semantics.parts import part_of

_SAME_FACE = 0.8  # The share of the pixels around an eye that must be unchanged.
_MOST_FEATURES = 64
_MOST_OF_AN_EYE, _MUCH_OF_AN_EYE = 3 / 4, 1 / 4
_LARGEST_RETOUCH = 2  # Pixels of one eye, while the other is unchanged.


class FaceTokens:
    """Each array has an entry for each token, and a last one for an empty pixel."""

    def __init__(self, palette: Palette) -> None:
        tokens = palette.tokens
        self.is_anchor = np.array([token.role is Role.ANCHOR for token in tokens] + [False])
        self.is_eye = self.is_anchor & np.array([part_of(token.name) == "eye" for token in tokens] + [False])
        self.is_skin = ~self.is_anchor & np.array([part_of(token.name) == "skin" for token in tokens] + [False])
        self.is_ink = self.is_anchor | np.array([token.role is Role.BOUNDARY for token in tokens] + [False])

    def features(self, tokens: Ints) -> list[Mask]:
        """Each eye. In a frame with none, each anchor in the skin, since the eyes may have been labelled as details."""
        if self.is_eye[tokens].any():
            return list(pieces(Mask.of(self.is_eye[tokens])))
        anchors, by_skin = Mask.of(self.is_anchor[tokens]), Mask.of(grow(self.is_skin[tokens]))
        return [piece for piece in pieces(anchors) if piece & by_skin] if anchors and by_skin else []


class Face(NamedTuple):
    is_same: bool  # The pixels around every eye are as they were.
    eyes: Mask  # Where the reference's eyes lie in this frame, as far as their surroundings were found.
    lost: dict[int, Mask]  # By token, what is painted over.
    retouched: Mask = EMPTY  # What is painted over in eyes that still show, if none is lost.


class _Eye(NamedTuple):
    token: int
    place: Mask
    changed: Mask
    is_covered: bool  # The changed pixels have one colour that the frame had before, and the eye has not moved.
    has_lid: bool
    has_pupil: bool  # Some of its darkest colour is left.

    def is_lost(self, is_other_unchanged: bool) -> bool:
        """Eyes that change together may close with a lid."""
        if not self.is_covered or (self.has_lid and not is_other_unchanged):
            return False
        # An eye narrows from above. What is left above an erased eye is only its lashes or its brow.
        keeps_lowest_row = self.changed.box.bottom < self.place.box.bottom
        is_lopsided = is_other_unchanged and len(self.changed) > _LARGEST_RETOUCH
        least = _MOST_OF_AN_EYE if keeps_lowest_row and not is_lopsided else _MUCH_OF_AN_EYE
        return not self.has_pupil or len(self.changed) >= least * len(self.place)


def compare_face(found: Match, frame: Frame, tokens: Ints, kinds: FaceTokens) -> Face:
    """`tokens` are those that the frame was given."""
    reference = found.reference
    features = kinds.features(reference.labels)
    if not 0 < len(features) <= _MOST_FEATURES:
        return Face(False, EMPTY, {})
    eyes = []
    for feature in features:
        bits = feature.window(reference.canvas)
        around = grow(grow(bits, corners=True), corners=True) & ~kinds.is_anchor[reference.labels]
        shift = _shift_of(around, found, frame)
        if shift is None:
            continue
        token = int(np.bincount(reference.labels[bits]).argmax())
        before = shifted(reference.colors, shift, 0, tokens.shape)
        # An eye may share a colour with the skin. Paint of that colour draws no lid, whichever token it was given.
        face_colors = reference.colors[around & ~kinds.is_ink[reference.labels]]
        is_ink = kinds.is_ink[tokens] & ~np.isin(frame.colors, face_colors)
        eyes.append(_compared(token, feature.moved(*shift), before, frame, is_ink))
    is_one_unchanged = any(not eye.changed for eye in eyes)
    lost = {eye.token: eye.place for eye in eyes if eye.is_lost(is_one_unchanged)}
    retouched = EMPTY if lost else union(eye.changed for eye in eyes if eye.is_covered and not eye.has_lid)
    return Face(len(eyes) == len(features), union(eye.place for eye in eyes), lost, retouched)


def _shift_of(around: Bits, found: Match, frame: Frame) -> Point | None:
    """The shift under which these pixels of the reference are nearly all in the frame."""
    wanted = found.reference.colors[around]
    for dx, dy in found.shifts:
        seen = shifted(frame.colors, (-dx, -dy), 0, around.shape)[around]
        if np.count_nonzero(seen == wanted) >= _SAME_FACE * len(wanted):
            return dx, dy
    return None


def _compared(token: int, place: Mask, before: Colors, frame: Frame, is_ink: Bits) -> _Eye:
    inside, differs = place.window(frame.canvas), frame.colors != before
    changed = differs & inside
    paints = np.unique(frame.colors[changed])
    has_moved = (differs & is_ink & grow(inside, corners=True) & ~inside).any()
    if len(paints) != 1 or paints[0] not in before or has_moved:
        return _Eye(token, place, Mask.of(changed), is_covered=False, has_lid=False, has_pupil=True)
    darkest = before[inside][oklab(channels(before[inside]))[:, 0].argmin()]
    has_lid = bool((changed & is_ink).any())
    has_pupil = darkest in frame.colors[inside]
    return _Eye(token, place, Mask.of(changed), is_covered=True, has_lid=has_lid, has_pupil=has_pupil)
