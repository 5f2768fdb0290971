"""The player's screen and keys. The canvas is drawn in coloured half blocks, or else in characters by lightness."""

import math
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

from pxl.cli.output import printable
from pxl.cli.replay.options import clock
from pxl.semantics.drawing import Pixels
from pxl.services.record.inspection import Player

ReadKeys = Callable[[float], list[str]]  # Returns the keys pressed, after waiting for up to the given seconds.

_KEY = re.compile(r"\x1b(?:\[[0-9;]*|O)[A-Za-z~]|.", re.DOTALL)  # This matches an escape sequence, or one character.
# The name of each key, by what follows the first two characters of its escape sequence.
_ESCAPES = {
    **{"A": "up", "B": "down", "C": "right", "D": "left", "5~": "page-up", "6~": "page-down"},
    **{"H": "home", "1~": "home", "7~": "home", "F": "end", "4~": "end", "8~": "end"},
}
_WINDOWS_KEYS = {
    "H": "up",
    "P": "down",
    "M": "right",
    "K": "left",
    "I": "page-up",
    "Q": "page-down",
    "G": "home",
    "O": "end",
}
_CHECKER_GREYS = (188, 218)  # Even a terminal of 256 colours keeps these two apart.
_SHADES = np.array(list("@#%*+=-:"))  # These go from dark to light.
_LUMA_WEIGHTS = (0.3, 0.59, 0.11)
_LARGEST_ZOOM = 4
_TICK = 1 / 30  # Seconds.
_LONGEST_STEP = 0.25  # Seconds. After a slow seek or a slow terminal, playback does not rush to catch up.
_FOOTER_ROWS = 3
_QUIT = ("q", "Q", "\x1b", "\x03", "\x04")  # The last three are Escape, Ctrl-C and Ctrl-D.
_HELP = "space pause | left/right step | up/down 10 | 0-9 home end seek | +/- speed | q"


def parse_keys(typed: str) -> list[str]:
    r"""Split terminal input into keys. An escape sequence becomes its key's name, or "" if it is unknown.
    >>> parse_keys("q\x1b[D\x1bOF\x1b[15~")
    ['q', 'left', 'end', '']
    """
    return [key if len(key) == 1 else _ESCAPES.get(key[2:], "") for key in _KEY.findall(typed)]


if sys.platform == "win32":
    import msvcrt

    @contextmanager
    def keyboard() -> Iterator[ReadKeys]:
        def read(seconds: float) -> list[str]:
            deadline = time.monotonic() + seconds
            keys = []
            while not msvcrt.kbhit() and time.monotonic() < deadline:
                time.sleep(0.005)
            while msvcrt.kbhit():
                key = msvcrt.getwch()
                if key in "\0\xe0":  # Either prefix announces a special key, whose code follows.
                    key = _WINDOWS_KEYS.get(msvcrt.getwch(), "")
                keys.append(key)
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
            readable, _, _ = select.select([terminal], [], [], seconds)
            if not readable:
                return []
            typed = os.read(terminal, 4096)
            return parse_keys(typed.decode(errors="ignore")) if typed else ["q"]  # The end of input quits.

        settings = termios.tcgetattr(terminal)
        try:
            tty.setcbreak(terminal)  # Keys now arrive at once, and are not echoed.
            # Make Ctrl-C and Ctrl-Z ordinary keys. As signals, they could stop pxl before it restores the settings.
            without_signals = termios.tcgetattr(terminal)
            without_signals[tty.LFLAG] &= ~termios.ISIG
            termios.tcsetattr(terminal, termios.TCSANOW, without_signals)
            yield read
        finally:
            termios.tcsetattr(terminal, termios.TCSAFLUSH, settings)


@lru_cache(maxsize=8192)
def _half_block(top: tuple[int, ...], bottom: tuple[int, ...] | None) -> tuple[str, Style]:
    """Return a character and a style that show two RGB colours, one above the other. `bottom` may be missing."""
    if top == bottom:
        return " ", Style(bgcolor=Color.from_rgb(*top))
    return "▀", Style(color=Color.from_rgb(*top), bgcolor=Color.from_rgb(*bottom) if bottom else None)


def canvas_lines(console: Console, pixels: Pixels, columns: int, rows: int) -> tuple[list[list[Segment]], int]:
    """Return the lines that show the canvas, and a step: if it does not fit, only every step-th pixel is shown."""
    has_blocks = bool(console.color_system) and console.encoding.startswith("utf")
    if has_blocks:  # A character shows two pixels, one above the other.
        most_width, most_height = max(1, columns), 2 * max(1, rows)
    else:  # A pixel takes two characters, side by side.
        most_width, most_height = max(1, columns // 2), max(1, rows)
    height, width = pixels.shape[:2]
    step = math.ceil(max(width / most_width, height / most_height))
    pixels = pixels[::step, ::step]
    if not has_blocks:
        return _character_lines(pixels), step
    zoom = max(1, min(most_width // width, most_height // height, _LARGEST_ZOOM))
    return _block_lines(pixels, zoom), step


def _character_lines(pixels: Pixels) -> list[list[Segment]]:
    lightness = (pixels[..., :3] @ _LUMA_WEIGHTS).astype(int)
    shades = _SHADES[lightness * len(_SHADES) // 256]
    glyphs = np.char.add(shades, shades)  # A pixel is two characters wide.
    glyphs[pixels[..., 3] == 0] = ". "
    return [[Segment("".join(row))] for row in glyphs.tolist()]


def _block_lines(pixels: Pixels, zoom: int) -> list[list[Segment]]:
    """Return lines of half blocks that show the pixels over a chequerboard, enlarged `zoom` times."""
    ys, xs = np.indices(pixels.shape[:2])
    square_parity = (ys // 2 + xs // 2) % 2  # The squares are 2x2 pixels.
    background = np.array(_CHECKER_GREYS)[square_parity][..., None]
    alpha = pixels[..., 3:] / 255
    blended = np.rint(pixels[..., :3] * alpha + background * (1 - alpha)).astype(int)
    enlarged = blended.repeat(zoom, axis=0).repeat(zoom, axis=1)
    rows = [list(map(tuple, row)) for row in enlarged.tolist()]
    missing_row = [None] * enlarged.shape[1]  # With an odd count of rows, the last line has no lower half.
    lines = []
    for upper, lower in zip_longest(rows[::2], rows[1::2], fillvalue=missing_row):
        segments = []
        for (top, bottom), run in groupby(zip(upper, lower)):  # Equal neighbours share one segment.
            character, style = _half_block(top, bottom)
            segments.append(Segment(character * len(list(run)), style))
        lines.append(segments)
    return lines


def _status(player: Player, step: int) -> str:
    """Return the status line: the position, the state, the speed, the size, and the last op's time and author."""
    position, end = player.seeker.position, len(player.replay)
    height, width = player.seeker.pixels.shape[:2]
    stopped_state = "end" if position == end else "paused"
    state = "playing" if player.is_playing else stopped_state
    size = f"{width}x{height} at 1/{step}" if step > 1 else f"{width}x{height}"
    parts = [f"op {position:,}/{end:,}", state, f"x{player.speed:g}", size]
    if position:
        op = player.replay.op(position)
        if op.time is not None:
            parts.append(clock(op.time))
        if op.author:
            parts.append(op.author)
    return printable("  ".join([*parts, player.replay.name]))


def watch(player: Player, console: Console) -> None:
    """Play the replay on the whole screen, and obey the keys, until the user quits."""
    with keyboard() as read_keys, console.screen():
        shown_state = shown_size = None
        last_tick = time.monotonic()
        while True:
            state = player.seeker.position, player.is_playing, player.speed
            size = console.size
            if state != shown_state or size != shown_size:
                if shown_size is not None and size != shown_size:
                    console.clear()
                _draw(player, console)
                shown_state, shown_size = state, size
            # A tick is spent on preparing for later seeks, or once that is done, on waiting for keys.
            is_still_preparing = player.seeker.look_ahead(_TICK)
            for key in read_keys(0 if is_still_preparing else _TICK):
                if key in _QUIT:
                    return
                player.press(key)
            now = time.monotonic()
            player.advance(min(now - last_tick, _LONGEST_STEP))
            last_tick = now


def _draw(player: Player, console: Console) -> None:
    """Draw the canvas, and below it a progress bar, the status and the keys."""
    columns, rows = console.size
    width = columns - 1  # Some terminals scroll when the last column is written.
    canvas_rows = rows - _FOOTER_ROWS
    lines, step = canvas_lines(console, player.seeker.pixels, width, canvas_rows)
    lines += [[] for _ in range(canvas_rows - len(lines))]  # Blank lines push the footer to the bottom.
    played_width = width * player.seeker.position // max(1, len(player.replay))
    progress_bar = ("=" * played_width).ljust(width, "-")
    lines += [[Segment(text)] for text in (progress_bar, _status(player, step), _HELP)]
    with console:  # The console buffers what is printed in this block, and writes it at once.
        for row, line in enumerate(lines[-rows:]):  # In a very short terminal, the top lines are dropped.
            console.control(Control.move_to(0, row))
            console.print(Segments(Segment.adjust_line_length(line, width)), end="", crop=False)
