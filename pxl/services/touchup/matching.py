"""Which sprite each cell of a touch-up stands for, whether that has changed since, and using the cell for it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil, sqrt
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from pxl import limits
from pxl.analysis.sheets import without_key
from pxl.color.pixels import Pixels, clear_hidden_colors, size_of
from pxl.diagnostics import PxlError, Span, listed
from pxl.formats.cells import grid_corners
from pxl.formats.files import errors_located_in
from pxl.labels.stored import Labels, map_in
from pxl.semantics.asset import Asset
from pxl.semantics.drawing import Drawing
from pxl.services.pairing import Pairing
from pxl.services.sprite_sets import named_drawings
from pxl.services.touchup.record import VERSION, Cell, Record, Touchup, fingerprint
from pxl.services.transform.sheet_layout import with_drawings
from pxl.transforms.scale.methods import scaled_size
from pxl.workspace.files import Files

_MOST_IN_SINGLE_ROW = 16


class _Identity(NamedTuple):
    shape: tuple[int, ...]  # The shape of the scaled pixels.
    digest: str  # The fingerprint of the unscaled pixels.
    name: str


@dataclass
class Match:
    """One cell of a touch-up, and the sprite that it stands for."""

    touchup: Touchup
    cell: Cell
    pixels: Pixels
    sprite: str | None = None  # The name of that sprite, or None if the sprite is gone or has another size.
    is_current: bool = False  # True if that sprite has not changed since the cell was made.

    @property
    def is_painted(self) -> bool:
        """Whether the pixels differ from those that the scaler made."""
        return fingerprint(self.pixels) != self.cell.scaled

    @property
    def is_used(self) -> bool:
        """Whether a build uses the cell. After its sprite has changed, it is used only if the artist painted on it."""
        return self.sprite is not None and (self.is_current or self.is_painted)


def new_record(asset: Asset, scaled: Asset, names: Sequence[str]) -> Record:
    """Lay out a touch-up of these sprites. A whole sheet keeps its layout, and other sprites are put in rows."""
    originals, results = named_drawings(asset), named_drawings(scaled)
    sizes = [results[name].size for name in names]
    if scaled.layout.grid and len(names) == len(scaled.layout.cells):
        corners = [(box.left, box.top) for box in scaled.layout.cells]
        size = scaled.layout.size
    else:
        columns = len(names) if len(names) <= _MOST_IN_SINGLE_ROW else ceil(sqrt(len(names)))
        column_width = max(width for width, _ in sizes)
        corners, size = grid_corners(column_width, [height for _, height in sizes], columns, gap=0)
    limits.check_size("the touch-up", *size, limits.IMAGE_SIDE, "choose one sprite with --sprite")
    cells = [
        Cell(name, (*corner, *cell_size), fingerprint(originals[name].pixels), fingerprint(results[name].pixels))
        for name, corner, cell_size in zip(names, corners, sizes, strict=True)
    ]
    return Record(VERSION, size, cells)


def assumed_record(touchup: Touchup, asset: Asset, scaled: Asset) -> Record:
    """Make a record for a touch-up that has none, assuming that it was painted for the art as it is now."""
    names = list(named_drawings(asset))
    is_named_after_frame = touchup.stem != asset.stem and touchup.stem in names
    return new_record(asset, scaled, [touchup.stem] if is_named_after_frame else names)


def matches(files: Files, records: Mapping[Touchup, Record], asset: Asset) -> list[Match]:
    """Find the sprite that each cell of these touch-ups stands for. The touch-ups must all be for one size."""
    found = [match for touchup, record in records.items() for match in _cells(files, touchup, record, asset)]
    if not found:
        return found
    # Painted cells get the first choice of sprites, and then the cells of later touch-ups.
    cells = sorted(found, key=lambda match: (match.is_painted, match.touchup.number), reverse=True)
    drawings = named_drawings(asset)
    factor = found[0].touchup.factor
    samples = [_sampled(drawing.pixels, factor) for drawing in drawings.values()]
    cell_ids = [_Identity(match.pixels.shape, digest=match.cell.original, name=match.cell.sprite) for match in cells]
    sprite_ids = [
        _Identity(sample.shape, fingerprint(drawing.pixels), name)
        for sample, (name, drawing) in zip(samples, drawings.items())
    ]
    # Each step pairs only what is still unpaired. Pixels count before names, so that a sprite may be renamed or moved.
    pairing = Pairing([match.pixels for match in cells], samples)

    def pair_by_equal(*fields: str) -> None:
        key_of = attrgetter(*fields)
        pairing.by_key([key_of(cell) for cell in cell_ids], [key_of(sprite) for sprite in sprite_ids])

    pair_by_equal("shape", "digest", "name")
    pair_by_equal("shape", "digest")
    pairing.by_likeness()
    pair_by_equal("shape", "name")
    for sprite_index, cell_index in pairing.old_of.items():
        match, sprite = cells[cell_index], sprite_ids[sprite_index]
        if match.pixels.shape == sprite.shape:
            match.sprite = sprite.name
            match.is_current = sprite.digest == match.cell.original
    return found


def used_matches(files: Files, touchups: Sequence[Touchup], asset: Asset, scaled: Asset) -> list[Match]:
    """Return the cells of these touch-ups that a build uses."""
    records = {touchup: touchup.record(files) or assumed_record(touchup, asset, scaled) for touchup in touchups}
    return [match for match in matches(files, records, asset) if match.is_used]


def _sampled(pixels: Pixels, factor: float) -> Pixels:
    """Scale by taking the old pixel under each new pixel's centre, as a quick stand-in for the real scaler."""
    old_width, old_height = size_of(pixels)
    width, height = scaled_size((old_width, old_height), factor)
    # The centre of pixel i is at i + 0.5. Doubling both sides of the division keeps it in whole numbers.
    rows = (2 * np.arange(height) + 1) * old_height // (2 * height)
    columns = (2 * np.arange(width) + 1) * old_width // (2 * width)
    return np.asarray(pixels[np.ix_(rows, columns)])


def _cells(files: Files, touchup: Touchup, record: Record, asset: Asset) -> Iterator[Match]:
    with errors_located_in(touchup.path):
        picture = files.picture(touchup.path).frames[0]
        size = size_of(picture)
        if size != record.size:
            message = "this touch-up is {}x{}, and must be {}x{}".format(*size, *record.size)
            raise PxlError(message, "export it at the size that it had, without enlarging or cropping it")
    for cell in record.cells:
        pixels = picture[cell.box.slices]
        is_inside = pixels.size > 0 and size_of(pixels) == (cell.box.width, cell.box.height)
        if not is_inside:
            message = f"the rectangle of {listed([cell.sprite])} lies outside the picture"
            raise PxlError(message, "restore this record", span=Span.of_file(touchup.record_path))
        if asset.layout.key:
            pixels = without_key(pixels, asset.layout.key, outside_only=asset.layout.key_is_backdrop)
        yield Match(touchup, cell, pixels)


def retouched(files: Files, touchups: Sequence[Touchup], asset: Asset, scaled: Asset) -> Asset:
    """Put an artist's pixels in place of the scaler's, with tokens, so that variants can recolour them.

    The scaler's findings about a sprite are dropped if the artist has painted over it.
    """
    drawings = named_drawings(scaled)
    replacements = {drawing: drawing for drawing in drawings.values()}
    painted = set()
    for match in used_matches(files, touchups, asset, scaled):
        assert match.sprite is not None
        drawing = drawings[match.sprite]
        replacements[drawing] = _repainted(drawing, match.pixels)
        if match.is_painted:
            painted.add(match.sprite)
    result = with_drawings(scaled, replacements)
    return replace(result, findings=[finding for finding in scaled.findings if finding.sprite not in painted])


def _repainted(drawing: Drawing, pixels: Pixels) -> Drawing:
    """Return the drawing with these pixels. Their tokens are carried over from the drawing's old pixels."""
    palette = replace(drawing.palette, colors={token.name: token.color for token in drawing.tokens})
    labels = Labels(palette, [map_in(palette, drawing)])
    labelling = labels.read([clear_hidden_colors(pixels.copy())])
    [token_map] = labelling.maps
    return replace(drawing, palette=labelling.palette, flat=token_map, regions=())
