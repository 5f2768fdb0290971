"""Drawing a written sprite, variant or composition."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

from pxl.diagnostics import ERROR_RULES, Finding, PxlError, Span, did_you_mean, quoted
from pxl.geometry.mask import Box, renumbered
from pxl.language.compositions import CompositionDef
from pxl.language.document import Document, PictureDef
from pxl.language.nodes import Node
from pxl.language.palettes import read_inline_palette
from pxl.language.sprites import SpriteDef, VariantDef
from pxl.language.states import StateRule
from pxl.language.values import Reader, Reference
from pxl.resolve.compositions import Composer
from pxl.resolve.operations import transformed
from pxl.resolve.sprites import draw_sprite, with_changed_regions
from pxl.semantics.drawing import Borders, Drawing
from pxl.semantics.palette import Meaning, Palette, missing_color
from pxl.transforms.pixel_moves import reframed
from pxl.transforms.recolor.shades import with_colors

# Stands in for a palette that could not be found. Everything drawn with it is magenta.
NO_PALETTE = Palette("", {})


@dataclass
class Drawn:
    """A picture, with the facts that are needed to check it and to derive other pictures from it."""

    drawing: Drawing | None = None  # None if the picture that it is made from is missing, or it is past a limit.
    findings: list[Finding] = field(default_factory=list)
    palette: Palette = NO_PALETTE  # The palette as it is written, without any sprite's own roles.
    # The roles and relationships that the original sprite declares itself, and then those of each derived sprite.
    sprite_roles: Sequence[Meaning] = ()
    made_from: Drawing | None = None  # The drawing before it was transformed or recoloured.
    is_valid: bool = True  # False if it has an error or lacks its palette. The rules would then mislead.
    borders: Borders | None = None
    state_rules: Sequence[StateRule] | None = None  # The state rules that the sprite names.
    shapes: SpriteDef | None = None  # The sprite whose shapes it shows. None once it is transformed or resized.


class Scope(Protocol):
    """What the names in a picture lead to."""

    document: Document
    compat: bool

    def find_picture(self, reference: Reference, findings: list[Finding]) -> Drawn: ...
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
            drawn = _derived(module, written, findings) if written.source else _sprite(module, written, findings)
            drawn.borders = written.borders or drawn.borders
            if drawn.drawing and drawn.borders:
                drawn.drawing = drawn.drawing.with_borders(drawn.borders)
            if written.state_rules:
                drawn.state_rules = module.state_rules(written.state_rules, findings)
            if written.is_damaged:  # Some part of it could not be read.
                drawn.is_valid = False
    except PxlError as error:
        drawn = Drawn()
        findings.append(error.finding(written.span, written.name))
    drawn.findings = list(dict.fromkeys(findings))
    if any(finding.rule in ERROR_RULES and finding.sprite == written.name for finding in findings):
        drawn.is_valid = False
    return drawn


def _sprite(module: Scope, sprite: SpriteDef, findings: list[Finding]) -> Drawn:
    if sprite.palette is None:
        message = f"sprite {quoted(sprite.name)} has no palette"
        findings.append(Finding("missing_palette", sprite.span, message, 'add palette: "its name"', sprite.name))
    written_palette = module.palette(sprite.palette, findings) if sprite.palette else NO_PALETTE
    has_palette = written_palette is not NO_PALETTE
    palette = written_palette.overridden(sprite.meaning) if has_palette else NO_PALETTE
    if has_palette:  # Without a palette, every token would be reported as undefined.
        findings += _undefined_tokens(sprite, palette)
    drawing = draw_sprite(sprite, palette, module.compat, findings)
    drawn = Drawn(drawing, palette=written_palette, sprite_roles=[sprite.meaning], is_valid=has_palette)
    if sprite.operations:
        drawn.made_from = drawing
        drawn.drawing = transformed(drawing, sprite.operations, module.compat, findings)
    else:
        drawn.shapes = sprite
    return drawn


def _undefined_tokens(sprite: SpriteDef, palette: Palette) -> Iterator[Finding]:
    used = [Reference(region.token, region.span) for region in sprite.regions if region.token not in palette.colors]
    if sprite.map:
        used += sprite.map.legend
    if sprite.background:
        used.append(sprite.background)
    for name, span in used:
        if name not in palette.colors and name != "_":  # The token "_" is transparent, and needs no entry.
            advice = did_you_mean(name, palette.colors) or 'add it to the palette, or say token: "another" here'
            message = f"{quoted(name)} has no colour in the palette, so it is drawn magenta"
            yield Finding("undefined_token", span, message, advice, sprite.name)


def _derived(module: Scope, sprite: SpriteDef, findings: list[Finding]) -> Drawn:
    """Draw a sprite whose `source` field names another: apply its palette, its changed regions, and its transforms."""
    assert sprite.source
    original = module.find_picture(sprite.source, findings)
    palette = module.palette(sprite.palette, findings) if sprite.palette else original.palette
    drawing = original.drawing
    if not drawing:
        return Drawn()
    sprite_roles = [*original.sprite_roles, sprite.meaning]
    drawn = replace(original, palette=palette, sprite_roles=sprite_roles, made_from=drawing)
    if sprite.palette and not _is_same_palette(palette, original.palette):
        if palette is NO_PALETTE:  # The palette that it names was not found.
            drawn.is_valid = False
        else:
            findings += _lacking_tokens(drawing, palette, sprite.palette.span, sprite.name)
        drawing = _with_palette(drawing, palette, original.sprite_roles)
    if sprite.regions:
        if not original.shapes:
            message = f"{quoted(sprite.source.name)} is composed or transformed, so its regions cannot be changed"
            advice = "take the sprite that has the shapes as the source, and write the transform here"
            raise PxlError(message, advice, span=sprite.source.span)
        original_shapes = replace(original.shapes, name=sprite.source.name)  # Findings call it by this name.
        shapes = with_changed_regions(original_shapes, sprite.regions, findings)
        drawn.shapes = replace(shapes, name=sprite.name, origin=drawing.origin, boxes=drawing.boxes)
        # Only the regions that this sprite writes are checked here. The others were checked in the original.
        own_spans = {region.span for region in sprite.regions}
        own_regions = [region for region in shapes.regions if region.span in own_spans]
        findings += _undefined_tokens(replace(sprite, regions=own_regions), drawing.palette)
        drawing = draw_sprite(drawn.shapes, drawing.palette, module.compat, findings)
    drawn.drawing = _with_own_fields(sprite, drawing, module.compat, findings)
    is_resized = drawn.drawing.size != drawing.size
    if sprite.operations or is_resized:
        drawn.shapes = None
    return drawn


def _is_same_palette(first: Palette, second: Palette) -> bool:
    """Compare by place and colours, because opening a file twice gives two objects for the same palette."""
    return str(first.span) == str(second.span) and first.colors == second.colors


def _variant(module: Scope, variant: VariantDef, findings: list[Finding]) -> Drawn:
    base = module.find_picture(variant.base, findings)
    overrides = NO_PALETTE
    if isinstance(variant.colors, Node):  # The colours are written in place, and may use the base's variables.
        reader = Reader(sprite=variant.name)
        overrides = read_inline_palette(variant.colors, reader, base.palette.variables)
        if base.drawing:  # Without the base, its variables would be reported as undefined.
            findings += reader.findings
    elif variant.colors:
        overrides = module.palette(variant.colors, findings)
    if not base.drawing:
        return Drawn()
    drawing = _recolored(variant, base.drawing, overrides, module.compat, findings)
    return replace(base, drawing=drawing, made_from=base.drawing, shapes=None if variant.operations else base.shapes)


def _composition(module: Scope, written: CompositionDef, findings: list[Finding]) -> Drawn:
    def find_picture(reference: Reference) -> Drawing | None:
        return module.find_picture(reference, findings).drawing

    palettes = reversed(module.document.palettes.values())  # If several palettes define a variable, the first counts.
    variables = {name: value for palette in palettes for name, value in palette.variables.items()}
    return Drawn(Composer(written, find_picture, variables, module.compat, findings).drawing())


def _with_own_fields(sprite: SpriteDef, drawing: Drawing, compat: bool, findings: list[Finding]) -> Drawing:
    """Apply a derived sprite's own roles, size, transforms, origin and boxes to a drawing."""
    palette = drawing.palette.overridden(sprite.meaning)
    drawing = replace(drawing, name=sprite.name, span=sprite.span, palette=palette)
    transform_findings: list[Finding] = []
    result = transformed(drawing, sprite.operations, compat, transform_findings)
    # A `size` that matches neither the drawing nor the result sets the canvas that the transforms start from.
    if sprite.size and sprite.size not in (drawing.size, result.size):
        transform_findings.clear()
        resized = reframed(drawing, Box(0, 0, *sprite.size))
        result = transformed(resized, sprite.operations, compat, transform_findings)
    findings += transform_findings
    return replace(result, origin=sprite.origin or result.origin, boxes={**result.boxes, **sprite.boxes})


def _with_palette(original: Drawing, palette: Palette, sprite_roles: Sequence[Meaning]) -> Drawing:
    """Give the drawing another palette, and apply to that the roles and relationships that its sprites declare.

    If the palette has no roles or relationships, the original's are kept. Those include the sprites' already.
    """
    old = original.palette
    colors = dict(palette.colors)
    for name in original.drawn:
        # A token that is named by its hex code was made by a transform or a blend, and keeps its colour.
        keeps_color = name.startswith("#") and name in old.colors
        colors.setdefault(name, old.colors[name] if keeps_color else missing_color(name))
    if palette.roles or palette.relationships:
        for roles in sprite_roles:
            palette = palette.overridden(roles)
    else:
        palette = replace(
            palette,
            roles={name: role for name, role in old.roles.items() if name in colors},
            relationships=[link for link in old.relationships if link.subject in colors and link.target in colors],
        )
    palette = replace(palette, colors=colors)
    if original.flat is None:
        return replace(original, palette=palette)
    new_indexes = [palette.indexes.get(name, -1) for name in old.colors]  # A token that is gone gets -1, for empty.
    return replace(original, palette=palette, flat=renumbered(original.flat, new_indexes))


def _lacking_tokens(original: Drawing, palette: Palette, span: Span, name: str) -> Iterator[Finding]:
    for token in original.drawn:
        needs_no_entry = token == "_" or token.startswith("#")  # It is transparent, or its name is its colour.
        if token not in palette.colors and not needs_no_entry:
            message = f"{quoted(original.name)} draws {quoted(token)}, which this palette lacks, so it is magenta"
            advice = "add it, or leave the palette out and recolour with a variant"
            yield Finding("undefined_token", span, message, advice, name)


def _recolored(
    variant: VariantDef, base: Drawing, overrides: Palette, compat: bool, findings: list[Finding]
) -> Drawing:
    """Give the base the variant's colours, and then apply the variant's transforms."""
    palette = base.palette
    # A named palette may be shared, and a transform may add tokens, so in those cases unused colours are no mistake.
    if not overrides.name and not variant.operations:
        unused = [token for token in overrides.colors if token not in palette.colors and token not in base.drawn]
        for token in unused:
            message = f"{quoted(base.name)} has no token {quoted(token)}, so this colour has no effect"
            advice = did_you_mean(token, palette.colors) or "remove it"
            findings.append(Finding("undefined_token", overrides.color_spans[token], message, advice, variant.name))
    if variant.derive:  # The shades of each recoloured token are to change with it.
        new_colors = {name: color for name, color in overrides.colors.items() if name in palette.colors}
        palette = with_colors(palette, new_colors)
    spans = {**palette.color_spans, **overrides.color_spans}
    palette = replace(palette, colors={**palette.colors, **overrides.colors}, color_spans=spans)
    result = replace(base, name=variant.name, span=variant.span, palette=palette)
    return transformed(result, variant.operations, compat, findings)
