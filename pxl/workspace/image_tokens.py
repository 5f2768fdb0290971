"""Giving an image's pixels their tokens, from a label file, a given palette or else the neural network's guess."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pxl.color.names import hex_name
from pxl.color.pixels import Pixels, array_key
from pxl.color.rgba import RGBA
from pxl.diagnostics import PxlError
from pxl.formats.files import errors_located_in
from pxl.labels.given_palette import read_through
from pxl.labels.labelling import Labelling, named_by_color
from pxl.labels.swaps import in_own_colors, read_as_original
from pxl.semantics.asset import DEFAULT_CONFIDENCE, Doubt, TokenOrigins
from pxl.semantics.drawing import Drawing
from pxl.semantics.evidence import Evidence
from pxl.semantics.palette import Palette
from pxl.workspace.characters import Character
from pxl.workspace.discovery import is_same_place
from pxl.workspace.image_frames import ImageFrames
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.image_reading import given_palette, read_file
from pxl.workspace.label_files import LabelFile
from pxl.workspace.sequences import Projects


@dataclass(frozen=True)
class Choices:
    """How to read an image and give it tokens."""

    options: ImageOptions
    analyze: bool = True  # If False, only a given palette gives roles.
    confidence: float = DEFAULT_CONFIDENCE


@dataclass(frozen=True)
class LabelledFrames:
    """Frames that were given their tokens together."""

    frames: Sequence[Pixels]
    labelling: Labelling
    given: Palette | None  # The palette that a flag or the settings give the images.
    label_file: LabelFile | None

    @cached_property
    def _indexes(self) -> dict[tuple[int, bytes], int]:
        """The index of the first frame with each content."""
        indexes: dict[tuple[int, bytes], int] = {}
        for index, frame in enumerate(self.frames):
            indexes.setdefault(array_key(frame), index)
        return indexes

    @cached_property
    def _drawings(self) -> list[Drawing]:
        return self.labelling.drawings()

    def has(self, image: ImageFrames) -> bool:
        return all(array_key(frame) in self._indexes for frame in image.frames)

    def drawings(self, image: ImageFrames) -> list[Drawing]:
        return [self._drawings[self._indexes[array_key(frame)]] for frame in image.frames]

    def doubts(self, image: ImageFrames) -> list[Doubt]:
        doubts = self.labelling.doubts
        return [doubts[self._indexes[array_key(frame)]] if doubts else Doubt() for frame in image.frames]

    @property
    def origins(self) -> TokenOrigins:
        file = self.label_file
        path = file.path if file else None
        # A swap uses its original's labels, so it has that file's confidence.
        confidence = (file.original or file).confidence if file else self.labelling.part_confidence
        return TokenOrigins(self.labelling.reasons, self.given, path, confidence, character=self._drawings)


def is_more_than_colors(palette: Palette | None) -> bool:
    """Whether a palette gives any roles, relationships or marks."""
    return bool(palette and (palette.roles or palette.relationships or palette.marks))


def is_palette_of(label_file: LabelFile, palette: Palette) -> bool:
    """Whether this is the very palette that the label file uses."""
    stored = label_file.labels.palette
    return stored.name == palette.name and is_same_place(Path(stored.span.source.name), Path(palette.span.source.name))


def label_character(workspace: Projects, character: Character, choices: Choices) -> LabelledFrames | None:
    """Give tokens to all the images of a character. An unreadable file is skipped here, and reported when loaded."""
    images = []
    for path in character.images:
        with suppress(PxlError):
            images.append((path, read_file(workspace, path, choices.options)))
    return label_together(workspace, images, character, choices) if images else None


def label_together(
    workspace: Projects,
    images: Sequence[tuple[Path, ImageFrames]],
    character: Character,
    choices: Choices,
    known: Palette | None = None,
) -> LabelledFrames:
    """Give tokens to the frames of several images at once. The first image's settings choose the palette.

    `known` has tokens from the character's other frames. The network keeps their names for their colours.
    """
    frames = [frame for _, image in images for frame in image.frames]
    first_path, _ = images[0]
    with errors_located_in(first_path):
        given = given_palette(workspace, first_path, choices.options)
    wants_roles = choices.analyze or is_more_than_colors(given)
    label_file = character.label_file if wants_roles else None

    def from_labels_or_network(token_names: Sequence[Palette | None] = ()) -> Labelling:
        if label_file:
            return from_label_file(label_file, frames)
        if not any(image.is_pixel_art for _, image in images):
            return named_by_color(frames, character.name)
        return _inferred([image for _, image in images], character.name, choices.confidence, token_names)

    # When analysing, a palette that is a plain list of colours does not decide the tokens. It only supplies names.
    palette_decides = is_more_than_colors(given) or not choices.analyze
    if given and label_file and is_palette_of(label_file, given):
        palette_decides = False  # The label file already uses this palette, so its labels are enough.
    if given and palette_decides:
        labelling = read_through(given, frames, guess=from_labels_or_network)
    elif choices.analyze or label_file:
        labelling = from_labels_or_network(token_names=[given, known])
    else:
        labelling = named_by_color(frames, character.name)
    return LabelledFrames(frames, labelling, given, label_file)


def from_label_file(label_file: LabelFile, frames: Sequence[Pixels]) -> Labelling:
    labels = label_file.labels
    if label_file.original:  # A swap is labelled in its original's colours, and then gets its own colours back.
        labelling = read_as_original(labels, label_file.colors, frames)
        return in_own_colors(labelling, label_file.colors, frames)
    return labels.read(frames, recolorable=labels.palette.colors if label_file.owns_palette else ())


def _inferred(
    images: Sequence[ImageFrames], name: str, confidence: float, token_names: Sequence[Palette | None]
) -> Labelling:
    """Label the images with the network. A colour keeps its name from the last of `token_names` that has it."""
    from pxl.analysis.analyzer import infer_roles

    frames = [frame for image in images for frame in image.frames]
    evidence: list[Evidence] = []
    for image in images:
        evidence += image.evidence or [Evidence()] * len(image.frames)
    tokens_by_color: dict[RGBA, Sequence[str]] = {}
    for palette in filter(None, token_names):
        tokens_by_color |= palette.tokens_by_color
    # Each colour takes the name of its first token. If that name is only its hex value, the network names it.
    names = {color: tokens[0] for color, tokens in tokens_by_color.items() if tokens[0] != hex_name(color)}
    # Separate files were grouped because they show one character, but a sheet may show many.
    is_one_character = len(images) > 1 and not any(image.layout.cells for image in images)
    has_evidence = any(image.evidence for image in images)
    return infer_roles(frames, name, evidence if has_evidence else (), confidence, names, is_one_character)
