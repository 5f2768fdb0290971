"""Cutting each detail out of the network's sketch, with a pixel added for every piece that the sketch lacks."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pxl.color.oklab import Floats
from pxl.diagnostics import Point
from pxl.geometry.mask import Box, Ints, Mask, grow
from pxl.transforms.scale.details import Detail
from pxl.transforms.scale.layers import Layers
from pxl.transforms.scale.projection import Projection

_ALREADY_SHOWN = 2.0  # A pixel that already has a piece's layer counts as this much nearer, in squared distance.
_LARGEST_REPEATED = 12  # When enlarging, a detail of up to so many pixels keeps its shape.


class Cutout(NamedTuple):
    """A detail as it will look in the result."""

    layers: Ints
    piece_pixels: list[Point | None]  # For each piece of the detail, a pixel that shows it.
    offset: tuple[float, float] = (0, 0)  # How far its middle lay from the detail's true middle.

    @property
    def width(self) -> int:
        return int(self.layers.shape[1])


def cutouts_of(group: list[Detail], sketch: Ints, layers: Layers, projection: Projection) -> list[Cutout]:
    """Return a cutout for each detail. If the two of a pair look alike, both get the better of their cutouts."""
    cutouts = [_cut_out(detail, sketch, layers, projection) for detail in group]
    if len(group) == 2:
        better = 1 if _merit(cutouts[1]) > _merit(cutouts[0]) else 0
        worse = 1 - better
        # In a turned result, a mirror image is no longer found by flipping left and right.
        flips = (True, False) if projection.turn is None else (False,)
        for flip in flips:
            copy = _for_twin(cutouts[better], group[better], group[worse], layers, flip=flip)
            if copy:
                cutouts[worse] = copy
                break
    return cutouts


def smallest_cutout(detail: Detail, layers: Layers) -> Cutout:
    """Return a cutout of a single pixel, which shows the piece that stands out most from the background."""
    kept = int(np.argmax([layers.contrast(layer, detail.background) for layer, _ in detail.pieces]))
    layer, _ = detail.pieces[kept]
    pixels: list[Point | None] = [(0, 0) if number == kept else None for number in range(len(detail.pieces))]
    return Cutout(np.full((1, 1), layer, np.int32), pixels)


def widened(cutout: Cutout) -> Cutout:
    """Return the cutout with its middle column doubled."""
    middle = cutout.width // 2
    layers = np.insert(cutout.layers, middle, cutout.layers[:, middle], axis=1)
    pixels = _mapped(cutout.piece_pixels, lambda x, y: (x + 1 if x > middle else x, y))
    return Cutout(layers, pixels, cutout.offset)


def _mapped(pixels: list[Point | None], move: Callable[[int, int], Point]) -> list[Point | None]:
    return [move(*pixel) if pixel else None for pixel in pixels]


def _merit(cutout: Cutout) -> tuple[int, float]:
    """A cutout is better if it has lost fewer pieces, and then if it lies nearer to its true place."""
    offset_x, offset_y = cutout.offset
    return -cutout.piece_pixels.count(None), -abs(offset_x) - abs(offset_y)


def _cut_out(detail: Detail, sketch: Ints, layers: Layers, projection: Projection) -> Cutout:
    box = projection.box_around(detail.mask.box)
    sampled = projection.sampled(detail.patch, detail.mask.box, box)
    if projection.zoom > 1 and len(detail.mask) <= _LARGEST_REPEATED:
        # The network would keep a small detail as thin as a line, but an eye should grow with the face.
        cut = sampled
    else:
        # A pixel can show the detail if its middle lies on the detail, or a pixel of the detail falls into it.
        can_show = sampled >= 0
        xs, ys = _middles(detail.mask, projection, box)
        rows, columns = ys.astype(int).clip(0, box.height - 1), xs.astype(int).clip(0, box.width - 1)
        can_show[rows, columns] = True
        drawn = sketch[box.slices]
        own_layers = detail.patch[detail.mask.bits]
        is_own_layer = np.zeros(len(layers.color_id), bool)  # This has an entry for each layer.
        is_own_layer[own_layers] = True
        # Take the pixels that the sketch drew with the detail's own layers.
        is_taken = is_own_layer[drawn] & can_show
        # Elsewhere, it may have drawn the detail with another token of the same colour, such as the outline.
        has_own_color = layers.color_id[drawn] == layers.color_id[sampled]
        fallback = np.where(has_own_color, sampled, -1)
        cut = np.where(is_taken, drawn, fallback)

    pixels = _paint_pixel_for_each_piece(cut, box, detail, projection)
    trimmed = Mask.of(cut >= 0).box
    true_x, true_y = projection.middle_of(detail.mask.box)
    middle_x = box.left + (trimmed.left + trimmed.right) / 2
    middle_y = box.top + (trimmed.top + trimmed.bottom) / 2
    pixels = _mapped(pixels, lambda x, y: (x - trimmed.left, y - trimmed.top))
    return Cutout(cut[trimmed.slices], pixels, offset=(middle_x - true_x, middle_y - true_y))


def _middles(mask: Mask, projection: Projection, box: Box) -> tuple[Floats, Floats]:
    """Return where the middles of the mask's pixels lie in the result, counted from the corner of `box`."""
    rows, columns = mask.bits.nonzero()
    xs, ys = projection.to_result(columns + (mask.box.left + 0.5), rows + (mask.box.top + 0.5))
    return xs - box.left, ys - box.top


def _paint_pixel_for_each_piece(cut: Ints, box: Box, detail: Detail, projection: Projection) -> list[Point | None]:
    """Paint a pixel of its own into `cut` for each piece of the detail, and return where each lies."""
    pixels: list[Point | None] = [None] * len(detail.pieces)
    middle_xs = np.arange(box.width) + 0.5 + box.left
    middle_ys = np.arange(box.height)[:, None] + 0.5 + box.top
    claimed = np.full(cut.shape, -1, np.int32)
    # The smallest piece chooses its pixel first, so that an eye cannot take the place of its pupil.
    areas = [len(piece) for _, piece in detail.pieces]
    for number in np.argsort(areas, kind="stable"):
        layer, piece = detail.pieces[number]
        x, y = projection.middle_of(piece.box)
        costs = (middle_xs - x) ** 2 + (middle_ys - y) ** 2
        # A pixel that has the layer already is preferred: strongly for a large piece, which may be a hollow ring.
        new_area = len(piece) * projection.zoom**2
        squared_reach = max(_ALREADY_SHOWN, new_area)  # A piece's area is about the square of its width.
        costs[cut == layer] -= squared_reach
        # Two pieces of one layer must not touch, or they would look like one.
        is_available = (claimed < 0) & ~grow(claimed == layer)
        if is_available.any():
            cheapest = np.where(is_available, costs.round(6), np.inf).argmin()
            row, column = divmod(int(cheapest), box.width)
            cut[row, column] = claimed[row, column] = layer
            pixels[number] = column, row
    return pixels


def _for_twin(cutout: Cutout, detail: Detail, twin: Detail, layers: Layers, *, flip: bool) -> Cutout | None:
    """Turn the cutout of `detail` into one for `twin`. Return None if the two look different, after any flip."""
    columns = slice(None, None, -1) if flip else slice(None)
    detail_layers, twin_layers = detail.patch[:, columns], twin.patch
    if not np.array_equal(layers.color_id[detail_layers], layers.color_id[twin_layers]):
        return None
    # This table gives, for each layer of the detail, the layer that the twin has in the same place.
    layer_in_twin = np.full(len(layers.color_id), -1, np.int32)
    layer_in_twin[detail_layers] = twin_layers

    # Each piece of the twin takes the pixel of the detail's piece that lies on it.
    detail_pieces = [piece.window(detail.mask.box)[:, columns] for _, piece in detail.pieces]
    twin_pieces = [piece.window(twin.mask.box) for _, piece in twin.pieces]
    pixels: list[Point | None] = [None] * len(twin_pieces)
    for twin_number, twin_piece in enumerate(twin_pieces):
        for detail_number, detail_piece in enumerate(detail_pieces):
            if (detail_piece & twin_piece).any():
                pixels[twin_number] = cutout.piece_pixels[detail_number]
                break
    offset_x, offset_y = cutout.offset
    if flip:
        pixels = _mapped(pixels, lambda x, y: (cutout.width - 1 - x, y))
        offset_x = -offset_x
    return Cutout(layer_in_twin[cutout.layers[:, columns]], pixels, (offset_x, offset_y))
