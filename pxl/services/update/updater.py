"""Bringing a source up to date with its edited artwork: the work of `pxl import --update`."""

import os
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pxl.diagnostics import ERROR_RULES, Finding, PxlError, Remark, Span, counted, listed, quoted, raise_first_error
from pxl.language.references import uses, uses_by
from pxl.language.text_edits import Editor
from pxl.language.writer import sprite_text
from pxl.resolve.module import Module
from pxl.rules.selection import Selection
from pxl.semantics.asset import Asset
from pxl.semantics.drawing import Drawing
from pxl.services.check.inspection import Inspection
from pxl.services.edit.draft import Draft, Object
from pxl.services.edit.proof import Snapshot, check_no_worse, new_faults, snapshot
from pxl.services.pairing import look_key
from pxl.services.report import Report
from pxl.services.update.animations import IMPORT_ANEW, imported_animation, update_animation, with_moved_tags
from pxl.services.update.import_comment import (
    as_imported,
    number_in,
    numbers_by_name,
    with_import_comment,
    with_imported_numbers,
)
from pxl.services.update.ownership import find_ownership
from pxl.services.update.shapes import redraw, update_palette
from pxl.workspace.discovery import is_source
from pxl.workspace.files import Unsaved
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.image_reading import options_for
from pxl.workspace.loader import load
from pxl.workspace.workspace import Workspace

# The picture itself may break a relationship, which is reported. Any other new finding is a fault of the update.
_PICTURE_RULES = ("not_contained", "not_adjacent", "not_paired", "missing_partner", "shade_direction")
_IMPORTED_FIELDS = {"type", "name", "size", "palette", "regions", "legend", "map"}


def update_source(
    workspace: Workspace, path: Path, target: Path, options: ImageOptions, name: str | None, force: bool
) -> Report[None]:
    """Rewrite the imported sprites of the source `target` to draw the image at `path`, and keep all else."""
    workspace.refresh()  # An earlier update of this batch may have changed a file that they share.
    module = workspace.open(target)
    image_options = as_imported(options_for(workspace, path, options), module.document.source)
    asset = load(workspace, path, replace(image_options, palette=None), analyze=False, name=name)
    update = _Update(workspace, module, asset, name or asset.stem)
    if not force:
        update.refuse_upheaval()
        update.refuse_guesses()
    return update.run(["it keeps its own palette, so --palette is not used"] if options.palette else [])


class _Update:
    """The update of one source. The imported sprites are named after `stem`."""

    def __init__(self, workspace: Workspace, module: Module, asset: Asset, stem: str) -> None:
        self._workspace = workspace
        self._module = module
        self._document = module.document
        self._stem = stem
        self._users = _users(workspace, module.path)
        self._old = _plain_sprites(module)  # The present drawings of the sprites that are not computed, by name.
        self._asset = asset
        self._animation = None  # The animation that the import wrote, if there is one.
        if asset.layout.cells:  # A sheet has no animation of its own. Any that plays its cells was written by hand.
            self._asset = replace(asset, animations=())
        else:
            self._animation = imported_animation(module, stem, is_still=len(asset.drawings) == 1)
        self._animation_node = self._document.nodes["animation", self._animation.name] if self._animation else None
        self._played = [frame.name for frame in self._animation.frames] if self._animation else []
        self._ownership = find_ownership(self._asset, module, stem, self._played)
        self._new = dict(zip(self._ownership.names, asset.drawings))  # The picture's cells, by their sprites' names.
        self._erased = [name for name in self._ownership.erased if name in self._old]
        self._used = self._used_pictures()
        self._refuse_computed()
        if self._old.keys().isdisjoint(self._new):
            message = f"there is no sprite {quoted(self._ownership.names[0])} to update"
            advice = f"it has {listed(self._old) or 'none'}: say which with --name"
            raise PxlError(message, advice, span=Span(self._document.source))

    def _used_pictures(self) -> set[str]:
        """Return the names of the pictures that anything but the imported animation uses."""
        names = [name for user in self._users for name in uses(user.document)]
        for objects in self._document.objects.values():
            names += [name for item in objects.values() if item is not self._animation for name in uses_by(item)]
        written = {name.text for name in names if name.kind == "picture"}
        return written | {text.split(":")[-1] for text in written}  # An import may add a prefix, as in "cast:hero-0".

    def _refuse_computed(self) -> None:
        """Refuse to update a picture that is computed, unless it is a sprite that still looks like its cell."""
        for name, definition in self._document.pictures.items():
            is_computed = name not in self._old
            if is_computed and name in self._new:
                drawing = self._module.drawn(name).drawing
                is_unchanged = name in self._document.sprites and drawing and _looks_the_same(drawing, self._new[name])
                if not is_unchanged:
                    message = f"{quoted(name)} computes its pixels, so a picture cannot update it"
                    raise PxlError(message, f"update what it is made from, or {IMPORT_ANEW}", span=definition.span)

    def refuse_upheaval(self) -> None:
        """Refuse to remove or resize most of several sprites, since the sheet was probably cut in another way."""
        kept = self._old.keys() & self._new.keys()
        resized = sum(self._old[name].size != self._new[name].size for name in kept)
        removed = len(self._erased)
        total = len(kept) + removed
        has_several_sprites = max(total, len(self._new)) > 1
        if has_several_sprites and resized + removed > total / 2:
            message = (
                f"{self._asset.path} was read as {counted(len(self._new), 'sprite')}, which would remove {removed} and"
                f" resize {resized} of the {total} here, so the file was left as it is"
            )
            advice = "cut it as its import did, with --grid, --key and the like; if the change is meant, add --force"
            raise PxlError(message, advice, span=Span.of_file(self._module.path))

    def refuse_guesses(self) -> None:
        """Refuse to guess a sprite's cell if a person has used the sprite, renamed it, or added to it or its frames."""
        has_marked_frames = any(key in (self._animation_node or ()) for key in ("tags", "frame_metadata"))
        at_stake = []
        for name in self._ownership.unsure:
            fields = self._document.nodes.get(("sprite", name), ())
            has_added_fields = any(field not in _IMPORTED_FIELDS for field in fields)
            was_renamed = number_in(name, self._stem) is None
            if name in self._used or was_renamed or has_added_fields or has_marked_frames:
                at_stake.append(name)
        if at_stake:
            message = f"pxl cannot tell where in this picture {listed(at_stake)} went, so the source was left as it is"
            advice = "move, add or erase cells in one update, and repaint them in another;"
            raise PxlError(message, f"{advice} or add --force to take its guess", span=Span.of_file(self._asset.path))

    def run(self, notes: list[str]) -> Report[None]:
        """Return a report with the new files. `notes` come first in its summary."""
        target = self._module.path
        draft, report = self._proven_draft()
        erased_but_used = [name for name in self._erased if name in self._used]
        animations = [animation for animation in self._document.animations.values() if animation is not self._animation]
        animated = {picture.name for animation in animations for picture in animation.pictures}
        # An erased sprite that an animation here plays stays listed as imported, so a later update can remove it.
        # One that is kept for any other use counts as written by hand from now on.
        still_imported = animated.intersection(erased_but_used)
        no_longer_imported = set(erased_but_used) - animated
        imported = [*self._new, *still_imported]
        numbers = set(numbers_by_name(imported, self._stem).values())
        text = draft.texts[target]
        if text != self._document.source.text or no_longer_imported:
            draft.write_all({target: with_imported_numbers(text, numbers | self._ownership.renamed_numbers)})
        report.outputs = draft.outputs()

        if erased_but_used:
            notes.append(f"not in the picture, and kept for what uses it: {listed(erased_but_used)}")
        unplayed = [name for name in dict.fromkeys(self._played) if name not in self._new and name not in self._erased]
        if unplayed:
            notes.append(f"not in the picture, so kept but no longer played: {listed(unplayed)}")
        changed = sum(not _looks_the_same(self._old[name], self._new[name]) for name in self._new if name in self._old)
        added = len(self._new.keys() - self._document.pictures.keys())
        removed = len(self._erased) - len(erased_but_used)
        notes.append(f"{counted(changed, 'sprite')} changed, {added} added, {removed} removed")
        # Suggested flags are left out, since they would cut the picture in another way than its source.
        report.remarks += [remark for remark in self._asset.remarks if not remark.flags]
        report.remarks += [Remark(note, file=str(target)) for note in notes]
        return report

    def _proven_draft(self) -> tuple[Draft, Report[None]]:
        """Draft the source and its users. They must draw the picture, and validate no worse than before."""
        workspace, target = self._workspace, self._module.path
        draft = Draft(workspace)
        draft.paths = [draft.first_spelling(module.path) for module in (self._module, *self._users)]
        before, findings_before = _validated(draft)
        # The picture's own tags are all written into the imported animation, where they must not be moved again.
        picture_tags = [tag for animation in self._asset.animations for tag in animation.tags]
        fixed_tags = [(self._animation.name, tag) for tag in picture_tags] if self._animation else []
        wrong: list[str] = []
        for _ in range(2):  # Sprites that come out wrong in the first pass are wholly traced anew in the second.
            # Either all of the files are written or none is. Errors that they already had must not fail the update.
            report = Report(data=None, is_one_whole=True, tolerated=ERROR_RULES)
            redrawn = workspace.with_files(Unsaved({target: self._new_text(trace_all=wrong)}, workspace.files))
            texts = {target: with_moved_tags(self._module, redrawn.open(target), fixed_tags, report.remarks)}
            for user in self._users:
                texts[user.path] = with_moved_tags(user, redrawn.open(user.path), (), report.remarks)
            draft.write_all(texts)
            after, findings = _validated(draft)
            wrong = []
            for name, drawing in self._new.items():
                drawn_hash = after.results.get(Object(target, "sprite", name))
                wanted_hash = hash(drawing.pixels.tobytes())  # `snapshot` hashes each of its results in this way.
                if drawn_hash != wanted_hash:
                    wrong.append(name)
            wrong += [fault.sprite for fault in new_faults(before.faults, after.faults) if fault.sprite in self._new]
            if not wrong:
                break
        check_no_worse(before, after, "change that first, so that it suits the new picture")
        if wrong:
            message = f"sprite {quoted(wrong[0])} cannot be updated to match its picture, so the file was left as it is"
            raise PxlError(message, IMPORT_ANEW, span=Span.of_file(target))
        new_findings = new_faults(findings_before, findings)
        report.findings += [finding for finding in findings if finding.file == str(target) or finding in new_findings]
        return draft, report

    def _new_text(self, trace_all: Collection[str]) -> str:
        """Return the source with the picture's sprites and animation. Sprites in `trace_all` keep no written shape."""
        document = self._document
        editor = Editor(document.source.text, document.comments)
        kept = [self._old[name] for name in self._new if name in self._old]
        kinds_used_elsewhere = {name.kind for user in self._users for name in uses(user.document)}
        is_palette_used_elsewhere = "palette" in kinds_used_elsewhere or "include" in kinds_used_elsewhere
        has_other_sprites = len(document.sprites) > len(kept)  # They may use the same palette.
        is_palette_shared = is_palette_used_elsewhere or has_other_sprites
        labelling = update_palette(self._module, kept, self._asset, editor, is_palette_shared)

        first_node = document.nodes["sprite", kept[0].name]  # New sprites are written in the form that this one has.
        previous_node = None
        for (name, cell), tokens in zip(self._new.items(), labelling.maps):
            drawing = replace(cell, name=name, palette=labelling.palette, flat=tokens)
            node = document.nodes.get(("sprite", name))
            if not node:
                # A new sprite is written at its cell's place in the order, since the next update goes by that order.
                text = sprite_text(drawing, first_node["palette"], as_map="map" in first_node).rstrip()
                if previous_node:
                    editor.insert(previous_node.end, f"\n\n{text}")
                else:
                    editor.insert(editor.above(first_node), f"{text}\n\n")
            elif name in self._old:  # Any other sprite is computed, and `_refuse_computed` has found it unchanged.
                redraw(node, document.sprites[name], self._old[name], drawing, editor, trace_all=name in trace_all)
            previous_node = node or previous_node
        for name in self._erased:
            if name not in self._used:
                editor.remove_stretch(document.nodes["sprite", name].start, document.nodes["sprite", name].end)
        update_animation(self._animation_node, self._asset, self._ownership.names, editor)
        return with_import_comment(editor.result(), self._asset)


def _users(workspace: Workspace, target: Path) -> list[Module]:
    """Return the source files that need `target`. They are sought in its folder and in its project."""
    index = workspace.index(target)
    in_folder = [target.with_name(name) for name in workspace.files.file_names(target.parent)]
    sources = {os.path.realpath(path): path for path in [*in_folder, *index.sources()] if is_source(path)}
    users = []
    for path in sources.values():
        if os.path.realpath(target) in index.dependencies(path):
            with suppress(PxlError):
                users.append(workspace.open(path))
    return users


def _plain_sprites(module: Module) -> dict[str, Drawing]:
    """Draw the sprites that are neither made from another nor transformed. If the file has an error, raise it."""
    raise_first_error(module.document.findings)
    drawings = {}
    for name, sprite in module.document.sprites.items():
        is_computed = sprite.source or sprite.operations
        if not is_computed:
            drawn = module.drawn(name)
            raise_first_error(drawn.findings)
            if drawn.drawing:
                drawings[name] = drawn.drawing
    return drawings


def _looks_the_same(first: Drawing, second: Drawing) -> bool:
    return look_key(first.pixels) == look_key(second.pixels)


def _validated(draft: Draft) -> tuple[Snapshot, list[Finding]]:
    """Return a snapshot in which warnings count as faults too, and all that `pxl validate` finds."""
    inspection = Inspection(Selection())
    for path in draft.paths:
        inspection.check_source(draft.module(path))
    findings = inspection.report().findings
    faults = [finding for finding in findings if finding.rule not in _PICTURE_RULES]
    return snapshot(draft)._replace(faults=faults), findings
