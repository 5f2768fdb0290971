"""Bringing a source up to date with its edited artwork: the work of `pxl import --update`."""

import os
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from pxl.analysis.analyzer import apply_palette
from pxl.diagnostics import ERROR_RULES, Finding, PxlError, Remark, Span, counted, listed, quoted, raise_first_error
from pxl.formats.files import encoded_like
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
from pxl.services.report import Output, Report
from pxl.services.update.animations import following_frames, imported_animation, update_animation
from pxl.services.update.cell_matching import look, number_in
from pxl.services.update.import_comment import as_imported, with_import_comment, with_imported_numbers
from pxl.services.update.merged_tokens import without_merged
from pxl.services.update.ownership import find_ownership
from pxl.services.update.palette import updated_palette
from pxl.services.update.shapes import redraw
from pxl.workspace.discovery import is_source
from pxl.workspace.files import Unsaved
from pxl.workspace.image_assets import load_images, options_for
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.workspace import Workspace

# A picture may break a relationship, which the hook will say. Any other new finding would be the update's doing.
_PICTURE_RULES = ("not_contained", "not_adjacent", "not_paired", "missing_partner", "shade_direction")


def update_source(
    workspace: Workspace, path: Path, target: Path, options: ImageOptions, name: str | None, force: bool
) -> Report[None]:
    """Rewrite the shapes of the imported sprites in `target`, and keep all else that it and its users say."""
    workspace.refresh()  # An earlier update of this batch may have changed a file that they share.
    module = workspace.open(target)
    document, users = module.document, _users(workspace, target)
    recorded = as_imported(options_for(workspace, path, options), document.source)
    asset = load_images(workspace, [path], replace(recorded, palette=None), analyze=False, name=name)[0]
    old, stem = _own_pixels(module), name or asset.stem
    # A sheet has no animation of its own: any that plays its cells is the source's to keep.
    asset = replace(asset, animations=()) if asset.layout.cells else asset
    animation = None if asset.layout.cells else imported_animation(module, stem, is_still=len(asset.drawings) == 1)
    played = [frame.name for frame in animation.frames] if animation else []
    names, erased, numbers = find_ownership(asset, module, stem, played)
    erased = [one for one in erased if one in old]
    _refuse_computed(module, old, dict(zip(names, asset.drawings)))
    if old.keys().isdisjoint(names):
        advice = f"it has {listed(old) or 'none'}: say which with --name"
        raise PxlError(f"there is no sprite {quoted(names[0])} to update", advice, span=Span(document.source))
    if not force:
        _refuse_upheaval(asset, old, names, erased, target)
    used = _used_pictures(document, animation, users)
    staying = [one for one in erased if one in used]
    # One that an animation here plays goes once it is played no more. Any other is a person's own from now on.
    animated = {frame.name for one in document.animations.values() if one is not animation for frame in one.pictures}
    numbers |= {n for one in [*names, *animated.intersection(staying)] if (n := number_in(one, stem)) is not None}
    is_shared = any(one.kind in ("palette", "include") for user in users for one in uses(user.document))
    update = _Update(module, asset, names, old, [one for one in erased if one not in used], animation, is_shared)
    texts, changed, report = _verified(update, workspace, users)
    if texts[target] != document.source.text or not animated.issuperset(staying):
        texts[target] = with_imported_numbers(texts[target], numbers)
    for file, text in texts.items():
        if text != workspace.files.text(file):
            data = encoded_like(text, workspace.files.read(file))
            report.outputs.append(Output(file, data, str(path), replaces_source=True))
    added = sum(one not in document.pictures for one in names)
    notes = ["it keeps its own palette, so --palette is not used"] if options.palette else []
    if staying:
        notes.append(f"not in the picture, and kept for what uses it: {listed(staying)}")
    if dropped := [one for one in dict.fromkeys(played) if one not in names and one not in erased]:
        notes.append(f"not in the picture, so kept but no longer played: {listed(dropped)}")
    notes.append(f"{counted(changed, 'sprite')} changed, {added} added, {len(update.gone)} removed")
    report.remarks += [*asset.remarks, *(Remark(note, file=str(target)) for note in notes)]
    return report


def _users(workspace: Workspace, target: Path) -> list[Module]:
    """The files that draw on it: in its project, or without one, in its folder."""
    index, users = workspace.index(target), []
    beside = [target.with_name(name) for name in workspace.files.file_names(target.parent)]
    for path in {os.path.realpath(path): path for path in [*beside, *index.sources()] if is_source(path)}.values():
        if os.path.realpath(target) in index.needs(path):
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
        kept = [(old[name], new) for name, new in zip(names, asset.drawings) if name in old]
        editor, model = Editor(document.source.text, document.comments), document.nodes["sprite", kept[0][0].name]
        is_shared = self.is_palette_shared or len(kept) < len(document.sprites)
        palette = updated_palette(self.module, kept, asset, editor, is_shared)
        analysis = apply_palette([drawing.pixels for drawing in asset.drawings], palette)
        drawings = [
            replace(new, name=name, palette=palette, flat=flat)
            for name, new, flat in zip(names, asset.drawings, analysis.flats)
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
        text = without_merged(editor.result(), self.module, [before for before, _ in kept])
        return with_import_comment(text, asset.layout), drawings, changed

    @property
    def placed_tags(self) -> list[tuple[str, str]]:
        return [(self.animation.name, tag) for one in self.asset.animations for tag in one.tags if self.animation]


def _verified(
    update: _Update, workspace: Workspace, users: Sequence[Module]
) -> tuple[dict[Path, str], int, Report[None]]:
    """The text of each file concerned. It must draw the picture exactly, and validate no worse than before.

    Sprites that fail at first are traced anew.
    """
    target, modules, wrong = update.module.path, [update.module, *users], list[str]()
    faults = Counter(map(_fault_key, _checked(modules)[1]))
    for _ in range(2):
        text, drawings, changed = update.written(anew=wrong)
        report = Report(None, is_one_whole=True, tolerated=ERROR_RULES)  # Any error in it was there before.
        redrawn = workspace.over(Unsaved({target: text}, workspace.files))
        texts = {
            old.path: following_frames(
                old, redrawn.open(old.path), update.placed_tags if old is update.module else (), report.remarks
            )
            for old in modules
        }
        drawn, findings = _checked(list(map(workspace.over(Unsaved(texts, workspace.files)).open, texts)))
        new = Counter(map(_fault_key, findings)) - faults
        worse = [one for one in findings if one.rule not in _PICTURE_RULES and _fault_key(one) in new]
        wrong = [drawing.name for drawing in drawings if drawn.get(drawing.name) != look(drawing.pixels)]
        if not (wrong or worse):
            report.findings += [one for one in findings if one.file == str(target) or _fault_key(one) in new]
            return texts, changed, report
        wrong += [one.sprite for one in worse if one.sprite in update.names]
    if worse:
        message = f"the update would leave a fault in {worse[0].file}, so no file was changed: {worse[0].message}"
        raise PxlError(message, "change that first, so that it suits the new picture", span=Span.of_file(target))
    message = f"sprite {quoted(wrong[0])} cannot be updated to match its picture, so the file was left as it is"
    raise PxlError(message, "import it anew with --force", span=Span.of_file(target))


def _checked(modules: Sequence[Module]) -> tuple[Mapping[str, object], list[Finding]]:
    """What the first of them draws, and the findings of all."""
    inspection = Inspection(Selection())
    drawn = [{one.name: look(one.pixels) for one in inspection.check_source(module)} for module in modules]
    return drawn[0], inspection.report().findings


def _fault_key(finding: Finding) -> object:
    return finding.file, finding.rule, finding.sprite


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
                raise PxlError(message, "update what it is made from, or import it anew with --force", span=made.span)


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
