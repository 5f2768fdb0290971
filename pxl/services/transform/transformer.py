"""A file in, changed files out: the work that `pxl scale`, `rotate` and `recolor` share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from pxl.diagnostics import Finding, PxlError, Remark, Span, has_error, quoted
from pxl.formats.images import LAYERED_SUFFIXES
from pxl.rules.selection import Selection
from pxl.semantics.asset import Asset
from pxl.services.batch import Batch, Run, save_pictures
from pxl.services.export import OUTPUT_SUFFIXES, encode, own_suffix
from pxl.services.lookup import only, readable_assets, unknown_name
from pxl.services.report import Output, Report
from pxl.services.transform.lookalikes import mapping_alike
from pxl.services.transform.recolor import Recoloring
from pxl.services.transform.resize import Rotation, Scaling
from pxl.services.writer import Destination, is_among
from pxl.workspace.discovery import ART_SUFFIXES, Input, is_source
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.loader import load
from pxl.workspace.workspace import Workspace


class Change(Protocol):
    @property
    def label(self) -> str:
        """What a result that lies beside its input has at the end of its name."""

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
    sheet: Path | None = None  # For a picture of the recolourings, to judge them by.


def transform_paths(
    workspace: Workspace, paths: Sequence[Path], changes: Sequence[Change], options: TransformOptions, run: Run
) -> Report[None]:
    """With several changes, each result has the label of its change in its name."""
    batch = Batch(workspace, paths, ART_SUFFIXES, run)
    batch.join_sequences(options.images)
    if not (options.destination.file or options.destination.folder):
        batch.inputs = _without_results(batch.inputs, changes)
    recolorings = [change for change in changes if isinstance(change, Recoloring)]
    examples = recolorings[0].like.files if recolorings and recolorings[0].like else ()
    # The recoloured example often lies among the frames, and is a result already.
    batch.inputs = [source for source in batch.inputs if not is_among(source.path, examples[1:])] or batch.inputs
    options.destination.check(OUTPUT_SUFFIXES, len(batch.inputs))
    if len(batch.inputs) > 1:
        changes = _for_batch(changes, readable_assets(workspace, batch.inputs, options.images, analyze=True))
        changes = [_mapping_alike(change, batch.inputs, options.images) for change in changes]
    job = _Transformer(workspace, changes, options, is_only_input=len(batch.inputs) == 1)
    named = options.destination.file
    # With --force the results may replace their inputs, so the sheet is drawn first.
    sheet = _sheet(workspace, batch.inputs, changes, options)
    report = batch.run(job, worth=30, also_read=[options.images.parent, *examples], named=named, makes_copies=True)
    if not (report.outputs or report.failed):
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
    if not options.sheet:
        return None
    from pxl.services.transform.variant_sheet import variant_sheet

    variants = {change.label.lstrip("_"): change for change in changes if isinstance(change, Recoloring)}
    return variant_sheet(workspace, [(source.path, variants) for source in inputs], options.images, options.sheet)


def _without_results(inputs: Sequence[Input], changes: Sequence[Change]) -> list[Input]:
    """A folder holds the results of the last run beside their inputs. They are made again, and are no inputs."""
    results = {one.path.parent / (one.stem + change.label) for one in inputs for change in changes}
    return [one for one in inputs if one.is_named or one.path.parent / one.stem not in results]


def _mapping_alike(change: Change, inputs: Sequence[Input], images: ImageOptions) -> Change:
    return mapping_alike(change, inputs, images) if isinstance(change, Recoloring) and change.onto else change


def _for_batch(changes: Sequence[Change], assets: Iterator[Asset]) -> Sequence[Change]:
    """A part may be missing from some files. A name that none has is a slip, and stops the batch before its work."""
    recolorings = [change for change in changes if isinstance(change, Recoloring)]
    if not recolorings:
        return changes
    recolorings[0].check_names(assets)
    return [replace(change, allows_missing=True) for change in recolorings]


def all_findings(asset: Asset) -> list[Finding]:
    """With what reading an image left out, such as pixels outside its cells, which is lost from any result."""
    losses = [remark.text for remark in asset.remarks if remark.kind == "loss"]
    return [*asset.findings, *(Finding("lost_promise", Span.of_file(asset.path), text) for text in losses)]


def other_remarks(asset: Asset) -> list[Remark]:
    return [remark for remark in asset.remarks if remark.kind != "loss"]


@dataclass
class _Transformer:
    workspace: Workspace
    changes: Sequence[Change]
    options: TransformOptions
    is_only_input: bool

    def __call__(self, source: Input) -> Report[None]:
        report, findings, name = Report(None), list[Finding](), self.options.sprite
        selection = Selection(strict=self.options.strict).under(self.workspace.config(source.path).selection)
        with report.catching(source.path):
            asset = self._load(source.path, selection)
            if name is not None:
                if not self.is_only_input and name not in asset.names:
                    return report
                asset = only(asset, name)
            findings += asset.findings
            if not has_error(findings):
                report.outputs = list(self._outputs(source, asset, findings, report.remarks))
        # A loss that several variants share is told once.
        distinct = {(str(finding), finding.sprite): finding for finding in findings}
        report.findings[:0] = selection.sifted(distinct.values())
        if report.failed:
            report.outputs = []
        return report

    def _load(self, path: Path, selection: Selection) -> Asset:
        if enlargements := [
            one for one in self.changes if isinstance(one, Scaling | Rotation) and one.may_enlarge and one.needs_roles
        ]:
            self._check_limits(path, enlargements)
        keeps_roles = (self.options.destination.suffix or path.suffix.lower()) in (".pxl", *LAYERED_SUFFIXES)
        analyze = any(change.needs_roles for change in self.changes) or keeps_roles or selection.strict
        return load(self.workspace, path, self.options.images, analyze=analyze)

    def _check_limits(self, path: Path, changes: Sequence[Scaling | Rotation]) -> None:
        """Before an image is analysed, which is most of the work."""
        if not is_source(path):
            asset = load(self.workspace, path, self.options.images, analyze=False)
            if self.options.sprite in asset.names:
                asset = only(asset, str(self.options.sprite))
            for change in changes:
                change.check_limits(asset)

    def _outputs(self, source: Input, asset: Asset, findings: list[Finding], remarks: list[Remark]) -> Iterator[Output]:
        suffix = self.options.destination.suffix or own_suffix(asset)
        if self.options.indexed and not self.options.destination.suffix and suffix in (".pxl", ".webp"):
            suffix = ".png"
        for change in self.changes:
            made = change(asset)
            if not (made.drawings or (made.layout.text and made.palettes and suffix == ".pxl")):
                if self.is_only_input:
                    raise PxlError("this file has no sprite")
                return
            findings += all_findings(made)
            remarks += [remark for remark in other_remarks(made) if remark not in remarks]
            files = encode(made, suffix, Report(None, findings, remarks), indexed=self.options.indexed)
            for name, data in files:
                target = self._target(source, change, name, suffix, is_only_file=len(files) == 1)
                yield Output(target, data, f"{quoted(name)} of {source.path}" if name else str(source.path))

    def _target(self, source: Input, change: Change, name: str, suffix: str, is_only_file: bool) -> Path:
        destination, stem, sprite = self.options.destination, source.stem, self.options.sprite
        label = change.label if len(self.changes) > 1 else ""
        parts = ([] if is_only_file else [name]) + ([label.lstrip("_")] if label else [])
        if source.frames and name:  # The number stays at the end, so that the results are a sequence too.
            number = name.removeprefix(stem) if name.startswith(stem) else f"_{name}"
            title = stem + label + number if label else name
            if destination.file:
                title = (label + number).lstrip("_")
            return destination.path(source, title, suffix, beside=stem + change.label + number, is_alone=False)
        title = "_".join(parts) if destination.file else (name or stem) + label
        beside = (f"{stem}_{sprite}" if sprite else stem) + change.label
        return destination.path(source, title, suffix, beside=beside, is_alone=not parts)
