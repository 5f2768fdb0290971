"""Checking one image: its bare pixels, what the project requires of it, and its tokens against a palette."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

from pxl.diagnostics import Finding, PxlError, Remark, Span, deduplicate_findings, xy
from pxl.geometry.mask import Box, Mask
from pxl.rules.artwork import Artwork, Requirements
from pxl.rules.bitmap import Bitmap, frames_alike, with_other_frames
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

_ABOUT_EYES = ("lost_anchor", "not_contained", "not_paired", "lost_detail", "hole")  # The gravest is first.
_ABOUT_SIZE = ("wrong_size", "frame_size")
_OLD_PALETTES = "palettes/"  # In version 0.2.0, `pxl init` wrote the palettes that it guessed to this folder.
_EYE_REACH = 2  # Findings whose boxes overlap when grown by this many pixels are about the same eye.
_MOST_PIXELS_OF_EYE = 32


class ArtworkCheck:
    def __init__(self, file: ImageFile, reader: ImageReader, inspection: Inspection) -> None:
        self._file = file
        self._reader = reader
        self._inspection = inspection
        config = reader.workspace.config(file.path)
        self._is_in_project = bool(config.root)
        self._settings = config.artwork(file.path)
        self._demands = config.demands(file.path)  # The settings, without those that `pxl init` only inferred.
        self._options = options_for(reader.workspace, file.path, reader.options)
        self._label_file = reader.workspace.characters(reader.options).label_file(file.path)
        # `reader.options` holds only the flags. `_options` has the image's settings as well.
        self._has_palette_from_settings = self._options.palette and not reader.options.palette

    def run(self, change: Change | None) -> None:
        """Check the image, and add what is found to the inspection."""
        inspection = self._inspection
        self._select_default_rules()
        has_declared_tokens = self._options.palette or self._label_file
        needs_tokens = has_declared_tokens or inspection.selection.needs_roles
        is_layout_set = "size" in self._settings or "sequence" in self._settings
        is_layout_known = self._label_file or (self._options.palette and is_layout_set)
        if needs_tokens and not is_layout_known:
            # Read it again with hints, which tell the user if it looks like a sheet that should be cut.
            self._file = self._reader.read(self._file.path, hints=True)
        image = self._file.image
        inspection.remarks += [remark for remark in image.remarks if remark.kind == "hint"]
        if not image.lost:  # `lost` counts the pixels outside the cells, which `_outside_cells` reports instead.
            inspection.remarks += [remark for remark in image.remarks if remark.kind == "loss"]
        earlier = self._earlier_version(change) if change else None

        findings = list(_outside_cells(self._file))
        drawings: Sequence[Drawing] = ()
        if needs_tokens:
            asset = self._with_tokens()
            findings += self._token_findings(asset)
            inspection.remarks += unsure_remarks(asset)
            drawings = asset.drawings if has_declared_tokens else ()  # Requirements do not apply to guessed tokens.
        else:
            inspection.checked.sprites += len(self._file.sprites)
        has_requirements = _requirements(self._settings) != Requirements()
        if has_requirements:
            findings += self._requirement_findings(drawings, earlier)
        if inspection.selection.has_rules_for("pixels", "frames"):
            findings += self._pixel_findings(earlier)
            has_size_warning = any(finding.rule in _ABOUT_SIZE and not finding.is_note for finding in findings)
            if earlier and not has_size_warning:
                findings += earlier.canvas_findings(self._file)
        elif not needs_tokens and not has_requirements:
            inspection.checked.no_rules += 1  # The summary counts this image as skipped.

        index_of: dict[str | None, int] = {sprite.name: index for index, sprite in enumerate(self._file.sprites)}
        # A finding on the whole image has no sprite, and counts as being on frame 0.
        findings = [finding for finding in findings if not self._ignores(finding.rule, index_of.get(finding.sprite, 0))]
        findings = [self._softened(finding) for finding in findings]
        findings = deduplicate_findings(findings, fault_of=_span_of_unchecked_link)
        inspection.findings += map(self._file.as_stored, _one_for_each_eye(findings, inspection.selection))

    def _select_default_rules(self) -> None:
        """An image with no palette, no labels in a project and no selected rules gets the recommended rules."""
        selection = self._inspection.selection
        has_own_checks = self._options.palette or (self._label_file and self._is_in_project) or selection.select
        # Users switch the default rules off by ignoring the rule that is called "unchecked".
        is_wanted = selection.is_on("unchecked") and not self._ignores("unchecked", frame_index=0)
        if is_wanted and not has_own_checks:
            self._inspection.selection = replace(selection, select=RECOMMENDED)

    def _earlier_version(self, change: Change) -> Earlier | None:
        path = self._file.path
        try:
            data = change.old_content(path)
            return Earlier(self._reader.read_version(path, data), self._reader, change) if data else None
        except PxlError as error:
            text = f"it was not compared with its last version: {error.finding(self._file.span).with_remedy}"
            self._inspection.remarks.append(Remark(text, "warning", file=str(path)))
            return None

    def _with_tokens(self) -> Asset:
        """Return the image with a token for each pixel."""
        workspace, path, image = self._reader.workspace, self._file.path, self._file.image
        has_only_palette = self._options.palette and not self._label_file
        choices = Choices(self._reader.options, analyze=not has_only_palette)
        if self._label_file:  # Stored labels need none of the character's other images, so those are not read.
            character = Character(self._label_file.name, (path,), self._label_file)
            return image_asset(path, image, label_together(workspace, [(path, image)], character, choices))
        return image_asset(path, image, label_with_character(workspace, path, image, choices))

    def _token_findings(self, asset: Asset) -> Iterator[Finding]:
        """Check the image's tokens: against its palette, their relationships, and from frame to frame."""
        file, inspection = self._file, self._inspection
        if given_palette := asset.origins.given:
            inspection.check_palette(given_palette)
        elif inspection.selection.is_on("similar_colors"):
            yield from similar_colors(replace(asset.drawings[0].palette, span=file.span))  # All frames share it.
        is_missing_from_labels = bool(self._label_file) and not self._reader.workspace.label_files.mentioning(file.path)
        # A palette that `pxl init` 0.2.0 guessed may disagree with today's guesses, so those give only notes.
        is_palette_guessed = self._has_palette_from_settings and self._settings["palette"].startswith(_OLD_PALETTES)
        for index, sprite in enumerate(file.sprites):
            drawing, findings = _checkable(asset, index, is_missing_from_labels=is_missing_from_labels)
            guessed_tokens = asset.origins.doubts[drawing.name].guessed
            drawing_findings = inspection.drawing_findings(drawing)
            if is_palette_guessed and guessed_tokens:
                findings += _as_notes_if_guessed(drawing_findings, drawing, guessed_tokens)
            else:
                findings += drawing_findings
            for finding in findings:
                yield _on_sheet(finding, asset, sprite, index)
        frame_index_of = {sprite.name: sprite.frame for sprite in file.sprites}
        for animation in asset.animations:
            for finding in inspection.selection.run("animation", animation):
                yield replace(finding, frame=frame_index_of.get(finding.sprite or ""))

    def _requirement_findings(self, drawings: Sequence[Drawing], earlier: Earlier | None) -> Iterator[Finding]:
        """Check the image against its settings. A setting that `pxl init` only inferred gives just a note."""
        file, selection = self._file, self._inspection.selection
        numbered_paths = self._reader.sequence(file.path)
        artwork = Artwork(
            span=file.span,
            size=file.image.stored_size,
            pictures=file.pictures,
            cells=file.sprites,
            drawings=drawings,
            frame_count=len(numbered_paths) if file.is_one_sprite else len(file.sprites),
            first_frame=Span.of_file(numbered_paths[0]) if file.is_one_sprite else file.span,
            metadata=file.image.picture.metadata,
        )
        warnings = selection.run("artwork", artwork, _requirements(self._demands))
        yield from warnings
        if "inferred" not in self._settings:
            return
        reported_rules = {finding.rule for finding in warnings}
        for finding in selection.run("artwork", artwork, _requirements(self._settings)):  # Now with inferred ones too.
            if finding.rule not in reported_rules:
                # Existing art that was put on another canvas is probably a slip, so that stays a warning.
                is_slip = finding.rule == "wrong_size" and earlier and earlier.is_resized(file)
                yield replace(finding, is_note=not is_slip)

    def _pixel_findings(self, earlier: Earlier | None) -> Iterator[Finding]:
        selection = self._inspection.selection
        for sprite in _sprites_with_other_frames(self._file, self._reader, self._options.sequence):
            if self._label_file:
                self._reader.add_character_facts(sprite, self._label_file)
            yield from earlier.compared_findings(sprite, selection) if earlier else selection.check_pixels(sprite)
            sprite.other_frames = ()  # Otherwise each cached file would keep all the files before it in memory.

    def _softened(self, finding: Finding) -> Finding:
        """Make `off_palette` a note if the palette was inferred. Drop a fix that paints over a labelled colour."""
        is_palette_inferred = self._has_palette_from_settings and "palette" not in self._demands
        if finding.rule == "off_palette" and is_palette_inferred:
            return replace(finding, is_note=True)
        if finding.fix and self._label_file:
            pixels = self._file.pictures[finding.frame or 0].pixels  # In a still image, `frame` is None.
            painted_over = {tuple(pixels[y, x].tolist()) for x, y, _ in finding.fix.pixels}
            if painted_over.intersection(self._label_file.token_colors.values()):
                return replace(finding, fix=None)
        return finding

    def _ignores(self, rule: str, frame_index: int) -> bool:
        """Whether the image's `ignore` setting covers this frame. For each rule it lists frames, or has "all"."""
        ignored = self._settings.get("ignore", {})
        frame_lists = [ignored.get(rule, [])]
        if rule in RECOMMENDED:
            frame_lists.append(ignored.get("recommended", []))
        return any(isinstance(frames, str) or frame_index in frames for frames in frame_lists)  # A str is "all".


def _outside_cells(file: ImageFile) -> Iterator[Finding]:
    if file.image.lost:
        sheet = file.pictures[0]
        outside = sheet.alpha > 0
        for box in file.image.layout.cells:
            outside[box.slices] = False
        message = f"art between or beyond the cells is left out: {sheet.describe(Mask.of(outside))}"
        yield sheet.finding("cell_mismatch", Mask.of(outside), message, "enlarge the canvas, or correct the grid")


def _one_for_each_eye(findings: Sequence[Finding], selection: Selection) -> Iterator[Finding]:
    """An eye that is lost or has slipped may break several rules. Only the gravest of those is reported."""
    about_eyes = []
    for finding in findings:
        if finding.rule in _ABOUT_EYES and 0 < len(finding.pixels) <= _MOST_PIXELS_OF_EYE:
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


def _sprites_with_other_frames(file: ImageFile, reader: ImageReader, is_sequence: bool | None) -> Iterator[Bitmap]:
    """Yield each sprite, with its `other_frames` set. `is_sequence` is None if no setting says either way."""
    if is_sequence is False:
        yield from file.sprites
    elif file.is_one_sprite:
        sprite = file.sprites[0]
        sprite.other_frames = frames_alike(sprite, reader.nearby_frames(file.path), is_animation=bool(is_sequence))
        yield sprite
    else:
        is_animated_file = len(file.pictures) > 1
        for frames in file.possible_animations():
            yield from with_other_frames(frames, is_animation=bool(is_sequence) or is_animated_file)


def _requirements(settings: Mapping[str, Any]) -> Requirements:
    values = {field.name: settings[field.name] for field in fields(Requirements) if field.name in settings}
    for key in values.keys() & {"multiple_of", "tile"}:
        values[key] = parse_size(str(values[key]))
    if sizes := values.get("size"):
        sizes = sizes if isinstance(sizes, list) else [sizes]
        values["size"] = [parse_size(str(size)) for size in sizes]
    return Requirements(**values)


def _on_sheet(finding: Finding, asset: Asset, sprite: Bitmap, index: int) -> Finding:
    """Move a finding's pixels from the drawing of the frame at `index` to where they lie in the whole image."""
    notes = finding.notes
    if asset.layout.cells:
        notes = ((finding.span, f"this cell begins at {xy(sprite.origin)} of the sheet"), *notes)
    pixels = finding.pixels
    if sheet_data := asset.layout.stated:  # A data file beside the sheet may say that the cell is trimmed or turned.
        pixels = tuple(sheet_data.frames[index].in_cell(point) for point in pixels)
    left, top = sprite.origin
    pixels = tuple((x + left, y + top) for x, y in pixels)
    return replace(finding, pixels=pixels, origin=sprite.origin, notes=notes, frame=sprite.frame)


def _as_notes_if_guessed(findings: Iterable[Finding], drawing: Drawing, tokens: frozenset[str]) -> Iterator[Finding]:
    """Make a note of each finding that rests on one of `tokens`, whose pixels were only guessed."""
    doubtful_spans = set()  # Where the doubtful relationships are declared. A finding's `notes` point there.
    for link in drawing.palette.relationships:
        # Whether a token lies inside another depends on the tokens round it too, so any guess puts that in doubt.
        if link.subject in tokens or link.target in tokens or link.type is Relation.CONTAINED_WITHIN:
            doubtful_spans.add(link.span)
    for finding in findings:
        rests_on_guess = any(span in doubtful_spans for span, _ in finding.notes)
        yield replace(finding, is_note=True) if rests_on_guess else finding


def _checkable(asset: Asset, index: int, *, is_missing_from_labels: bool) -> tuple[Drawing, list[Finding]]:
    """Return a frame without the relationships that cannot be checked on it, and the findings of reading it."""
    drawing = asset.drawings[index]
    palette = drawing.palette
    doubt = asset.origins.doubts[drawing.name]
    findings = list(off_palette(drawing, asset.origins.given)) if asset.origins.given else []  # `given` is a palette.
    # If a file is not yet in the label file and shows no eye at all, it is taken for a blink.
    is_blink = is_missing_from_labels and all(part_of(token) != "eye" for token in drawing.drawn)
    if not is_blink:
        findings += lost_anchor(drawing, doubt.lost, doubt.retouched)
    skipped = doubt.unchecked | doubt.lost.keys()  # These are the tokens whose pixels are not known.
    if not skipped:
        return drawing, findings
    present = {*drawing.drawn, *skipped}
    links_by_token = palette.placements  # These are the relationships about shapes: all but `derives-from`.
    shape_links = dict.fromkeys(link for links in links_by_token.values() for link in links)
    relevant_links = [link for link in shape_links if link.subject in present]
    unsure = [link for link in relevant_links if link.subject in skipped or link.target in skipped]
    # The user is told only of links whose tokens the given palette cannot tell apart.
    ambiguous = [link for link in unsure if doubt.ambiguous & {link.subject, link.target}]
    findings += unchecked(drawing, ambiguous, doubt.ambiguous)
    sure = [link for link in palette.relationships if link not in unsure]
    return replace(drawing, palette=replace(palette, relationships=sure)), findings


def _span_of_unchecked_link(finding: Finding) -> Span | None:
    """Return where an unchecked relationship is declared, so that it is reported once and not for each frame."""
    if finding.rule != "unchecked":
        return None
    declaration, _text = finding.notes[-1]  # The last of this rule's notes points at the relationship.
    return declaration
