"""Checking one image: its bare pixels, what the project requires of it, and its tokens against a palette."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

from pxl.diagnostics import Finding, PxlError, Remark, Span, deduplicate_findings, xy
from pxl.geometry.mask import Box, Mask
from pxl.rules.artwork import Artwork, Requirements
from pxl.rules.bitmap import Bitmap
from pxl.rules.cycles import frames_alike, with_other_frames
from pxl.rules.lost_anchor import lost_anchor
from pxl.rules.off_palette import off_palette
from pxl.rules.selection import RECOMMENDED, Selection
from pxl.rules.similar_colors import similar_colors
from pxl.rules.unchecked import unchecked
from pxl.semantics.asset import Asset
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Relation
from pxl.semantics.parts import part_of
from pxl.services.check.change import Change
from pxl.services.check.earlier import Earlier
from pxl.services.check.image_files import ImageFile, ImageReader
from pxl.services.check.inspection import Inspection
from pxl.workspace.characters import Character
from pxl.workspace.image_assets import image_asset, label_with_character, unsure_remarks
from pxl.workspace.image_options import parse_size
from pxl.workspace.image_reading import options_for
from pxl.workspace.image_tokens import Choices, label_together
from pxl.workspace.label_files import LabelFile

_ABOUT_EYES = ("lost_anchor", "not_contained", "not_paired", "lost_detail", "hole")
_ABOUT_SIZE = ("wrong_size", "frame_size")
_OLD_PALETTES = "palettes/"  # Where the `pxl init` of 0.2.0 wrote what its own network had guessed.
_EYE_REACH = 2  # Findings whose boxes overlap when grown by this many pixels are about the same eye.
_LARGEST_EYE = 32
Settings = Mapping[str, Any]  # An image's table under [artwork].
Ignored = Mapping[str, str | list[int]]  # For each ignored rule, the frames that it is ignored on. Text means all.


def check_artwork(file: ImageFile, reader: ImageReader, inspection: Inspection, change: Change | None) -> None:
    """Check one image, and add what is found to the inspection."""
    path = file.path
    config = reader.workspace.config(path)
    settings = config.artwork(path)
    options = options_for(reader.workspace, path, reader.options)
    ignored = settings.get("ignore", {})
    label_file = reader.workspace.characters(reader.options).label_file(path)

    # An image with no palette, no labels in a project and no selected rules gets the recommended rules.
    has_own_checks = options.palette or (label_file and config.root) or inspection.selection.select
    if not has_own_checks and inspection.selection.is_on("unchecked") and not _is_ignored("unchecked", 0, ignored):
        inspection.selection = replace(inspection.selection, select=RECOMMENDED)
    has_tokens = bool(options.palette or label_file)
    needs_tokens = has_tokens or inspection.selection.needs_roles
    is_fully_described = options.palette and ("size" in settings or "sequence" in settings)
    if needs_tokens and not label_file and not is_fully_described:
        file = reader.read(path, hints=True)  # The hints say if it looks like a sheet that should be cut.
    inspection.remarks += [remark for remark in file.image.remarks if remark.kind == "hint"]
    if not file.image.lost:  # Otherwise `_outside_cells` reports the loss.
        inspection.remarks += [remark for remark in file.image.remarks if remark.kind == "loss"]
    earlier = _earlier(file, reader, inspection, change) if change else None

    findings = list(_outside_cells(file))
    drawings: Sequence[Drawing] = ()
    if needs_tokens:
        asset = _with_tokens(file, label_file, reader, analyze=bool(label_file or not options.palette))
        is_new = bool(label_file) and not reader.workspace.label_files.mentioning(path)
        has_old_palette = settings.get("palette", "").startswith(_OLD_PALETTES) and not reader.options.palette
        findings += _token_findings(asset, file, inspection, is_new=is_new, has_old_palette=has_old_palette)
        inspection.remarks += unsure_remarks(asset)
        drawings = asset.drawings if has_tokens else ()
    else:
        inspection.checked.sprites += len(file.sprites)

    has_requirements = _requirements(settings) != Requirements()
    if has_requirements:
        findings += _requirement_findings(file, drawings, reader, inspection.selection, earlier)
    if inspection.selection.has_rules_for("pixels", "frames"):
        for sprite in _sprites_with_other_frames(file, reader, options.sequence):
            if label_file:
                reader.add_character(sprite, label_file)
            if earlier:
                findings += earlier.compared_findings(sprite, inspection.selection)
            else:
                findings += inspection.selection.check_pixels(sprite)
            sprite.other_frames = ()  # Otherwise each cached file would keep all the files before it in memory.
        has_size_warning = any(finding.rule in _ABOUT_SIZE and not finding.is_note for finding in findings)
        if earlier and not has_size_warning:
            findings += earlier.canvas_findings(file)
    elif not needs_tokens and not has_requirements:
        inspection.checked.no_rules += 1

    is_palette_inferred = options.palette and not reader.options.palette and "palette" not in config.demands(path)
    if is_palette_inferred:
        findings = [
            replace(finding, is_note=True) if finding.rule == "off_palette" else finding for finding in findings
        ]
    inspection.findings += _findings_to_report(findings, file, label_file, ignored, inspection.selection)


def _findings_to_report(
    findings: Sequence[Finding], file: ImageFile, label_file: LabelFile | None, ignored: Ignored, selection: Selection
) -> Iterator[Finding]:
    """Drop the findings that are ignored or repeat another, and give the rest the coordinates of the stored file."""
    frame_indexes = {sprite.name: index for index, sprite in enumerate(file.sprites)}
    kept = []
    for finding in findings:
        if not _is_ignored(finding.rule, frame_indexes.get(finding.sprite or "", 0), ignored):
            kept.append(_without_fix_of_labelled_color(finding, file, label_file) if label_file else finding)
    kept = deduplicate_findings(kept, _unchecked_relationship)
    return map(file.as_stored, _one_for_each_eye(kept, selection))


def _earlier(file: ImageFile, reader: ImageReader, inspection: Inspection, change: Change) -> Earlier | None:
    try:
        data = change.earlier(file.path)
        return Earlier(reader.version(file.path, data), reader, change) if data else None
    except PxlError as error:
        text = f"it was not compared with its last version: {error.finding(file.span).with_remedy}"
        inspection.remarks.append(Remark(text, "warning", file=str(file.path)))
        return None


def _outside_cells(file: ImageFile) -> Iterator[Finding]:
    if file.image.lost:
        sheet = file.pictures[0]
        outside = sheet.alpha > 0
        for box in file.image.layout.cells:
            outside[box.slices] = False
        message = f"art between or beyond the cells is left out: {sheet.describe(Mask.of(outside))}"
        yield sheet.finding("cell_mismatch", Mask.of(outside), message, "enlarge the canvas, or correct the grid")


def _requirement_findings(
    file: ImageFile, drawings: Sequence[Drawing], reader: ImageReader, selection: Selection, earlier: Earlier | None
) -> Iterator[Finding]:
    """Check the image against its settings. To break a setting that `pxl init` only inferred is a note."""
    config = reader.workspace.config(file.path)
    settings = config.artwork(file.path)
    artwork = _artwork(file, drawings, reader)
    warnings = selection.run("artwork", artwork, _requirements(config.demands(file.path)))
    yield from warnings
    if "inferred" not in settings:
        return
    reported_rules = {finding.rule for finding in warnings}
    for finding in selection.run("artwork", artwork, _requirements(settings)):
        if finding.rule not in reported_rules:
            # Existing art that was put on another canvas is probably a slip, so that stays a warning.
            is_slip = finding.rule == "wrong_size" and earlier and earlier.is_resized(file)
            yield replace(finding, is_note=not is_slip)


def _with_tokens(file: ImageFile, label_file: LabelFile | None, reader: ImageReader, *, analyze: bool) -> Asset:
    """Stored labels need none of the character's other images, so a hook reads only the file that has changed."""
    choices = Choices(reader.options, analyze)
    if label_file:
        character = Character(label_file.name, (file.path,), label_file)
        reading = label_together(reader.workspace, [(file.path, file.image)], character, choices)
    else:
        reading = label_with_character(reader.workspace, file.path, file.image, choices)
    return image_asset(file.path, file.image, reading)


def _one_for_each_eye(findings: Sequence[Finding], selection: Selection) -> Iterator[Finding]:
    """An eye that is lost or has slipped may break several rules. Only the gravest of those is reported."""
    about_eyes = []
    for finding in findings:
        if finding.rule in _ABOUT_EYES and 0 < len(finding.pixels) <= _LARGEST_EYE:
            about_eyes.append(finding)
        else:
            yield finding
    about_eyes.sort(key=lambda finding: (finding.is_note, _ABOUT_EYES.index(finding.rule)))
    boxes_by_sprite: dict[str | None, list[Box]] = {}
    for finding in about_eyes:
        box = Box.around(finding.pixels).grown(_EYE_REACH)
        earlier_boxes = boxes_by_sprite.setdefault(finding.sprite, [])
        if all((box & earlier_box).is_empty for earlier_box in earlier_boxes):
            yield finding
        if selection.is_on(finding.rule):  # A finding that will be dropped must not hide another.
            earlier_boxes.append(box)


def _without_fix_of_labelled_color(finding: Finding, file: ImageFile, label_file: LabelFile) -> Finding:
    """Remove a fix that would paint over a colour of the label file, because that colour may be meant."""
    if not finding.fix:
        return finding
    pixels = file.pictures[finding.frame or 0].pixels
    touched = {tuple(pixels[y, x].tolist()) for x, y, _ in finding.fix.pixels}
    return finding if touched.isdisjoint(label_file.token_colors.values()) else replace(finding, fix=None)


def _is_ignored(rule: str, frame_index: int, ignored: Ignored) -> bool:
    entries = [ignored.get(rule, [])]
    if rule in RECOMMENDED:
        entries.append(ignored.get("recommended", []))
    return any(isinstance(frames, str) or frame_index in frames for frames in entries)


def _sprites_with_other_frames(file: ImageFile, reader: ImageReader, is_sequence: bool | None) -> Iterator[Bitmap]:
    """Each sprite in turn, with its `other_frames` set."""
    if is_sequence is False:
        yield from file.sprites
    elif file.is_one_sprite:
        sprite = file.sprites[0]
        sprite.other_frames = frames_alike(sprite, reader.neighbors(file.path), is_animation=bool(is_sequence))
        yield sprite
    else:
        for run in file.runs():
            yield from with_other_frames(run, is_animation=bool(is_sequence) or len(file.pictures) > 1)


def _requirements(settings: Settings) -> Requirements:
    values = {field.name: settings[field.name] for field in fields(Requirements) if field.name in settings}
    for key in values.keys() & {"multiple_of", "tile"}:
        values[key] = parse_size(str(values[key]))
    if sizes := values.get("size"):
        sizes = sizes if isinstance(sizes, list) else [sizes]
        values["size"] = [parse_size(str(size)) for size in sizes]
    return Requirements(**values)


def _artwork(file: ImageFile, drawings: Sequence[Drawing], reader: ImageReader) -> Artwork:
    paths = reader.sequence(file.path)
    metadata = file.image.picture.metadata
    return Artwork(
        span=file.span,
        size=file.image.stored_size,
        pictures=file.pictures,
        cells=file.sprites,
        drawings=drawings,
        frame_count=len(paths) if file.is_one_sprite else len(file.sprites),
        first_frame=Span.of_file(paths[0]) if file.is_one_sprite else file.span,
        is_indexed=metadata.mode == "P",
        credit=metadata.credit,
    )


def _token_findings(
    asset: Asset, file: ImageFile, inspection: Inspection, *, is_new: bool, has_old_palette: bool
) -> Iterator[Finding]:
    """Check the image's tokens: against its palette, their relationships, and from frame to frame."""
    if asset.origins.given:
        inspection.check_palette(asset.origins.given)
    elif inspection.selection.is_on("similar_colors"):
        yield from similar_colors(replace(asset.drawings[0].palette, span=file.span))
    for index, sprite in enumerate(file.sprites):
        drawing, findings = _checkable(asset, index, is_new=is_new)
        guessed = asset.origins.doubts[drawing.name].guessed if has_old_palette else frozenset()
        findings += _as_notes_if_guessed(inspection.drawing_findings(drawing), drawing, guessed)
        for finding in findings:
            yield _on_sheet(finding, asset, sprite, index)
    frames = {sprite.name: sprite.frame for sprite in file.sprites}
    for animation in asset.animations:
        for finding in inspection.selection.run("animation", animation):
            yield replace(finding, frame=frames.get(finding.sprite or ""))


def _on_sheet(finding: Finding, asset: Asset, sprite: Bitmap, index: int) -> Finding:
    """Move a finding's pixels from the drawing of the frame at `index` to where they lie in the whole image."""
    notes = finding.notes
    if asset.layout.cells:
        notes = ((finding.span, f"this cell begins at {xy(sprite.origin)} of the sheet"), *notes)
    pixels = finding.pixels
    if asset.layout.stated:  # A sheet's description may say that the cell is trimmed or turned.
        pixels = tuple(map(asset.layout.stated.frames[index].in_cell, pixels))
    left, top = sprite.origin
    pixels = tuple((x + left, y + top) for x, y in pixels)
    return replace(finding, pixels=pixels, origin=sprite.origin, notes=notes, frame=sprite.frame)


def _as_notes_if_guessed(findings: Iterable[Finding], drawing: Drawing, guessed: frozenset[str]) -> Iterator[Finding]:
    """Make a finding a note if it rests on a guessed token, as the network that made an old palette guessed others."""
    doubtful_spans = set()
    for link in drawing.palette.relationships if guessed else ():
        # Whether a token lies inside another depends on the tokens round it too, so any guess puts that in doubt.
        if link.subject in guessed or link.target in guessed or link.type is Relation.CONTAINED_WITHIN:
            doubtful_spans.add(link.span)
    for finding in findings:
        rests_on_guess = any(span in doubtful_spans for span, _ in finding.notes)
        yield replace(finding, is_note=True) if rests_on_guess else finding


def _checkable(asset: Asset, index: int, *, is_new: bool) -> tuple[Drawing, list[Finding]]:
    """Return a frame without the relationships that cannot be checked on it, and the findings of reading it."""
    drawing = asset.drawings[index]
    palette = drawing.palette
    doubt = asset.origins.doubts[drawing.name]
    findings = list(off_palette(drawing, asset.origins.given)) if asset.origins.given else []
    # A new file that shows no eye at all is a blink.
    if not is_new or any(part_of(token) == "eye" for token in drawing.drawn):
        findings += lost_anchor(drawing, doubt.lost, doubt.retouched)
    skipped = doubt.unchecked | doubt.lost.keys()
    if not skipped:
        return drawing, findings
    present = {*drawing.drawn, *skipped}
    positional_links = dict.fromkeys(link for links in palette.placements.values() for link in links)
    unsure = [link for link in positional_links if link.subject in present and skipped & {link.subject, link.target}]
    ambiguous = [link for link in unsure if doubt.ambiguous & {link.subject, link.target}]
    findings += unchecked(drawing, ambiguous, doubt.ambiguous)
    sure = [link for link in palette.relationships if link not in unsure]
    return replace(drawing, palette=replace(palette, relationships=sure)), findings


def _unchecked_relationship(finding: Finding) -> Span | None:
    """Return where an unchecked relationship is declared, so that it is reported once and not for each frame."""
    return finding.notes[-1][0] if finding.rule == "unchecked" else None
