"""What is known of the original drawing before any projection of it is chosen."""

from functools import cached_property

import numpy as np

from pxl.geometry.flood import number_pieces_by_value
from pxl.geometry.mask import Bits, Ints, Mask, rim, with_margin
from pxl.semantics.drawing import Drawing
from pxl.transforms.scale.details import find_details, in_groups
from pxl.transforms.scale.layers import Layers
from pxl.transforms.scale.projection import with_empty_margin

X_AXIS, Y_AXIS = 0, 1  # The values of `axis`. They index points and sizes, and not arrays.
LARGEST_SPRITE = 160  # A picture with a longer side is a sheet or a scene.
_MOSTLY = 0.72  # A figure counts as mirrored when its shape and its colours agree this well, on average.


class Figure:
    def __init__(self, drawing: Drawing) -> None:
        self.layers = layers = Layers(drawing)
        self.size = drawing.size
        self.painted: Bits = layers.layer_map >= 0
        # An empty pixel's -1 selects the last entry of the table, which is the id of the transparent colour.
        id_of_layer = layers.color_id.astype(np.int16)
        self.color_ids = id_of_layer[layers.layer_map]
        self.box = Mask.of(self.painted).box
        self.rim = rim(self.painted)
        # A line of symmetry may halve a pixel, so twice its position is stored. None means that there is no such line.
        twice_middle_x = self._exact_mirror(X_AXIS) or self._near_mirror()
        twice_middle_y = self._exact_mirror(Y_AXIS)
        self.twice_middles = twice_middle_x, twice_middle_y
        self.details = find_details(layers)
        self.groups = in_groups(self.details, layers, twice_middle_x)

    @cached_property
    def is_outline(self) -> Bits:
        """Which layers may close the figure's edge. An edge of one colour is an outline, whatever its role."""
        layers = self.layers
        rim_colors = np.unique(self.color_ids[self.rim])
        if len(rim_colors) != 1:
            return layers.is_boundary
        has_rim_color: Bits = layers.color_id == rim_colors[0]
        is_rim_boundary = has_rim_color & layers.is_boundary
        return is_rim_boundary if is_rim_boundary.any() else has_rim_color

    @cached_property
    def is_not_outline(self) -> Bits:
        """The painted pixels that lack the outline's colour. A pupil of that colour makes no visible gap in it."""
        color_id = self.layers.color_id
        has_outline_color = np.isin(color_id, color_id[self.is_outline])
        return self.painted & ~has_outline_color[self.layers.layer_map]

    @cached_property
    def is_closed(self) -> bool:
        return bool(self.rim.any() and not (self.rim & self.is_not_outline).any())

    @cached_property
    def pieces(self) -> Ints:
        """The pieces of the silhouette, numbered from 1, the smallest first."""
        numbers = number_pieces_by_value(self.painted, corners=True)
        sizes = np.bincount(numbers.ravel())
        sizes[0] = 0  # The empty pixels then sort first, and keep the number 0.
        smallest_first = sizes.argsort(kind="stable")
        ranks: Ints = smallest_first.argsort().astype(np.int32)  # Sorting an order gives each item's place in it.
        return ranks[numbers]

    @cached_property
    def choosable(self) -> Ints:
        """The map of layers with anchors and pairs painted over. They are pinned, and must not be drawn again."""
        image = self.layers.layer_map.copy()
        for detail in self.details:
            if not detail.is_optional or self.layers.is_anchor[detail.layer]:
                image[detail.mask.box.slices][detail.mask.bits] = detail.background
        return with_empty_margin(image, -1)

    @cached_property
    def is_choosable(self) -> Bits:
        """For each layer, whether it occurs in `choosable`."""
        occurs = np.zeros(len(self.layers.all) + 1, bool)
        occurs[self.choosable[self.choosable >= 0]] = True
        return occurs

    def commonest_layer(self, among: Bits) -> int:
        """Return the layer with the most pixels of those that `among` marks, or -1 if none has any."""
        counts = np.bincount(self.layers.layer_map[self.painted], minlength=len(among)) * among
        return int(counts.argmax()) if counts.any() else -1

    def is_mirrored(self, axis: int) -> bool:
        return self._exact_mirror(axis) is not None

    def _exact_mirror(self, axis: int) -> int | None:
        """Return twice the x or the y about which the figure is exactly symmetric, or None."""
        box = self.box
        colors = self.color_ids[box.slices]
        flipped = np.fliplr(colors) if axis == X_AXIS else np.flipud(colors)
        if box.is_empty or not np.array_equal(colors, flipped):
            return None
        return box.left + box.right if axis == X_AXIS else box.top + box.bottom

    def _near_mirror(self) -> int | None:
        """Return twice the x about which the figure is nearly symmetric, as a shaded front view is, or None."""
        if max(self.size) > LARGEST_SPRITE or self.box.is_empty:
            return None
        # Every column is compared with every other. These arrays are indexed [y, one column, other column].
        both_painted = self.painted[:, :, None] & self.painted[:, None, :]
        same_color = both_painted & (self.color_ids[:, :, None] == self.color_ids[:, None, :])
        agreement_of_pair = both_painted.sum(axis=0) + same_color.sum(axis=0)
        # Each pair of columns votes for the middle between them.
        columns = np.arange(self.size[0])
        twice_middle_of_pair = columns[:, None] + columns + 1
        votes = np.bincount(twice_middle_of_pair.ravel(), weights=agreement_of_pair.ravel())
        full_agreement = 2 * self.painted.sum()  # Each pixel can agree once in shape and once in colour.
        return int(votes.argmax()) if votes.max() >= _MOSTLY * full_agreement else None


def edge_of(solid: Bits) -> Bits:
    """Return the pixels of `solid` that lie beside an empty pixel or on the border of the canvas."""
    return rim(with_margin(solid))[1:-1, 1:-1]
