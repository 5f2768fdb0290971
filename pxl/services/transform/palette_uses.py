"""The palettes that an asset uses, and putting new colours into each of them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from pxl.color.rgba import RGBA
from pxl.semantics.asset import Asset
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette, Role
from pxl.services.transform.sheet_layout import with_drawings

PaletteKey = tuple[object, ...]
Colors = Mapping[str, RGBA]


class PaletteUse(NamedTuple):
    """One palette of an asset, and the drawings that use it."""

    original: Palette  # The palette as the file has it.
    after_example: Palette  # The same palette after the example, if there is one, has been applied.
    drawings: list[Drawing]


def palette_key(palette: Palette) -> PaletteKey:
    """Identify a palette by its place and its colours, ignoring any roles that a sprite adds to it."""
    return _declared_at(palette), *palette.colors.items()


def _declared_at(palette: Palette) -> tuple[str, int]:
    """Return the file and the offset at which a palette is written."""
    return palette.span.source.name, palette.span.start


def palettes_of(asset: Asset) -> dict[PaletteKey, PaletteUse]:
    """Return each palette of the asset, with the drawings that use it."""
    palettes = {palette_key(palette): palette for palette in asset.palettes}
    users: dict[PaletteKey, list[Drawing]] = {key: [] for key in palettes}
    animated_sprites = [drawing for animation in asset.animations for drawing in animation.made_from]
    for drawing in dict.fromkeys([*asset.drawings, *animated_sprites]):
        users.setdefault(palette_key(drawing.palette), []).append(drawing)
    uses = {}
    for key, drawings in users.items():
        palette = _merged_palette(drawings) if drawings else palettes[key]
        uses[key] = PaletteUse(original=palette, after_example=palette, drawings=drawings)
    return uses


def _merged_palette(drawings: Sequence[Drawing]) -> Palette:
    """Return the palette that these drawings share, with the roles and relationships that any of them adds."""
    palettes = list(dict.fromkeys(drawing.palette for drawing in drawings))
    roles: dict[str, Role] = {}
    for drawing in drawings:
        for token in drawing.tokens:
            if token.role:
                roles.setdefault(token.name, token.role)
    relationships = dict.fromkeys(relationship for palette in palettes for relationship in palette.relationships)
    return replace(palettes[0], roles=roles, relationships=list(relationships))


def with_new_colors(
    asset: Asset, uses: Mapping[PaletteKey, PaletteUse], new_colors: Mapping[PaletteKey, Colors]
) -> Asset:
    """Put the new colours into every palette, drawing and frame of the asset."""
    drawings = [drawing for use in uses.values() for drawing in use.drawings]
    drawings += asset.frames()
    new_palettes = {}
    for palette in dict.fromkeys([*asset.palettes, *(drawing.palette for drawing in drawings)]):
        colors = new_colors.get(palette_key(palette))
        if not colors:  # An animation made this palette for one frame, by cycling or fading its sprite's colours.
            colors = _animated_frame_colors(palette, uses, new_colors)
        new_palettes[palette] = replace(palette, colors=colors)
    new_drawings = {drawing: replace(drawing, palette=new_palettes[drawing.palette]) for drawing in drawings}
    result = with_drawings(asset, new_drawings)
    return replace(result, palettes=[new_palettes[palette] for palette in asset.palettes])


def _animated_frame_colors(
    palette: Palette, uses: Mapping[PaletteKey, PaletteUse], new_colors: Mapping[PaletteKey, Colors]
) -> Colors:
    """Return the new colours for a frame whose animation has cycled or faded the colours of its sprite."""
    # Each entry is an old and a new colour. Cycling moves colours between tokens, so one table ignores the token.
    by_token_and_rgb: dict[object, tuple[RGBA, RGBA]] = {}
    by_rgb: dict[object, tuple[RGBA, RGBA]] = {}
    for key, use in uses.items():
        is_origin_of_frame_palette = _declared_at(use.original) == _declared_at(palette)
        if is_origin_of_frame_palette:
            for token, color in use.original.colors.items():
                change = color, new_colors[key][token]
                by_token_and_rgb.setdefault((token, color[:3]), change)
                by_rgb.setdefault(color[:3], change)
    colors = {}
    for token, color in palette.colors.items():
        rgb, faded_alpha = color[:3], color[3]
        unchanged = color, color
        old, new = by_token_and_rgb.get((token, rgb)) or by_rgb.get(rgb) or unchanged
        old_alpha = old[3]
        red, green, blue, alpha = new
        if old_alpha:  # The new colour is faded as much as the old colour was.
            alpha = min(255, round(alpha * faded_alpha / old_alpha))
        colors[token] = red, green, blue, alpha
    return colors
