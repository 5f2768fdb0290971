"""The sprites in which a piece is sought and moved. An image's frames are sprites of its label file."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pxl.diagnostics import Point, PxlError, did_you_mean, listed, quoted, xy
from pxl.geometry.mask import EMPTY, Mask
from pxl.labels.pointing import showing
from pxl.language.sprite_edits import SpriteEditor
from pxl.semantics.drawing import Drawing
from pxl.services.edit.draft import Draft, Object
from pxl.services.edit.label_draft import ImageFrame, LabelDraft
from pxl.services.hints import command
from pxl.workspace.discovery import is_label_file, is_same_place


class Frames(NamedTuple):
    draft: Draft
    # Each sprite, with the file and the name of each frame that it stands for.
    sprites: Mapping[Object, Sequence[ImageFrame]]
    is_palette_shared: bool  # With pictures that are not among these, so that a token may show elsewhere.

    def drawings(self) -> list[Drawing]:
        """As the edits so far have left them."""
        return [self.draft.drawing(sprite) for sprite in self.sprites]

    def reassign(self, masks: Sequence[Mask], heirs: Mapping[str, str]) -> None:
        """Within each sprite's mask, give the pixels of some tokens to others. The caller commits."""
        draft = self.draft
        for sprite, mask in zip(self.sprites, masks):
            if not mask:
                continue
            moves: dict[str, Mask] = {}
            for old, new in heirs.items():
                if pixels := mask & Mask.of(showing(draft.drawing(sprite), [old])):
                    moves[new] = moves.get(new, EMPTY) | pixels
            if moves:
                sprite_editor(draft, sprite).reassign(moves, renames=not draft.changes_regions)


def source_frames(draft: Draft, palettes: Sequence[Object]) -> Frames:
    """The sprites that draw with these palettes. A label file that uses one is corrected only through its images."""
    objects = [one for one in draft.objects() if not set(palettes).isdisjoint(draft.palettes_of(one))]
    own = [one for one in objects if one.kind == "sprite" and not is_label_file(one.path)]
    sprites = {one: [ImageFrame(one.path, one.name, None, one.name)] for one in own if not draft.definition(one).source}
    return Frames(draft, sprites, is_palette_shared=any(one.kind == "labels" for one in objects))


def image_frames(draft: Draft, labels: LabelDraft, *, is_palette_shared: bool) -> Frames:
    sprites = {Object(labels.path, "sprite", name): list[ImageFrame]() for name in labels.sprite_names}
    for frame in labels.frames:
        if frame.sprite:
            sprites[Object(labels.path, "sprite", frame.sprite)].append(frame)
    return Frames(draft, sprites, is_palette_shared)


def frame_at(labels: LabelDraft, image: Path, name: str | None, point: Point) -> tuple[Object, Point]:
    """The sprite that is pointed at, and where its canvas begins.

    On a sheet, and with no cell chosen, the point is one of the whole sheet.
    """
    own = [frame for frame in labels.frames if is_same_place(frame.path, image)]
    frame, origin = own[0], (0, 0)
    if name is not None:
        named = [frame for frame in (*own, *labels.frames) if frame.name == name]
        if not named:
            names = [frame.name for frame in labels.frames]
            advice = did_you_mean(name, names) or f"it has {listed(names)}"
            raise PxlError(f"{image} has no frame {quoted(name)}", advice, rule="unknown_reference")
        frame = named[0]
    elif frame.cell:
        inside = [frame for frame in own if frame.cell and frame.cell.from_sheet(point)]
        if not inside or not inside[0].cell:
            raise PxlError(f"{xy(point)} is in no cell of this sheet that has a picture")
        frame, packed = inside[0], inside[0].cell
        if packed.turns:
            advice = f"choose it with --sprite {frame.name}, and count from its own top left"
            raise PxlError(f"{xy(point)} is in a frame that is stored turned", advice)
        origin = packed.cell.left - packed.offset[0], packed.cell.top - packed.offset[1]
    if not frame.sprite:
        advice = f"draw it again, or accept the frame as it is with {command(['label', frame.path])}"
        raise PxlError(f"{quoted(frame.name)} has lost an eye", advice)
    return Object(labels.path, "sprite", frame.sprite), origin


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
