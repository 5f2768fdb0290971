"""Mapping the frames of one figure onto a palette alike, where only their colours say that they belong together."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pxl.color.pixels import color_counts
from pxl.color.rgba import RGBA
from pxl.diagnostics import PxlError
from pxl.labels.likeness import ColorCounts, are_alike
from pxl.services.transform.recolor import Recoloring
from pxl.workspace.discovery import Input, is_source
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.loader import load
from pxl.workspace.workspace import Workspace

_MOST_TRIED = 16  # A file is compared with so many groups, and so many files of each.


def mapping_alike(change: Recoloring, inputs: Sequence[Input], images: ImageOptions) -> Recoloring:
    """In each group of lookalikes, a colour keeps what it became in the first character that has it."""
    settled: dict[Path, dict[RGBA, RGBA]] = {}
    for characters in _lookalikes(change.workspace, inputs, images):
        table: dict[RGBA, RGBA] = {}
        for files in characters:
            with suppress(PxlError):  # The error is reported later, when this file is recoloured.
                table = change.color_table(load(change.workspace, files[0], images)) | table
        settled |= {path: table for files in characters for path in files}
    return replace(change, settled=settled)


def _lookalikes(workspace: Workspace, inputs: Sequence[Input], images: ImageOptions) -> list[list[tuple[Path, ...]]]:
    """Groups of two or more characters, each given by its files. A source file counts as one."""
    colors: dict[tuple[Path, ...], ColorCounts] = {}
    for path in (one.path for one in inputs):
        with suppress(PxlError):
            files = (path,) if is_source(path) else workspace.characters(images).of(path).images
            if files not in colors:
                drawings = load(workspace, path, images, analyze=False).drawings
                colors[files] = sum((Counter(color_counts(one.pixels)) for one in drawings), Counter())
    groups: list[list[tuple[Path, ...]]] = []
    for files, own in colors.items():
        for group in reversed(groups[-_MOST_TRIED:]):
            neighbors = [other for other in group[-_MOST_TRIED:] if other[0].parent == files[0].parent]
            if any(are_alike(colors[other], own) for other in neighbors):
                group.append(files)
                break
        else:
            groups.append([files])
    return [sorted(group, key=lambda files: -len(colors[files])) for group in groups if len(group) > 1]
