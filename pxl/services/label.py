"""`pxl label`: a label file for each character, made once and refreshed as its art changes."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pxl.color.pixels import distinct_colors
from pxl.color.quantizer import FEW_COLORS, looks_like_pixel_art
from pxl.diagnostics import PxlError, Remark, counted, listed
from pxl.formats.images import IMAGE_SUFFIXES
from pxl.labels.counterparts import silhouette
from pxl.services.batch import Run
from pxl.services.edit.draft import Draft
from pxl.services.edit.label_draft import LabelDraft, swap_text
from pxl.services.edit.label_reading import READ_ANEW
from pxl.services.edit.label_targets import free_path, joined_character, original_and_swaps
from pxl.services.edit.settings import save_cutting_flags
from pxl.services.report import Report
from pxl.workspace.characters import Character, Swap
from pxl.workspace.discovery import LABELS_SUFFIX, SOURCE_SUFFIXES, is_inside, is_label_file, is_source
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.image_tokens import from_label_file
from pxl.workspace.label_files import path_key
from pxl.workspace.subjects import subject_words
from pxl.workspace.workers import parallel_map
from pxl.workspace.workspace import Workspace

# A picture with more colours or pixels than this is scenery or a painting. Its labels would be too large for git.
_MOST_COLORS = 256
_MOST_PIXELS = 1 << 20
_MOST_LOOKALIKES = 16  # A character is tried as a swap of at most this many others that have its silhouette.


@dataclass
class Labelled:
    characters: int = 0
    swaps: int = 0
    left_out: dict[str, list[Path]] = field(default_factory=dict)  # The images that were not labelled, by the reason.


class _Job(NamedTuple):
    images: Sequence[Path]
    path: Path | None = None  # The label file to make, if the character has none yet.
    swaps: Sequence[Sequence[Path]] = ()  # For each character that will be a swap of this one, its images.


def label_paths(
    workspace: Workspace, paths: Sequence[Path], options: ImageOptions, run: Run, join: bool = False
) -> Report[Labelled]:
    """Return the label files of these images and folders as outputs. Nothing is written.

    In a folder, images are skipped if their project excludes them, or if they have a source beside them.
    With `join`, all the images become one character.
    """
    report = Report(Labelled())
    images: list[Path] = []
    named: set[str] = set()
    for file in workspace.gather(paths, IMAGE_SUFFIXES, report.findings):
        path = file.path
        with report.catching(path):
            if is_label_file(path):  # Any one of its images stands for the whole character.
                images.append(joined_character(workspace, [path], options).images[0])
            elif is_source(path):
                raise PxlError("source says what its pixels mean already", "name an image, or a folder")
            elif file.is_named:  # The user named this file itself, and not its folder.
                images.append(path)
                named.add(path_key(path))
            elif not (workspace.config(path).excludes(path) or _has_source(workspace, path)):
                images.append(path)
    draft = Draft(workspace)
    if not join:
        label_images(draft, images, options, run, report, named, replaces_redrawn=True)
    elif images and not report.failed:
        with report.catching(images[0]):
            _label_as_one(draft, images, options, named)
        if report.failed:
            return report
        report.remarks += draft.remarks
        report.data.characters = 1
    report.outputs = draft.outputs()
    return report


def _label_as_one(draft: Draft, images: Sequence[Path], options: ImageOptions, named: set[str]) -> None:
    character = joined_character(draft.saved, images, options)
    if reason := _reason_to_skip(draft.saved, character, options):
        raise PxlError(f"these images cannot be labelled: {reason}")
    LabelDraft(draft, character, options, refresh=True, accepted=named).write()
    save_cutting_flags(draft, character.images, options)


def _has_source(workspace: Workspace, image: Path) -> bool:
    return any(workspace.files.is_file(image.with_suffix(suffix)) for suffix in SOURCE_SUFFIXES)


def label_images(
    draft: Draft,
    images: Sequence[Path],
    options: ImageOptions,
    run: Run,
    report: Report[Labelled],
    named: Collection[str] = (),
    replaces_redrawn: bool = False,
) -> None:
    """Put the label files of these images into the draft. `named` identifies those that the user named directly."""
    characters = _characters(draft.workspace, images, options, report)
    redrawn = _wholly_redrawn(draft.workspace, characters, options) if replaces_redrawn else {}
    redrawn_images = {path_key(image) for character in redrawn for image in character.images}
    characters = [character for character in characters if path_key(character.images[0]) not in redrawn_images]
    unlabelled_copies = redrawn.keys()
    characters += unlabelled_copies
    new = []
    left_out = []
    for character in characters:
        if character.label_file:
            continue
        if reason := _reason_to_skip(draft.workspace, character, options):
            left_out.append(character)
            report.data.left_out.setdefault(reason, []).extend(character.images)
        else:
            new.append(character)
    new.sort(key=_shortest_name)
    taken = {path_key(path).casefold() for path in redrawn.values()}  # `free_path` adds each path that it chooses.
    paths = {character: redrawn.get(character) or free_path(draft.workspace, character, taken) for character in new}

    # New originals are labelled first, because swaps and actions such as `hero_victory` take their labels from those.
    swaps = _swaps_among(draft.workspace, paths, options)
    swap_images: dict[Path, list[Sequence[Path]]] = {}  # By the original's label file.
    for character, swap in swaps.items():
        swap_images.setdefault(swap.original, []).append(character.images)
    dependents = set(swaps)
    for character in _named_after_others(new):
        is_original_of_swap = paths[character] in swap_images
        if is_original_of_swap or character in redrawn:
            continue  # It is labelled first, since its swaps need it, or since it must not read its old file.
        dependents.add(character)
    label = partial(_label, options=options, accepted=named)
    original_jobs = [
        _Job(character.images, paths[character], swap_images.get(paths[character], ()))
        for character in new
        if character not in dependents
    ]
    _run_jobs(draft, original_jobs, label, run, report)

    swap_texts = _swap_texts(draft.workspace, characters, swaps, paths)
    draft.write_all(swap_texts)
    remaining = [character for character in characters if character.label_file or character in dependents]
    _run_jobs(draft, _family_jobs(draft.workspace, remaining, paths, options), label, run, report)

    labelled = [character for character in characters if character not in left_out]
    save_cutting_flags(draft, [image for character in labelled for image in character.images], options)
    saved_files = draft.saved.files
    new_files = [path for path in draft.texts if is_label_file(path) and not saved_files.is_file(path)]
    replaced_files = [path for path in redrawn.values() if path in draft.texts and saved_files.is_file(path)]
    report.remarks += [Remark(f"its character {READ_ANEW}", "warning", file=str(path)) for path in replaced_files]
    report.data.characters = len(new_files) + len(replaced_files)
    report.data.swaps = len(swap_texts)


def _wholly_redrawn(
    workspace: Workspace, characters: Sequence[Character], options: ImageOptions
) -> dict[Character, Path]:
    """Find the characters, and their swaps, of which no labelled frame is left.

    Each is returned as if it had never been labelled, with the path of the label file that is to be replaced.
    """

    def is_redrawn(character: Character) -> bool:
        file = character.label_file
        frames = [frame for frame in workspace.characters(options).frames(character.images) if frame[..., 3].any()]
        if not file or not frames:
            return False
        for tried_frames in (frames[:1], frames):  # Trying one frame is quick, and rules out most characters.
            frame_verdicts = from_label_file(file, tried_frames).doubts
            if not all(verdict.redrawn for verdict in frame_verdicts):
                return False
        return _reason_to_skip(workspace, character, options) is None  # Its new art must be worth labelling.

    found: list[Character] = []
    seen: set[str] = set()
    for character in characters:
        if not character.label_file or path_key(character.label_file.path) in seen:
            continue
        with suppress(PxlError):  # Labelling the character will report the error.
            original, swaps = original_and_swaps(workspace, character, options)
            seen.update(path_key(member.label_file.path) for member in [original, *swaps] if member.label_file)
            redrawn_swaps = list(filter(is_redrawn, swaps))
            found += redrawn_swaps
            # The old labels must stay if a swap still needs them, or if their palette is written in another file.
            file = character.label_file.original or character.label_file
            if redrawn_swaps == swaps and file.owns_palette and is_redrawn(original):
                found.append(original)
    return {old._replace(label_file=None): old.label_file.path for old in found if old.label_file}


def _swap_texts(
    workspace: Workspace, characters: Sequence[Character], swaps: dict[Character, Swap], paths: dict[Character, Path]
) -> dict[Path, str]:
    """Return the text of a label file for each swap that has none on the disk."""
    texts = {}
    for character in characters:
        swap, file = swaps.get(character), character.label_file
        if swap and workspace.files.is_file(swap.original):  # The original has no file if labelling it failed.
            path = paths[character]
            texts[path] = swap_text(path, character.images, swap.original, swap.colors)
        elif file and file.original and not workspace.files.is_file(file.path):  # It is a swap only in memory so far.
            texts[file.path] = swap_text(file.path, character.images, file.original.path, file.colors)
    return texts


def _shortest_name(character: Character) -> tuple[int, str]:
    """Return a sort key. Among a character and its swaps, the first in this order is taken as the original."""
    return len(character.name), path_key(character.images[0])


def _characters(
    workspace: Workspace, images: Iterable[Path], options: ImageOptions, report: Report[Labelled]
) -> list[Character]:
    """Return the characters that the images show, each once. Errors go into the report."""
    characters = []
    seen: set[str] = set()
    for image in images:
        if path_key(image) in seen:
            continue
        with report.catching(image):
            character = workspace.characters(options).of(image)
            seen.update(map(path_key, character.images))
            if not character.label_file and (orphan := workspace.label_files.left_behind_by(image)):
                message = f"its labels seem to have been left behind, in {orphan}"
                raise PxlError(message, "move that file here, or delete it")
            characters.append(character)
    # A damaged label file gives the same error for each of its images, so repeats are dropped.
    report.findings = list({str(finding): finding for finding in report.findings}.values())
    return characters


def _reason_to_skip(workspace: Workspace, character: Character, options: ImageOptions) -> str | None:
    """Return the reason and the remedy if a character is not worth labelling."""
    frames = workspace.characters(options).frames(character.images)
    if not frames:
        return None  # Its files cannot be read, and labelling them will report that.
    if any(frame[..., 3].size > _MOST_PIXELS for frame in frames):
        return f"a frame has over {_MOST_PIXELS:,} pixels; cut a sheet with --grid or --split"
    color_count = len(distinct_colors(frames)) - 1  # Transparent is not counted.
    if not color_count:
        return "blank"
    if color_count > _MOST_COLORS:
        return f"over {_MOST_COLORS} colours; reduce them, and run pxl label"
    if not looks_like_pixel_art(frames[0]):
        reason = f"{FEW_COLORS} or more colours, many of them rare or barely different, as in a photo"
        return f"{reason}; reduce them to under {FEW_COLORS}, and run pxl label"
    return None


def _swaps_among(workspace: Workspace, paths: dict[Character, Path], options: ImageOptions) -> dict[Character, Swap]:
    """Find the new characters that are another character in other colours. `paths` has their future label files.

    The original may be new, or labelled already. It lies in the same folder as the swap, or in a sibling folder.
    """
    characters = workspace.characters(options)
    originals_by_key: dict[object, list[tuple[Path, Sequence[Path]]]] = {}

    def silhouette_keys(path: Path, images: Sequence[Path]) -> list[object]:
        """Return a key for each frame. Two frames share a key if they have one silhouette and lie in near folders."""
        area = workspace.label_files.swap_area(path.parent)
        return list(dict.fromkeys((area, silhouette(frame)) for frame in characters.frames(images)))

    def add_original(path: Path, images: Sequence[Path], keys: Sequence[object]) -> None:
        for key in keys:
            originals_by_key.setdefault(key, []).append((path, images))

    folders = dict.fromkeys(path.parent for path in paths.values())
    to_be_written = set(map(path_key, paths.values()))  # The file of a redrawn character is there already.
    current_folder = Path()
    for file in workspace.label_files.originals_near(folders):
        if path_key(file.path) in to_be_written:
            continue
        # An original must lie in one of these places, because any other folder may hold unrelated work.
        is_in_project = workspace.config(file.path).root
        if is_in_project or file.path.parent in folders or is_inside(file.path, current_folder):
            add_original(file.path, file.images, silhouette_keys(file.path, file.images))
    swaps = {}
    for character, path in paths.items():
        keys = silhouette_keys(path, character.images)
        lookalikes: dict[Path, Sequence[Path]] = {}
        for key in keys:
            lookalikes.update(originals_by_key.get(key, ()))
        latest = list(lookalikes.items())[-_MOST_LOOKALIKES:]
        if swap := characters.original_among(dict(latest), character.images):
            swaps[character] = swap
        else:
            add_original(path, character.images, keys)
    return swaps


def _named_after_others(characters: Collection[Character]) -> list[Character]:
    """Return the characters whose name is another's plus one word, or that repeat a file in another format."""
    names = {(character.images[0].parent, subject_words(character.name)) for character in characters}
    earlier_stems: set[Path] = set()
    found = []
    for character in characters:
        image = character.images[0]
        words = subject_words(character.name)
        extends_a_name = len(words) > 1 and (image.parent, words[:-1]) in names
        if extends_a_name or image.with_suffix("") in earlier_stems:
            found.append(character)
        earlier_stems.add(image.with_suffix(""))
    return found


def _family_jobs(
    workspace: Workspace, characters: Sequence[Character], paths: dict[Character, Path], options: ImageOptions
) -> list[_Job]:
    """Return a job for each original, which covers its swaps, and a job for each character that is still unlabelled."""
    jobs: dict[str, _Job] = {}
    for character in characters:
        file = workspace.characters(options).label_file(character.images[0])
        if file:
            original = file.original or file  # Only the label file of a swap has an `original`.
            jobs.setdefault(path_key(original.path), _Job(character.images))
        else:
            jobs[path_key(paths[character])] = _Job(character.images, paths[character])
    return list(jobs.values())


def _run_jobs(
    draft: Draft,
    jobs: Sequence[_Job],
    label: Callable[..., Report[dict[Path, str]]],
    run: Run,
    report: Report[Labelled],
) -> None:
    """Run the jobs, and put their files into the draft unless two of them change the same file differently."""
    texts: dict[Path, str] = {}
    job_reports = parallel_map(partial(label, draft.workspace), jobs, run.jobs, items_per_worker=8)
    for job_report in run.progress(job_reports, len(jobs)):
        report.add(job_report)
        for path, text in job_report.data.items():
            first_text = texts.setdefault(path, text)
            if first_text != text:
                advice = "accept their new colours first, with pxl validate --accept"
                report.fail(PxlError("several characters would each add colours to this palette", advice), path)
                return
    draft.write_all(texts)


def _label(
    workspace: Workspace, job: _Job, options: ImageOptions, accepted: Collection[str]
) -> Report[dict[Path, str]]:
    """Label one character, and return the text of each file that this changes."""
    report: Report[dict[Path, str]] = Report({})
    draft = Draft(workspace)
    with report.catching(job.images[0]):
        if job.path:
            character = Character(job.path.name.removesuffix(LABELS_SUFFIX), tuple(job.images))
        else:
            character = workspace.characters(options).of(job.images[0])
        swaps = [workspace.characters(options).frames(images) for images in job.swaps]
        labels = LabelDraft(draft, character, options, refresh=True, accepted=accepted, new_swaps=swaps, path=job.path)
        labels.write()  # This writes into `draft`, and not to the disk.
        report.data = draft.texts
        report.remarks = draft.remarks
    return report


def summary(labelled: Labelled) -> list[Remark]:
    remarks = []
    if labelled.characters:
        swaps = f", of which {labelled.swaps:,} only in other colours" if labelled.swaps else ""
        remarks.append(Remark(f"Labelled the parts of {counted(labelled.characters, 'character')}{swaps}."))
    for reason, images in labelled.left_out.items():
        remarks.append(Remark(f"Did not label {counted(len(images), 'image')} ({listed(images, 4)}): {reason}."))
    return remarks
