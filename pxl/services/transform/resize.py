"""Scaling and rotating all that a file holds: sprites, animations and sheets."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import get_args

from pxl import limits
from pxl.color.pixels import Size
from pxl.diagnostics import Finding, PxlError, listed, quoted
from pxl.formats.files import errors_located_in
from pxl.semantics.asset import Asset
from pxl.semantics.drawing import Borders, Drawing
from pxl.services.transform.sheet_layout import Zoom, sheet_size, stretched, with_drawings
from pxl.transforms.result import Transformed
from pxl.transforms.scale.methods import Method as Method
from pxl.transforms.scale.methods import scale_drawings, scaled_size

_METHODS = get_args(Method)


@dataclass(frozen=True)
class Scaling:
    """Scaling by a factor, or to a size. For a sheet, that is the size of one cell."""

    by: float | None = None
    to: tuple[int, int] | None = None
    method: Method = "roles"
    outline: bool = True

    def __post_init__(self) -> None:
        if (self.by is None) == (self.to is None):
            raise PxlError("give either a factor to scale by, or a size to scale to")
        if self.by is not None and not 0 < self.by <= limits.SPRITE_SIDE:
            raise PxlError(f"a factor must be above 0 and at most {limits.SPRITE_SIDE}, not {self.by}", "0.5 halves")
        if self.to is not None:
            if min(self.to) < 1:
                raise PxlError(f"a size must be 1x1 or more, not {self.to[0]}x{self.to[1]}")
            limits.check_size("this size", *self.to, limits.SPRITE_SIDE)
        if self.method not in _METHODS:
            raise PxlError(f"there is no method {quoted(self.method)}", f"use one of {listed(_METHODS)}")

    @property
    def name_ending(self) -> str:
        return f"@{self.to[0]}x{self.to[1]}" if self.to else f"@{self.by:g}x"

    @property
    def needs_roles(self) -> bool:
        """Whether the pixels of the result can depend on roles."""
        is_whole_factor = self.by is not None and self.by % 1 == 0
        only_repeats_pixels = self.method == "nearest" or (self.method == "roles" and is_whole_factor)
        return not only_repeats_pixels or not self.outline  # To leave an outline out, one must know which it is.

    @property
    def may_enlarge(self) -> bool:
        return self.by is None or self.by > 1

    def size_for(self, size: Size) -> Size:
        return self.to or scaled_size(size, self.by or 1)

    def _zoom(self, asset: Asset) -> Zoom | None:
        """Return how much a sheet's gaps grow, across and down. With a size and no grid, that is unknown."""
        if self.to and (grid := asset.layout.grid):
            return self.to[0] / grid.width, self.to[1] / grid.height
        return None if self.by is None else (self.by, self.by)

    def check_limits(self, asset: Asset) -> None:
        _check_sizes(asset, [self.size_for(drawing.size) for drawing in asset.drawings], self._zoom(asset))

    def __call__(self, asset: Asset) -> Asset:
        """Return the scaled asset. Whatever the scaling lost is added to its findings."""
        self.check_limits(asset)

        def scaled(group: Sequence[Drawing]) -> list[Transformed]:
            size = self.size_for(group[0].size)
            is_animation = not asset.layout.cells  # A group is the frames of an animation, or the cells of a sheet.
            return scale_drawings(
                group, size, self.method, share_grid=is_animation, outline=self.outline, seamless=asset.layout.seamless
            )

        return _reshaped(asset, scaled, self._zoom(asset), _scaled_borders)


@dataclass(frozen=True)
class Rotation:
    degrees: float

    may_enlarge = True

    def __post_init__(self) -> None:
        if not math.isfinite(self.degrees):
            raise PxlError(f"{self.degrees} is not an angle", "give degrees clockwise, such as 90 or -22.5")

    @property
    def name_ending(self) -> str:
        return f"@{self.degrees:g}deg"

    @property
    def needs_roles(self) -> bool:
        return self.degrees % 90 != 0

    def check_limits(self, asset: Asset) -> None:
        radians = math.radians(self.degrees % 360)
        cos, sin = abs(math.cos(radians)), abs(math.sin(radians))
        sizes = [drawing.size for drawing in asset.drawings]
        turned_sizes = [(round(w * cos + h * sin), round(w * sin + h * cos)) for w, h in sizes]
        _check_sizes(asset, turned_sizes, zoom=None)

    def __call__(self, asset: Asset) -> Asset:
        """Turn each sprite, frame or cell clockwise about its own centre."""
        from pxl.transforms.scale.rotation import rotate_drawings

        self.check_limits(asset)
        quarter_turns, remainder = divmod(self.degrees % 360, 90)
        # The gaps of a grid are scaled by 1, so they stay. Any other sheet gets no scale, and so is laid out anew.
        gap_scale = (1, 1) if asset.layout.grid else None
        result = _reshaped(asset, lambda group: rotate_drawings(group, self.degrees), gap_scale, self._turned_borders)
        if remainder:  # The angle is not a multiple of 90 degrees.
            return result
        return replace(result, metadata=asset.metadata.reshaped(int(quarter_turns)))  # The pixel ratio turns too.

    def _turned_borders(self, borders: Borders, old: Size, new: Size) -> Borders | None:
        quarter_turns, remainder = divmod(self.degrees % 360, 90)
        for _ in range(int(quarter_turns)):
            borders = Borders(left=borders.bottom, right=borders.top, top=borders.left, bottom=borders.right)
        return None if remainder else borders


def _scaled_borders(borders: Borders, old: Size, new: Size) -> Borders:
    """Scale nine-slice borders. A border that had any width keeps at least one pixel."""
    x_factor, y_factor = new[0] / old[0], new[1] / old[1]
    factors = x_factor, x_factor, y_factor, y_factor  # The borders are left, right, top and bottom.
    return Borders(*(stretched(side, factor) for side, factor in zip(borders, factors)))


def _check_sizes(asset: Asset, sizes: Sequence[Size], zoom: Zoom | None) -> None:
    """Raise PxlError if the asset would be too large once its drawings have these sizes."""
    with errors_located_in(asset.path):
        for drawing, size in zip(asset.drawings, sizes):
            limits.check_size(f"the result for {quoted(drawing.name)}", *size, limits.SPRITE_SIDE)
        total = sum(width * height for width, height in sizes)
        if total > limits.PICTURE_PIXELS:
            raise limits.exceeded(f"the result has {total:,} pixels; the limit is {limits.PICTURE_PIXELS:,}")
        if asset.layout.cells:
            limits.check_size("the sheet", *sheet_size(asset.layout, sizes, zoom), limits.IMAGE_SIDE)


def _reshaped(
    asset: Asset,
    transform: Callable[[Sequence[Drawing]], list[Transformed]],
    zoom: Zoom | None,
    move_borders: Callable[[Borders, Size, Size], Borders | None],
) -> Asset:
    """Apply `transform` to each group of the asset's drawings, and put the results back in the sheet or animations."""
    with errors_located_in(asset.path):
        results: dict[Drawing, Transformed] = {}
        for group in _groups(asset):
            results.update(zip(group, transform(group), strict=True))
        losses = [loss for drawing in asset.drawings for loss in results[drawing].losses]
        changed = {old: transformed.drawing for old, transformed in results.items()}
        for old, new in changed.items():
            if old.borders:
                changed[old] = new.with_borders(move_borders(old.borders, old.size, new.size))
                if not changed[old].borders:
                    message = f"the nine-slice borders of {quoted(old.name)} do not fit the result, and are left out"
                    losses.append(Finding("lost_promise", old.span, message, sprite=old.name))
        result = with_drawings(asset, changed, zoom)
    return replace(result, findings=[*asset.findings, *losses], metadata=asset.metadata.reshaped())


def _groups(asset: Asset) -> list[list[Drawing]]:
    """Group the drawings that must be transformed together: those of one size that share a sheet or an animation."""
    if len(asset.drawings) == 1 and not asset.animations:  # This common case is answered without the slow import.
        return [list(asset.drawings)]
    from networkx.utils import UnionFind

    animations = [[frame.drawing for frame in animation.frames] for animation in asset.animations]
    connected: UnionFind[Drawing] = UnionFind()
    for frames in animations:
        connected.union(*frames)
    if asset.layout.cells:
        connected.union(*asset.drawings)
    groups: dict[object, list[Drawing]] = {}
    for drawing in dict.fromkeys(chain(asset.drawings, *animations)):
        representative = connected[drawing]  # All the drawings that were joined above have the same one.
        groups.setdefault((representative, drawing.size), []).append(drawing)
    return list(groups.values())
