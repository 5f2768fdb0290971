"""Which character a label file is written for, and where a new label file goes."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path

from pxl.diagnostics import PxlError, listed
from pxl.workspace.characters import Character, sorted_naturally
from pxl.workspace.discovery import LABELS_SUFFIX, is_label_file
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.label_files import path_key
from pxl.workspace.subjects import label_folder
from pxl.workspace.workspace import Workspace


def joined_character(workspace: Workspace, paths: Sequence[Path], options: ImageOptions) -> Character:
    """Return one character with all these images as its frames. A label file stands for its images."""
    characters = []
    for path in paths:
        images = [path]
        if is_label_file(path):
            images = [image for image in workspace.label_files.open(path).images if workspace.files.is_file(image)]
        if not images:
            raise PxlError("none of the images that this file labels is there", "move it to them, or delete it")
        characters.append(workspace.characters(options).of(images[0]))  # Any image leads to its whole character.
    label_files = [character.label_file.path for character in characters if character.label_file]
    if len(set(map(path_key, label_files))) > 1:
        message = f"these images are different characters, by {listed(dict.fromkeys(label_files))}"
        raise PxlError(message, "name the images of one, or delete a label file")
    labelled = [character for character in characters if character.label_file]
    main_character = labelled[-1] if labelled else characters[0]  # All the labelled ones have the same label file.
    distinct_images = {path_key(image): image for character in characters for image in character.images}
    return main_character._replace(images=sorted_naturally(list(distinct_images.values())))


def original_and_swaps(
    workspace: Workspace, character: Character, options: ImageOptions
) -> tuple[Character, list[Character]]:
    """Return the character, or its original if it is a swap, and all the swaps of that original which have images."""
    file = character.label_file
    if not file:
        return character, []
    original_file = file.original or file
    family = {path_key(file.path): character}  # This gathers the original and its swaps, by their label files.
    for other in [original_file, *workspace.label_files.swaps_of(original_file.path)]:
        family.setdefault(path_key(other.path), workspace.characters(options).labelled_by(other))
    original = family.pop(path_key(original_file.path))
    return original, [swap for swap in family.values() if swap.images]


def free_path(workspace: Workspace, character: Character, taken: set[str]) -> Path:
    """Choose a path for a new label file, and add it to `taken`. No other file has that path, in any letter case."""
    folder = label_folder(character.images, workspace.config(character.images[0]).root)
    existing_label_files = workspace.label_files.mentions(folder)
    taken.update(path_key(path).casefold() for path in existing_label_files)
    path = folder / f"{character.name}{LABELS_SUFFIX}"
    numbers = count(2)
    while path_key(path).casefold() in taken:
        path = folder / f"{character.name}-{next(numbers)}{LABELS_SUFFIX}"
    taken.add(path_key(path).casefold())
    return path
