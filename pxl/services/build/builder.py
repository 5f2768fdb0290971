"""One build, from `pxl.toml` to the output folder."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pxl.diagnostics import Finding, PxlError, Remark, Span, quoted
from pxl.formats.atlas.model import File
from pxl.formats.files import check_distinct
from pxl.services.batch import Run
from pxl.services.build.sources import Sources
from pxl.services.build.state import State, digest, file_digest, key_of
from pxl.services.build.targets import AtlasTarget, Target, check_folders, targets
from pxl.services.build.targets import open_project as open_project
from pxl.services.report import Output, Report
from pxl.services.writer import Writer
from pxl.workspace.discovery import is_inside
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


def build(config: Config, run: Run) -> Report[Built]:
    """If anything fails, no output changes. With `run.force`, everything is made anew."""
    report = Report(Built(), list(config.selection.sifted(config.findings)))
    try:
        if not report.failed:
            check_folders(config)
            _Build(config, report, run).make()
    except PxlError as error:
        report.fail(error, config.source.name)
    # A fault in a shared palette comes up for every file that uses it, and at every size.
    report.findings = list({(str(finding), finding.sprite): finding for finding in report.findings}.values())
    return report


class _Build:
    def __init__(self, config: Config, report: Report[Built], run: Run) -> None:
        self.config, self.report, self.run, self.out = config, report, run, config.out
        self.state = State.read(self.out)
        self.before = self.state.outputs
        if run.force:
            self.state.sources = {}
        self.sources = Sources(config, self.state, report.findings)
        report.data.folders = self.sources.folders
        self.plan = [(target, self._members(target)) for target in targets(config)]
        check_distinct((f"{target.name}.png", target.label) for target, _ in self.plan)
        # For each target: its images that have a source beside them.
        self.imported = {target.name: self.sources.imported_images(members) for target, members in self.plan}

    def _members(self, target: Target) -> list[str]:
        members = self.sources.matching(target.table.sources)
        if self.config.get(*target.table.keys, "sources") or (isinstance(target, AtlasTarget) and not members):
            for glob in (glob for glob in target.table.sources if not self.sources.matching([glob])):
                message = f"no art in {quoted(self.config.src)} matches {quoted(glob)}"
                advice = 'globs count from the source folder, and "name/**" takes all that is in a folder'
                span = self.config.span_of(*target.table.keys, "sources")
                # An atlas with nothing in it is more likely a slip than a wish to delete it.
                is_empty = isinstance(target, AtlasTarget) and not members
                finding = Finding("unreadable_file" if is_empty else "unknown_field", span, message, advice)
                self.report.findings += self.config.selection.sifted([finding])
        excluded = set(self.sources.matching(target.table.exclude))
        return [name for name in members if name not in excluded]

    def _key(self, target: Target, members: list[str]) -> str:
        # An image that gives way to its source is never loaded, so it has only its own key.
        return key_of(target, [self.sources.key(name) or self.sources.own_key(name) for name in members])

    def _is_fresh(self, target: Target, members: list[str]) -> bool:
        known = self.state.targets.get(target.name)
        if self.run.force or not known or known["key"] != self._key(target, members):
            return False
        return all(file_digest(self.out / name) == mark for name, mark in known["files"].items())

    def make(self) -> None:
        report, state = self.report, self.state
        used = {name for _, members in self.plan for name in members}
        report.data.sources = len(used)
        is_new = self.sources.review()
        due = [(target, members) for target, members in self.plan if not self._is_fresh(target, members)]
        self._load(due)
        report.remarks = self.sources.remarks
        needs = {need for known in state.sources.values() for need in known["needs"]}
        report.data.inputs = {*self.sources.paths.values(), *self.sources.needs, *(self.config.src / one for one in needs)}
        earlier = state.targets
        if not report.failed:
            self._deliver(due)
        if not self.run.dry_run and (is_new or report.data.read or state.targets != earlier):
            state.sources = {name: known for name, known in state.sources.items() if name in used}
            keys = (self.sources.part_key(name, target.size) for target, members in self.plan for name in members)
            compared = (self.sources.part_key(name, 1) for imported in self.imported.values() for name in imported.values())
            try:
                state.save(set(filter(None, [*keys, *compared])))
            except PxlError as error:  # The outputs are in place by now.
                report.remarks.append(Remark(f"the next build will do this work again: {error}", "warning"))

    def _load(self, due: list[tuple[Target, list[str]]]) -> None:
        """An image with a source beside it waits for that source, which takes its place unless it is only a palette."""

        def load(pairs: Iterable[tuple[str, float]]) -> None:
            wanted: dict[str, set[float]] = {}
            for name, size in pairs:
                wanted.setdefault(name, set()).add(size)
            self.report.data.read += self.sources.load(wanted, self.run) if wanted else 0

        imported = [(target, image, source) for target, _ in due for image, source in self.imported[target.name].items()]
        plain = [(name, one.size) for one, members in due for name in members if name not in self.imported[one.name]]
        load([*plain, *((source, 1) for _, _, source in imported)])
        if self.report.failed:
            return
        tables: dict[tuple[str, str], dict[str, None]] = {}
        for target, image, source in imported:
            if self._gives_way(target, image):
                tables.setdefault((image, source), {})[str(target.table)] = None
        for (image, source), names in tables.items():
            self.sources.compare(image, source, names)
        load((image, target.size) for target, image, _ in imported if not self._gives_way(target, image))

    def _gives_way(self, target: Target, name: str) -> bool:
        source = self.imported[target.name].get(name)
        return bool(source and self.sources.part(source, 1).sprites)

    def _deliver(self, due: list[tuple[Target, list[str]]]) -> None:
        report = self.report
        made = [(target, members, list(self._files(target, members))) for target, members in due]
        if report.failed:
            return
        names = {target.name for target, _ in self.plan} - {target.name for target, _ in due}
        records = {name: record for name, record in self.state.targets.items() if name in names}
        claims = [(path, name) for name, record in records.items() for path in record["files"]]
        claims += [(path, target.name) for target, _, files in made for path, _ in files]
        labels = {target.name: target.label for target, _ in self.plan}
        check_distinct((path, labels[name]) for path, name in claims)
        changed: dict[str, bytes] = {}
        for target, members, files in made:
            marks = {path: digest(data) for path, data in files}
            records[target.name] = {"key": self._key(target, members), "files": marks}
            changed |= {path: data for path, data in files if self.run.force or file_digest(self.out / path) != marks[path]}
        for path in changed:
            self._check_not_art(path)
        now = dict.fromkeys(path for record in records.values() for path in record["files"])
        stale = [path for path, mark in self.before.items() if path not in now and _is_own_output(self.out, path, mark)]
        outputs = [Output(self.out / path, data, "the build") for path, data in changed.items()]
        if not self.run.dry_run:
            Writer(force=True).write(*outputs)
            _remove(self.out, stale, changed)
            self.state.targets = records
        report.outputs, report.data.removed = outputs, [self.out / path for path in stale]
        report.data.unchanged = [self.out / path for path in now if path not in changed]

    def _files(self, target: Target, members: list[str]) -> Iterator[File]:
        from pxl.services.build.products import atlas_files, sheet_files

        parts = {name: self.sources.part(name, target.size) for name in members if not self._gives_way(target, name)}
        span = self.config.span_of(*target.table.keys)
        findings: list[Finding] = []
        try:
            if isinstance(target, AtlasTarget):
                yield from atlas_files(target, parts, self.config.src, span, findings)
            else:
                yield from sheet_files(target, parts, self.config.src, findings)
        except PxlError as error:
            findings.append(error.finding(span))
        self.report.findings += self.config.selection.sifted(findings)

    def _check_not_art(self, name: str) -> None:
        """Among the sources, a file that no build wrote may be someone's drawing."""
        path = self.out / name
        if self.run.force or name in self.before or not os.path.lexists(path) or not is_inside(path, self.config.src):
            return
        message = "this file lies in the source folder and no build wrote it, so it was left as it is"
        raise PxlError(message, "choose another output folder, or add --force", span=Span.of_file(path))


def _remove(out: Path, stale: Sequence[str], new: Iterable[str]) -> None:
    written = {name.casefold(): out / name for name in new}
    for name in stale:
        path = out / name
        with suppress(OSError):
            # Where case is ignored, an output that changed only its case is still this file.
            if name.casefold() in written and path.samefile(written[name.casefold()]):
                continue
            path.unlink()
            for folder in Path(name).parents[:-1]:
                (out / folder).rmdir()


def _is_own_output(out: Path, name: str, written: str) -> bool:
    """Whether this is still the very file that a build wrote, inside the output folder."""
    path = out / name
    if Path(name).anchor or ".." in Path(name).parts or not written or file_digest(path) != written:
        return False
    return is_inside(path, out) and not path.is_symlink()
