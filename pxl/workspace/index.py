"""Which files of a project define a name, and which files each file depends on."""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pxl.diagnostics import PxlError, did_you_mean, quoted
from pxl.language.document import Document
from pxl.language.references import definitions, uses
from pxl.resolve.builtins import builtin_names
from pxl.workspace.discovery import SOURCE_SUFFIXES, FolderTest, is_label_file, is_same_place, is_source, walk
from pxl.workspace.files import Files, Within
from pxl.workspace.label_files import LabelFiles
from pxl.workspace.sequences import check_no_repeats_or_gaps, frame_number, gaps
from pxl.workspace.settings import FILE_NAME, Config

Name = tuple[str, str]  # The kind of object, and its name.
_KINDS = ("palette", "picture", "animation", "state-rules")


class Outline(NamedTuple):
    """All that the index keeps of a parsed file."""

    defined: frozenset[Name] = frozenset()
    used: frozenset[Name] = frozenset()  # Only the names that the file does not define itself.
    includes: frozenset[str] = frozenset()
    imports: frozenset[str] = frozenset()

    @classmethod
    def of(cls, document: Document) -> "Outline":
        defined: set[Name] = {(name.kind, name.text) for name in definitions(document)}
        # An object that failed to parse has no known kind, so its name counts for every kind.
        defined |= {(kind, text) for text in document.lost for kind in _KINDS}
        # A name that is written with its file is left out, because that file need not be searched for.
        used: set[Name] = {(name.kind, name.text) for name in uses(document) if not name.file}
        return cls(
            defined=frozenset(defined),
            used=frozenset((kind, text) for kind, text in used - defined if kind in _KINDS),
            includes=frozenset(text for kind, text in used if kind == "include"),
            imports=frozenset(text for kind, text in used if kind == "import"),
        )


def locate(reference: str, folder: Path, files: Files) -> Path:
    """Find the file that a source refers to, as written or with a source suffix added. Raises PxlError."""
    written = os.path.join(folder, reference.replace("\\", "/"))
    for suffix in ("", *SOURCE_SUFFIXES):
        candidate = files.as_stored(written + suffix)
        if files.is_file(candidate):
            # Resolving ".." in the text gives another file if the path crosses a link.
            normalized = Path(os.path.normpath(candidate))
            return normalized if is_same_place(normalized, Path(candidate)) else Path(candidate)
    is_valid_path = "\0" not in written
    is_outside_allowed_folder = is_valid_path and not files.admits(written)
    if is_outside_allowed_folder:
        raise PxlError(f"{quoted(reference)} {Within.REFUSAL}", "copy it into that folder", rule="unresolved_import")
    parent, name = os.path.split(written)
    advice = did_you_mean(name, files.file_names(Path(parent))) or f"the path counts from the folder {quoted(folder)}"
    if files.is_folder(written):
        advice = 'that is a folder; an import takes all its files if the path ends in "/"'
    raise PxlError(f"there is no file {quoted(reference)}", advice, rule="unresolved_import")


def locate_palette(written: str, folder: Path, files: Files) -> tuple[Path | None, str]:
    """Return the file and the name in a flag or a setting such as "file.pxl#name". A built-in palette has no file."""
    reference, name = written, ""
    if not files.is_file(folder / written):
        looks_built_in = written.startswith("@") and not Path(written).suffix
        if looks_built_in or written in builtin_names():
            return None, written
        before, hash_sign, after = written.rpartition("#")
        # In a path such as "C#/file.pxl", the "#" belongs to the folder's name.
        if hash_sign and not after.startswith(("/", "\\")):
            reference, name = before, after
    try:
        return locate(reference, folder, files), name
    except PxlError as error:
        advice = None if Path(reference).suffix else did_you_mean(written, builtin_names())
        raise PxlError(error.message, advice or error.suggestion, rule="missing_palette") from None


def imported_paths(reference: str, from_file: Path, config: Config, files: Files) -> list[Path]:
    """Return the files that an import in the file `from_file` names: one file, numbered images, or a folder's sources.

    A path that starts with a dot counts from that file, and any other from the project's source folder.
    """
    reference = reference.replace("\\", "/")
    is_relative = reference.startswith(("./", "../"))
    if not is_relative and not config.root:
        message = f"{quoted(reference)} counts from a project's source folder, and there is no {FILE_NAME}"
        raise PxlError(message, f"write {quoted('./' + reference)}", rule="unresolved_import")
    folder = from_file.parent if is_relative else config.src
    target = folder / reference
    if "*" in target.name and not files.is_file(target):
        return _numbered_images(reference, target, files)
    names_folder = reference.endswith("/")
    if not names_folder:
        path = locate(reference, folder, files)
        if is_same_place(path, from_file):
            raise PxlError("this file imports itself", "remove the import", rule="circular_dependency")
        return [path]
    target = Path(files.as_stored(target))
    if not files.is_folder(target):
        advice = f"the path counts from the folder {quoted(folder)}"
        raise PxlError(f"there is no folder {quoted(reference)}", advice, rule="unresolved_import")
    paths = (target / name for name in files.file_names(target))
    return [path for path in paths if is_source(path) and not is_same_place(path, from_file)]


def _numbered_images(reference: str, pattern: Path, files: Files) -> list[Path]:
    """Return the images that have a number in place of the pattern's `*`, in order. Raises PxlError for a gap."""
    prefix, _, suffix = pattern.name.partition("*")
    numbers: dict[Path, int] = {}
    for name in files.file_names(pattern.parent):
        if name.startswith(prefix) and name.endswith(suffix):
            path = pattern.with_name(name)
            digits = name.removeprefix(prefix).removesuffix(suffix)
            if digits.isdecimal() and frame_number(path):
                numbers[path] = int(digits)
    if not numbers:
        advice = 'a "*" stands for the number of a frame, as in "./run_*.png"'
        raise PxlError(f"there are no images {quoted(reference)}", advice, rule="unresolved_import")
    paths = sorted(numbers, key=lambda path: numbers[path])
    if missing := gaps(paths):
        message = f"{quoted(reference)} has no frame {min(missing)}"
        raise PxlError(message, "add it, or renumber the rest", rule="unresolved_import")
    check_no_repeats_or_gaps(paths, last_advice="or import each by its name")
    return paths


class _Links(NamedTuple):
    """The files that a file refers to directly."""

    files: dict[str, Path]  # The keys are their real paths.
    has_unresolved: bool  # Some name or path leads to no file.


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
        """Yield the project's source files, which can all use each other's names."""
        if self._config.root:
            found = walk(self._config.src, SOURCE_SUFFIXES, findings=[], skips=self._skips, files=self._files)
            yield from (path for path in found if not self._config.excludes(path))

    @cached_property
    def _files_by_name(self) -> dict[Name, list[Path]]:
        files_by_name: dict[Name, list[Path]] = {}
        for path in self.sources():
            for name in self._outline(path).defined:
                files_by_name.setdefault(name, []).append(path)
        return files_by_name

    def files_defining(self, name: Name, from_file: Path) -> list[Path]:
        """Return the files that define this name, apart from the file `from_file`."""
        return [path for path in self._files_by_name.get(name, ()) if not is_same_place(path, from_file)]

    def names(self, kind: str, from_file: Path) -> list[str]:
        """Return the names of this kind that are defined in files other than `from_file`."""
        names = [text for name_kind, text in self._files_by_name if name_kind == kind]
        return [text for text in names if self.files_defining((kind, text), from_file)]

    def dependencies(self, path: Path) -> set[str]:
        """Return the real path of each file that `path` depends on, directly or through others."""
        found: dict[str, Path] = {}
        waiting = [path]
        while waiting:
            linked = self._links_of(waiting.pop()).files
            waiting += [linked[real] for real in linked.keys() - found.keys()]
            found |= linked
        return found.keys() - {os.path.realpath(path)}

    def is_affected(self, path: Path, changed: Collection[str]) -> bool:
        """Whether a change to the files `changed`, given by their real paths, may affect `path`."""
        dependencies = self.dependencies(path)
        if not dependencies.isdisjoint(changed):
            return True
        involved = [os.path.realpath(path), *dependencies]
        if not any(self._links[real].has_unresolved for real in involved):  # `dependencies` has filled `_links`.
            return False
        # Some reference is unresolved. Editing any source, or deleting any file, may be what broke it.
        return any(is_source(Path(file)) or not self._files.is_file(file) for file in changed)

    def is_any_used(self, paths: Collection[Path]) -> bool:
        """Whether an image or a source may depend on any of these files, which are not source themselves.

        A reference to such a file includes its suffix, so only the sources whose text has that suffix are parsed.
        """
        real_paths = {os.path.realpath(path) for path in paths}
        suffixes = {path.suffix.lower() for path in [*paths, *map(Path, real_paths)]}
        tables = self._config.get("artwork", default={}).values()
        palette_files = [Path(table["palette"]) for table in tables if "palette" in table]
        if any(file.suffix.lower() in suffixes for file in palette_files):
            return True
        root = self._config.root or Path()
        for source in walk(root, SOURCE_SUFFIXES, findings=[], skips=self._skips, files=self._files):
            with suppress(PxlError):
                text = self._files.text(source).lower()
                if any(suffix in text for suffix in suffixes) and not self.dependencies(source).isdisjoint(real_paths):
                    return True
        return False

    def _links_of(self, path: Path) -> _Links:
        real = os.path.realpath(path)
        if real not in self._links:
            targets = list(self._source_targets(path) if is_source(path) else self._image_targets(path))
            files = {os.path.realpath(target): target for target in targets if target}
            self._links[real] = _Links(files, has_unresolved=None in targets)
        return self._links[real]

    def _image_targets(self, path: Path) -> Iterator[Path | None]:
        """Yield an image's label files and its palette file. None stands for a palette file that is missing."""
        yield from self._label_files.mentioning(path)
        palette = self._config.artwork(path).get("palette")
        if palette and self._config.root:
            try:
                palette_file, _ = locate_palette(palette, self._config.root, self._files)
                if palette_file:  # A built-in palette has no file.
                    yield palette_file
            except PxlError:
                yield None

    def _source_targets(self, path: Path) -> Iterator[Path | None]:
        """Yield the files that a source refers to, and None for each reference that finds no file."""
        with suppress(PxlError):
            if is_label_file(path) and "@include:" not in self._files.text(path):
                return  # It refers to no other source. Parsing a label file for each character would be slow.
        outline = self._outline(path)
        for reference in outline.includes:
            try:
                yield locate(reference, path.parent, self._files)
            except PxlError:
                yield None
        for reference in outline.imports:
            try:
                yield from imported_paths(reference, path, self._config, self._files)
            except PxlError:
                yield None
        for name in outline.used:
            defining_files = self.files_defining(name, path)
            yield from defining_files
            # An import may supply a name that the project does not define.
            if not defining_files and not outline.imports:
                yield None
