"""Giving an image's pixels their tokens. Facts come first: a label file, then a given palette, then the network."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from pxl.color.names import hex_name
from pxl.color.pixels import Pixels, array_key
from pxl.color.quantizer import looks_like_pixel_art
from pxl.diagnostics import PxlError
from pxl.formats.files import errors_located_in
from pxl.labels.given_palette import read_through
from pxl.labels.labelling import Labelling, joined, named_by_color
from pxl.labels.swaps import in_own_colors, read_as_original
from pxl.semantics.asset import DEFAULT_CONFIDENCE, Doubt, TokenOrigins
from pxl.semantics.drawing import Drawing
from pxl.semantics.evidence import Evidence
from pxl.semantics.palette import Palette
from pxl.workspace.characters import Character
from pxl.workspace.discovery import is_same_place
from pxl.workspace.image_frames import ImageFrames
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.image_reading import Surroundings, given_palette, options_for, read_file
from pxl.workspace.label_files import LabelFile


@dataclass(frozen=True)
class Choices:
    """What a caller asks of a reading."""

    options: ImageOptions
    analyze: bool = True  # If False, only a given palette gives roles.
    confidence: float = DEFAULT_CONFIDENCE


@dataclass(frozen=True)
class Reading:
    """Frames that were given their tokens together."""

    frames: Sequence[Pixels]
    labelling: Labelling
    given: Palette | None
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
        confidence = (file.original or file).confidence if file else self.labelling.part_confidence
        return TokenOrigins(self.labelling.reasons, self.given, path, confidence, character=self._drawings)


def says_meaning(palette: Palette | None) -> bool:
    """Whether a palette is more than a list of colours."""
    return bool(palette and (palette.roles or palette.relationships or palette.marks))


def is_palette_of(label_file: LabelFile, palette: Palette) -> bool:
    stored = label_file.labels.palette
    return stored.name == palette.name and is_same_place(Path(stored.span.source.name), Path(palette.span.source.name))


def character_image(workspace: Surroundings, path: Path, options: ImageOptions) -> ImageFrames:
    """Read one file of a character, without hints."""
    image = read_file(workspace, path, options_for(workspace, path, options), hints=False)
    return replace(image, is_pixel_art=looks_like_pixel_art(image.picture.frames[0]))


def read_character(workspace: Surroundings, character: Character, choices: Choices) -> Reading | None:
    """Read all the images of a character. An unreadable file is skipped here, and reported when it is loaded."""
    images = []
    for path in character.images:
        with suppress(PxlError):
            images.append((path, character_image(workspace, path, choices.options)))
    return read_together(workspace, images, character, choices) if images else None


def read_together(
    workspace: Surroundings, images: Sequence[tuple[Path, ImageFrames]], character: Character, choices: Choices
) -> Reading:
    """Give tokens to the frames of several images at once. The first image's settings choose the palette."""
    frames = [frame for _, image in images for frame in image.frames]
    first_path = images[0][0]
    with errors_located_in(first_path):
        given = given_palette(workspace, first_path, choices.options)
    label_file = character.label_file if choices.analyze or says_meaning(given) else None

    def from_labels_or_network(token_names: Palette | None = None) -> Labelling:
        if label_file:
            return labelled(label_file, frames)
        if not any(image.is_pixel_art for _, image in images):
            return named_by_color(frames, character.name)
        return _inferred([image for _, image in images], character.name, choices.confidence, token_names)

    # A plain list of colours only lends its names to the analysis. A label file's own palette is applied by its labels.
    palette_decides = says_meaning(given) or not choices.analyze
    if given and palette_decides and not (label_file and is_palette_of(label_file, given)):
        labelling = read_through(given, frames, from_labels_or_network)
    elif choices.analyze or label_file:
        labelling = from_labels_or_network(given)
    else:
        labelling = named_by_color(frames, character.name)
    return Reading(frames, labelling, given, label_file)


def labelled(label_file: LabelFile, frames: Sequence[Pixels]) -> Labelling:
    if not label_file.original:
        return label_file.labels.read(frames, label_file.labels.palette.colors if label_file.owns_palette else ())
    return in_own_colors(read_as_original(label_file.labels, label_file.colors, frames), label_file.colors, frames)


def _inferred(images: Sequence[ImageFrames], name: str, confidence: float, token_names: Palette | None) -> Labelling:
    """Label the images with the network. A colour that has a name in `token_names` keeps that name."""
    from pxl.analysis.analyzer import infer_roles

    frames = [frame for image in images for frame in image.frames]
    evidence: list[Evidence] = []
    for image in images:
        evidence += image.evidence or [Evidence()] * len(image.frames)
    tokens_by_color = token_names.tokens_by_color if token_names else {}
    names = {color: tokens[0] for color, tokens in tokens_by_color.items() if tokens[0] != hex_name(color)}
    # Separate files were grouped because they show one character, but a sheet may show many.
    is_one_character = len(images) > 1 and not any(image.layout.cells for image in images)
    has_evidence = any(image.evidence for image in images)
    return infer_roles(frames, name, evidence if has_evidence else (), confidence, names, is_one_character)


def joined_readings(readings: Sequence[Reading]) -> Reading:
    frames = [frame for reading in readings for frame in reading.frames]
    return replace(readings[0], frames=frames, labelling=joined([reading.labelling for reading in readings]))
