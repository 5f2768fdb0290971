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
_WINDOWS_DEVICE = re.compile(r"(?:con(?:in\$|out\$)?|prn|aux|nul|(?:com|lpt)[\d¹²³]) *(?:\.|$)", re.IGNORECASE)
_MAX_NAME_BYTES = 200
FETCH_FROM_LFS = "run git lfs pull"


def unreadable(path: object, message: str, suggestion: str | None = None) -> PxlError:
    return PxlError(message, suggestion, rule="unreadable_file", span=Span.of_file(path))


def too_large(path: object, max_bytes: int) -> PxlError:
    message = f"this file is larger than the limit of {max_bytes // 2**20} MiB"
    return PxlError(message, rule="limit_exceeded", span=Span.of_file(path))


@contextmanager
def errors_located_in(path: object) -> Iterator[None]:
    """Attach this file to any PxlError that the block raises without a location."""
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


def read_bytes(path: Path, max_bytes: int = limits.SOURCE_BYTES) -> bytes:
    with open_input(path) as file:
        if os.fstat(file.fileno()).st_size > max_bytes:
            raise too_large(path, max_bytes)
        try:
            return file.read()
        except OSError as error:
            raise unreadable(path, f"cannot read it: {error.strerror}") from None


def decode(data: bytes, name: object) -> str:
    """Return the text with "\\n" line ends. A byte that is not UTF-8 becomes a surrogate, and can be written back."""
    if is_binary(data):
        raise unreadable(name, "this is a binary file, not text", "check its name, or export it as PNG if it is art")
    # `json.detect_encoding` works on any text, but it would take four zero bytes at the start for UTF-32.
    encoding = json.detect_encoding(data) if any(data[:4]) else "utf-8"
    if encoding.endswith(("-le", "-be")):  # These endings mean that the file has no byte order mark.
        family = encoding.removesuffix("-le").removesuffix("-be").upper()
        raise unreadable(name, f"this looks like {family} without a byte order mark", "save it as UTF-8")
    try:
        text = data.decode(encoding, "surrogateescape" if encoding.startswith("utf-8") else "strict")
    except UnicodeError:
        raise unreadable(name, f"this is marked as {encoding.upper()}, but is not", "save it as UTF-8") from None
    # Some tools add a second byte order mark, and DOS programs end a file with Ctrl-Z.
    text = text.lstrip("\ufeff").rstrip("\x1a")
    _check_is_plain_text(text, name)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _check_is_plain_text(text: str, name: object) -> None:
    if text.startswith("version https://git-lfs"):
        raise unreadable(name, "this is a Git LFS pointer, not the file itself", FETCH_FROM_LFS)
    if text.startswith("{\\rtf"):
        raise unreadable(name, "this is rich text (RTF)", "save it as plain text")
    content = text.rstrip("\0")
    if text.endswith("\0") and "\0" not in content:
        message = f"this file ends in {counted(len(text) - len(content), 'NUL byte')}, as when a save was cut short"
        raise unreadable(name, message, "restore it, or delete them if nothing is missing")


def read_text(path: Path) -> str:
    return decode(read_bytes(path), path)


def safe_name(name: str) -> str:
    """Turn a name that a user chose into a file name that is valid on every system.

    >>> safe_name("../up"), safe_name("nul")
    ('_._up', '_nul')
    """
    short = _UNSAFE.sub("_", name).encode()[:_MAX_NAME_BYTES].decode(errors="ignore")
    safe = _UNSAFE.sub("_", short) or "_"  # The cut may have left a dot at the end.
    return f"_{safe}" if _WINDOWS_DEVICE.match(safe) else safe


def check_distinct(outputs: Iterable[tuple[str, str]]) -> None:
    """Raise if two outputs have one path, ignoring case as Windows does. Each output is a path and a description."""
    owners: dict[str, str] = {}
    for path, owner in outputs:
        if earlier := owners.get(path.casefold()):
            message = f"both {earlier} and {owner} would be written to {path}"
            raise PxlError(message, "rename one, by more than its case or punctuation")
        owners[path.casefold()] = owner


@contextmanager
def atomic_writer(path: Path) -> Iterator[IO[bytes]]:
    """Write a file beside `path`, and put it in place only once it is whole."""
    with drafting() as drafts, drafts.open(path) as file:
        yield file


def write_atomically(files: Mapping[Path, bytes]) -> None:
    """Write all the files. If any cannot be written, none is changed."""
    with drafting() as drafts:
        for path, data in files.items():
            with drafts.open(path) as file:
                file.write(data)


def write_bytes(path: Path, data: bytes) -> None:
    with atomic_writer(path) as file:
        file.write(data)


def encoded_like(text: str, original: bytes) -> bytes:
    """Encode the text with the encoding and the most common line end of the original file."""
    encoding = json.detect_encoding(original)
    old = original.decode(encoding, "ignore")
    crlf_count = old.count("\r\n")
    counts = {"\n": old.count("\n") - crlf_count, "\r\n": crlf_count, "\r": old.count("\r") - crlf_count}
    commonest = max(counts, key=lambda line_end: counts[line_end])
    text = text.replace("\n", commonest)
    if encoding in ("utf-16", "utf-32"):  # These codecs would use this machine's byte order, and not the original's.
        byte_order = "le" if original.startswith(b"\xff") else "be"
        return f"\ufeff{text}".encode(f"{encoding}-{byte_order}")
    return text.encode(encoding, "surrogateescape")
