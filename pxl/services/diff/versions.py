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
    """One side of a comparison. It is empty for a file that does not exist on that side."""

    asset: Asset
    nodes: dict[tuple[str, str], Node] = field(default_factory=dict)  # A source's objects as written, by type and name.

    @property
    def is_image(self) -> bool:
        return self.asset.layout.is_image

    @property
    def has_source(self) -> bool:
        """Whether this is source that defines something. It is not the opposite of `is_image` for a missing file."""
        return bool(self.nodes)


def open_version(workspace: Workspace, path: Path, options: ImageOptions) -> Version:
    # A numbered frame is compared by itself, as git does it, unless --sequence is given. So None becomes False.
    options = replace(options, sequence=bool(options.sequence))
    # Images are not analysed, because one pixel may change many guessed roles, which would bury what the artist did.
    return Version(*load_with_nodes(workspace, path, options, analyze=False))


def pair_drawings(old: Version, new: Version, sprite: str | None) -> list[Pair]:
    """Pair each old drawing with its new one. With `sprite`, return only the pair of that name."""
    if old.is_image and not new.is_image and new.has_source:
        return _with_source(old.asset, new.asset, sprite)
    if new.is_image and not old.is_image and old.has_source:
        return [(drawn, picture) for picture, drawn in _with_source(new.asset, old.asset, sprite)]
    if old.is_image or new.is_image:
        pairs: list[Pair] = list(zip_longest(old.asset.drawings, new.asset.drawings))
    else:
        pairs = _by_name(old.asset.drawings, new.asset.drawings)
    if sprite is None:
        return pairs
    chosen = [pair for pair in pairs if any(drawing and drawing.name == sprite for drawing in pair)]
    if not chosen:
        known = [drawing.name for drawing in (*old.asset.drawings, *new.asset.drawings)]
        raise unknown_name("sprite", sprite, known, [new.asset.path, old.asset.path])
    return chosen


def _by_name(old: Sequence[Drawing], new: Sequence[Drawing]) -> list[Pair]:
    """Pair drawings by name, and the rest by their pixels. If each side has only one, those two are paired."""
    if len(old) == len(new) == 1:
        return list(zip(old, new))
    pairing = Pairing([drawing.pixels for drawing in old], [drawing.pixels for drawing in new])
    pairing.by_key([drawing.name for drawing in old], [drawing.name for drawing in new])
    pairing.by_look()
    old_partners = {new_index: old[old_index] for new_index, old_index in pairing.old_of.items()}
    kept_or_added = [(old_partners.get(index), drawing) for index, drawing in enumerate(new)]
    removed_indexes, _ = pairing.unpaired()
    removed = [(old[index], None) for index in removed_indexes]
    return [*kept_or_added, *removed]


def _with_source(image: Asset, source: Asset, sprite: str | None) -> list[Pair]:
    """Pair each picture of an image with its sprite in the source. The source's other sprites are left out."""
    pictures = image.drawings
    sprites = {drawing.name: drawing for drawing in source.drawings}
    if sprite is not None:
        if sprite not in sprites:
            raise unknown_name("sprite", sprite, sprites, [source.path])
        if len(pictures) == 1:
            return [(pictures[0], sprites[sprite])]
        pairs = _with_source(image, source, sprite=None)
        chosen: list[Pair] = [(picture, drawn) for picture, drawn in pairs if drawn and drawn.name == sprite]
        if not chosen:
            raise PxlError(f"no frame of this image belongs with {quoted(sprite)}", span=Span.of_file(image.path))
        return chosen
    # `pxl render` may put the name of the source before that of the sprite or animation.
    stem = image.path.stem
    names = (stem, stem.removeprefix(f"{source.path.stem}_"))
    named_sprites = [sprites[name] for name in names if name in sprites]
    if len(pictures) == 1 and named_sprites:
        return [(pictures[0], named_sprites[0])]
    animations = [animation for animation in source.animations if animation.name in names] or source.animations
    if len(pictures) > 1 and len(animations) == 1:
        frames = [frame.drawing for frame in animations[0].frames]
        # An animated image is this animation even with frames added or removed. A sheet may hold other sprites.
        if image.animations or len(frames) == len(pictures):
            return list(zip_longest(pictures, frames))
    if any(picture.name in sprites for picture in pictures):  # `pxl import` names sprites like cells: "stem-1".
        numbered = [drawing for name, drawing in sprites.items() if name.removeprefix(f"{stem}-").isdecimal()]
        return _by_name(pictures, numbered)
    if len(pictures) == len(sprites):
        return list(zip_longest(pictures, source.drawings))
    message = f"this image has {counted(len(pictures), 'picture')}, and {source.path} {counted(len(sprites), 'sprite')}"
    advice = f"choose one of {listed(sprites)} with --sprite, or cut a sheet with --grid" if sprites else None
    raise PxlError(message, advice, span=Span.of_file(image.path))
