"""Applying an example of a recolouring to all that a file holds."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from pxl.diagnostics import Finding, Remark, Span, listed
from pxl.semantics.asset import Asset, Doubt, TokenOrigins
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette
from pxl.semantics.parts import part_of
from pxl.services.transform.sheet_layout import with_drawings
from pxl.transforms.recolor.example import Example, Imitation

# The cache lets all the files of a character share one Imitation for each variant.
_cached_imitation = lru_cache(16)(Imitation)


def character_of(asset: Asset, palette: Palette) -> Sequence[Drawing]:
    """Return the frames of an image's character from all its files, or nothing if their colours are not `palette`'s."""
    frames = asset.origins.character
    return frames if frames and frames[0].palette.colors == palette.colors else ()


def imitation(example: Example, asset: Asset, palette: Palette, drawings: Sequence[Drawing]) -> Imitation:
    """Apply the example to one palette of the asset. `drawings` are the asset's drawings that use that palette."""
    if not asset.layout.is_image:
        return _cached_imitation(example, palette, tuple(drawings), frozenset(), may_split=False)
    frames = tuple(character_of(asset, palette) or drawings)
    unconfirmed = asset.origins.confidence
    guessed = frozenset(name for name in palette.colors if name in unconfirmed or part_of(name) in (None, "outline"))
    return _cached_imitation(example, frames[0].palette, frames, guessed, may_split=True)


def is_other_character(example: Example, asset: Asset) -> bool:
    """Whether the asset shows another character than the example."""
    return not imitation(example, asset, asset.drawings[0].palette, asset.drawings).is_same_character


def with_mixed_tokens(
    example: Example, asset: Asset, result: Asset, palettes: Sequence[tuple[Palette, Sequence[Drawing]]]
) -> Asset:
    """Handle the tokens to which the example gives several colours. So far, `result` gives each token one colour.

    In an image, such a token is split into several. A source file keeps its shapes, and gets a warning.
    `palettes` lists each palette of `asset` with the drawings that use it.
    """
    recolored = dict(zip([*asset.drawings, *asset.frames()], [*result.drawings, *result.frames()], strict=True))
    replacements = {drawing: drawing for drawing in recolored.values()}
    doubts = {}
    findings = list(result.findings)
    for palette, drawings in palettes:
        applied = imitation(example, asset, palette, drawings)
        if asset.layout.is_image:
            for drawing in drawings:
                token_map, uncertain = applied.split_tokens(drawing)
                new = recolored[drawing]
                new_palette = replace(applied.palette, colors=new.palette.colors)
                replacements[new] = replace(new, palette=new_palette, flat=token_map)
                doubts[drawing.name] = Doubt(uncertain)
        else:
            mixed = [name for name in applied.mixed if any(name in drawing.drawn for drawing in drawings)]
            if mixed:
                message = f"the example gives several colours to {listed(mixed)}, and only the commonest was used"
                findings.append(Finding("lost_promise", Span.of_file(asset.path), message, "give each colour a token"))
    result = with_drawings(result, replacements, zoom=(1, 1))
    remarks = [*result.remarks, *_warning_if_unchanged(example, asset, result)]
    return replace(result, findings=findings, remarks=remarks, origins=TokenOrigins(doubts=doubts))


def _warning_if_unchanged(example: Example, asset: Asset, result: Asset) -> list[Remark]:
    has_changed = any((old.pixels != new.pixels).any() for old, new in zip(asset.drawings, result.drawings))
    if has_changed or not asset.drawings:
        return []
    parts = example.changed_parts
    text = f"it has no {listed(parts)} to recolour" if parts else "the example's two pictures are the same"
    return [Remark(text, "warning", file=str(asset.path))]
