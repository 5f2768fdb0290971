"""A file in, changed files out: the work that `pxl scale`, `rotate` and `recolor` share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pxl.diagnostics import Finding, PxlError, Remark, has_error, quoted
from pxl.formats.images import LAYERED_SUFFIXES
from pxl.rules.selection import Selection
from pxl.semantics.asset import Asset
from pxl.services.batch import Batch, Run, save_pictures
from pxl.services.export import OUTPUT_SUFFIXES, encode, own_suffix
from pxl.services.lookup import only, readable_assets, unknown_name
from pxl.services.report import Output, Report, all_findings, other_remarks, without_repeats
from pxl.services.transform.many_files import adapted_to_batch
from pxl.services.transform.recolor import Recoloring
from pxl.services.transform.resize import Rotation, Scaling
from pxl.services.writer import Destination, is_among
from pxl.workspace.discovery import ART_SUFFIXES, Input, is_source
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.loader import load
from pxl.workspace.workspace import Workspace

_INPUTS_PER_WORKER = 30  # This many inputs take about as long as starting a worker process.

Change = Scaling | Rotation | Recoloring


@dataclass(frozen=True)
class TransformOptions:
    images: ImageOptions = field(default_factory=ImageOptions)
    destination: Destination = field(default_factory=Destination)
    sprite: str | None = None
    strict: bool = False
    indexed: bool = False
    sheet: Path | None = None  # Where to save one picture that shows all the recolourings.


def transform_paths(
    workspace: Workspace, paths: Sequence[Path], changes: Sequence[Change], options: TransformOptions, run: Run
) -> Report[None]:
    """Apply each change to each input, and write the results. A result's name tells several changes apart."""
    batch = Batch(workspace, paths, ART_SUFFIXES, run)
    batch.join_sequences(options.images)
    if not (options.destination.file or options.destination.folder):
        batch.inputs = _without_earlier_results(batch.inputs, changes)
    recolorings = [change for change in changes if isinstance(change, Recoloring)]
    example = recolorings[0].like if recolorings else None  # All the recolourings follow the same example.
    example_files = example.files if example else ()
    # An example's files are BEFORE and AFTER. AFTER is recoloured already, and is skipped unless it is the only input.
    recolored_example = example_files[1:]
    other_inputs = [file for file in batch.inputs if not is_among(file.path, recolored_example)]
    batch.inputs = other_inputs or batch.inputs
    options.destination.check(OUTPUT_SUFFIXES, len(batch.inputs))
    if recolorings and len(batch.inputs) > 1:
        # A command never mixes recolourings with other changes, so none is lost here.
        changes = adapted_to_batch(recolorings, batch.inputs, options.images)
    job = _Transformer(workspace, changes, options, is_only_input=len(batch.inputs) == 1)
    # With --force the results may replace their inputs, so the sheet is drawn first.
    sheet = _sheet(workspace, batch.inputs, changes, options)
    also_read = [options.images.parent, *example_files]
    report = batch.run(
        job, items_per_worker=_INPUTS_PER_WORKER, also_read=also_read, named=options.destination.file, makes_copies=True
    )
    if not (report.outputs or report.failed):  # No input had the sprite that was asked for.
        known = [name for asset in readable_assets(workspace, batch.inputs, options.images) for name in asset.names]
        raise unknown_name("sprite", options.sprite, known, paths)
    if sheet and report.outputs:
        save_pictures(sheet, workspace, report.inputs, run.force)
        run.listener(sheet)  # This tells the caller of the sheet, as the batch did for each input.
        report.add(sheet)
    return report


def _sheet(
    workspace: Workspace, inputs: Sequence[Input], changes: Sequence[Change], options: TransformOptions
) -> Report[None] | None:
    """Draw every input in every recolouring on one picture, if the options ask for that."""
    if not options.sheet:
        return None
    from pxl.services.transform.variant_sheet import variant_sheet

    variants = {change.name_ending.lstrip("_"): change for change in changes if isinstance(change, Recoloring)}
    return variant_sheet(workspace, [(file.path, variants) for file in inputs], options.images, options.sheet)


def _without_earlier_results(inputs: Sequence[Input], changes: Sequence[Change]) -> list[Input]:
    """Leave out the files that an earlier run saved beside their inputs, unless the user named them."""
    results = {file.path.parent / (file.stem + change.name_ending) for file in inputs for change in changes}
    return [file for file in inputs if file.is_named or file.path.parent / file.stem not in results]


@dataclass
class _Transformer:
    workspace: Workspace
    changes: Sequence[Change]
    options: TransformOptions
    is_only_input: bool

    def __call__(self, file: Input) -> Report[None]:
        """Apply every change to one input. If there is any error, the report has no outputs."""
        report = Report(None)
        findings: list[Finding] = []
        sprite = self.options.sprite
        project_rules = self.workspace.config(file.path).selection
        selection = Selection(strict=self.options.strict).over_project(project_rules)
        with report.catching(file.path):
            asset = self._load(file.path, selection)
            if sprite is not None:
                if not self.is_only_input and sprite not in asset.names:  # Another input may have the sprite.
                    return report
                asset = only(asset, sprite)
            findings += asset.findings
            if not has_error(findings):
                report.outputs = list(self._outputs(file, asset, findings, report.remarks))
        report.findings = [*selection.findings_to_report(without_repeats(findings)), *report.findings]
        if report.failed:
            report.outputs = []
        return report

    def _load(self, path: Path, selection: Selection) -> Asset:
        """Load an input. An image is analysed only if a change, the output format or --strict needs its roles."""
        self._check_limits_early(path)
        output_suffix = self.options.destination.suffix or path.suffix.lower()
        output_keeps_roles = output_suffix in (".pxl", *LAYERED_SUFFIXES)
        analyze = any(change.needs_roles for change in self.changes) or output_keeps_roles or selection.strict
        return load(self.workspace, path, self.options.images, analyze=analyze)

    def _check_limits_early(self, path: Path) -> None:
        """Refuse a result that would be too large before the image is analysed, which is most of the work."""
        resizings = [change for change in self.changes if isinstance(change, Scaling | Rotation)]
        enlargements = [change for change in resizings if change.may_enlarge and change.needs_roles]
        if is_source(path) or not enlargements:
            return
        asset = load(self.workspace, path, self.options.images, analyze=False)
        if self.options.sprite and self.options.sprite in asset.names:
            asset = only(asset, self.options.sprite)
        for change in enlargements:
            change.check_limits(asset)

    def _outputs(self, file: Input, asset: Asset, findings: list[Finding], remarks: list[Remark]) -> Iterator[Output]:
        """Yield the files for each change of one input. Add what the changes report to `findings` and `remarks`."""
        suffix = self.options.destination.suffix or own_suffix(asset)
        if self.options.indexed and not self.options.destination.suffix and suffix in (".pxl", ".webp"):
            suffix = ".png"  # The input's own format cannot hold indexed colours.
        for change in self.changes:
            result = change(asset)
            edited_source = result.layout.text
            can_write_palettes = suffix == ".pxl" and edited_source and result.palettes
            if not result.drawings and not can_write_palettes:
                if self.is_only_input:
                    raise PxlError("this file has no sprite")
                return
            findings += all_findings(result)
            remarks += [remark for remark in other_remarks(result) if remark not in remarks]
            into_same_lists = Report(None, findings, remarks)  # What `encode` reports is added to the caller's lists.
            encoded = encode(result, suffix, into_same_lists, indexed=self.options.indexed)
            for name, data in encoded:
                path = self._output_path(file, change, name, suffix, is_only_file=len(encoded) == 1)
                origin = f"{quoted(name)} of {file.path}" if name else str(file.path)
                yield Output(path, data, origin)

    def _output_path(self, file: Input, change: Change, name: str, suffix: str, is_only_file: bool) -> Path:
        """Return the path for one result. `name` is its sprite's name, or is empty if the file holds all sprites."""
        destination = self.options.destination
        # A name is made for each case: `beside_input` for no `-o`, `in_folder` for `-o FOLDER`, and `file_name_ending`
        # for `-o FILE`. With `-o`, the name includes the change's ending only if there are several changes.
        ending = change.name_ending if len(self.changes) > 1 else ""
        if file.frames and name:  # The frame's number stays last, so that the results are a sequence too.
            # For the frame `walk_3`, the sequence's stem is `walk`, and the tail is `_3`.
            frame_tail = name.removeprefix(file.stem) if name.startswith(file.stem) else f"_{name}"
            beside_input = file.stem + change.name_ending + frame_tail
            in_folder = f"{file.stem}{ending}{frame_tail}" if ending else name
            file_name_ending = (ending + frame_tail).lstrip("_")
        else:
            stem = f"{file.stem}_{self.options.sprite}" if self.options.sprite else file.stem
            beside_input = stem + change.name_ending
            in_folder = (name or file.stem) + ending
            file_name_ending = ending.lstrip("_") if is_only_file else name + ending
        title = file_name_ending if destination.file else in_folder
        uses_exact_file_name = not file_name_ending  # Nothing is added to the name after `-o`.
        return destination.path(file, title, suffix, default_stem=beside_input, is_alone=uses_exact_file_name)
