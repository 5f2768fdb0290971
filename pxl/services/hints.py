"""Advice that can be pasted: a command for the user's shell, or a table for `pxl.toml`."""

import json
import os
import re
import shlex
from collections.abc import Iterable
from pathlib import PurePath

from pxl.diagnostics import Remark
from pxl.workspace.discovery import escape_glob


def command(words: Iterable[str | PurePath], *, program: str = "pxl") -> str:
    """Return a command line, quoted for the user's shell.

    >>> command(["import", PurePath("-a.png"), "--grid", "8x8"])
    'pxl import ./-a.png --grid 8x8'
    """
    return " ".join([program, *map(_word, words)])


def _word(word: str | PurePath) -> str:
    """Quote a word for the shell. Paths get forward slashes, because Git Bash would drop a backslash."""
    text = word.as_posix() if isinstance(word, PurePath) else word
    if isinstance(word, PurePath) and text.startswith("-"):
        text = f"./{text}"  # The path would otherwise be read as a flag.
    if os.name != "nt":  # "nt" is Windows.
        return shlex.quote(text)
    needs_no_quotes = re.fullmatch(r"[-\w.:/][-\w.:/@]*", text)  # PowerShell gives a meaning to a leading "@".
    return text if needs_no_quotes else f'"{text}"'


def as_setting(remark: Remark, name: str) -> str:
    """Reword a hint's flags as settings, for a build. `name` is the image's path from the source folder."""
    if remark.kind != "hint" or not remark.flags:
        return remark.without_flags
    settings = []
    for flag, value in zip(remark.flags[::2], remark.flags[1::2]):  # Each flag is followed by its value.
        key = flag.removeprefix("--").replace("-", "_")
        settings.append(f"{key} = {value if value.isdigit() else json.dumps(value)}")
    glob = json.dumps(escape_glob(name), ensure_ascii=False)
    return f"{remark.without_flags}; in pxl.toml, try [artwork.{glob}] with {' and '.join(settings)}"
