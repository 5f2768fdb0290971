"""A character's label file in a draft: made or refreshed from its images as they are now."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from pxl.color.pixels import Pixels, array_key, packed
from pxl.diagnostics import PxlError, Remark, counted, json_path, listed, quoted
from pxl.geometry.mask import Ints
from pxl.labels.labelling import Labelling, packed_colors
from pxl.labels.new_colors import mended_shade_roles
from pxl.labels.stored import Labels, frames_to_store, is_guessed_eye_link, map_in
from pxl.labels.swaps import (
    SwapColors,
    in_tokens_of,
    merged_colors,
    read_as_original,
    recolored_original,
    token_colors,
    with_new_swap_colors,
)
from pxl.language.labels import VERSION, swap_color_fields
from pxl.language.layout import object_text
from pxl.language.references import INCLUDE
from pxl.language.token_edits import put_additions, put_entries, put_links
from pxl.language.writer import map_fields, palette_text
from pxl.semantics.asset import Doubt
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Relationship
from pxl.semantics.parts import Namer
from pxl.semantics.relations import fails
from pxl.services.edit.draft import Draft, Object
from pxl.services.edit.label_reading import (
    READ_ANEW,
    NamedFrame,
    current_labels,
    named_frames,
    with_redrawn_read_anew,
    with_swap_evidence,
)
from pxl.services.edit.label_targets import free_path, original_and_swaps
from pxl.workspace.characters import Character, sorted_naturally
from pxl.workspace.discovery import LABELS_SUFFIX, is_source, path_from
from pxl.workspace.image_frames import ImageFrames
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.image_reading import given_palette, read_file
from pxl.workspace.image_tokens import is_more_than_colors
from pxl.workspace.label_files import LabelFile, path_key, written_name


class LabelDraft:
    """Writes a character's label file into a draft. For a swap, it writes the labels of the swap's original.

    `refresh` is set by `pxl label`, which forgets images that are gone. An edit forgets nothing.
    `accepted` holds the `path_key` of each image that is to be stored as it is, even if it has lost its eyes.
    `new_swaps` holds the frames of each swap that is about to be labelled, from which the network takes hints.
    `path` is the label file to make, for a character that has none.
    """

    def __init__(
        self,
        draft: Draft,
        character: Character,
        options: ImageOptions,
        *,
        refresh: bool = False,
        accepted: Collection[str] = (),
        new_swaps: Sequence[Sequence[Pixels]] = (),
        path: Path | None = None,
    ) -> None:
        self._draft = draft
        self._options = options
        self._refresh = refresh
        self._accepted = accepted
        self._own_images = set(map(path_key, character.images))
        self._original, swaps = original_and_swaps(draft.saved, character, options)
        file = self._original.label_file
        if file:
            path = file.path
        elif not path:
            path = free_path(draft.saved, self._original, taken=set())
        self.path = draft.first_spelling(path)
        self.frames: list[NamedFrame] = []  # These include the frames of the swaps.
        self.sprites: dict[Object, Ints] = {}  # The tokens of each distinct frame.
        self._sprite_by_tokens: dict[object, Object] = {}
        self._namer = Namer()

        images = with_swap_evidence(self._read(self._original), new_swaps)
        given = given_palette(draft.saved, self._original.images[0], options) if images else None
        self._given_palette = given if is_more_than_colors(given) else None  # A mere list of colours is ignored.
        self._labelling = current_labels(draft.saved, self._original, images, options, self._given_palette)
        is_redrawn = [doubt.redrawn for doubt in self._labelling.doubts]
        self._has_redrawn_frames = any(is_redrawn)
        if self._has_redrawn_frames:
            for frame in compress(named_frames(images), is_redrawn):
                self._report_redrawn(frame)
            self._labelling = with_redrawn_read_anew(draft.saved, self._original, images, options, is_redrawn)
        self._palette = self._labelling.palette
        self._add_frames(images, self._labelling)
        self._swaps = [self._add_swap(swap) for swap in swaps]
        has_all_sprites = images and all(frame.sprite for frame in self.frames)  # A frame that lost an eye has none.
        may_forget_sprites = refresh and has_all_sprites
        if file and not may_forget_sprites:
            # Keep the stored sprites of frames that are absent, as in a sparse checkout. They may hold corrections.
            for sprite in self._written_sprites():
                if sprite.name not in self._namer.taken:
                    self._add_sprite(sprite.name, map_in(self._palette, draft.drawing(sprite)))

    def _read(self, character: Character) -> dict[Path, ImageFrames]:
        """Read the character's images. An unreadable image raises an error, since its labels would be lost."""
        return {path: read_file(self._draft.saved, path, self._options) for path in character.images}

    def _report_redrawn(self, frame: NamedFrame) -> None:
        """Warn that the frame is read anew. Only `pxl label` may do that, so an edit is refused."""
        if not self._refresh:
            raise PxlError(f"{quoted(frame.name)} was redrawn, so its labels no longer fit", "run pxl label first")
        self._draft.warn(f"{quoted(frame.name)} {READ_ANEW}", frame.path)

    def _add_swap(self, swap: Character) -> tuple[LabelFile, Sequence[Path]]:
        """Add a swap's frames. Return its label file with the colours that it has now, and its images."""
        file = swap.label_file
        assert file
        if self._has_redrawn_frames:  # The swap may have been redrawn too, and must then follow the new labels.
            stored_references = file.labels.references.all
            stored_token_maps = [reference.labels for reference in stored_references]
            new_and_stored = Labels(self._palette, [*self._labelling.maps, *stored_token_maps])
            file = replace(file, labels=new_and_stored, colors=self._swap_colors_now(file))
        images = self._read(swap)
        frames = [frame for image in images.values() for frame in image.frames]
        saved_workspace = self._draft.saved
        original_frames = saved_workspace.characters(self._options).frames(self._original.images)
        colors = with_new_swap_colors(file.colors, file.labels.palette, original_frames, frames)
        labelling = read_as_original(file.labels, colors, frames)  # It has the original's tokens, and may add others.
        labelling = in_tokens_of(file.labels.palette, labelling)  # This takes the added tokens out.
        if self._refresh:  # Only `pxl label` replaces labels. An edit starts from them as they were read.
            labelling = self._like_original(labelling, colors, frames)
        self._add_frames(images, labelling)
        return replace(file, colors=colors), swap.images

    def _swap_colors_now(self, file: LabelFile) -> SwapColors:
        """Return a swap's table, brought up to date with the colours that its original now has."""
        return recolored_original(file.colors, file.labels.palette, self._palette)

    def _like_original(self, labelling: Labelling, colors: SwapColors, frames: Sequence[Pixels]) -> Labelling:
        """Where a swap's frame is exactly a recoloured frame of the original, give it that frame's labels."""
        transparent = (0, 0, 0, 0)  # An empty pixel has the token index -1, so its colour comes last.
        swap_color_by_token = packed_colors([*token_colors(labelling.palette, colors).values(), transparent])
        originals = in_tokens_of(labelling.palette, self._labelling)
        labels_by_picture = {}
        for tokens, doubt in zip(originals.maps, originals.doubts):
            if not doubt.lost:
                recolored_frame = swap_color_by_token[tokens]
                labels_by_picture[array_key(recolored_frame)] = (tokens, Doubt())
        read = zip(frames, labelling.maps, labelling.doubts)
        chosen = [labels_by_picture.get(array_key(packed(frame)), (tokens, doubt)) for frame, tokens, doubt in read]
        return Labelling(labelling.palette, [tokens for tokens, _ in chosen], [doubt for _, doubt in chosen])

    def _frames_to_store(self, drawings: Sequence[Drawing]) -> list[Drawing]:
        tables = [self._swap_colors_now(file) for file, _ in self._swaps]
        return frames_to_store(drawings, [merged_colors(table) for table in tables])

    def _add_frames(self, images: Mapping[Path, ImageFrames], labelling: Labelling) -> None:
        frames = named_frames(images)
        doubts = labelling.doubts or [Doubt()] * len(frames)
        for frame, tokens, doubt in zip(frames, labelling.maps, doubts, strict=True):
            lost_eyes = doubt.lost
            should_store = not lost_eyes or self._is_loss_accepted(frame)
            if lost_eyes:
                outcome = "and is now labelled as it is" if should_store else "so it keeps its old labels"
                self._draft.warn(f"{quoted(frame.name)} has lost {listed(lost_eyes)}, {outcome}", frame.path)
            sprite = None
            if should_store:
                folders = path_from(self.path.parent, frame.path.parent).parts
                sprite = self._add_sprite("-".join([*folders, frame.name]), tokens)
            if doubt.unsure and self._refresh:
                pixels = counted(len(doubt.unsure), "pixel")
                advice = "the guess is stored, and pxl edit corrects it"
                self._draft.warn(f"unsure of the part of {pixels} in {quoted(frame.name)}; {advice}", frame.path)
            self.frames.append(frame._replace(sprite=sprite, is_swap=path_key(frame.path) not in self._own_images))

    def _add_sprite(self, name: str, tokens: Ints) -> Object:
        """Return the sprite that has these tokens. If there is none yet, it is added under this name."""
        key = array_key(tokens)
        if key not in self._sprite_by_tokens:
            sprite = Object(self.path, "sprite", self._namer.claim(name))
            self._sprite_by_tokens[key] = sprite
            self.sprites[sprite] = tokens
        return self._sprite_by_tokens[key]

    def _is_loss_accepted(self, frame: NamedFrame) -> bool:
        """Return whether to store a frame although it has lost an eye, so that it fails no rule."""
        is_new = not self._draft.saved.label_files.mentioning(frame.path)
        return is_new or path_key(frame.path) in self._accepted

    def _labels_object(self, label_file: Path) -> Object:
        return next(item for item in self._draft.objects(label_file) if item.kind == "labels")

    @property
    def palette_object(self) -> Object:
        """The palette that the written label file names, which may be in another file."""
        return self._draft.dependencies(self._labels_object(self.path))[0]  # It names no other object.

    def _written_sprites(self) -> list[Object]:
        return [item for item in self._draft.objects(self.path) if item.kind == "sprite"]

    def write(self, *, every_frame: bool = False) -> None:
        """Put the label file into the draft. With `every_frame`, each frame has a sprite to edit until `finish`."""
        drawings = []
        for sprite, tokens in sorted(self.sprites.items()):
            height, width = tokens.shape
            drawings.append(Drawing(sprite.name, (width, height), self._palette, flat=tokens))
        if self._original.label_file:
            self._write_image_names(self.path, self._original.images)
        else:
            self._create_without_sprites()
        self._write_sprites(drawings if every_frame else self._frames_to_store(drawings))
        self._write_palette()
        for file, images in self._swaps:
            self._write_swap(file, images)
        self._draft.commit()

    def finish(self, named_parts: Collection[str]) -> None:
        """End an edit. Remove the sprites that can be derived, and the confidence of each part that was corrected."""
        draft = self._draft
        drawings = {sprite: draft.drawing(sprite) for sprite in self._written_sprites()}
        needed = set(self._frames_to_store(list(drawings.values())))
        for sprite, drawing in drawings.items():
            if drawing not in needed:
                self._remove(sprite)

        labels = self._labels_object(self.path)
        old_confidence = draft.definition(labels).confidence
        colors = draft.palette(self.palette_object).colors
        confidence = {}
        for name, chance in old_confidence.items():
            is_as_guessed = name in colors and colors[name] == self._palette.colors.get(name)
            if is_as_guessed and name not in named_parts:
                confidence[name] = chance
        editor, node = draft.editor_and_node(labels)
        if confidence:
            editor.put(node, "confidence", confidence)
        elif old_confidence:
            editor.remove(node, "confidence")
        draft.commit()

    def _create_without_sprites(self) -> None:
        name = self.path.name.removesuffix(LABELS_SUFFIX)
        fields: dict[str, Any] = {"palette": name}
        own_palette_text = "\n" + palette_text(replace(self._palette, name=name))
        given = self._given_palette
        if given:
            palette_file = Path(given.span.source.name)
            if is_source(palette_file):  # The label file refers to such a palette, and does not copy it.
                relative_path = json_path(path_from(self.path.parent, palette_file))
                fields["palette"] = f"{INCLUDE}{relative_path}#{given.name}"
                own_palette_text = ""
        if not given and self._labelling.part_confidence:
            fields["confidence"] = self._labelling.part_confidence
        self._draft.write_all({self.path: _labels_text(self.path, self._original.images, fields) + own_palette_text})

    def _write_image_names(self, label_file: Path, images: Sequence[Path]) -> None:
        saved = self._draft.saved
        absent = [path for path in saved.label_files.open(label_file).images if not saved.files.is_file(path)]
        if self._refresh and absent and images:  # Absent images are forgotten only if some others are left.
            self._draft.remarks.append(Remark(f"no longer names {listed(absent, most=4)}: gone", file=str(label_file)))
            absent = []
        editor, node = self._draft.editor_and_node(self._labels_object(label_file))
        editor.put(node, "images", _image_names([*images, *absent], label_file), force_break=True)

    def _write_sprites(self, drawings: Sequence[Drawing]) -> None:
        """Make these the file's sprites. A sprite that still shows its frame stays as it is written."""
        missing = {drawing.name: drawing for drawing in drawings}
        for sprite in self._written_sprites():
            wanted = missing.get(sprite.name)
            if wanted and np.array_equal(self._draft.drawing(sprite).token_map, wanted.token_map):
                del missing[sprite.name]
            else:
                self._remove(sprite)
        editor, node = self._draft.editor_and_node(self._labels_object(self.path))
        for drawing in missing.values():
            fields = {"type": "sprite", "name": drawing.name, "palette": node["palette"], **map_fields(drawing)}
            editor.insert(len(editor.text), "\n" + object_text(fields))

    def _remove(self, sprite: Object) -> None:
        """Remove a sprite, with the blank lines before it and the end of its last line."""
        editor, node = self._draft.editor_and_node(sprite)
        text_before = editor.text[: node.start].rstrip()
        after_previous_line = len(text_before) + len("\n")
        end = node.end + 1 if editor.text.startswith("\n", node.end) else node.end
        editor.remove_stretch(min(after_previous_line, node.start), end)

    def _write_palette(self) -> None:
        """Add the colours that the frames have gained, and drop the guessed relationships that new poses break."""
        draft, owner = self._draft, self.palette_object
        stored = draft.palette(owner)
        editor, node = draft.editor_and_node(owner)
        # A new colour may turn a shadow into a highlight, or the reverse.
        recolored = [name for name, color in self._palette.colors.items() if stored.colors.get(name) != color]
        mended = mended_shade_roles(self._palette, recolored)
        put_entries(editor, node, "roles", {name: role for name, role in mended.items() if name in stored.colors})
        palette = replace(self._palette, roles={**self._palette.roles, **mended})
        if changed := put_additions(editor, node, stored, palette):
            draft.remarks.append(Remark(f"has new colours for {listed(changed)}", file=str(owner.path)))
        broken = _broken_by_new_poses(self._labelling) if self._original.label_file else []
        # Only links that pxl guessed are dropped. One that a person wrote stays, and `pxl validate` will report it.
        dropped = [link for link in broken if is_guessed_eye_link(link) and owner.path == self.path]
        kept = [link for link in stored.relationships if link not in dropped]
        # A link is dropped by writing its subject's links anew without it.
        subjects = [link.subject for link in dropped]
        links_by_subject = {subject: [link for link in kept if link.subject == subject] for subject in subjects}
        put_links(editor, node, links_by_subject, overrides=False)
        for link in broken:
            outcome = "and was dropped" if link in dropped else "as pxl validate will show"
            draft.warn(f'"{link}" does not hold in a new pose, {outcome}', owner.path)

    def _write_swap(self, file: LabelFile, images: Sequence[Path]) -> None:
        draft = self._draft
        colors = self._swap_colors_now(file)
        if not draft.saved.files.is_file(file.path):
            draft.write_all({file.path: swap_text(file.path, images, self.path, colors)})
            return
        self._write_image_names(file.path, images)
        if colors != draft.saved.label_files.open(file.path).colors:
            editor, node = draft.editor_and_node(self._labels_object(file.path))
            editor.put(node, "colors", swap_color_fields(colors), force_break=True)


def _broken_by_new_poses(labelling: Labelling) -> list[Relationship]:
    """Return the relationships that fail in a new pose. Rules skip them there until the pose's labels are stored."""
    broken = []
    for drawing, doubt in zip(labelling.drawings(), labelling.doubts):
        guessed_tokens = doubt.unchecked
        unchecked = [link for link in drawing.relationships if guessed_tokens & {link.subject, link.target}]
        broken += [link for link in unchecked if not doubt.lost and fails(drawing, link)]
    return list(dict.fromkeys(broken))


def _image_names(images: Sequence[Path], label_file: Path) -> list[str]:
    return [written_name(image, label_file) for image in sorted_naturally(images)]


def _labels_text(path: Path, images: Sequence[Path], fields: Mapping[str, Any]) -> str:
    head = {"type": "labels", "name": path.name.removesuffix(LABELS_SUFFIX), "version": VERSION}
    return object_text({**head, "images": _image_names(images, path), **fields})


def swap_text(path: Path, images: Sequence[Path], original: Path, colors: SwapColors) -> str:
    fields = {"swap_of": json_path(path_from(path.parent, original)), "colors": swap_color_fields(colors)}
    return _labels_text(path, images, fields)
