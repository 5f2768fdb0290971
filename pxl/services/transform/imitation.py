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

# A character is worked out once for all its files, and in each of its variants.
_imitation = lru_cache(16)(Imitation)


def character_of(asset: Asset, palette: Palette) -> Sequence[Drawing]:
    """All the frames of an image's character, in any file. They count only while they have this palette's colours."""
    drawings = asset.origins.character
    return drawings if drawings and drawings[0].palette.colors == palette.colors else ()


def imitation(example: Example, asset: Asset, palette: Palette, users: Sequence[Drawing]) -> Imitation:
    """`users` are the asset's drawings that have this palette."""
    if not asset.layout.is_image:
        return _imitation(example, palette, tuple(users), frozenset(), may_part=False)
    frames = tuple(character_of(asset, palette) or users)
    unconfirmed = asset.origins.confidence
    guessed = frozenset(name for name in palette.colors if name in unconfirmed or part_of(name) in (None, "outline"))
    return _imitation(example, frames[0].palette, frames, guessed, may_part=True)


def goes_by_parts(example: Example, asset: Asset) -> bool:
    """Whether the asset shows another character than the example."""
    return not imitation(example, asset, asset.drawings[0].palette, asset.drawings).is_same_character


def with_mixed_tokens(
    example: Example, asset: Asset, made: Asset, palettes: Sequence[tuple[Palette, Sequence[Drawing]]]
) -> Asset:
    """Finish `made`, which has one new colour for each token of `asset`. `palettes` has the drawings that use each.

    In an image, a token that the example gives several colours is parted. Source keeps its shapes, and is warned.
    """
    new_drawings = dict(zip([*asset.drawings, *asset.frames()], [*made.drawings, *made.frames()], strict=True))
    parted, doubts, findings = {drawing: drawing for drawing in new_drawings.values()}, {}, list(made.findings)
    for palette, users in palettes:
        followed = imitation(example, asset, palette, users)
        if asset.layout.is_image:
            for drawing in users:
                tokens, unsure = followed.parted(drawing)
                new = new_drawings[drawing]
                parted[new] = replace(new, palette=replace(followed.palette, colors=new.palette.colors), flat=tokens)
                doubts[drawing.name] = Doubt(unsure)
        elif mixed := [name for name in followed.mixed if any(name in drawing.drawn for drawing in users)]:
            message = f"the example gives several colours to {listed(mixed)}, and only the commonest was used"
            findings.append(Finding("lost_promise", Span.of_file(asset.path), message, "give each colour a token"))
    made = replace(with_drawings(made, parted, (1, 1)), findings=findings, origins=TokenOrigins(doubts=doubts))
    if asset.drawings and all((old.pixels == new.pixels).all() for old, new in zip(asset.drawings, made.drawings)):
        parts = example.changed_parts
        text = f"it has no {listed(parts)} to recolour" if parts else "the example's two pictures are the same"
        made = replace(made, remarks=[*made.remarks, Remark(text, "warning", file=str(asset.path))])
    return made
