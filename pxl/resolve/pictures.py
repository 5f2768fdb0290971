"""A sprite, variant or composition as it is written, to its Drawing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from pxl.color.rgba import MAGENTA, TRANSPARENT
from pxl.diagnostics import ERROR_RULES, Finding, PxlError, Span, did_you_mean, quoted
from pxl.geometry.mask import Box
from pxl.language.compositions import CompositionDef
from pxl.language.document import Document, PictureDef
from pxl.language.nodes import Node
from pxl.language.palettes import read_inline_palette
from pxl.language.sprites import Borders, Reference, SpriteDef, VariantDef
from pxl.language.states import StateRule
from pxl.language.values import Reader
from pxl.resolve.compositions import Composer
from pxl.resolve.operations import transformed
from pxl.resolve.sprites import draw_sprite, with_changed_regions
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Meaning, Palette
from pxl.transforms.pixel_moves import reframed
from pxl.transforms.recolor.shades import with_colors

# Stands in for a palette that could not be found. Everything drawn with it is magenta.
NO_PALETTE = Palette("", {})


@dataclass
class Drawn:
    """A picture, with what checking it and deriving from it need."""

    drawing: Drawing | None = None  # None if its source is missing, or it is past a limit.
    findings: list[Finding] = field(default_factory=list)
    palette: Palette = NO_PALETTE  # As it is written, before any sprite's own roles.
    meanings: Sequence[Meaning] = ()  # Those roles: of the sprite that has the shapes, then of each derived one.
    made_from: Drawing | None = None  # Before transforms and new colours.
    is_whole: bool = True  # If not, some part was not understood, and the rules would mislead.
    borders: Borders | None = None
    state_rules: Sequence[StateRule] | None = None  # The set that it names.
    shapes: SpriteDef | None = None  # What draws it, unless a transform or a new size came after.


class Scope(Protocol):
    """What the names in a picture lead to."""

    document: Document
    compat: bool

    def named(self, reference: Reference, findings: list[Finding]) -> Drawn: ...
    def palette(self, written: Palette | Reference, findings: list[Finding]) -> Palette: ...
    def state_rules(self, reference: Reference, findings: list[Finding]) -> Sequence[StateRule]: ...


def draw_picture(module: Scope, written: PictureDef) -> Drawn:
    findings: list[Finding] = []
    try:
        if isinstance(written, CompositionDef):
            drawn = _composition(module, written, findings)
        elif isinstance(written, VariantDef):
            drawn = _variant(module, written, findings)
        else:
            drawn = (_derived if written.source else _sprite)(module, written, findings)
            drawn.borders = written.borders or drawn.borders
            if drawn.drawing and drawn.borders:
                drawn.drawing = drawn.drawing.with_borders(drawn.borders)
            if written.state_rules:
                drawn.state_rules = module.state_rules(written.state_rules, findings)
            drawn.is_whole &= not written.is_damaged
    except PxlError as error:
        drawn = Drawn()
        findings.append(error.finding(written.span, written.name))
    drawn.findings = list(dict.fromkeys(findings))
    drawn.is_whole &= not any(one.rule in ERROR_RULES and one.sprite == written.name for one in findings)
    return drawn


def _sprite(module: Scope, sprite: SpriteDef, findings: list[Finding]) -> Drawn:
    if sprite.palette is None:
        message, advice = f"sprite {quoted(sprite.name)} has no palette", 'add palette: "its name"'
        findings.append(Finding("missing_palette", sprite.span, message, advice, sprite.name))
    palette = written = module.palette(sprite.palette, findings) if sprite.palette else NO_PALETTE
    if written is not NO_PALETTE:
        palette = written.overridden(sprite.meaning)
        findings += _undefined_tokens(sprite, palette)
    drawing = draw_sprite(sprite, palette, module.compat, findings)
    drawn = Drawn(drawing, palette=written, meanings=[sprite.meaning], is_whole=written is not NO_PALETTE)
    if sprite.operations:
        drawn.drawing, drawn.made_from = transformed(drawing, sprite.operations, module.compat, findings), drawing
    else:
        drawn.shapes = sprite
    return drawn


def _undefined_tokens(sprite: SpriteDef, palette: Palette) -> Iterator[Finding]:
    used = [Reference(region.token, region.span) for region in sprite.regions if region.token not in palette.colors]
    used += [*(sprite.map.legend if sprite.map else ()), *filter(None, [sprite.background])]
    for name, span in used:
        if name not in palette.colors and name != "_":
            advice = did_you_mean(name, palette.colors) or 'add it to the palette, or say token: "another" here'
            message = f"{quoted(name)} has no colour in the palette, so it is drawn magenta"
            yield Finding("undefined_token", span, message, advice, sprite.name)


def _derived(module: Scope, sprite: SpriteDef, findings: list[Finding]) -> Drawn:
    assert sprite.source
    source = module.named(sprite.source, findings)
    palette = module.palette(sprite.palette, findings) if sprite.palette else source.palette
    if not (drawing := source.drawing):
        return Drawn()
    drawn = replace(source, palette=palette, meanings=[*source.meanings, sprite.meaning], made_from=drawing)
    # A second opening of one file gives another object for the same palette.
    if sprite.palette and (str(palette.span), palette.colors) != (str(source.palette.span), source.palette.colors):
        if palette is NO_PALETTE:
            drawn.is_whole = False
        else:
            findings += _lacking_tokens(drawing, palette, sprite.palette.span, sprite.name)
        drawing = _with_palette(drawing, palette, source.meanings)
    if sprite.regions:
        if not source.shapes:
            message = f"{quoted(sprite.source.name)} is composed or transformed, so its regions cannot be changed"
            advice = "take the sprite that has the shapes as the source, and write the transform here"
            raise PxlError(message, advice, span=sprite.source.span)
        drawn.shapes = with_changed_regions(replace(source.shapes, name=sprite.source.name), sprite.regions, findings)
        drawn.shapes = replace(drawn.shapes, name=sprite.name, origin=drawing.origin, boxes=drawing.boxes)
        own = [region for region in drawn.shapes.regions if any(region.span == one.span for one in sprite.regions)]
        findings += _undefined_tokens(replace(sprite, regions=own), drawing.palette)
        drawing = draw_sprite(drawn.shapes, drawing.palette, module.compat, findings)
    drawn.drawing = _transformed_source(sprite, drawing, module.compat, findings)
    if sprite.operations or drawn.drawing.size != drawing.size:
        drawn.shapes = None
    return drawn


def _variant(module: Scope, variant: VariantDef, findings: list[Finding]) -> Drawn:
    base, own = module.named(variant.base, findings), NO_PALETTE
    if isinstance(variant.colors, Node):
        reader = Reader()
        reader.sprite = variant.name
        own = read_inline_palette(variant.colors, reader, base.palette.variables)
        if base.drawing:
            findings += reader.findings
    elif variant.colors:
        own = module.palette(variant.colors, findings)
    if not base.drawing:
        return Drawn()
    drawing = _recolored(variant, base.drawing, own, module.compat, findings)
    return replace(base, drawing=drawing, made_from=base.drawing, shapes=None if variant.operations else base.shapes)


def _composition(module: Scope, written: CompositionDef, findings: list[Finding]) -> Drawn:
    palettes = reversed(module.document.palettes.values())
    variables = {name: value for palette in palettes for name, value in palette.variables.items()}
    composer = Composer(written, lambda name: module.named(name, findings).drawing, variables, module.compat, findings)
    return Drawn(composer.drawing())


def _transformed_source(sprite: SpriteDef, source: Drawing, compat: bool, findings: list[Finding]) -> Drawing:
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


def _with_palette(source: Drawing, palette: Palette, meanings: Sequence[Meaning]) -> Drawing:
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


def _lacking_tokens(source: Drawing, palette: Palette, span: Span, name: str) -> Iterator[Finding]:
    for token in source.drawn:
        if token not in palette.colors and token != "_" and token[0] != "#":
            message = f"{quoted(source.name)} draws {quoted(token)}, which this palette lacks, so it is magenta"
            advice = "add it, or leave the palette out and recolour with a variant"
            yield Finding("undefined_token", span, message, advice, name)


def _recolored(variant: VariantDef, base: Drawing, own: Palette, compat: bool, findings: list[Finding]) -> Drawing:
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
