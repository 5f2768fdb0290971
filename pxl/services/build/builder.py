"""One build, from `pxl.toml` to the output folder."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pxl.diagnostics import Finding, PxlError, Severity, Span, quoted
from pxl.formats.atlas.model import File
from pxl.formats.files import check_distinct
from pxl.services.build.delivery import deliver, removable
from pxl.services.build.settings import AtlasTarget, Target, check_folders, targets
from pxl.services.build.sources import Progress, Sources
from pxl.services.build.state import State, digest, file_digest, key_of
from pxl.workspace.settings import FILE_NAME, Config
from pxl.services.outputs import is_inside


@dataclass
class BuildReport:
    findings: list[Finding] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    written: list[Path] = field(default_factory=list)
    removed: list[Path] = field(default_factory=list)
    unchanged: list[Path] = field(default_factory=list)
    sources: int = 0
    read: int = 0  # Of the sources, those that could not be taken from the last build.
    inputs: set[Path] = field(default_factory=set)  # The sources and the files that they refer to, wherever they lie.
    folders: list[Path] = field(default_factory=list)  # Those that were searched for sources.

    @property
    def failed(self) -> bool:
        return any(finding.severity is Severity.ERROR for finding in self.findings)


def build(
    config: Config,
    *,
    force: bool = False,
    dry_run: bool = False,
    jobs: int | None = None,
    progress: Progress = lambda readings, total: readings,
) -> BuildReport:
    """If anything fails, no output changes."""
    report = BuildReport(list(config.selection.sifted(config.findings)))
    try:
        if not report.failed:
            check_folders(config)
            _Build(config, report, force, dry_run).run(jobs, progress)
    except PxlError as error:
        report.findings.append(error.finding(Span.of_file((config.root or Path()) / FILE_NAME)))
    # A fault in a shared palette comes up for every file that uses it, and at every size.
    report.findings = list({(str(finding), finding.sprite): finding for finding in report.findings}.values())
    return report


class _Build:
    def __init__(self, config: Config, report: BuildReport, force: bool, dry_run: bool) -> None:
        assert config.out
        self.config, self.report, self.force, self.dry_run, self.out = config, report, force, dry_run, config.out
        self.state = State.read(self.out)
        self.before = self.state.outputs
        if force:
            self.state.sources = {}
        self.sources = Sources(config, self.state, report.findings)
        report.folders = self.sources.folders
        self.plan = [(target, self._members(target)) for target in targets(config)]
        check_distinct((f"{target.name}.png", target.label) for target, _ in self.plan)
        self.twins = {target.name: self.sources.twins(members) for target, members in self.plan}

    def _members(self, target: Target) -> list[str]:
        members = self.sources.matching(target.sources)
        if self.config.get(*target.keys, "sources") or (isinstance(target, AtlasTarget) and not members):
            for glob in (glob for glob in target.sources if not self.sources.matching([glob])):
                message = f"no art in {quoted(self.config.src)} matches {quoted(glob)}"
                advice = 'globs count from the source folder, and "name/**" takes all that is in a folder'
                span = self.config.span_of(*target.keys, "sources")
                # An atlas with nothing in it is more likely a slip than a wish to delete it.
                is_empty = isinstance(target, AtlasTarget) and not members
                finding = Finding("unreadable_file" if is_empty else "unknown_field", span, message, advice)
                self.report.findings += self.config.selection.sifted([finding])
        excluded = set(self.sources.matching(self.config.get(*target.keys, "exclude", default=[])))
        return [name for name in members if name not in excluded]

    def _key(self, target: Target, members: list[str]) -> str:
        # An image that gives way to its source is never loaded, so it has only its own key.
        return key_of(target, [self.sources.key(name) or self.sources.own_key(name) for name in members])

    def _is_fresh(self, target: Target, members: list[str]) -> bool:
        known = self.state.targets.get(target.name)
        if self.force or not known or known["key"] != self._key(target, members):
            return False
        return all(file_digest(self.out / name) == mark for name, mark in known["files"].items())

    def run(self, jobs: int | None, progress: Progress) -> None:
        report, state = self.report, self.state
        used = {name for _, members in self.plan for name in members}
        report.sources = len(used)
        is_new = self.sources.review()
        due = [(target, members) for target, members in self.plan if not self._is_fresh(target, members)]
        self._load(due, jobs, progress)
        report.remarks = self.sources.remarks
        needs = {need for known in state.sources.values() for need in known["needs"]}
        report.inputs = {*self.sources.paths.values(), *self.sources.needs, *(self.config.src / one for one in needs)}
        earlier = state.targets
        if not report.failed:
            self._make(due)
        if not self.dry_run and (is_new or report.read or state.targets != earlier):
            state.sources = {name: known for name, known in state.sources.items() if name in used}
            keys = (self.sources.part_key(name, target.size) for target, members in self.plan for name in members)
            compared = (self.sources.part_key(name, 1) for twins in self.twins.values() for name in twins.values())
            try:
                state.save(set(filter(None, [*keys, *compared])))
            except PxlError as error:  # The outputs are in place by now.
                report.remarks.append(f"warning: the next build will do this work again: {error}")

    def _load(self, due: list[tuple[Target, list[str]]], jobs: int | None, progress: Progress) -> None:
        """An image with a source beside it waits for that source, which takes its place unless it is only a palette."""

        def load(pairs: Iterable[tuple[str, float]]) -> None:
            wanted: dict[str, set[float]] = {}
            for name, size in pairs:
                wanted.setdefault(name, set()).add(size)
            self.report.read += self.sources.load(wanted, jobs, progress, keep=not self.dry_run) if wanted else 0

        twins = [(target, image, source) for target, _ in due for image, source in self.twins[target.name].items()]
        plain = [(name, one.size) for one, members in due for name in members if name not in self.twins[one.name]]
        load([*plain, *((source, 1) for _, _, source in twins)])
        if self.report.failed:
            return
        tables: dict[tuple[str, str], dict[str, None]] = {}
        for target, image, source in twins:
            if self._gives_way(target, image):
                tables.setdefault((image, source), {})[f"[{'.'.join(target.keys)}]"] = None
        for (image, source), names in tables.items():
            self.sources.compare(image, source, names)
        load((image, target.size) for target, image, _ in twins if not self._gives_way(target, image))

    def _gives_way(self, target: Target, name: str) -> bool:
        source = self.twins[target.name].get(name)
        return bool(source and self.sources.part(source, 1).sprites)

    def _make(self, due: list[tuple[Target, list[str]]]) -> None:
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
            changed |= {path: data for path, data in files if self.force or file_digest(self.out / path) != marks[path]}
        for path in changed:
            self._check_not_art(path)
        now = dict.fromkeys(path for record in records.values() for path in record["files"])
        stale = [path for path, mark in self.before.items() if path not in now and removable(self.out, path, mark)]
        if not self.dry_run:
            deliver(self.out, changed, stale)
            self.state.targets = records
        report.written, report.removed = ([self.out / path for path in paths] for paths in (changed, stale))
        report.unchanged = [self.out / path for path in now if path not in changed]

    def _files(self, target: Target, members: list[str]) -> Iterator[File]:
        from pxl.services.build.products import atlas_files, sheet_files

        parts = {name: self.sources.part(name, target.size) for name in members if not self._gives_way(target, name)}
        span = self.config.span_of(*target.keys)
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
        if self.force or name in self.before or not os.path.lexists(path) or not is_inside(path, self.config.src):
            return
        message = "this file lies in the source folder and no build wrote it, so it was left as it is"
        raise PxlError(message, "choose another output folder, or add --force", span=Span.of_file(path))
