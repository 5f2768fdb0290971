"""What the tests share: running the command, and pictures written as rows of characters."""

import io
import json
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
import pytest
from PIL import Image

from pxl.cli import main

ROOT = Path(__file__).resolve().parent.parent
EXAMPLES = ROOT / "examples"
CORPUS = ROOT.parent / "shared" / "corpus"
needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="other artists' files are not part of this repository")
needs_posix = pytest.mark.skipif(sys.platform == "win32", reason="needs the signals, links or pipes of POSIX")

INKS = {
    ".": (0, 0, 0, 0),
    "#": (24, 20, 37, 255),
    "g": (90, 180, 80, 255),
    "d": (50, 120, 70, 255),
    "l": (160, 220, 120, 255),
    "w": (255, 255, 255, 255),
    "r": (220, 50, 50, 255),
    "b": (40, 80, 220, 255),
    "s": (246, 201, 160, 255),
}


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def said(self):
        return self.out + self.err


def pxl(*arguments, stdin=b"", one_stream=False):
    """Run the command in this process. With `one_stream`, `out` has the messages too, as a terminal shows them."""
    out, err = io.StringIO(), io.StringIO()
    with (
        mock.patch.object(sys, "argv", ["pxl", *map(str, arguments)]),
        mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin))),
        mock.patch("gc.freeze"),  # This process goes on, so its garbage must stay collectable.
        redirect_stdout(out),
        redirect_stderr(out if one_stream else err),
        pytest.raises(SystemExit) as stop,
    ):
        main()
    return Run(int(stop.value.code or 0), out.getvalue(), err.getvalue())


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def picture(text):
    """Pixels from rows of INKS, parted by white space."""
    return np.array([[INKS[ink] for ink in row] for row in text.split()], np.uint8)


def save(name, pixels):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(picture(pixels) if isinstance(pixels, str) else pixels).save(name)
    return Path(name)


def rgba(path):
    with Image.open(path) as image:
        return np.array(image.convert("RGBA"))
