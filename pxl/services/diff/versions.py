"""The two sides of a comparison, and which picture of one belongs with which of the other."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from pathlib import Path

from pxl.diagnostics import PxlError, Span, counted, listed, quoted
from pxl.language.nodes import Node
from pxl.semantics.asset import Asset
from pxl.semantics.drawing import Drawing
from pxl.services.describe.explain import load_with_nodes
from pxl.services.lookup import unknown_name
from pxl.services.pairing import Pairing
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.workspace import Workspace

Pair = tuple[Drawing | None, Drawing | None]


@dataclass
class Version:
    """One side. That of a file which is yet to be added, or has been deleted, holds nothing."""

    asset: Asset
    nodes: dict[tuple[str, str], Node] = field(default_factory=dict)

    @property
    def is_image(self) -> bool:
        return self.asset.layout.is_image


def open_version(workspace: Workspace, path: Path, options: ImageOptions) -> Version:
    # Inferred roles are guesses, which may change with one pixel: they would bury what the artist did.
    # A numbered frame is compared by itself, as git does it, unless --sequence is given.
    options = replace(options, sequence=bool(options.sequence))
    return Version(*load_with_nodes(workspace, path, options, analyze=False))


def pair_drawings(old: Version, new: Version, sprite: str | None) -> list[Pair]:
    if old.is_image != new.is_image and ((old.is_image and new.nodes) or (new.is_image and old.nodes)):
        image, source = (old, new) if old.is_image else (new, old)
        pairs = _with_source(image.asset, source.asset, sprite)
        return pairs if old.is_image else [(second, first) for first, second in pairs]
    if old.is_image or new.is_image:
        pairs = _in_order(old.asset.drawings, new.asset.drawings)
    else:
        pairs = _by_name(old.asset.drawings, new.asset.drawings)
    if sprite is None:
        return pairs
    if chosen := [pair for pair in pairs if any(one and one.name == sprite for one in pair)]:
        return chosen
    known = (one.name for side in (old, new) for one in side.asset.drawings)
    raise unknown_name("sprite", sprite, known, [new.asset.path, old.asset.path])


def _in_order(old: Sequence[Drawing], new: Sequence[Drawing]) -> list[Pair]:
    return list(zip_longest(old, new))


def _by_name(old: Sequence[Drawing], new: Sequence[Drawing]) -> list[Pair]:
    """A sprite under a new name is known by its pixels, or by being the only one."""
    if len(old) == len(new) == 1:
        return _in_order(old, new)
    pairing = Pairing([drawing.pixels for drawing in old], [drawing.pixels for drawing in new])
    pairing.by_key([drawing.name for drawing in old], [drawing.name for drawing in new])
    pairing.by_look()
    partners = {index: old[partner] for index, partner in pairing.old_of.items()}
    kept = [(partners.get(index), drawing) for index, drawing in enumerate(new)]
    return [*kept, *((old[index], None) for index in pairing.left()[0])]


def _with_source(image: Asset, source: Asset, sprite: str | None) -> list[Pair]:
    """Each picture of an image with its sprite. The source's other sprites are none of the image's business."""
    pictures, sprites = image.drawings, {one.name: one for one in source.drawings}
    if sprite is not None:
        if sprite not in sprites:
            raise unknown_name("sprite", sprite, sprites, [source.path])
        pairs = [(pictures[0], sprites[sprite])] if len(pictures) == 1 else _with_source(image, source, None)
        if chosen := [pair for pair in pairs if pair[1] and pair[1].name == sprite]:
            return list(chosen)
        raise PxlError(f"no frame of this image belongs with {quoted(sprite)}", span=Span.of_file(image.path))
    stems = (image.path.stem, image.path.stem.removeprefix(f"{source.path.stem}_"))  # As `render` names it.
    if len(pictures) == 1 and (name := next((stem for stem in stems if stem in sprites), None)):
        return [(pictures[0], sprites[name])]
    played = [one for one in source.animations if one.name in stems] or source.animations
    if len(pictures) > 1 and len(played) == 1 and (image.animations or len(played[0].frames) == len(pictures)):
        return _in_order(pictures, [frame.drawing for frame in played[0].frames])
    if any(one.name in sprites for one in pictures):
        numbered = [one for name, one in sprites.items() if name.removeprefix(f"{stems[0]}-").isdecimal()]
        return _by_name(pictures, numbered)
    if len(pictures) == len(sprites):
        return _in_order(pictures, source.drawings)
    message = f"this image has {counted(len(pictures), 'picture')}, and {source.path} {counted(len(sprites), 'sprite')}"
    advice = f"choose one of {listed(sprites)} with --sprite, or cut a sheet with --grid" if sprites else None
    raise PxlError(message, advice, span=Span.of_file(image.path))
