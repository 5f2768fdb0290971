"""The comments that say how an image was cut, and which sprites came from it. Both are stored formats."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any
from unicodedata import normalize

from pxl import limits
from pxl.color.rgba import to_hex
from pxl.diagnostics import PxlError, Source, Span, quoted
from pxl.semantics.asset import Asset
from pxl.workspace.image_options import ImageOptions

_OPENING = "// pxl: imported with"
_LINE = re.compile(rf"^[ \t]*{_OPENING}\b(.*)\n?", re.MULTILINE)
_NUMBERS_VERSION = 1
_NUMBERS = re.compile(r"^[ \t]*// pxl: imported sprites\b(.*)\n?", re.MULTILINE)
_RANGE = re.compile(r"\s*([0-9]{1,6})\s*(?:[-–]\s*([0-9]{1,6})\s*)?")
_FLAG = re.compile(
    r"""--split(?!\S)
    | --(margin|spacing|max-colors)[ =]+([0-9]{1,5})(?!\S)
    | --(grid|key|pixel-size)[ =]+['"]?([^\s'"]+)['"]?
    | --(layer|ignore-layer)[ =]+("(?:[^"\\]|\\.)*"|\S+)
    | \S+""",
    re.VERBOSE,
)


def with_import_comment(text: str, asset: Asset) -> str:
    """The source with a line that tells how this image was cut, in place of any that it had."""
    layout = asset.layout
    grid = None if layout.stated else layout.grid
    values = {
        "grid": grid and f"{grid.width}x{grid.height}",
        "margin": grid and grid.margin,
        "spacing": grid and grid.spacing,
        # A colour is quoted for any shell, as the line may be pasted.
        "key": "auto" if layout.key_is_backdrop else layout.key and f'"{to_hex(layout.key)}"',
        "pixel-size": layout.pixel_size > 1 and layout.pixel_size,
        "max-colors": layout.max_colors,
    }
    flags = ["--split"] if layout.cells and not (grid or layout.stated) else []
    flags += [f"--{name} {value}" for name, value in values.items() if value]
    for flag, names in zip(("--layer", "--ignore-layer"), asset.metadata.layer_choice):
        flags += [f"{flag} {json.dumps(name)}" for name in names]
    line = " ".join([_OPENING, *flags]) + "\n" if flags else ""
    found = _LINE.search(text)
    return text[: found.start()] + line + text[found.end() :] if found else line + text


def with_imported_numbers(text: str, numbers: Iterable[int]) -> str:
    """The source with a line that lists the numbers in the names of its imported cells or frames.

    >>> with_imported_numbers("", [0, 1, 2, 5])
    '// pxl: imported sprites 0-2, 5 (v1)\\n'
    """
    runs = [
        [number for _, number in run] for _, run in groupby(enumerate(sorted(numbers)), lambda one: one[1] - one[0])
    ]
    ranges = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    line = f"// pxl: imported sprites {ranges} (v{_NUMBERS_VERSION})\n" if runs else ""
    if found := _NUMBERS.search(text):
        return text[: found.start()] + line + text[found.end() :]
    at = other.end() if (other := _LINE.search(text)) else 0
    return text[:at] + line + text[at:]


def number_in(name: str, stem: str) -> int | None:
    """Of a name such as `import` gives to cells and frames."""
    found = re.fullmatch(rf"{re.escape(normalize('NFC', stem))}-([0-9]{{1,9}})", normalize("NFC", name))
    return int(found[1]) if found else None


def imported_numbers(source: Source) -> set[int] | None:
    """None if the source does not say."""
    if not (line := _NUMBERS.search(source.text)):
        return None
    listed, _, version = line[1].strip().removesuffix(")").partition("(v")
    found = map(_RANGE.fullmatch, dict.fromkeys(listed.split(",")))
    ranges = [range(int(one[1]), int(one[2] or one[1]) + 1) if one else range(0) for one in found]
    span = Span(source, *line.span(1))
    if version.isdecimal() and version != str(_NUMBERS_VERSION):
        raise PxlError(
            f"this comment is of version {version[:9]}, which this pxl does not know", "upgrade pxl", span=span
        )
    if not (version.isdecimal() and all(ranges)) or sum(map(len, ranges)) > limits.CELLS:
        raise PxlError("this comment cannot be read", "write it as 0-2, 5 (v1), or delete the line", span=span)
    return {number for one in ranges for number in one}


def has_import_comment(source: Source) -> bool:
    return bool(_LINE.search(source.text))


def as_imported(options: ImageOptions, source: Source) -> ImageOptions:
    """These choices on top of those that the source tells of."""
    if not (line := _LINE.search(source.text)):
        return options
    recorded: dict[str, Any] = {}
    try:
        for flag in _FLAG.finditer(line[1]):
            if name := flag[1] or flag[3]:
                recorded[name.replace("-", "_")] = int(flag[2]) if flag[1] else flag[4]
            elif flag[5]:
                layer = json.loads(flag[6]) if flag[6].startswith('"') else flag[6]
                recorded.setdefault(f"{flag[5].replace('-', '_')}s", []).append(layer)
            elif flag[0] == "--split":
                recorded["split"] = True
            else:
                raise PxlError(f"{quoted(flag[0])} is not a flag for cutting with its value")
        ImageOptions(**recorded)
    except (PxlError, json.JSONDecodeError) as error:
        advice = "write the flags of the import, as in --grid 16x16 --spacing 1, or delete the line"
        span = Span(source, *line.span(1))
        raise PxlError(f"this comment cannot be read: {error}", advice, span=span) from error
    merged = replace(
        options.with_settings(recorded, Path()), max_colors=options.max_colors or recorded.get("max_colors")
    )
    return merged if merged.grid else replace(merged, margin=options.margin, spacing=options.spacing)
