"""Comparing a frame's face with that of a labelled frame, to find eyes that were painted over."""

from typing import NamedTuple

import numpy as np

from pxl.color.pixels import Colors
from pxl.diagnostics import Point
from pxl.geometry.alignment import shifted
from pxl.geometry.flood import pieces
from pxl.geometry.mask import EMPTY, Bits, Ints, Mask, grow, union
from pxl.labels.carry import Frame, Match
from pxl.semantics.palette import Palette, Role
from pxl.semantics.parts import part_of

_SAME_FACE = 0.8  # The share of the pixels around an eye that must be unchanged.
_MOST_FEATURES = 64
# The share of an eye that must be covered: if another eye is unchanged, and if none is.
_SLIP, _ERASED = 1 / 4, 3 / 4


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


class _Eye(NamedTuple):
    token: int
    place: Mask
    changed: float  # The share of its pixels.
    is_covered: bool  # Those pixels now have one colour that the frame had before, and the eye has not moved.
    has_lid: bool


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
        if shift is not None:
            token = int(np.bincount(reference.labels[bits]).argmax())
            before = shifted(reference.colors, shift, 0, tokens.shape)
            eyes.append(_compared(token, feature.moved(*shift), before, frame, kinds.is_ink[tokens]))
    if any(not eye.changed for eye in eyes):
        lost = [eye for eye in eyes if eye.is_covered and eye.changed >= _SLIP]
    else:
        # Eyes that change together may squint, or close with a lid.
        lost = [eye for eye in eyes if eye.is_covered and eye.changed >= _ERASED and not eye.has_lid]
    return Face(len(eyes) == len(features), union(eye.place for eye in eyes), {eye.token: eye.place for eye in lost})


def _shift_of(around: Bits, found: Match, frame: Frame) -> Point | None:
    """The shift under which these pixels of the reference are nearly all in the frame."""
    wanted = found.reference.colors[around]
    for dx, dy in found.shifts:
        seen = shifted(frame.colors, (-dx, -dy), 0, around.shape)[around]
        if np.count_nonzero(seen == wanted) >= _SAME_FACE * len(wanted):
            return dx, dy
    return None


def _compared(token: int, place: Mask, before: Colors, frame: Frame, is_ink: Bits) -> _Eye:
    inside, changed = place.window(frame.canvas), frame.colors != before
    colors = np.unique(frame.colors[changed & inside])
    has_moved = (changed & is_ink & grow(inside, corners=True) & ~inside).any()
    is_covered = len(colors) == 1 and colors[0] in before and not has_moved
    share = np.count_nonzero(changed & inside) / len(place)
    return _Eye(token, place, float(share), bool(is_covered), bool((changed & inside & is_ink).any()))
