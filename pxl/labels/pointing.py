"""Which pixels are meant by pointing at one: its piece, and that piece's mirror twin."""

from collections.abc import Collection

import numpy as np

from pxl.color.oklab import oklab, oklch
from pxl.color.pixels import packed
from pxl.color.rgba import RGBA
from pxl.diagnostics import Point
from pxl.geometry.flood import label, pieces
from pxl.geometry.mask import EMPTY, Bits, Mask, grow, rim
from pxl.labels.correction import role_of_part
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette, Role
from pxl.semantics.parts import MATERIALS, part_of

# The usual height of each part in an upright figure, from 0 at its top to 1 at its feet. Skin may be anywhere.
_HEIGHTS = {"hat": 0.15, "hair": 0.25, "cloak": 0.62, "shirt": 0.62, "legs": 0.82, "shoes": 0.95}
_SAME_HEIGHT = 0.12  # Parts that are no farther apart, such as hair and a hat, cannot be told by their height.
_KEPT_SHARE = 0.7
_NEAR_BORDER = 2  # In pixels.
_COLOR_MARGIN = 0.06  # In OKLab.
_MOST_TURN, _NEAR_TINT = 55, 0.09  # In degrees of hue, and in OKLab's a and b.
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
    # Corrections may have joined two materials into one part, such as a red shirt and its green sleeves.
    if part_of(token):
        ramp = {name for name in ramp if _may_be_shades(palette.colors[name], palette.colors[token])}
    # The part may have this colour elsewhere, as hair has in the front view, and a character has only one skin.
    # Then the shades that are less like the part belong to another material.
    known = [color for name, color in palette.colors.items() if part and part_of(name) == part]
    is_known = palette.colors[token] in known or (part == "skin" and bool(known))
    if is_known and palette.colors[palette.base_of(token)] not in known:
        farthest = _distance(palette.colors[token], known) + _COLOR_MARGIN
        ramp = {name for name in ramp if _distance(palette.colors[name], known) <= farthest}
    # A face is hardly ever misnamed. A shade of it that is pointed at has been put into the wrong ramp.
    face = face_of(drawing)
    if part != "skin" and palette.parent_of(token) and face[point[1], point[0]]:
        by_eyes = face & grow(_part(drawing, "eye"))
        of_face = {drawing.tokens[index].name for index in drawing.token_map[by_eyes].tolist()}
        return {token} | (ramp - of_face - {palette.base_of(token)})
    return ramp


def _distance(color: RGBA, others: list[RGBA]) -> float:
    """From a colour to the nearest of the others."""
    return float(np.linalg.norm(oklab(others) - oklab(color), axis=1).min().round(6))


def _may_be_shades(color: RGBA, other: RGBA) -> bool:
    """Shades differ in lightness, and a little in hue."""
    hue, other_hue = oklch([color, other])[:, 2].round(3)
    turn = abs((hue - other_hue + 180) % 360 - 180)
    tints_apart = np.linalg.norm((oklab(color) - oklab(other))[1:]).round(6)
    return bool(turn <= _MOST_TURN or tints_apart <= _NEAR_TINT)


def _part(drawing: Drawing, part: str) -> Bits:
    return showing(drawing, [name for name in drawing.drawn if part_of(name) == part])


def face_of(drawing: Drawing) -> Bits:
    """The skin that is joined to the eyes."""
    skin = _part(drawing, "skin")
    numbers = label(skin, corners=True)[0]
    return skin & np.isin(numbers, numbers[skin & grow(_part(drawing, "eye"))])


def piece_at(drawing: Drawing, point: Point, tokens: Collection[str]) -> Mask:
    """The joined pixels of these tokens. Within a figure, the shared outline is taken without its outer rim."""
    among, token = showing(drawing, tokens), token_at(drawing, point)
    is_outline = drawing.palette.roles.get(token) is Role.BOUNDARY and not drawing.palette.parent_of(token)
    outer = rim(drawing.token_map >= 0)
    if is_outline and not outer[point[1], point[0]]:
        among &= ~outer
    numbers = label(among, corners=not is_outline or outer[point[1], point[0]])[0]
    return Mask.of(numbers == numbers[point[1], point[0]])


def misnamed_share(drawing: Drawing, point: Point, piece: Mask, part: str) -> Mask:
    """One ramp may cover two parts, as a suit does. Then only the new part's side of the piece is meant."""
    present = part_of(token_at(drawing, point))
    if present == part or present not in MATERIALS or part not in MATERIALS:
        return piece
    # Beside a border between the two parts in these very colours, the border moves only as far as the point.
    colors = packed(drawing.pixels)
    reached = _part(drawing, part) & np.isin(colors, colors[piece.window(drawing.canvas)])
    for _ in range(_NEAR_BORDER):
        reached = grow(reached, corners=True)
        if reached[point[1], point[0]]:
            return piece & Mask.of(reached)
    if present not in _HEIGHTS or part not in _HEIGHTS or abs(_HEIGHTS[part] - _HEIGHTS[present]) <= _SAME_HEIGHT:
        return piece
    return _cut_by_height(drawing, point, piece, present, part)


def _cut_by_height(drawing: Drawing, point: Point, piece: Mask, present: str, part: str) -> Mask:
    """Leave the rows beyond the point in which the present part belongs: those above, if a shirt is called legs."""
    figure, box = Mask.of(drawing.token_map >= 0).box, piece.box
    present_row, new_row = (figure.top + _HEIGHTS[name] * figure.height for name in (present, part))
    rows = _part(drawing, present).nonzero()[0]
    # A piece that lies away from its present part's place, as boots that are called hair do, is wrong as a whole.
    if not box.top - 1 <= np.clip(int(present_row), rows[0], rows[-1]) <= box.bottom:
        return piece
    # A figure with a large head has other proportions, so the present part also keeps most of its own pixels.
    usual_border, kept = round((present_row + new_row) / 2), int(_KEPT_SHARE * len(rows))
    if new_row > present_row:
        border = max(usual_border, int(rows[kept]) + 1)
        return piece.clipped(box._replace(top=min(point[1], border)))
    border = min(usual_border, int(rows[-1 - kept]))
    return piece.clipped(box._replace(bottom=max(point[1] + 1, border)))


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
