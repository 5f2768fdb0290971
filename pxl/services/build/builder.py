"""One build, from `pxl.toml` to the output folder.

An asset is one file of art, or one sequence of numbered files. A target is an atlas at one size, or the sheets of
the animations. A key is a hash of all that a result depends on, so the result is current while its key is the same.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pxl.diagnostics import Finding, PxlError, Remark, listed, quoted
from pxl.formats.atlas.model import File
from pxl.formats.files import check_distinct
from pxl.services.atlas_parts import Part
from pxl.services.batch import Run, save_pictures
from pxl.services.build.companions import unknown_parts, unused_suffix
from pxl.services.build.output_folder import OutputFolder
from pxl.services.build.reader import NO_VARIANT
from pxl.services.build.sources import Sources, sibling_name
from pxl.services.build.state import SourceRecord, State, TargetRecord, digest, file_digest, key_of
from pxl.services.build.targets import AtlasTarget, Sizing, Target, check_folders, targets
from pxl.services.build.targets import open_project as open_project
from pxl.services.build.variants import Variant, unknown_subject
from pxl.services.report import Output, Report
from pxl.services.touchup.staleness import stale_touchups
from pxl.services.writer import is_among, stamped
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.project_art import SourceTable
from pxl.workspace.settings import Config


@dataclass
class Built:
    """What a build did, beside writing its outputs."""

    removed: list[Path] = field(default_factory=list)
    unchanged: list[Path] = field(default_factory=list)
    sources: int = 0
    read: int = 0  # How many of the sources were read, because the cache of the last build did not have them.
    inputs: set[Path] = field(default_factory=set)  # The sources and the files that they refer to, wherever they lie.
    folders: list[Path] = field(default_factory=list)  # The folders that were searched for sources.


def build(config: Config, run: Run, sheet: Path | None = None) -> Report[Built]:
    """Build the project. If anything fails, no output changes. With `run.force`, everything is made anew.

    If `sheet` is given, a picture of all the variants is saved at that path.
    """
    report = Report(Built(), list(config.selection.findings_to_report(config.findings)))
    with report.catching(config.source.name):
        if not report.failed:
            check_folders(config)
            if sheet and not config.get("variants"):
                raise PxlError("this project has no variants to draw on a sheet", "add a table such as [variants.red]")
            builder = _Builder(config, report, run)
            builder.build()
            if sheet and not report.failed:
                builder.draw_variants(sheet)
    # A fault in a shared palette comes up for every file that uses it, and at every size. Report it once.
    distinct = {(str(finding), finding.sprite): finding for finding in report.findings}
    report.findings = list(distinct.values())
    return report


class _Job(NamedTuple):
    """A target and the art that goes into it."""

    target: Target
    files: list[str]
    assets: list[str]  # The assets that the files belong to.
    imported: dict[str, str]  # Maps each image that has a source file beside it to that source file.

    @property
    def unimported(self) -> list[str]:
        """The assets that no source file can replace."""
        return [name for name in self.assets if name not in self.imported]


class _Builder:
    def __init__(self, config: Config, report: Report[Built], run: Run) -> None:
        self.config = config
        self.report = report
        self.run = run
        all_targets = list(targets(config))
        check_distinct((f"{target.name}.png", target.label) for target in all_targets)
        self.state = State(config)
        self.record = self.state.record
        self.output_folder = OutputFolder(config.out, self.state, run.force)
        if run.force:
            self.record.sources = {}
        self.sources = Sources(config, self.state, report.findings, report.data.inputs)
        report.data.folders = self.sources.folders
        self.jobs = [self._job_for(target) for target in all_targets]

    def _add_findings(self, findings: Iterable[Finding]) -> None:
        """Report these findings, except those that the project's settings switch off."""
        self.report.findings += self.config.selection.findings_to_report(findings)

    def _job_for(self, target: Target) -> _Job:
        table = target.table
        files = self.sources.matching(table.sources)
        # An empty atlas is more likely a mistake than a wish to delete the atlas.
        is_empty_atlas = isinstance(target, AtlasTarget) and not files
        if is_empty_atlas or self.config.get(*table.keys, "sources"):
            self._check_globs(table, is_error=is_empty_atlas)
        excluded = {*self.sources.matching(table.exclude), *self.sources.examples_remade_by_variants()}
        files = [name for name in files if name not in excluded]
        assets = list(dict.fromkeys(self.sources.asset_of[name] for name in files))
        return _Job(target, files, assets, self.sources.imported_images(assets))

    def _check_globs(self, table: SourceTable, *, is_error: bool) -> None:
        """Report each glob in the table's `sources` that matches no art."""
        for glob in table.sources:
            if self.sources.matching([glob]):
                continue
            message = f"no art in {quoted(self.config.src)} matches {quoted(glob)}"
            advice = 'globs count from the source folder, and "name/**" takes all that is in a folder'
            deep_glob = f"**/{glob}"
            if deep_matches := self.sources.matching([deep_glob]):
                advice = f"globs count from the source folder: write {quoted(deep_glob)} to take {deep_matches[0]}"
            rule = "unreadable_file" if is_error else "unknown_field"
            self._add_findings([Finding(rule, self.config.span_of(*table.keys, "sources"), message, advice)])

    def _key(self, job: _Job) -> str:
        # An image that its source file replaces is never loaded, so it has only its own key.
        asset_keys = [self.sources.key(name) or self.sources.own_key(name) for name in job.assets]
        return key_of(job.target, job.files, asset_keys)

    def _is_up_to_date(self, job: _Job) -> bool:
        last_build = self.record.targets.get(job.target.name)
        if self.run.force or not last_build or last_build.key != self._key(job):
            return False
        return all(file_digest(self.config.out / name) == expected for name, expected in last_build.files.items())

    def build(self) -> None:
        """Make and write the targets that are out of date, and save the record for the next build."""
        report = self.report
        report.data.sources = len({name for job in self.jobs for name in job.files})
        text_changed = self.sources.forget_changed_references()
        characters_changed = self.sources.find_characters(self._assets_needing_roles())
        outdated_jobs = [job for job in self.jobs if not self._is_up_to_date(job)]
        self._load_assets(outdated_jobs)
        report.remarks = self.sources.remarks
        self._add_findings(stale_touchups(self.sources.workspace, self.sources.touchup_paths))
        report.data.inputs = self.sources.all_inputs()
        old_targets = self.record.targets
        if not report.failed:
            self._check_variants()
            self._check_companions()
        if not report.failed:
            self._write_outputs(outdated_jobs)
        record_changed = text_changed or characters_changed or report.data.read or self.record.targets != old_targets
        if record_changed and not self.run.dry_run:
            self._save_record()

    def draw_variants(self, sheet_path: Path) -> None:
        """Save one picture that shows every asset in each of its variants."""
        from pxl.services.transform.variant_sheet import variant_sheet

        workspace = self.sources.workspace
        files = []
        for name in dict.fromkeys(name for job in self.jobs for name in job.unimported):
            path = self.sources.paths[name]
            variants = self.sources.variants_of(name)
            if variants and not is_among(sheet_path, [path]):
                files.append((path, {variant.name: variant.recoloring(workspace) for variant in variants}))
        sheet = variant_sheet(workspace, files, ImageOptions(), sheet_path)
        # An unchanged picture is not written again, because that could start another build under --watch.
        sheet.outputs = [output for output in stamped(sheet.outputs) if digest(output.data) != file_digest(sheet_path)]
        if not self.run.dry_run:
            save_pictures(sheet, workspace, (), self.run.force)
        self.report.add(sheet)

    def _assets_needing_roles(self) -> set[str]:
        """Return the assets whose built pixels depend on their roles."""
        names = set()
        for job in self.jobs:
            for name in job.unimported:
                if job.target.sizing.needs_roles or self.sources.needs_parts(name):
                    names.add(name)
        return names

    def _save_record(self) -> None:
        """Save the record, and drop from the cache whatever no target uses any longer."""
        used = {(name, job.target.sizing) for job in self.jobs for name in job.assets}
        used |= {(name, Sizing()) for job in self.jobs for name in job.imported.values()}
        used_names = {name for name, _ in used}
        self.record.sources = {name: source for name, source in self.record.sources.items() if name in used_names}
        used_keys = {key for name, sizing in used for key in self.sources.cache_keys(name, sizing).values()}
        try:
            with self.output_folder.locked():
                self.state.save(used_keys)
        except PxlError as error:  # This is only a warning, because the outputs have been written.
            self.report.remarks.append(Remark(f"the next build will do this work again: {error}", "warning"))

    def _load_assets(self, jobs: list[_Job]) -> None:
        """Load the art of these jobs. An imported image is loaded only if its source file draws no sprite."""
        unimported = [(name, job.target.sizing) for job in jobs for name in job.unimported]
        imported = [(job, image, source) for job in jobs for image, source in job.imported.items()]
        source_files = [(source, Sizing()) for _, _, source in imported]
        self.report.data.read += self.sources.load(unimported + source_files, self.run)
        if self.report.failed:
            return
        needed_images = []
        tables_by_replacement: dict[tuple[str, str], list[str]] = {}
        for job, image, source in imported:
            if self._is_replaced_by_source(job, image):
                tables_by_replacement.setdefault((image, source), []).append(str(job.target.table))
            else:
                needed_images.append((image, job.target.sizing))
        for (image, source), tables in tables_by_replacement.items():
            self.sources.check_source_draws_image(source, image, dict.fromkeys(tables))
        self.report.data.read += self.sources.load(needed_images, self.run)

    def _is_replaced_by_source(self, job: _Job, name: str) -> bool:
        source = job.imported.get(name)
        return bool(source and self.sources.part(source, Sizing()).sprites)

    def _check_variants(self) -> None:
        built = {name for job in self.jobs for name in job.assets if self.sources.key(name)}
        for variant, assets in self.sources.variants:
            self._check_globs(variant.table, is_error=not assets)
            records = {name: self.record.sources[name] for name in sorted(assets & built)}
            if any(record.subjects for record in records.values()):
                self._check_variant_subjects(variant, records)
            elif assets:
                message = f"no atlas takes any sprite of the variant {quoted(variant.name)}"
                self._add_findings([Finding("unknown_field", self.config.span_of(*variant.table.keys), message)])

    def _check_variant_subjects(self, variant: Variant, records: dict[str, SourceRecord]) -> None:
        """Report each part or colour that the variant names and an asset lacks. It is an error if all lack it."""
        found_in = {name: record.subjects[variant.name] for name, record in records.items() if record.subjects}
        for subject in variant.subjects:
            lacking = [name for name, found in found_in.items() if subject not in found]
            if len(lacking) == len(found_in):
                tokens = {name: color for record in records.values() for name, color in record.tokens.items()}
                self.report.findings.append(unknown_subject(self.config, variant, subject, tokens))
            elif lacking and self.report.data.read:
                text = f"the variant {quoted(variant.name)} finds no {quoted(subject)} in {listed(lacking)}"
                self.report.remarks.append(Remark(text))

    def _check_companions(self) -> None:
        art_paths = list(self.sources.paths.values())
        for companion, assets in self.sources.companions:
            self._check_globs(companion.table, is_error=False)
            records = [self.record.sources[name] for name in assets if self.sources.key(name)]
            tokens = {token for record in records for token in record.tokens}
            self.report.findings += unknown_parts(self.config, companion, tokens)
            self._add_findings(unused_suffix(self.sources.workspace, self.config, companion, art_paths))

    def _write_outputs(self, outdated_jobs: list[_Job]) -> None:
        """Make the files of these jobs, write those that changed, and remove the outputs that are no longer made."""
        out = self.config.out
        results = [(job, self._stamped_files(job)) for job in outdated_jobs]
        if self.report.failed:
            return
        up_to_date = {job.target.name for job in self.jobs} - {job.target.name for job in outdated_jobs}
        records = {name: record for name, record in self.record.targets.items() if name in up_to_date}
        self._check_paths_differ(records, results)

        changed: dict[str, bytes] = {}
        for job, files in results:
            digests = {path: digest(data) for path, data in files}
            records[job.target.name] = TargetRecord(self._key(job), digests)
            for path, data in files:
                if self.run.force or file_digest(out / path) != digests[path]:
                    changed[path] = data
        all_paths = [path for record in records.values() for path in record.files]
        obsolete = self.output_folder.obsolete_files(all_paths)
        outputs = self.output_folder.checked_outputs(changed)
        if not self.run.dry_run:
            if outputs or obsolete:
                self.output_folder.write(outputs, obsolete)
            self.record.targets = records
        self.report.outputs = outputs
        self.report.data.removed = [out / path for path in obsolete]
        self.report.data.unchanged = [out / path for path in all_paths if path not in changed]

    def _check_paths_differ(self, kept: dict[str, TargetRecord], results: list[tuple[_Job, list[File]]]) -> None:
        """Raise PxlError if two outputs, kept from the last build or newly made, would have the same path."""
        labels = {job.target.name: job.target.label for job in self.jobs}
        kept_paths = [(path, labels[name]) for name, record in kept.items() for path in record.files]
        new_paths = [(path, job.target.label) for job, files in results for path, _ in files]
        check_distinct(kept_paths + new_paths)

    def _stamped_files(self, job: _Job) -> list[File]:
        outputs = [Output(Path(name), data, "the build") for name, data in self._make_files(job)]
        return [(output.path.as_posix(), output.data) for output in stamped(outputs)]

    def _make_files(self, job: _Job) -> Iterator[File]:
        """Yield the path and the bytes of each file of the job's target. An error becomes a finding."""
        from pxl.services.build.products import SizedAsset, atlas_files, sheet_files

        job_files = set(job.files)
        assets = []
        for name in job.assets:
            if self._is_replaced_by_source(job, name):
                continue
            variant_names = [variant.name for variant in self.sources.variants_of(name)]
            variants = {variant: self._sprites_for(job, name, variant, job_files) for variant in variant_names}
            original = self._sprites_for(job, name, NO_VARIANT, job_files)
            assets.append(SizedAsset(name, self.sources.assets[name], original, variants))
        span = self.config.span_of(*job.target.table.keys)
        findings: list[Finding] = []
        try:
            if isinstance(job.target, AtlasTarget):
                yield from atlas_files(job.target, assets, span, findings)
            else:
                yield from sheet_files(job.target, assets, findings)
        except PxlError as error:
            findings.append(error.finding(span))
        self._add_findings(findings)

    def _sprites_for(self, job: _Job, name: str, variant: str, job_files: set[str]) -> Part:
        """Return an asset's sprites. A job that has only some of its numbered files gets those, and no animation."""
        sprites = self.sources.part(name, job.target.sizing, variant)
        frames = self.sources.assets[name].frames
        if not frames:
            return sprites
        return sprites.only({file.stem for file in frames if sibling_name(name, file.name) in job_files})
