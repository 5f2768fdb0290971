"""Numbered image files, such as `run_1.png` to `run_8.png`, as the frames of one animation."""

import os
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Protocol

from pxl.diagnostics import PxlError, Span, quoted
from pxl.formats.images import IMAGE_SUFFIXES
from pxl.workspace.discovery import Input
from pxl.workspace.files import Files
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.settings import Config

_NUMBERED = re.compile(r"(.*?)(?:[-_. ]+(?:f|frame)?[-_ ]?)?\(?([0-9]{1,9})\)?", re.IGNORECASE)


class Projects(Protocol):
    """What finding a sequence needs of a Workspace, which itself reads the ones that source imports."""

    files: Files

    def config(self, path: Path) -> Config: ...


def frame_number(path: Path) -> tuple[str, int] | None:
    """The stem and the number in an image's name.

    >>> [frame_number(Path(name)) for name in ("run_10.png", "elf_f0.png", "elf2.png", "Run (3).png", "007.png")]
    [('run', 10), ('elf', 0), ('elf', 2), ('Run', 3), ('', 7)]
    """
    match = _NUMBERED.fullmatch(path.stem.rstrip()) if path.suffix.lower() in IMAGE_SUFFIXES else None
    return (match[1], int(match[2])) if match else None


def numbered_groups(paths: Iterable[Path]) -> list[list[Path]]:
    """The files that share a folder, a stem (in any case) and a format with another, in the order of their numbers."""
    groups: dict[object, list[tuple[int, Path]]] = {}
    for path in paths:
        if found := frame_number(path):
            groups.setdefault((path.parent, found[0].casefold(), path.suffix.lower()), []).append((found[1], path))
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


def check_numbers(group: Sequence[Path], remedy: str) -> None:
    for (number, following), (one, other) in zip(pairwise(_numbers(group)), pairwise(group)):
        if following == number:
            message = f"this and {one.name} are both frame {number} of {quoted(sequence_name(group))}"
            raise PxlError(message, f"rename one, {remedy}", span=Span.of_file(other))
        if following > number + 1:
            message = f"frame {number + 1} of {quoted(sequence_name(group))} is missing: this file follows {one.name}"
            raise PxlError(message, f"restore it, number the files anew, {remedy}", span=Span.of_file(other))


def sequence_of(workspace: Projects, path: Path, options: ImageOptions | None = None) -> tuple[Path, ...]:
    """The frames that this file is one of, by `sequence = true` or by these options. Empty for any other file."""
    config, found = workspace.config(path), frame_number(path)
    options = options or ImageOptions()
    if not found or options.sequence is False or options.grid or options.split:
        return ()
    is_asked = bool(options.sequence and not config.artwork(path).get("sequence"))

    def is_frame(file: Path) -> bool:
        settings = config.artwork(file)
        return (is_asked or settings.get("sequence", False)) and not (settings.get("grid") or settings.get("split"))

    if not is_frame(path):
        return ()
    stem, names = found[0].casefold(), workspace.files.file_names(path.parent)
    alike = (path.with_name(name) for name in names if name.casefold().startswith(stem))
    return next((tuple(group) for group in numbered_groups(filter(is_frame, alike)) if path in group), ())


def as_pieces(workspace: Projects, inputs: Iterable[Input], options: ImageOptions | None = None) -> list[Input]:
    """One input for each piece of art: the first that was given of a sequence stands for all its frames."""
    pieces, seen = [], set[str]()
    for one in inputs:
        if os.path.abspath(one.path) not in seen:
            frames = sequence_of(workspace, one.path, options)
            seen.update(map(os.path.abspath, frames))
            pieces.append(one._replace(frames=frames, title=sequence_name(frames)) if frames else one)
    return pieces
