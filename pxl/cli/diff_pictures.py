"""Differences in the terminal: before, after and the changes, side by side."""

from collections.abc import Sequence

import numpy as np
from rich.console import Console
from rich.style import Style
from rich.text import Text

from pxl.cli.output import printable
from pxl.cli.pictures import letters_for, swatch_style
from pxl.color.rgba import to_hex
from pxl.geometry.mask import Ints
from pxl.services.describe.plain_data import BACKDROP
from pxl.services.diff.differences import Difference
from pxl.services.diff.pixel_changes import MARK_COLORS, Mark, PixelChanges
from pxl.services.diff.summaries import change_lines, pixel_lines

_CONTEXT, _MOST_SIDE, _MOST_LETTERS, _GAP = 2, 48, 40, 3
_SIGNS = {Mark.SAME: ".", Mark.ADDED: "+", Mark.REMOVED: "-", Mark.RECOLORED: "*", Mark.REASSIGNED: "="}
_LINE_STYLES = {"+": "green", "-": "red"}
_Cells = dict[int, tuple[str, Style | str]]


def print_differences(out: Console, differences: Sequence[Difference]) -> None:
    for index, difference in enumerate(differences):
        title = printable(f"{difference.type} {difference.name}".rstrip())
        out.print(Text.assemble("\n" * bool(index), (title, "bold"), f": {difference.status}"), soft_wrap=True)
        for line in change_lines(difference):
            style = "bold red" if line.is_alarm else _LINE_STYLES.get(line.text[0], "")
            out.print(Text(f"  {printable(line.text)}", style), soft_wrap=True)
        if difference.pixels:
            for text in pixel_lines(difference.pixels) if difference.status == "changed" else ():
                out.print(Text(f"  {printable(text)}"), soft_wrap=True)
            _print_picture(out, difference.pixels, difference.status)


def _print_picture(out: Console, pixels: PixelChanges, status: str) -> None:
    rows, columns = window = tuple(
        slice(max(0, one.start - _CONTEXT), one.stop + _CONTEXT) for one in pixels.box.slices
    )
    old, new, marks = pixels.old[window], pixels.new[window], pixels.marks[window].astype(np.int32)
    (height, width), color = marks.shape, out.color_system is not None
    margin = len(str(rows.start + height - 1)) + 3
    is_small = max(height, width) <= _MOST_SIDE and margin + 2 * width <= out.width
    used = [index for index in np.union1d(old, new).tolist() if index >= 0] if is_small else []
    if not is_small or (not color and len(used) > _MOST_LETTERS):
        out.print("  (too much to draw here; -o FILE.png shows it)", soft_wrap=True)
        return
    tokens, letters = pixels.tokens, letters_for(pixels.tokens, used)
    inks: _Cells = {-1: ("  ", swatch_style(BACKDROP)) if color else (". ", "")}
    inks |= {i: ("  ", swatch_style(tokens[i].color)) if color else (f"{letters[i]} ", "") for i in used}
    signs: _Cells = {mark: (f"{_SIGNS[mark]} ", swatch_style(MARK_COLORS.get(mark, BACKDROP))) for mark in Mark}
    panels = [("before", old, inks), ("after", new, inks), ("changes", marks, signs)]
    panels = {"added": panels[1:2], "removed": panels[:1]}.get(status, panels)
    span = max(2 * width, len("changes")) + _GAP
    abreast = max(1, (min(out.width, 120) - margin + _GAP) // span)
    labels = ["", "", *(f"{y} " for y in range(rows.start, rows.start + height))]
    for start in range(0, len(panels), abreast):
        out.print()
        drawn = [_panel(*panel, columns.start) for panel in panels[start : start + abreast]]
        for label, *parts in zip(labels, *drawn):
            line = Text.assemble((label.rjust(margin), "dim"))
            for place, part in enumerate(parts):
                line.pad_right(max(0, margin + place * span - len(line)))
                line.append(part)
            if not color:
                line.rstrip()
            out.print(line, soft_wrap=True)
    if not color:
        names = [tokens[i].name for i in used]
        # A token that changed colour has two letters.
        keys = [
            f"{letters[i]} {name}" + f" {to_hex(tokens[i].color)}" * (names.count(name) > 1)
            for i, name in zip(used, names)
        ]
        keys += [
            f"{_SIGNS[mark]} {mark.name.lower()}"
            for mark, count in pixels.counts.items()
            if count and status == "changed"
        ]
        out.print(Text(f"\n  {printable(', '.join(keys))}"), soft_wrap=True)


def _panel(title: str, indexes: Ints, cells: _Cells, left: int) -> list[Text]:
    width = indexes.shape[1]
    step = 1 if left + width <= 10 else 2 if left + width <= 1000 else 4
    ruler = "".join(f"{x:<{2 * step}}" for x in range(left, left + width, step)).rstrip()
    return [Text(title), Text(ruler, "dim"), *(Text.assemble(*(cells[i] for i in row)) for row in indexes.tolist())]
