"""The labels of a character's images as they are now: from its label file, a given palette or the network."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pxl.color.pixels import Pixels
from pxl.color.rgba import RGBA
from pxl.diagnostics import PxlError
from pxl.labels.counterparts import counterparts
from pxl.labels.labelling import Labelling, with_frames_read_anew
from pxl.labels.new_colors import mended_shade_roles
from pxl.labels.stored import storable_palette
from pxl.semantics.evidence import Evidence
from pxl.semantics.palette import Palette, Role
from pxl.semantics.sheet import PackedFrame
from pxl.services.edit.draft import Object
from pxl.workspace.characters import Character
from pxl.workspace.image_frames import ImageFrames
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.image_tokens import Choices, from_label_file, is_palette_of, label_together
from pxl.workspace.workspace import Workspace

READ_ANEW = "was redrawn, so its parts are read anew, and any corrections of it are dropped"


class NamedFrame(NamedTuple):
    """A frame of an image or a source, by the name that its user knows."""

    path: Path
    name: str
    sprite: Object | None  # The sprite that holds its tokens. It is None for a frame that has lost an eye.
    packed: PackedFrame | None = None  # Where it lies, if it is on a sheet.
    is_swap: bool = False  # It belongs to another character, which shares the labels of the one that is edited.


def named_frames(images: Mapping[Path, ImageFrames]) -> list[NamedFrame]:
    """Return the images' frames, without sprites. Cells and the frames of an animation are numbered."""
    frames = []
    for path, image in images.items():
        cells = image.layout.packed_frames()
        is_still = not cells and len(image.frames) == 1
        for index in range(len(image.frames)):
            name = path.stem if is_still else f"{path.stem}-{index}"
            frames.append(NamedFrame(path, name, sprite=None, packed=cells[index] if cells else None))
    return frames


def current_labels(
    workspace: Workspace,
    character: Character,
    images: Mapping[Path, ImageFrames],
    options: ImageOptions,
    given_palette: Palette | None,
) -> Labelling:
    """Label a character's frames by its label file, or by the given palette, or else by the network."""
    file = character.label_file
    if file and not images:  # The character's images are gone, and only its swaps are left.
        return Labelling(file.labels.palette, maps=[])
    if file and given_palette and not is_palette_of(file, given_palette):
        message = f"this image has labels in {file.path}, and is also given a palette with other tokens"
        raise PxlError(message, "take that palette away, or delete the label file")
    labelling = label_together(workspace, list(images.items()), character, Choices(options)).labelling
    is_guessed = not file and not given_palette
    if not is_guessed:
        return labelling
    palette = storable_palette(labelling.palette)
    # A guessed shadow may be lighter than its base, or a highlight darker, so every token's role is checked.
    all_tokens = palette.colors.keys()
    roles = {**palette.roles, **mended_shade_roles(palette, all_tokens)}
    return replace(labelling, palette=replace(palette, roles=roles))


def with_redrawn_read_anew(
    workspace: Workspace,
    character: Character,
    images: Mapping[Path, ImageFrames],
    options: ImageOptions,
    is_redrawn: Sequence[bool],
) -> Labelling:
    """Label the redrawn frames with the network, and the others by the label file. `is_redrawn` covers all frames."""
    file = character.label_file
    assert file
    frames = [frame for image in images.values() for frame in image.frames]
    others = [frame for frame, redrawn in zip(frames, is_redrawn) if not redrawn]
    kept = from_label_file(file, others) if others else Labelling(file.labels.palette, maps=[])

    redrawn_images = []
    first_index = 0
    for path, image in images.items():
        is_chosen = is_redrawn[first_index : first_index + len(image.frames)]
        first_index += len(image.frames)
        if any(is_chosen):
            chosen_frames = list(compress(image.frames, is_chosen))
            chosen_evidence = list(compress(image.evidence, is_chosen))
            redrawn_images.append((path, replace(image, frames=chosen_frames, evidence=chosen_evidence)))
    unlabelled = character._replace(label_file=None)
    known = _settled_colors(kept)
    anew = label_together(workspace, redrawn_images, unlabelled, Choices(options), known).labelling
    return with_frames_read_anew(kept, anew, is_redrawn)


def _settled_colors(labelling: Labelling) -> Palette:
    """Return the tokens that show in the frames and have their colour to themselves. Anchors are not counted."""
    tokens_by_color: dict[RGBA, set[str]] = {}
    for token_map in labelling.maps:
        for index in np.unique(token_map[token_map >= 0]):
            token = labelling.palette.tokens[index]
            if token.role is not Role.ANCHOR:
                tokens_by_color.setdefault(token.color, set()).add(token.name)
    colors = {names.pop(): color for color, names in tokens_by_color.items() if len(names) == 1}
    return Palette(labelling.palette.name, colors)


def with_swap_evidence(images: dict[Path, ImageFrames], swaps: Sequence[Sequence[Pixels]]) -> dict[Path, ImageFrames]:
    """Add to each frame's evidence how it looks in each swap. A swap that lacks any frame is not used."""
    frames = [frame for image in images.values() for frame in image.frames]
    paired_swaps = [counterparts(frames, swap) for swap in swaps]  # Each maps a frame's index to its recoloured copy.
    complete_swaps = [swap for swap in paired_swaps if len(swap) == len(frames)]
    if not complete_swaps:
        return images
    result = {}
    first_index = 0
    for path, image in images.items():
        evidence = []
        old_evidence = image.evidence or [Evidence()] * len(image.frames)
        for index, known in enumerate(old_evidence, start=first_index):
            evidence.append(replace(known, swaps=[swap[index] for swap in complete_swaps]))
        result[path] = replace(image, evidence=evidence)
        first_index += len(image.frames)
    return result
