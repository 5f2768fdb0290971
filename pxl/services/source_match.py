"""Checking that an image still agrees with the source of the same stem beside it."""

from collections.abc import Iterable
from pathlib import Path

from pxl.diagnostics import PxlError, Source, quoted
from pxl.services.hints import command
from pxl.services.pairing import Pairing, look_key
from pxl.services.sprite_sets import SpriteSet
from pxl.services.update.import_comment import as_imported, has_import_comment, imported_numbers, number_in
from pxl.workspace.image_frames import ImageFrames
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.image_reading import read_image
from pxl.workspace.workspace import Workspace


def difference(
    workspace: Workspace, path: Path, options: ImageOptions, source: Path, drawn: SpriteSet, tables: Iterable[object]
) -> PxlError | None:
    """Return an error if the image at `path` differs from the file `source`, which draws `drawn`.

    `tables` are the tables of pxl.toml that pack both files. They are named in the advice.
    """
    text = Source(str(source), workspace.files.text(source))
    image = read_image(workspace, path, as_imported(options, text))
    where = _first_difference(image.layout.title or path.stem, image, drawn, imported_numbers(text))
    if not where:
        return None
    output_flags: list[str | Path] = [] if source.suffix == ".pxl" else ["-o", source]
    update = f"run `{command(['import', path, '--update', *output_flags])}`"
    sprite_shapes = {sprite.pixels.shape for sprite in drawn.sprites}
    shares_no_size = sprite_shapes.isdisjoint(frame.shape for frame in image.frames)
    if not has_import_comment(text) and shares_no_size:
        update += " with the flags of its import, if it had any (--grid, --key and the like)"
    advice = (
        f"if the image is the newer, {update}; to pack only one, list the other under exclude for"
        f" {' and '.join(map(str, tables))}"
    )
    return PxlError(f"this image and its source {source} differ, {where}", advice)


def _first_difference(stem: str, image: ImageFrames, drawn: SpriteSet, imported: set[int] | None) -> str | None:
    """Describe where an image first differs from its source, if it does. `imported` are the cells that were imported.

    Sprites are matched by their pixels, because a sprite may be renamed, and keeps its name when its cell moves.
    """
    frame_looks = [look_key(frame) for frame in image.frames]
    sprite_looks = {sprite.name: look_key(sprite.pixels) for sprite in drawn.sprites}
    is_still = len(frame_looks) == 1 and not image.layout.cells
    played: set[str] = set()
    for clip in drawn.clips:
        if not (is_still and clip.name == stem):  # An animation named after a still image does not count.
            played.update(clip.frames)

    # Sprites that are unnumbered, or that an animation plays, may do without a cell. So they are paired last.
    unnumbered = {name for name in sprite_looks if number_in(name, stem) is None}
    sprites = sorted(drawn.sprites, key=lambda sprite: (sprite.name in unnumbered, sprite.name in played))
    pairing = Pairing([sprite.pixels for sprite in sprites], image.frames)
    pairing.by_key([sprite_looks[sprite.name] for sprite in sprites], frame_looks)
    unpaired_sprites, new_cells = pairing.unpaired()
    unpaired_names = [sprites[index].name for index in unpaired_sprites]
    # A sprite is stale if it came from the image, and no frame of the image looks like it any more.
    stale = [name for name in unpaired_names if _is_imported(name, stem, imported) or (is_still and name == stem)]
    if stale and new_cells:  # A cell has been repainted.
        return f"first in {quoted(stale[0])}"
    # The sprite of an erased cell may stay while an animation plays it.
    unplayed_stale = [name for name in stale if name not in played]
    if unplayed_stale:
        return f"first in {quoted(unplayed_stale[0])}"
    # A cell that repeats another needs no sprite of its own.
    known_looks = set(sprite_looks.values())
    new_cells = [cell for cell in new_cells if frame_looks[cell] not in known_looks]
    if new_cells:
        kind = "cell" if image.layout.cells else "frame"
        return "in their pixels" if is_still else f"first in {kind} {new_cells[0]}"

    if len(image.picture.frames) == 1:  # A still image or a sheet has no timing to compare.
        return None
    # Some animation of the source must play the image's frames in their order, and for as long.
    timeline = [(frame, max(1, duration)) for frame, duration in zip(frame_looks, image.picture.durations)]
    for clip in drawn.clips:
        clip_timeline = [(sprite_looks.get(name), duration) for name, duration in zip(clip.frames, clip.durations)]
        if clip_timeline == timeline:
            return None
    return "in the order or timing of frames"


def _is_imported(name: str, stem: str, imported: set[int] | None) -> bool:
    """Whether a sprite came from a cell. If the source lists no `imported` cells, any name like STEM-N counts."""
    number = number_in(name, stem)
    return number is not None and (imported is None or number in imported)
