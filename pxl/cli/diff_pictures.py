"""Differences in the terminal: before, after and the changes, side by side."""

from collections.abc import Sequence

import numpy as np
from rich.console import Console
from rich.text import Text

from pxl.cli.pictures import Glyphs, glyph_rows, letters_for, ruler, swatch_style, token_glyphs
from pxl.color.rgba import to_hex
from pxl.diagnostics import printable
from pxl.geometry.mask import Ints
from pxl.services.describe.plain_data import BACKDROP
from pxl.services.diff.differences import Difference
from pxl.services.diff.pixel_changes import MARK_COLORS, Mark, PixelChanges
from pxl.services.diff.summaries import change_lines, pixel_lines

_CONTEXT = 2  # This many unchanged pixels are shown around the changes.
_LONGEST_SIDE = 48
_COLUMNS_PER_PIXEL = 2
_MOST_LETTERS = 40
_LONGEST_LINE = 120
_GAP = 3  # The columns between two panels.
_SIGNS = {Mark.SAME: ".", Mark.ADDED: "+", Mark.REMOVED: "-", Mark.RECOLORED: "*", Mark.REASSIGNED: "="}
_LINE_STYLES = {"+": "green", "-": "red"}  # By the line's first character.


def print_differences(out: Console, differences: Sequence[Difference]) -> None:
    for index, difference in enumerate(differences):
        if index > 0:
            out.print()
        title = printable(f"{difference.type} {difference.name}".rstrip())
        out.print(Text.assemble((title, "bold"), f": {difference.status}"), soft_wrap=True)
        for line in change_lines(difference):
            style = "bold red" if line.is_alarm else _LINE_STYLES.get(line.text[0], "")
            out.print(Text(f"  {printable(line.text)}", style), soft_wrap=True)
        if not difference.pixels:
            continue
        if difference.status == "changed":
            for text in pixel_lines(difference.pixels):
                out.print(Text(f"  {printable(text)}"), soft_wrap=True)
        _print_pictures(out, difference.pixels, difference.status)


def _print_pictures(out: Console, pixels: PixelChanges, status: str) -> None:
    """Print the changed area in up to three panels: before, after, and a sign for each pixel's change."""
    box = pixels.box.grown(_CONTEXT)
    left, top = max(0, box.left), max(0, box.top)
    window = np.s_[top : box.bottom, left : box.right]
    old, new, marks = pixels.old[window], pixels.new[window], pixels.marks[window].astype(np.int32)
    height, width = marks.shape
    margin = len(f"  {top + height - 1} ")  # This leaves room for the largest y coordinate.
    picture_columns = _COLUMNS_PER_PIXEL * width
    used_tokens = [index for index in np.union1d(old, new).tolist() if index >= 0]  # An empty pixel is -1.
    is_too_large = max(height, width) > _LONGEST_SIDE or margin + picture_columns > out.width
    needs_too_many_letters = not out.color_system and len(used_tokens) > _MOST_LETTERS
    if is_too_large or needs_too_many_letters:
        out.print("  (too much to draw here; -o FILE.png shows it)", soft_wrap=True)
        return

    def panel(title: str, values: Ints, glyphs: Glyphs) -> list[Text]:
        return [Text(title), Text(ruler(left, width).rstrip(), "dim"), *glyph_rows(values, glyphs)]

    letters = letters_for(pixels.tokens, used_tokens)
    glyphs = token_glyphs(out, pixels.tokens, letters)
    signs: Glyphs = {mark: (f"{_SIGNS[mark]} ", swatch_style(MARK_COLORS.get(mark, BACKDROP))) for mark in Mark}
    if status == "added":
        panels = [panel("after", new, glyphs)]
    elif status == "removed":
        panels = [panel("before", old, glyphs)]
    else:
        panels = [panel("before", old, glyphs), panel("after", new, glyphs), panel("changes", marks, signs)]
    # The first two lines of a panel are its title and its ruler, which have no y coordinate.
    y_coordinates = ["", "", *(f"{y} " for y in range(top, top + height))]
    panel_width = max(picture_columns, len("changes")) + _GAP  # The longest title must fit too.
    _print_panels(out, panels, panel_width, y_coordinates, margin)
    if not out.color_system:
        legend = _legend(pixels, letters, has_signs=status == "changed")
        out.print(Text(f"\n  {printable(legend)}"), soft_wrap=True)


def _print_panels(out: Console, panels: list[list[Text]], panel_width: int, prefixes: list[str], margin: int) -> None:
    """Print as many panels side by side as fit. Each line begins with its prefix, in `margin` columns."""
    room = min(out.width, _LONGEST_LINE) - margin + _GAP  # The last panel needs no gap after it.
    panels_per_row = max(1, room // panel_width)
    for start in range(0, len(panels), panels_per_row):
        out.print()
        for line_index, prefix in enumerate(prefixes):
            line = Text.assemble((prefix.rjust(margin), "dim"))
            for position, panel in enumerate(panels[start : start + panels_per_row]):
                column = margin + position * panel_width
                line.pad_right(max(0, column - len(line)))
                line.append(panel[line_index])
            if not out.color_system:  # In colour, a pixel is shown by spaces, which must stay.
                line.rstrip()
            out.print(line, soft_wrap=True)


def _legend(pixels: PixelChanges, letters: dict[int, str], *, has_signs: bool) -> str:
    """Say what each letter and each sign stands for."""
    names = [pixels.tokens[index].name for index in letters]
    entries = []
    for index, letter in letters.items():
        token = pixels.tokens[index]
        has_changed_color = names.count(token.name) > 1  # Such a token has a letter for each of its colours.
        color = f" {to_hex(token.color)}" if has_changed_color else ""
        entries.append(f"{letter} {token.name}{color}")
    if has_signs:
        entries += [f"{_SIGNS[mark]} {mark.name.lower()}" for mark, count in pixels.counts.items() if count]
    return ", ".join(entries)
