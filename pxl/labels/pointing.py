"""Which pixels are meant by pointing at one: its piece, and that piece's mirror twin."""

from collections.abc import Collection

import numpy as np

from pxl.color.oklab import oklab, oklch
from pxl.color.pixels import packed
from pxl.color.rgba import RGBA
from pxl.diagnostics import Point
from pxl.geometry.flood import number_pieces, pieces
from pxl.geometry.mask import EMPTY, Bits, Mask, grow, rim
from pxl.labels.correction import role_of_part
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette, Role
from pxl.semantics.parts import MATERIALS, part_of

# The usual height of each part in an upright figure, from 0 at its top to 1 at its feet. Skin may be anywhere.
_HEIGHTS = {"hat": 0.15, "hair": 0.25, "cloak": 0.62, "shirt": 0.62, "legs": 0.82, "shoes": 0.95}
_SAME_HEIGHT = 0.12  # Parts that are no farther apart, such as hair and a hat, cannot be told by their height.
_KEPT_SHARE = 0.7  # A part that is cut by height keeps at least this share of its pixels.
_NEAR_BORDER = 2  # In pixels.
_COLOR_MARGIN = 0.06  # In OKLab.
_MOST_HUE_DIFFERENCE = 55  # In degrees.
_NEAR_TINT = 0.09  # In OKLab's a and b.
_TWIN_SIZE = 0.6  # The smaller of two twins has at least this share of the larger's pixels.
_OFF_CENTER = 1 / 8  # How far a pair's middle may lie from the figure's, as a share of the figure's width.
_LEAST_OFF_CENTER = 1.5  # This many pixels are allowed in any figure.


def showing(drawing: Drawing, tokens: Collection[str]) -> Bits:
    """Return which pixels show one of these tokens."""
    is_wanted = [token.name in tokens for token in drawing.tokens]
    return np.array([*is_wanted, False])[drawing.token_map]  # An empty pixel, -1, takes the last entry.


def token_at(drawing: Drawing, point: Point) -> str:
    x, y = point
    return drawing.tokens[int(drawing.token_map[y, x])].name


def ramp_of(palette: Palette, token: str) -> set[str]:
    """Return the token with its base and that base's shades. Anchors that derive from the base are left out."""
    if palette.roles.get(token) is Role.ANCHOR:
        return {token}
    base = palette.base_of(token)
    return {base, *(name for name in palette.shades_of(base) if palette.roles.get(name) is not Role.ANCHOR)}


def tokens_to_move(drawing: Drawing, point: Point, new_part: str | None) -> set[str]:
    """Return the tokens that should move to `new_part` together with the token at this point."""
    palette = drawing.palette
    token = token_at(drawing, point)
    if new_part and role_of_part(new_part, palette) is not Role.FILL:
        return {token}
    ramp = ramp_of(palette, token)
    # A part's ramp may join two materials, such as a red shirt and its green sleeves. Only this token's hue moves.
    present_part = part_of(token)
    if present_part:
        ramp = {name for name in ramp if _may_be_shades(palette.colors[name], palette.colors[token])}
    if new_part:
        ramp = _without_shades_unlike_part(ramp, token, new_part, palette)
    # A face is hardly ever mislabelled. So a shade that is pointed at there moves without the face's own tokens.
    x, y = point
    face = face_of(drawing)
    is_shade_in_face = palette.parent_of(token) and face[y, x]
    if is_shade_in_face and new_part != "skin":
        beside_eyes = face & grow(_pixels_of_part(drawing, "eye"))
        face_tokens = {drawing.tokens[index].name for index in drawing.token_map[beside_eyes].tolist()}
        return {token} | (ramp - face_tokens - {palette.base_of(token)})
    return ramp


def _without_shades_unlike_part(ramp: set[str], token: str, part: str, palette: Palette) -> set[str]:
    """If the part's colours are known, drop the shades that are clearly farther from them than `token` is."""
    part_colors = [color for name, color in palette.colors.items() if part_of(name) == part]
    # The part's colours are a guide if it already has this one, or if it is the skin, of which a character has one.
    is_part_known = palette.colors[token] in part_colors or (part == "skin" and bool(part_colors))
    if not is_part_known:
        return ramp
    base_color = palette.colors[palette.base_of(token)]
    if base_color in part_colors:  # The ramp is then the part's own material, so all its shades belong there.
        return ramp
    farthest = _distance(palette.colors[token], part_colors) + _COLOR_MARGIN
    return {name for name in ramp if _distance(palette.colors[name], part_colors) <= farthest}


def _distance(color: RGBA, others: list[RGBA]) -> float:
    """Return the distance from a colour to the nearest of the others."""
    return float(np.linalg.norm(oklab(others) - oklab(color), axis=1).min().round(6))


def _may_be_shades(color: RGBA, other: RGBA) -> bool:
    """Whether two colours are near enough in hue, or in OKLab's a and b, to be shades of one material."""
    hue, other_hue = oklch([color, other])[:, 2].round(3)
    hue_difference = abs((hue - other_hue + 180) % 360 - 180)  # This is the shorter way round the circle.
    tints_apart = np.linalg.norm((oklab(color) - oklab(other))[1:]).round(6)  # The slice leaves out lightness.
    return bool(hue_difference <= _MOST_HUE_DIFFERENCE or tints_apart <= _NEAR_TINT)


def _pixels_of_part(drawing: Drawing, part: str) -> Bits:
    return showing(drawing, [name for name in drawing.drawn if part_of(name) == part])


def pieces_touching(bits: Bits, near: Bits) -> Bits:
    """Return the pieces of `bits` that have a pixel in `near`."""
    numbers, _ = number_pieces(bits, corners=True)
    return bits & np.isin(numbers, numbers[near & bits])


def face_of(drawing: Drawing) -> Bits:
    """Return the pixels of the skin that is joined to the eyes."""
    return pieces_touching(_pixels_of_part(drawing, "skin"), near=grow(_pixels_of_part(drawing, "eye")))


def eyes_of(drawing: Drawing) -> Mask:
    return Mask.of(_pixels_of_part(drawing, "eye"))


def piece_at(drawing: Drawing, point: Point, tokens: Collection[str]) -> Mask:
    """Return the joined pixels of these tokens at the point. An inner line is taken without the figure's outline."""
    x, y = point
    candidates = showing(drawing, tokens)
    is_inner_line = _is_on_inner_line(drawing, point)
    if is_inner_line:
        candidates &= ~rim(drawing.token_map >= 0)
    numbers, _ = number_pieces(candidates, corners=not is_inner_line)
    return Mask.of(numbers == numbers[y, x])


def material_at(drawing: Drawing, point: Point, part: str) -> Mask:
    """Return every pixel of the material at the point, in any shade, joined to the point or not.

    An anchor or a boundary takes only the token at the point, and an inner line is taken without the figure's outline.
    """
    token = token_at(drawing, point)
    takes_shades = role_of_part(part, drawing.palette) is Role.FILL
    pixels = showing(drawing, ramp_of(drawing.palette, token) if takes_shades else {token})
    if _is_on_inner_line(drawing, point):
        pixels &= ~rim(drawing.token_map >= 0)
    return Mask.of(pixels)


def _is_on_inner_line(drawing: Drawing, point: Point) -> bool:
    """Whether the point shows the outline that all parts share, but inside the figure."""
    x, y = point
    token = token_at(drawing, point)
    is_shared_outline = drawing.palette.roles.get(token) is Role.BOUNDARY and not drawing.palette.parent_of(token)
    return is_shared_outline and not rim(drawing.token_map >= 0)[y, x]


def misnamed_pixels(drawing: Drawing, point: Point, piece: Mask, new_part: str) -> Mask:
    """Return the pixels of the piece that should move to the new part. One ramp may cover two parts, as a suit does."""
    old_part = part_of(token_at(drawing, point))
    if old_part == new_part or old_part not in MATERIALS or new_part not in MATERIALS:
        return piece
    # Pixels of the new part that have the piece's colours may lie near the point. They are then grown until they reach
    # the point, and only what they cover of the piece moves.
    x, y = point
    colors = packed(drawing.pixels)
    piece_colors = colors[piece.window(drawing.canvas)]
    reached = _pixels_of_part(drawing, new_part) & np.isin(colors, piece_colors)
    for _ in range(_NEAR_BORDER):
        reached = grow(reached, corners=True)
        if reached[y, x]:
            return piece & Mask.of(reached)
    have_heights = old_part in _HEIGHTS and new_part in _HEIGHTS
    if not have_heights or abs(_HEIGHTS[new_part] - _HEIGHTS[old_part]) <= _SAME_HEIGHT:
        return piece
    return _cut_by_height(drawing, point, piece, old_part, new_part)


def _cut_by_height(drawing: Drawing, point: Point, piece: Mask, old_part: str, new_part: str) -> Mask:
    """Return the piece without the rows where the old part belongs, such as the upper rows if a shirt becomes legs."""
    _, y = point
    figure = Mask.of(drawing.token_map >= 0).box
    box = piece.box
    usual_old_row = figure.top + _HEIGHTS[old_part] * figure.height
    usual_new_row = figure.top + _HEIGHTS[new_part] * figure.height
    pixel_rows, _ = _pixels_of_part(drawing, old_part).nonzero()  # This is the row of each pixel, from the top down.
    # A piece that lies far from the old part's usual place, such as boots that are called hair, is wrong as a whole.
    expected_row = np.clip(int(usual_old_row), pixel_rows.min(), pixel_rows.max())
    with_margin = box.grown(1)
    if expected_row < with_margin.top or expected_row >= with_margin.bottom:
        return piece
    # A figure with a large head has other proportions, so the old part also keeps most of its own pixels.
    usual_border = round((usual_old_row + usual_new_row) / 2)
    kept_count = int(_KEPT_SHARE * len(pixel_rows))
    if usual_new_row > usual_old_row:  # The new part lies lower, so the old part keeps its upper pixels.
        border = max(usual_border, int(pixel_rows[kept_count]) + 1)
        return piece.clipped(box._replace(top=min(y, border)))
    border = min(usual_border, int(pixel_rows[::-1][kept_count]))  # Here the kept pixels count from the bottom.
    return piece.clipped(box._replace(bottom=max(y + 1, border)))


def mirror_twin(drawing: Drawing, piece: Mask, tokens: Collection[str]) -> Mask:
    """Return a piece of about the same size and height on the figure's other side, such as the other boot."""
    figure = Mask.of(drawing.token_map >= 0).box
    box = piece.box

    def off_center(candidate: Mask) -> float:
        pair_middle = (box.left + box.right + candidate.box.left + candidate.box.right) / 4
        return abs(pair_middle - (figure.left + figure.right) / 2)

    def is_alike(candidate: Mask) -> bool:
        shared_rows = min(box.bottom, candidate.box.bottom) - max(box.top, candidate.box.top)
        small, large = sorted((len(piece), len(candidate)))
        return shared_rows >= max(box.height, candidate.box.height) / 2 and small >= _TWIN_SIZE * large

    others = Mask.of(showing(drawing, tokens)) - piece
    if not others:
        return EMPTY
    apart = [candidate for candidate in pieces(others) if not candidate & piece.halo()]
    tolerance = max(_LEAST_OFF_CENTER, figure.width * _OFF_CENTER)
    twins = [candidate for candidate in apart if is_alike(candidate) and off_center(candidate) <= tolerance]
    return min(twins, key=off_center, default=EMPTY)
