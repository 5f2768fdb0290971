"""Reading text as people save it, and writing files so that nothing is lost."""

import json
import os
import re
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import IO

from pxl import limits
from pxl.diagnostics import PxlError, Span, counted
from pxl.formats.atomic import drafting
from pxl.formats.binary import is_binary

_UNSAFE = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f\ud800-\udfff]|^\.|[. ]$')
_DEVICES = re.compile(r"(?:con(?:in\$|out\$)?|prn|aux|nul|(?:com|lpt)[\d¹²³]) *(?:\.|$)", re.IGNORECASE)
FETCH_FROM_LFS = "run git lfs pull"


def unreadable(path: object, message: str, suggestion: str | None = None) -> PxlError:
    return PxlError(message, suggestion, rule="unreadable_file", span=Span.of_file(path))


def too_large(path: object, most: int) -> PxlError:
    message = f"this file is larger than the limit of {most >> 20} MiB"
    return PxlError(message, rule="limit_exceeded", span=Span.of_file(path))


@contextmanager
def about(path: object) -> Iterator[None]:
    """Give the errors raised inside a file's name, if they have no place of their own."""
    try:
        yield
    except PxlError as error:
        error.span = error.span or Span.of_file(path)
        raise


def open_input(path: Path) -> BufferedReader:
    try:
        # A pipe or a device would block, or never end.
        if not stat.S_ISREG(path.stat().st_mode):
            raise unreadable(path, "this is not an ordinary file")
        return path.open("rb")
    except FileNotFoundError:
        raise unreadable(path, "there is no such file") from None
    except (OSError, ValueError) as error:
        raise unreadable(path, f"cannot read it: {getattr(error, 'strerror', None) or error}") from None


def read_bytes(path: Path, most: int = limits.SOURCE_BYTES) -> bytes:
    with open_input(path) as file:
        if os.fstat(file.fileno()).st_size > most:
            raise too_large(path, most)
        try:
            return file.read()
        except OSError as error:
            raise unreadable(path, f"cannot read it: {error.strerror}") from None


def decode(data: bytes, name: object) -> str:
    """Text with "\\n" line ends. A byte that is not UTF-8 becomes a lone surrogate, and can be written back."""
    if is_binary(data):
        raise unreadable(name, "this is a binary file, not text", "check its name, or export it as PNG if it is art")
    encoding = json.detect_encoding(data) if any(data[:4]) else "utf-8"
    if encoding.endswith(("-le", "-be")):
        raise unreadable(name, f"this looks like {encoding[:6].upper()} without a byte order mark", "save it as UTF-8")
    try:
        text = data.decode(encoding, "surrogateescape" if encoding.startswith("utf-8") else "strict")
    except UnicodeError:
        raise unreadable(name, f"this is marked as {encoding.upper()}, but is not", "save it as UTF-8") from None
    text = text.lstrip("\ufeff").rstrip("\x1a")  # A tool may add a second mark; DOS ends a file with Ctrl-Z.
    _check_plain(text, name)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _check_plain(text: str, name: object) -> None:
    if text.startswith("version https://git-lfs"):
        raise unreadable(name, "this is a Git LFS pointer, not the file itself", FETCH_FROM_LFS)
    if text.startswith("{\\rtf"):
        raise unreadable(name, "this is rich text (RTF)", "save it as plain text")
    if text.endswith("\0") and "\0" not in (kept := text.rstrip("\0")):
        message = f"this file ends in {counted(len(text) - len(kept), 'NUL byte')}, as when a save was cut short"
        raise unreadable(name, message, "restore it, or delete them if nothing is missing")


def read_text(path: Path) -> str:
    return decode(read_bytes(path), path)


def safe_name(name: str) -> str:
    """A user's name as one file name, valid on every system.

    >>> safe_name("../up"), safe_name("nul")
    ('_._up', '_nul')
    """
    short = _UNSAFE.sub("_", name).encode()[:200].decode(errors="ignore")
    safe = _UNSAFE.sub("_", short) or "_"  # The cut may have left a dot at the end.
    return f"_{safe}" if _DEVICES.match(safe) else safe


def check_distinct(claims: Iterable[tuple[str, str]]) -> None:
    """Each claim is a path and what is to be written there. Names that differ in case are one file on Windows."""
    owners: dict[str, str] = {}
    for path, owner in claims:
        if earlier := owners.get(path.casefold()):
            message = f"both {earlier} and {owner} would be written to {path}"
            raise PxlError(message, "rename one, by more than its case or punctuation")
        owners[path.casefold()] = owner


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write a file beside `path`, and put it in place only once it is whole."""
    with drafting() as drafts, drafts.open(path) as file:
        yield file


def replacing_all(files: Mapping[Path, bytes]) -> None:
    """All the files are written, or none is changed."""
    with drafting() as drafts:
        for path, data in files.items():
            with drafts.open(path) as file:
                file.write(data)


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


def encoded_like(text: str, original: bytes) -> bytes:
    """Text in the encoding and with the line ends of the file that it replaces."""
    encoding = json.detect_encoding(original)
    old = original.decode(encoding, "ignore")
    pairs = old.count("\r\n")
    counts = {"\n": old.count("\n") - pairs, "\r\n": pairs, "\r": old.count("\r") - pairs}
    text = text.replace("\n", max(counts, key=counts.__getitem__))
    if encoding in ("utf-16", "utf-32"):  # These would write this machine's byte order.
        return f"\ufeff{text}".encode(f"{encoding}-{'le' if original[0] == 0xFF else 'be'}")
    return text.encode(encoding, "surrogateescape")
