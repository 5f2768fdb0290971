"""The comment in which an imported source says how its image was cut. Its wording is a stored format."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from pxl.color.rgba import to_hex
from pxl.diagnostics import PxlError, Source, Span, quoted
from pxl.semantics.asset import Layout
from pxl.workspace.image_options import ImageOptions

_OPENING = "// pxl: imported with"
_LINE = re.compile(rf"^[ \t]*{_OPENING}\b(.*)\n?", re.MULTILINE)
_FLAG = re.compile(
    r"""--split(?!\S)
    | --(margin|spacing|max-colors)[ =]+([0-9]{1,5})(?!\S)
    | --(grid|key|pixel-size)[ =]+['"]?([^\s'"]+)['"]?
    | \S+""",
    re.VERBOSE,
)


def with_import_comment(text: str, layout: Layout) -> str:
    """The source with a line that tells how this image was cut, in place of any that it had."""
    grid = layout.grid
    values = {
        "grid": grid and f"{grid.width}x{grid.height}",
        "margin": grid and grid.margin,
        "spacing": grid and grid.spacing,
        "key": layout.key and f'"{to_hex(layout.key)}"',  # Quoted for any shell, as the line may be pasted.
        "pixel-size": layout.pixel_size > 1 and layout.pixel_size,
        "max-colors": layout.max_colors,
    }
    flags = ["--split"] if layout.cells and not grid else []
    flags += [f"--{name} {value}" for name, value in values.items() if value]
    line = " ".join([_OPENING, *flags]) + "\n" if flags else ""
    found = _LINE.search(text)
    return text[: found.start()] + line + text[found.end() :] if found else line + text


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
            elif flag[0] == "--split":
                recorded["split"] = True
            else:
                raise PxlError(f"{quoted(flag[0])} is not a flag for cutting with its value")
        ImageOptions(**recorded)
    except PxlError as error:
        advice = "write the flags of the import, as in --grid 16x16 --spacing 1, or delete the line"
        span = Span(source, *line.span(1))
        raise PxlError(f"this comment cannot be read: {error.message}", advice, span=span) from error
    merged = options.under(recorded, Path())
    return merged if merged.grid else replace(merged, margin=options.margin, spacing=options.spacing)
