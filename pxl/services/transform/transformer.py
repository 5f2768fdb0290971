"""A file in, changed files out: the work that `pxl scale`, `rotate` and `recolor` share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from pxl.diagnostics import Finding, PxlError, Remark, has_error, quoted
from pxl.formats.images import LAYERED_SUFFIXES
from pxl.rules.selection import Selection
from pxl.semantics.asset import Asset
from pxl.services.batch import Batch, Run, save_pictures
from pxl.services.export import OUTPUT_SUFFIXES, encode, own_suffix
from pxl.services.lookup import only, readable_assets, unknown_name
from pxl.services.report import Output, Report, all_findings, other_remarks
from pxl.services.transform.lookalikes import with_shared_mappings
from pxl.services.transform.recolor import Recoloring
from pxl.services.transform.resize import Rotation, Scaling
from pxl.services.writer import Destination, is_among
from pxl.workspace.discovery import ART_SUFFIXES, Input, is_source
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.loader import load
from pxl.workspace.workspace import Workspace

_INPUTS_PER_WORKER = 30  # This many inputs take about as long as starting a worker process.


class Change(Protocol):
    @property
    def label(self) -> str:
        """The ending that is added to the name of a result that is saved beside its input."""

    @property
    def needs_roles(self) -> bool: ...

    def __call__(self, asset: Asset) -> Asset: ...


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
    """Apply each change to each input, and write the results. With several changes, a result's name has its label."""
    batch = Batch(workspace, paths, ART_SUFFIXES, run)
    batch.join_sequences(options.images)
    if not (options.destination.file or options.destination.folder):
        batch.inputs = _without_earlier_results(batch.inputs, changes)
    recolorings = [change for change in changes if isinstance(change, Recoloring)]
    example_files = recolorings[0].like.files if recolorings and recolorings[0].like else ()
    # The example's second file is recoloured already, so it is skipped unless it is the only input.
    other_inputs = [source for source in batch.inputs if not is_among(source.path, example_files[1:])]
    batch.inputs = other_inputs or batch.inputs
    options.destination.check(OUTPUT_SUFFIXES, len(batch.inputs))
    if recolorings and len(batch.inputs) > 1:
        changes = _for_many_files(workspace, recolorings, batch.inputs, options.images)
    job = _Transformer(workspace, changes, options, is_only_input=len(batch.inputs) == 1)
    # With --force the results may replace their inputs, so the sheet is drawn first.
    sheet = _sheet(workspace, batch.inputs, changes, options)
    also_read = [options.images.parent, *example_files]
    named = options.destination.file
    report = batch.run(job, items_per_worker=_INPUTS_PER_WORKER, also_read=also_read, named=named, makes_copies=True)
    if not (report.outputs or report.failed):  # No input had the sprite that was asked for.
        known = [name for asset in readable_assets(workspace, batch.inputs, options.images) for name in asset.names]
        raise unknown_name("sprite", options.sprite, known, paths)
    if sheet and report.outputs:
        save_pictures(sheet, workspace, report.inputs, run.force)
        run.listener(sheet)
        report.add(sheet)
    return report


def _sheet(
    workspace: Workspace, inputs: Sequence[Input], changes: Sequence[Change], options: TransformOptions
) -> Report[None] | None:
    """Draw every input in every recolouring on one picture, if the options ask for that."""
    if not options.sheet:
        return None
    from pxl.services.transform.variant_sheet import variant_sheet

    variants = {change.label.lstrip("_"): change for change in changes if isinstance(change, Recoloring)}
    return variant_sheet(workspace, [(source.path, variants) for source in inputs], options.images, options.sheet)


def _without_earlier_results(inputs: Sequence[Input], changes: Sequence[Change]) -> list[Input]:
    """Leave out the files that an earlier run saved beside their inputs, unless the user named them."""
    results = {source.path.parent / (source.stem + change.label) for source in inputs for change in changes}
    return [source for source in inputs if source.is_named or source.path.parent / source.stem not in results]


def _for_many_files(
    workspace: Workspace, recolorings: Sequence[Recoloring], inputs: Sequence[Input], images: ImageOptions
) -> list[Recoloring]:
    """Prepare recolourings for several inputs. A part may be missing from some, but it is an error if all lack it."""
    recolorings[0].check_names(readable_assets(workspace, inputs, images, analyze=True))
    lenient = [replace(recoloring, allows_missing=True) for recoloring in recolorings]
    return [with_shared_mappings(change, inputs, images) if change.onto else change for change in lenient]


@dataclass
class _Transformer:
    workspace: Workspace
    changes: Sequence[Change]
    options: TransformOptions
    is_only_input: bool

    def __call__(self, source: Input) -> Report[None]:
        """Apply every change to one input. If there is any error, the report has no outputs."""
        report = Report(None)
        findings: list[Finding] = []
        sprite = self.options.sprite
        selection = Selection(strict=self.options.strict).over_project(self.workspace.config(source.path).selection)
        with report.catching(source.path):
            asset = self._load(source.path, selection)
            if sprite is not None:
                if not self.is_only_input and sprite not in asset.names:
                    return report
                asset = only(asset, sprite)
            findings += asset.findings
            if not has_error(findings):
                report.outputs = list(self._outputs(source, asset, findings, report.remarks))
        # A loss that several variants share is reported once.
        distinct = {(str(finding), finding.sprite): finding for finding in findings}
        report.findings = [*selection.findings_to_report(distinct.values()), *report.findings]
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
        if self.options.sprite in asset.names:
            asset = only(asset, str(self.options.sprite))
        for change in enlargements:
            change.check_limits(asset)

    def _outputs(self, source: Input, asset: Asset, findings: list[Finding], remarks: list[Remark]) -> Iterator[Output]:
        """Yield the files for each change of one input. Add what the changes report to `findings` and `remarks`."""
        suffix = self.options.destination.suffix or own_suffix(asset)
        if self.options.indexed and not self.options.destination.suffix and suffix in (".pxl", ".webp"):
            suffix = ".png"  # The input's own format cannot hold indexed colours.
        for change in self.changes:
            result = change(asset)
            is_palette_source = result.layout.text and result.palettes and suffix == ".pxl"
            if not (result.drawings or is_palette_source):
                if self.is_only_input:
                    raise PxlError("this file has no sprite")
                return
            findings += all_findings(result)
            remarks += [remark for remark in other_remarks(result) if remark not in remarks]
            files = encode(result, suffix, Report(None, findings, remarks), indexed=self.options.indexed)
            for name, data in files:
                path = self._output_path(source, change, name, suffix, is_only_file=len(files) == 1)
                yield Output(path, data, f"{quoted(name)} of {source.path}" if name else str(source.path))

    def _output_path(self, source: Input, change: Change, name: str, suffix: str, is_only_file: bool) -> Path:
        """Return the path for one result. `name` is its sprite's name, or is empty if the file holds all sprites.

        The destination chooses between two names: `title` if the user gave an output, and otherwise `beside`.
        """
        destination = self.options.destination
        label = change.label if len(self.changes) > 1 else ""
        if source.frames and name:
            return self._numbered_output_path(source, change, name, suffix, label)
        distinguishers = [] if is_only_file else [name]
        if label:
            distinguishers.append(label.lstrip("_"))
        title = "_".join(distinguishers) if destination.file else (name or source.stem) + label
        stem = f"{source.stem}_{self.options.sprite}" if self.options.sprite else source.stem
        return destination.path(source, title, suffix, default_stem=stem + change.label, is_alone=not distinguishers)

    def _numbered_output_path(self, source: Input, change: Change, name: str, suffix: str, label: str) -> Path:
        """Return the path for one frame of numbered files. The number stays last, so the results are a sequence too."""
        destination = self.options.destination
        number = name.removeprefix(source.stem) if name.startswith(source.stem) else f"_{name}"
        if destination.file:
            title = (label + number).lstrip("_")
        elif label:
            title = source.stem + label + number
        else:
            title = name
        return destination.path(source, title, suffix, default_stem=source.stem + change.label + number, is_alone=False)
