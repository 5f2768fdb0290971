"""One build, from `pxl.toml` to the output folder."""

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
from pxl.services.build.delivery import Delivery
from pxl.services.build.reader import PLAIN
from pxl.services.build.sources import Sources
from pxl.services.build.state import State, TargetRecord, digest, file_digest, key_of
from pxl.services.build.targets import AtlasTarget, Sizing, Target, check_folders, targets
from pxl.services.build.targets import open_project as open_project
from pxl.services.build.variants import unknown_subject
from pxl.services.report import Output, Report
from pxl.services.touchup.staleness import stale_touchups
from pxl.services.writer import is_among, stamped
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.settings import Config


@dataclass
class Built:
    """What a build did, beside writing its outputs."""

    removed: list[Path] = field(default_factory=list)
    unchanged: list[Path] = field(default_factory=list)
    sources: int = 0
    read: int = 0  # Of the sources, those that could not be taken from the last build.
    inputs: set[Path] = field(default_factory=set)  # The sources and the files that they refer to, wherever they lie.
    folders: list[Path] = field(default_factory=list)  # Those that were searched for sources.


def build(config: Config, run: Run, sheet: Path | None = None) -> Report[Built]:
    """If anything fails, no output changes. With `run.force`, everything is made anew.

    `sheet` is for a picture of the variants, to judge them by.
    """
    report = Report(Built(), list(config.selection.sifted(config.findings)))
    with report.catching(config.source.name):
        if not report.failed:
            check_folders(config)
            if sheet and not config.get("variants"):
                raise PxlError("this project has no variants to draw on a sheet", "add a table such as [variants.red]")
            work = _Build(config, report, run)
            work.make()
            if sheet and not report.failed:
                work.draw_variants(sheet)
    # A fault in a shared palette comes up for every file that uses it, and at every size.
    report.findings = list({(str(finding), finding.sprite): finding for finding in report.findings}.values())
    return report


class _Job(NamedTuple):
    target: Target
    files: list[str]
    pieces: list[str]  # Those that the files belong to.
    imported: dict[str, str]  # The images among them that have a source beside them, each with that source.


class _Build:
    def __init__(self, config: Config, report: Report[Built], run: Run) -> None:
        self.config, self.report, self.run, self.out = config, report, run, config.out
        wanted = list(targets(config))
        check_distinct((f"{target.name}.png", target.label) for target in wanted)
        self.state = State(config)
        self.record = self.state.record
        self.delivery = Delivery(self.out, self.state, run.force)
        if run.force:
            self.record.sources = {}
        self.sources = Sources(config, self.state, report.findings, report.data.inputs)
        report.data.folders = self.sources.folders
        self.plan = [self._job(target) for target in wanted]

    def _job(self, target: Target) -> _Job:
        table, files = target.table, self.sources.matching(target.table.sources)
        # An atlas with nothing in it is more likely a slip than a wish to delete it.
        is_empty = isinstance(target, AtlasTarget) and not files
        if is_empty or self.config.get(*table.keys, "sources"):
            self._check_globs(table.keys, table.sources, is_error=is_empty)
        excluded = {*self.sources.matching(table.exclude), *self.sources.remade_examples()}
        files = [name for name in files if name not in excluded]
        pieces = list(dict.fromkeys(self.sources.piece_of[name] for name in files))
        return _Job(target, files, pieces, self.sources.imported_images(pieces))

    def _check_globs(self, keys: tuple[str, ...], globs: list[str], *, is_error: bool) -> None:
        for glob in (glob for glob in globs if not self.sources.matching([glob])):
            message = f"no art in {quoted(self.config.src)} matches {quoted(glob)}"
            advice = 'globs count from the source folder, and "name/**" takes all that is in a folder'
            if deeper := self.sources.matching([f"**/{glob}"]):
                advice = f"globs count from the source folder: write {quoted(f'**/{glob}')} to take {deeper[0]}"
            span = self.config.span_of(*keys, "sources")
            finding = Finding("unreadable_file" if is_error else "unknown_field", span, message, advice)
            self.report.findings += self.config.selection.sifted([finding])

    def _key(self, job: _Job) -> str:
        # An image that gives way to its source is never loaded, so it has only its own key.
        return key_of(
            job.target, job.files, [self.sources.key(name) or self.sources.own_key(name) for name in job.pieces]
        )

    def _is_fresh(self, job: _Job) -> bool:
        known = self.record.targets.get(job.target.name)
        if self.run.force or not known or known.key != self._key(job):
            return False
        return all(file_digest(self.out / name) == mark for name, mark in known.files.items())

    def make(self) -> None:
        report, record, sources = self.report, self.record, self.sources
        report.data.sources = len({name for job in self.plan for name in job.files})
        is_new = sources.review() | sources.find_characters(self._analysed())
        due = [job for job in self.plan if not self._is_fresh(job)]
        self._load(due)
        report.remarks = sources.remarks
        report.findings += self.config.selection.sifted(stale_touchups(sources.workspace, sources.touchup_paths))
        needs = {self.config.src / need for known in record.sources.values() for need in known.needs}
        records = (path.with_suffix(".json") for path in sources.touchup_paths)
        report.data.inputs = {*sources.paths.values(), *sources.needs, *needs, *records}
        earlier = record.targets
        if not report.failed:
            self._check_variants()
            self._check_companions()
        if not report.failed:
            self._deliver(due)
        has_news = is_new or report.data.read or record.targets != earlier
        if has_news and not self.run.dry_run:
            self._save()

    def draw_variants(self, path: Path) -> None:
        from pxl.services.transform.variant_sheet import variant_sheet

        sources, workspace = self.sources, self.sources.workspace
        names = dict.fromkeys(name for job in self.plan for name in job.pieces if name not in job.imported)
        files = [
            (
                sources.paths[name],
                {variant.name: variant.recoloring(workspace) for variant in sources.variants_of(name)},
            )
            for name in names
            if sources.variants_of(name) and not is_among(path, [sources.paths[name]])
        ]
        sheet = variant_sheet(workspace, files, ImageOptions(), path)
        # To write the same picture again might wake a watcher.
        sheet.outputs = [output for output in stamped(sheet.outputs) if digest(output.data) != file_digest(path)]
        if not self.run.dry_run:
            save_pictures(sheet, workspace, (), self.run.force)
        self.report.add(sheet)

    def _analysed(self) -> set[str]:
        """The pieces whose pixels depend on roles."""
        own = ((job, name) for job in self.plan for name in job.pieces if name not in job.imported)
        return {name for job, name in own if job.target.sizing.needs_roles or self.sources.names_parts(name)}

    def _save(self) -> None:
        used = {(name, job.target.sizing) for job in self.plan for name in job.pieces}
        used |= {(name, Sizing()) for job in self.plan for name in job.imported.values()}
        names = {name for name, _ in used}
        self.record.sources = {name: known for name, known in self.record.sources.items() if name in names}
        try:
            with self.delivery.locked():
                self.state.save({key for name, sizing in used for key in self.sources.part_keys(name, sizing).values()})
        except PxlError as error:  # The outputs are in place by now.
            self.report.remarks.append(Remark(f"the next build will do this work again: {error}", "warning"))

    def _load(self, due: list[_Job]) -> None:
        """An image with a source beside it waits for that source, which takes its place unless it is only a palette."""

        def load(pairs: Iterable[tuple[str, Sizing]]) -> None:
            wanted: dict[str, set[Sizing]] = {}
            for name, sizing in pairs:
                wanted.setdefault(name, set()).add(sizing)
            self.report.data.read += self.sources.load(wanted, self.run) if wanted else 0

        imported = [(job, image, source) for job in due for image, source in job.imported.items()]
        plain = [(name, job.target.sizing) for job in due for name in job.pieces if name not in job.imported]
        load([*plain, *((source, Sizing()) for _, _, source in imported)])
        if self.report.failed:
            return
        tables: dict[tuple[str, str], dict[str, None]] = {}
        for job, image, source in imported:
            if self._gives_way(job, image):
                tables.setdefault((image, source), {})[str(job.target.table)] = None
        for (image, source), names in tables.items():
            self.sources.compare(image, source, names)
        load((image, job.target.sizing) for job, image, _ in imported if not self._gives_way(job, image))

    def _gives_way(self, job: _Job, name: str) -> bool:
        source = job.imported.get(name)
        return bool(source and self.sources.part(source, Sizing()).sprites)

    def _check_variants(self) -> None:
        """Each part or colour that a variant names must be in one of its sprites."""
        built = {name for job in self.plan for name in job.pieces if self.sources.key(name)}
        for variant, pieces in self.sources.variants:
            self._check_globs(variant.table.keys, variant.table.sources, is_error=not pieces)
            known = {name: self.record.sources[name] for name in sorted(pieces & built)}
            found = {name: one.subjects[variant.name] for name, one in known.items() if one.subjects}
            if pieces and not found:
                message = f"no atlas takes any sprite of the variant {quoted(variant.name)}"
                finding = Finding("unknown_field", self.config.span_of(*variant.table.keys), message)
                self.report.findings += self.config.selection.sifted([finding])
            for subject in variant.subjects:
                lacking = [name for name in found if subject not in found[name]]
                if found and len(lacking) == len(found):
                    tokens = {name: color for source in known.values() for name, color in source.tokens.items()}
                    self.report.findings.append(unknown_subject(self.config, variant, subject, tokens))
                elif lacking and self.report.data.read:
                    text = f"the variant {quoted(variant.name)} finds no {quoted(subject)} in {listed(lacking)}"
                    self.report.remarks.append(Remark(text))

    def _check_companions(self) -> None:
        config, sources = self.config, self.sources
        for companion, pieces in sources.companions:
            self._check_globs(companion.table.keys, companion.table.sources, is_error=False)
            tokens = {token for name in pieces if sources.key(name) for token in self.record.sources[name].tokens}
            self.report.findings += unknown_parts(config, companion, tokens)
            unused = unused_suffix(sources.workspace, config, companion, list(sources.paths.values()))
            self.report.findings += config.selection.sifted(unused)

    def _deliver(self, due: list[_Job]) -> None:
        report = self.report
        made = [(job, self._stamped_files(job)) for job in due]
        if report.failed:
            return
        names = {job.target.name for job in self.plan} - {job.target.name for job in due}
        records = {name: record for name, record in self.record.targets.items() if name in names}
        claims = [(path, name) for name, record in records.items() for path in record.files]
        claims += [(path, job.target.name) for job, files in made for path, _ in files]
        labels = {job.target.name: job.target.label for job in self.plan}
        check_distinct((path, labels[name]) for path, name in claims)
        changed: dict[str, bytes] = {}
        for job, files in made:
            marks = {path: digest(data) for path, data in files}
            records[job.target.name] = TargetRecord(self._key(job), marks)
            changed |= {
                path: data for path, data in files if self.run.force or file_digest(self.out / path) != marks[path]
            }
        now = [path for record in records.values() for path in record.files]
        outdated = self.delivery.outdated(now)
        outputs = self.delivery.checked(changed)
        if not self.run.dry_run:
            if outputs or outdated:
                self.delivery.write(outputs, outdated)
            self.record.targets = records
        report.outputs = outputs
        report.data.removed = [self.out / path for path in outdated]
        report.data.unchanged = [self.out / path for path in now if path not in changed]

    def _stamped_files(self, job: _Job) -> list[File]:
        outputs = [Output(Path(name), data, "the build") for name, data in self._files(job)]
        return [(output.path.as_posix(), output.data) for output in stamped(outputs)]

    def _files(self, job: _Job) -> Iterator[File]:
        from pxl.services.build.products import Piece, atlas_files, sheet_files

        target, taken, pieces = job.target, set(job.files), []
        for name in (name for name in job.pieces if not self._gives_way(job, name)):
            variants = {one.name: self._part(job, name, one.name, taken) for one in self.sources.variants_of(name)}
            pieces.append(Piece(name, self.sources.pieces[name], self._part(job, name, PLAIN, taken), variants))
        span = self.config.span_of(*target.table.keys)
        findings: list[Finding] = []
        try:
            if isinstance(target, AtlasTarget):
                yield from atlas_files(target, pieces, span, findings)
            else:
                yield from sheet_files(target, pieces, findings)
        except PxlError as error:
            findings.append(error.finding(span))
        self.report.findings += self.config.selection.sifted(findings)

    def _part(self, job: _Job, name: str, variant: str, taken: set[str]) -> Part:
        """An atlas that takes only some of the numbered frames gets those, and no animation."""
        part, folder = self.sources.part(name, job.target.sizing, variant), name[: name.rfind("/") + 1]
        frames = self.sources.pieces[name].frames
        return part.only({file.stem for file in frames if folder + file.name in taken}) if frames else part
