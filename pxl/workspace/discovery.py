"""Finding files: those that a command was given, those below a folder, and those that a glob names."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from pxl.diagnostics import Finding, Span
from pxl.formats.images import IMAGE_SUFFIXES
from pxl.workspace.files import DISK, Files

SOURCE_SUFFIXES = (".pxl", ".jsonl")
ART_SUFFIXES = (*SOURCE_SUFFIXES, *IMAGE_SUFFIXES)
TOUCHUP_SUFFIX = ".touchup.png"
LABELS_SUFFIX = ".labels.pxl"
_NEVER_SEARCHED = ("node_modules", "__pycache__")

FolderTest = Callable[[Path], bool]


class Input(NamedTuple):
    path: Path
    subfolder: Path = Path()  # Where it lies below the folder that was named, to be mirrored in the output.
    is_named: bool = True
    frames: tuple[Path, ...] = ()  # The numbered files that it stands for.
    title: str = ""  # Their name without a number.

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


def gather(
    paths: Iterable[Path],
    suffixes: Collection[str],
    findings: list[Finding],
    skips: FolderTest | None = None,
    files: Files = DISK,
) -> list[Input]:
    """Each file once, in the order given. A folder with nothing to read is a finding, not a silent pass."""
    found: dict[str, Input] = {}
    for path in paths:
        inputs = [Input(path)]
        if files.is_folder(path):
            below = walk(path, suffixes, findings, skips, files)
            inputs = [Input(file, file.parent.relative_to(path), is_named=False) for file in below]
        if not inputs:
            kinds = ", ".join(suffix for suffix in suffixes if suffix != LABELS_SUFFIX)
            message = f"this folder holds no {kinds} files"
            findings.append(Finding("unreadable_file", Span.of_file(path), message, "name another file or folder"))
        for one in inputs:
            found.setdefault(os.path.abspath(one.path), one)
    return list(found.values())


def walk(
    top: Path, suffixes: Collection[str], findings: list[Finding], skips: FolderTest | None = None, files: Files = DISK
) -> Iterator[Path]:
    """The files below a folder, sorted. A linked folder is entered once.

    Hidden files and touch-ups are left out. So are label files, unless their suffix is among those asked for.
    """
    left_out = (TOUCHUP_SUFFIX,) if LABELS_SUFFIX in suffixes else (TOUCHUP_SUFFIX, LABELS_SUFFIX)
    entered, waiting = {os.path.realpath(top)}, [top]
    while waiting:
        folder, below = waiting.pop(), []
        try:
            folders, names = files.entries(folder)
        except OSError as error:
            findings.append(Finding("unreadable_file", Span.of_file(folder), f"cannot search it: {error.strerror}"))
            continue
        for name in folders:
            real = os.path.realpath(folder / name)
            if not (name[0] == "." or name in _NEVER_SEARCHED or real in entered or (skips and skips(folder / name))):
                entered.add(real)
                below.append(folder / name)
        waiting += reversed(below)
        names = [name for name in names if name[0] != "." and not name.lower().endswith(left_out)]
        yield from (folder / name for name in names if os.path.splitext(name)[1].lower() in suffixes)


class RealPaths:
    """`os.path.realpath` for many files. It follows the links of each folder only once."""

    def __init__(self) -> None:
        self._folder = cache(os.path.realpath)

    def __call__(self, path: Path) -> str:
        folder, name = os.path.split(path)
        return os.path.realpath(path) if path.is_symlink() else os.path.join(self._folder(folder), name)


def is_inside(path: Path, folder: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def is_same_place(one: Path, other: Path) -> bool:
    return os.path.realpath(one) == os.path.realpath(other)


def escape_glob(name: str) -> str:
    return re.sub(r"[*?[{}]", r"[\g<0>]", name)


@lru_cache(1024)
def alternatives(glob: str) -> list[str]:
    """The first pair of braces with a comma in it lists alternatives.

    >>> alternatives("art/{bat,rat_*}.png"), alternatives("{a}.png"), alternatives(escape_glob("{a,b}.png"))
    (['art/bat.png', 'art/rat_*.png'], ['{a}.png'], ['[{]a,b[}].png'])
    """
    found = re.search(r"\{(?!\])([^{},]*,[^{}]*)\}", glob)
    return [glob[: found.start()] + name + glob[found.end() :] for name in found[1].split(",")] if found else [glob]


def matches(glob: str, path: Path, base: Path) -> bool:
    return any(_matches(alternative, path, base) for alternative in alternatives(glob))


def _matches(glob: str, path: Path, base: Path) -> bool:
    """`*` and `?` stay within a folder, `**` crosses folders, and a folder names all below it. A suffix has no case.

    >>> [matches(glob, Path("art/old/a.pxl"), Path("art")) for glob in ("old/**", "old", "*.pxl", "**/*.pxl")]
    [True, True, False, True]
    """
    try:
        names = [normalize("NFC", name) for name in _steps(base, path)]  # macOS may store "é" as two characters.
    except ValueError:  # On another drive.
        return False
    *folders, last = normalize("NFC", glob).replace("\\", "/").split("/")
    stem, suffix = os.path.splitext(last)
    if suffix and suffix.lower() == path.suffix.lower():
        last = stem + path.suffix
    reached = {0}
    for part in (*folders, last):
        if part == "**":
            reached = {end for start in reached for end in range(start, len(names) + 1) if ".." not in names[start:end]}
        elif part not in ("", "."):
            fitting = (at for at in reached if at < len(names) and fnmatchcase(names[at], part))
            reached = {at + 1 for at in fitting if (names[at] == "..") == (part == "..")}
    is_plain = not any(wild in glob.rstrip("/").rpartition("/")[2] for wild in "*?[")
    return len(names) in reached or (is_plain and any(".." not in names[at:] for at in reached))


def _steps(base: Path, path: Path) -> tuple[str, ...]:
    depth, parts = len(base.parts), path.parts
    if path.anchor == base.anchor and parts[:depth] == base.parts and ".." not in parts[depth:]:
        return parts[depth:]  # What `relpath` would give, in a tenth of its time.
    return Path(os.path.relpath(path, base)).parts
