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
from pxl.rules.selection import RECOMMENDED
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
from pxl.workspace.image_assets import image_asset, reading_of, unsure_remarks
from pxl.workspace.image_options import parse_size
from pxl.workspace.image_reading import options_for
from pxl.workspace.image_tokens import Choices, read_together
from pxl.workspace.label_files import LabelFile

_ABOUT_EYES = ("lost_anchor", "not_contained", "not_paired", "lost_detail", "hole")
_OLD_PALETTES = "palettes/"  # Where the `pxl init` of 0.2.0 wrote what its own network had guessed.
_EYE_REACH, _LARGEST_EYE = 2, 32
Settings = Mapping[str, Any]  # An image's table under [artwork].


def check_artwork(file: ImageFile, reader: ImageReader, inspection: Inspection, change: Change | None) -> None:
    path = file.path
    config = reader.workspace.config(path)
    settings = config.artwork(path)
    options = options_for(reader.workspace, path, reader.options)
    ignored = settings.get("ignore", {})
    label_file = reader.workspace.characters(reader.options).label_file(path)
    # An image that nothing is asked of gets the rules that need no set-up.
    is_listed = options.palette or (label_file and config.root)
    is_bare = not (is_listed or inspection.selection.select)
    if is_bare and inspection.selection.is_on("unchecked") and not _is_ignored("unchecked", 0, ignored):
        inspection.selection = replace(inspection.selection, select=RECOMMENDED)
    has_tokens = bool(options.palette or label_file)
    needs_tokens = has_tokens or inspection.selection.needs_roles
    is_described = not settings.keys().isdisjoint({"size", "sequence"})  # Then no hint is needed of how to cut it.
    if needs_tokens and not label_file and not (is_described and options.palette):
        file = reader.read(path, hints=True)
    inspection.remarks += [remark for remark in file.image.remarks if remark.kind == "hint"]
    if not file.image.lost:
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
    wanted = _requirements(settings)
    if wanted != Requirements():
        artwork = _artwork(file, drawings, reader)
        demanded = inspection.selection.run("artwork", artwork, _requirements(config.demands(path)))
        findings += demanded
        if "inferred" in settings:
            unusual = inspection.selection.run("artwork", artwork, wanted)
            findings += _broken_habits(unusual, demanded, is_resized=bool(earlier and earlier.is_resized(file)))
    if inspection.selection.has("pixels", "frames"):
        for sprite in _sprites_with_other_frames(file, reader, options.sequence):
            if label_file:
                reader.add_character(sprite, label_file)
            selection = inspection.selection
            findings += earlier.compared_findings(sprite, selection) if earlier else selection.check_pixels(sprite)
            sprite.other_frames = ()  # Or each kept file would hold on to all those before it.
        is_told = any(finding.rule in ("wrong_size", "frame_size") and not finding.is_note for finding in findings)
        if earlier and not is_told:
            findings += earlier.canvas_findings(file)
    elif not needs_tokens and wanted == Requirements():
        inspection.checked.no_rules += 1
    if options.palette and not reader.options.palette and "palette" not in config.demands(path):
        findings = [replace(found, is_note=True) if found.rule == "off_palette" else found for found in findings]
    numbers = {sprite.name: index for index, sprite in enumerate(file.sprites)}
    kept = [found for found in findings if not _is_ignored(found.rule, numbers.get(found.sprite or "", 0), ignored)]
    if label_file:
        kept = [_sparing_labels(finding, file, label_file) for finding in kept]
    inspection.findings += map(
        file.as_stored, _one_for_each_eye(deduplicate_findings(kept, _unchecked_relationship), inspection)
    )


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


def _broken_habits(findings: Sequence[Finding], demanded: Sequence[Finding], *, is_resized: bool) -> Iterator[Finding]:
    """Nobody asked for what `pxl init` inferred, so breaking it is a note, unless old art got another canvas."""
    told = {finding.rule for finding in demanded}
    for finding in findings:
        if finding.rule not in told:
            yield replace(finding, is_note=not (is_resized and finding.rule == "wrong_size"))


def _with_tokens(file: ImageFile, label_file: LabelFile | None, reader: ImageReader, *, analyze: bool) -> Asset:
    """Stored labels need none of the character's other images, so a hook reads only the file that has changed."""
    choices = Choices(reader.options, analyze)
    if label_file:
        character = Character(label_file.name, (file.path,), label_file)
        reading = read_together(reader.workspace, [(file.path, file.image)], character, choices)
    else:
        reading = reading_of(reader.workspace, file.path, file.image, choices)
    return image_asset(file.path, file.image, reading)


def _one_for_each_eye(findings: Sequence[Finding], inspection: Inspection) -> Iterator[Finding]:
    """An eye that is lost or has slipped may break several rules. Only the gravest of those is reported."""
    about_eyes = []
    for finding in findings:
        if finding.rule in _ABOUT_EYES and 0 < len(finding.pixels) <= _LARGEST_EYE:
            about_eyes.append(finding)
        else:
            yield finding
    about_eyes.sort(key=lambda finding: (finding.is_note, _ABOUT_EYES.index(finding.rule)))
    reported: dict[str | None, list[Box]] = {}
    for finding in about_eyes:
        place = Box.around(finding.pixels).grown(_EYE_REACH)
        places = reported.setdefault(finding.sprite, [])
        if all((place & other).is_empty for other in places):
            yield finding
        if inspection.selection.is_on(finding.rule):
            places.append(place)


def _sparing_labels(finding: Finding, file: ImageFile, label_file: LabelFile) -> Finding:
    """A label file holds every colour that its art had, slips too. So those are reported, but never painted over."""
    if not finding.fix:
        return finding
    pixels = file.pictures[finding.frame or 0].pixels
    touched = {tuple(pixels[y, x].tolist()) for x, y, _ in finding.fix.pixels}
    return finding if touched.isdisjoint(label_file.token_colors.values()) else replace(finding, fix=None)


def _is_ignored(rule: str, number: int, ignored: Mapping[str, str | list[int]]) -> bool:
    entries = [ignored.get(rule, []), ignored.get("recommended", []) if rule in RECOMMENDED else []]
    return any(isinstance(frames, str) or number in frames for frames in entries)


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
    sizes = values.get("size")
    if sizes:
        values["size"] = [parse_size(str(size)) for size in (sizes if isinstance(sizes, list) else [sizes])]
    return Requirements(**values)


def _artwork(file: ImageFile, drawings: Sequence[Drawing], reader: ImageReader) -> Artwork:
    paths, metadata = reader.sequence(file.path), file.image.picture.metadata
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
    if asset.origins.given:
        inspection.check_palette(asset.origins.given)
    elif inspection.selection.is_on("similar_colors"):
        yield from similar_colors(replace(asset.drawings[0].palette, span=file.span))
    for index, sprite in enumerate(file.sprites):
        drawing, findings = _checkable(asset, index, is_new=is_new)
        guessed = asset.origins.doubts[drawing.name].guessed if has_old_palette else frozenset()
        findings += _as_notes_if_guessed(inspection.drawing_findings(drawing), drawing, guessed)
        for finding in findings:
            notes = finding.notes
            if asset.layout.cells:
                notes = ((finding.span, f"this cell begins at {xy(sprite.origin)} of the sheet"), *notes)
            stated = asset.layout.stated
            in_cell = map(stated.frames[index].in_cell, finding.pixels) if stated else finding.pixels
            pixels = tuple((x + sprite.origin[0], y + sprite.origin[1]) for x, y in in_cell)
            yield replace(finding, pixels=pixels, origin=sprite.origin, notes=notes, frame=sprite.frame)
    frames = {sprite.name: sprite.frame for sprite in file.sprites}
    for animation in asset.animations:
        for finding in inspection.selection.run("animation", animation):
            yield replace(finding, frame=frames.get(finding.sprite or ""))


def _as_notes_if_guessed(findings: Iterable[Finding], drawing: Drawing, guessed: frozenset[str]) -> Iterator[Finding]:
    """The network that made an old palette guessed otherwise, and that must not fail art which has not changed."""
    links = drawing.palette.relationships
    declared = {link.span for link in links if guessed & {link.subject, link.target}}
    # Whether a token lies inside another depends on its neighbours too.
    declared |= {link.span for link in links if guessed and link.type is Relation.CONTAINED_WITHIN}
    for finding in findings:
        rests_on_guess = any(span in declared for span, _ in finding.notes)
        yield replace(finding, is_note=True) if rests_on_guess else finding


def _checkable(asset: Asset, index: int, *, is_new: bool) -> tuple[Drawing, list[Finding]]:
    """A frame without the relationships that cannot be checked on it, and what reading it found."""
    drawing, origins = asset.drawings[index], asset.origins
    palette, doubt = drawing.palette, origins.doubts[drawing.name]
    findings = list(off_palette(drawing, origins.given)) if origins.given else []
    # A new file that shows no eye at all is a blink.
    if not is_new or any(part_of(token) == "eye" for token in drawing.drawn):
        findings += lost_anchor(drawing, doubt.lost, doubt.retouched)
    skipped = doubt.unchecked | doubt.lost.keys()
    if not skipped:
        return drawing, findings
    present = {*drawing.drawn, *skipped}
    placed = dict.fromkeys(link for links in palette.placements.values() for link in links)
    unsure = [link for link in placed if link.subject in present and skipped & {link.subject, link.target}]
    ambiguous = [link for link in unsure if doubt.ambiguous & {link.subject, link.target}]
    findings += unchecked(drawing, ambiguous, doubt.ambiguous)
    sure = [link for link in palette.relationships if link not in unsure]
    return replace(drawing, palette=replace(palette, relationships=sure)), findings


def _unchecked_relationship(finding: Finding) -> Span | None:
    """Where it is declared. One that cannot be checked is the palette's fault, and not that of each frame."""
    return finding.notes[-1][0] if finding.rule == "unchecked" else None
