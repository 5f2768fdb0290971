"""Putting an artist's pixels in place of the scaler's, with tokens, so that variants can recolour them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from pxl.color.oklab import oklab
from pxl.color.pixels import Pixels, packed
from pxl.color.rgba import RGBA, to_hex
from pxl.semantics.asset import Asset
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Relation, Relationship
from pxl.services.atlas_parts import named_drawings
from pxl.services.touchup.matching import assumed_record, matches
from pxl.services.touchup.record import Touchup
from pxl.services.transform.sheet_layout import with_drawings
from pxl.workspace.files import Files

# A new colour this near to a token is a shade of it. Lightness counts half, as shades differ most in that.
_SHADE_DISTANCE = 0.09
_WEIGHTS = (0.5, 1, 1)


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
    """Where tokens share a colour, a pixel takes the one that the scaler drew nearest to it."""
    from scipy.ndimage import distance_transform_edt

    colors = {token.name: token.color for token in drawing.tokens}
    known, places = dict(colors), {name: index for index, name in enumerate(colors)}
    drawn = np.array([*(places[token.name] for token in drawing.tokens), -1])[drawing.token_map]
    flat, links, numbers = np.full(drawn.shape, -1, np.int32), [], packed(pixels)
    for number in np.unique(numbers[pixels[..., 3] > 0]):
        here = numbers == number
        red, green, blue, alpha = pixels[here][0].tolist()
        color = red, green, blue, alpha
        if not (own := [places[name] for name, other in known.items() if other == color]):
            own, name = [len(colors)], f"touch-up {to_hex(color)}"
            colors[name] = color
            if parent := _parent(color, known):
                links.append(Relationship(name, Relation.DERIVES_FROM, parent))
        flat[here] = own[0]
        if len(own) > 1 and (seen := np.isin(drawn, own)).any():
            rows, columns = distance_transform_edt(~seen, return_distances=False, return_indices=True)
            flat[here] = drawn[rows, columns][here]
    palette = replace(drawing.palette, colors=colors, relationships=[*drawing.palette.relationships, *links])
    return replace(drawing, palette=palette, flat=flat, regions=())


def _parent(color: RGBA, tokens: Mapping[str, RGBA]) -> str | None:
    names = [name for name, other in tokens.items() if other[3]]
    if not names:
        return None
    apart = np.linalg.norm((oklab([tokens[name] for name in names]) - oklab(color)) * _WEIGHTS, axis=-1)
    return names[apart.argmin()] if apart.min() <= _SHADE_DISTANCE else None
