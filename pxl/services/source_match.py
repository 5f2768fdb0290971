"""An image and the source of the same stem beside it are one piece of art. Do they still agree?"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, product
from pathlib import Path

import numpy as np

from pxl.analysis import sheets
from pxl.color.pixels import packed
from pxl.diagnostics import PxlError, Source, quoted
from pxl.services.atlas_parts import Part
from pxl.services.hints import command, flags_of
from pxl.services.update.cell_matching import Look, look, number_in
from pxl.services.update.import_comment import as_imported, has_import_comment, imported_numbers
from pxl.workspace.image_assets import read_image
from pxl.workspace.image_frames import ImageFrames, cut_picture
from pxl.workspace.image_options import AUTO, ImageOptions
from pxl.workspace.workspace import Workspace

_USUAL_GAPS = range(3)


def difference(
    workspace: Workspace, path: Path, options: ImageOptions, written: Path, source: Part, tables: Iterable[object]
) -> PxlError | None:
    """How the image parts from the source in `written`, and the remedy. `tables` are those that take both."""
    text = Source(str(written), workspace.files.text(written))
    looks = {sprite.name: look(sprite.pixels) for sprite in source.sprites}
    plain = read_image(workspace, path, as_imported(options, text))
    guesses = () if has_import_comment(text) else _guesses(workspace, path, options, plain, source)
    drawn, best = set(looks.values()), None
    for cutting, image in chain([(options, plain)], guesses):
        frames = [look(frame) for frame in image.frames]
        if not (
            where := _first_difference(
                image.layout.title or path.stem, image, frames, source, looks, imported_numbers(text)
            )
        ):
            return None
        # A guess is passed on only if most of the cells that it gives are sprites, and most sprites are among them.
        alike = len(drawn.intersection(frames))
        if not best or (alike > best[0] and 2 * alike > max(len(drawn), len(set(frames)))):
            best = alike, where, cutting, frames
    assert best
    _, where, cutting, frames = best
    update = f"run `{command(['import', path, '--update', *flags_of(cutting)])}`"
    if not has_import_comment(text) and {one[0] for one in drawn}.isdisjoint(one[0] for one in frames):
        update += " with the flags of its import, if it had any (--grid, --key and the like)"
    advice = (
        f"if the image is the newer, {update}; to pack only one, list the other under exclude for"
        f" {' and '.join(map(str, tables))}"
    )
    return PxlError(f"this image and its source {written} differ, {where}", advice)


def _first_difference(
    stem: str,
    image: ImageFrames,
    frames: list[Look],
    source: Part,
    looks: Mapping[str, Look],
    imported: set[int] | None,
) -> str | None:
    """Sprites are known by their pixels, as they keep their names when cells come and go, and may be renamed."""
    is_still = len(frames) == 1 and not image.layout.cells
    played = {name for clip in source.clips if not (is_still and clip.name == stem) for name in clip.frames}
    unclaimed, spare = Counter(frames), []
    in_place = {f"{stem}-{index}" for index, one in enumerate(frames) if looks.get(f"{stem}-{index}") == one}
    for name in sorted(looks, key=lambda name: (number_in(name, stem) is None, name in played, name not in in_place)):
        if unclaimed[looks[name]]:
            unclaimed[looks[name]] -= 1
        elif _is_imported(name, stem, imported) or (is_still and name == stem):
            spare.append(name)
    drawn = set(looks.values())
    # An erased cell's sprite stays while an animation plays it. A repeated frame needs no sprite of its own.
    lacking = [index for index, one in enumerate(frames) if unclaimed[one] and (spare or one not in drawn)]
    if wrong := [name for name in spare if lacking or name not in played]:
        return f"first in {quoted(wrong[0])}"
    if lacking:
        return "in their pixels" if is_still else f"first in {'cell' if image.layout.cells else 'frame'} {lacking[0]}"
    return None if _plays_alike(image, frames, source, looks) else "in the order or timing of frames"


def _is_imported(name: str, stem: str, imported: set[int] | None) -> bool:
    number = number_in(name, stem)
    return number is not None and (imported is None or number in imported)


def _plays_alike(image: ImageFrames, frames: Sequence[object], source: Part, looks: Mapping[str, object]) -> bool:
    if len(image.picture.frames) == 1:
        return True
    played = list(zip(frames, (max(1, duration) for duration in image.picture.durations)))
    return any([*zip(map(looks.get, clip.frames), clip.durations)] == played for clip in source.clips)


def _guesses(
    workspace: Workspace, path: Path, options: ImageOptions, first: ImageFrames, source: Part
) -> Iterator[tuple[ImageOptions, ImageFrames]]:
    """As the flags of `pxl import` may have said, for a source that does not tell."""
    picture = read_image(workspace, path, ImageOptions(sequence=bool(first.layout.files)), hints=False).picture
    if not first.is_pixel_art:  # In pixel art, a new colour is an edit, and must not be rounded away.
        pixels = np.concatenate([sprite.pixels.reshape(-1, 4) for sprite in source.sprites])
        reduced = replace(options, max_colors=len(np.unique(packed(pixels[pixels[:, 3] > 0]))) or 1)
        yield reduced, cut_picture(picture, path, reduced, hints=False)
    keys = [options.key] if options.key or not sheets.detect_key(picture.frames[0]) else [None, AUTO]
    is_enlarged = not options.pixel_size and sheets.detect_pixel_size(picture.frames) > 1
    for key, pixel_size in product(keys, [None, AUTO] if is_enlarged else [options.pixel_size]):
        whole = replace(options, key=key, pixel_size=pixel_size)
        can_be_cut = not first.layout.cells and len(picture.frames) == 1 and len(source.sprites) > 1
        for cutting in (whole, *(_cuttings(whole, source) if can_be_cut else ())):
            with suppress(PxlError):
                image = cut_picture(picture, path, cutting, hints=False)
                if not image.lost:  # Or a guess could hide new pixels between its cells.
                    yield cutting, image


def _cuttings(options: ImageOptions, source: Part) -> Iterator[ImageOptions]:
    grid = "{}x{}".format(*source.sprites[0].size)
    for margin, spacing in product(_USUAL_GAPS, repeat=2):
        yield replace(options, grid=grid, margin=margin or None, spacing=spacing or None)
    yield replace(options, grid=AUTO)
    yield replace(options, split=True)
