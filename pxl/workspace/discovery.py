"""Finding files: those that a command was given, those below a folder, and those that a glob names."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from pxl import limits
from pxl.diagnostics import Finding, Span, quoted
from pxl.formats.images import IMAGE_SUFFIXES
from pxl.workspace.files import DISK, Files

SOURCE_SUFFIXES = (".pxl", ".jsonl")
ART_SUFFIXES = (*SOURCE_SUFFIXES, *IMAGE_SUFFIXES)
TOUCHUP_SUFFIX = ".touchup.png"
LABELS_SUFFIX = ".labels.pxl"
_NEVER_SEARCHED = ("node_modules", "__pycache__")

FolderTest = Callable[[Path], bool]


class Input(NamedTuple):
    """A file that a command works on."""

    path: Path
    subfolder: Path = Path()  # Where the file lies below the searched folder. The output mirrors this.
    is_named: bool = True  # False if a search of a folder found the file.
    frames: tuple[Path, ...] = ()  # All the files of its sequence, if it is a numbered frame.
    title: str = ""  # The name of that sequence.

    @property
    def stem(self) -> str:
        return self.title or self.path.stem

    @property
    def files(self) -> tuple[Path, ...]:
        return self.frames or (self.path,)


def is_source(path: Path) -> bool:
    return path.suffix.lower() in SOURCE_SUFFIXES


def is_label_file(path: Path) -> bool:
    return path.name.lower().endswith(LABELS_SUFFIX)


def is_touchup(path: Path) -> bool:
    return path.name.lower().endswith(TOUCHUP_SUFFIX)


def touchup_paths(files: Files, folder: Path) -> list[Path]:
    return [folder / name for name in files.file_names(folder) if name.lower().endswith(TOUCHUP_SUFFIX)]


def gather(
    paths: Iterable[Path],
    suffixes: Collection[str],
    findings: list[Finding],
    skips: FolderTest | None = None,
    files: Files = DISK,
) -> list[Input]:
    """Return each file once, in the order given, searching folders. A folder with nothing to read adds a finding."""
    found: dict[str, Input] = {}
    for path in paths:
        inputs = [Input(path)]
        if files.is_folder(path):
            inputs = []
            for folder, in_folder in groupby(walk(path, suffixes, findings, skips, files), key=os.path.dirname):
                subfolder = Path(folder).relative_to(path)
                inputs += [Input(file, subfolder, is_named=False) for file in in_folder]
        if not inputs:
            kinds = ", ".join(suffix for suffix in suffixes if suffix != LABELS_SUFFIX)  # ".pxl" covers label files.
            message = f"this folder holds no {kinds} files"
            findings.append(Finding("unreadable_file", Span.of_file(path), message, "name another file or folder"))
        for file in inputs:
            found.setdefault(os.path.abspath(file.path), file)
    return list(found.values())


def walk(
    top: Path, suffixes: Collection[str], findings: list[Finding], skips: FolderTest | None = None, files: Files = DISK
) -> Iterator[Path]:
    """Yield the files below a folder, sorted. A linked folder is entered once.

    Hidden files and touch-ups are left out. So are label files, unless their suffix is among those asked for.
    """
    left_out = (TOUCHUP_SUFFIX,) if LABELS_SUFFIX in suffixes else (TOUCHUP_SUFFIX, LABELS_SUFFIX)
    visited = {os.path.realpath(top)}
    stack = [top]
    while stack:
        folder = stack.pop()
        try:
            folder_names, file_names = files.entries(folder)
        except OSError as error:
            findings.append(Finding("unreadable_file", Span.of_file(folder), f"cannot search it: {error.strerror}"))
            continue
        subfolders = []
        for name in folder_names:
            real_path = os.path.realpath(folder / name)
            if name.startswith(".") or name in _NEVER_SEARCHED or real_path in visited:
                continue
            if not (skips and skips(folder / name)):
                visited.add(real_path)
                subfolders.append(folder / name)
        stack += reversed(subfolders)  # The first subfolder is then the next to be popped.
        for name in file_names:
            _, suffix = os.path.splitext(name.lower())
            if suffix in suffixes and not name.startswith(".") and not name.lower().endswith(left_out):
                yield folder / name


class RealPaths:
    """A quicker `os.path.realpath` for many files, which follows the links of each folder only once."""

    def __init__(self) -> None:
        self._folder = cache(os.path.realpath)

    def __call__(self, path: Path) -> str:
        folder, name = os.path.split(path)
        return os.path.realpath(path) if path.is_symlink() else os.path.join(self._folder(folder), name)


def is_inside(path: Path, folder: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def is_same_place(first: Path, second: Path) -> bool:
    return os.path.realpath(first) == os.path.realpath(second)


def path_from(folder: Path, path: str | Path) -> Path:
    """Return the path that leads from `folder` to `path`. On Windows, the path to another drive is absolute."""
    try:
        return Path(os.path.relpath(path, folder))
    except ValueError:
        return Path(os.path.abspath(path))


def escape_glob(name: str) -> str:
    """Return a glob that matches only this name, by putting each special character in brackets."""
    return re.sub(r"[*?[{}]", r"[\g<0>]", name)


@lru_cache(1024)
def alternatives(glob: str) -> list[str]:
    """Expand each pair of braces that has a comma in it.

    >>> alternatives("{bat,rat}_{1,2}"), alternatives("{a}.png"), alternatives(escape_glob("{a,b}.png"))
    (['bat_1', 'bat_2', 'rat_1', 'rat_2'], ['{a}.png'], ['[{]a,b[}].png'])
    """
    opening_brace = r"\{(?!\])"  # The brace in "[{]" is escaped, and does not count.
    names_with_comma = r"(?P<names>[^{},]*,[^{}]*)"
    expanded: list[str] = []
    waiting = [glob]
    while waiting:
        current = waiting.pop()
        braces = re.search(opening_brace + names_with_comma + r"\}", current)
        if braces:
            before, after = current[: braces.start()], current[braces.end() :]
            waiting += [before + name + after for name in reversed(braces["names"].split(","))]
        else:
            expanded.append(current)
        if len(expanded) + len(waiting) > limits.GLOBS:
            raise limits.exceeded(f"the braces of {quoted(glob)} give more than the limit of {limits.GLOBS:,} globs")
    return list(dict.fromkeys(expanded))  # Nested braces give repeats.


def matches(glob: str, path: Path, base: Path) -> bool:
    return any(_matches(alternative, path, base) for alternative in alternatives(glob))


def _matches(glob: str, path: Path, base: Path) -> bool:
    """Whether a glob without braces matches a path, counted from `base`.

    `*` and `?` stay within a folder, `**` crosses folders, and a folder's plain name matches all below it.

    >>> [matches(glob, Path("art/old/a.pxl"), Path("art")) for glob in ("old/**", "old", "*.pxl", "**/*.pxl")]
    [True, True, False, True]
    """
    try:
        parts = _relative_parts(path, base)
    except ValueError:  # The path is on another drive.
        return False
    names = [normalize("NFC", part) for part in parts]  # macOS may store "é" as two characters.
    *folder_patterns, file_pattern = normalize("NFC", glob).replace("\\", "/").split("/")
    stem, suffix = os.path.splitext(file_pattern)
    if suffix and suffix.lower() == path.suffix.lower():  # A suffix matches in either case.
        file_pattern = stem + path.suffix
    prefix_lengths = _matching_lengths([*folder_patterns, file_pattern], names)
    matches_whole_path = len(names) in prefix_lengths
    if matches_whole_path:
        return True
    _, _, last_pattern = glob.rstrip("/").rpartition("/")
    if any(wildcard in last_pattern for wildcard in "*?["):  # Only a folder's plain name matches all below it.
        return False
    # Each prefix that matches is a folder. It holds the file, unless the rest of the path climbs out of it with "..".
    paths_from_folders = (names[length:] for length in prefix_lengths)
    return any(".." not in rest for rest in paths_from_folders)


def _matching_lengths(patterns: list[str], names: list[str]) -> set[int]:
    """Return each `length` for which the patterns match `names[:length]`. No wildcard matches ".."."""
    lengths = {0}
    for pattern in patterns:
        if pattern in ("", "."):
            continue
        extended: set[int] = set()
        for start in lengths:
            if pattern == "**":
                extended.update(end for end in range(start, len(names) + 1) if ".." not in names[start:end])
            elif start < len(names):
                name = names[start]
                is_match = (pattern == "..") if name == ".." else fnmatchcase(name, pattern)
                if is_match:
                    extended.add(start + 1)
        lengths = extended
    return lengths


def _relative_parts(path: Path, base: Path) -> tuple[str, ...]:
    depth, parts = len(base.parts), path.parts
    starts_with_base = path.anchor == base.anchor and parts[:depth] == base.parts
    if starts_with_base and ".." not in parts[depth:]:
        return parts[depth:]  # `relpath` gives the same, but takes ten times as long.
    return Path(os.path.relpath(path, base)).parts
