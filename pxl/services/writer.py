"""Where outputs go, and writing them without losing anything."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from pxl.diagnostics import PxlError, Span, UsageError
from pxl.formats.files import replacing_all, safe_name
from pxl.formats.images import LAYERED_SUFFIXES
from pxl.services.report import Output, Report
from pxl.workspace.discovery import Input, is_source, is_touchup


class Destination(NamedTuple):
    """What `-o` named: a folder, a file, or nothing."""

    folder: Path | None = None
    file: Path | None = None

    @classmethod
    def of(cls, written: str | None) -> "Destination":
        if written is None:
            return cls()
        path = Path(written)
        is_folder = written.endswith(("/", os.sep)) or not path.suffix or os.path.isdir(path)
        return cls(folder=path) if is_folder else cls(file=path)

    @property
    def suffix(self) -> str | None:
        return self.file.suffix.lower() if self.file else None

    def check(self, suffixes: Collection[str], inputs: int = 1) -> None:
        if self.suffix not in (None, *suffixes):
            raise UsageError(f"a file must end in {', '.join(suffixes)}, and a folder in /", "--output")
        if self.file and inputs > 1:
            raise UsageError(f"{inputs} inputs need a folder, which ends in /", "--output")

    def path(self, source: Input, name: str, suffix: str, *, beside: str, is_alone: bool = True) -> Path:
        """The path for the result `name`. With no `-o`, it is called `beside` and lies next to its input."""
        if self.folder:
            return self.folder / source.subfolder / f"{safe_name(name)}{suffix}"
        if self.file:
            stem = self.file.stem if is_alone else f"{self.file.stem}_{safe_name(name)}"
            return self.file.with_name(stem + (self.file.suffix if suffix == self.suffix else suffix))
        return source.path.with_name(f"{safe_name(beside)}{suffix}")


def _identity(path: Path) -> object:
    """The same for two spellings of one file, also where the file system ignores case."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.normcase(os.path.realpath(path))


def is_among(path: Path, others: Iterable[Path]) -> bool:
    """Whether it exists, and is one of them under any name."""
    return (identity := _identity(path)) is not None and identity in map(_identity, others)


class Writer:
    """Writes one run's outputs. It replaces no input, no source, and nothing that it has just written."""

    def __init__(self, inputs: Iterable[Path | None] = (), force: bool = False) -> None:
        self.force = force
        self._inputs = {_identity(path) for path in inputs if path}
        self._written: dict[object, str] = {}

    def commit(self, report: Report[Any]) -> None:
        """An output that cannot be written leaves the report's list, and fails it."""
        groups = [report.outputs] if report.is_one_whole else [[output] for output in report.outputs]
        report.outputs = []
        for outputs in groups:
            try:
                self.write(*outputs)
                report.outputs += outputs
            except PxlError as error:
                report.fail(error, outputs[0].path)

    def write(self, *outputs: Output) -> None:
        """All of them, or none. Raises PxlError."""
        for output in outputs:
            self._check(output)
        replacing_all({output.path: output.data for output in outputs})
        self._written |= {_identity(output.path): output.origin for output in outputs}

    def _check(self, output: Output) -> None:
        path, span = output.path, Span.of_file(output.path)
        if not (identity := _identity(path)):
            return
        if earlier := self._written.get(identity):
            message = f"both {earlier} and {output.origin} would be written here"
            raise PxlError(message, "rename one, or send them to different folders", span=span)
        if is_touchup(path):
            raise PxlError("this is a touch-up, which pxl never replaces", "choose another -o, or delete it", span=span)
        is_original = is_source(path) or path.suffix.lower() in LAYERED_SUFFIXES
        if not (self.force or output.replaces_source) and (identity in self._inputs or is_original):
            what = "an input" if identity in self._inputs else "an existing source"
            raise PxlError(f"this is {what}, and was left as it is", "choose another -o, or add --force", span=span)
