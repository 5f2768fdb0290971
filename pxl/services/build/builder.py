"""One build, from `pxl.toml` to the output folder.

An asset is one file of art, or one sequence of numbered files. A target is an atlas at one size, or the sheets of
the animations. A fingerprint is a hash of all that a result depends on.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pxl.diagnostics import Finding, PxlError, Remark, listed, quoted
from pxl.formats.atlas.model import File
from pxl.formats.files import check_distinct
from pxl.services.batch import Run, save_pictures
from pxl.services.build.assets import Assets
from pxl.services.build.companions import unknown_parts, unused_suffix
from pxl.services.build.output_folder import update_outputs
from pxl.services.build.reader import NO_VARIANT
from pxl.services.build.state import AssetRecord, State, TargetRecord, digest, file_digest, fingerprint
from pxl.services.build.targets import FULL_SIZE, AtlasTarget, Sizing, Target, check_folders, targets
from pxl.services.build.targets import open_project as open_project
from pxl.services.build.variants import Variant, unknown_subject
from pxl.services.report import Output, Report, without_repeats
from pxl.services.sprite_sets import SpriteSet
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
    report = Report(Built(), findings=list(config.selection.findings_to_report(config.findings)))
    with report.catching(config.source.name):  # A PxlError becomes a finding, by default on pxl.toml.
        if not report.failed:
            check_folders(config)
            if sheet and not config.get("variants"):
                raise PxlError("this project has no variants to draw on a sheet", "add a table such as [variants.red]")
            builder = _Builder(config, report, run)
            builder.build()
            if sheet and not report.failed:
                builder.draw_variants(sheet)
    report.findings = without_repeats(report.findings)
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
        check_distinct((f"{target.name}.png", target.description) for target in all_targets)  # It raises on a clash.
        self.state = State(config)
        self.record = self.state.record
        if run.force:
            self.record.assets = {}  # An asset that has no record is read again.
        self.assets = Assets(config, self.state, report, needs=report.data.inputs)
        report.data.folders = self.assets.folders
        self.jobs = [self._job_for(target) for target in all_targets]

    def _add_findings(self, findings: Iterable[Finding]) -> None:
        """Report these findings, except those that the project's settings switch off."""
        self.report.findings += self.config.selection.findings_to_report(findings)

    def _job_for(self, target: Target) -> _Job:
        table = target.table
        files = self.assets.matching(table.sources)
        # An empty atlas is more likely a mistake than a wish to delete the atlas.
        is_empty_atlas = isinstance(target, AtlasTarget) and not files
        has_written_globs = bool(self.config.get(*table.key_path, "sources"))  # A default glob need not match anything.
        if is_empty_atlas or has_written_globs:
            self._check_globs(table, is_error=is_empty_atlas)
        excluded = {*self.assets.matching(table.exclude), *self.assets.examples_remade_by_variants()}
        files = [name for name in files if name not in excluded]
        assets = list(dict.fromkeys(self.assets.asset_of[name] for name in files))
        return _Job(target, files, assets, imported=self.assets.imported_images(assets))

    def _check_globs(self, table: SourceTable, *, is_error: bool) -> None:
        """Report each glob in the table's `sources` that matches no art."""
        for glob in table.sources:
            if self.assets.matching([glob]):
                continue
            message = f"no art in {quoted(self.config.src)} matches {quoted(glob)}"
            advice = 'globs count from the source folder, and "name/**" takes all that is in a folder'
            deep_glob = f"**/{glob}"
            if deep_matches := self.assets.matching([deep_glob]):
                advice = f"globs count from the source folder: write {quoted(deep_glob)} to take {deep_matches[0]}"
            rule = "unreadable_file" if is_error else "unknown_field"  # The second rule is only a warning.
            self._add_findings([Finding(rule, self.config.span_of(*table.key_path, "sources"), message, advice)])

    def _fingerprint(self, job: _Job) -> str:
        sizing = job.target.sizing
        # An asset's cache names are fingerprints. An image that its source replaces is never loaded, so it has none.
        hashes = [self.assets.cache_names(name, sizing) or self.assets.own_fingerprint(name) for name in job.assets]
        return fingerprint(job.target, job.files, hashes)

    def _is_up_to_date(self, job: _Job) -> bool:
        last_build = self.record.targets.get(job.target.name)
        if self.run.force or not last_build or last_build.fingerprint != self._fingerprint(job):
            return False
        return all(file_digest(self.config.out / name) == expected for name, expected in last_build.files.items())

    def build(self) -> None:
        """Make and write the targets that are out of date, and save the record for the next build."""
        report = self.report
        report.data.sources = len({name for job in self.jobs for name in job.files})
        self.assets.forget_changed_references()
        self.assets.find_characters(self._assets_needing_roles())
        outdated_jobs = [job for job in self.jobs if not self._is_up_to_date(job)]
        self._load_assets(outdated_jobs)
        self._add_findings(stale_touchups(self.assets.workspace, self.assets.touchup_paths))
        report.data.inputs = self.assets.all_inputs()
        if not report.failed:
            self._check_variants()
            self._check_companions()
        if not report.failed:
            self._write_outputs(outdated_jobs)
        if not self.run.dry_run:
            self._save_record()

    def draw_variants(self, sheet_path: Path) -> None:
        """Save one picture that shows every asset in each of its variants."""
        from pxl.services.transform.variant_sheet import variant_sheet

        workspace = self.assets.workspace
        files = []
        for name in dict.fromkeys(name for job in self.jobs for name in job.unimported):
            path = self.assets.paths[name]
            variants = self.assets.by_name[name].variants
            if not variants:
                continue
            is_the_sheet = is_among(sheet_path, [path])  # An earlier run may have saved the sheet in an art folder.
            if not is_the_sheet:
                files.append((path, {variant.name: variant.recoloring(workspace) for variant in variants}))
        sheet = variant_sheet(workspace, files, ImageOptions(), sheet_path)
        # An unchanged picture is not written again, because that could start another build under --watch.
        sheet.outputs = [output for output in stamped(sheet.outputs) if digest(output.data) != file_digest(sheet_path)]
        if not self.run.dry_run:
            save_pictures(sheet, workspace, inputs=(), force=self.run.force)
        self.report.add(sheet)

    def _assets_needing_roles(self) -> set[str]:
        """Return the assets whose built pixels depend on their roles."""
        names = set()
        for job in self.jobs:
            for name in job.unimported:
                if job.target.sizing.needs_roles or self.assets.by_name[name].needs_parts:
                    names.add(name)
        return names

    def _save_record(self) -> None:
        """Save the record, and drop from the cache whatever no target uses any longer."""
        used = {(name, job.target.sizing) for job in self.jobs for name in job.assets}
        # A source that replaces an image is also loaded at full size, to be compared with that image.
        used |= {(source, FULL_SIZE) for job in self.jobs for source in job.imported.values()}
        used_names = {name for name, _ in used}
        self.record.assets = {name: record for name, record in self.record.assets.items() if name in used_names}
        used_cache_names = {entry for name, sizing in used for entry in self.assets.cache_names(name, sizing).values()}
        try:
            self.state.save(used_cache_names)
        except PxlError as error:  # This is only a warning, because the outputs have been written.
            self.report.remarks.append(Remark(f"the next build will do this work again: {error}", "warning"))

    def _load_assets(self, jobs: list[_Job]) -> None:
        """Load the art of these jobs. An imported image is loaded only if its source file draws no sprite."""
        unimported = [(name, job.target.sizing) for job in jobs for name in job.unimported]
        imported = [(job, image, source) for job in jobs for image, source in job.imported.items()]
        source_files = [(source, FULL_SIZE) for _, _, source in imported]
        self.report.data.read += self.assets.load(unimported + source_files, self.run)  # It counts the files read.
        if self.report.failed:
            return
        needed_images = []
        tables_by_replacement: dict[tuple[str, str], list[str]] = {}  # The tables of pxl.toml, by image and source.
        for job, image, source in imported:
            if self._is_replaced_by_source(job, image):
                tables_by_replacement.setdefault((image, source), []).append(str(job.target.table))
            else:
                needed_images.append((image, job.target.sizing))
        for (image, source), tables in tables_by_replacement.items():
            distinct_tables = list(dict.fromkeys(tables))
            self.assets.check_source_draws_image(source, image, distinct_tables)
        self.report.data.read += self.assets.load(needed_images, self.run)

    def _is_replaced_by_source(self, job: _Job, name: str) -> bool:
        source = job.imported.get(name)
        return bool(source and self.assets.sprites[source, FULL_SIZE, NO_VARIANT].sprites)

    def _records_of(self, names: set[str]) -> dict[str, AssetRecord]:
        """Return the up-to-date records of the named assets, leaving out any asset that no target takes."""
        built = {name for job in self.jobs for name in job.assets}
        records = {name: self.assets.current_record(name) for name in sorted(names & built)}
        return {name: record for name, record in records.items() if record}

    def _check_variants(self) -> None:
        for variant in self.assets.variants:
            names = self.assets.in_variant(variant)
            self._check_globs(variant.table, is_error=not names)
            # `found` is empty for an asset that has no sprite to recolour.
            recolored = {name: record for name, record in self._records_of(names).items() if record.found}
            if recolored:
                self._check_variant_names(variant, recolored)
            elif names:
                message = f"no atlas takes any sprite of the variant {quoted(variant.name)}"
                self._add_findings([Finding("unknown_field", self.config.span_of(*variant.table.key_path), message)])

    def _check_variant_names(self, variant: Variant, records: dict[str, AssetRecord]) -> None:
        """Report each part or colour of the variant that some assets lack. It is an error if all lack it."""
        for subject in variant.subjects:
            lacking = [name for name, record in records.items() if subject not in record.found[variant.name]]
            if len(lacking) == len(records):
                tokens = {name: color for record in records.values() for name, color in record.tokens.items()}
                self.report.findings.append(unknown_subject(self.config, variant, subject, tokens))
            elif lacking and self.report.data.read:  # A build that reads nothing does not repeat the remark.
                text = f"the variant {quoted(variant.name)} finds no {quoted(subject)} in {listed(lacking)}"
                self.report.remarks.append(Remark(text))

    def _check_companions(self) -> None:
        art_paths = list(self.assets.paths.values())
        for companion in self.assets.companions:
            self._check_globs(companion.table, is_error=False)
            records = self._records_of(self.assets.in_table(companion.table))
            tokens = {token for record in records.values() for token in record.tokens}
            self.report.findings += unknown_parts(self.config, companion, tokens)
            self._add_findings(unused_suffix(self.assets.workspace, self.config, companion, art_paths))

    def _write_outputs(self, outdated_jobs: list[_Job]) -> None:
        """Make the files of these jobs, write those that changed, and remove the outputs that are no longer made."""
        out = self.config.out
        made = {job.target.name: self._make_files(job) for job in outdated_jobs}
        if self.report.failed:
            return
        records = {}
        origins = []  # The path of every output, with the target that makes it.
        changed = {}  # The bytes to be written, by path.
        for job in self.jobs:
            name = job.target.name
            if name in made:
                paths = [path for path, _ in made[name]]
                digests = {path: digest(data) for path, data in made[name]}
                records[name] = TargetRecord(digests, self._fingerprint(job))
                for path, data in made[name]:
                    if self.run.force or file_digest(out / path) != digests[path]:
                        changed[path] = data
            else:  # The target is up to date, so its old record stands.
                records[name] = self.record.targets[name]
                paths = list(records[name].files)
            origins += [(path, job.target.description) for path in paths]
        check_distinct(origins)
        all_paths = dict.fromkeys(path for path, _ in origins)
        self.report.outputs, self.report.data.removed = update_outputs(self.state, changed, all_paths, self.run)
        self.report.data.unchanged = [out / path for path in all_paths if path not in changed]
        self.record.targets = records

    def _make_files(self, job: _Job) -> list[File]:
        """Return the path and the stamped bytes of each file of the job's target. An error becomes a finding."""
        from pxl.services.build.products import SizedAsset, atlas_files, sheet_files

        job_paths = {self.assets.paths[name] for name in job.files}
        assets = []
        for name in job.assets:
            if not self._is_replaced_by_source(job, name):
                asset = self.assets.by_name[name]
                sprites_of_variant = partial(self._sprites_of, name, job.target.sizing, job_paths)
                variants = {variant.name: sprites_of_variant(variant.name) for variant in asset.variants}
                assets.append(SizedAsset(name, asset.file, sprites_of_variant(NO_VARIANT), variants))
        span = self.config.span_of(*job.target.table.key_path)
        findings: list[Finding] = []
        files: Sequence[File] = ()
        try:
            if isinstance(job.target, AtlasTarget):
                files = list(atlas_files(job.target, assets, span, findings))
            else:
                files = list(sheet_files(job.target, assets, findings))
        except PxlError as error:
            findings.append(error.finding(span))
        self._add_findings(findings)
        outputs = stamped([Output(Path(name), data, origin="the build") for name, data in files])
        return [(output.path.as_posix(), output.data) for output in outputs]

    def _sprites_of(self, name: str, sizing: Sizing, job_paths: set[Path], variant: str) -> SpriteSet:
        """Return an asset's sprites. If `job_paths` has only part of a sequence, return that part, not animated."""
        sprites = self.assets.sprites[name, sizing, variant]
        numbered_files = self.assets.by_name[name].file.frames
        return sprites.only({file.stem for file in numbered_files if file in job_paths}) if numbered_files else sprites
