"""The rule `stale_swap`: a character has been redrawn, and a swap of it that was made by hand has not."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from pxl.diagnostics import Finding, PxlError, Severity, Span, by_file, counted, json_path, quoted
from pxl.formats.images import IMAGE_SUFFIXES, LAYERED_SUFFIXES
from pxl.geometry.mask import EMPTY, Mask
from pxl.rules.sketch import pixels_of
from pxl.services.check.change import Change
from pxl.services.hints import command
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.label_files import LabelFile, path_key
from pxl.workspace.sequences import sequence_of
from pxl.workspace.subjects import names_pose, words_of
from pxl.workspace.workspace import Workspace


def stale_swaps(workspace: Workspace, paths: Iterable[Path], change: Change | None) -> Iterator[Finding]:
    """Yield a note for each of these images and each swap of its character that no longer matches it."""
    by_label_file: dict[Path, list[Path]] = {}
    for image in paths:
        if image.suffix.lower() in IMAGE_SUFFIXES:
            for label_file in _label_files_of(workspace, image):
                by_label_file.setdefault(label_file, []).append(image)
    changed = {path_key(path) for path in change.paths} if change and change.paths else set()
    for original, images in by_label_file.items():
        for swap_file in workspace.label_files.swaps_of(original):
            swap = _Swap(workspace, swap_file)
            for image in images:
                is_added = change and change.is_added(image)
                is_new = is_added or not workspace.label_files.mentioning(image)  # No label file lists it yet.
                with suppress(PxlError):  # A file that cannot be read gets its own finding.
                    yield from swap.notes(image, is_new, changed)


def split_repeats(findings: Sequence[Finding]) -> tuple[list[Finding], list[Finding]]:
    """Return the findings to report, and those that only repeat one of them.

    A pixel by which two silhouettes differ gives `stale_swap` on the original, and `uneven_swap` on the swap.
    The first is reported, as it comes with a command that mends it, unless the second is graver.
    """
    uneven_by_file = by_file(finding for finding in findings if finding.rule == "uneven_swap")
    uneven_by_image = {path_key(Path(file)): found for file, found in uneven_by_file.items()}
    repeats = []
    for stale in findings:
        if stale.rule == "stale_swap":
            [swap_name] = stale.about  # This is the path from the original's folder to the swap's image.
            swap = Path(stale.file).parent / str(swap_name)
            for uneven in uneven_by_image.get(path_key(swap), []):
                if set(uneven.pixels) & set(stale.pixels):
                    is_uneven_graver = stale.severity is Severity.NOTE and uneven.severity is not Severity.NOTE
                    repeats.append(stale if is_uneven_graver else uneven)
    return [finding for finding in findings if finding not in repeats], repeats


def _label_files_of(workspace: Workspace, image: Path) -> list[Path]:
    """Return the label files that name the image. If none does, return the label file of its character."""
    if named := workspace.label_files.mentioning(image):
        return named
    with suppress(PxlError):
        if label_file := workspace.characters(ImageOptions()).label_file(image):
            return [label_file.path]
    return []


class _Swap:
    def __init__(self, workspace: Workspace, file: LabelFile) -> None:
        assert file.original
        self._workspace = workspace
        self._file = file
        self._original = file.original
        images = workspace.characters(ImageOptions()).labelled_by(file).images
        self._by_pose = {_pose(image, file): image for image in images}
        if len(images) == len(self._original.images) == 1:  # Two single images belong together whatever their names.
            [swap_image], [original_image] = images, self._original.images
            self._by_pose = {_pose(original_image, self._original): swap_image}

    def notes(self, image: Path, is_new: bool, changed: Collection[str]) -> Iterator[Finding]:
        """Compare an image of the original with the swap's image of the same pose, unless that is among `changed`."""
        counterpart = self._by_pose.get(_pose(image, self._original))
        swap_has_images = bool(self._by_pose)
        if counterpart:
            if path_key(counterpart) not in changed:
                yield from self._differences(image, counterpart)
        elif is_new and swap_has_images:
            # A swap may always have had fewer frames, so only a new frame is reported as missing.
            relative_path = os.path.relpath(image, self._original.path.parent)
            target = self._file.path.parent / relative_path.replace(self._original.name, self._file.name, 1)
            if not os.path.lexists(target):
                yield self._note(image, target, f"this frame is new, and the swap {quoted(self._file.name)} lacks it")

    def _differences(self, image: Path, counterpart: Path) -> Iterator[Finding]:
        from pxl.labels.swaps import redrawn_pixels
        from pxl.services.check.image_files import ImageReader

        reader = ImageReader(self._workspace, ImageOptions(), paths_to={})
        file = reader.read(image)
        frames = file.image.picture.frames
        swapped = reader.read(counterpart).image.picture.frames
        if [frame.shape for frame in frames] != [frame.shape for frame in swapped]:
            yield self._note(image, counterpart, f"its swap {counterpart} has another size or number of frames")
            return
        palette, colors = self._original.labels.palette, self._file.colors
        redrawn = EMPTY
        for frame, swapped_frame in zip(frames, swapped):
            redrawn |= Mask.of(redrawn_pixels(palette, colors, frame, swapped_frame))
        if redrawn:
            message = f"its swap {counterpart} is drawn differently in {counted(len(redrawn), 'pixel')}"
            yield file.as_stored(self._note(image, counterpart, message, redrawn))

    def _note(self, image: Path, target: Path, message: str, where: Mask = EMPTY) -> Finding:
        """Make the note on an image of the original, with the command that remakes the swap's image `target`."""
        words: list[str | Path] = ["recolor", image, "--like", self._original.path, self._file.path, "-o", target]
        if sequence_of(self._workspace, image, ImageOptions()):
            words += ["--sprite", image.stem]
        if target.suffix.lower() in LAYERED_SUFFIXES:
            words.append("--force")  # Without this flag, pxl does not overwrite a file with layers.
        advice = f"if this is the newer of the two, run `{command(words)}`"
        # A baseline recognises the note by `about`, so that path is spelled the same on every machine.
        portable_target = json_path(os.path.relpath(target, image.parent))
        about = (portable_target,)
        points = pixels_of(where)
        return Finding("stale_swap", Span.of_file(image), message, advice, is_note=True, pixels=points, about=about)


def _pose(image: Path, label_file: LabelFile) -> tuple[str, ...]:
    """Return the words of the path without the character's name. `elf_walk_2` and `elf_red_walk_2` give the same."""
    pose = list(words_of(os.path.relpath(image, label_file.path.parent)))
    for word in words_of(label_file.name):
        if word in pose and not names_pose(word):
            pose.remove(word)
    return tuple(pose)
