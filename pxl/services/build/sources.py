"""A project's source files: which there are, which have changed, and their pixels."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from pxl.diagnostics import Finding, PxlError, Remark, Span, has_error
from pxl.workspace.loader import options_for
from pxl.workspace.discovery import ART_SUFFIXES
from pxl.workspace.workspace import Workspace
from pxl.services.batch import Run
from pxl.services.build.reader import Loaded, Request, read_source
from functools import partial
from pxl.services.atlas_parts import Part
from pxl.workspace.workers import in_order
from pxl.services.build.state import STATE_FOLDER, State, file_digest, key_of
from pxl.workspace.settings import Config
from pxl.services.hints import as_setting
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.discovery import is_source, walk
from pxl.release import version


class Sources:
    """Files are known by their path from the source folder, so a project can be moved."""

    def __init__(self, config: Config, state: State, findings: list[Finding]) -> None:
        self.config, self.state, self.findings = config, state, findings
        self.remarks: list[Remark] = []
        self.workspace = Workspace(compat=config.compat, project=config)
        self.folders = [config.src]
        found = walk(config.src, ART_SUFFIXES, findings, self._skips)
        start = len(config.src.parts)
        self.paths = {"/".join(path.parts[start:]): path for path in found}
        self.digest = cache(lambda name: file_digest(config.src / name))
        self._name_of = cache(self._relative_name)
        self.own_key = cache(self._own_key)
        self.needs: set[Path] = set()  # Also those of files that failed.
        self._settings = version(), config.compat, config.get("validate")
        self._parts: dict[tuple[str, float], Part] = {}
        self._matching = cache(lambda glob: {name for name, path in self.paths.items() if config.matches(path, [glob])})

    def _skips(self, folder: Path) -> bool:
        if not (is_output := self._is_output(folder)):
            self.folders.append(folder)
        return is_output

    def _is_output(self, folder: Path) -> bool:
        is_out = os.path.realpath(folder) == os.path.realpath(self.config.out)
        return is_out or self.workspace.is_output(folder) or os.path.isdir(folder / STATE_FOLDER)  # noqa: PTH112

    def matching(self, globs: Iterable[str]) -> list[str]:
        return sorted({name for glob in globs for name in self._matching(glob)})

    def imported_images(self, names: Sequence[str]) -> dict[str, str]:
        """Each of these images that has a source of its stem beside it, with that source."""
        stems = {name.rpartition(".")[0]: name for name in names if is_source(self.paths[name])}
        return {
            name: source
            for name in names
            if (source := stems.get(name.rpartition(".")[0])) and not is_source(self.paths[name])
        }

    def compare(self, image: str, source: str, tables: Iterable[str]) -> None:
        """Report an image that its source, which is loaded, does not draw. Agreement holds until either changes."""
        from pxl.services.source_match import difference

        known, mark, path = self.state.sources[source], self.own_key(image), self.paths[image]
        if known.get(f"draws {image}") == mark:
            return
        try:
            options = options_for(self.workspace, path, self._options(image))
            fault = difference(self.workspace, path, options, self.paths[source], self.part(source, 1), tables)
        except PxlError as error:
            fault = error
        if fault:
            self.findings.append(fault.finding(Span.of_file(path)))
        else:
            known[f"draws {image}"] = mark

    def review(self) -> bool:
        """Forget each source whose names now lead to other files. Returns whether any source text is new."""
        texts = {name: self.digest(name) for name, path in self.paths.items() if is_source(path)}
        survey = key_of(texts)
        is_new, self.state.survey = survey != self.state.survey, survey
        for name in texts.keys() & self.state.sources.keys():
            needs, path = self.state.sources[name]["needs"].keys(), self.paths[name]
            # The survey does not see a file that is added to an imported folder outside the project's own.
            if is_new or not needs <= texts.keys():
                found = self.workspace.index(path).needs(path)
                if needs != {self._name_of(Path(need)) for need in found} - {name}:
                    del self.state.sources[name]
        return is_new

    def _own_key(self, name: str) -> str:
        """All that its pixels depend on, but for other files."""
        path = self.paths[name]
        nearest = self.workspace.config(path)
        artwork = None if is_source(path) else (self.config.artwork(path), nearest.artwork(path))
        return key_of(name, self.digest(name), self._settings, nearest.compat, artwork)

    def key(self, name: str) -> str | None:
        """What stands for the file's pixels, or None if it or a file that it needs has changed."""
        known = self.state.sources.get(name)
        if known and known["key"] == self.own_key(name):
            is_fresh = all(self.digest(need) == mark for need, mark in known["needs"].items())
            return key_of(known["key"], known["needs"]) if is_fresh else None
        return None

    def part_key(self, name: str, size: float) -> str | None:
        return (key := self.key(name)) and f"{key}-{float(size)}"

    def part(self, name: str, size: float) -> Part:
        return self._parts[name, size]

    def load(self, wanted: Mapping[str, set[float]], run: Run) -> int:
        """Get these files' pixels at these sizes, from the last build if they are there. Returns how many were read."""
        missing = dict(self._not_kept(wanted))
        if not missing:
            return 0
        # Before anything is read: a save during the build must show as a change to the next one.
        for name in missing:
            self.digest(name)
        if not run.dry_run:
            self.state.prepare()
        requests = [Request(self.paths[name], sizes, self._options(name)) for name, sizes in missing.items()]
        is_slow = any(size % 1 for request in requests for size in request.sizes)
        results = in_order(partial(read_source, self.workspace), requests, run.jobs, worth=8 if is_slow else 100)
        for name, loaded in zip(missing, run.progress(results, len(missing)), strict=True):
            self._take(name, loaded, keep=not run.dry_run)
        return len(missing)

    def _not_kept(self, wanted: Mapping[str, set[float]]) -> Iterator[tuple[str, list[float]]]:
        for name, sizes in wanted.items():
            for size in sizes:
                if (key := self.part_key(name, size)) and (part := self.state.part(key)):
                    self._parts[name, size] = part
            if lacking := sorted(size for size in sizes if (name, size) not in self._parts):
                yield name, lacking

    def _options(self, name: str) -> ImageOptions:
        assert self.config.root
        path = self.paths[name]
        return ImageOptions() if is_source(path) else ImageOptions().under(self.config.artwork(path), self.config.root)

    def _take(self, name: str, loaded: Loaded, keep: bool) -> None:
        findings = list(self.config.selection.sifted(loaded.findings))
        self.findings += findings
        self.remarks += [Remark(as_setting(remark, name)) for remark in loaded.remarks]
        self.needs |= loaded.needs
        self.state.sources.pop(name, None)
        if has_error(findings):
            return
        needs = sorted({self._name_of(path) for path in loaded.needs} - {name})
        self.state.sources[name] = {"key": self.own_key(name), "needs": {need: self.digest(need) for need in needs}}
        for size, part in loaded.parts.items():
            self._parts[name, size] = part
            if keep and (key := self.part_key(name, size)):
                self.state.keep_part(key, part)

    def _relative_name(self, path: Path) -> str:
        try:
            relative = Path(os.path.relpath(path, self.config.src)).as_posix()
        except ValueError:  # On another drive.
            return os.path.realpath(path)
        # ".." from a linked folder leads somewhere else.
        is_same = os.path.realpath(self.config.src / relative) == os.path.realpath(path)
        return relative if is_same else os.path.realpath(path)
