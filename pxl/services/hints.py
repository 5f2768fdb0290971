"""Advice that can be pasted: a command for the user's shell, or a table for `pxl.toml`."""

import json
import os
import re
import shlex
from collections.abc import Iterable
from pathlib import PurePath

from pxl.diagnostics import Remark
from pxl.workspace.discovery import escape_glob


def command(words: Iterable[str | PurePath]) -> str:
    """
    >>> command(["import", PurePath("-a.png"), "--grid", "8x8"])
    'pxl import ./-a.png --grid 8x8'
    """
    return " ".join(["pxl", *map(_word, words)])


def _word(word: str | PurePath) -> str:
    """Paths get forward slashes, which every shell on Windows takes. In Git Bash a backslash would vanish."""
    text = word.as_posix() if isinstance(word, PurePath) else word
    if isinstance(word, PurePath) and text.startswith("-"):
        text = f"./{text}"
    if os.name != "nt":
        return shlex.quote(text)
    return text if re.fullmatch(r"[-\w.:/]+", text) else f'"{text}"'


def as_setting(remark: Remark, name: str) -> str:
    """A hint for a build, which takes no flags for images. `name` is the image's path from the source folder."""
    if remark.kind != "hint" or not remark.flags:
        return remark.without_flags
    pairs = zip(remark.flags[::2], remark.flags[1::2])
    keys = [
        f"{flag[2:].replace('-', '_')} = {value if value.isdigit() else json.dumps(value)}" for flag, value in pairs
    ]
    glob = json.dumps(escape_glob(name), ensure_ascii=False)
    return f"{remark.without_flags}; in pxl.toml, try [artwork.{glob}] with {' and '.join(keys)}"
