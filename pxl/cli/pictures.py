"""Drawings in the terminal: in colour where there is colour, and otherwise in letters."""

import string
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import cycle

from rich.console import Console
from rich.live import Live
from rich.style import Style
from rich.table import Table
from rich.text import Text

from pxl.cli.output import wants_color
from pxl.color.oklab import lightness
from pxl.color.rgba import RGBA, over, to_hex
from pxl.diagnostics import printable
from pxl.geometry.mask import Ints
from pxl.semantics.animation import Animation
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette, Relationship, Role, Token
from pxl.services.describe.plain_data import BACKDROP, ROLE_COLORS, derivation_verdicts, verdicts

ROLE_MARKS = {Role.BOUNDARY: "#", Role.ANCHOR: "@", Role.FILL: "o", Role.SHADOW: "-", Role.HIGHLIGHT: "+", None: "?"}
_VERDICTS = {True: ("holds ", "green"), False: ("BROKEN", "bold red"), None: ("      ", "")}
_PIPE_WIDTH = 200
_EMPTY = -1  # The token index of an empty pixel.
_COLUMNS_PER_PIXEL = 2
_GAP = 3  # The columns between a picture and its role map.

# For each value in an array of pixels: the two characters that show it, and their style.
Glyphs = dict[int, tuple[str, Style | str]]


def console() -> Console:
    color = wants_color(sys.stdout)
    width = None if sys.stdout.isatty() else _PIPE_WIDTH
    return Console(color_system="auto" if color else None, width=width, highlight=False, markup=False, emoji=False)


def swatch_style(color: RGBA) -> Style:
    """Return a style with this colour as its background, and black or white text, whichever is easier to read."""
    seen = over(color, BACKDROP)
    return Style(bgcolor=to_hex(seen), color="#000000" if lightness(seen) > 0.6 else "#ffffff")


def letters_for(tokens: Sequence[Token], used: list[int]) -> dict[int, str]:
    """Give each token whose index is in `used` its own letter, from its name if possible. The last resort is "?"."""
    letters: dict[int, str] = {}
    free = list(string.ascii_letters + string.digits)
    for index in used:
        from_name = [spelling for character in tokens[index].name for spelling in (character, character.upper())]
        letter = next((candidate for candidate in from_name + free if candidate in free), "?")
        letters[index] = letter
        if letter in free:
            free.remove(letter)
    return letters


def token_glyphs(out: Console, tokens: Sequence[Token], letters: dict[int, str]) -> Glyphs:
    """Return a glyph for each token index in `letters`, and one for an empty pixel."""
    if out.color_system:
        colors = {_EMPTY: BACKDROP} | {index: tokens[index].color for index in letters}
        return {index: ("  ", swatch_style(color)) for index, color in colors.items()}
    characters = {_EMPTY: "."} | letters
    return {index: (f"{character} ", "") for index, character in characters.items()}


def glyph_rows(values: Ints, glyphs: Glyphs) -> list[Text]:
    return [Text.assemble(*(glyphs[value] for value in row)) for row in values.tolist()]


def ruler(left: int, width: int) -> str:
    """Return the x coordinates to print above a picture. Where they have several digits, some are skipped."""
    right = left + width
    if right <= 10:
        step = 1
    elif right <= 1000:
        step = 2
    else:
        step = 4
    return "".join(str(x).ljust(_COLUMNS_PER_PIXEL * step) for x in range(left, right, step))


def _picture_lines(drawing: Drawing, glyphs: Glyphs) -> list[Text]:
    """Return a drawing's rows, each after its y coordinate, below a ruler."""
    width, height = drawing.size
    digits = len(str(height - 1))
    ruler_columns = _COLUMNS_PER_PIXEL * (width + 1)  # The last number may reach one pixel past the picture.
    lines = [Text(" " * (digits + 1) + ruler(0, width)[:ruler_columns], "dim")]
    for y, row in enumerate(glyph_rows(drawing.token_map, glyphs)):
        lines.append(Text.assemble((f"{y:>{digits}} ", "dim"), row))
    return lines


def _side_by_side(out: Console, left: list[Text], right: list[Text]) -> list[Text]:
    """Join two pictures of one size: beside each other if the console is wide enough, or else one below the other."""
    width = max(map(len, left))
    if 2 * width + _GAP > out.width:
        return [*left, Text(), *right]
    return [Text.assemble(line, " " * (width + _GAP - len(line)), other) for line, other in zip(left, right)]


def print_drawing(out: Console, drawing: Drawing, *, roles: bool) -> None:
    """Print a drawing. With `roles`, add a map of its roles, and whether each relationship holds."""
    tokens, counts = drawing.tokens, drawing.pixel_counts
    # A token that is drawn and then painted over is listed too, unless it is transparent.
    transparent = {token.name for token in tokens if token.color[3] == 0}
    drawn_in_color = set(drawing.drawn) - transparent
    used = [index for index, token in enumerate(tokens) if counts[index] or token.name in drawn_in_color]
    letters = letters_for(tokens, used)
    glyphs = token_glyphs(out, tokens, letters)
    lines = _picture_lines(drawing, glyphs)
    if roles:
        role_glyphs = glyphs | {index: _role_glyph(tokens[index].role) for index in used}
        lines = _side_by_side(out, lines, _picture_lines(drawing, role_glyphs))
    width, height = drawing.size
    out.print(Text.assemble((printable(drawing.name), "bold"), f"  {width}x{height}"))
    for line in lines:
        out.print(line, no_wrap=True, crop=out.is_terminal, overflow="crop" if out.is_terminal else "ignore")
    picture_columns = len(lines[-1])
    if out.is_terminal and picture_columns > out.width:
        out.print("(cut at the terminal's edge; -o FILE.png shows all of it)")
    if roles or not out.color_system:
        entries = [(letters[index], tokens[index], f"{counts[index]:,} px") for index in used]
        _print_legend(out, entries, verdicts(drawing) if roles else [])
    out.print()


def _role_glyph(role: Role | None) -> tuple[str, Style]:
    return f"{ROLE_MARKS[role]} ", swatch_style(ROLE_COLORS[role])


def play(animations: Sequence[Animation]) -> None:
    """Play the animations one after another. If there is only one and it loops, it plays until Ctrl-C."""
    out = console()
    frames = [frame for animation in animations for frame in animation.frames]
    screens = {}
    for drawing, _ in frames:
        with out.capture() as captured:
            print_drawing(out, drawing, roles=False)
        screens[drawing] = Text.from_ansi(captured.get(), no_wrap=True)
    is_endless = len(animations) == 1 and animations[0].loop
    with suppress(KeyboardInterrupt), Live(console=out, auto_refresh=False) as live:
        for drawing, milliseconds in cycle(frames) if is_endless else frames:
            next_frame_time = time.monotonic() + milliseconds / 1000
            live.update(screens[drawing], refresh=True)
            time.sleep(max(0, next_frame_time - time.monotonic()))


def print_palette(out: Console, palette: Palette) -> None:
    out.print(Text.assemble((printable(palette.name or "palette"), "bold"), f"  {len(palette.colors)} tokens"))
    # Derivations can be judged from colours alone. Other relationships need a drawing, so their verdict is None.
    unjudged = [(link, None) for link in palette.relationships if link not in palette.derivations]
    entries = [("", token, "") for token in palette.tokens]  # There are no letters or pixel counts.
    _print_legend(out, entries, [*derivation_verdicts(palette), *unjudged])
    out.print()


def _print_legend(
    out: Console, entries: list[tuple[str, Token, str]], links: Sequence[tuple[Relationship, bool | None]]
) -> None:
    """Print each token with its letter and its count of pixels, and then each relationship with its verdict."""
    table = Table.grid(padding=(0, 2))
    for justify in ("left", "left", "left", "left", "right"):  # Swatch, name, colour, role and count.
        table.add_column(justify=justify)
    for letter, token, count in entries:
        swatch = Text("  ", swatch_style(token.color)) if out.color_system else Text(letter)
        role = f"{ROLE_MARKS[token.role]} {token.role}" if token.role else ""
        table.add_row(swatch, printable(token.name), to_hex(token.color), role, count)
    out.print()
    out.print(table)
    if links:
        out.print()
    for link, holds in links:
        out.print(Text.assemble(_VERDICTS[holds], "  ", printable(link), " (optional)" if link.optional else ""))
