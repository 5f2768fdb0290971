"""`pxl import`: artwork to source."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pxl.diagnostics import PxlError, Remark, UsageError, counted
from pxl.formats.files import errors_located_in
from pxl.formats.images import IMAGE_SUFFIXES, LAYERED_SUFFIXES
from pxl.labels.stored import map_in
from pxl.language.credit import credit_comment
from pxl.language.writer import Hints, palette_text, source_text
from pxl.rules.off_palette import off_palette
from pxl.semantics.asset import DEFAULT_CONFIDENCE, Asset
from pxl.semantics.palette import Palette, Role
from pxl.semantics.relations import Status, judge
from pxl.services.batch import Batch, Run
from pxl.services.export import encode, left_out_of_source
from pxl.services.moved_source import include_text
from pxl.services.report import Output, Report
from pxl.services.transform.sheet_layout import with_drawings
from pxl.services.update.import_comment import with_import_comment, with_imported_numbers
from pxl.services.writer import Destination
from pxl.workspace.discovery import SOURCE_SUFFIXES, Input, is_source
from pxl.workspace.image_assets import load_together
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.image_tokens import Choices
from pxl.workspace.loader import load
from pxl.workspace.workspace import Workspace


@dataclass(frozen=True)
class ImportOptions:
    images: ImageOptions = field(default_factory=ImageOptions)
    destination: Destination = field(default_factory=Destination)
    name: str | None = None
    analyze: bool = False
    confidence: float = DEFAULT_CONFIDENCE
    hints: bool = False  # Each inference's reason is written as a comment.
    as_map: bool = False
    update: bool = False
    palette_out: Path | None = None  # The file in which to write one palette that all the inputs share.


def import_paths(workspace: Workspace, paths: Sequence[Path], options: ImportOptions, run: Run) -> Report[None]:
    palette_out = options.palette_out
    batch = Batch(workspace, paths, IMAGE_SUFFIXES, run)
    batch.join_sequences(options.images)
    options.destination.check((*SOURCE_SUFFIXES, *LAYERED_SUFFIXES), len(batch.inputs))
    if options.update and options.destination.suffix in LAYERED_SUFFIXES:
        raise UsageError("it rewrites source, not an Aseprite file", "--update")
    needs_several_names = len(batch.inputs) > 1 and not palette_out
    is_name_empty = options.name == ""
    is_one_name_too_few = options.name is not None and needs_several_names
    if is_name_empty or is_one_name_too_few:
        raise UsageError("it must be a name, and there must be one input", "--name")
    if palette_out and (options.update or not is_source(palette_out)):
        raise UsageError("it must end in .pxl, and does not go with --update", "--palette-out")
    importer = _Importer(workspace, options, run.force)
    if palette_out:
        # With `at_once`, the job is called a single time for the whole batch.
        return batch.run(lambda _: importer.with_shared_palette(batch.inputs, palette_out), at_once=True)
    return batch.run(importer, items_per_worker=40)


@dataclass
class _Importer:
    workspace: Workspace
    options: ImportOptions
    force: bool

    def __call__(self, file: Input) -> Report[None]:
        options = self.options
        target = self._target(file)
        report = Report(None)
        with report.catching(file.path):
            if is_source(file.path):
                raise PxlError("this is source already", "`pxl render` draws it; `pxl import` reads images")
            if options.update and self.workspace.files.is_file(target):
                from pxl.services.update.updater import update_source

                return update_source(self.workspace, file.path, target, options.images, options.name, self.force)
            [asset] = self._load([file])
            asset = _with_own_palette(asset, options.name)
            self._add_source(asset, target, self._given_palette_reference(asset, target), report)
        return report

    def with_shared_palette(self, files: Sequence[Input], palette_path: Path) -> Report[None]:
        """Analyse all the inputs together, and write their palette into a file of its own."""
        report = Report(None)
        readable = []
        # An existing palette file stops the whole import, since the sprites would include a palette that is not theirs.
        if self.workspace.files.is_file(palette_path) and not self.force:
            advice = "use it with --palette, choose another --palette-out, or add --force"
            return report.fail(PxlError("this is an existing source, and was left as it is", advice), palette_path)
        for file in files:
            with report.catching(file.path):
                if len(files) > 1:  # Each file is tried alone first, so that a bad file does not stop the others.
                    load(self.workspace, file.path, self.options.images, analyze=False)
                readable.append(file)
        if not readable:
            return report
        assets = self._load(readable)
        shared = assets[0].drawings[0].palette  # All the drawings have the same palette.
        palette = replace(shared, name=self.options.name or palette_path.stem)
        text = palette_text(palette, self._hints(assets[0]))
        report.outputs.append(Output(palette_path, text.encode(), "the palette"))
        for file, asset in zip(readable, assets):
            if self.options.destination == Destination():  # Without `-o`, only the palette is written.
                report.remarks += [*asset.remarks, _summary(asset)]
            else:
                target = self._target(file)
                self._add_source(asset, target, include_text(palette_path, palette_name="", source=target), report)
        # Remarks become plain text, so that no command is offered for a single file. That would give another palette.
        if len(files) > 1:
            report.remarks = [Remark(text=str(remark), flags=()) for remark in report.remarks]
        return report

    def _target(self, file: Input) -> Path:
        destination = self.options.destination
        return destination.path(file, file.stem, destination.suffix or ".pxl")

    def _load(self, files: Sequence[Input]) -> list[Asset]:
        options = self.options
        choices = Choices(options.images, options.analyze or options.hints, options.confidence)
        return load_together(self.workspace, [file.path for file in files], choices, options.name)

    def _hints(self, asset: Asset) -> Hints:
        reasons = asset.origins.reasons if self.options.hints else {}
        return {subject: f"{confidence:.2f}: {reason}" for subject, (confidence, reason) in reasons.items()}

    def _given_palette_reference(self, asset: Asset, target: Path) -> str | None:
        """Return the reference by which the source can use the given palette, unless the import had to change it."""
        given = asset.origins.given
        if not given or asset.drawings[0].palette is not given:
            return None
        file = given.span.source.name
        is_builtin = file.startswith("@") and not self.workspace.files.is_file(file)
        if is_builtin:
            return file
        path = Path(file)
        return include_text(path, given.name, target) if is_source(path) and path != target else None

    def _add_source(self, asset: Asset, target: Path, included: str | None, report: Report[None]) -> None:
        """Add an asset's source, or its Aseprite file, to the report. `included` refers to a palette elsewhere."""
        with errors_located_in(asset.path):
            if target.suffix.lower() in LAYERED_SUFFIXES:
                # Without the original file and its layers, `encode` makes a layer for each part.
                bare_metadata = replace(asset.metadata, file_bytes=b"", layers=())
                [aseprite_file] = encode(replace(asset, metadata=bare_metadata), target.suffix.lower(), report)
                data = aseprite_file.data
            else:
                hints, as_map = self._hints(asset), self.options.as_map
                text = source_text(asset.drawings, asset.animations, hints=hints, included=included, as_map=as_map)
                text = with_import_comment(credit_comment(asset.metadata.credit) + text, asset)
                if asset.layout.cells or len(asset.drawings) > 1:
                    text = with_imported_numbers(text, range(len(asset.drawings)))
                data = text.encode()
                if lost := left_out_of_source(asset):
                    report.remarks.append(Remark(lost, "warning", file=str(asset.path)))
        report.outputs.append(Output(target, data, str(asset.path)))
        report.remarks += [*asset.remarks, _summary(asset)]
        if asset.origins.given:
            _compare_with_palette(asset, asset.origins.given, report)


def _with_own_palette(asset: Asset, name: str | None) -> Asset:
    """Drop the tokens that only other files of the asset's character use. A given palette is kept whole."""
    shared = asset.drawings[0].palette
    given = asset.origins.given
    # A copy of the given palette keeps its span, even if colours were added to it.
    uses_given_palette = given and shared.span is given.span
    if uses_given_palette:
        return asset
    drawn = {token for drawing in asset.drawings for token in drawing.drawn}
    used = {ancestor for token in drawn for ancestor in shared.ancestors(token)}
    palette = replace(
        shared,
        name=name or asset.stem,
        colors={token: color for token, color in shared.colors.items() if token in used},
        roles={token: role for token, role in shared.roles.items() if token in used},
        relationships=[link for link in shared.relationships if {link.subject, link.target} <= used],
    )
    drawings = {old: replace(old, palette=palette, flat=map_in(palette, old)) for old in asset.drawings}
    return replace(with_drawings(asset, drawings), origins=asset.origins)


def _compare_with_palette(asset: Asset, given: Palette, report: Report[None]) -> None:
    """Report the relationships that do not hold, and the first drawing that has colours outside the palette."""
    for drawing in asset.drawings:
        if findings := list(off_palette(drawing, given)):
            report.findings += findings
            break
    broken: set[str] = set()
    for drawing in asset.drawings:
        broken.update(str(link) for link in drawing.relationships if judge(drawing, link).status is Status.BROKEN)
    for link in sorted(broken):
        report.remarks.append(Remark(f'"{link}" does not hold in this picture', "warning", file=str(asset.path)))


def _summary(asset: Asset) -> Remark:
    drawings = asset.drawings
    palette = drawings[0].palette
    count = counted(len(drawings), "frame" if asset.animations else "sprite")
    size = " of {}x{}".format(*drawings[0].size) if len({drawing.size for drawing in drawings}) == 1 else ""
    drawn = {name for drawing in drawings for name in drawing.drawn}  # The palette may be that of many files.
    visible_colors = {color for name, color in palette.colors.items() if name in drawn and color[3] > 0}
    colors = counted(len(visible_colors), "colour")
    return Remark(f"{count}{size}, {colors}{_roles_summary(palette, drawn)}", file=str(asset.path))


def _roles_summary(palette: Palette, drawn: set[str]) -> str:
    """Count the roles and relationships of the drawn tokens, as in "; 1 boundary, 2 fill; 3 derives-from"."""
    roles = Counter(role for name, role in palette.roles.items() if name in drawn)
    links = Counter(link.type for link in palette.relationships if {link.subject, link.target} <= drawn)
    parts = [
        ", ".join(f"{roles[role]} {role}" for role in Role if roles[role]),
        ", ".join(f"{count} {kind}" for kind, count in links.items()),
    ]
    return "".join(f"; {part}" for part in parts if part)
