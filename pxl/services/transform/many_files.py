"""Recolouring several files in one call.

A part may be missing from some of them. Similar characters are mapped onto a palette in the same way, because they
may be frames of one figure.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pxl.color.pixels import color_counts
from pxl.color.rgba import RGBA
from pxl.diagnostics import PxlError
from pxl.labels.likeness import ColorCounts, are_alike
from pxl.semantics.asset import Asset
from pxl.services.lookup import readable_assets
from pxl.services.transform.recolor import Recoloring, no_such_token
from pxl.workspace.discovery import Input, is_source
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.loader import load
from pxl.workspace.workspace import Workspace

_FILES_SUGGESTED = 20  # For a name that no file has, suggestions come from the tokens of this many files.
_MAX_COMPARED = 16  # A character is compared with this many of the latest groups, and this many members of each.

CharacterFiles = tuple[Path, ...]


def adapted_to_batch(changes: Sequence[Recoloring], inputs: Sequence[Input], images: ImageOptions) -> list[Recoloring]:
    """Prepare recolourings that differ only in their hue. Raise PxlError if no input has a part that they name."""
    first = changes[0]  # All the changes name the same tokens.
    if first.colors or first.tokens:
        _check_names(first, readable_assets(first.workspace, inputs, images, analyze=True))
    lenient = [replace(change, allows_missing=True) for change in changes]
    return [_with_shared_mappings(change, inputs, images) if change.onto else change for change in lenient]


def _check_names(change: Recoloring, assets: Iterable[Asset]) -> None:
    """Raise PxlError for a name that matches nothing in any asset. Stop reading once every name has matched."""
    missing = [*change.colors, *change.tokens]
    samples: list[Asset] = []
    for asset in assets:
        missing = [name for name in change.missing(asset) if name in missing]
        if not missing:
            return
        if len(samples) < _FILES_SUGGESTED:
            samples.append(asset)
    if samples:
        raise no_such_token(missing[0], samples)


def _with_shared_mappings(change: Recoloring, inputs: Sequence[Input], images: ImageOptions) -> Recoloring:
    """Give each group of similar characters one mapping. For each colour, the first character that has it decides."""
    fixed_mappings: dict[Path, dict[RGBA, RGBA]] = {}
    for characters in _lookalikes(change.workspace, inputs, images):
        table: dict[RGBA, RGBA] = {}
        for files in characters:
            with suppress(PxlError):  # The error is reported later, when this file is recoloured.
                asset = load(change.workspace, files[0], images)
                table = change.color_table(asset) | table  # A colour that is in the table already keeps its mapping.
        fixed_mappings |= {path: table for files in characters for path in files}
    return replace(change, fixed_mappings=fixed_mappings)


def _lookalikes(workspace: Workspace, inputs: Sequence[Input], images: ImageOptions) -> list[list[CharacterFiles]]:
    """Return the groups of characters with similar colours in one folder. In each, the most colourful is first."""
    colors = _colors_by_character(workspace, inputs, images)
    groups: list[list[CharacterFiles]] = []
    for character, own_colors in colors.items():
        folder = character[0].parent
        for group in reversed(groups[-_MAX_COMPARED:]):
            neighbors = [member for member in group[-_MAX_COMPARED:] if member[0].parent == folder]
            if any(are_alike(colors[neighbor], own_colors) for neighbor in neighbors):
                group.append(character)
                break
        else:  # No group has a similar character.
            groups.append([character])
    return [sorted(group, key=lambda member: len(colors[member]), reverse=True) for group in groups if len(group) > 1]


def _colors_by_character(
    workspace: Workspace, inputs: Sequence[Input], images: ImageOptions
) -> dict[CharacterFiles, ColorCounts]:
    """Count the colours in the first input of each character. A source file counts as one character."""
    colors: dict[CharacterFiles, ColorCounts] = {}
    for path in (file.path for file in inputs):
        with suppress(PxlError):  # The error is reported later, when this file is recoloured.
            character = (path,) if is_source(path) else workspace.characters(images).of(path).images
            if character not in colors:
                counts: Counter[int] = Counter()
                for drawing in load(workspace, path, images, analyze=False).drawings:
                    counts.update(color_counts(drawing.pixels))
                colors[character] = counts
    return colors
