"""The player in a terminal: reading keys, and drawing its screen."""

import time

from rich.console import Console
from rich.control import Control
from rich.segment import Segment, Segments

from pxl.cli.output import plain
from pxl.cli.replay.keys import keyboard
from pxl.cli.replay.options import clock
from pxl.cli.replay.screen import canvas_lines
from pxl.replay.canvas import size_of
from pxl.replay.playback import Player

_TICK = 1 / 30
_QUIT = ("q", "Q", "\x1b", "\x03", "\x04")
_HELP = "space pause | left/right step | up/down 10 | 0-9 home end seek | +/- speed | q"


def _status(player: Player, step: int) -> str:
    at, end = player.seeker.position, len(player.replay)
    parts = [f"op {at:,}/{end:,}", "playing" if player.is_playing else "end" if at == end else "paused"]
    parts += [f"x{player.speed:g}", "{}x{}".format(*size_of(player.seeker.pixels)) + f" at 1/{step}" * (step > 1)]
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
