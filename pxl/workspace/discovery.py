"""The files that a command was given: named outright, or found in folders."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from pxl.diagnostics import Finding, Span

SOURCE_SUFFIXES = (".pxl", ".jsonl")
_NEVER_SEARCHED = ("node_modules", "__pycache__")


class Input(NamedTuple):
    path: Path
    subfolder: Path = Path()  # Where it lies below the folder that was named, to be mirrored in the output.
    is_named: bool = True


def is_source(path: Path) -> bool:
    return path.suffix.lower() in SOURCE_SUFFIXES


def gather(
    paths: Iterable[Path],
    suffixes: Collection[str],
    findings: list[Finding],
    skips: Callable[[Path], bool] | None = None,
) -> list[Input]:
    """Each file once, in the order given. A folder with nothing to read is a finding, not a silent pass."""
    found: dict[str, Input] = {}
    for path in paths:
        if os.path.isdir(path):  # noqa: PTH112 (never raises)
            files = [
                Input(file, file.parent.relative_to(path), False) for file in walk(path, suffixes, findings, skips)
            ]
            if not files:
                message = f"this folder holds no {', '.join(suffixes)} files"
                findings.append(Finding("unreadable_file", Span.of_file(path), message, "name another file or folder"))
        else:
            files = [Input(path)]
        for file in files:
            found.setdefault(os.path.abspath(file.path), file)  # noqa: PTH100
    return list(found.values())


def walk(
    folder: Path, suffixes: Collection[str], findings: list[Finding], skips: Callable[[Path], bool] | None = None
) -> Iterator[Path]:
    """The files below a folder, sorted. Hidden ones are left out, and a linked folder is entered once."""

    def refused(error: OSError) -> None:
        findings.append(Finding("unreadable_file", Span.of_file(error.filename), f"cannot search it: {error.strerror}"))

    entered = {os.path.realpath(folder)}
    for place, folders, names in os.walk(folder, onerror=refused, followlinks=True):
        kept = []
        for name in sorted(folders):
            real = os.path.realpath(below := Path(place, name))
            if not (name.startswith(".") or name in _NEVER_SEARCHED or real in entered or (skips and skips(below))):
                entered.add(real)
                kept.append(name)
        folders[:] = kept
        for name in sorted(names):
            if not name.startswith(".") and os.path.splitext(name)[1].lower() in suffixes:  # noqa: PTH122
                yield Path(place, name)
