"""Which sprite each cell of a touch-up stands for, whether that has changed since, and using the cell for it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil, sqrt

import numpy as np

from pxl import limits
from pxl.analysis.sheets import without_key
from pxl.color.pixels import Pixels, cleared, size_of
from pxl.diagnostics import Finding, PxlError, Span, listed
from pxl.formats.cells import in_rows
from pxl.formats.files import about
from pxl.labels.stored import Labels, map_in
from pxl.semantics.asset import Asset
from pxl.semantics.drawing import Drawing
from pxl.services.atlas_parts import named_drawings
from pxl.services.hints import command
from pxl.services.pairing import Pairing
from pxl.services.touchup.record import VERSION, Cell, Record, Touchup, fingerprint
from pxl.services.transform.sheet_layout import with_drawings
from pxl.transforms.scale.methods import scaled_size
from pxl.workspace.files import Files

_LONGEST_ROW = 16


@dataclass
class Match:
    touchup: Touchup
    cell: Cell
    pixels: Pixels
    sprite: str | None = None  # What it now stands for. None if that is gone, or has another size.
    is_current: bool = False

    @property
    def is_painted(self) -> bool:
        return fingerprint(self.pixels) != self.cell.scaled

    @property
    def is_used(self) -> bool:
        """An artist's work stays in use while it is stale. A cell that was left alone gives way to the scaler."""
        return self.sprite is not None and (self.is_current or self.is_painted)


def new_record(asset: Asset, scaled: Asset, names: Sequence[str]) -> Record:
    """A whole sheet keeps the layout that `pxl scale` gives it. Other sprites are put in rows."""
    originals, results = named_drawings(asset), named_drawings(scaled)
    sizes = [results[name].size for name in names]
    if scaled.layout.grid and len(names) == len(scaled.layout.cells):
        corners, size = [(box.left, box.top) for box in scaled.layout.cells], scaled.layout.size
    else:
        columns = len(names) if len(names) <= _LONGEST_ROW else ceil(sqrt(len(names)))
        corners, size = in_rows(max(width for width, _ in sizes), [height for _, height in sizes], columns, 0)
    limits.check_size("the touch-up", *size, limits.IMAGE_SIDE, "choose one sprite with --sprite")
    cells = [
        Cell(name, (*corner, *own), fingerprint(originals[name].pixels), fingerprint(results[name].pixels))
        for name, corner, own in zip(names, corners, sizes, strict=True)
    ]
    return Record(VERSION, size, cells)


def assumed_record(touchup: Touchup, asset: Asset, scaled: Asset) -> Record:
    """For a picture that came without one: it is taken to be of the art as it is now."""
    names = list(named_drawings(asset))
    is_one_frame = touchup.stem != asset.stem and touchup.stem in names
    return new_record(asset, scaled, [touchup.stem] if is_one_frame else names)


def matches(files: Files, records: Mapping[Touchup, Record], asset: Asset) -> list[Match]:
    """The touch-ups are of one size. A sprite is known by its pixels first, so it may be renamed or moved."""
    found = [match for touchup, record in records.items() for match in _cells(files, touchup, record, asset)]
    if not found:
        return found
    cells = sorted(found, key=lambda match: (not match.is_painted, -match.touchup.number))
    drawings = named_drawings(asset)
    names, originals = list(drawings), [drawing.pixels for drawing in drawings.values()]
    prints = [fingerprint(pixels) for pixels in originals]
    samples = [_sampled(pixels, found[0].touchup.factor) for pixels in originals]
    pairing = Pairing([match.pixels for match in cells], samples)
    # A cell can only stand for a sprite that has its size.
    old = [(match.pixels.shape, match.cell.original, match.cell.sprite) for match in cells]
    new = [(sample.shape, print_, name) for sample, print_, name in zip(samples, prints, names)]
    pairing.by_key(old, new)
    pairing.by_key([(size, print_) for size, print_, _ in old], [(size, print_) for size, print_, _ in new])
    pairing.by_likeness()
    pairing.by_key([(size, name) for size, _, name in old], [(size, name) for size, _, name in new])
    for sprite, cell in pairing.old_of.items():
        match = cells[cell]
        if match.pixels.shape == samples[sprite].shape:
            match.sprite, match.is_current = names[sprite], prints[sprite] == match.cell.original
    return found


def _sampled(pixels: Pixels, factor: float) -> Pixels:
    """A quick stand-in for what the scaler makes of it."""
    width, height = scaled_size(size_of(pixels), factor)
    rows = (2 * np.arange(height) + 1) * pixels.shape[0] // (2 * height)
    columns = (2 * np.arange(width) + 1) * pixels.shape[1] // (2 * width)
    return np.asarray(pixels[np.ix_(rows, columns)])


def _cells(files: Files, touchup: Touchup, record: Record, asset: Asset) -> Iterator[Match]:
    with about(touchup.path):
        picture = files.picture(touchup.path).frames[0]
        if (size := size_of(picture)) != record.size:
            message = "this touch-up is {}x{}, and must be {}x{}".format(*size, *record.size)
            raise PxlError(message, "export it at the size that it had, without enlarging or cropping it")
    for cell in record.cells:
        pixels = picture[cell.box.slices]
        if not pixels.size or size_of(pixels) != cell.rectangle[2:]:
            message = f"the rectangle of {listed([cell.sprite])} lies outside the picture"
            raise PxlError(message, "restore this record", span=Span.of_file(touchup.record_path))
        if asset.layout.key:
            pixels = without_key(pixels, asset.layout.key, outside_only=asset.layout.key_is_backdrop)
        yield Match(touchup, cell, pixels)


def stale_findings(found: Sequence[Match]) -> Iterator[Finding]:
    for touchup in dict.fromkeys(match.touchup for match in found):
        stale = [match for match in found if match.touchup == touchup and match.is_painted and not match.is_current]
        confirm = f"`{command(['touchup', '--confirm', touchup.path])}`"
        if changed := [match.sprite for match in stale if match.sprite is not None]:
            message = f"{listed(changed)} changed after this touch-up was painted, and the build still uses it"
            yield stale_finding(touchup, message, f"paint the change into it, or leave it as it is; then run {confirm}")
        if gone := [match.cell.sprite for match in stale if match.sprite is None]:
            message = f"what was painted for {listed(gone)} is not used: the sprite is gone, or has another size"
            yield stale_finding(touchup, message, f"`pxl touchup` starts it anew; {confirm} forgets the old one")


def stale_finding(touchup: Touchup, message: str, advice: str) -> Finding:
    return Finding("stale_touchup", Span.of_file(touchup.path), message, advice)


def retouched(files: Files, touchups: Sequence[Touchup], asset: Asset, scaled: Asset) -> Asset:
    """Put an artist's pixels in place of the scaler's, with tokens, so that variants can recolour them.

    What the scaler could not keep in a sprite that was painted over is no longer reported.
    """
    records = {one: one.record(files) or assumed_record(one, asset, scaled) for one in touchups}
    drawings, changed, painted = named_drawings(scaled), {}, set()
    for match in matches(files, records, asset):
        if match.is_used and match.sprite is not None:
            changed[drawings[match.sprite]] = _repainted(drawings[match.sprite], match.pixels)
            painted |= {match.sprite} if match.is_painted else set()
    made = with_drawings(scaled, {one: changed.get(one, one) for one in drawings.values()}, (1, 1))
    return replace(made, findings=[finding for finding in scaled.findings if finding.sprite not in painted])


def _repainted(drawing: Drawing, pixels: Pixels) -> Drawing:
    palette = replace(drawing.palette, colors={token.name: token.color for token in drawing.tokens})
    labelling = Labels(palette, [map_in(palette, drawing)]).read([cleared(pixels.copy())])
    return replace(drawing, palette=labelling.palette, flat=labelling.maps[0], regions=())
