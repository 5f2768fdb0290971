"""Putting an artist's pixels in place of the scaler's, with tokens, so that variants can recolour them."""

from collections.abc import Sequence
from dataclasses import replace

from pxl.color.pixels import Pixels, cleared
from pxl.labels.stored import Labels, map_in
from pxl.semantics.asset import Asset
from pxl.semantics.drawing import Drawing
from pxl.services.atlas_parts import named_drawings
from pxl.services.touchup.matching import assumed_record, matches
from pxl.services.touchup.record import Touchup
from pxl.services.transform.sheet_layout import with_drawings
from pxl.workspace.files import Files


def retouched(files: Files, touchups: Sequence[Touchup], asset: Asset, scaled: Asset) -> Asset:
    """What the scaler could not keep in a sprite that was painted over is no longer told."""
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
