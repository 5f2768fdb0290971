"""Which pixels are meant by pointing at one: its piece, and that piece's mirror twin."""

from collections.abc import Collection

import numpy as np

from pxl.diagnostics import Point
from pxl.geometry.flood import label, pieces
from pxl.geometry.mask import EMPTY, Bits, Mask, grow, rim
from pxl.labels.correction import role_of_part
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette, Role
from pxl.semantics.parts import part_of

_TWIN_SIZE = 0.6
_OFF_CENTER = 1 / 8  # How far a pair's middle may lie from the figure's, as a share of the figure's width.


def showing(drawing: Drawing, tokens: Collection[str]) -> Bits:
    return np.array([token.name in tokens for token in drawing.tokens] + [False])[drawing.token_map]


def token_at(drawing: Drawing, point: Point) -> str:
    return drawing.tokens[int(drawing.token_map[point[1], point[0]])].name


def ramp_of(palette: Palette, token: str) -> set[str]:
    """The token with its base and that base's shades. Details that derive from the base are no part of it."""
    if palette.roles.get(token) is Role.ANCHOR:
        return {token}
    base = palette.base_of(token)
    return {base, *(name for name in palette.shades_of(base) if palette.roles.get(name) is not Role.ANCHOR)}


def material_at(drawing: Drawing, point: Point, part: str | None) -> set[str]:
    """The tokens that go to a part together with the one that is pointed at."""
    palette, token = drawing.palette, token_at(drawing, point)
    if part and role_of_part(part, palette) is not Role.FILL:
        return {token}
    ramp = ramp_of(palette, token)
    # A face is hardly ever misnamed. A shade of it that is pointed at has been put into the wrong ramp.
    face = face_of(drawing)
    if part != "skin" and palette.parent_of(token) and face[point[1], point[0]]:
        by_eyes = face & grow(_eyes(drawing))
        of_face = {drawing.tokens[index].name for index in drawing.token_map[by_eyes].tolist()}
        return {token} | (ramp - of_face - {palette.base_of(token)})
    return ramp


def _eyes(drawing: Drawing) -> Bits:
    return showing(drawing, [name for name in drawing.drawn if part_of(name) == "eye"])


def face_of(drawing: Drawing) -> Bits:
    """The skin that is joined to the eyes."""
    skin = showing(drawing, [name for name in drawing.drawn if part_of(name) == "skin"])
    numbers = label(skin, corners=True)[0]
    return skin & np.isin(numbers, numbers[skin & grow(_eyes(drawing))])


def piece_at(drawing: Drawing, point: Point, tokens: Collection[str]) -> Mask:
    """The joined pixels of these tokens. Within a figure, the shared outline is taken without its outer rim."""
    among, token = showing(drawing, tokens), token_at(drawing, point)
    is_outline = drawing.palette.roles.get(token) is Role.BOUNDARY and not drawing.palette.parent_of(token)
    outer = rim(drawing.token_map >= 0)
    if is_outline and not outer[point[1], point[0]]:
        among &= ~outer
    numbers = label(among, corners=not is_outline or outer[point[1], point[0]])[0]
    return Mask.of(numbers == numbers[point[1], point[0]])


def mirror_twin(drawing: Drawing, piece: Mask, tokens: Collection[str]) -> Mask:
    """A piece of about its size and height on the figure's other side, such as the other boot."""
    figure, box = Mask.of(drawing.token_map >= 0).box, piece.box

    def off_center(other: Mask) -> float:
        middle = (box.left + box.right + other.box.left + other.box.right) / 4
        return abs(middle - (figure.left + figure.right) / 2)

    def is_alike(other: Mask) -> bool:
        rows = min(box.bottom, other.box.bottom) - max(box.top, other.box.top)
        small, large = sorted((len(piece), len(other)))
        return 2 * rows >= max(box.height, other.box.height) and small >= _TWIN_SIZE * large

    others = Mask.of(showing(drawing, tokens)) - piece
    alike = [other for other in pieces(others) if is_alike(other) and not other & piece.halo()] if others else []
    centered = [other for other in alike if off_center(other) <= max(1.5, figure.width * _OFF_CENTER)]
    return min(centered, key=off_center, default=EMPTY)
