"""Pictures made from one other: derived sprites and variants."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from pxl.color.rgba import MAGENTA, TRANSPARENT
from pxl.diagnostics import Finding, Span, did_you_mean, quoted
from pxl.geometry.mask import Box
from pxl.language.sprites import SpriteDef
from pxl.language.variants import VariantDef
from pxl.resolve.operations import transformed
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Meaning, Palette
from pxl.transforms.pixel_moves import reframed
from pxl.transforms.recolor.shades import with_colors


def derive_sprite(sprite: SpriteDef, source: Drawing, compat: bool, findings: list[Finding]) -> Drawing:
    """`size` is the canvas before the transforms, unless it is just what they make of the source."""
    palette = source.palette.overridden(sprite.meaning)
    source = replace(source, name=sprite.name, span=sprite.span, palette=palette)
    found: list[Finding] = []
    result = transformed(source, sprite.operations, compat, found)
    if sprite.size not in (None, source.size, result.size):
        assert sprite.size
        found = []
        result = transformed(reframed(source, Box(0, 0, *sprite.size)), sprite.operations, compat, found)
    findings += found
    return replace(result, origin=sprite.origin or result.origin, boxes={**result.boxes, **sprite.boxes})


def repainted(source: Drawing, palette: Palette, meanings: Sequence[Meaning]) -> Drawing:
    """The same shapes in another palette. One that says nothing of roles takes those of the source."""
    old = source.palette
    # Tokens named by their hex were made by a transform or a blend, and belong to the picture.
    lacking = [name for name in source.drawn if name not in palette.colors]
    extra = {name: old.colors[name] if name[0] == "#" and name in old.colors else MAGENTA for name in lacking}
    colors = {**palette.colors, **extra, **({"_": TRANSPARENT} if "_" in extra else {})}
    if palette.roles or palette.relationships:
        for meaning in meanings:
            palette = palette.overridden(meaning)
    else:
        palette = replace(
            palette,
            roles={name: role for name, role in old.roles.items() if name in colors},
            relationships=[link for link in old.relationships if link.subject in colors and link.target in colors],
        )
    palette = replace(palette, colors=colors)
    if source.flat is None:
        return replace(source, palette=palette)
    indexes = np.array([*(palette.indexes.get(name, -1) for name in old.colors), -1], np.int32)
    return replace(source, palette=palette, flat=indexes[source.flat])


def lacking_tokens(source: Drawing, palette: Palette, span: Span, name: str) -> Iterator[Finding]:
    for token in source.drawn:
        if token not in palette.colors and token != "_" and token[0] != "#":
            message = f"{quoted(source.name)} draws {quoted(token)}, which this palette lacks, so it is magenta"
            advice = "add it, or leave the palette out and recolour with a variant"
            yield Finding("undefined_token", span, message, advice, name)


def derive_variant(variant: VariantDef, base: Drawing, own: Palette, compat: bool, findings: list[Finding]) -> Drawing:
    palette = base.palette
    if not own.name and not variant.operations:
        for token in (token for token in own.colors if token not in palette.colors and token not in base.drawn):
            message = f"{quoted(base.name)} has no token {quoted(token)}, so this colour has no effect"
            advice = did_you_mean(token, palette.colors) or "remove it"
            findings.append(Finding("undefined_token", own.color_spans[token], message, advice, variant.name))
    if variant.derive:
        palette = with_colors(palette, {name: color for name, color in own.colors.items() if name in palette.colors})
    spans = {**palette.color_spans, **own.color_spans}
    palette = replace(palette, colors={**palette.colors, **own.colors}, color_spans=spans)
    result = replace(base, name=variant.name, span=variant.span, palette=palette)
    return transformed(result, variant.operations, compat, findings)
