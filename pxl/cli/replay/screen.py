"""The player's screen: a canvas in half blocks, or without colour in characters by lightness, and its keys."""

import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import groupby, zip_longest

import numpy as np
from rich.color import Color
from rich.console import Console
from rich.control import Control
from rich.segment import Segment, Segments
from rich.style import Style

from pxl.cli.output import plain
from pxl.cli.replay.options import clock
from pxl.semantics.drawing import Pixels
from pxl.services.record.inspection import Player

ReadKeys = Callable[[float], list[str]]  # Waits for up to so many seconds.

_KEY = re.compile(r"\x1b(?:\[[0-9;]*|O)[A-Za-z~]|.", re.DOTALL)
_ESCAPES = {
    **{"A": "up", "B": "down", "C": "right", "D": "left", "5~": "page-up", "6~": "page-down"},
    **{"H": "home", "1~": "home", "7~": "home", "F": "end", "4~": "end", "8~": "end"},
}
_WINDOWS = {
    "H": "up",
    "P": "down",
    "M": "right",
    "K": "left",
    "I": "page-up",
    "Q": "page-down",
    "G": "home",
    "O": "end",
}
_CHECKS = (188, 218)  # Greys that a terminal of 256 colours also keeps apart.
_SHADES = np.array(list("@#%*+=-:"))
_LARGEST_ZOOM = 4
_TICK = 1 / 30
_QUIT = ("q", "Q", "\x1b", "\x03", "\x04")
_HELP = "space pause | left/right step | up/down 10 | 0-9 home end seek | +/- speed | q"


def parse_keys(typed: str) -> list[str]:
    r"""
    >>> parse_keys("q\x1b[D\x1bOF\x1b[15~")
    ['q', 'left', 'end', '']
    """
    return [key if len(key) == 1 else _ESCAPES.get(key[2:], "") for key in _KEY.findall(typed)]


if sys.platform == "win32":
    import msvcrt

    @contextmanager
    def keyboard() -> Iterator[ReadKeys]:
        def read(seconds: float) -> list[str]:
            deadline, keys = time.monotonic() + seconds, []
            while not msvcrt.kbhit() and time.monotonic() < deadline:
                time.sleep(0.005)
            while msvcrt.kbhit():
                key = msvcrt.getwch()
                keys.append(_WINDOWS.get(msvcrt.getwch(), "") if key in "\0\xe0" else key)
            return keys

        yield read

else:
    import select
    import termios
    import tty

    @contextmanager
    def keyboard() -> Iterator[ReadKeys]:
        terminal = sys.stdin.fileno()

        def read(seconds: float) -> list[str]:
            if not select.select([terminal], [], [], seconds)[0]:
                return []
            typed = os.read(terminal, 4096)
            return parse_keys(typed.decode(errors="ignore")) if typed else ["q"]

        settings = termios.tcgetattr(terminal)
        try:
            tty.setcbreak(terminal)
            # Ctrl-C and Ctrl-Z come as keys, so that neither leaves the terminal half set.
            raw = termios.tcgetattr(terminal)
            raw[tty.LFLAG] &= ~termios.ISIG
            termios.tcsetattr(terminal, termios.TCSANOW, raw)
            yield read
        finally:
            termios.tcsetattr(terminal, termios.TCSAFLUSH, settings)


@lru_cache(maxsize=8192)
def _cell(top: tuple[int, ...], bottom: tuple[int, ...] | None) -> tuple[str, Style]:
    if top == bottom:
        return " ", Style(bgcolor=Color.from_rgb(*top))
    return "▀", Style(color=Color.from_rgb(*top), bgcolor=Color.from_rgb(*bottom) if bottom else None)


def canvas_lines(console: Console, pixels: Pixels, columns: int, rows: int) -> tuple[list[list[Segment]], int]:
    """The lines, and the step between the pixels that are shown: above 1, the canvas did not fit."""
    has_blocks = bool(console.color_system) and console.encoding.startswith("utf")
    across, down = (max(1, columns), 2 * max(1, rows)) if has_blocks else (max(1, columns // 2), max(1, rows))
    height, width = pixels.shape[:2]
    step = max(-(-width // across), -(-height // down))
    pixels = pixels[::step, ::step]
    if not has_blocks:
        shades = _SHADES[(pixels[..., :3] @ (0.3, 0.59, 0.11)).astype(int) * len(_SHADES) // 256]
        shades[pixels[..., 3] == 0] = "."
        return [[Segment("".join(". " if mark == "." else 2 * mark for mark in row))] for row in shades.tolist()], step
    zoom = max(1, min(across // width, down // height, _LARGEST_ZOOM))
    ys, xs = np.indices(pixels.shape[:2])
    behind, alpha = np.array(_CHECKS)[(ys // 2 + xs // 2) % 2][..., None], pixels[..., 3:] / 255
    seen = np.rint(pixels[..., :3] * alpha + behind * (1 - alpha)).astype(int).repeat(zoom, 0).repeat(zoom, 1)
    colors = [list(map(tuple, row)) for row in seen.tolist()]
    lines = []
    for upper, lower in zip_longest(colors[::2], colors[1::2], fillvalue=()):
        runs = ((*_cell(*pair), len(list(run))) for pair, run in groupby(zip_longest(upper, lower)))
        lines.append([Segment(mark * count, style) for mark, style, count in runs])
    return lines, step


def _status(player: Player, step: int) -> str:
    at, end = player.seeker.position, len(player.replay)
    height, width = player.seeker.pixels.shape[:2]
    parts = [f"op {at:,}/{end:,}", "playing" if player.is_playing else "end" if at == end else "paused"]
    parts += [f"x{player.speed:g}", f"{width}x{height}" + (f" at 1/{step}" if step > 1 else "")]
    if at:
        op = player.replay.op(at)
        parts += filter(None, ["" if op.time is None else clock(op.time), op.author])
    return plain("  ".join([*parts, player.replay.name]))


def watch(player: Player, console: Console) -> None:
    """Until the user quits."""
    with keyboard() as read_keys, console.screen():
        shown: tuple[object, ...] = ()
        last = time.monotonic()
        while True:
            if (state := (player.seeker.position, player.is_playing, player.speed, console.size)) != shown:
                if shown and shown[-1] != state[-1]:
                    console.clear()
                _draw(player, console)
                shown = state
            for key in read_keys(0 if player.seeker.look_ahead(_TICK) else _TICK):
                if key in _QUIT:
                    return
                player.press(key)
            now = time.monotonic()
            # After a slow seek or a slow terminal, it does not rush to catch up.
            player.advance(min(now - last, 0.25))
            last = now


def _draw(player: Player, console: Console) -> None:
    columns, rows = console.size
    lines, step = canvas_lines(console, player.seeker.pixels, columns - 1, rows - 3)
    done = (columns - 1) * player.seeker.position // max(1, len(player.replay))
    footer = [[Segment(text)] for text in (("=" * done).ljust(columns - 1, "-"), _status(player, step), _HELP)]
    lines = [*lines, *[[]] * (rows - 3 - len(lines)), *footer][-rows:]
    with console:
        for row, line in enumerate(lines):
            # Short of the last column, where some terminals scroll.
            console.control(Control.move_to(0, row))
            console.print(Segments(Segment.adjust_line_length(line, columns - 1)), end="", crop=False)
