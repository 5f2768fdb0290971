"""A sprite, variant or composition as it is written, to its Drawing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from pxl.diagnostics import ERROR_RULES, Finding, PxlError, did_you_mean, quoted
from pxl.language.compositions import CompositionDef
from pxl.language.document import PictureDef
from pxl.language.nodes import Node
from pxl.language.palettes import read_inline_palette
from pxl.language.sprites import Borders, Reference, SpriteDef
from pxl.language.states import StateRule
from pxl.language.values import Reader
from pxl.language.variants import VariantDef
from pxl.resolve.compositions import Composer
from pxl.resolve.derived_pictures import derive_sprite, derive_variant, lacking_tokens, repainted
from pxl.resolve.operations import transformed
from pxl.resolve.sprites import draw_sprite
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Meaning, Palette

if TYPE_CHECKING:
    from pxl.resolve.module import Module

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


def draw_picture(module: "Module", written: PictureDef) -> Drawn:
    findings: list[Finding] = []
    try:
        if isinstance(written, CompositionDef):
            drawn = _composition(module, written, findings)
        elif isinstance(written, VariantDef):
            drawn = _variant(module, written, findings)
        else:
            drawn = (_derived if written.source else _sprite)(module, written, findings)
            drawn.borders = written.borders or drawn.borders
            if written.state_rules:
                drawn.state_rules = module.state_rules(written.state_rules, findings)
            drawn.is_whole &= not written.is_damaged
    except PxlError as error:
        drawn = Drawn()
        findings.append(error.finding(written.span, written.name))
    drawn.findings = list(dict.fromkeys(findings))
    drawn.is_whole &= not any(one.rule in ERROR_RULES and one.sprite == written.name for one in findings)
    return drawn


def _sprite(module: "Module", sprite: SpriteDef, findings: list[Finding]) -> Drawn:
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
    return drawn


def _undefined_tokens(sprite: SpriteDef, palette: Palette) -> Iterator[Finding]:
    used = [Reference(region.token, region.span) for region in sprite.regions if region.token not in palette.colors]
    used += [*(sprite.map.legend if sprite.map else ()), *filter(None, [sprite.background])]
    for name, span in used:
        if name not in palette.colors and name != "_":
            advice = did_you_mean(name, palette.colors) or 'add it to the palette, or say token: "another" here'
            message = f"{quoted(name)} has no colour in the palette, so it is drawn magenta"
            yield Finding("undefined_token", span, message, advice, sprite.name)


def _derived(module: "Module", sprite: SpriteDef, findings: list[Finding]) -> Drawn:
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
            findings += lacking_tokens(drawing, palette, sprite.palette.span, sprite.name)
        drawing = repainted(drawing, palette, source.meanings)
    drawn.drawing = derive_sprite(sprite, drawing, module.compat, findings)
    return drawn


def _variant(module: "Module", variant: VariantDef, findings: list[Finding]) -> Drawn:
    base, own = module.named(variant.base, findings), NO_PALETTE
    if isinstance(variant.colors, Node):
        reader = Reader()
        reader.sprite = variant.name
        own = read_inline_palette(variant.colors, reader, base.palette.variables)
        findings += reader.findings if base.drawing else ()
    elif variant.colors:
        own = module.palette(variant.colors, findings)
    if not base.drawing:
        return Drawn()
    drawing = derive_variant(variant, base.drawing, own, module.compat, findings)
    return replace(base, drawing=drawing, made_from=base.drawing)


def _composition(module: "Module", written: CompositionDef, findings: list[Finding]) -> Drawn:
    palettes = reversed(module.document.palettes.values())
    variables = {name: value for palette in palettes for name, value in palette.variables.items()}
    composer = Composer(written, lambda name: module.picture(name, findings), variables, module.compat, findings)
    return Drawn(composer.drawing())
