"""Numbered image files, such as `run_1.png` to `run_8.png`, as the frames of one animation."""

import os
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path

from pxl.formats.images import IMAGE_SUFFIXES

_NUMBERED = re.compile(r"(.*?)(?:[-_. ]+(?:f|frame)?[-_ ]?)?\(?([0-9]{1,9})\)?", re.IGNORECASE)


def frame_number(path: Path) -> tuple[str, int] | None:
    """The stem and the number in an image's name.

    >>> [frame_number(Path(name)) for name in ("run_10.png", "elf_f0.png", "elf2.png", "Run (3).png", "007.png")]
    [('run', 10), ('elf', 0), ('elf', 2), ('Run', 3), ('', 7)]
    """
    match = _NUMBERED.fullmatch(path.stem) if path.suffix.lower() in IMAGE_SUFFIXES else None
    return (match[1], int(match[2])) if match else None


def numbered_groups(paths: Iterable[Path]) -> list[list[Path]]:
    """The files that share a folder, a stem and a format with another, in the order of their numbers."""
    groups: dict[object, list[tuple[int, Path]]] = {}
    for path in paths:
        if found := frame_number(path):
            groups.setdefault((path.parent, found[0], path.suffix.lower()), []).append((found[1], path))
    return [[path for _, path in sorted(group)] for group in groups.values() if len(group) > 1]


def _numbers(group: Sequence[Path]) -> list[int]:
    return [found[1] for found in map(frame_number, group) if found]


def gaps(group: Sequence[Path]) -> list[int]:
    """The first number of each run that is missing between the frames."""
    return [number + 1 for number, following in pairwise(_numbers(group)) if following > number + 1]


def sequence_name(group: Sequence[Path]) -> str:
    """Files that have only a number are called after their folder."""
    found = frame_number(group[0])
    return (found and found[0]) or Path(os.path.abspath(group[0])).parent.name
