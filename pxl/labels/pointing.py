"""Which pixels are meant by pointing at one: its piece, and that piece's mirror twin."""

from collections.abc import Collection

import numpy as np

from pxl.color.oklab import oklab, oklch
from pxl.color.rgba import RGBA
from pxl.diagnostics import Point
from pxl.geometry.flood import label, label_alike, pieces
from pxl.geometry.mask import EMPTY, Bits, Mask, grow, rim
from pxl.labels.correction import role_of_part
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette, Role
from pxl.semantics.parts import part_of

# Where each part may lie in an upright figure, from 0 at its top to 1 at its feet.
_HEIGHTS = {
    "hat": (0, 0.5), "hair": (0, 0.7), "skin": (0, 1), "cloak": (0.2, 1), "shirt": (0.35, 1), "legs": (0.62, 1),
    "shoes": (0.75, 1),
}  # fmt: skip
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
    # If the part has this colour elsewhere, as hair has in the front view, the rest of the ramp is another material.
    known = {color for name, color in palette.colors.items() if part and part_of(name) == part}
    if palette.colors[token] in known and palette.colors[palette.base_of(token)] not in known:
        ramp = {name for name in ramp if palette.colors[name] in known}
    # A face is hardly ever misnamed. A shade of it that is pointed at has been put into the wrong ramp.
    face = face_of(drawing)
    if part != "skin" and palette.parent_of(token) and face[point[1], point[0]]:
        by_eyes = face & grow(_eyes(drawing))
        of_face = {drawing.tokens[index].name for index in drawing.token_map[by_eyes].tolist()}
        return {token} | (ramp - of_face - {palette.base_of(token)})
    return ramp


def _may_be_shades(one: RGBA, other: RGBA) -> bool:
    """Shades differ in lightness, and a little in hue."""
    hue, other_hue = oklch([one, other])[:, 2].round(3)
    turn = abs((hue - other_hue + 180) % 360 - 180)
    return bool(turn <= _MOST_TURN or np.linalg.norm((oklab(one) - oklab(other))[1:]).round(6) <= _NEAR_TINT)


def _eyes(drawing: Drawing) -> Bits:
    return showing(drawing, [name for name in drawing.drawn if part_of(name) == "eye"])


def face_of(drawing: Drawing) -> Bits:
    """The skin that is joined to the eyes."""
    skin = showing(drawing, [name for name in drawing.drawn if part_of(name) == "skin"])
    numbers = label(skin, corners=True)[0]
    return skin & np.isin(numbers, numbers[skin & grow(_eyes(drawing))])


def piece_at(drawing: Drawing, point: Point, tokens: Collection[str], part: str) -> Mask:
    """The joined pixels of these tokens. Within a figure, the shared outline is taken without its outer rim."""
    among, token = showing(drawing, tokens), token_at(drawing, point)
    among &= ~_elsewhere(drawing, point, part)
    is_outline = drawing.palette.roles.get(token) is Role.BOUNDARY and not drawing.palette.parent_of(token)
    outer = rim(drawing.token_map >= 0)
    if is_outline and not outer[point[1], point[0]]:
        among &= ~outer
    numbers = label(among, corners=not is_outline or outer[point[1], point[0]])[0]
    return Mask.of(numbers == numbers[point[1], point[0]])


def _elsewhere(drawing: Drawing, point: Point, part: str) -> Bits:
    """Patches that lie where their present part belongs and the new one does not: a shirt, when legs are pointed at."""
    present = part_of(token_at(drawing, point))
    if part not in _HEIGHTS or present not in _HEIGHTS:
        return drawing.canvas.blank()
    figure = Mask.of(drawing.token_map >= 0).box
    heights = (np.arange(drawing.size[1]) - figure.top + 0.5) / figure.height
    suits_new = (heights >= _HEIGHTS[part][0]) & (heights <= _HEIGHTS[part][1])
    suits_present = (heights >= _HEIGHTS[present][0]) & (heights <= _HEIGHTS[present][1])
    if not suits_new[point[1]]:
        return drawing.canvas.blank()
    patches = label_alike(drawing.token_map + 1, corners=False)
    misplaced = np.broadcast_to((suits_present & ~suits_new)[:, None], patches.shape)
    stays = 2 * np.bincount(patches.ravel(), misplaced.ravel()) >= np.bincount(patches.ravel())
    stays[patches[point[1], point[0]]] = False
    found: Bits = stays[patches]
    return found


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
