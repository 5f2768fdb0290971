"""What the edits of a source file, or of an image, apply to: which palettes, and which sprites."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pxl.diagnostics import Point, PxlError, did_you_mean, listed, quoted, xy
from pxl.formats.images import IMAGE_SUFFIXES
from pxl.semantics.drawing import Drawing
from pxl.services.edit.draft import PICTURES, Draft, Object
from pxl.services.edit.label_draft import LabelDraft
from pxl.services.edit.label_reading import NamedFrame
from pxl.services.edit.label_targets import joined_character
from pxl.services.edit.settings import save_cutting_flags
from pxl.services.edit.tokens import TokenEditor
from pxl.services.hints import command
from pxl.workspace.discovery import is_label_file, is_same_place, walk
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.label_files import path_key


class Scope(NamedTuple):
    """The tokens and the sprites that one edit may change."""

    tokens: TokenEditor
    sprites: Mapping[Object, Sequence[NamedFrame]]  # Each sprite, with the frames that it stands for.
    is_palette_shared: bool  # Whether other pictures use the palette too, so that a token may show elsewhere.

    def drawings(self) -> list[Drawing]:
        """Return the sprites as the edits so far have left them."""
        return [self.tokens.draft.drawing(sprite) for sprite in self.sprites]


def chosen_object(draft: Draft, path: Path, name: str | None, kinds: Sequence[str]) -> Object:
    """Return the file's object of this name, or by default its first. If several have the name, `kinds` ranks them."""
    objects = [item for item in draft.objects(path) if item.kind in kinds]
    if objects and name is None:
        return objects[0]
    if named := [item for item in objects if item.name == name]:
        return min(named, key=lambda item: kinds.index(item.kind))
    document = draft.module(path).document
    if name in document.lost and document.findings:  # The object is there, but a fault kept it from being read.
        raise PxlError.of(document.findings[0])
    names = list(dict.fromkeys(item.name for item in objects))
    advice = did_you_mean(name or "", names) or (f"there are {listed(names)}" if names else None)
    raise PxlError(f"there is no sprite {quoted(name) if name else 'in this file'}", advice, rule="unknown_reference")


class SourceTarget(NamedTuple):
    draft: Draft
    path: Path
    name: str | None  # The object that the user chose, if any. It is of one of the `kinds`.
    kinds: Sequence[str]

    @property
    def files(self) -> list[Path]:
        """The files whose tokens the edits may have renamed."""
        return [self.path, *self.draft.texts]

    def sprite_at(self, point: Point) -> tuple[Object, Point]:
        """Return the sprite whose shapes the chosen picture shows, and the origin (0, 0). `point` is not needed."""
        draft = self.draft
        picture = chosen_object(draft, self.path, self.name, PICTURES)
        chain = [picture, *draft.made_from(picture)]  # Each is made from the next, so the last should have the shapes.
        *derived, sprite = chain
        if sprite.kind != "sprite" or draft.definition(sprite).source:
            raise PxlError(f"{quoted(picture.name)} has no shapes of its own", "choose a sprite that it is made of")
        is_transformed = any(draft.definition(item).operations for item in chain)
        adds_regions = any(item.kind == "sprite" and draft.definition(item).regions for item in derived)
        if is_transformed or adds_regions:
            advice = "edit it without its transform"
            if derived:
                advice = f"choose {quoted(sprite.name)}, which it is made from"
            raise PxlError(f"the pixels of {quoted(picture.name)} are not where its shapes are", advice)
        return sprite, (0, 0)

    def scope(self, pointed_at: Object | None) -> Scope:
        """Return the palettes of the sprite that is pointed at, or of the chosen object, or else of the whole file."""
        draft = self.draft
        chosen = pointed_at
        if not chosen and self.name is not None:
            chosen = chosen_object(draft, self.path, self.name, self.kinds)
        objects = [chosen] if chosen else draft.objects(self.path)
        sprite = chosen if chosen and chosen.kind == "sprite" else None
        if sprite:  # If it names a palette, only that is edited, and not the palette of a picture that it is made from.
            named_palettes = [item for item in draft.dependencies(sprite) if item.kind == "palette"]
            objects = named_palettes or objects
        palettes = list(dict.fromkeys(palette for item in objects for palette in draft.palettes_of(item)))
        # Pointing at pixels edits the palettes. A sprite's own roles are edited only if it was chosen by name.
        named_sprite = None if pointed_at else sprite
        tokens = TokenEditor(draft, palettes, named_sprite)

        users = [item for item in draft.objects() if set(palettes).intersection(draft.palettes_of(item))]
        sprites = {}
        for item in users:
            if item.kind != "sprite" or is_label_file(item.path):  # Label files are corrected only through images.
                continue
            is_made_from_another = draft.definition(item).source
            if not is_made_from_another:
                sprites[item] = [NamedFrame(item.path, item.name, item)]
        return Scope(tokens, sprites, is_palette_shared=any(item.kind == "labels" for item in users))


class ImageTarget:
    """The edits of an image apply to its character's label file. During them, that has a sprite for every frame."""

    def __init__(self, draft: Draft, paths: Sequence[Path], name: str | None, options: ImageOptions) -> None:
        character = joined_character(draft.saved, paths, options)
        self.draft = draft
        self._name = name
        self._image = character.images[0] if is_label_file(paths[0]) else paths[0]
        self.labels = LabelDraft(draft, character, options)
        self.labels.write(every_frame=True)
        self.files = list(dict.fromkeys(frame.path for frame in self.labels.frames))
        save_cutting_flags(draft, character.images, options)
        if not character.label_file:
            draft.note(f"{self.labels.path} now says what the pixels of {listed(character.images, most=3)} mean")

    def sprite_at(self, point: Point) -> tuple[Object, Point]:
        """Return the sprite that is pointed at, and the point of the image at which that sprite's canvas begins."""
        own_frames = [frame for frame in self.labels.frames if is_same_place(frame.path, self._image)]
        if self._name is None:
            frame, origin = _frame_at(own_frames, point)
        else:
            frame = self._frame_named(self._name, own_frames + self.labels.frames)  # The image's own frames win.
            origin = (0, 0)
        if not frame.sprite:  # Only a frame that has lost an eye is left without a sprite.
            advice = f"draw it again, or accept the frame as it is with {command(['label', frame.path])}"
            raise PxlError(f"{quoted(frame.name)} has lost an eye", advice)
        return frame.sprite, origin

    def _frame_named(self, name: str, frames: Sequence[NamedFrame]) -> NamedFrame:
        for frame in frames:
            if frame.name == name:
                return frame
        names = [frame.name for frame in self.labels.frames]
        advice = did_you_mean(name, names) or f"it has {listed(names)}"
        raise PxlError(f"{self._image} has no frame {quoted(name)}", advice, rule="unknown_reference")

    def scope(self, pointed_at: Object | None) -> Scope:
        """Return the character's palette and all its sprites, whichever of them is pointed at."""
        sprites: dict[Object, list[NamedFrame]] = {sprite: [] for sprite in self.labels.sprites}
        for frame in self.labels.frames:
            if frame.sprite:
                sprites[frame.sprite].append(frame)
        palette = self.labels.palette_object
        is_shared = palette.path != self.labels.path and self._has_other_users(palette)
        return Scope(TokenEditor(self.draft, [palette]), sprites, is_shared)

    def _has_other_users(self, palette: Object) -> bool:
        """Return whether other art may use this palette file. When that cannot be known, return True."""
        draft, workspace = self.draft, self.draft.workspace
        config = workspace.config(self._image)
        setting = config.artwork(self._image).get("palette")  # This is how pxl.toml names the image's palette.
        connected_sources = set(draft.paths)  # These are the edited files, and all that use them or that they use.
        has_other_sources = connected_sources != {palette.path, self.labels.path}
        has_sprites = any(item.kind != "palette" for item in draft.objects(palette.path))
        if not config.root or not setting or has_other_sources or has_sprites:
            return True
        images = walk(config.root, IMAGE_SUFFIXES, findings=[], skips=workspace.is_output, files=workspace.files)
        own = set(map(path_key, self.files))
        other_images = (image for image in images if path_key(image) not in own)
        return any(config.artwork(image).get("palette") == setting for image in other_images)


def _frame_at(frames: Sequence[NamedFrame], point: Point) -> tuple[NamedFrame, Point]:
    """Return the cell of a sheet that holds the point, or the first frame of any other image, and where it begins."""
    for frame in frames:
        packed = frame.packed
        if not packed:
            return frame, (0, 0)
        if not packed.from_sheet(point):  # The point is outside this cell.
            continue
        if packed.turns:
            advice = f"choose it with --sprite {frame.name}, and count from its own top left"
            raise PxlError(f"{xy(point)} is in a frame that is stored turned", advice)
        trimmed_left, trimmed_top = packed.offset
        return frame, (packed.cell.left - trimmed_left, packed.cell.top - trimmed_top)
    raise PxlError(f"{xy(point)} is in no cell of this sheet that has a picture")
