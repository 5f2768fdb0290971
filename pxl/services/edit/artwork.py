"""Editing what an image means. The image stays as it is; its palette file holds the corrections."""

import glob
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import count
from pathlib import Path

import numpy as np

from pxl.analysis.marks import marks_for, with_marks
from pxl.color.rgba import RGBA
from pxl.diagnostics import Point, PxlError, Remark, counted, did_you_mean, json_path, listed, quoted, xy
from pxl.formats.images import IMAGE_SUFFIXES
from pxl.geometry.mask import Mask
from pxl.language.text_edits import Editor
from pxl.language.token_edits import put_entries
from pxl.language.writer import color_text, mark_fields, palette_text
from pxl.rules.bitmap import Bitmap
from pxl.rules.cycles import frames_alike
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette, Role
from pxl.services.edit.draft import Draft, Object
from pxl.services.edit.frames import Frames
from pxl.services.edit.pieces import showing
from pxl.workspace.cast import Cast
from pxl.workspace.discovery import is_inside, is_same_place, is_source, walk
from pxl.workspace.files import Unsaved
from pxl.workspace.image_assets import load_images, options_for
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.sequences import frame_number, numbered_groups, sequence_name
from pxl.workspace.settings import FILE_NAME
from pxl.workspace.workspace import Workspace

_CUTTING = ("grid", "margin", "spacing", "split", "key", "pixel_size")


class ArtworkFrames(Frames):
    """Keeps the token that each pixel should have, and at the end marks the pieces that would be read otherwise."""

    def __init__(self, draft: Draft, paths: Sequence[Path], options: ImageOptions, sprite: str | None) -> None:
        paths = with_other_frames(draft.workspace, paths, options)
        self.draft, self.paths, self.options, self.sprite = draft, paths, options, sprite
        self.assets = load_images(draft.workspace, paths, options)
        self.originals = [drawing for asset in self.assets for drawing in asset.drawings]
        self.palette = self._palette_object()
        self.colors = dict(self.originals[0].palette.colors)
        # What each index of `flats` stands for: a token, and how many renames had been made when it was so called.
        self.tokens = [(name, 0) for name in self.colors]
        self.flats = [drawing.token_map.copy() for drawing in self.originals]

    def _palette_object(self) -> Object:
        given, path = self.assets[0].origins.given, self.paths[0]
        if given and (given.roles or given.relationships) and is_source(file := Path(given.span.source.name)):
            self.is_palette_shared = self._has_other_users()
            return Object(self.draft.spelt(file), "palette", given.name)
        # The palette that was given may be a team's list of colours, which has no place for one character's parts.
        name = sequence_name(self.paths) if len(self.paths) > 1 and frame_number(path) else path.stem
        file, palette = self._free_path(name), replace(self.originals[0].palette, name=name)
        self.draft.write(file, palette_text(palette))
        self._add_settings(file)
        self.draft.note(f"{file} now says what the colours of {listed(self.paths, 3)} mean")
        self.options = replace(self.options, palette=None)
        return Object(file, "palette", palette.name)

    def _has_other_users(self) -> bool:
        """Whether other images may be read through the palette. Outside a project, that cannot be known."""
        workspace = self.draft.workspace
        config = workspace.config(self.paths[0])
        if not config.root or not (setting := config.artwork(self.paths[0]).get("palette")):
            return True
        own = {os.path.realpath(file) for asset in self.assets for file in asset.layout.files or [asset.path]}
        images = walk(config.root, IMAGE_SUFFIXES, [], workspace.is_output, workspace.files)
        return any(config.artwork(one).get("palette") == setting and os.path.realpath(one) not in own for one in images)

    def _free_path(self, name: str) -> Path:
        path = self.paths[0]
        stems = (f"{name}-palette-{number}" if number > 1 else f"{name}-palette" for number in count(1))
        files = (path.with_name(f"{stem}.pxl") for stem in stems)
        return next(file for file in files if not self.draft.workspace.files.is_file(file))

    def _add_settings(self, palette_file: Path) -> None:
        from pxl.workspace.settings_edits import with_table

        path, config = self.paths[0], self.draft.workspace.config(self.paths[0])
        root = config.root or (Path() if not path.anchor and is_inside(path, Path()) else path.parent)
        text, palette = config.source.text if config.root else "", json_path(os.path.relpath(palette_file, root))
        cutting = {key: value for key in _CUTTING if (value := getattr(self.options, key)) is not None}
        for pattern in (patterns := _globs(self.paths, root, self.draft.workspace)):
            text = with_table(text, "artwork", pattern, cutting | {"palette": palette})
        self.draft.write(root / FILE_NAME, text)
        if options_for(self.draft.workspace, path, ImageOptions()).palette != palette:
            message = f"a later [artwork] table of {FILE_NAME} gives {path} another palette"
            raise PxlError(message, f"move [artwork.{quoted(patterns[0])}] below it")

    def _names(self) -> list[str]:
        return [self.draft.renamed(*token) for token in self.tokens]

    def drawings(self) -> Sequence[Drawing]:
        palette = self.draft.palette(self.palette)
        palette = replace(palette, colors={**palette.colors, **self._off_palette(palette)})
        indexes = np.array([*(palette.indexes[name] for name in self._names()), -1], np.int32)
        return [replace(one, palette=palette, flat=indexes[flat]) for one, flat in zip(self.originals, self.flats)]

    def _off_palette(self, palette: Palette) -> dict[str, RGBA]:
        return {name: self.colors[name] for name in self._names() if name not in palette.colors}

    def pointed_at(self, point: Point) -> tuple[int, Point]:
        """On a sheet, and with no cell chosen, the point is one of the whole sheet."""
        names, cells = [drawing.name for drawing in self.originals], self.assets[0].layout.cells
        if self.sprite is not None:
            if self.sprite not in names:
                advice = did_you_mean(self.sprite, names) or f"it has {listed(names)}"
                raise PxlError(f"{self.paths[0]} has no frame {quoted(self.sprite)}", advice, rule="unknown_reference")
            return names.index(self.sprite), point
        for index, cell in enumerate(cells):
            if point in Mask.filled(cell):
                return index, (point[0] - cell.left, point[1] - cell.top)
        if cells:
            raise PxlError(f"{xy(point)} is in no cell of this sheet that has a picture")
        return 0, point

    def declare(self, token: str) -> None:
        if color := self._off_palette(self.draft.palette(self.palette)).get(token):
            editor, node = self.draft.editor(self.palette.path), self.draft.node(self.palette)
            put_entries(editor, node, "colors", {token: color_text(color)})
            self.draft.commit()

    def reassign(self, masks: Sequence[Mask], old: str, new: str) -> None:
        indexes = [index for index, name in enumerate(self._names()) if name == old]
        for flat, mask, drawing in zip(self.flats, masks, self.originals):
            flat[mask.window(drawing.canvas) & np.isin(flat, indexes)] = len(self.tokens)
        self.tokens.append((new, len(self.draft.renames)))

    def save_marks(self) -> None:
        """Write down the pieces that were pointed at, and those that would now be read as another token."""
        node, wanted = self.draft.node(self.palette), self.drawings()
        palette, workspace = wanted[0].palette, self.draft.workspace
        if "pieces" in node:
            document = self.draft.module(self.palette.path).document
            editor = Editor(document.source.text, document.comments)
            editor.remove(node, "pieces")
            workspace = workspace.over(Unsaved({self.palette.path: editor.result()}, workspace.files))
        unmarked = [one for asset in load_images(workspace, self.paths, self.options) for one in asset.drawings]
        indexes = np.array([*(palette.indexes.get(name, -1) for name in unmarked[0].palette.colors), -1], np.int32)
        # A colour that the palette lacks may have been given another name this time.
        flats = [
            np.where(indexes[a.token_map] < 0, b.token_map, indexes[a.token_map]) for a, b in zip(unmarked, wanted)
        ]
        chosen = [flat >= len(self.colors) for flat in self.flats]
        # In one frame, the pieces of those colours that were left are marked too, to keep them from the new token.
        for bits, drawing in [pair for pair in zip(chosen, wanted) if pair[0].any()][:1]:
            colors = {drawing.tokens[index].color for index in np.unique(drawing.token_map[bits]).tolist()}
            bits |= showing(
                drawing, [one.name for one in drawing.tokens if one.color in colors and one.role is not Role.BOUNDARY]
            )
        marks = marks_for(flats, [one.token_map for one in wanted], chosen, palette)
        if marks != list(palette.marks):
            self.draft.editor(self.palette.path).put(node, "pieces", list(map(mark_fields, marks)), breaks=True)
            self.draft.commit()
        palette = replace(palette, marks=marks)
        misread = (with_marks(flat, palette) != one.token_map for flat, one in zip(flats, wanted))
        if wrong := sum(int((bits & (own >= len(self.colors))).sum()) for bits, own in zip(misread, self.flats)):
            text = f"{counted(wrong, 'pixel')} cannot be told from others of the same colour, and will be read as those"
            self.draft.remarks.append(Remark(text, "warning"))


def _folder_of(path: Path, workspace: Workspace) -> list[Path]:
    return [path.parent / name for name in workspace.files.file_names(path.parent)]


def with_other_frames(workspace: Workspace, paths: Sequence[Path], options: ImageOptions) -> list[Path]:
    """The numbered files of the first one's character join them, and so do those that are given its palette by name."""
    path, config = paths[0], workspace.config(paths[0])
    palette = options_for(workspace, path, options).palette
    others = next((group for group in numbered_groups(_folder_of(path, workspace)) if path in group), [])
    if not palette and others:
        assets = load_images(workspace, others, options, analyze=False)
        bitmaps = {one.path: Bitmap("", one.drawings[0].pixels) for one in assets if one.drawings}
        cycle = frames_alike(bitmaps[path], list(bitmaps.values())) if path in bitmaps else []
        if not any(one is bitmaps[path] for one in cycle):
            others = Cast(workspace, others, options).group(path)
    elif palette and config.root:
        others += filter(workspace.files.is_file, map(config.root.joinpath, config.get("artwork", default={})))
    found = list(paths)
    for other in others:
        if options_for(workspace, other, options).palette == palette and not any(
            is_same_place(other, one) for one in found
        ):
            found.append(other)
    return found


def _globs(paths: Sequence[Path], root: Path, workspace: Workspace) -> list[str]:
    """For `[artwork]`: one for each file, but one for a whole sequence, so that it takes in new frames too."""
    found = []
    for path in paths:
        name = glob.escape(path.name)
        wide = re.sub(r"\d+(?=\D*$)", "*", glob.escape(path.stem)) + path.suffix
        taken = [other for other in _folder_of(path, workspace) if fnmatchcase(other.name, wide)]
        folder = json_path(os.path.relpath(path.parent, root))
        is_sequence = len(taken) > 1 and set(taken) <= set(paths)
        found.append(f"{glob.escape(folder)}/{wide if is_sequence else name}".removeprefix("./"))
    return list(dict.fromkeys(found))
