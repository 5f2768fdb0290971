"""Where outputs go, and writing them without losing anything."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pxl import limits
from pxl.diagnostics import PxlError, Span, UsageError, json_path, listed
from pxl.formats.files import check_distinct, read_bytes, replacing_all, safe_name
from pxl.formats.images import LAYERED_SUFFIXES, STILL_SUFFIXES
from pxl.formats.stamp import Stamp, split_stamp, text_digest, with_stamp
from pxl.services.report import Output, Report
from pxl.workspace.discovery import Input, is_source, is_touchup

Contents = Mapping[Path, bytes | None]  # None where there is no file.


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


class Outdated(PxlError):
    """A request was made from files that have changed since."""


class Writer:
    """Writes one run's outputs, and alone decides whether a file may be replaced.

    Without `force`, it replaces only pxl's own unedited output, and the file that the user `named` for a picture or a
    palette. It spares inputs and sources even then. It never replaces a touch-up, or what it has just written.
    """

    def __init__(
        self,
        inputs: Iterable[Path | None] = (),
        force: bool = False,
        named: Path | None = None,
        advice: str = "move it, choose another -o, or add --force",
    ) -> None:
        self.force = force
        self._advice = advice
        self._named = named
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
        self.check(*outputs)
        replacing_all({output.path: output.data for output in stamped(outputs)})
        self._written |= {_identity(output.path): output.origin for output in outputs}

    def check(self, *outputs: Output) -> None:
        """Raises PxlError if one of them would replace a file that must stay."""
        check_distinct((json_path(output.path), output.origin) for output in outputs)
        companions: set[str] = set()
        if not all(_is_image(output.path) for output in outputs):
            for image in (output.path for output in outputs if _is_image(output.path)):
                stamp = split_stamp(_content(image))[1]
                companions.update(stamp.companions if stamp else ())
        refused = []
        for output in outputs:
            if os.path.isfile(output.path):
                self._check_always(output)
                what = self._needs_force(output, companions)
                if what and not self.force:
                    refused.append((output.path, what))
        if refused:
            path, what = refused[0]
            message = f"this is {what}, and was left as it is"
            if len(refused) > 1:
                message += f"; the same goes for {listed(json_path(other) for other, _ in refused[1:])}"
            raise PxlError(message, self._advice, span=Span.of_file(path))

    def _check_always(self, output: Output) -> None:
        span = Span.of_file(output.path)
        if earlier := self._written.get(_identity(output.path)):
            message = f"both {earlier} and {output.origin} would be written here"
            raise PxlError(message, "rename one, or send them to different folders", span=span)
        if is_touchup(output.path):
            raise PxlError("this is a touch-up, which pxl never replaces", "choose another -o, or delete it", span=span)

    def _needs_force(self, output: Output, companions: Collection[str]) -> str | None:
        """What the existing file is, in words, if only `force` may replace it."""
        path = output.path
        if output.replaces_source:
            return None
        if _identity(path) in self._inputs:
            return "an input"
        if is_source(path) or path.suffix.lower() in LAYERED_SUFFIXES:
            return "an existing source"
        if path == self._named or _loses_nothing(_content(path), output, companions):
            return None
        return f"not pxl's own unedited {'report' if output.is_report else 'output'}"

    @staticmethod
    def exchange(expected: Contents, wanted: Contents) -> None:
        """Change files in place, provided that each still holds what the caller saw in it."""
        for path, content in expected.items():
            if (_content(path) if os.path.lexists(path) else None) != content:
                raise Outdated(f"{path} has been changed elsewhere, and was left as it is")
        replacing_all({path: data for path, data in wanted.items() if data is not None})
        for path, data in wanted.items():
            if data is None:
                path.unlink()


def stamped(outputs: Sequence[Output]) -> list[Output]:
    """The outputs as they are written. Each data file is listed in the stamp of the PNG that lies nearest above it."""
    first_png_in: dict[Path, Path] = {}
    for output in outputs:
        if output.path.suffix.lower() == ".png":
            first_png_in.setdefault(output.path.parent, output.path)
    companions: dict[Path, list[str]] = {}
    for output in outputs:
        folders = [folder for folder in output.path.parents if folder in first_png_in]
        if folders and not _is_image(output.path):
            companions.setdefault(first_png_in[folders[0]], []).append(text_digest(output.data))
    results = []
    for output in outputs:
        # A file that is changed in place stays the artist's. The build stamps its files before it compares them.
        if not output.replaces_source and split_stamp(output.data)[1] is None:
            stamp = Stamp("report" if output.is_report else "art", companions.get(output.path, ()))
            output = output._replace(data=with_stamp(output.data, stamp))
        results.append(output)
    return results


def _is_image(path: Path) -> bool:
    return path.suffix.lower() in STILL_SUFFIXES


def _content(path: Path) -> bytes:
    """Empty for a file that cannot be read."""
    try:
        return read_bytes(path, limits.IMAGE_BYTES)
    except PxlError:
        return b""


def _loses_nothing(old: bytes, output: Output, companions: Collection[str]) -> bool:
    """Whether the old file is pxl's own unedited output, or the same as the new one."""
    if not old:
        return False
    stamp = split_stamp(old)[1]
    if stamp:
        return stamp.kind == "report" or not output.is_report
    if _is_image(output.path):
        return old == split_stamp(output.data)[0]
    return text_digest(old) in (*companions, text_digest(output.data))
