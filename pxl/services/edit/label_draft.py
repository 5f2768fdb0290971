"""A character's label file in a draft: made or refreshed from its images as they are now."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pxl.color.pixels import Pixels
from pxl.diagnostics import PxlError, Remark, counted, json_path, listed, quoted
from pxl.geometry.mask import Ints
from pxl.labels.labelling import Labelling
from pxl.labels.stored import frames_to_store, is_guessed_eye_link, map_in, storable_palette
from pxl.labels.swaps import (
    SwapColors,
    counterparts,
    in_tokens_of,
    read_as_original,
    recolored_original,
    with_new_swap_colors,
)
from pxl.language.labels import VERSION, swap_color_fields
from pxl.language.layout import object_text
from pxl.language.references import INCLUDE
from pxl.language.token_edits import put_additions, put_links
from pxl.language.writer import map_fields, palette_text
from pxl.semantics.asset import Doubt
from pxl.semantics.drawing import Drawing
from pxl.semantics.evidence import Evidence
from pxl.semantics.palette import Palette, Relationship
from pxl.semantics.parts import Namer
from pxl.semantics.relations import fails
from pxl.semantics.sheet import PackedFrame
from pxl.services.edit.draft import Draft, Object
from pxl.workspace.characters import Character, sorted_naturally
from pxl.workspace.discovery import LABELS_SUFFIX, is_label_file, is_source
from pxl.workspace.image_frames import ImageFrames
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.image_reading import given_palette, read_file
from pxl.workspace.image_tokens import Choices, is_more_than_colors, is_palette_of, label_together
from pxl.workspace.label_files import LabelFile, identity, written_name
from pxl.workspace.subjects import label_folder
from pxl.workspace.workspace import Workspace


class ImageFrame(NamedTuple):
    """A frame or a cell of an image."""

    path: Path
    name: str
    cell: PackedFrame | None
    sprite: str | None  # The sprite of the label file that shows it. None for a frame that has lost an eye.


class Refresh(NamedTuple):
    """What `pxl label` may give up. An edit gives up nothing."""

    named: Collection[str] = ()  # The identities of the images that are stored as they are, even without their eyes.


class _Reading(NamedTuple):
    """What a character's images now show, by its label file, a given palette or the network."""

    labelling: Labelling
    given: Palette | None
    confidence: Mapping[str, float] = {}  # Of each part, if the network has just guessed them.
    broken: Sequence[Relationship] = ()


def _read_labels(
    workspace: Workspace, character: Character, images: Mapping[Path, ImageFrames], options: ImageOptions
) -> _Reading:
    file = character.label_file
    if file and not images:  # Only its swaps are left.
        return _Reading(Labelling(file.labels.palette, []), None)
    given = given_palette(workspace, character.images[0], options)
    if file and given and is_more_than_colors(given) and not is_palette_of(file, given):
        message = f"this image has labels in {file.path}, and is also given a palette with other tokens"
        raise PxlError(message, "take that palette away, or delete the label file")
    labelling = label_together(workspace, list(images.items()), character, Choices(options)).labelling
    if file:
        return _Reading(labelling, given, broken=_broken_by_new_poses(labelling))
    if is_more_than_colors(given):
        return _Reading(labelling, given)
    return _Reading(replace(labelling, palette=storable_palette(labelling.palette)), given, labelling.part_confidence)


def _with_swaps(images: Mapping[Path, ImageFrames], swaps: Sequence[Sequence[Pixels]]) -> dict[Path, ImageFrames]:
    """The images, each frame of which knows how it looks in those of the swaps that have every frame."""
    frames = [frame for image in images.values() for frame in image.frames]
    paired = [counterparts(frames, swap) for swap in swaps]
    complete = [swap for swap in paired if len(swap) == len(frames)]
    indexes, result = count(), {}
    for path, image in images.items():
        evidence = []
        for known in image.evidence or [Evidence()] * len(image.frames):
            index = next(indexes)
            evidence.append(replace(known, swaps=[swap[index] for swap in complete]))
        result[path] = replace(image, evidence=evidence) if complete else image
    return result


class LabelDraft:
    """A swap has no labels of its own, so its draft is that of its original, with the frames of all the swaps.

    `new_swaps` are the frames of swaps that are about to be labelled. They help the network with a new character.
    """

    def __init__(
        self,
        draft: Draft,
        character: Character,
        options: ImageOptions,
        refresh: Refresh | None = None,
        new_swaps: Sequence[Sequence[Pixels]] = (),
    ) -> None:
        self._draft, self._options, self._refresh = draft, options, refresh
        self.frames: list[ImageFrame] = []
        self._sprites: dict[tuple[int, bytes], tuple[str, Ints]] = {}
        self._namer = Namer()
        original, swaps = _family(draft, character, options)
        self._label_file, self._images = original.label_file, original.images
        self.path = draft.spelt(self._label_file.path if self._label_file else free_path(draft.saved, original, set()))

        images = _with_swaps(self._read(original), new_swaps)
        self._reading = _read_labels(draft.saved, original, images, options)
        self._palette = self._reading.labelling.palette
        self._add_frames(images, self._reading.labelling)
        self._swaps = [self._add_swap(swap) for swap in swaps]
        if self._label_file and not (refresh and images and all(frame.sprite for frame in self.frames)):
            self._keep_other_sprites()

    @property
    def sprite_names(self) -> list[str]:
        return [name for name, _ in self._sprites.values()]

    def _read(self, character: Character) -> dict[Path, ImageFrames]:
        """Raises the error of any image, whose labels would otherwise be dropped."""
        return {path: read_file(self._draft.saved, path, self._options) for path in character.images}

    def _add_swap(self, swap: Character) -> Character:
        """Returns it with the colours that it has now."""
        assert swap.label_file
        images, file = self._read(swap), swap.label_file
        frames = [frame for image in images.values() for frame in image.frames]
        originals = self._draft.saved.characters(self._options).frames(self._images)
        colors = with_new_swap_colors(file.colors, file.labels.palette, originals, frames)
        labelling = read_as_original(file.labels, colors, frames)
        self._add_frames(images, in_tokens_of(file.labels.palette, labelling))
        return swap._replace(label_file=replace(file, colors=colors))

    def _add_frames(self, images: Mapping[Path, ImageFrames], labelling: Labelling) -> None:
        doubts = labelling.doubts or [Doubt()] * len(labelling.maps)
        for (path, name, cell), tokens, doubt in zip(_places(images), labelling.maps, doubts, strict=True):
            sprite = None
            if not doubt.lost or self._accepts_loss(path, name, doubt):
                folders = Path(os.path.relpath(path.parent, self.path.parent)).parts
                sprite = self._add_sprite("-".join([*folders, name]), tokens)
            if doubt.unsure and self._refresh:
                self._warn(path, f"unsure of the part of {counted(len(doubt.unsure), 'pixel')} in {quoted(name)}")
            self.frames.append(ImageFrame(path, name, cell, sprite))

    def _add_sprite(self, name: str, tokens: Ints) -> str:
        """Equal frames share a sprite. Returns its name."""
        key = len(tokens), tokens.tobytes()
        if key not in self._sprites:
            self._sprites[key] = self._namer.claim(name), tokens
        return self._sprites[key][0]

    def _accepts_loss(self, path: Path, name: str, doubt: Doubt) -> bool:
        """Storing a frame ends its `lost_anchor`. That is done only for a new image, or one that is asked for."""
        is_new = not self._draft.saved.label_files.mentioning(path)
        is_accepted = is_new or bool(self._refresh and identity(path) in self._refresh.named)
        outcome = "and is now labelled as it is" if is_accepted else "so it keeps its old labels"
        self._warn(path, f"{quoted(name)} has lost {listed(doubt.lost)}, {outcome}")
        return is_accepted

    def _keep_other_sprites(self) -> None:
        """Those of frames that are not here now, as in a sparse checkout. Their corrections must last."""
        for sprite in self._written_sprites():
            if sprite.name not in self._namer.taken:
                self._add_sprite(sprite.name, map_in(self._palette, self._draft.drawing(sprite)))

    def _warn(self, path: Path, text: str) -> None:
        self._draft.remarks.append(Remark(text, "warning", file=str(path)))

    def write(self, *, every_frame: bool = False) -> None:
        """With `every_frame`, each frame is a sprite, which can be edited like any other until `shrink` is called."""
        drawings = [
            Drawing(name, (tokens.shape[1], tokens.shape[0]), self._palette, flat=tokens)
            for name, tokens in self._sprites.values()
        ]
        drawings = sorted(drawings, key=lambda drawing: drawing.name) if every_frame else frames_to_store(drawings)
        if self._label_file:
            self._update(drawings)
        else:
            self._create(drawings)
        self._update_palette()
        for swap in self._swaps:
            self._write_swap(swap)
        self._draft.commit()

    def confirm(self, parts: Collection[str]) -> None:
        """Drop the model's doubt of the parts that a person has named, and of tokens that are no longer as guessed."""
        draft = self._draft
        node, colors = draft.node(self.labels), draft.palette(draft.made_from(self.labels)[0]).colors
        guessed = draft.definition(self.labels).confidence
        kept = [name for name in guessed if name in colors and colors[name] == self._palette.colors.get(name)]
        confidence = {name: guessed[name] for name in kept if name not in parts}
        if confidence == guessed:
            return
        if confidence:
            draft.editor(self.path).put(node, "confidence", confidence)
        else:
            draft.editor(self.path).remove(node, "confidence")
        draft.commit()

    def shrink(self) -> None:
        """Take out the sprites that can be derived from the others."""
        draft = self._draft
        sprites = {sprite: draft.drawing(sprite) for sprite in self._written_sprites()}
        needed = set(frames_to_store(list(sprites.values())))
        for sprite, drawing in sprites.items():
            if drawing not in needed:
                self._remove(sprite)
        draft.commit()

    @property
    def labels(self) -> Object:
        return self._labels_in(self.path)

    def _labels_in(self, label_file: Path) -> Object:
        return next(item for item in self._draft.objects([label_file]) if item.kind == "labels")

    def _written_sprites(self) -> list[Object]:
        return [item for item in self._draft.objects([self.path]) if item.kind == "sprite"]

    def _create(self, drawings: Sequence[Drawing]) -> None:
        name, given = self.path.name.removesuffix(LABELS_SUFFIX), self._reading.given
        reference, palette = name, [palette_text(replace(self._palette, name=name))]
        # A palette that a team has written stays the one place that says what its tokens mean.
        if given and is_more_than_colors(given) and is_source(Path(given.span.source.name)):
            file = json_path(os.path.relpath(given.span.source.name, self.path.parent))
            reference, palette = f"{INCLUDE}{file}#{given.name}", []
        guesses = {"confidence": self._reading.confidence} if self._reading.confidence else {}
        head = _labels_text(self.path, self._images, {"palette": reference, **guesses})
        sprites = [_sprite_text(drawing, reference) for drawing in drawings]
        self._draft.write(self.path, "\n".join([head, *palette, *sprites]))

    def _update(self, drawings: Sequence[Drawing]) -> None:
        """A sprite that still shows its frame stays as it is written."""
        draft, editor = self._draft, self._draft.editor(self.path)
        wanted = {drawing.name: drawing for drawing in drawings}
        node = draft.node(self.labels)
        self._put_images(self.path, self._images)
        for sprite in self._written_sprites():
            if sprite.name in wanted and np.array_equal(draft.drawing(sprite).token_map, wanted[sprite.name].token_map):
                del wanted[sprite.name]
            else:
                self._remove(sprite)
        added = [_sprite_text(drawing, node["palette"]) for drawing in wanted.values()]
        editor.insert(len(editor.text), "".join(f"\n{text}" for text in added))

    def _put_images(self, label_file: Path, images: Sequence[Path]) -> None:
        draft = self._draft
        absent = [
            path for path in draft.saved.label_files.open(label_file).images if not draft.saved.files.is_file(path)
        ]
        if absent and images and self._refresh:
            draft.remarks.append(Remark(f"no longer names {listed(absent, 4)}: gone", file=str(label_file)))
            absent = []
        labels = self._labels_in(label_file)
        draft.editor(label_file).put(draft.node(labels), "images", _names([*images, *absent], label_file), breaks=True)

    def _remove(self, sprite: Object) -> None:
        node, editor = self._draft.node(sprite), self._draft.editor(self.path)
        start = min(len(editor.text[: node.start].rstrip()) + 1, node.start)  # The blank lines before it go too.
        editor.remove_stretch(start, node.end + editor.text.startswith("\n", node.end))

    def _update_palette(self) -> None:
        """Add the colours that the frames have gained, and drop the guessed relationships that they have outgrown."""
        draft, palette = self._draft, self._palette
        if not (self._label_file or is_more_than_colors(self._reading.given)):
            return
        owner = draft.made_from(self.labels)[0]
        stored, editor, node = draft.palette(owner), draft.editor(owner.path), draft.node(owner)
        changed = put_additions(editor, node, stored, palette)
        if changed:
            draft.remarks.append(Remark(f"has new colours for {listed(changed)}", file=str(owner.path)))
        # Any other relationship was stated by a person, whom `pxl validate` now asks to decide.
        guessed = [link for link in self._reading.broken if is_guessed_eye_link(link) and owner.path == self.path]
        kept = [link for link in stored.relationships if link not in guessed]
        links = {link.subject: [own for own in kept if own.subject == link.subject] for link in guessed}
        put_links(editor, node, links, overrides=False)
        for link in self._reading.broken:
            outcome = "and was dropped" if link in guessed else "as pxl validate will show"
            self._warn(owner.path, f'"{link}" does not hold in a new pose, {outcome}')

    def _write_swap(self, swap: Character) -> None:
        draft, file = self._draft, swap.label_file
        assert file
        colors = recolored_original(file.colors, file.labels.palette, self._palette)
        if not draft.saved.files.is_file(file.path):
            draft.write(file.path, swap_text(file.path, swap.images, self.path, colors))
            return
        self._put_images(file.path, swap.images)
        if colors != draft.saved.label_files.open(file.path).colors:
            node = draft.node(draft.objects([file.path])[0])
            draft.editor(file.path).put(node, "colors", swap_color_fields(colors), breaks=True)


def _broken_by_new_poses(labelling: Labelling) -> list[Relationship]:
    """These were not checked in a new pose, but will be once its labels are stored."""
    broken = []
    for drawing, doubt in zip(labelling.drawings(), labelling.doubts):
        unchecked = [link for link in drawing.relationships if doubt.unchecked & {link.subject, link.target}]
        broken += [link for link in unchecked if not doubt.lost and fails(drawing, link)]
    return list(dict.fromkeys(broken))


def joined_character(workspace: Workspace, paths: Sequence[Path], options: ImageOptions) -> Character:
    """The character of the first image or label file, with the other images as more of its frames."""
    characters = []
    for path in paths:
        if is_label_file(path):
            images = [image for image in workspace.label_files.open(path).images if workspace.files.is_file(image)]
            if not images:
                raise PxlError("none of the images that this file labels is there", "move it to them, or delete it")
            path = images[0]
        characters.append(workspace.characters(options).of(path))
    labelled = {identity(found.label_file.path): found for found in characters if found.label_file}
    if len(labelled) > 1:
        files = listed(found.label_file.path for found in labelled.values() if found.label_file)
        raise PxlError(
            f"these images are different characters, by {files}", "name the images of one, or delete a label file"
        )
    images = list({identity(image): image for character in characters for image in character.images}.values())
    return next(iter(labelled.values()), characters[0])._replace(images=sorted_naturally(images))


def _family(draft: Draft, character: Character, options: ImageOptions) -> tuple[Character, list[Character]]:
    """The original, and its swaps."""
    workspace, file = draft.saved, character.label_file
    if not file:
        return character, []
    original: LabelFile = file.original or file
    members = {identity(file.path): character}
    for other in [original, *workspace.label_files.swaps_of(original.path)]:
        members.setdefault(identity(other.path), workspace.characters(options).labelled_by(other))
    return members.pop(identity(original.path)), [swap for swap in members.values() if swap.images]


def free_path(workspace: Workspace, character: Character, taken: set[str]) -> Path:
    """In the folder that holds all the images, under a name that no other has in any letter case. It joins `taken`."""
    folder = label_folder(character.images, workspace.config(character.images[0]).root)
    existing = {identity(path).casefold() for path in workspace.label_files.mentions(folder)}
    paths = (folder / f"{character.name}{f'-{number}' if number > 1 else ''}{LABELS_SUFFIX}" for number in count(1))
    path = next(
        path for path in paths if identity(path).casefold() not in taken and identity(path).casefold() not in existing
    )
    taken.add(identity(path).casefold())
    return path


def _places(images: Mapping[Path, ImageFrames]) -> list[tuple[Path, str, PackedFrame | None]]:
    """Each frame's file, name and cell."""
    places: list[tuple[Path, str, PackedFrame | None]] = []
    for path, image in images.items():
        cells = image.layout.packed_frames()
        is_numbered = cells or len(image.frames) > 1
        for index in range(len(image.frames)):
            cell = cells[index] if cells else None
            places.append((path, f"{path.stem}-{index}" if is_numbered else path.stem, cell))
    return places


def _names(images: Sequence[Path], label_file: Path) -> list[str]:
    return [written_name(image, label_file) for image in sorted_naturally(images)]


def _labels_text(path: Path, images: Sequence[Path], fields: Mapping[str, Any]) -> str:
    head = {"type": "labels", "name": path.name.removesuffix(LABELS_SUFFIX), "version": VERSION}
    return object_text({**head, "images": _names(images, path), **fields})


def swap_text(path: Path, images: Sequence[Path], original: Path, colors: SwapColors) -> str:
    fields = {"swap_of": json_path(os.path.relpath(original, path.parent)), "colors": swap_color_fields(colors)}
    return _labels_text(path, images, fields)


def _sprite_text(drawing: Drawing, palette: str) -> str:
    return object_text({"type": "sprite", "name": drawing.name, "palette": palette, **map_fields(drawing)})
