"""Where results go, and writing them without losing anything."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pxl.diagnostics import Finding, PxlError, Remark, Span
from pxl.formats.files import replacing_all, safe_name
from pxl.workspace.discovery import Input, is_source


class Destination(NamedTuple):
    """What `-o` named: a folder, a file, or nothing."""

    folder: Path | None = None
    file: Path | None = None

    @classmethod
    def of(cls, written: str | None) -> "Destination":
        if written is None:
            return cls()
        path = Path(written)
        is_folder = written.endswith(("/", os.sep)) or not path.suffix or os.path.isdir(path)  # noqa: PTH112
        return cls(folder=path) if is_folder else cls(file=path)

    @property
    def suffix(self) -> str | None:
        return self.file.suffix.lower() if self.file else None

    def path(self, source: Input, name: str, suffix: str, *, beside: str, is_alone: bool = True) -> Path:
        """The path for the result `name`. With no `-o`, it is called `beside` and lies next to its input."""
        if self.folder:
            return self.folder / source.subfolder / f"{safe_name(name)}{suffix}"
        if self.file:
            stem = self.file.stem if is_alone else f"{self.file.stem}_{safe_name(name)}"
            return self.file.with_name(stem + (self.file.suffix if suffix == self.suffix else suffix))
        return source.path.with_name(f"{safe_name(beside)}{suffix}")


class Result(NamedTuple):
    path: Path
    data: bytes
    origin: str  # What it was made from, for a message.
    replaces_source: bool = False  # The user asked for just that.


@dataclass
class Outcome:
    """What one input gave."""

    results: list[Result] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    remarks: list[Remark | str] = field(default_factory=list)
    failed: bool = False
    is_one_whole: bool = False  # One result is of no use without the others, as with an atlas and its data.

    def fail(self, error: PxlError, path: Path) -> "Outcome":
        self.findings.append(error.finding(Span.of_file(path)))
        self.failed = True
        return self


def _identity(path: Path) -> object:
    """The same for two spellings of one file, also where the file system ignores case."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.normcase(os.path.realpath(path))


def is_inside(path: Path, folder: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def is_among(path: Path, others: Iterable[Path]) -> bool:
    """Whether it exists, and is one of them under any name."""
    return (identity := _identity(path)) is not None and identity in map(_identity, others)


class Writer:
    """Writes one run's results. It replaces no input, no source, and nothing that it has just written."""

    def __init__(self, inputs: Iterable[Path], force: bool) -> None:
        self.force = force
        self._inputs = {_identity(path) for path in inputs}
        self._written: dict[object, str] = {}

    def write(self, *results: Result) -> None:
        """All of them, or none."""
        for result in results:
            self._check(result)
        replacing_all({result.path: result.data for result in results})
        self._written |= {_identity(result.path): result.origin for result in results}

    def _check(self, result: Result) -> None:
        path, span = result.path, Span.of_file(result.path)
        if identity := _identity(path):
            if earlier := self._written.get(identity):
                message = f"both {earlier} and {result.origin} would be written here"
                raise PxlError(message, "rename one, or send them to different folders", span=span)
            if not (self.force or result.replaces_source) and (identity in self._inputs or is_source(path)):
                what = "an input" if identity in self._inputs else "an existing source"
                raise PxlError(f"this is {what}, and was left as it is", "choose another -o, or add --force", span=span)
