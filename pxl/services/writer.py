"""Where outputs go, and writing them without losing anything."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pxl import limits
from pxl.diagnostics import PxlError, Span, UsageError, json_path, listed
from pxl.formats.files import check_distinct, read_bytes, safe_name, write_atomically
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

    def path(self, origin: Input, name: str, suffix: str, *, default_stem: str = "", is_alone: bool = True) -> Path:
        """Return the path for the result `name`. With no `-o`, it is beside its input, named `default_stem` if any."""
        if self.folder:
            return self.folder / origin.subfolder / f"{safe_name(name)}{suffix}"
        if self.file:
            stem = self.file.stem if is_alone else f"{self.file.stem}_{safe_name(name)}"
            typed_suffix = self.file.suffix if suffix == self.suffix else suffix  # It may have been typed in capitals.
            return self.file.with_name(stem + typed_suffix)
        return origin.path.with_name(f"{safe_name(default_stem or name)}{suffix}")


def _file_key(path: Path) -> object:
    """Return a key that is equal for all paths to one file, or None if there is no such file."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    if not status.st_ino:  # Some file systems do not number their files.
        return os.path.normcase(os.path.realpath(path))
    return status.st_dev, status.st_ino


def is_among(path: Path, others: Iterable[Path]) -> bool:
    """Whether the file exists and is among `others`, under any name."""
    key = _file_key(path)
    return key is not None and key in map(_file_key, others)


class Outdated(PxlError):
    """A request was made from files that have changed since."""


class Writer:
    """Writes one run's outputs, and alone decides whether a file may be replaced.

    Without `force`, it replaces only pxl's own unedited output, and the file that the user `named` with `-o` unless
    that is an input or a source. Even with `force`, it never replaces a touch-up, or a file that it has just written.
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
        self._path_named_by_user = named
        self._inputs = {_file_key(path) for path in inputs if path}
        self._written: dict[object, str] = {}  # What each written file was made from, by its `_file_key`.

    def commit(self, report: Report[Any]) -> None:
        """Write a report's outputs. An output that cannot be written is dropped from the report, and fails it."""
        groups = [report.outputs] if report.is_one_whole else [[output] for output in report.outputs]
        report.outputs = []
        for outputs in groups:
            try:
                self.write(*outputs)
                report.outputs += outputs
            except PxlError as error:
                report.fail(error, outputs[0].path)

    def write(self, *outputs: Output) -> None:
        """Write all of the outputs, or none. Raises PxlError."""
        self.check(*outputs)
        write_atomically({output.path: output.data for output in stamped(outputs)})
        self._written |= {_file_key(output.path): output.origin for output in outputs}

    def check(self, *outputs: Output) -> None:
        """Raise PxlError if any output would replace a file that must stay."""
        check_distinct((json_path(output.path), output.origin) for output in outputs)
        own_data_file_digests = _own_data_file_digests(outputs)
        refused: dict[Path, str] = {}
        for output in outputs:
            if os.path.isfile(output.path):
                self._check_even_with_force(output)
                description = self._reason_to_keep(output, own_data_file_digests)
                if description and not self.force:
                    refused[output.path] = description
        if refused:
            path, *other_paths = refused
            message = f"this is {refused[path]}, and was left as it is"
            if other_paths:
                message += f"; the same goes for {listed(map(json_path, other_paths))}"
            raise PxlError(message, self._advice, span=Span.of_file(path))

    def _check_even_with_force(self, output: Output) -> None:
        span = Span.of_file(output.path)
        if earlier := self._written.get(_file_key(output.path)):
            message = f"both {earlier} and {output.origin} would be written here"
            raise PxlError(message, "rename one, or send them to different folders", span=span)
        if is_touchup(output.path):
            raise PxlError("this is a touch-up, which pxl never replaces", "choose another -o, or delete it", span=span)

    def _reason_to_keep(self, output: Output, own_data_file_digests: Collection[str]) -> str | None:
        """If replacing the existing file needs `force`, say what kind of file it is. Otherwise return None."""
        path = output.path
        if output.replaces_source:
            return None
        if _file_key(path) in self._inputs:
            return "an input"
        if is_source(path) or path.suffix.lower() in LAYERED_SUFFIXES:
            return "an existing source"
        if path == self._path_named_by_user or _loses_nothing(_content(path), output, own_data_file_digests):
            return None
        return f"not pxl's own unedited {'report' if output.is_report else 'output'}"

    @staticmethod
    def exchange(expected: Contents, wanted: Contents) -> None:
        """Write or delete files in place. Raises Outdated if any file no longer holds its `expected` content."""
        for path, content in expected.items():
            actual = _content(path) if os.path.lexists(path) else None
            if actual != content:
                raise Outdated(f"{path} has been changed elsewhere, and was left as it is")
        write_atomically({path: data for path, data in wanted.items() if data is not None})
        for path, data in wanted.items():
            if data is None:
                path.unlink()


def stamped(outputs: Sequence[Output]) -> list[Output]:
    """Return the outputs with pxl's stamp, by which a later run knows that it may replace them.

    A data file cannot hold a stamp, so its digest goes into the stamp of the nearest PNG in or above its folder.
    """
    first_png_in: dict[Path, Path] = {}
    for output in outputs:
        if output.path.suffix.lower() == ".png":
            first_png_in.setdefault(output.path.parent, output.path)
    digests: dict[Path, list[str]] = {}
    for output in outputs:
        nearest_png = next((first_png_in[folder] for folder in output.path.parents if folder in first_png_in), None)
        if nearest_png and not _is_image(output.path):
            digests.setdefault(nearest_png, []).append(text_digest(output.data))
    results = []
    for output in outputs:
        # A file that is changed in place stays the artist's, so it gets no stamp. A build's files have one already.
        if not output.replaces_source and not _stamp_of(output.data):
            stamp = Stamp("report" if output.is_report else "art", digests.get(output.path, ()))
            output = output._replace(data=with_stamp(output.data, stamp))
        results.append(output)
    return results


def _own_data_file_digests(outputs: Sequence[Output]) -> set[str]:
    """Return the digests of the data files that pxl wrote earlier, from the stamps of the images being replaced."""
    images = [output.path for output in outputs if _is_image(output.path)]
    if len(images) == len(outputs):  # There is no data file to look up.
        return set()
    digests: set[str] = set()
    for image in images:
        if stamp := _stamp_of(_content(image)):
            digests.update(stamp.companions)  # These are the digests of the data files written with this image.
    return digests


def _stamp_of(data: bytes) -> Stamp | None:
    _, stamp = split_stamp(data)
    return stamp


def _is_image(path: Path) -> bool:
    return path.suffix.lower() in STILL_SUFFIXES


def _content(path: Path) -> bytes:
    """Return a file's bytes, or no bytes if it cannot be read."""
    try:
        return read_bytes(path, limits.IMAGE_BYTES)
    except PxlError:
        return b""


def _loses_nothing(old: bytes, output: Output, own_data_file_digests: Collection[str]) -> bool:
    """Whether the old file is pxl's own unedited output, or the same as the new one."""
    if not old:
        return False
    if stamp := _stamp_of(old):
        return stamp.kind == "report" or not output.is_report  # A report never replaces art.
    if _is_image(output.path):
        unstamped, _ = split_stamp(output.data)
        return old == unstamped
    old_digest = text_digest(old)
    return old_digest in own_data_file_digests or old_digest == text_digest(output.data)
