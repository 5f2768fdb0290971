"""Which files of a project define a name, and which files each one draws on."""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pxl.diagnostics import PxlError, did_you_mean, quoted
from pxl.language.document import Document
from pxl.language.references import definitions, split_include, uses
from pxl.resolve.builtins import builtin_names
from pxl.workspace.discovery import SOURCE_SUFFIXES, FolderTest, is_label_file, is_same_place, is_source, walk
from pxl.workspace.files import Files, Within
from pxl.workspace.label_files import LabelFiles
from pxl.workspace.sequences import check_numbers, frame_number, gaps
from pxl.workspace.settings import FILE_NAME, Config

Name = tuple[str, str]  # Its kind, and its text.
_KINDS = ("palette", "picture", "animation", "state-rules")


class Outline(NamedTuple):
    """All that the index keeps of a parsed file."""

    defined: frozenset[Name] = frozenset()
    used: frozenset[Name] = frozenset()  # Those that it does not define.
    includes: frozenset[str] = frozenset()
    imports: frozenset[str] = frozenset()

    @classmethod
    def of(cls, document: Document) -> "Outline":
        defined: set[Name] = {(name.kind, name.text) for name in definitions(document)}
        defined |= {(kind, text) for text in document.lost for kind in _KINDS}
        used: set[Name] = {(name.kind, name.text) for name in uses(document) if not name.file}
        return cls(
            frozenset(defined),
            frozenset(name for name in used - defined if name[0] in _KINDS),
            frozenset(text for kind, text in used if kind == "include"),
            frozenset(text for kind, text in used if kind == "import"),
        )


def locate(reference: str, folder: Path, files: Files) -> Path:
    """The file that a source names: as written, or with an extension added."""
    written = os.path.join(folder, reference.replace("\\", "/"))  # Keeps "..", which may cross a link.
    for candidate in (files.as_stored(written + suffix) for suffix in ("", *SOURCE_SUFFIXES)):
        if files.is_file(candidate):
            tidy = Path(os.path.normpath(candidate))
            return tidy if is_same_place(tidy, Path(candidate)) else Path(candidate)
    if "\0" not in written and not files.admits(written):
        raise PxlError(f"{quoted(reference)} {Within.REFUSAL}", "copy it into that folder", rule="unresolved_import")
    place, name = os.path.split(written)
    advice = did_you_mean(name, files.file_names(Path(place))) or f"the path counts from the folder {quoted(folder)}"
    if files.is_folder(written):
        advice = 'that is a folder; an import takes all its files if the path ends in "/"'
    raise PxlError(f"there is no file {quoted(reference)}", advice, rule="unresolved_import")


def imported_paths(reference: str, beside: Path, config: Config, files: Files) -> list[Path]:
    """A path counts from the file if it starts with a dot, and else from the project's source folder."""
    reference = reference.replace("\\", "/")
    if not (is_relative := reference.startswith(("./", "../"))) and not config.root:
        message = f"{quoted(reference)} counts from a project's source folder, and there is no {FILE_NAME}"
        raise PxlError(message, f"write {quoted('./' + reference)}", rule="unresolved_import")
    folder = beside.parent if is_relative else config.src
    if "*" in (pattern := folder / reference).name and not files.is_file(pattern):
        return _numbered_images(reference, pattern, files)
    if not reference.endswith("/"):
        if is_same_place(path := locate(reference, folder, files), beside):
            raise PxlError("this file imports itself", "remove the import", rule="circular_dependency")
        return [path]
    if not files.is_folder(imported := Path(files.as_stored(folder / reference))):
        advice = f"the path counts from the folder {quoted(folder)}"
        raise PxlError(f"there is no folder {quoted(reference)}", advice, rule="unresolved_import")
    paths = (imported / name for name in files.file_names(imported))
    return [path for path in paths if is_source(path) and not is_same_place(path, beside)]


def _numbered_images(reference: str, pattern: Path, files: Files) -> list[Path]:
    """The `*` of the pattern stands for the number."""
    before, _, after = pattern.name.partition("*")
    names = (name for name in files.file_names(pattern.parent) if name.startswith(before) and name.endswith(after))
    numbers = {pattern.with_name(name): name.removeprefix(before).removesuffix(after) for name in names}
    paths = [path for path, number in numbers.items() if number.isdecimal() and frame_number(path)]
    if not paths:
        advice = 'a "*" stands for the number of a frame, as in "./run_*.png"'
        raise PxlError(f"there are no images {quoted(reference)}", advice, rule="unresolved_import")
    paths.sort(key=lambda path: int(numbers[path]))
    if missing := gaps(paths):
        raise PxlError(
            f"{quoted(reference)} has no frame {missing[0]}", "add it, or renumber the rest", rule="unresolved_import"
        )
    check_numbers(paths, "or import each by its name")
    return paths


class _Links(NamedTuple):
    files: dict[str, Path]  # By their real paths.
    has_dead_end: bool  # Some name or path leads to no file.


class ProjectIndex:
    def __init__(
        self,
        config: Config,
        files: Files,
        outline: Callable[[Path], Outline],
        skips: FolderTest,
        label_files: LabelFiles,
    ) -> None:
        self._config, self._files, self._outline, self._skips = config, files, outline, skips
        self._label_files = label_files
        self._links: dict[str, _Links] = {}

    def sources(self) -> Iterator[Path]:
        """Those that share their names."""
        if self._config.root:
            found = walk(self._config.src, SOURCE_SUFFIXES, [], self._skips, self._files)
            yield from (path for path in found if not self._config.excludes(path))

    @cached_property
    def _homes(self) -> dict[Name, list[Path]]:
        homes: dict[Name, list[Path]] = {}
        for path in self.sources():
            for name in self._outline(path).defined:
                homes.setdefault(name, []).append(path)
        return homes

    def homes(self, name: Name, beside: Path) -> list[Path]:
        """The project's other files in which something has this name."""
        return [path for path in self._homes.get(name, ()) if not is_same_place(path, beside)]

    def names(self, kind: str, beside: Path) -> list[str]:
        """Those of this kind that the project's other files define."""
        return [name[1] for name in self._homes if name[0] == kind and self.homes(name, beside)]

    def needs(self, path: Path) -> set[str]:
        """The real path of each file that this one draws on, directly or through others."""
        found: dict[str, Path] = {}
        waiting = [path]
        while waiting:
            more = self._links_of(waiting.pop()).files
            waiting += [more[real] for real in more.keys() - found.keys()]
            found |= more
        return found.keys() - {os.path.realpath(path)}

    def is_affected(self, path: Path, changed: Collection[str]) -> bool:
        """A name or a path that leads nowhere may have led to a changed source before, or to a deleted file."""
        needs = self.needs(path)
        if not needs.isdisjoint(changed):
            return True
        if not any(self._links[real].has_dead_end for real in (os.path.realpath(path), *needs)):
            return False
        return any(is_source(Path(other)) or not self._files.is_file(other) for other in changed)

    def is_any_used(self, paths: Collection[Path]) -> bool:
        """Whether an image or a source may draw on these files, which are not source.

        Such a file is named with its suffix, so only the sources whose text holds that are parsed.
        """
        real = {os.path.realpath(path) for path in paths}
        suffixes = {path.suffix.lower() for path in [*paths, *map(Path, real)]}
        tables = self._config.get("artwork", default={}).values()
        if any(Path(table["palette"]).suffix.lower() in suffixes for table in tables if "palette" in table):
            return True
        for source in walk(self._config.root or Path(), SOURCE_SUFFIXES, [], self._skips, self._files):
            with suppress(PxlError):
                text = self._files.text(source).lower()
                if any(suffix in text for suffix in suffixes) and not self.needs(source).isdisjoint(real):
                    return True
        return False

    def _links_of(self, path: Path) -> _Links:
        if (real := os.path.realpath(path)) not in self._links:
            paths = list(self._source_targets(path) if is_source(path) else self._image_targets(path))
            self._links[real] = _Links({os.path.realpath(one): one for one in paths if one}, None in paths)
        return self._links[real]

    def _image_targets(self, path: Path) -> Iterator[Path | None]:
        yield from self._label_files.mentioning(path)
        palette = self._config.artwork(path).get("palette", "")
        if self._config.root and not self._files.is_file(self._config.root / palette):
            palette = split_include(palette)[0]
        is_builtin = not Path(palette).suffix and palette.lstrip("@") in builtin_names()
        if self._config.root and palette and not is_builtin:
            yield self._located(palette, self._config.root)

    def _source_targets(self, path: Path) -> Iterator[Path | None]:
        with suppress(PxlError):
            if is_label_file(path) and "@include:" not in self._files.text(path):
                return  # A game has a label file for each character, and parsing them all would be slow.
        outline = self._outline(path)
        yield from (self._located(reference, path.parent) for reference in outline.includes)
        for reference in outline.imports:
            try:
                yield from imported_paths(reference, path, self._config, self._files)
            except PxlError:
                yield None
        for name in outline.used:
            yield from (homes := self.homes(name, path))
            if not (homes or outline.imports):
                yield None

    def _located(self, reference: str, folder: Path) -> Path | None:
        try:
            return locate(reference, folder, self._files)
        except PxlError:
            return None
