"""`pxl label`: a label file for each character, made once and refreshed as its art changes."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pxl.color.pixels import distinct_colors
from pxl.color.quantizer import looks_like_pixel_art
from pxl.diagnostics import PxlError, Remark, counted, listed
from pxl.formats.images import IMAGE_SUFFIXES
from pxl.labels.swaps import silhouette
from pxl.services.batch import Run
from pxl.services.edit.draft import Draft
from pxl.services.edit.label_draft import LabelDraft, Refresh, free_path, joined_character, swap_text
from pxl.services.edit.settings import keep_cutting
from pxl.services.report import Report
from pxl.workspace.characters import Character, Swap
from pxl.workspace.discovery import LABELS_SUFFIX, SOURCE_SUFFIXES, is_inside, is_label_file, is_source
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.label_files import identity
from pxl.workspace.subjects import subject_words
from pxl.workspace.workers import in_order
from pxl.workspace.workspace import Workspace

# Past these, a picture is scenery or a painting. Its labels would be too large to keep in git.
_MOST_COLORS, _MOST_PIXELS = 256, 1 << 20
_MOST_LOOKALIKES = 16  # A character is tried as a swap of so many others with its silhouette.


@dataclass
class Labelled:
    characters: int = 0
    swaps: int = 0
    left_out: list[Path] = field(default_factory=list)


class _Job(NamedTuple):
    images: Sequence[Path]
    path: Path | None = None  # Of the label file, if it is to be made.
    swaps: Sequence[Sequence[Path]] = ()  # The images of each character that will be its swap.


def label_paths(workspace: Workspace, paths: Sequence[Path], options: ImageOptions, run: Run) -> Report[Labelled]:
    """Nothing is written. A folder gives the images that its project checks, and that no source stands for."""
    report, images, named = Report(Labelled()), list[Path](), set[str]()
    for found in workspace.gather(paths, IMAGE_SUFFIXES, report.findings):
        path = found.path
        try:
            if is_label_file(path):
                images.append(joined_character(workspace, [path], options).images[0])
            elif is_source(path):
                raise PxlError("source says what its pixels mean already", "name an image, or a folder")
            elif found.is_named:
                images.append(path)
                named.add(identity(path))
            elif not (workspace.config(path).excludes(path) or _has_source(workspace, path)):
                images.append(path)
        except PxlError as error:
            report.fail(error, path)
    draft = Draft(workspace)
    label_images(draft, images, options, run, report, named)
    report.outputs = draft.outputs()
    return report


def _has_source(workspace: Workspace, image: Path) -> bool:
    return any(workspace.files.is_file(image.with_suffix(suffix)) for suffix in SOURCE_SUFFIXES)


def label_images(
    draft: Draft,
    images: Sequence[Path],
    options: ImageOptions,
    run: Run,
    report: Report[Labelled],
    named: Collection[str] = (),
) -> None:
    """Put the label files of these images into the draft.

    New originals come first. Swaps, and actions such as `hero_victory`, then take their labels from those.
    """
    found = _characters(draft.workspace, images, options, report)
    new = [character for character in found if not character.label_file]
    too_large = [character for character in new if not _is_sprite_art(draft.workspace, character, options)]
    report.data.left_out = [image for character in too_large for image in character.images]
    new = sorted((character for character in new if character not in too_large), key=_shortest_name)
    taken: set[str] = set()
    paths = {character: free_path(draft.workspace, character, taken) for character in new}

    swaps = _swaps_among(draft.workspace, paths, options)
    originals: dict[Path, list[Sequence[Path]]] = {}
    for swap, (original, _) in swaps.items():
        originals.setdefault(original, []).append(swap.images)
    later = {*swaps, *(one for one in _continuing_others(new) if paths[one] not in originals)}
    job = partial(_label, options=options, refresh=Refresh(named))
    first = [
        _Job(character.images, paths[character], originals.get(paths[character], ()))
        for character in new
        if character not in later
    ]
    _run_jobs(draft, first, job, run, report)

    texts = {}
    for character in found:
        file = character.label_file
        if character in swaps and draft.workspace.files.is_file(swaps[character].original):
            texts[paths[character]] = swap_text(paths[character], character.images, *swaps[character])
        elif file and file.original and not draft.workspace.files.is_file(file.path):
            texts[file.path] = swap_text(file.path, character.images, file.original.path, file.colors)
    draft.write_all(texts)
    rest = [character for character in found if character.label_file or character in later]
    _run_jobs(draft, _family_jobs(draft.workspace, rest, paths, options), job, run, report)

    labelled = [character for character in found if character not in too_large]
    keep_cutting(draft, [image for character in labelled for image in character.images], options)
    made = [path for path in draft.texts if is_label_file(path) and not draft.saved.files.is_file(path)]
    report.data.characters, report.data.swaps = len(made), len(texts)


def _shortest_name(character: Character) -> tuple[int, str]:
    """Of a character and its swaps, the first in this order is the original."""
    return len(character.name), identity(character.images[0])


def _characters(
    workspace: Workspace, images: Iterable[Path], options: ImageOptions, report: Report[Labelled]
) -> list[Character]:
    characters, seen = [], set[str]()
    for image in images:
        try:
            if identity(image) in seen:
                continue
            character = workspace.characters(options).of(image)
            seen.update(map(identity, character.images))
            if not character.label_file and (old := workspace.label_files.left_behind_by(image)):
                raise PxlError(
                    f"its labels seem to have been left behind, in {old}", "move that file here, or delete it"
                )
            characters.append(character)
        except PxlError as error:
            report.fail(error, image)
    report.findings = list({str(finding): finding for finding in report.findings}.values())
    return characters


def _is_sprite_art(workspace: Workspace, character: Character, options: ImageOptions) -> bool:
    """A file that cannot be read counts, so that its error is reported."""
    frames = workspace.characters(options).frames(character.images)
    if not frames:
        return True
    is_small = max(frame.size for frame in frames) <= 4 * _MOST_PIXELS
    return is_small and looks_like_pixel_art(frames[0]) and 0 < len(distinct_colors(frames)) - 1 <= _MOST_COLORS


def _swaps_among(workspace: Workspace, paths: dict[Character, Path], options: ImageOptions) -> dict[Character, Swap]:
    """The new characters that are another in other colours, each with the label file of that one.

    The original may be labelled already. It lies in the same folder as the swap, or in a folder beside that.
    """
    characters = workspace.characters(options)
    lookalikes: dict[object, list[tuple[Path, Sequence[Path]]]] = {}

    def keys(path: Path, images: Sequence[Path]) -> list[object]:
        area = workspace.label_files.swap_area(path.parent)
        return list(dict.fromkeys((area, silhouette(frame)) for frame in characters.frames(images)))

    def offer(path: Path, images: Sequence[Path], own_keys: Sequence[object]) -> None:
        for key in own_keys:
            lookalikes.setdefault(key, []).append((path, images))

    folders = dict.fromkeys(path.parent for path in paths.values())
    for file in workspace.label_files.originals_near(folders):
        # Outside a project, a folder beside the current one is someone else's business.
        if workspace.config(file.path).root or file.path.parent in folders or is_inside(file.path, Path()):
            offer(file.path, file.images, keys(file.path, file.images))
    swaps = {}
    for character, path in paths.items():
        own_keys = keys(path, character.images)
        others = {file: images for key in own_keys for file, images in lookalikes.get(key, ())}
        swap = characters.original_among(dict(list(others.items())[-_MOST_LOOKALIKES:]), character.images)
        if swap:
            swaps[character] = swap
        else:
            offer(path, character.images, own_keys)
    return swaps


def _continuing_others(characters: Collection[Character]) -> list[Character]:
    """Those whose name is another's with one more word, or is the same in another format."""
    names = {(character.images[0].parent, subject_words(character.name)) for character in characters}
    stems, found = set[Path](), []
    for character in characters:
        first, words = character.images[0], subject_words(character.name)
        if first.with_suffix("") in stems or (len(words) > 1 and (first.parent, words[:-1]) in names):
            found.append(character)
        stems.add(first.with_suffix(""))
    return found


def _family_jobs(
    workspace: Workspace, characters: Sequence[Character], paths: dict[Character, Path], options: ImageOptions
) -> list[_Job]:
    """One job for each original with all its swaps, and one for each character that joined no other."""
    jobs: dict[str, _Job] = {}
    for character in characters:
        file = workspace.characters(options).label_file(character.images[0])
        if file:
            jobs.setdefault(identity((file.original or file).path), _Job(character.images))
        else:
            jobs[identity(paths[character])] = _Job(character.images, paths[character])
    return list(jobs.values())


def _run_jobs(
    draft: Draft,
    jobs: Sequence[_Job],
    label: Callable[..., Report[dict[Path, str]]],
    run: Run,
    report: Report[Labelled],
) -> None:
    texts: dict[Path, str] = {}
    parts = in_order(partial(label, draft.workspace), jobs, run.jobs, worth=8)
    for part in run.progress(parts, len(jobs)):
        report.add(part)
        for path, text in part.data.items():
            if texts.setdefault(path, text) != text:
                advice = "accept their new colours first, with pxl validate --accept"
                report.fail(PxlError("several characters would each add colours to this palette", advice), path)
                return
    draft.write_all(texts)


def _label(workspace: Workspace, job: _Job, options: ImageOptions, refresh: Refresh) -> Report[dict[Path, str]]:
    report, draft = Report(dict[Path, str]()), Draft(workspace)
    try:
        if job.path:
            character = Character(job.path.name.removesuffix(LABELS_SUFFIX), tuple(job.images))
        else:
            character = workspace.characters(options).of(job.images[0])
        swaps = [workspace.characters(options).frames(images) for images in job.swaps]
        LabelDraft(draft, character, options, refresh, swaps).write()
        report.data, report.remarks = draft.texts, draft.remarks
    except PxlError as error:
        report.fail(error, job.images[0])
    return report


def summary(labelled: Labelled) -> list[Remark]:
    remarks = []
    if labelled.characters:
        swaps = f", of which {labelled.swaps:,} only in other colours" if labelled.swaps else ""
        remarks.append(Remark(f"Labelled the parts of {counted(labelled.characters, 'character')}{swaps}."))
    if labelled.left_out:
        remarks.append(
            Remark(f"Did not label {listed(labelled.left_out, 4)}: blank, too large, or of too many colours.")
        )
    return remarks
