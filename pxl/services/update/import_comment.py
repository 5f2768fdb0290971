"""The comments that say how an image was cut, and which sprites came from it. Users' files hold both formats."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any
from unicodedata import normalize

from pxl import limits
from pxl.color.rgba import to_hex
from pxl.diagnostics import PxlError, Source, Span, quoted
from pxl.semantics.asset import Asset
from pxl.workspace.image_options import ImageOptions

_FLAGS_OPENING = "// pxl: imported with"
_FLAGS_LINE = re.compile(rf"^[ \t]*{_FLAGS_OPENING}\b(?P<flags>.*)\n?", re.MULTILINE)
_NUMBERS_VERSION = 1
_NUMBERS_LINE = re.compile(r"^[ \t]*// pxl: imported sprites\b(?P<numbers>.*)\n?", re.MULTILINE)
_RANGE = re.compile(r"\s*(?P<first>[0-9]{1,6})\s*(?:[-–]\s*(?P<last>[0-9]{1,6})\s*)?")
_FLAG = re.compile(
    r"""(?P<split>--split)(?!\S)
    | --(?P<number_flag>margin|spacing|max-colors)[ =]+(?P<number>[0-9]{1,5})(?!\S)
    | --(?P<word_flag>grid|key|pixel-size)[ =]+['"]?(?P<word>[^\s'"]+)['"]?
    | --(?P<layer_flag>layer|ignore-layer)[ =]+(?P<layer>"(?:[^"\\]|\\.)*"|\S+)
    | \S+""",
    re.VERBOSE,
)


def with_import_comment(text: str, asset: Asset) -> str:
    """Return the source with a line that says how this image was cut, in place of any such line that it had."""
    layout = asset.layout
    grid = None if layout.stated else layout.grid  # Cells that a file describes need no flags.
    key_color = f'"{to_hex(layout.key)}"' if layout.key else None  # It is quoted, as it may be pasted into a shell.
    values = {  # A flag is left out if its value is 0 or None.
        "grid": grid and f"{grid.width}x{grid.height}",
        "margin": grid and grid.margin,
        "spacing": grid and grid.spacing,
        "key": "auto" if layout.key_is_backdrop else key_color,
        "pixel-size": layout.pixel_size if layout.pixel_size > 1 else None,
        "max-colors": layout.max_colors,
    }
    has_known_cells = layout.grid or layout.stated
    flags = ["--split"] if layout.cells and not has_known_cells else []
    flags += [f"--{name} {value}" for name, value in values.items() if value]
    for flag, names in zip(("--layer", "--ignore-layer"), asset.metadata.layer_choice):
        flags += [f"{flag} {json.dumps(name)}" for name in names]
    line = " ".join([_FLAGS_OPENING, *flags]) + "\n" if flags else ""
    return _with_line(text, _FLAGS_LINE, line, default_place=0)


def with_imported_numbers(text: str, numbers: Iterable[int]) -> str:
    """Return the source with a line that lists the numbers in the names of its imported cells or frames.

    >>> with_imported_numbers("", [0, 1, 2, 5])
    '// pxl: imported sprites 0-2, 5 (v1)\\n'
    """
    present = set(numbers)
    # Find the first and the last number of each unbroken run.
    firsts = sorted(number for number in present if number - 1 not in present)
    lasts = sorted(number for number in present if number + 1 not in present)
    ranges = ", ".join(f"{first}-{last}" if first < last else str(first) for first, last in zip(firsts, lasts))
    line = f"// pxl: imported sprites {ranges} (v{_NUMBERS_VERSION})\n" if ranges else ""
    flags_line = _FLAGS_LINE.search(text)
    return _with_line(text, _NUMBERS_LINE, line, default_place=flags_line.end() if flags_line else 0)


def _with_line(text: str, pattern: re.Pattern[str], line: str, default_place: int) -> str:
    """Put `line` in place of the line that matches the pattern. If none does, insert it at `default_place`."""
    old_line = pattern.search(text)
    start, end = old_line.span() if old_line else (default_place, default_place)
    return text[:start] + line + text[end:]


def number_in(name: str, stem: str) -> int | None:
    """Return N if the name is STEM-N, as an import names its cells and frames."""
    found = re.fullmatch(rf"{re.escape(normalize('NFC', stem))}-([0-9]{{1,9}})", normalize("NFC", name))
    return int(found[1]) if found else None


def numbers_by_name(names: Iterable[str], stem: str) -> dict[str, int]:
    """Return N for each of the names that has the form STEM-N."""
    numbers = {name: number_in(name, stem) for name in names}
    return {name: number for name, number in numbers.items() if number is not None}


def imported_numbers(source: Source) -> set[int] | None:
    """Return the numbers that the source's comment lists, or None if it has no such comment."""
    line = _NUMBERS_LINE.search(source.text)
    if not line:
        return None
    span = Span(source, *line.span("numbers"))
    # The text has the form "0-2, 5 (v1)".
    ranges_text, _, version = line["numbers"].strip().removesuffix(")").partition("(v")
    if version.isdecimal() and version != str(_NUMBERS_VERSION):
        message = f"this comment is of version {version[:9]}, which this pxl does not know"
        raise PxlError(message, "upgrade pxl", span=span)
    ranges = [_range(text) for text in dict.fromkeys(ranges_text.split(","))]
    lengths = [len(numbers) for numbers in ranges]
    has_unreadable_range = 0 in lengths  # `_range` gives an empty range for bad text.
    if not version.isdecimal() or has_unreadable_range or sum(lengths) > limits.CELLS:
        raise PxlError("this comment cannot be read", "write it as 0-2, 5 (v1), or delete the line", span=span)
    return set().union(*ranges)


def _range(text: str) -> range:
    """Read "0-2" or "5". Any other text gives an empty range."""
    found = _RANGE.fullmatch(text)
    return range(int(found["first"]), int(found["last"] or found["first"]) + 1) if found else range(0)


def has_import_comment(source: Source) -> bool:
    return bool(_FLAGS_LINE.search(source.text))


def _read_flags(text: str) -> dict[str, Any]:
    """Return the flags of a comment as the fields of ImageOptions."""
    fields: dict[str, Any] = {}
    for flag in _FLAG.finditer(text):
        if flag["split"]:
            fields["split"] = True
        elif flag["number_flag"]:
            fields[flag["number_flag"].replace("-", "_")] = int(flag["number"])
        elif flag["word_flag"]:
            fields[flag["word_flag"].replace("-", "_")] = flag["word"]
        elif flag["layer_flag"]:
            layers = fields.setdefault("layers" if flag["layer_flag"] == "layer" else "ignore_layers", [])
            name = flag["layer"]
            layers.append(json.loads(name) if name.startswith('"') else name)
        else:
            raise PxlError(f"{quoted(flag.group())} is not a flag for cutting with its value")
    return fields


def as_imported(options: ImageOptions, source: Source) -> ImageOptions:
    """Return the options, with the flags of the source's comment filled in where the options say nothing."""
    line = _FLAGS_LINE.search(source.text)
    if not line:
        return options
    try:
        recorded = _read_flags(line["flags"])
        ImageOptions(**recorded)  # This checks the values.
    except (PxlError, json.JSONDecodeError) as error:
        advice = "write the flags of the import, as in --grid 16x16 --spacing 1, or delete the line"
        span = Span(source, *line.span("flags"))
        raise PxlError(f"this comment cannot be read: {error}", advice, span=span) from error
    # The recorded flags only fill in what `options` lacks. They hold no paths, so any root will do.
    merged = options.with_settings(recorded, root=Path())
    if not merged.grid:  # The recorded margin and spacing belong to a grid that is no longer used.
        merged = replace(merged, margin=options.margin, spacing=options.spacing)
    return replace(merged, max_colors=options.max_colors or recorded.get("max_colors"))
