"""An image and the source of the same stem beside it are one piece of art. Do they still agree?"""

from collections.abc import Iterable
from pathlib import Path

from pxl.diagnostics import PxlError, Source, quoted
from pxl.services.atlas_parts import Part
from pxl.services.hints import command
from pxl.services.pairing import Pairing, look
from pxl.services.update.import_comment import as_imported, has_import_comment, imported_numbers, number_in
from pxl.workspace.image_frames import ImageFrames
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.image_reading import read_image
from pxl.workspace.workspace import Workspace


def difference(
    workspace: Workspace, path: Path, options: ImageOptions, written: Path, source: Part, tables: Iterable[object]
) -> PxlError | None:
    """How the image parts from the source in `written`, and the remedy. `tables` are those that take both."""
    text = Source(str(written), workspace.files.text(written))
    image = read_image(workspace, path, as_imported(options, text))
    where = _first_difference(image.layout.title or path.stem, image, source, imported_numbers(text))
    if not where:
        return None
    output: list[str | Path] = [] if written.suffix == ".pxl" else ["-o", written]
    update = f"run `{command(['import', path, '--update', *output])}`"
    shapes = {sprite.pixels.shape for sprite in source.sprites}
    if not has_import_comment(text) and shapes.isdisjoint(frame.shape for frame in image.frames):
        update += " with the flags of its import, if it had any (--grid, --key and the like)"
    advice = (
        f"if the image is the newer, {update}; to pack only one, list the other under exclude for"
        f" {' and '.join(map(str, tables))}"
    )
    return PxlError(f"this image and its source {written} differ, {where}", advice)


def _first_difference(stem: str, image: ImageFrames, source: Part, imported: set[int] | None) -> str | None:
    """Sprites are known by their pixels, as they keep their names when cells come and go, and may be renamed."""
    frames = [look(frame) for frame in image.frames]
    looks = {sprite.name: look(sprite.pixels) for sprite in source.sprites}
    is_still = len(frames) == 1 and not image.layout.cells
    played = {name for clip in source.clips if not (is_still and clip.name == stem) for name in clip.frames}
    # Of sprites that look the same, those that would be missed in the picture take their cells first.
    sprites = sorted(source.sprites, key=lambda sprite: (number_in(sprite.name, stem) is None, sprite.name in played))
    pairing = Pairing([sprite.pixels for sprite in sprites], image.frames)
    pairing.by_key([looks[sprite.name] for sprite in sprites], frames)
    spare_sprites, spare_cells = pairing.left()
    spare = [sprites[index].name for index in spare_sprites]
    spare = [name for name in spare if _is_imported(name, stem, imported) or (is_still and name == stem)]
    # An erased cell's sprite stays while an animation plays it. A repeated frame needs no sprite of its own.
    drawn = set(looks.values())
    lacking = [cell for cell in spare_cells if spare or frames[cell] not in drawn]
    wrong = [name for name in spare if lacking or name not in played]
    if wrong:
        return f"first in {quoted(wrong[0])}"
    if lacking:
        return "in their pixels" if is_still else f"first in {'cell' if image.layout.cells else 'frame'} {lacking[0]}"
    timed = list(zip(frames, (max(1, duration) for duration in image.picture.durations)))
    clips = [list(zip(map(looks.get, clip.frames), clip.durations)) for clip in source.clips]
    return None if len(image.picture.frames) == 1 or timed in clips else "in the order or timing of frames"


def _is_imported(name: str, stem: str, imported: set[int] | None) -> bool:
    number = number_in(name, stem)
    return number is not None and (imported is None or number in imported)
