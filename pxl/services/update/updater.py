"""Bringing a source up to date with its edited artwork: the work of `pxl import --update`."""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from pxl.diagnostics import ERROR_RULES, Finding, PxlError, Remark, Span, counted, listed, quoted, raise_first_error
from pxl.language.animations import AnimationDef
from pxl.language.document import Document
from pxl.language.references import uses, uses_by
from pxl.language.text_edits import Editor
from pxl.language.writer import sprite_text
from pxl.resolve.module import Module
from pxl.rules.selection import Selection
from pxl.semantics.asset import Asset
from pxl.semantics.drawing import Drawing
from pxl.services.check.inspection import Inspection
from pxl.services.edit.draft import Draft
from pxl.services.edit.proof import Snapshot, check_no_worse, misdrawn, new_faults, snapshot
from pxl.services.pairing import look
from pxl.services.report import Report
from pxl.services.update.animations import IMPORT_ANEW, following_frames, imported_animation, update_animation
from pxl.services.update.import_comment import as_imported, number_in, with_import_comment, with_imported_numbers
from pxl.services.update.ownership import find_ownership
from pxl.services.update.shapes import redraw, updated_tokens
from pxl.workspace.discovery import is_source
from pxl.workspace.files import Unsaved
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.image_reading import options_for
from pxl.workspace.loader import load
from pxl.workspace.workspace import Workspace

# A picture may break a relationship, which the hook will say. Any other new finding would be the update's doing.
_PICTURE_RULES = ("not_contained", "not_adjacent", "not_paired", "missing_partner", "shade_direction")
_IMPORTED_FIELDS = {"type", "name", "size", "palette", "regions", "legend", "map"}


def update_source(
    workspace: Workspace, path: Path, target: Path, options: ImageOptions, name: str | None, force: bool
) -> Report[None]:
    """Rewrite the shapes of the imported sprites in `target`, and keep all else that it and its users say."""
    workspace.refresh()  # An earlier update of this batch may have changed a file that they share.
    module = workspace.open(target)
    document, users = module.document, _users(workspace, target)
    recorded = as_imported(options_for(workspace, path, options), document.source)
    asset = load(workspace, path, replace(recorded, palette=None), analyze=False, name=name)
    old, stem = _own_pixels(module), name or asset.stem
    # A sheet has no animation of its own: any that plays its cells is the source's to keep.
    asset = replace(asset, animations=()) if asset.layout.cells else asset
    animation = None if asset.layout.cells else imported_animation(module, stem, is_still=len(asset.drawings) == 1)
    played = [frame.name for frame in animation.frames] if animation else []
    names, erased, numbers, unsure = find_ownership(asset, module, stem, played)
    erased = [one for one in erased if one in old]
    _refuse_computed(module, old, dict(zip(names, asset.drawings)))
    if old.keys().isdisjoint(names):
        advice = f"it has {listed(old) or 'none'}: say which with --name"
        raise PxlError(f"there is no sprite {quoted(names[0])} to update", advice, span=Span(document.source))
    used = _used_pictures(document, animation, users)
    if not force:
        _refuse_upheaval(asset, old, names, erased, target)
        at_stake = [name for name in unsure if name in used or _has_own_data(document, name, stem, animation)]
        _refuse_guesses(at_stake, asset)
    staying = [one for one in erased if one in used]
    # One that an animation here plays goes once it is played no more. Any other is a person's own from now on.
    animated = {frame.name for one in document.animations.values() if one is not animation for frame in one.pictures}
    numbers |= {n for one in [*names, *animated.intersection(staying)] if (n := number_in(one, stem)) is not None}
    is_shared = any(one.kind in ("palette", "include") for user in users for one in uses(user.document))
    update = _Update(module, asset, names, old, [one for one in erased if one not in used], animation, is_shared)
    draft, changed, report = _proven(update, workspace, users)
    text = draft.texts[target]
    if text != document.source.text or not animated.issuperset(staying):
        draft.write(target, with_imported_numbers(text, numbers))
    report.outputs = draft.outputs()
    added = sum(one not in document.pictures for one in names)
    notes = ["it keeps its own palette, so --palette is not used"] if options.palette else []
    if staying:
        notes.append(f"not in the picture, and kept for what uses it: {listed(staying)}")
    if dropped := [one for one in dict.fromkeys(played) if one not in names and one not in erased]:
        notes.append(f"not in the picture, so kept but no longer played: {listed(dropped)}")
    notes.append(f"{counted(changed, 'sprite')} changed, {added} added, {len(update.gone)} removed")
    # A hint would cut the picture in another way than the source that is being kept.
    report.remarks += [remark for remark in asset.remarks if not remark.flags]
    report.remarks += [Remark(note, file=str(target)) for note in notes]
    return report


def _users(workspace: Workspace, target: Path) -> list[Module]:
    """The files that draw on it: in its project, or without one, in its folder."""
    index, users = workspace.index(target), []
    beside = [target.with_name(name) for name in workspace.files.file_names(target.parent)]
    for path in {os.path.realpath(path): path for path in [*beside, *index.sources()] if is_source(path)}.values():
        if os.path.realpath(target) in index.dependencies(path):
            with suppress(PxlError):
                users.append(workspace.open(path))
    return users


def _used_pictures(document: Document, animation: AnimationDef | None, users: Sequence[Module]) -> set[str]:
    """Those that anything names, but for the picture's own animation. An import's prefix is left out."""
    own = (one for objects in document.objects.values() for one in objects.values() if one is not animation)
    names = [*(name for one in own for name in uses_by(one)), *(name for user in users for name in uses(user.document))]
    return {text for name in names if name.kind == "picture" for text in (name.text, name.text.rpartition(":")[2])}


@dataclass
class _Update:
    module: Module
    asset: Asset
    names: list[str]  # Of each cell or frame.
    old: dict[str, Drawing]
    gone: list[str]
    animation: AnimationDef | None
    is_palette_shared: bool  # With other files.

    def written(self, anew: Collection[str]) -> tuple[str, list[Drawing], int]:
        """The new text, what it must draw, and how many sprites changed. Those in `anew` keep none of their shapes."""
        document, asset, names, old = self.module.document, self.asset, self.names, self.old
        kept = [old[name] for name in names if name in old]
        editor, model = Editor(document.source.text, document.comments), document.nodes["sprite", kept[0].name]
        is_shared = self.is_palette_shared or len(kept) < len(document.sprites)
        labelling = updated_tokens(self.module, kept, asset, editor, is_shared)
        drawings = [
            replace(new, name=name, palette=labelling.palette, flat=tokens)
            for name, new, tokens in zip(names, asset.drawings, labelling.maps)
        ]
        changed, last = 0, None
        for drawing in drawings:
            # A new sprite stands where its cell does, since the next update goes by their order.
            if not (node := document.nodes.get(("sprite", drawing.name))):
                text = sprite_text(drawing, model["palette"], as_map="map" in model).rstrip()
                editor.insert(*((last.end, f"\n\n{text}") if last else (editor.above(model), f"{text}\n\n")))
            elif before := old.get(drawing.name):
                is_redrawn = redraw(node, document.sprites[drawing.name], before, drawing, editor, drawing.name in anew)
                changed += is_redrawn or look(before.pixels) != look(drawing.pixels)
            last = node or last
        for other in self.gone:
            editor.remove_stretch(document.nodes["sprite", other].start, document.nodes["sprite", other].end)
        playing = document.nodes["animation", self.animation.name] if self.animation else None
        update_animation(playing, asset, names, editor)
        return with_import_comment(editor.result(), asset), drawings, changed

    @property
    def placed_tags(self) -> list[tuple[str, str]]:
        return [(self.animation.name, tag) for one in self.asset.animations for tag in one.tags if self.animation]


def _proven(update: _Update, workspace: Workspace, users: Sequence[Module]) -> tuple[Draft, int, Report[None]]:
    """The new files, and how many sprites changed. They must draw the picture, and validate no worse than before."""
    target, modules = update.module.path, [update.module, *users]
    draft = Draft(workspace)
    draft.paths = [draft.spelt(module.path) for module in modules]
    before, findings_before = _validated(draft)
    wrong: list[str] = []
    # Sprites that come out wrong at first are traced anew.
    for _ in range(2):
        text, drawings, changed = update.written(anew=wrong)
        report = Report(None, is_one_whole=True, tolerated=ERROR_RULES)  # Any error in it was there before.
        redrawn = workspace.with_files(Unsaved({target: text}, workspace.files))
        for module in modules:
            placed = update.placed_tags if module is update.module else ()
            draft.write(module.path, following_frames(module, redrawn.open(module.path), placed, report.remarks))
        after, findings = _validated(draft)
        wrong = misdrawn(after, target, drawings)
        wrong += [fault.sprite for fault in new_faults(before.faults, after.faults) if fault.sprite in update.names]
        if not wrong:
            break
    check_no_worse(before, after, "change that first, so that it suits the new picture")
    if wrong:
        message = f"sprite {quoted(wrong[0])} cannot be updated to match its picture, so the file was left as it is"
        raise PxlError(message, IMPORT_ANEW, span=Span.of_file(target))
    new = new_faults(findings_before, findings)
    report.findings += [finding for finding in findings if finding.file == str(target) or finding in new]
    return draft, changed, report


def _validated(draft: Draft) -> tuple[Snapshot, list[Finding]]:
    """A snapshot in which warnings count as faults too, and all that `pxl validate` finds."""
    inspection = Inspection(Selection())
    for path in draft.paths:
        inspection.check_source(draft.module(path))
    findings = inspection.report().findings
    faults = [finding for finding in findings if finding.rule not in _PICTURE_RULES]
    return snapshot(draft)._replace(faults=faults), findings


def _has_own_data(document: Document, name: str, stem: str, animation: AnimationDef | None) -> bool:
    """Whether a person gave this sprite, or the frames that it is among, anything that belongs to its figure."""
    played = document.nodes["animation", animation.name] if animation else {}
    has_marked_frames = "tags" in played or "frame_metadata" in played
    has_more_fields = not _IMPORTED_FIELDS.issuperset(document.nodes.get(("sprite", name), ()))
    return has_marked_frames or has_more_fields or number_in(name, stem) is None


def _refuse_guesses(unsure: Sequence[str], asset: Asset) -> None:
    if unsure:
        message = f"pxl cannot tell where in this picture {listed(unsure)} went, so the source was left as it is"
        advice = "move, add or erase cells in one update, and repaint them in another; or add --force to take its guess"
        raise PxlError(message, advice, span=Span.of_file(asset.path))


def _own_pixels(module: Module) -> dict[str, Drawing]:
    """Derived and transformed sprites follow their source, and are left as they are."""
    document = module.document
    drawn = {name: module.drawn(name) for name, one in document.sprites.items() if not (one.source or one.operations)}
    findings = [*document.findings, *(finding for one in drawn.values() for finding in one.findings)]
    raise_first_error(findings)
    return {name: one.drawing for name, one in drawn.items() if one.drawing}


def _refuse_computed(module: Module, old: dict[str, Drawing], wanted: dict[str, Drawing]) -> None:
    for name, made in module.document.pictures.items():
        if name in wanted and name not in old:
            drawing = module.drawn(name).drawing
            if not (name in module.document.sprites and drawing and look(drawing.pixels) == look(wanted[name].pixels)):
                message = f"{quoted(name)} computes its pixels, so a picture cannot update it"
                raise PxlError(message, f"update what it is made from, or {IMPORT_ANEW}", span=made.span)


def _refuse_upheaval(asset: Asset, old: dict[str, Drawing], names: list[str], lost: list[str], target: Path) -> None:
    """That is far more often a sheet which was cut in another way than an edit. A lone sprite may change its size."""
    resized = [old[name].size != new.size for name, new in zip(names, asset.drawings) if name in old]
    total = len(resized) + len(lost)
    if 2 * (sum(resized) + len(lost)) > total and max(total, len(names)) > 1:
        message = (
            f"{asset.path} was read as {counted(len(names), 'sprite')}, which would remove {len(lost)} and resize"
            f" {sum(resized)} of the {total} here, so the file was left as it is"
        )
        advice = "cut it as its import did, with --grid, --key and the like; if the change is meant, add --force"
        raise PxlError(message, advice, span=Span.of_file(target))
