"""Printing. Control characters in a user's text are escaped, and colour goes only to a terminal."""

import json
import os
import sys
from typing import Any, TextIO

from pxl.diagnostics import UNPRINTABLE
from pxl.diagnostics import printable as printable

_STYLES = {"error": "1;31", "warning": "1;33", "note": "1;34", "help": "1;36", "bold": "1", "dim": "2"}


def same_width(text: str) -> str:
    """Replace each control character by one harmless character, so that the others keep their columns."""
    return UNPRINTABLE.sub(lambda match: " " if match[0].isspace() else "?", text)


def wants_color(stream: TextIO | None) -> bool:
    return bool(stream and stream.isatty()) and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def styled(text: str, style: str, color: bool) -> str:
    return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if color else text


def say(text: object) -> None:
    print(printable(text))


def remark(text: object) -> None:
    print(printable(text), file=sys.stderr)


def drop_output() -> None:
    """Send stdout nowhere after it has failed. Python flushes it once more on exit, and would report that too."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # File descriptor 1 is stdout.


def print_json(data: Any) -> None:
    print(json.dumps(data))


def example(*calls: str) -> str:
    """Return examples for the end of a help text. The \\b stops Typer from joining their lines."""
    return "\b\nExample:\n" + "\n".join(f"  pxl {call}" for call in calls)
