"""The palette files of paint programs: GIMP .gpl, JASC .pal, .hex, paint.net .txt, and images of swatches."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pxl import limits
from pxl.color.names import color_name
from pxl.color.pixels import packed
from pxl.color.rgba import RGBA, TRANSPARENT, from_hex, to_hex
from pxl.diagnostics import PxlError, Source, Span, counted, listed, mistyped, quoted
from pxl.formats.binary import is_binary
from pxl.formats.files import decode, read_bytes, unreadable
from pxl.formats.images import decode_image, format_of
from pxl.semantics.palette import Palette

PALETTE_ONLY_SUFFIXES = (".gpl", ".pal", ".hex")
PALETTE_SUFFIXES = (*PALETTE_ONLY_SUFFIXES, ".txt")

_NUMBER = re.compile(r"[0-9]{1,9}")
_LINE = re.compile(r"[^\s\x1a][^\n\x1a]*")  # A line that is not blank. DOS programs end a file with Ctrl-Z.
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")
_PALETTE_TEXT = re.compile(rb"(?:[-0-9A-Za-z]\0{0,3}){6}")
_HEX_LINE = re.compile(r"(?:#|0x)?([0-9a-f]{8}|[0-9a-f]{6})\s*(?:(?:;|//).*)?", re.IGNORECASE)
# What programs put where a colour has no name: a stock word, a number, or its own value.
_NO_NAME = re.compile(
    r"(?:untitled|unnamed|index|colou?r|entry|swatch|rgba?|0x)?[-_\d]*|(?:0x)?(?:[0-9a-f]{6}|[0-9a-f]{8})(?:-\d+)*"
)


class _Line(NamedTuple):
    text: str
    span: Span

    def not_a_color(self, expected: str) -> PxlError:
        cause, remedy = mistyped(self.text) or (f"{quoted(self.text)} is not a colour", f"write {expected}")
        return PxlError(cause, remedy, rule="invalid_color", span=self.span)


class _Entry(NamedTuple):
    color: RGBA
    span: Span
    name: str = ""  # The name as it is written in the file.


def read_palette_file(path: Path) -> Palette:
    return decode_palette(read_bytes(path), path)


def decode_palette(data: bytes, path: Path) -> Palette:
    """Return a palette named after the file, with its colours in the file's order. Raise PxlError for a bad file."""
    name = path.stem.lstrip("@") or "palette"  # In source, a name that begins with "@" means a built-in palette.
    if _is_image(data):
        entries = _swatches(data, path)
        span = Span.of_file(path)
    elif _is_binary_palette(data):
        raise unreadable(path, "this is a binary file, not a text palette or an image", "save it as .gpl or .png")
    else:
        # Text that was copied from a web page can hold no-break spaces and zero-width spaces.
        source = Source(str(path), decode(data, path).replace("\xa0", " ").replace("\u200b", ""))
        entries = _text_entries(source, path)
        span = Span(source)
    named = _entries_by_name(_within_limit(entries))
    if not named:
        raise unreadable(path, "this palette has no colours")
    colors = {token: entry.color for token, entry in named.items()}
    return Palette(name, colors, span=span, color_spans={token: entry.span for token, entry in named.items()})


def _is_image(data: bytes) -> bool:
    image_format = format_of(data)
    # Text can also begin with "BM", but it has no zero bytes.
    return image_format is not None and (image_format.name != "BMP" or b"\0" in data)


def _is_binary_palette(data: bytes) -> bool:
    # A binary palette can be too short for `is_binary` to recognise, but it has no run of letters or digits.
    has_text = data.isascii() or _PALETTE_TEXT.search(data)
    is_microsoft_palette = data.startswith(b"RIFF")
    return is_binary(data) or is_microsoft_palette or not has_text


def _within_limit(entries: Iterator[_Entry]) -> list[_Entry]:
    found = list(islice(entries, limits.COLORS + 1))
    if len(found) > limits.COLORS:
        message = f"this palette has more than the limit of {limits.COLORS:,} colours"
        raise PxlError(message, rule="limit_exceeded", span=found[-1].span)
    return found


def _swatches(data: bytes, path: Path) -> Iterator[_Entry]:
    """Return the visible colours of an image, in reading order."""
    pixels = np.concatenate([frame[frame[..., 3] > 0] for frame in decode_image(data, path).frames])
    _, first_positions = np.unique(packed(pixels), return_index=True)
    span = Span.of_file(path)
    return (_Entry(tuple(pixels[position].tolist()), span) for position in np.sort(first_positions))


def _text_entries(source: Source, path: Path) -> Iterator[_Entry]:
    """Recognise the format of a text palette by its heading or its suffix, and return its entries."""
    lines = (_Line(match[0].rstrip(), Span(source, *match.span())) for match in _LINE.finditer(source.text))
    heading = source.text.lstrip()[:20].lower()  # This is enough text to recognise each format.
    suffix = path.suffix.lower()
    if heading.startswith("gimp palette"):
        return _gimp_entries(lines)
    if heading.startswith("jasc-pal"):
        return _jasc_entries(lines, path)
    if suffix in (".gpl", ".pal"):
        expected = "GIMP Palette" if suffix == ".gpl" else "JASC-PAL"
        first_line, _, _ = heading.partition("\n")
        cause, remedy = mistyped(first_line) or (f"this does not begin with {quoted(expected)}", None)
        raise unreadable(path, cause, remedy)
    return _hex_entries(lines, alpha_first=suffix == ".txt" or "paint.net" in heading)


def _color(words: Sequence[str], line: _Line, allowed_counts: Sequence[int]) -> RGBA:
    if len(words) not in allowed_counts or not all(_NUMBER.fullmatch(word) and int(word) < 256 for word in words):
        raise line.not_a_color(f"{allowed_counts[0]} numbers from 0 to 255")
    red, green, blue = map(int, words[:3])
    alpha = int(words[3]) if len(words) == 4 else 255
    return red, green, blue, alpha


def _gimp_entries(lines: Iterator[_Line]) -> Iterator[_Entry]:
    next(lines)  # Skip the heading.
    channels = 3
    for line in lines:
        key, _, value = line.text.lower().partition(":")
        if key == "channels":  # Aseprite adds this line to the format.
            channels = 4 if value.strip() == "rgba" else 3
        elif key not in ("name", "columns") and not line.text.startswith("#"):
            if _UNDECODED_BYTE.search(line.text):  # The colour's name would lose a letter.
                advice = "save the file as UTF-8"
                raise PxlError("a byte here is not UTF-8", advice, rule="unreadable_file", span=line.span)
            words = line.text.split()
            numbers, name_words = words[:channels], words[channels:]
            yield _Entry(_color(numbers, line, allowed_counts=[channels]), line.span, " ".join(name_words))


def _jasc_entries(lines: Iterator[_Line], path: Path) -> Iterator[_Entry]:
    header = list(islice(lines, 3))  # The header is the heading, the version and the number of colours.
    declared = header[2] if len(header) == 3 else None
    if declared is None or not _NUMBER.fullmatch(declared.text):
        raise unreadable(path, "the third line of a JASC palette must be its number of colours")
    count = 0
    for line in lines:
        count += 1
        yield _Entry(_color(line.text.split(), line, allowed_counts=[3, 4]), line.span)
    if count != int(declared.text):
        message = f"this palette should have {counted(int(declared.text), 'colour')}, but has {count:,}"
        raise PxlError(message, "correct the number, or copy the file again", span=declared.span)


def _hex_entries(lines: Iterator[_Line], alpha_first: bool) -> Iterator[_Entry]:
    for line in lines:
        if line.text.startswith((";", "//", "# ")):
            continue
        match = _HEX_LINE.fullmatch(line.text)
        digits = match[1] if match else ""
        if alpha_first and len(digits) == 8:
            digits = digits[2:] + digits[:2]  # AARRGGBB becomes RRGGBBAA.
        color = from_hex(f"#{digits}")
        if color is None:
            raise line.not_a_color("AARRGGBB, one to a line" if alpha_first else "RRGGBB or RRGGBBAA, one to a line")
        yield _Entry(color, line.span)


def _entries_by_name(entries: Sequence[_Entry]) -> dict[str, _Entry]:
    """Give each entry a unique token name: its own, or else the name of its colour, with a number if needed."""
    own_names = [_token_name(entry.name) for entry in entries]
    reserved = set(own_names) - {"_"}  # No entry may take another's own name. "_" is the transparent token.
    repeats = Counter[str]()
    named: dict[str, _Entry] = {}
    for own_name, entry in zip(own_names, entries):
        is_visible = entry.color[3] > 0
        default_name = color_name(entry.color) if is_visible else "_"
        base = own_name or default_name
        name = base
        while name in named or (name in reserved and name != own_name):
            repeats[base] += 1
            prefix = "clear" if base == "_" else base
            name = f"{prefix}-{repeats[base] + 1}"  # The first repeat of "red" is "red-2".
        named[name] = entry if is_visible else entry._replace(color=TRANSPARENT)
    return named


def _token_name(text: str) -> str:
    """
    >>> [_token_name(text) for text in ("Dark Slate (2)", "Untitled", "#FF00AA", "Index 7", "skin_2")]
    ['dark-slate-2', '', '', '', 'skin_2']
    """
    name = "-".join(re.findall(r"\w+", text[:200].lower()))
    return "" if _NO_NAME.fullmatch(name) else name


def palette_file_text(palette: Palette, suffix: str) -> str:
    """Return the text of a palette file with the visible colours, in order. Raise PxlError if that is impossible."""
    colors = {name: color for name, color in palette.colors.items() if color[3] > 0}
    if not colors:
        raise PxlError(f"palette {quoted(palette.name)} has no visible colours")
    channels = 4 if any(color[3] < 255 for color in colors.values()) else 3
    match suffix.lower():
        case ".gpl":
            lines = ["GIMP Palette", "Channels: RGBA" if channels == 4 else f"Name: {_one_line(palette.name)}", "#"]
            for name, color in colors.items():
                numbers = " ".join(f"{value:3}" for value in color[:channels])
                lines.append(f"{numbers}\t{_one_line(name)}")
        case ".pal":
            rows = (" ".join(map(str, color[:channels])) for color in colors.values())
            return "\r\n".join(["JASC-PAL", "0100", str(len(colors)), *rows, ""])
        case ".hex":
            lines = [to_hex(color).removeprefix("#") for color in colors.values()]
        case ".txt":
            lines = ["; paint.net Palette File", f"; {_one_line(palette.name)}"]
            lines += [bytes((alpha, red, green, blue)).hex().upper() for red, green, blue, alpha in colors.values()]
        case _:
            raise PxlError(f"{quoted(suffix)} is not a palette format", f"use one of {listed(PALETTE_SUFFIXES)}")
    return "\n".join([*lines, ""])


def _one_line(name: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in name)
