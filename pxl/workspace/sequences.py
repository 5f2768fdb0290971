"""Numbered image files, such as `run_1.png` to `run_8.png`, as the frames of one animation."""

import os
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, Protocol

from pxl.diagnostics import PxlError, Span, quoted
from pxl.formats.images import IMAGE_SUFFIXES
from pxl.semantics.palette import Palette
from pxl.workspace.discovery import Input
from pxl.workspace.files import Files
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.settings import Config

# This matches a stem, then perhaps a separator such as "_" or "_frame", then a number that may be in brackets.
_NUMBERED = re.compile(r"(.*?)(?:[-_. ]+(?:f|frame)?[-_ ]?)?\(?([0-9]{1,9})\)?", re.IGNORECASE)


class Projects(Protocol):
    """The part of a Workspace that reading an image needs. Importing Workspace here would be circular."""

    files: Files

    def config(self, path: Path) -> Config: ...
    def checked_config(self, path: Path) -> Config: ...
    def palette(self, written: str, folder: Path = ...) -> Palette: ...


class NumberedName(NamedTuple):
    stem: str
    number: int


def frame_number(path: Path) -> NumberedName | None:
    """Split an image's name into its stem and its number, if it ends in a number.

    >>> names = ("run_10.png", "elf_f0.png", "elf2.png", "Run (3).png", "007.png")
    >>> [tuple(frame_number(Path(name))) for name in names]
    [('run', 10), ('elf', 0), ('elf', 2), ('Run', 3), ('', 7)]
    """
    match = _NUMBERED.fullmatch(path.stem.rstrip()) if path.suffix.lower() in IMAGE_SUFFIXES else None
    return NumberedName(match[1], int(match[2])) if match else None


def numbered_groups(paths: Iterable[Path]) -> list[list[Path]]:
    """Return each group of two or more files that share a folder, a stem (in any case) and a format, by number."""
    groups: dict[object, list[tuple[int, Path]]] = {}
    for path in paths:
        if name := frame_number(path):
            shared_parts = path.parent, name.stem.casefold(), path.suffix.lower()
            groups.setdefault(shared_parts, []).append((name.number, path))
    return [[path for _, path in sorted(group)] for group in groups.values() if len(group) > 1]


def _numbers(group: Sequence[Path]) -> list[int]:
    return [name.number for name in map(frame_number, group) if name]


def gaps(group: Sequence[Path]) -> list[int]:
    """Return the first missing number of each gap in the numbering."""
    return [number + 1 for number, following in pairwise(_numbers(group)) if following > number + 1]


def sequence_name(group: Sequence[Path]) -> str:
    """Return the stem that the files share. Files whose name is only a number are called after their folder."""
    name = frame_number(group[0])
    return name.stem if name and name.stem else Path(os.path.abspath(group[0])).parent.name


def check_no_repeats_or_gaps(group: Sequence[Path], last_advice: str) -> None:
    """Raise PxlError if the files repeat or skip a number. The error's advice ends with `last_advice`."""
    numbers = _numbers(group)
    for path, next_path, number, next_number in zip(group, group[1:], numbers, numbers[1:]):
        if next_number == number:
            message = f"this and {path.name} are both frame {number} of {quoted(sequence_name(group))}"
            raise PxlError(message, f"rename one, {last_advice}", span=Span.of_file(next_path))
        if next_number > number + 1:
            message = f"frame {number + 1} of {quoted(sequence_name(group))} is missing: this file follows {path.name}"
            raise PxlError(message, f"restore it, number the files anew, {last_advice}", span=Span.of_file(next_path))


def sequence_of(workspace: Projects, path: Path, options: ImageOptions | None = None) -> tuple[Path, ...]:
    """Return all the files of the sequence that the settings or the options put this file in, or else nothing."""
    config = workspace.config(path)
    numbered = frame_number(path)
    options = options or ImageOptions()
    is_ruled_out_by_flags = options.sequence is False or options.grid or options.split  # None means no flag was given.
    if not numbered or is_ruled_out_by_flags:
        return ()
    # --sequence makes every numbered file a frame, unless the settings already say which files are frames.
    takes_every_numbered_file = bool(options.sequence and not config.artwork(path).get("sequence"))

    def is_frame(file: Path) -> bool:
        settings = config.artwork(file)
        is_sheet = settings.get("grid") or settings.get("split")
        return (takes_every_numbered_file or settings.get("sequence", False)) and not is_sheet

    if not is_frame(path):
        return ()
    stem = numbered.stem.casefold()
    names = workspace.files.file_names(path.parent)
    candidates = (path.with_name(name) for name in names if name.casefold().startswith(stem))
    groups = numbered_groups(filter(is_frame, candidates))
    return next((tuple(group) for group in groups if path in group), ())


def join_sequences(workspace: Projects, inputs: Iterable[Input], options: ImageOptions | None = None) -> list[Input]:
    """Replace the inputs that are frames of one sequence by a single input, which lists all its frames."""
    joined = []
    joined_frames: set[str] = set()
    for file in inputs:
        if os.path.abspath(file.path) not in joined_frames:
            frames = sequence_of(workspace, file.path, options)
            joined_frames.update(map(os.path.abspath, frames))
            joined.append(file._replace(frames=frames, title=sequence_name(frames)) if frames else file)
    return joined
