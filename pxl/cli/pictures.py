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

from pxl.cli.output import printable, wants_color
from pxl.color.oklab import lightness
from pxl.color.rgba import RGBA, over, to_hex
from pxl.semantics.animation import Animation
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette, Relationship, Role, Token
from pxl.services.describe.plain_data import BACKDROP, ROLE_COLORS, derivation_verdicts, verdicts

ROLE_MARKS = {Role.BOUNDARY: "#", Role.ANCHOR: "@", Role.FILL: "o", Role.SHADOW: "-", Role.HIGHLIGHT: "+", None: "?"}


def console() -> Console:
    color = wants_color(sys.stdout)
    width = None if sys.stdout.isatty() else 200
    return Console(color_system="auto" if color else None, width=width, highlight=False, markup=False, emoji=False)


def swatch_style(color: RGBA) -> Style:
    seen = over(color, BACKDROP)
    return Style(bgcolor=to_hex(seen), color="#000000" if lightness(seen) > 0.6 else "#ffffff")


def letters_for(tokens: Sequence[Token], used: list[int]) -> dict[int, str]:
    """A letter for each token, from its own name where one is free."""
    letters: dict[int, str] = {}
    free = dict.fromkeys(string.ascii_letters + string.digits)
    for index in used:
        own = [spelling for letter in tokens[index].name for spelling in (letter, letter.upper()) if spelling in free]
        letters[index] = own[0] if own else next(iter(free), "?")
        free.pop(letters[index], None)
    return letters


def _grid(drawing: Drawing, cells: dict[int, tuple[str, Style | None]]) -> list[Text]:
    """The picture, two columns to a pixel, under a ruler that counts in steps that leave room."""
    width, height = drawing.size
    margin, step = len(str(height - 1)), 1 if width <= 10 else 2 if width <= 1000 else 4
    lines = [
        Text(" " * (margin + 1) + "".join(f"{x:<{2 * step}}" for x in range(0, width, step))[: 2 * width + 2], "dim")
    ]
    for y, row in enumerate(drawing.token_map.tolist()):
        lines.append(Text.assemble((f"{y:>{margin}} ", "dim"), *(cells[index] for index in row)))  # type: ignore[arg-type]
    return lines


def print_drawing(out: Console, drawing: Drawing, *, roles: bool) -> None:
    tokens, color = drawing.tokens, out.color_system is not None
    counts = drawing.pixel_counts
    drawn = set(drawing.drawn)
    used = [index for index, token in enumerate(tokens) if counts[index] or (token.name in drawn and token.color[3])]
    letters = letters_for(tokens, used)
    empty: dict[int, tuple[str, Style | None]] = {-1: ("  ", swatch_style(BACKDROP)) if color else (". ", None)}
    lines = _grid(
        drawing, empty | {i: ("  ", swatch_style(tokens[i].color)) if color else (f"{letters[i]} ", None) for i in used}
    )
    if roles:
        marks = {i: (f"{ROLE_MARKS[tokens[i].role]} ", swatch_style(ROLE_COLORS[tokens[i].role])) for i in used}
        beside, span = _grid(drawing, {**empty, **marks}), max(map(len, lines)) + 3
        if 2 * span <= out.width + 3:
            lines = [Text.assemble(line, " " * (span - len(line)), other) for line, other in zip(lines, beside)]
        else:
            lines += [Text(), *beside]
    out.print(Text.assemble((printable(drawing.name), "bold"), f"  {drawing.size[0]}x{drawing.size[1]}"))
    for line in lines:
        out.print(line, no_wrap=True, crop=out.is_terminal, overflow="crop" if out.is_terminal else "ignore")
    if out.is_terminal and len(lines[-1]) > out.width:
        out.print("(cut at the terminal's edge; -o FILE.png shows all of it)")
    if roles or not color:
        _print_legend(
            out, [(letters[i], tokens[i], f"{counts[i]:,} px") for i in used], verdicts(drawing) if roles else []
        )
    out.print()


def play(animations: Sequence[Animation]) -> None:
    """Each in turn. One that loops, and is alone, plays until Ctrl-C."""
    out, frames = console(), [frame for animation in animations for frame in animation.frames]
    shown = {}
    for drawing, _ in frames:
        with out.capture() as captured:
            print_drawing(out, drawing, roles=False)
        shown[drawing] = Text.from_ansi(captured.get(), no_wrap=True)
    is_endless = len(animations) == 1 and animations[0].loop
    with suppress(KeyboardInterrupt), Live(console=out, auto_refresh=False) as live:
        for drawing, duration in cycle(frames) if is_endless else frames:
            due = time.monotonic() + duration / 1000
            live.update(shown[drawing], refresh=True)
            time.sleep(max(0, due - time.monotonic()))


def print_palette(out: Console, palette: Palette) -> None:
    out.print(Text.assemble((printable(palette.name or "palette"), "bold"), f"  {len(palette.colors)} tokens"))
    placements = [(link, None) for link in palette.relationships if link not in palette.derivations]
    _print_legend(out, [("", token, "") for token in palette.tokens], [*derivation_verdicts(palette), *placements])
    out.print()


def _print_legend(
    out: Console, entries: list[tuple[str, Token, str]], links: Sequence[tuple[Relationship, bool | None]]
) -> None:
    table = Table.grid(padding=(0, 2))
    for justify in ("left", "left", "left", "left", "right"):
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
        mark = ("      ", "") if holds is None else ("holds ", "green") if holds else ("BROKEN", "bold red")
        out.print(Text.assemble(mark, "  ", printable(link), " (optional)" * link.optional))
