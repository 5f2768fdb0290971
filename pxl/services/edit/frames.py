"""The pictures that share the palette being edited: sprites of source files, or the frames of images."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from pxl.diagnostics import Point, PxlError, quoted
from pxl.geometry.mask import Mask
from pxl.language.sprite_edits import SpriteEditor
from pxl.semantics.drawing import Drawing
from pxl.services.edit.draft import Draft, Object
from pxl.services.edit.pieces import showing


class Frames(ABC):
    is_palette_shared = False  # With pictures that are not among these, so that a token may show elsewhere.

    @abstractmethod
    def drawings(self) -> Sequence[Drawing]:
        """As the edits so far have left them."""

    @abstractmethod
    def pointed_at(self, point: Point) -> tuple[int, Point]:
        """Which drawing a point is in, and where."""

    @abstractmethod
    def reassign(self, masks: Sequence[Mask], old: str, new: str) -> None:
        """Within each drawing's mask, give the pixels of one token to another."""

    def declare(self, token: str) -> None:  # noqa: B027
        """See that the palette has a token that the drawings show."""


class SpriteFrames(Frames):
    def __init__(self, draft: Draft, palettes: Sequence[Object], pointed: Object | None) -> None:
        self.draft, self.pointed = draft, pointed
        own = [one for one in draft.objects() if one.kind == "sprite" and not draft.definition(one).source]
        self.sprites = [one for one in own if not set(palettes).isdisjoint(draft.palettes_of(one))]

    def drawings(self) -> Sequence[Drawing]:
        return [self.draft.drawing(one) for one in self.sprites]

    def pointed_at(self, point: Point) -> tuple[int, Point]:
        assert self.pointed
        return self.sprites.index(self.pointed), point

    def reassign(self, masks: Sequence[Mask], old: str, new: str) -> None:
        for one, drawing, mask in zip(self.sprites, self.drawings(), masks):
            if pixels := mask & Mask.of(showing(drawing, [old])):
                sprite_editor(self.draft, one).reassign(new, pixels, renames=not self.draft.changes_regions)
        self.draft.commit()


def sprite_editor(draft: Draft, sprite: Object) -> SpriteEditor:
    return SpriteEditor(draft.editor(sprite.path), draft.node(sprite), draft.definition(sprite), draft.drawing(sprite))


def sprite_with_shapes(draft: Draft, picture: Object) -> Object:
    """The sprite whose own shapes lie just where this picture shows them."""
    *derived, last = chain = [picture, *draft.sources_of(picture)]
    definitions = [draft.definition(one) for one in chain]
    if last.kind != "sprite" or definitions[-1].source:
        raise PxlError(f"{quoted(picture.name)} has no shapes of its own", "choose a sprite that it is made of")
    if any(one.operations for one in definitions) or any(
        getattr(draft.definition(one), "regions", ()) for one in derived
    ):
        advice = f"choose {quoted(last.name)}, which it is made from" if derived else "edit it without its transform"
        raise PxlError(f"the pixels of {quoted(picture.name)} are not where its shapes are", advice)
    return last
